// Creates the rooms and groups of a mesh scene. Each takes its shape from its -bound descendants,
// or if it has none, from all its descendants.
#include "common/base/ascii.h"
#include "common/base/message.h"
#include "common/data/data_types.h"
#include "common/geometry/aabb.h"
#include "level/entity_geometry.h"
#include "level/formats/mesh/point_set.h"
#include "level/formats/mesh/scene.h"

#include <string.h>

// A container is a room or a group.
static bool is_container(const scene_node *node) {
    return node->role == ROLE_ROOM || node->role == ROLE_GROUP;
}

// Returns the nearest ancestor of `node` that is a container, or nullptr.
static const scene_node *find_container(const mesh_scene *scene, const scene_node *node) {
    do node = node->parent == VC_NONE ? nullptr : &scene->nodes.items[node->parent];
    while (node && !is_container(node));
    return node;
}

static bool is_bound_of(const mesh_scene *scene, const scene_node *node,
                        const scene_node *container) {
    return node->role == ROLE_BOUND && find_container(scene, node) == container;
}

static bool has_bound(const mesh_scene *scene, const scene_node *container) {
    for (const scene_node *node = container; node < scene->nodes.items + container->subtree_end;
         node++)
        if (is_bound_of(scene, node, container)) return true;
    return false;
}

// A door panel stands between two containers, and must stay visible when it shuts one.
static bool contributes_to_shape(const scene_node *node) {
    return node->entity && !node->door && node->role != ROLE_PORTAL && node->role != ROLE_BOUND;
}

static vc_status add_room_part(mesh_scene *scene, const scene_node *room, point_set *points,
                               vc_room *part) {
    vci_sort_unique_points(points);
    if (!vci_simplify_hull_points(points, &scene->scratch))
        return vci_set_memory_error(scene->error);
    *part = (vc_room){room->label, aabb_make_empty(), .point_count = points->count / 3};
    aabb_expand_to_points(&part->box, points->items, part->point_count);
    for (int k = 0; k < 3; k++)
        if (part->point_count < 4 || !(part->box.min[k] < part->box.max[k]))
            return vci_set_error(
                scene->error, VC_ERROR_DATA,
                "the room encloses no space; make its walls its children, or give it a "
                "child mesh whose name ends in -bound");
    bool is_box = part->point_count == 8;
    for (uint32_t i = 0; is_box && i < points->count; i++)
        is_box =
            points->items[i] == part->box.min[i % 3] || points->items[i] == part->box.max[i % 3];
    if (is_box) part->point_count = 0;
    else part->points = vci_arena_copy(scene->arena, points->items, points->count, sizeof(float));
    points->count = 0;
    return scene->arena->failed ? vci_set_memory_error(scene->error) : VC_OK;
}

// Each bound is one convex part of the room.
static vc_status add_room(mesh_scene *scene, const scene_node *room, point_set *points,
                          vc_rooms *rooms) {
    if (ascii_strcasecmp(room->label, VC_OUTSIDE) == 0)
        return vci_set_error(scene->error, VC_ERROR_DATA,
                             "\"" VC_OUTSIDE
                             "\" means all space that is in no room; rename the node, or "
                             "take -room off its name");
    vc_room *parts = (vc_room *)rooms->rooms;
    bool has_bounds = has_bound(scene, room);
    for (const scene_node *node = room; node < scene->nodes.items + room->subtree_end; node++) {
        if (node != room && node->role == ROLE_ROOM) {
            node = scene->nodes.items + node->subtree_end - 1;
        } else if (has_bounds ? is_bound_of(scene, node, room) : contributes_to_shape(node)) {
            RETURN_IF_ERROR(vci_add_entity_points(points, &scene->scratch.allocator, node->entity,
                                                  scene->error));
            if (has_bounds)
                RETURN_IF_ERROR(add_room_part(scene, room, points, &parts[rooms->room_count++]));
        }
    }
    return has_bounds ? VC_OK : add_room_part(scene, room, points, &parts[rooms->room_count++]);
}

static vc_status validate_role(const mesh_scene *scene, const scene_node *node) {
    if (node->role == ROLE_BOUND && !find_container(scene, node))
        return vci_set_error(scene->error, VC_ERROR_DATA,
                             "it bounds nothing; make it the child of a -room or a -group");
    if (node->role != ROLE_BOUND && node->role != ROLE_PORTAL) return VC_OK;
    if (node->entity && node->entity->triangle_count) return VC_OK;
    return vci_set_error(scene->error, VC_ERROR_DATA,
                         "it has no faces; make it a mesh, such as a %s",
                         node->role == ROLE_BOUND ? "cube" : "plane that fills the opening");
}

vc_status vci_create_scene_rooms(mesh_scene *scene, vc_rooms *rooms) {
    const scene_node *nodes = scene->nodes.items, *end = nodes + scene->nodes.count;
    size_t max_part_count = 0;
    for (const scene_node *node = nodes; node < end; node++) {
        RETURN_IF_ERROR(vci_add_node_context(scene, validate_role(scene, node), node));
        max_part_count += node->role == ROLE_ROOM || node->role == ROLE_BOUND;
    }
    rooms->rooms = vci_arena_allocate(scene->arena, max_part_count, sizeof(vc_room));
    vc_status status = rooms->rooms ? VC_OK : vci_set_memory_error(scene->error);
    point_set points = {};
    for (const scene_node *node = nodes; status == VC_OK && node < end; node++)
        if (node->role == ROLE_ROOM)
            status = vci_add_node_context(scene, add_room(scene, node, &points, rooms), node);
    ARRAY_FREE(&scene->scratch.allocator, points);
    return status;
}

