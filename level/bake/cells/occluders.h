// The triangles of a level that block sight in a bake, in world space.
#ifndef LEVEL_BAKE_CELLS_OCCLUDERS_H
#define LEVEL_BAKE_CELLS_OCCLUDERS_H

#include "common/base/name_table.h"
#include "common/geometry/vector.h"
#include "level/bake/context.h"

typedef struct world_triangle {
    dvec3 corners[3];
    double tolerance; // The distance by which rounding its coordinates may have moved it.
} world_triangle;

typedef struct occluder_triangle {
    world_triangle geometry;
    double area;
    uint32_t group_index; // Its coplanar group: an index in bake_occluders.group_planes.
    uint32_t door;        // It blocks only while this door is closed, or always if VC_NONE.
    bool two_sided;
} occluder_triangle;

// A plane with an error bound. That of a coplanar group, which is a set of adjacent occluders that
// are coplanar within their tolerances, is their best fit.
typedef struct fitted_plane {
    double plane[4];
    double tolerance; // The distance by which rounding may have moved the plane along its normal.
} fitted_plane;

typedef struct bake_occluders {
    DYNAMIC_ARRAY(occluder_triangle) triangles;
    DYNAMIC_ARRAY(fitted_plane) group_planes;
    name_table doors; // The names of the doors, by occluder_triangle.door.
    vc_box bounds;    // Of `triangles`.
    // `bounds`, with space for an eye and for the entities outside the occluders.
    vc_box padded_bounds;
    dvec3 axes[3]; // An orthonormal basis that is aligned with the largest occluder area.
} bake_occluders;

// Returns true if `entity` blocks sight in a bake, whatever the state of the doors.
bool vci_is_static_occluder(const vc_level_entity *entity);
// Returns VC_ERROR_LIMIT if `level` has too many triangles, or an occluder or a door too far from
// the origin.
vc_status vci_validate_bake_occluders(const vc_level *level, vc_error *error);
// Returns false if memory runs out. Free `occluders` in either case.
bool vci_collect_occluders(bake_context *context, const vc_level *level, bake_occluders *occluders);
void vci_free_occluders(bake_context *context, bake_occluders *occluders);

// Sorts the triangles by descending area, and sets their groups, `group_planes` and `axes`. Returns
// false if memory runs out.
bool vci_group_coplanar_occluders(bake_context *context, bake_occluders *occluders);

// A triangle's tolerance, relative to its largest coordinate: two to four units in the last place.
// Storing a point as floats moves it by less than one unit, and a transform that was applied in
// floats adds about as much again.
constexpr double RELATIVE_ROUNDING_ERROR = 0x1p-22;

#endif
