// What a closed door shuts of an authored portal. The portal spans -1 to 1 in the plane z = 0.
#include "common/base/message.h"
#include "common/geometry/vector.h"
#include "tests/level/support.h"
#include "tests/support/ray_caster.h"

#include <viscell/rooms.h>

// A box with no depth is one face, which faces +z.
typedef struct door_part {
    const char *name; // Null continues the previous object.
    vc_box box;
    bool is_glass;
} door_part;

static dvec3 rotate_point(dvec3 p, double angle) {
    dvec3 q = {p.x * cos(angle) + p.z * sin(angle), p.y, p.z * cos(angle) - p.x * sin(angle)};
    return (dvec3){q.x, q.y * cos(angle) - q.z * sin(angle), q.z * cos(angle) + q.y * sin(angle)};
}

static void write_part(FILE *file, const door_part *item, double angle) {
    if (item->name) fprintf(file, "o %s\n", item->name);
    fprintf(file, "usemtl %s\n", item->is_glass ? "glass" : "wood");
    for (int i = 0; i < 8; i++) {
        dvec3 corner = rotate_point(aabb_corner(&item->box, i), angle);
        fprintf(file, "v %f %f %f\n", corner.x, corner.y, corner.z);
    }
    fputs("f -4 -3 -1 -2\n", file);
    if (item->box.min[2] < item->box.max[2])
        fputs("f -8 -6 -5 -7\nf -8 -4 -2 -6\nf -7 -5 -1 -3\nf -8 -7 -3 -4\nf -6 -2 -1 -5\n", file);
}

static const char *write_doorway(const door_part *parts, size_t part_count, double angle) {
    static const door_part fixed_parts[] = {
        {"hall-room", {{-4, -4, 0}, {4, 4, 8}}},
        {"cell-room", {{-4, -4, -8}, {4, 4, 0}}},
        {"gate-portal", {{-1, -1, 0}, {1, 1, 0}}},
        {"crate", {{-0.05F, -0.05F, -2}, {0.05F, 0.05F, -2}}},
    };
    write_text("doorway.mtl", "newmtl wood\nnewmtl glass\nd 0.2\n");
    FILE *file = fopen(test_get_temp_path("doorway.obj"), "w");
    fputs("mtllib doorway.mtl\n", file);
    for (size_t i = 0; i < countof(fixed_parts); i++) write_part(file, &fixed_parts[i], angle);
    for (size_t i = 0; i < part_count && parts[i].box.min[0] < parts[i].box.max[0]; i++)
        write_part(file, &parts[i], angle);
    ck_assert_int_eq(fclose(file), 0);
    return test_get_temp_path("doorway.obj");
}

// The area of the portals that let sight out of `room` while all doors are closed.
static double compute_open_area(const vc_rooms *rooms, const char *room) {
    double area = 0;
    for (const vc_portal *p = rooms->portals; p < rooms->portals + rooms->portal_count; p++) {
        if (p->door || (p->one_way && strcmp(p->rooms[0], room) != 0)) continue;
        dvec3 normal = {};
        for (size_t i = 0; i < p->point_count; i++)
            normal = dvec3_add(
                normal, dvec3_cross(dvec3_load_floats(p->points + 3 * i),
                                    dvec3_load_floats(p->points + 3 * ((i + 1) % p->point_count))));
        area += dvec3_length(normal) / 2;
    }
    return area;
}

#define PANEL(x0, y0, x1, y1) {{x0, y0, -0.03125F}, {x1, y1, 0.03125F}}
// A wall 0.5 thick, with a doorway from -size to size.
#define WALL(size)                                                                                 \
    {"wall", {{-4, -4, -0.25F}, {-(size), 4, 0.25F}}},                                             \
        {nullptr, {{size, -4, -0.25F}, {4, 4, 0.25F}}},                                            \
        {nullptr, {{-(size), -4, -0.25F}, {size, -(size), 0.25F}}}, {                              \
        nullptr, { {-(size), size, -0.25F}, {size, 4, 0.25F} }                                     \
    }

