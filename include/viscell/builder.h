// A builder gives a new Stage its initial entities, level data and chain.
#ifndef VISCELL_BUILDER_H
#define VISCELL_BUILDER_H

#include "stage.h"

// The interface of a builder. level.h has the one for level files.
typedef struct vc_builder {
    // Adds entities and level data to the empty `stage`, on the thread that calls vc_stage_build.
    // It may be NULL. On failure it returns a status and fills in `error`, which may be NULL.
    vc_status (*fill)(const void *source, vc_stage *stage, vc_error *error);
    const void *source; // Passed to `fill`.
    const char *chain;  // The chain, unless vc_stage_desc.chain is set.
    vc_axis up;         // The up axis, unless vc_stage_desc.up is set.
} vc_builder;

// Creates a Stage from `desc`, which may be NULL, fills it with `builder`, sets its chain and
// commits. The caller owns `*stage`, and frees it with vc_stage_destroy.
// Errors: those of vc_stage_create and of `builder->fill`.
VC_API vc_status vc_stage_build(const vc_builder *builder, const vc_stage_desc *desc,
                                vc_stage **stage, vc_error *error);

// Returns a builder of an empty Stage with no chain. Set its `fill` to add entities.
VC_API vc_builder vc_builder_one_cell(void);

// Returns a builder of an empty Stage with the chain "quadtree", which does not split along `up`.
VC_API vc_builder vc_builder_quadtree(vc_axis up);

// Returns a builder of an empty Stage with the chain "octree".
VC_API vc_builder vc_builder_octree(void);

#endif
