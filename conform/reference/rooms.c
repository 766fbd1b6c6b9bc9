// The reference's rules for rooms. The surface of every room is a wall, except at its portals. Each
// portal is extruded to a prism as deep as the gap or the overlap between its rooms, and a ray must
// pass through the whole prism.
#include "conform/reference/hull.h"
#include "conform/reference/reference.h"

#include <string.h>

// One convex volume of a room.
typedef struct room_volume {
    uint32_t room; // The index of the first volume with the same name.
    double (*planes)[4];
    uint32_t count; // The number of planes, which face inward.
    ray_span span;  // The current ray's span inside the volume.
} room_volume;

typedef struct portal_prism {
    bounded_plane polygon;
    double depth;       // The prism extends this far on each side of the polygon.
    double gap_depth;   // As `depth`, but not limited by the portal's size.
    uint32_t rooms[2];  // VC_NONE is outside.
    double normal_sign; // 1 if the polygon's normal points into the second room, or -1.
} portal_prism;

struct room_set {
    room_volume *volumes;
    portal_prism *prisms;
    uint32_t volume_count, prism_count;
    bool has_outside;
    double max_wall_thickness; // The widest gap that a plugin may treat as a wall.
};

static void init_room_volume(reference_state *reference, const vc_room *room, room_volume *volume) {
    uint32_t point_count = room->point_count;
    volume->planes =
        vci_arena_allocate(&reference->arena, 2 * point_count + 6, sizeof *volume->planes);
    if (!volume->planes) return;
    volume->count = vci_make_hull_planes(room->points, point_count, reference->margin / 4,
                                         &reference->arena, volume->planes);
    if (volume->count) return;
    vci_make_box_planes(&room->box, volume->planes);
    volume->count = 6;
}

static uint32_t find_room(const vc_rooms *room_data, const char *name) {
    for (uint32_t i = 0; i < room_data->room_count; i++)
        if (!strcmp(room_data->rooms[i].name, name)) return i;
    return VC_NONE;
}

static ray_span intersect_room_volume(const room_volume *volume, const sight_ray *ray,
                                      double inset) {
    return vci_clip_span_to_planes(WHOLE_LINE, ray, (double *)volume->planes, volume->count, inset);
}

static double get_depth_in_volume(const room_volume *volume, vec3 point) {
    return vci_get_depth_in_planes((double *)volume->planes, volume->count, point);
}

// Returns whether `point` is in `room`, or in no room if that is VC_NONE.
static bool is_in_room(const struct room_set *rooms, uint32_t room, vec3 point) {
    for (const room_volume *volume = rooms->volumes; volume < rooms->volumes + rooms->volume_count;
         volume++)
        if ((room == VC_NONE || volume->room == room) && get_depth_in_volume(volume, point) >= 0)
            return room != VC_NONE;
    return room == VC_NONE;
}

// Measures the distance along the portal's normal to the surface of each of its rooms.
static void init_portal_prism(reference_state *reference, const vc_portal *portal,
                              portal_prism *prism) {
    struct room_set *rooms = reference->room_set;
    vci_make_bounded_plane_from_floats(&reference->arena, portal->points, portal->point_count,
                                       &prism->polygon);
    sight_ray probe = {.origin = prism->polygon.center,
                       .direction = vec3_load(prism->polygon.plane)};
    double min_distance = INFINITY;
    for (int side = 0; side < 2; side++) {
        prism->rooms[side] = find_room(&reference->scene->rooms, portal->rooms[side]);
        rooms->has_outside |= prism->rooms[side] == VC_NONE;
        double nearest = INFINITY, normal_sign = 0;
        for (const room_volume *volume = rooms->volumes;
             volume < rooms->volumes + rooms->volume_count; volume++) {
            ray_span span = intersect_room_volume(volume, &probe, 0);
            double distance = fmin(fabs(span.from), fabs(span.to));
            if (volume->room != prism->rooms[side] || is_span_empty(span) || distance >= nearest)
                continue;
            nearest = distance;
            normal_sign = (fabs(span.from) < fabs(span.to)) == side ? 1 : -1;
        }
        if (nearest < prism->polygon.radius / 2) prism->depth = fmax(prism->depth, nearest);
        if (isfinite(nearest) && !is_in_room(rooms, prism->rooms[side], prism->polygon.center))
            prism->gap_depth = fmax(prism->gap_depth, nearest);
        if (nearest < min_distance) prism->normal_sign = normal_sign;
        min_distance = fmin(min_distance, nearest);
    }
    prism->depth += 2 * reference->margin;
    prism->gap_depth = fmax(prism->gap_depth + 2 * reference->margin, prism->depth);
    rooms->max_wall_thickness = fmax(rooms->max_wall_thickness, prism->polygon.radius);
}