static const struct {
    const char *description;
    double expected_areas[2]; // From the hall, and from the cell.
    door_part parts[6];
} doorways[] = {
    {"solid", {0, 0}, {{"a-door", PANEL(-1, -1, 1, 1)}}},
    {"double", {0, 0}, {{"a-door", PANEL(-1, -1, 0, 1)}, {nullptr, PANEL(0, -1, 1, 1)}}},
    {"double, with a slit",
     {0.04, 0.04},
     {{"a-door", PANEL(-1, -1, -0.01F, 1)}, {nullptr, PANEL(0.01F, -1, 1, 1)}}},
    {"two doors",
     {1, 1},
     {{"a-door", PANEL(-1, -1, -0.5F, 1)}, {"b-door", PANEL(-0.5F, -1, 1, 1)}}},
    {"gap below", {0.1, 0.1}, {{"a-door", PANEL(-1, -0.95F, 1, 1)}}},
    {"bars", {3, 3}, {{"a-door", PANEL(-1, -1, -0.75F, 1)}, {nullptr, PANEL(0.75F, -1, 1, 1)}}},
    {"glass", {4, 4}, {{"a-door", PANEL(-1, -1, 1, 1), true}}},
    {"window",
     {1, 1},
     {{"a-door", PANEL(-1, -1, 1, 0.5F)}, {nullptr, PANEL(-1, 0.5F, 1, 1), true}}},
    {"one-sided", {0, 4}, {{"a-door", {{-1, -1, 0}, {1, 1, 0}}}}},
    {"offset, with no frame", {4, 4}, {{"a-door", {{-1, -1, 0.125F}, {1, 1, 0.25F}}}}},
    {"offset, in a frame", {0, 0}, {{"a-door", {{-1, -1, 0.125F}, {1, 1, 0.25F}}}, WALL(1)}},
    {"smaller than the portal, in a frame",
     {0, 0},
     {{"a-door", PANEL(-0.75F, -0.75F, 0.75F, 0.75F)}, WALL(0.75F)}},
    {"overlapping slats",
     {4, 4},
     {{"a-door", {{-1, -1, 0.0625F}, {1, 0.1F, 0.125F}}},
      {nullptr, {{-1, -0.1F, -0.125F}, {1, 1, -0.0625F}}},
      WALL(1)}},
    {"one panel set forward",
     {1.8, 1.8},
     {{"a-door", PANEL(-1, -1, 1, 0.1F)}, {nullptr, {{-1, 0, 0.05F}, {1, 1, 0.1F}}}, WALL(1)}},
    {"swung open", {4, 4}, {{"a-door", {{-1, -1, 0}, {-0.95F, 1, 2}}}, WALL(1)}},
};

TEST_EACH(door_shuts_only_what_opaque_triangles_cover, 2 * countof(doorways)) {
    typeof(*doorways) *doorway = &doorways[_i / 2];
    vc_level *level = load_level(write_doorway(doorway->parts, 6, _i % 2 ? 0.3 : 0), nullptr);
    const vc_rooms *rooms = vc_level_find(level, VC_DATA_ROOMS);
    for (int side = 0; side < 2; side++) {
        double area = compute_open_area(rooms, side ? "cell" : "hall");
        double expected = doorway->expected_areas[side];
        EXPECT(expected > 0 ? fabs(area - expected) < 0.01 : area == 0,
               "%s: the open area from side %d is %g, expected %g", doorway->description, side,
               area, expected);
    }
    vc_level_destroy(level);
}

static uint32_t query_with_door_closed(const vc_level *level, vc_look look) {
    vc_stage *stage = build_stage(level, level->chain);
    ASSERT_OK(vc_door_set_named(stage, "a", false, &error));
    vc_observer observer;
    ASSERT_OK(vc_observer_look(&observer, &look, &error));
    uint32_t visible = get_visible_mask(stage, &observer);
    vc_stage_destroy(stage);
    return visible;
}

enum { CRATE_BIT = 1 << 3, DOOR_BIT = 1 << 4 };

TEST(door_gap_passes_sight_only_from_where_it_lines_up) {
    const door_part parts[] = {{"a-door", PANEL(-1, -0.9F, 1, 1)}};
    vc_level *level = load_level(write_doorway(parts, 1, 0), nullptr);
    ck_assert(!(query_with_door_closed(level, (vc_look){{0, 0, 2}, .target = {}}) & CRATE_BIT));
    ck_assert(query_with_door_closed(level, (vc_look){{0, -1.9F, 2}, .target = {}}) & CRATE_BIT);
    vc_level_destroy(level);
}

TEST(door_panel_stays_visible_when_set_off_into_the_far_room) {
    const door_part parts[] = {{"a-door", {{-1, -1, -0.25F}, {1, 1, -0.125F}}}, WALL(1)};
    vc_level *level = load_level(write_doorway(parts, countof(parts), 0), nullptr);
    uint32_t visible = query_with_door_closed(level, (vc_look){{0, 0, 4}, .target = {}});
    ck_assert_uint_eq(visible & (CRATE_BIT | DOOR_BIT), DOOR_BIT);
    vc_level_destroy(level);
    inject_load_allocation_failures((vc_level_desc){.path = test_get_temp_path("doorway.obj")});
}

