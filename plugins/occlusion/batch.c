#include "plugins/occlusion/batch.h"

#include "plugins/occlusion/mesh_cache.h"
#include "plugins/occlusion/rounding.h"
#include "plugins/occlusion/tuning.h"

// Writes the triangles in world space, and returns how many. Unless the transform is the identity,
// writes the error of each of their corners to `errors`.
static uint32_t transform_triangles(const vc_shape *shape, const level_solid *solid, float *output,
                                    float (*errors)[3]) {
    const bool is_mirrored = is_mirror_transform(shape->transform),
               is_exact = errors == nullptr || is_identity(shape->transform);
    uint32_t count = 0;
    for (size_t triangle = 0; triangle < shape->triangle_count; triangle++) {
        dvec3 points[3];
        for (size_t k = 0; k < 3; k++) {
            const size_t corner = 3 * triangle + (is_mirrored ? 2 - k : k);
            const dvec3 local = dvec3_load_floats(shape->triangles + 3 * corner);
            points[k] = dvec3_transform(shape->transform, local);
            dvec3_store_floats(output + 9 * (size_t)count + 3 * k, points[k]);
            if (!is_exact)
                dvec3_store_floats(errors[3 * (size_t)count + k],
                                   get_transform_error(shape->transform, local));
        }
        count += !vci_is_on_solid(solid, points, 3);
    }
    return count;
}

static bool has_transformed_member(const occluder_batch *batch, const vc_host *host) {
    for (uint32_t i = 0; i < batch->member_count; i++) {
        vc_shape shape;
        host->get_occluder_mesh(host, batch->members[i].id, &shape);
        if (!is_identity(shape.transform)) return true;
    }
    return false;
}

cluster_mesh *vci_create_batch_mesh(occluder_batch *batch, const vc_host *host,
                                    const vc_allocator *allocator, const level_solid *solid,
                                    float vertex_error[3]) {
    DYNAMIC_ARRAY(typeof(float[9])) triangles = {};
    const bool has_errors = has_transformed_member(batch, host);
    bool is_ok = true;
    batch->corner_errors.count = 0;
    for (uint32_t i = 0; i < batch->member_count; i++) {
        vc_shape shape;
        host->get_occluder_mesh(host, batch->members[i].id, &shape);
        if (shape.triangle_count == 0) continue;
        const size_t max_count = (size_t)triangles.count + shape.triangle_count;
        is_ok = ARRAY_RESERVE(allocator, triangles, max_count) &&
                (!has_errors || ARRAY_RESERVE(allocator, batch->corner_errors, 3 * max_count));
        if (!is_ok) break;
        float (*errors)[3] =
            has_errors ? batch->corner_errors.items + batch->corner_errors.count : nullptr;
        if (has_errors) memset(errors, 0, 3 * (size_t)shape.triangle_count * sizeof *errors);
        triangles.count +=
            transform_triangles(&shape, solid, triangles.items[triangles.count], errors);
        if (has_errors) batch->corner_errors.count = 3 * triangles.count;
    }
    memset(vertex_error, 0, sizeof(float[3]));
    for (uint32_t i = 0; i < batch->corner_errors.count; i++)
        for (int axis = 0; axis < 3; axis++)
            vertex_error[axis] = max_float(vertex_error[axis], batch->corner_errors.items[i][axis]);
    const cluster_options options =
        solid->bsp != nullptr
            ? (cluster_options){MAP_CLUSTER_TRIANGLE_COUNT, MAP_SURFACE_AREA_WEIGHT, has_errors}
            : (cluster_options){CLUSTER_TRIANGLE_COUNT, 1, has_errors};
    cluster_mesh *mesh = is_ok ? vci_create_cluster_mesh(allocator, (const float *)triangles.items,
                                                         triangles.count, options)
                               : nullptr;
    ARRAY_FREE(allocator, triangles);
    return mesh;
}
