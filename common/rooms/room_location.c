// Finds the rooms that a shape is in: first the volumes that it overlaps, then its exposure in each
// room that has nested rooms, and last the rooms whose walls it is in.
#include "common/rooms/room_location.h"

#include "common/rooms/box_face.h"

// Fewer convex parts than this cannot enclose a cavity.
constexpr uint32_t MIN_CAVITY_PART_COUNT = 4;

void vci_room_location_allocate(room_location *location, const room_graph *graph,
                                scratch_allocator *allocator) {
    location->rooms = scratch_allocate(allocator, graph->rooms.capacity, sizeof *location->rooms);
    location->exposure =
        scratch_allocate(allocator, graph->rooms.capacity, sizeof *location->exposure);
    location->nearby_volumes =
        scratch_allocate(allocator, graph->query_ids.capacity, sizeof *location->nearby_volumes);
    location->covering_volumes =
        scratch_allocate(allocator, graph->query_ids.capacity, sizeof *location->covering_volumes);
}

static const uint32_t *get_owner_rooms(const room_graph *graph, uint32_t volume_index) {
    return graph->volume_records.items[volume_index].owner_rooms;
}

static uint32_t find_nearby_volumes(const room_graph *graph, const vc_box *box,
                                    room_location *location) {
    uint32_t volume_count = vci_rtree_find_overlaps(&graph->tree, box, location->nearby_volumes);
    vci_shell_sort_ids(location->nearby_volumes, volume_count);
    return volume_count;
}

static void add_room(room_location *location, uint32_t room) {
    if (!location->exposure[room]) location->rooms[location->room_count++] = room;
    location->exposure[room] = EXPOSED_FULLY;
}

// Resets `location` to OUTSIDE_ROOM and the owners of its first `volume_count` nearby volumes.
static void reset_to_owner_rooms(const room_graph *graph, room_location *location,
                                 uint32_t volume_count) {
    while (location->room_count) location->exposure[location->rooms[--location->room_count]] = 0;
    location->overlaps_volume = volume_count > 0;
    add_room(location, OUTSIDE_ROOM);
    for (uint32_t i = 0; i < volume_count; i++)
        for (int side = 0; side < 2; side++)
            add_room(location, get_owner_rooms(graph, location->nearby_volumes[i])[side]);
}

static void remove_unexposed_rooms(room_location *location) {
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < location->room_count; i++)
        if (location->exposure[location->rooms[i]])
            location->rooms[kept_count++] = location->rooms[i];
    location->room_count = kept_count;
}

// Lists those of the first `volume_count` nearby volumes that are nested in `room`, and returns
// their count. Returns VC_NONE if one is the zone of a portal of `room`, and so belongs to it.
static uint32_t find_covering_volumes(const room_graph *graph, room_location *location,
                                      uint32_t volume_count, uint32_t room) {
    uint32_t covering_count = 0;
    for (uint32_t i = 0; i < volume_count; i++) {
        const uint32_t *owners = get_owner_rooms(graph, location->nearby_volumes[i]);
        if (owners[0] != owners[1] && (owners[0] == room || owners[1] == room)) return VC_NONE;
        if (vci_room_graph_encloses(graph, room, owners[0]) &&
            vci_room_graph_encloses(graph, room, owners[1]))
            location->covering_volumes[covering_count++] = location->nearby_volumes[i];
    }
    return covering_count;
}

static bool are_corners_covered(const room_graph *graph, const uint32_t *covering_volumes,
                                uint32_t volume_count, const vc_box *box) {
    for (int corner = 0; corner < 8; corner++) {
        dvec3 point = aabb_corner(box, corner);
        uint32_t i = 0;
        while (i < volume_count &&
               !vci_convex_volume_contains(&graph->volumes.items[covering_volumes[i]], point))
            i++;
        if (i == volume_count) return false;
    }
    return true;
}

uint8_t vci_get_exposure_around_part(const convex_volume *part, const vc_box *box) {
    const double tolerance = part->tolerance, face_offset = 3 * tolerance;
    unsigned exposure = 0;
#pragma GCC unroll 6
    for (int face = 0; face < 6; face++) {
        int axis = face / 2;
        double depth = part->planes[face][3] + (face % 2 ? -box->max[axis] : box->min[axis]);
        if (depth - face_offset >= -tolerance) continue;
        double half_extent = aabb_half_extent(box, axis);
        if (depth + (half_extent < face_offset ? half_extent : face_offset) < -tolerance)
            return EXPOSED_FULLY;
        exposure |= 1U << face;
    }
    return (uint8_t)exposure;
}

