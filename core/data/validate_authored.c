// Validation of one room, portal, group or region.
#include "common/geometry/aabb.h"
#include "core/data/validate.h"

#include <string.h>

// A convex hull with any volume is at least a tetrahedron.
constexpr uint32_t MIN_HULL_POINT_COUNT = 4;

vc_status vci_validate_points(const float *points, uint32_t point_count, vc_error *error) {
    if (points == nullptr && point_count > 0)
        return vci_set_error(error, VC_ERROR_DATA, "points is NULL, but point_count is %u",
                             point_count);
    for (size_t i = 0; i < 3 * (size_t)point_count; i++)
        if (!isfinite(points[i]))
            return vci_set_error(error, VC_ERROR_DATA, "point %u is not finite", (uint32_t)(i / 3));
    return VC_OK;
}

vc_status vci_validate_door_names(const char *const *doors, uint32_t count, vc_error *error) {
    if (doors == nullptr && count > 0)
        return vci_set_error(error, VC_ERROR_DATA, "doors is NULL, but door_count is %u", count);
    for (uint32_t i = 0; i < count; i++)
        if (doors[i] == nullptr) return vci_set_error(error, VC_ERROR_DATA, "doors[%u] is NULL", i);
    return VC_OK;
}

static vc_status validate_count(const char *name, uint32_t count, uint32_t max, vc_error *error) {
    if (count <= max) return VC_OK;
    return vci_set_error(error, VC_ERROR_LIMIT, "%s is %u, maximum %u", name, count, max);
}

static vc_status validate_shape(const float *points, uint32_t point_count, uint32_t min_count,
                                vc_error *error) {
    RETURN_IF_ERROR(validate_count("point_count", point_count, VC_MAX_POINTS, error));
    if (point_count < min_count)
        return vci_set_error(error, VC_ERROR_DATA, "it has %u points, minimum %u", point_count,
                             min_count);
    return vci_validate_points(points, point_count, error);
}

static vc_status validate_name(const char *name, vc_error *error) {
    if (name != nullptr && name[0] != 0) return VC_OK;
    return vci_set_error(error, VC_ERROR_DATA, "name is %s", name == nullptr ? "NULL" : "empty");
}

vc_status vci_validate_room(const void *item, vc_error *error) {
    const vc_room *room = item;
    RETURN_IF_ERROR(validate_name(room->name, error));
    if (strcmp(room->name, VC_OUTSIDE) == 0)
        return vci_set_error(error, VC_ERROR_DATA,
                             "the name is reserved for the space that is in no room");
    if (room->point_count == 0) return vci_validate_aabb(&room->box, error);
    return validate_shape(room->points, room->point_count, MIN_HULL_POINT_COUNT, error);
}

vc_status vci_validate_portal(const void *item, vc_error *error) {
    const vc_portal *portal = item;
    for (int side = 0; side < 2; side++)
        if (portal->rooms[side] == nullptr)
            return vci_set_error(error, VC_ERROR_DATA, "rooms[%d] is NULL", side);
    return validate_shape(portal->points, portal->point_count, MIN_POLYGON_POINT_COUNT, error);
}

vc_status vci_validate_group(const void *item, vc_error *error) {
    const vc_group *group = item;
    RETURN_IF_ERROR(validate_name(group->name, error));
    RETURN_IF_ERROR(vci_validate_aabb(&group->box, error));
    if (group->has_inside)
        RETURN_IF_ERROR(
            vci_add_error_context(error, vci_validate_aabb(&group->inside, error), "inside"));
    if (!(group->distance >= 0))
        return vci_set_error(error, VC_ERROR_DATA, "distance is %g, and must not be negative",
                             (double)group->distance);
    if (group->walls >= 2 * VC_FACE_MAX_Z)
        return vci_set_error(error, VC_ERROR_DATA, "walls is %#x, which has a non-VC_FACE_ bit",
                             group->walls);
    RETURN_IF_ERROR(validate_count("door_count", group->door_count, VC_MAX_AUTHORED, error));
    return vci_validate_door_names(group->doors, group->door_count, error);
}

vc_status vci_validate_region(const void *item, vc_error *error) {
    const vc_region *region = item;
    RETURN_IF_ERROR(validate_name(region->name, error));
    RETURN_IF_ERROR(vci_validate_aabb(&region->box, error));
    RETURN_IF_ERROR(validate_count("opening_count", region->opening_count, VC_MAX_AUTHORED, error));
    REQUIRE_DATA_ARRAY(error, region, openings, opening_count);
    for (uint32_t i = 0; i < region->opening_count; i++) {
        const vc_opening *opening = &region->openings[i];
        const vc_status status =
            validate_shape(opening->points, opening->point_count, MIN_POLYGON_POINT_COUNT, error);
        RETURN_IF_ERROR(vci_add_error_context(error, status, "opening %u", i));
    }
    return VC_OK;
}
