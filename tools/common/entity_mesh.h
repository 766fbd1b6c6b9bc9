// The triangles and materials that an entity is drawn with, and the axes of a level. An entity with
// no triangles is drawn as the twelve triangles of its box.
#ifndef TOOLS_COMMON_ENTITY_MESH_H
#define TOOLS_COMMON_ENTITY_MESH_H

#include "common/geometry/vector.h"

#include <viscell/level.h>
#include <viscell/viscell.h>

typedef struct entity_mesh {
    vc_entity_info info;
    const float *triangles; // in local space, nine floats each; NULL for a box
    uint32_t triangle_count;
    bool is_mirrored; // the transform reverses the winding
} entity_mesh;

// `stage` is built from `level`. Returns false if `id` is not an entity of the level, or is hidden.
bool get_entity_mesh(const vc_level *level, const vc_stage *stage, uint32_t id, entity_mesh *mesh);

// Returns an index into level->art->materials, or VC_NONE if the entity has no art.
uint32_t get_triangle_material_index(const vc_level *level, uint32_t id, uint32_t triangle_index);
// Returns NULL if the entity has no art.
const vc_material *get_triangle_material(const vc_level *level, uint32_t id,
                                         uint32_t triangle_index);
// Decides by the entity's transparent_triangle_count, and by the triangle's material if it has one.
// A sky is opaque.
bool is_triangle_opaque(const vc_level *level, uint32_t id, uint32_t triangle_index);

// Writes the triangle's corners in world space, counter-clockwise from the front.
void get_world_triangle(const entity_mesh *mesh, uint32_t index, dvec3 corners[3]);

static inline dvec3 get_box_center(const vc_box *box) {
    return dvec3_scale(dvec3_add(dvec3_load_floats(box->min), dvec3_load_floats(box->max)), 0.5);
}

static inline dvec3 get_box_size(const vc_box *box) {
    return dvec3_sub(dvec3_load_floats(box->max), dvec3_load_floats(box->min));
}

// A level's two horizontal axes and its up axis, as a right-handed basis. Each is a coordinate
// index: 0, 1 or 2.
typedef struct axis_basis {
    int east, north, up;
} axis_basis;

axis_basis make_axis_basis(vc_axis up);
// Returns the world-space vector that has these components along `axes`.
dvec3 compose_vector(axis_basis axes, double east, double north, double up);
// Returns a unit vector. `yaw` is measured from east toward north, and `pitch` up from the
// horizontal, in radians.
dvec3 make_direction(axis_basis axes, double yaw, double pitch);

#endif
