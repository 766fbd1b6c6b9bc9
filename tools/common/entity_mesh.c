// Gets an entity's world-space triangles and their materials from a level and its Stage.
#include "tools/common/entity_mesh.h"

static bool has_negative_determinant(const float transform[16]) {
    return dvec3_dot(dvec3_load_floats(transform), dvec3_cross(dvec3_load_floats(transform + 4),
                                                               dvec3_load_floats(transform + 8))) <
           0;
}

bool get_entity_mesh(const vc_level *level, const vc_stage *stage, uint32_t id, entity_mesh *mesh) {
    if (id >= level->entity_count ||
        vc_entity_describe(stage, vc_stage_entity(stage, id), &mesh->info, nullptr) != VC_OK ||
        mesh->info.flags & VC_ENTITY_HIDDEN)
        return false;
    const vc_level_entity *entity = &level->entities[id];
    mesh->triangles = entity->triangle_count ? entity->triangles : nullptr;
    mesh->triangle_count = entity->triangle_count ? entity->triangle_count : 12;
    mesh->is_mirrored = has_negative_determinant(mesh->info.transform);
    return true;
}

uint32_t get_triangle_material_index(const vc_level *level, uint32_t id, uint32_t triangle_index) {
    const vc_art *art = level->art;
    if (!art || id >= art->surface_count || !level->entities[id].triangle_count) return VC_NONE;
    return art->triangle_materials && art->triangle_materials[id]
               ? art->triangle_materials[id][triangle_index]
               : art->surfaces[id].material;
}

const vc_material *get_triangle_material(const vc_level *level, uint32_t id,
                                         uint32_t triangle_index) {
    const uint32_t index = get_triangle_material_index(level, id, triangle_index);
    return index == VC_NONE ? nullptr : &level->art->materials[index];
}

bool is_triangle_opaque(const vc_level *level, uint32_t id, uint32_t triangle_index) {
    const vc_level_entity *entity = &level->entities[id];
    const vc_material *material = get_triangle_material(level, id, triangle_index);
    if (material && material->sky) return true;
    if (material && (material->blend != VC_BLEND_OPAQUE || material->alpha_test)) return false;
    return !entity->triangle_count ||
           triangle_index + entity->transparent_triangle_count < entity->triangle_count;
}

// Writes triangle `index`, from 0 to 11, of the box, counter-clockwise from outside.
static void get_box_triangle(const vc_box *box, uint32_t index, dvec3 corners[3]) {
    static const uint8_t faces[6][4] = {{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4},
                                        {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}};
    for (uint32_t i = 0; i < 3; i++)
        corners[i] = aabb_corner(box, faces[index / 2][i ? i + index % 2 : 0]);
}

void get_world_triangle(const entity_mesh *mesh, uint32_t index, dvec3 corners[3]) {
    dvec3 local_corners[3];
    if (!mesh->triangles) get_box_triangle(&mesh->info.bounds, index, local_corners);
    for (size_t i = 0; i < 3; i++) {
        if (mesh->triangles)
            local_corners[i] = dvec3_load_floats(mesh->triangles + 9 * (size_t)index + 3 * i);
        corners[mesh->is_mirrored ? 2 - i : i] =
            dvec3_transform(mesh->info.transform, local_corners[i]);
    }
}

axis_basis make_axis_basis(vc_axis up) {
    int axis = up == VC_AXIS_DEFAULT ? 1 : (int)up - VC_AXIS_X;
    return (axis_basis){(axis + 1) % 3, (axis + 2) % 3, axis};
}

dvec3 compose_vector(axis_basis axes, double east, double north, double up) {
    double point[3];
    point[axes.east] = east;
    point[axes.north] = north;
    point[axes.up] = up;
    return dvec3_load(point);
}

dvec3 make_direction(axis_basis axes, double yaw, double pitch) {
    return compose_vector(axes, cos(yaw) * cos(pitch), sin(yaw) * cos(pitch), sin(pitch));
}