void vci_reference_prepare_rooms(reference_state *reference) {
    const vc_rooms *room_data = &reference->scene->rooms;
    struct room_set rooms = {
        .volumes =
            vci_arena_allocate(&reference->arena, room_data->room_count, sizeof *rooms.volumes),
        .prisms =
            vci_arena_allocate(&reference->arena, room_data->portal_count, sizeof *rooms.prisms),
        .volume_count = room_data->room_count,
        .prism_count = room_data->portal_count,
    };
    reference->room_set = vci_arena_copy(&reference->arena, &rooms, 1, sizeof rooms);
    for (uint32_t i = 0; i < rooms.volume_count && !reference->arena.failed; i++) {
        rooms.volumes[i].room = find_room(room_data, room_data->rooms[i].name);
        init_room_volume(reference, &room_data->rooms[i], &rooms.volumes[i]);
    }
    for (uint32_t i = 0; i < rooms.prism_count && !reference->arena.failed; i++)
        init_portal_prism(reference, &room_data->portals[i], &rooms.prisms[i]);
}

// Considers the prisms of `room` (of all rooms, for VC_NONE) that contain the point at `distance`.
// Returns INFINITY if `ray` passes through one, the distance to a closed door or a one-way portal
// that blocks it, or -INFINITY if there is no such prism.
static double trace_portal_prisms(const reference_state *reference, const sight_ray *ray,
                                  uint32_t room, double distance) {
    const struct room_set *rooms = reference->room_set;
    double max_distance = -INFINITY;
    for (uint32_t i = 0; i < rooms->prism_count && max_distance < INFINITY; i++) {
        const portal_prism *prism = &rooms->prisms[i];
        const vc_portal *portal = &reference->scene->rooms.portals[i];
        if (room != VC_NONE && prism->rooms[0] != room && prism->rooms[1] != room) continue;
        ray_span slab = vci_intersect_ray_with_slab(ray, &prism->polygon, prism->depth);
        if (distance < slab.from || distance > slab.to ||
            !vci_passes_through_polygon(ray, &prism->polygon, slab, reference->margin))
            continue;
        double rate = vec3_dot(vec3_load(prism->polygon.plane), ray->direction);
        bool is_forward = rate * prism->normal_sign > 0;
        if (!is_in_room(rooms, prism->rooms[is_forward], get_ray_point(ray, slab.to))) continue;
        if (slab.from > 0 &&
            !is_in_room(rooms, prism->rooms[!is_forward], get_ray_point(ray, slab.from)))
            continue;
        double plane_distance = vci_intersect_ray_with_plane(ray, prism->polygon.plane);
        bool is_blocked =
            (portal->one_way && !is_forward) ||
            vci_scene_is_door_closed(reference->scene, reference->view_volume.view, portal->door);
        max_distance =
            fmax(max_distance, is_blocked && plane_distance * fabs(rate) > -reference->margin
                                   ? plane_distance
                                   : INFINITY);
    }
    return max_distance;
}

// Returns whether another volume of the same room continues where the ray enters or leaves
// `volume`.
static bool is_internal_boundary(const reference_state *reference, const room_volume *volume,
                                 double distance, bool is_leaving) {
    const struct room_set *rooms = reference->room_set;
    double beyond = is_leaving ? distance + reference->margin : distance - reference->margin;
    for (const room_volume *other = rooms->volumes; other < rooms->volumes + rooms->volume_count;
         other++)
        if (other != volume && other->room == volume->room && other->span.from < beyond &&
            beyond < other->span.to)
            return true;
    return false;
}

// Returns `hit_distance`, reduced to where the surface of `volume` blocks `ray`.
static double trace_room_volume(const reference_state *reference, const sight_ray *ray,
                                const room_volume *volume, double hit_distance) {
    if (fabs(get_depth_in_volume(volume, ray->origin)) < reference->margin &&
        trace_portal_prisms(reference, ray, volume->room, 0) < 0)
        return -INFINITY; // The origin is within rounding of a wall.
    for (int is_leaving = 0; is_leaving < 2 && !is_span_empty(volume->span); is_leaving++) {
        double distance = is_leaving ? volume->span.to : volume->span.from;
        if (distance < 0 || distance > hit_distance + reference->room_set->max_wall_thickness ||
            is_internal_boundary(reference, volume, distance, is_leaving))
            continue;
        double blocking_distance = trace_portal_prisms(reference, ray, volume->room, distance);
        if (blocking_distance == -INFINITY) { // A wall: the ray ends one margin before it.
            ray_span inset_span = intersect_room_volume(
                volume, ray, is_leaving ? reference->margin : -reference->margin);
            blocking_distance = is_span_empty(inset_span) ? volume->span.from
                                : is_leaving              ? inset_span.to
                                                          : inset_span.from;
        }
        hit_distance = fmin(hit_distance, blocking_distance);
    }
    return hit_distance;
}

