// Tests `portal`, `visgroup` and `absportal` against reference rays, in a grid of cubic rooms whose
// walls have random openings.
#include "tests/plugins/rooms/transformed_fixture.h"
#include "tests/support/camera.h"
#include "tests/support/scene.h"

#include <stdio.h>

constexpr int ROOMS_PER_ROW = 4;
constexpr int FLOOR_COUNT = 2;
constexpr int ROOM_SIZE = 4;
constexpr uint32_t ENTITY_COUNT = 150;
constexpr int SAMPLES_PER_ENTITY = 6;
constexpr int OBSERVER_COUNT = 24;
constexpr int DOOR_COUNT = 3;

static const int room_counts[3] = {ROOMS_PER_ROW, FLOOR_COUNT, ROOMS_PER_ROW};
static const char *const doors[DOOR_COUNT + 1] = {"a", "b", "c", nullptr};

typedef struct grid_opening {
    // A one-way opening passes rays toward the higher coordinate.
    bool exists, one_way;
    uint32_t door;
    vc_box rectangle;
} grid_opening;

typedef struct room_grid {
    transformed_fixture *fixture;
    uint64_t seed;
    // By axis and room coordinates: the opening in the room's wall at its minimum on that axis.
    grid_opening openings[3][ROOMS_PER_ROW + 1][ROOMS_PER_ROW + 1][ROOMS_PER_ROW + 1];
    vc_box entity_boxes[ENTITY_COUNT];
    bool is_door_closed[DOOR_COUNT + 1];
} room_grid;

static double get_random_between(room_grid *grid, double min, double max) {
    return rng_between(&grid->seed, (float)min, (float)max);
}

static dvec3 get_random_point_in(room_grid *grid, vc_box box) {
    double x = get_random_between(grid, box.min[0], box.max[0]),
           y = get_random_between(grid, box.min[1], box.max[1]);
    return VEC3(x, y, get_random_between(grid, box.min[2], box.max[2]));
}

static dvec3 get_random_point(room_grid *grid) {
    return get_random_point_in(grid, AABB(-2, ROOMS_PER_ROW * ROOM_SIZE + 2, -1,
                                          FLOOR_COUNT * ROOM_SIZE + 1, -2,
                                          ROOMS_PER_ROW * ROOM_SIZE + 2));
}

static bool is_room(const int coordinates[3]) {
    bool is_inside = true;
    for (int k = 0; k < 3; k++) is_inside &= coordinates[k] >= 0 && coordinates[k] < room_counts[k];
    return is_inside;
}

static const char *get_room_name(room_grid *grid, const int coordinates[3]) {
    char name[40];
    (void)snprintf(name, sizeof name, "%d-%d-%d", coordinates[0], coordinates[1], coordinates[2]);
    return is_room(coordinates) ? vci_arena_copy_string(&grid->fixture->arena, name) : VC_OUTSIDE;
}

static vc_box get_room_box(const int coordinates[3]) {
    return AABB(coordinates[0] * ROOM_SIZE, coordinates[0] * ROOM_SIZE + ROOM_SIZE,
                coordinates[1] * ROOM_SIZE, coordinates[1] * ROOM_SIZE + ROOM_SIZE,
                coordinates[2] * ROOM_SIZE, coordinates[2] * ROOM_SIZE + ROOM_SIZE);
}

// One opening in three is the whole wall, so that many paths lead to each room.
static void add_random_opening(room_grid *grid, const int coordinates[3], int axis,
                               bool are_walls_open) {
    int previous[3] = {coordinates[0], coordinates[1], coordinates[2]};
    previous[axis]--;
    grid_opening *opening = &grid->openings[axis][coordinates[0]][coordinates[1]][coordinates[2]];
    opening->exists = (is_room(coordinates) || is_room(previous)) &&
                      (are_walls_open || rng_below(&grid->seed, 4));
    if (!opening->exists) return;
    opening->rectangle = get_room_box(coordinates);
    opening->rectangle.max[axis] = opening->rectangle.min[axis];
    opening->door = DOOR_COUNT;
    if (!are_walls_open && rng_below(&grid->seed, 3)) {
        for (int k = 0; k < 3; k++) {
            opening->rectangle.min[k] += k == axis ? 0 : (float)get_random_between(grid, 0, 1.6);
            opening->rectangle.max[k] -= k == axis ? 0 : (float)get_random_between(grid, 0, 1.6);
        }
        opening->one_way = !rng_below(&grid->seed, 8);
        if (!rng_below(&grid->seed, 4)) opening->door = rng_below(&grid->seed, DOOR_COUNT);
    }
    add_portal(grid->fixture,
               (vc_portal){{get_room_name(grid, previous), get_room_name(grid, coordinates)},
                           transform_quad(grid->fixture, opening->rectangle),
                           4,
                           opening->one_way,
                           .door = doors[opening->door]});
}

