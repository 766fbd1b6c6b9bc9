// A model is an immutable, reference-counted resource that entities share, on any Stage.
//
// Threads: any thread may make these calls at any time.
#ifndef VISCELL_MODEL_H
#define VISCELL_MODEL_H

#include "base.h"

typedef struct vc_model vc_model;

// A model as an array of triangles, all opaque, or as bounds alone.
typedef struct vc_model_desc {
    // Local bounds. They are expanded to contain the triangles; all zero means the triangles' own.
    vc_box bounds;
    // `triangle_count` local triangles of nine floats, counter-clockwise from the front.
    const float *triangles;
    uint32_t triangle_count;
    void *handle; // The renderer's own object, such as a vertex buffer.
    // Called with `handle` by the thread that releases the last reference. May be NULL.
    void (*release)(void *handle);
    vc_allocator allocator; // For the model, and for what a commit caches on it.
} vc_model_desc;

// The element type of an index buffer.
typedef enum vc_index_type { VC_INDEX_UINT32, VC_INDEX_UINT16 } vc_index_type;

// A range of whole triangles in an index buffer.
typedef struct vc_index_range {
    uint32_t first_index, index_count; // Both are multiples of 3.
} vc_index_range;

// A model as a triangle list in the renderer's own buffers.
typedef struct vc_mesh_desc {
    const void *positions; // Three floats for each of `vertex_count` vertices.
    uint32_t vertex_count;
    uint32_t position_stride; // Bytes from one position to the next; 12 by default.
    // NULL means that the vertices are in the order of the triangles.
    const void *indices;
    uint32_t index_count;     // Three for each triangle, counter-clockwise from the front.
    vc_index_type index_type; // The type of the elements of `indices`.
    // Only the triangles in these `opaque_range_count` ranges can block sight. They are ascending
    // and do not overlap. NULL means every triangle; a count of 0 with any other pointer means
    // none.
    const vc_index_range *opaque_ranges;
    uint32_t opaque_range_count;

    vc_box bounds; // This and the following fields are as in vc_model_desc.
    void *handle;
    void (*release)(void *handle);
    vc_allocator allocator;

    // NULL, or a separate occluder mesh, in the same local space. The new model then has a copy of
    // its opaque triangles, as the only ones that block sight, and `opaque_ranges` is ignored. They
    // must block no line of sight that the drawn mesh leaves open.
    const vc_model *occluder;
} vc_mesh_desc;

// Creates a model from `desc`. The caller holds one reference to `*model`, and each entity that
// uses it holds another.
// Errors: VC_ERROR_BOUNDS for invalid bounds or a coordinate that is not finite.
VC_API vc_status vc_model_create(const vc_model_desc *desc, vc_model **model, vc_error *error);

// As vc_model_create, from vertex and index buffers.
// Errors: also VC_ERROR_ARGUMENT for an invalid stride, index or range; VC_ERROR_LIMIT past 2^32 -
// 1 triangles.
VC_API vc_status vc_model_create_from_mesh(const vc_mesh_desc *desc, vc_model **model,
                                           vc_error *error);

// Adds a reference to `model`, which may be NULL, and returns it.
VC_API vc_model *vc_model_retain(vc_model *model);

// Removes a reference from `model`, which may be NULL. The last one frees it.
VC_API void vc_model_release(vc_model *model);

// Returns the bounds, triangles and handle of `model`, which owns them. The opaque triangles come
// first; they are those of vc_mesh_desc.occluder, if that was set.
VC_API const vc_model_desc *vc_model_describe(const vc_model *model);

// Returns how many of the triangles of `model` can block sight.
VC_API uint32_t vc_model_get_opaque_triangle_count(const vc_model *model);

// Returns whether the local `bounds` contain the triangles of `model`, to within rounding. If an
// entity's do not, as for a skinned pose, its triangles are stale: they block no sight, and the
// entity is culled by its bounds alone.
VC_API bool vc_model_fits_bounds(const vc_model *model, const vc_box *bounds);

#endif