// Returns whether `point`, which is in no room, may be in the gap between two rooms at a portal.
static bool is_near_portal(const struct room_set *rooms, vec3 point) {
    for (const portal_prism *prism = rooms->prisms; prism < rooms->prisms + rooms->prism_count;
         prism++)
        if (vec3_length(vec3_sub(point, prism->polygon.center)) <
                2 * (prism->polygon.radius + prism->gap_depth) &&
            fabs(get_plane_distance(prism->polygon.plane, point)) < 2 * prism->gap_depth)
            return true;
    return false;
}

// The rooms apply only to those rays of a mirror that start in the same rooms as its `from`.
static bool are_in_same_rooms(const struct room_set *rooms, vec3 origin, vec3 from) {
    for (const room_volume *volume = rooms->volumes; volume < rooms->volumes + rooms->volume_count;
         volume++)
        if ((get_depth_in_volume(volume, origin) >= 0 && !is_in_room(rooms, volume->room, from)) ||
            (get_depth_in_volume(volume, from) >= 0 && !is_in_room(rooms, volume->room, origin)))
            return false;
    return !is_in_room(rooms, VC_NONE, from) ||
           (!is_near_portal(rooms, from) && !is_near_portal(rooms, origin));
}

// The gap at a portal belongs to its rooms, so it blocks a ray that runs inside the wall.
static double trace_portal_gaps(const reference_state *reference, const sight_ray *ray,
                                double hit_distance) {
    const struct room_set *rooms = reference->room_set;
    for (const portal_prism *prism = rooms->prisms; prism < rooms->prisms + rooms->prism_count;
         prism++) {
        ray_span slab = vci_intersect_ray_with_slab(ray, &prism->polygon, prism->gap_depth);
        ray_span gap_span = vci_clip_span_to_planes(slab, ray, (double *)prism->polygon.edge_planes,
                                                    prism->polygon.count, -reference->margin);
        bool is_between_rooms = prism->rooms[0] != VC_NONE && prism->rooms[1] != VC_NONE;
        bool enters_through_portal = gap_span.from == slab.from &&
                                     prism->gap_depth == prism->depth &&
                                     (!is_between_rooms || gap_span.from == 0);
        if (!is_span_empty(gap_span) && gap_span.from < hit_distance && !enters_through_portal &&
            is_in_room(rooms, VC_NONE, get_ray_point(ray, gap_span.from)))
            hit_distance = gap_span.from;
    }
    return hit_distance;
}

static bool is_far_from_rooms(const struct room_set *rooms, vec3 point) {
    for (const room_volume *volume = rooms->volumes; volume < rooms->volumes + rooms->volume_count;
         volume++)
        if (get_depth_in_volume(volume, point) >= -rooms->max_wall_thickness) return false;
    return !is_near_portal(rooms, point);
}

double vci_reference_trace_rooms(const reference_state *reference, const sight_ray *ray) {
    const struct room_set *rooms = reference->room_set;
    const scene_view *view = reference->view_volume.view;
    if (!rooms->volume_count) return INFINITY;
    double max_origin_depth = -INFINITY, hit_distance = INFINITY;
    if (view->has_from && !are_in_same_rooms(rooms, ray->origin, vec3_load_floats(view->from)))
        return -INFINITY;
    for (room_volume *volume = rooms->volumes; volume < rooms->volumes + rooms->volume_count;
         volume++) {
        volume->span = intersect_room_volume(volume, ray, 0);
        max_origin_depth = fmax(max_origin_depth, get_depth_in_volume(volume, ray->origin));
    }
    if (max_origin_depth < 0) {
        if (is_near_portal(rooms, ray->origin))
            hit_distance = trace_portal_prisms(reference, ray, VC_NONE, 0);
        else if (!rooms->has_outside && reference->view_volume.is_eye_in_level &&
                 is_far_from_rooms(rooms, ray->origin) &&
                 is_far_from_rooms(rooms, reference->view_volume.eye))
            return INFINITY;
    }
    for (const room_volume *volume = rooms->volumes;
         volume < rooms->volumes + rooms->volume_count && hit_distance >= 0; volume++)
        hit_distance = trace_room_volume(reference, ray, volume, hit_distance);
    return trace_portal_gaps(reference, ray, hit_distance);
}

bool vci_reference_is_outside_rooms(const reference_state *reference, const entity_state *entity) {
    const struct room_set *rooms = reference->room_set;
    if (rooms->has_outside) return false;
    vec3 min = vec3_load(entity->min),
         half_extent = vec3_scale(vec3_sub(vec3_load(entity->max), min), 0.5);
    for (const room_volume *volume = rooms->volumes; volume < rooms->volumes + rooms->volume_count;
         volume++)
        if (get_depth_in_volume(volume, vec3_add(min, half_extent)) >
            -2 * vec3_length(half_extent) - rooms->max_wall_thickness - reference->margin)
            return false;
    return true;
}