static void add_group_and_region(room_grid *grid, const int coordinates[3]) {
    vc_opening openings[6];
    uint32_t count = 0, walls = 0;
    for (int face = 0; face < 6; face++) {
        int next[3] = {coordinates[0], coordinates[1], coordinates[2]};
        next[face / 2] += face % 2;
        const grid_opening *opening = &grid->openings[face / 2][next[0]][next[1]][next[2]];
        if (opening->exists)
            openings[count++] = (vc_opening){transform_quad(grid->fixture, opening->rectangle), 4,
                                             doors[opening->door]};
        else walls |= 1U << face;
    }
    add_group(grid->fixture, (vc_group){get_room_name(grid, coordinates), get_room_box(coordinates),
                                        .walls = walls});
    add_region(grid->fixture, get_room_name(grid, coordinates), get_room_box(coordinates), openings,
               count);
}

static void move_entity_randomly(room_grid *grid, uint32_t id) {
    char name[16];
    (void)snprintf(name, sizeof name, "%u", id);
    dvec3 position = get_random_point(grid),
          size = get_random_point_in(grid, AABB(0, id % 10 ? 0.4 : 6, 0, 0.4, 0, 0.4));
    grid->entity_boxes[id] = AABB(position.x, position.x + size.x, position.y, position.y + size.y,
                                  position.z, position.z + size.z);
    set_entity(grid->fixture, name, grid->entity_boxes[id]);
}

static room_grid *create_grid(int transform_index, const char *chain, bool are_walls_open) {
    constexpr int WALLS_PER_ROW = ROOMS_PER_ROW + 1;
    room_grid *grid = calloc(1, sizeof *grid);
    EXPECT(grid, "out of memory");
    grid->fixture = create_fixture(transform_index, chain);
    grid->seed = (uint64_t)transform_index;
    for (int step = 0; step < 3; step++)
        for (int i = 0; i < WALLS_PER_ROW * WALLS_PER_ROW * WALLS_PER_ROW; i++) {
            const int coordinates[3] = {i % WALLS_PER_ROW, i / WALLS_PER_ROW % WALLS_PER_ROW,
                                        i / WALLS_PER_ROW / WALLS_PER_ROW};
            if (step == 0 && is_room(coordinates))
                add_room(grid->fixture, get_room_name(grid, coordinates),
                         get_room_box(coordinates));
            for (int axis = 0; step == 1 && axis < 3; axis++)
                add_random_opening(grid, coordinates, axis, are_walls_open);
            if (step == 2 && is_room(coordinates) && grid->fixture->is_axis_aligned)
                add_group_and_region(grid, coordinates);
        }
    for (uint32_t id = 0; id < ENTITY_COUNT; id++) move_entity_randomly(grid, id);
    for (int i = 0; i < 2 * DOOR_COUNT; i++)
        ASSERT_OK(vc_door_add(grid->fixture->stages[i % 2], doors[i / 2], nullptr, &error));
    return grid;
}

// Returns true if every wall that the segment crosses has an opening there that passes its
// direction.
static bool is_segment_clear(const room_grid *grid, dvec3 from, dvec3 to) {
    for (int axis = 0; axis < 3; axis++)
        for (int wall = 0; wall <= room_counts[axis]; wall++) {
            double start = dvec3_component(from, axis) - wall * ROOM_SIZE,
                   end = dvec3_component(to, axis) - wall * ROOM_SIZE;
            if (start * end >= 0) continue;
            dvec3 point = dvec3_add_scaled(from, dvec3_sub(to, from), start / (start - end));
            int coordinates[3];
            for (int k = 0; k < 3; k++)
                coordinates[k] = k == axis ? 0 : (int)floor(dvec3_component(point, k) / ROOM_SIZE);
            if (!is_room(coordinates)) continue;
            coordinates[axis] = wall;
            const grid_opening *opening =
                &grid->openings[axis][coordinates[0]][coordinates[1]][coordinates[2]];
            if (!opening->exists || grid->is_door_closed[opening->door] ||
                (opening->one_way && end < 0))
                return false;
            for (int k = 0; k < 3; k++)
                if (k != axis && (dvec3_component(point, k) < opening->rectangle.min[k] ||
                                  dvec3_component(point, k) > opening->rectangle.max[k]))
                    return false;
        }
    return true;
}

