// A level's geometry for the checks, split into what blocks a ray and what a ray passes through. It
// comes from the level's triangles and its author's data, and never from a bake.
#ifndef TOOLS_COMMON_RAY_GEOMETRY_H
#define TOOLS_COMMON_RAY_GEOMETRY_H

#include "common/base/memory.h"

#include <viscell/level.h>
#include <viscell/rooms.h>

typedef struct ray_triangle {
    float corners[3][3]; // counter-clockwise from the front
    uint32_t entity;     // VC_NONE if a hit shows no entity
    uint32_t layers;
    uint32_t door; // it is present only while this door is closed; VC_NONE if always
    bool two_sided;
    bool is_opaque;
} ray_triangle;

typedef DYNAMIC_ARRAY(ray_triangle) ray_triangle_array;

// An entity that is tested by its world bounds, since it has no usable triangles.
typedef struct box_entity {
    vc_box box;
    uint32_t entity, layers;
} box_entity;

// A non-blocker may be opaque: no scheme may use an entity that is not an occluder, so letting rays
// pass through it only makes the check stricter.
typedef struct ray_geometry {
    ray_triangle_array blockers, non_blockers;
    DYNAMIC_ARRAY(box_entity) box_entities;
} ray_geometry;

// Adds entity `id`. `stage` is built from `level`, and gives the entity's current transform and
// bounds.
void add_entity_geometry(ray_geometry *geometry, const vc_level *level, const vc_stage *stage,
                         uint32_t id);
// Adds the blockers that the author declares: the openings of doors that have no panel, the backs
// of one-way portals, a map's area portals, and occluders that belong to no entity.
void add_declared_blockers(ray_geometry *geometry, const vc_level *level, const vc_stage *stage);
void release_ray_geometry(ray_geometry *geometry);

// Returns true for a map that was loaded without its shaders. Which of its faces are transparent is
// then unknown, so its solid leaves block rays.
bool is_solid_opaque(const vc_level *level);

vc_box get_room_bounds(const vc_room *room);

#endif
