// Triangulates the faces of an OBJ or FBX mesh, and batches them by material.
#include "level/formats/mesh/face_list.h"

#include "common/base/message.h"

static bool append_indices(const vc_allocator *allocator, uint32_array *target,
                           const uint32_array *source) {
    if (!ARRAY_RESERVE(allocator, *target, (size_t)target->count + source->count)) return false;
    memcpy(target->items + target->count, source->items, source->count * sizeof *source->items);
    target->count += source->count;
    return true;
}

// Null when memory runs out.
static imported_primitive *select_primitive(face_list *faces, uint32_t material_index,
                                            bool never_occludes) {
    face_batch *last =
        faces->batches.count ? &faces->batches.items[faces->batches.count - 1] : nullptr;
    if (last && last->material_index == material_index && last->never_occludes == never_occludes)
        return &last->primitive;
    face_batch batch = {{faces->positions, faces->vertex_count}, material_index, never_occludes};
    if (!ARRAY_PUSH(&faces->scene->scratch.allocator, faces->batches, batch)) return nullptr;
    return &faces->batches.items[faces->batches.count - 1].primitive;
}

vc_status vci_add_face(face_list *faces, face_type type, uint32_t material_index) {
    mesh_scene *scene = faces->scene;
    uint32_array corners = faces->corners;
    faces->corners.count = 0;
    if (!corners.count) return VC_OK;
    for (uint32_t i = 0; i < corners.count; i++) {
        const float *position = faces->positions + 3 * (size_t)corners.items[i];
        if (!isfinite(position[0]) || !isfinite(position[1]) || !isfinite(position[2]))
            return vci_set_error(scene->error, VC_ERROR_BOUNDS,
                                 "the vertex of corner %u of a face is not finite", i + 1);
    }
    if (type == FACE_POINTS || corners.count < 3) {
        imported_primitive *primitive = select_primitive(faces, material_index, false);
        if (!primitive ||
            !append_indices(&scene->scratch.allocator, &faces->point_indices, &corners))
            return vci_set_memory_error(scene->error);
        primitive->point_count += corners.count;
        return VC_OK;
    }
    if (corners.count - 2 > VC_MAX_LEVEL_TRIANGLES - faces->triangle_count)
        return vci_set_error(scene->error, VC_ERROR_LIMIT, "the scene has more than %u triangles",
                             VC_MAX_LEVEL_TRIANGLES);
    faces->triangle_count += corners.count - 2;
    if (!vci_triangulate_polygon(&faces->triangulator, faces->positions, corners.items,
                                 corners.count))
        return vci_set_memory_error(scene->error);
    imported_primitive *primitive = select_primitive(
        faces, material_index, type == FACE_HOLE || faces->triangulator.is_ambiguous);
    if (!primitive || !append_indices(&scene->scratch.allocator, &faces->triangle_indices,
                                      &faces->triangulator.triangles))
        return vci_set_memory_error(scene->error);
    primitive->triangle_count += corners.count - 2;
    return VC_OK;
}

// Null when memory runs out, also for an empty array.
static const uint32_t *move_indices(memory_arena *arena, uint32_array *indices) {
    uint32_t *copy = vci_arena_allocate(arena, indices->count, sizeof *copy);
    if (copy && indices->count) memcpy(copy, indices->items, indices->count * sizeof *copy);
    indices->count = 0;
    return copy;
}

vc_status vci_finish_batches(face_list *faces, const face_batch **batches, uint32_t *batch_count) {
    memory_arena *scratch = &faces->scene->scratch;
    const uint32_t *triangle_indices = move_indices(scratch, &faces->triangle_indices);
    const uint32_t *point_indices = move_indices(scratch, &faces->point_indices);
    face_batch *output = vci_arena_allocate(scratch, faces->batches.count, sizeof *output);
    if (!triangle_indices || !point_indices || !output)
        return vci_set_memory_error(faces->scene->error);
    for (uint32_t i = 0; i < faces->batches.count; i++) {
        output[i] = faces->batches.items[i];
        output[i].primitive.triangle_indices = triangle_indices;
        output[i].primitive.point_indices = point_indices;
        triangle_indices += 3 * (size_t)output[i].primitive.triangle_count;
        point_indices += output[i].primitive.point_count;
    }
    *batches = output;
    *batch_count = faces->batches.count;
    faces->batches.count = 0;
    return VC_OK;
}

void vci_release_face_list(face_list *faces) {
    const vc_allocator *allocator = &faces->scene->scratch.allocator;
    vci_release_triangulator(&faces->triangulator);
    ARRAY_FREE(allocator, faces->corners);
    ARRAY_FREE(allocator, faces->triangle_indices);
    ARRAY_FREE(allocator, faces->point_indices);
    ARRAY_FREE(allocator, faces->batches);
}