static vc_status read_walls(mesh_scene *scene, const scene_node *node, vc_group *group) {
    char *list = vci_arena_copy_string(&scene->scratch, vci_find_string_property(node, "walls"));
    if (!list) return vci_set_memory_error(scene->error);
    for (const char *wall; (wall = vci_pop_list_item(&list));) {
        uint32_t face = 0;
        while (vci_box_face_names[face] && ascii_strcasecmp(wall, vci_box_face_names[face]) != 0)
            face++;
        if (!vci_box_face_names[face])
            return vci_set_error(
                scene->error, VC_ERROR_UNKNOWN,
                "its property walls has \"%.40s\"; list any of -x, +x, -y, +y, -z and +z, "
                "with commas between them",
                wall);
        group->walls |= 1U << face;
    }
    return VC_OK;
}

static vc_status read_doors(mesh_scene *scene, const scene_node *node, vc_group *group) {
    const char *names = vci_find_string_property(node, "doors");
    if (!*names) return VC_OK;
    char *list = vci_arena_copy_string(&scene->scratch, names);
    const char **doors = vci_arena_allocate(scene->arena, strlen(names), sizeof *doors);
    if (!list || !doors) return vci_set_memory_error(scene->error);
    group->doors = doors;
    for (const char *door; (door = vci_pop_list_item(&list));)
        RETURN_IF_ERROR(vci_add_error_context(
            scene->error, vci_find_node_label(scene, ROLE_DOOR, door, &doors[group->door_count++]),
            "its property doors"));
    return VC_OK;
}

static vc_status add_group(mesh_scene *scene, const scene_node *container, vc_group *group) {
    *group = (vc_group){container->label, .box = aabb_make_empty()};
    bool has_bounds = has_bound(scene, container);
    for (const scene_node *node = container; node < scene->nodes.items + container->subtree_end;
         node++) {
        if (!(has_bounds ? is_bound_of(scene, node, container) : contributes_to_shape(node)))
            continue;
        // Rounded as the Stage rounds it, so that the group fully contains its members.
        vc_box box = vci_transform_aabb(&node->entity->bounds, node->world);
        aabb_expand(&group->box, &box);
    }
    if (!aabb_is_valid(&group->box))
        return vci_set_error(
            scene->error, VC_ERROR_DATA,
            "the group is empty; make its members its children, or give it a child mesh "
            "whose name ends in -bound");
    const char *string = vci_find_string_property(container, "distance");
    double distance = vci_get_number_property(container, "distance", 0);
    if (*string)
        return vci_set_error(
            scene->error, VC_ERROR_DATA,
            "its property distance is the string \"%.40s\"; make it a number above 0, or remove it",
            string);
    if (!(distance >= 0 && distance <= FLT_MAX))
        return vci_set_error(
            scene->error, VC_ERROR_DATA,
            "its property distance is %g; make it a number above 0 and at most %g, or remove it",
            distance, FLT_MAX);
    group->distance = (float)distance;
    RETURN_IF_ERROR(read_walls(scene, container, group));
    return read_doors(scene, container, group);
}

// For each room name, the bounds of all the parts that have it.
typedef struct room_boxes {
    name_table names;
    vc_box *boxes;
} room_boxes;

static bool compute_room_boxes(const vc_rooms *rooms, memory_arena *scratch, room_boxes *result) {
    result->boxes = vci_arena_allocate(scratch, rooms->room_count, sizeof *result->boxes);
    for (uint32_t i = 0; result->boxes && i < rooms->room_count; i++) {
        result->boxes[i] = aabb_make_empty(); // No name so far has a higher index.
        uint32_t index =
            vci_name_table_insert(&result->names, &scratch->allocator, rooms->rooms[i].name);
        if (index == VC_NONE) return false;
        aabb_expand(&result->boxes[index], &rooms->rooms[i].box);
    }
    return result->boxes;
}

// A group in a room is never shut for an eye in that room.
static void set_inside_box(const mesh_scene *scene, const scene_node *node, const room_boxes *rooms,
                           vc_group *group) {
    do node = find_container(scene, node);
    while (node && node->role != ROLE_ROOM);
    group->has_inside = node && group->door_count;
    group->inside = group->box;
    uint32_t room = group->has_inside ? vci_name_table_find(&rooms->names, node->label) : VC_NONE;
    if (room != VC_NONE) aabb_expand(&group->inside, &rooms->boxes[room]);
}

vc_status vci_create_scene_groups(mesh_scene *scene, const vc_rooms *rooms, vc_groups *groups) {
    const scene_node *nodes = scene->nodes.items, *end = nodes + scene->nodes.count;
    for (const scene_node *node = nodes; node < end; node++)
        groups->group_count += node->role == ROLE_GROUP;
    vc_group *group = vci_arena_allocate(scene->arena, groups->group_count, sizeof *group);
    groups->groups = group;
    room_boxes boxes = {};
    vc_status status = group && compute_room_boxes(rooms, &scene->scratch, &boxes)
                           ? VC_OK
                           : vci_set_memory_error(scene->error);
    for (const scene_node *node = nodes; status == VC_OK && node < end; node++) {
        if (node->role != ROLE_GROUP) continue;
        status = vci_add_node_context(scene, add_group(scene, node, group), node);
        set_inside_box(scene, node, &boxes, group++);
    }
    vci_name_table_free(&boxes.names, &scene->scratch.allocator);
    return status;
}