// Returns whether the infinite line hits an opaque face of `item`.
static bool line_hits_part(dvec3 point, dvec3 direction, const door_part *item) {
    if (item->is_glass || (item->box.min[2] == item->box.max[2] && direction.z > 0)) return false;
    return clip_ray_to_box(&(test_ray){point, direction, -INFINITY, INFINITY}, &item->box, 1e-4);
}

static bool is_point_open(const vc_rooms *rooms, dvec3 point, const char *room) {
    for (const vc_portal *p = rooms->portals; p < rooms->portals + rooms->portal_count; p++) {
        if (p->door || (p->one_way && strcmp(p->rooms[0], room) != 0)) continue;
        bool is_inside = false;
        for (size_t i = 0; i < p->point_count; i++) {
            const float *a = p->points + 3 * i, *b = p->points + 3 * ((i + 1) % p->point_count);
            is_inside ^= (a[1] > point.y) != (b[1] > point.y) &&
                         point.x < a[0] + (point.y - a[1]) / (b[1] - a[1]) * (b[0] - a[0]);
        }
        if (is_inside) return true;
    }
    return false;
}

TEST_EACH(door_keeps_every_unblocked_line_open_for_random_panels, 40) {
    uint64_t seed = (uint64_t)_i;
    door_part parts[9];
    for (int i = 0; i < 9; i++) {
        float x = (float)(i % 3 - 1) * 0.7F, y = (float)(i / 3 % 3) * 0.7F - 0.7F;
        float z = rng_below(&seed, 4) ? 0 : rng_between(&seed, -0.2F, 0.2F);
        float half_size = rng_below(&seed, 4) ? 0.4F : rng_between(&seed, 0.2F, 0.4F);
        float half_depth = rng_below(&seed, 8) ? 0.03F : 0;
        parts[i] = (door_part){i ? nullptr : "a-door",
                               {{x - half_size, y - half_size, z - half_depth},
                                {x + half_size, y + half_size, z + half_depth}},
                               !rng_below(&seed, 12)};
    }
    vc_level *level = load_level(write_doorway(parts, 9, 0), nullptr);
    const vc_rooms *rooms = vc_level_find(level, VC_DATA_ROOMS);
    for (int i = 0; i < 4000; i++) {
        float numbers[5];
        for (int k = 0; k < 5; k++) numbers[k] = rng_between(&seed, -1, 1);
        dvec3 point = {numbers[3], numbers[4], 0}, direction = dvec3_load_floats(numbers);
        bool is_blocked = false;
        for (int k = 0; k < 9; k++) is_blocked |= line_hits_part(point, direction, &parts[k]);
        EXPECT(is_blocked || is_point_open(rooms, point, direction.z < 0 ? "hall" : "cell"),
               "line %d passes the door at (%g, %g), where no portal is open", i, point.x, point.y);
    }
    vc_level_destroy(level);
}

#define ROOM_AND_PORTAL                                                                            \
    "{'name': 'hut-room', 'mesh': 0, 'scale': [3, 3, 3], 'translation': [-3, 0, 0]},"              \
    "{'name': 'way-portal', 'mesh': 1, 'extras': {'door': 'gate'}},"

TEST_EACH(named_door_shuts_unless_it_is_modeled_closed_with_holes, 5) {
    static const char *const panels[] = {
        "'mesh': 4, 'translation': [0.2, 0, 0]",                         // Set off, with no frame.
        "'mesh': 4, 'translation': [0, 0, 2]",                           // Slid open.
        "'mesh': 0, 'translation': [1, 0, 0.97], 'scale': [1, 1, 0.03]", // Swung open.
        "'mesh': 2, 'scale': [0.1, 1, 1]",                               // Glass.
        "'mesh': 4, 'extras': {'occluder': false}"};
    char nodes[512];
    snprintf(nodes, sizeof nodes, ROOM_AND_PORTAL "{'name': 'gate-door', %s}", panels[_i]);
    vc_level *level = load_level(write_gltf("named.gltf", "0, 1, 2", nodes, ""), nullptr);
    const vc_rooms *rooms = vc_level_find(level, VC_DATA_ROOMS);
    ck_assert_uint_eq(rooms->portal_count, 1);
    ck_assert_pstr_eq(rooms->portals->door, _i < 3 ? "gate" : nullptr);
    vc_level_destroy(level);
}