enum { OBSERVER_CAMERA, OBSERVER_LIGHT, OBSERVER_ORTHOGRAPHIC, OBSERVER_KIND_COUNT };
constexpr double LIGHT_RANGE = 12;
constexpr double NEAR_FACE_HALF_SIZE = 3;

static bool is_point_visible(const room_grid *grid, int kind, const vc_look *look, dvec3 point) {
    dvec3 eye = dvec3_load(look->eye), to_point = dvec3_sub(point, eye);
    if (kind == OBSERVER_LIGHT)
        return dvec3_length(to_point) < LIGHT_RANGE && is_segment_clear(grid, eye, point);
    dvec3 forward = dvec3_normalize(dvec3_sub(dvec3_load(look->target), eye));
    double depth = dvec3_dot(to_point, forward);
    if (kind == OBSERVER_CAMERA)
        return test_compute_frustum_depth(
                   look, &AABB(point.x, point.x, point.y, point.y, point.z, point.z)) > 0 &&
               is_segment_clear(grid, dvec3_add_scaled(eye, to_point, look->z_near / depth), point);
    dvec3 start = dvec3_add_scaled(point, forward, -depth);
    return depth > 0 && dvec3_length(dvec3_sub(start, eye)) < NEAR_FACE_HALF_SIZE &&
           is_segment_clear(grid, start, point);
}

typedef struct visibility_counts {
    uint32_t visible_count, kept_count;
} visibility_counts;

static void check_random_observer(room_grid *grid, int kind, visibility_counts *counts) {
    vc_look look = {
        .up = {0, 1, 0}, .fovy = get_random_between(grid, 30, 110), .aspect = 1.5, .z_near = 0.3};
    dvec3 eye = get_random_point(grid), target = get_random_point(grid);
    dvec3_store(look.eye, eye);
    dvec3_store(look.target, target);
    if (kind == OBSERVER_CAMERA) set_camera(grid->fixture, look, nullptr);
    else if (kind == OBSERVER_LIGHT) set_point_light(grid->fixture, eye, LIGHT_RANGE);
    else set_orthographic_camera(grid->fixture, eye, dvec3_sub(target, eye), NEAR_FACE_HALF_SIZE);
    vc_ids gathered = run_query(grid->fixture, 0), narrowed = run_query(grid->fixture, 1);
    ck_assert_uint_eq(gathered.count, narrowed.count);
    counts->kept_count += gathered.count;
    for (uint32_t id = 0; id < ENTITY_COUNT; id++) {
        bool is_visible = false;
        for (int i = 0; i < SAMPLES_PER_ENTITY && !is_visible; i++)
            is_visible = is_point_visible(grid, kind, &look,
                                          get_random_point_in(grid, grid->entity_boxes[id]));
        EXPECT(!is_visible || (test_contains_id(gathered, id) && test_contains_id(narrowed, id)),
               "visible entity %u is culled", id);
        counts->visible_count += is_visible;
    }
}

static visibility_counts check_grid(int transform_index, const char *chain, bool are_walls_open) {
    room_grid *grid = create_grid(transform_index, chain, are_walls_open);
    visibility_counts counts = {};
    for (int i = 0; i < OBSERVER_COUNT; i++) {
        uint32_t door = rng_below(&grid->seed, DOOR_COUNT);
        set_door_open(grid->fixture, doors[door], grid->is_door_closed[door]);
        grid->is_door_closed[door] = !grid->is_door_closed[door];
        for (int j = 0; j < 20; j++)
            move_entity_randomly(grid, rng_below(&grid->seed, ENTITY_COUNT));
        check_random_observer(grid, i % OBSERVER_KIND_COUNT, &counts);
    }
    destroy_fixture(grid->fixture);
    free(grid);
    ck_assert_uint_gt(counts.visible_count, OBSERVER_COUNT);
    return counts;
}

