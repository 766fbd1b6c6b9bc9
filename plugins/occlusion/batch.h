// A few nearby entities that have never moved, merged into one mesh in world space.
#ifndef PLUGINS_OCCLUSION_BATCH_H
#define PLUGINS_OCCLUSION_BATCH_H

#include "plugins/occlusion/cluster_mesh.h"
#include "plugins/occlusion/solid.h"

typedef struct batch_member {
    const vc_model *model; // for comparison only
    uint32_t id;
} batch_member;

typedef struct occluder_batch {
    uint64_t model_revision; // the world's, when the mesh was built
    bool is_dirty;           // its mesh is out of date
    // By corner of the mesh's input triangles: on each axis, the error that its member's transform
    // adds. The batch owns it. It is empty if no member has a transform.
    DYNAMIC_ARRAY(typeof(float[3])) corner_errors;
    uint32_t member_count;
    batch_member members[];
} occluder_batch;

// Returns the members' mesh without the triangles that lie on `solid`, or nullptr if allocation
// fails. The caller frees it. Rewrites `batch->corner_errors`, and writes their maximum
// to `vertex_error`.
cluster_mesh *vci_create_batch_mesh(occluder_batch *batch, const vc_host *host,
                                    const vc_allocator *allocator, const level_solid *solid,
                                    float vertex_error[3]);

#endif