// Returns the exposure mask of `box`. A face is exposed if `covering_volumes` do not contain it
// once it is moved outward by more than the rounding error.
static uint8_t compute_exposure(const room_graph *graph, const uint32_t *covering_volumes,
                                uint32_t volume_count, const vc_box *box) {
    if (volume_count == 1 && graph->volumes.items[covering_volumes[0]].is_box)
        return vci_get_exposure_around_part(&graph->volumes.items[covering_volumes[0]], box);
    double face_offset = 0;
    uint32_t part_count = 0;
    for (uint32_t i = 0; i < volume_count; i++) {
        const convex_volume *volume = &graph->volumes.items[covering_volumes[i]];
        if (vci_convex_volume_get_depth(volume, box) > 2 * volume->tolerance) return 0;
        face_offset = fmax(face_offset, 3 * volume->tolerance);
        part_count += is_room_part_volume(covering_volumes[i]);
    }
    // This removes the margin that a transform adds.
    vc_box shrunk_box = vci_aabb_add_margin(box, -face_offset);
    for (int axis = 0; axis < 3; axis++)
        if (shrunk_box.min[axis] > shrunk_box.max[axis])
            shrunk_box.min[axis] = shrunk_box.max[axis] = aabb_center(box, axis);
    if (!are_corners_covered(graph, covering_volumes, volume_count, &shrunk_box))
        return EXPOSED_FULLY;
    unsigned exposure = part_count >= MIN_CAVITY_PART_COUNT ? EXPOSED_CAVITY : 0;
    vc_box expanded_box = vci_aabb_add_margin(box, face_offset);
    for (int face = 0; face < 6; face++) {
        int axis = face / 2;
        vc_box face_box = shrunk_box;
        face_box.min[axis] = face_box.max[axis] =
            face % 2 ? expanded_box.max[axis] : expanded_box.min[axis];
        const convex_volume *first_volume = &graph->volumes.items[covering_volumes[0]];
        if (vci_convex_volume_get_depth(first_volume, &face_box) >= -first_volume->tolerance)
            continue;
        inline_polygon polygon;
        vci_inline_polygon_from_face(&polygon, &face_box, face);
        if (!vci_convex_volumes_cover(graph->volumes.items, covering_volumes, volume_count,
                                      &polygon))
            exposure |= 1U << face;
    }
    return (uint8_t)exposure;
}

// Returns true if the shape is fully exposed in a room that encloses `room`.
static bool is_exposed_around(const room_graph *graph, const room_location *location,
                              uint32_t room) {
    const uint32_array *enclosing_rooms = &graph->rooms.items[room].enclosing_rooms;
    bool is_exposed = location->exposure[OUTSIDE_ROOM] & EXPOSED_FULLY;
    for (uint32_t i = 0; i < enclosing_rooms->count; i++)
        is_exposed |= (location->exposure[enclosing_rooms->items[i]] & EXPOSED_FULLY) != 0;
    return is_exposed;
}

// Returns true if the shape is within `margin` of `volume`. The shape is `polygon`, whose bounds
// are `box`; or `box` itself if `polygon` is null.
static bool is_within_margin(const convex_volume *volume, const vc_box *box,
                             const inline_polygon *polygon, double margin) {
    if (!vci_convex_volume_overlaps_box(volume, box, margin)) return false;
    if (!polygon) return true;
    convex_volume expanded = *volume;
    expanded.tolerance += margin;
    return vci_convex_volume_overlaps_polygon(&expanded, polygon);
}

// Locates `polygon`, whose bounds are `box`; or `box` itself if `polygon` is null.
[[gnu::always_inline]] static inline void locate_shape(const room_graph *graph, const vc_box *box,
                                                       const inline_polygon *polygon,
                                                       room_location *location) {
    uint32_t *volume_indices = location->nearby_volumes,
             nearby_count = find_nearby_volumes(graph, box, location);
    uint32_t overlap_count = 0;
    for (uint32_t i = 0; i < nearby_count; i++) {
        uint32_t volume_index = volume_indices[i];
        if (!is_within_margin(&graph->volumes.items[volume_index], box, polygon, 0)) continue;
        volume_indices[i] = volume_indices[overlap_count];
        volume_indices[overlap_count++] = volume_index;
    }
    reset_to_owner_rooms(graph, location, overlap_count);
    for (uint32_t i = 0; i < location->room_count; i++) {
        uint32_t room = location->rooms[i];
        uint32_t covering_count = room_graph_has_nested_rooms(graph, room)
                                      ? find_covering_volumes(graph, location, overlap_count, room)
                                      : 0;
        if (!covering_count || covering_count == VC_NONE) continue;
        if (!polygon)
            location->exposure[room] =
                compute_exposure(graph, location->covering_volumes, covering_count, box);
        else if (vci_convex_volumes_cover(graph->volumes.items, location->covering_volumes,
                                          covering_count, polygon))
            location->exposure[room] = 0;
    }
    remove_unexposed_rooms(location);
    // If two rooms are nearby, the shape may be in an interior wall.
    bool is_between_rooms = false;
    for (uint32_t i = 0; i < nearby_count; i++)
        is_between_rooms |= get_owner_rooms(graph, volume_indices[i])[1] !=
                            get_owner_rooms(graph, volume_indices[0])[0];
    for (uint32_t i = overlap_count; i < nearby_count; i++) {
        uint32_t room_index = get_owner_rooms(graph, volume_indices[i])[0];
        const graph_room *room = &graph->rooms.items[room_index];
        if (is_room_part_volume(volume_indices[i]) &&
            is_exposed_around(graph, location, room_index) &&
            is_within_margin(&graph->volumes.items[volume_indices[i]], box, polygon,
                             is_between_rooms ? room->wall_thickness : room->outer_wall_thickness))
            add_room(location, room_index);
    }
}

void vci_locate_box_in_rooms(const room_graph *graph, const vc_box *box, room_location *location) {
    locate_shape(graph, box, nullptr, location);
}

void vci_locate_polygon_in_rooms(const room_graph *graph, const inline_polygon *polygon,
                                 room_location *location) {
    vc_box bounds = vci_inline_polygon_get_bounds(polygon);
    locate_shape(graph, &bounds, polygon, location);
}