// The grid hides nothing behind it from outside, and boxes are coarser than points, so the scheme
// keeps more than the rays reach. Its excess must be below half of the frustum's.
TEST_EACH(portal_keeps_ray_visible_entities_and_few_others, TRANSFORM_COUNT) {
    visibility_counts frustum_counts = check_grid(_i, "octree", false),
                      counts = check_grid(_i, "portal", false);
    ck_assert_uint_lt(2 * (counts.kept_count - counts.visible_count),
                      frustum_counts.kept_count - frustum_counts.visible_count);
}

TEST_EACH(portal_view_limit_only_adds_entities, TRANSFORM_COUNT) {
    ck_assert_uint_gt(check_grid(_i, "portal:views=1", false).kept_count,
                      check_grid(_i, "portal", false).kept_count);
}

TEST_EACH(portal_keeps_ray_visible_entities_when_all_walls_are_open, TRANSFORM_COUNT) {
    check_grid(_i, "portal", true);
}

TEST_EACH(groups_and_regions_keep_ray_visible_entities, AXIS_ALIGNED_TRANSFORM_COUNT) {
    uint32_t frustum_count = check_grid(_i, "octree", false).kept_count;
    uint32_t group_count = check_grid(_i, "visgroup", false).kept_count;
    uint32_t combined_count = check_grid(_i, "absportal,visgroup", false).kept_count;
    ck_assert_uint_lt(group_count, frustum_count);
    ck_assert_uint_lt(combined_count, group_count);
    ck_assert_uint_eq(check_grid(_i, "visgroup,absportal", false).kept_count, combined_count);
}

// Moves `point` to within `max_distance` of a wall plane, on one to three axes.
static dvec3 move_near_walls(room_grid *grid, dvec3 point, double max_distance) {
    double position[3];
    dvec3_store(position, point);
    for (uint32_t count = 1 + rng_below(&grid->seed, 3); count--;) {
        uint32_t axis = rng_below(&grid->seed, 3);
        position[axis] = ROOM_SIZE * round(position[axis] / ROOM_SIZE) +
                         get_random_between(grid, -max_distance, max_distance);
    }
    return dvec3_load(position);
}

static void check_cameras_at_walls(int transform_index, const char *chain) {
    constexpr int CAMERA_COUNT = 30 * CAMERA_KIND_COUNT;
    room_grid *grid = create_grid(transform_index, chain, false);
    uint32_t clipped_count = 0, culled_count = 0;
    for (int index = 0; index < CAMERA_COUNT; index++) {
        uint32_t door = rng_below(&grid->seed, DOOR_COUNT);
        set_door_open(grid->fixture, doors[door], grid->is_door_closed[door]);
        grid->is_door_closed[door] = !grid->is_door_closed[door];
        // The largest near distances pass several walls.
        double near_distance = 0.1 * exp2(get_random_between(grid, 0, 6.5));
        dvec3 eye = move_near_walls(grid, get_random_point(grid), fmin(near_distance, 1));
        test_camera camera = make_random_camera(
            &grid->seed, (camera_kind)(index % CAMERA_KIND_COUNT), eye, near_distance);
        grid->fixture->observer = make_camera_observer(&camera, grid->fixture->matrix);
        vc_ids gathered = run_query(grid->fixture, 0), narrowed = run_query(grid->fixture, 1);
        for (uint32_t id = 0; id < ENTITY_COUNT; id++) {
            dvec3 start, point = get_random_point_in(grid, grid->entity_boxes[id]);
            if (!find_ray_start(&camera, point, &start)) continue;
            bool is_kept = test_contains_id(gathered, id) && test_contains_id(narrowed, id);
            culled_count += !is_kept;
            if (!is_segment_clear(grid, start, point)) continue;
            EXPECT(is_kept, "%s: camera %d culls visible entity %u", chain, index, id);
            clipped_count += !is_segment_clear(grid, eye, start);
        }
    }
    ck_assert_uint_gt(clipped_count, 100);
    ck_assert_uint_gt(culled_count, 20);
    destroy_fixture(grid->fixture);
    free(grid);
}

TEST_EACH(portal_keeps_entities_visible_from_near_plane_with_cameras_at_walls, TRANSFORM_COUNT) {
    check_cameras_at_walls(_i, "portal");
}

TEST_EACH(box_schemes_keep_entities_visible_from_near_plane_with_cameras_at_walls,
          AXIS_ALIGNED_TRANSFORM_COUNT) {
    check_cameras_at_walls(_i, "visgroup");
    check_cameras_at_walls(_i, "absportal");
}
