// The schemes for authored levels, on generated grids of 100 and 10,000 rooms: edits, queries and
// validation; then open grids, nested rooms, and rooms of many parts or points.
#include "bench/camera_set.h"
#include "common/base/random.h"
#include "common/geometry/vector.h"
#include "common/rooms/box_face.h"

#include <stdcountof.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int ROOM_PITCH = 8;
constexpr int ROOM_HEIGHT = 3;
constexpr int MOVING_ROOM_COUNT = 4;
constexpr int EDIT_COUNT = 32;

static const char *const chains[] = {"octree", "portal", "visgroup", "absportal"};

/* Square rooms, each of which is also a group and a region. */
typedef struct generated_grid {
    uint32_t side, entities_per_room;
    bool is_open; /* it has no walls; otherwise each has a doorway, and each ceiling a skylight */
    const vc_room *enclosing_room; /* or NULL for outside */
    camera_set *cameras;
    char (*names)[12];
    vc_entity *entities;
    float (*transforms)[16];
    float step; /* of the next move; it changes sign */
    uint32_t mover_count;
} generated_grid;

static vc_box get_room_bounds(const generated_grid *grid, uint32_t room) {
    uint32_t column = room % grid->side, row = room / grid->side;
    float x = (float)(column * ROOM_PITCH), z = (float)(row * ROOM_PITCH),
          wall = grid->is_open ? 0 : 0.25F;
    return (vc_box){{x, 0, z}, {x + ROOM_PITCH - wall, ROOM_HEIGHT, z + ROOM_PITCH - wall}};
}

// Writes the opening in `face` to `quad`, at a position that depends only on the wall. Returns the
// neighboring room, or nullptr if there is no opening.
static const char *find_opening(const generated_grid *grid, uint32_t room, int face,
                                float quad[4][3]) {
    vc_box box = get_room_bounds(grid, room);
    int axis = face / 2;
    uint32_t stride = axis ? grid->side : 1, grid_coordinate = room / stride % grid->side;
    uint64_t seed = 3 * (uint64_t)(face % 2 || axis == 1 ? room + stride : room) + (uint64_t)axis;
    for (int k = 0; k < 3 && !grid->is_open; k++) {
        if (k == axis) continue;
        box.min[k] += k == 1 ? 0 : rng_between(&seed, 1, ROOM_PITCH - 3);
        box.max[k] = box.min[k] + (k == 1 ? 2.25F : 1.5F);
    }
    aabb_get_face_quad(&box, face, quad);
    if (axis == 1)
        return face % 2 == 0 || grid->is_open ? nullptr
               : grid->enclosing_room         ? grid->enclosing_room->name
                                              : VC_OUTSIDE;
    if (grid_coordinate == (face % 2 ? grid->side - 1 : 0)) return nullptr;
    return grid->names[face % 2 ? room + stride : room - stride];
}

static void add_openings(const generated_grid *grid, uint32_t room) {
    vc_stage *stage = grid->cameras->stage;
    const char *name = grid->names[room];
    float quads[6][4][3];
    vc_opening openings[6];
    uint32_t count = 0;
    for (int face = 0; face < 6; face++) {
        const char *neighbor = find_opening(grid, room, face, quads[face]);
        if (!neighbor) continue;
        const char *door = face == 1 ? name : face == 0 ? neighbor : nullptr;
        openings[count++] = (vc_opening){quads[face][0], 4, door};
        vc_portal portal = {{name, neighbor}, quads[face][0], 4, .door = door};
        if (face % 2) BENCH_OK(vc_portal_add(stage, &portal, nullptr, &error));
    }
    vc_group group = {name, get_room_bounds(grid, room), VC_FACE_MIN_Y, .distance = 5 * ROOM_PITCH};
    BENCH_OK(vc_group_add(stage, &group, &error));
    BENCH_OK(vc_region_add(stage, &(vc_region){name, group.box, openings, count}, &error));
}

static void add_rooms(void *state) {
    const generated_grid *grid = state;
    if (grid->enclosing_room)
        BENCH_OK(vc_room_add(grid->cameras->stage, grid->enclosing_room, &error));
    for (uint32_t i = 0; i < grid->side * grid->side; i++)
        BENCH_OK(vc_room_add(grid->cameras->stage,
                             &(vc_room){grid->names[i], get_room_bounds(grid, i)}, &error));
    for (uint32_t i = 0; i < grid->side * grid->side; i++) add_openings(grid, i);
}

static dvec3 get_random_position(const generated_grid *grid, uint32_t room, uint64_t *seed) {
    vc_box box = get_room_bounds(grid, room);
    double x = rng_between(seed, box.min[0] + 0.5F, box.max[0] - 1);
    return (dvec3){x, 1.6, rng_between(seed, box.min[2] + 0.5F, box.max[2] - 1)};
}

// Every second entity stands on the floor. Returns the nanoseconds that adding the rooms took.
static double build_grid(generated_grid *grid) {
    uint32_t rooms = grid->side * grid->side, count = rooms * grid->entities_per_room;
    uint64_t seed = 1;
    vc_stage *stage = nullptr;
    BENCH_OK(vc_stage_create(nullptr, &stage, &error));
    grid->cameras = camera_set_create(stage);
    grid->names = bench_allocate(rooms, sizeof *grid->names);
    grid->entities = bench_allocate(count, sizeof *grid->entities);
    grid->transforms = bench_allocate(count, sizeof *grid->transforms);
    grid->step = 0.125F;
    for (uint32_t i = 0; i < rooms; i++)
        (void)snprintf(grid->names[i], sizeof *grid->names, "%u", i);
    for (uint32_t i = 0; i < count; i++) {
        vc_entity_desc desc = {};
        dvec3 position = get_random_position(grid, i / grid->entities_per_room, &seed);
        position.y *= i % 2;
        dvec3_store_floats(desc.bounds.min, position);
        dvec3_store_floats(desc.bounds.max, dvec3_add(position, (dvec3){0.4, 0.4, 0.4}));
        BENCH_OK(vc_entity_add(stage, &desc, &grid->entities[i], &error));
        for (int k = 0; k < 16; k += 5) grid->transforms[i][k] = 1;
    }
    bench_case add_case = {add_rooms, grid, 0};
    bench_run_interleaved(&add_case, 1, 1, false);
    return add_case.nanoseconds;
}

static void destroy_grid(generated_grid *grid) {
    camera_set_destroy(grid->cameras);
    void *allocations[] = {grid->names, grid->entities, grid->transforms};
    for (size_t i = 0; i < countof(allocations); i++) free(allocations[i]);
}

static void end_frame(generated_grid *grid) {
    grid->step = -grid->step;
    BENCH_OK(vc_stage_commit(grid->cameras->stage, &error));
}

static void move_entities(generated_grid *grid, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) grid->transforms[i][14] -= grid->step;
    BENCH_OK(vc_entity_move_many(grid->cameras->stage, grid->entities, grid->transforms[0], count,
                                 &error));
}

static void move_all_entities(void *state) {
    move_entities(state, ((generated_grid *)state)->mover_count);
    end_frame(state);
}

static void move_portal(void *state) {
    generated_grid *grid = state;
    for (int i = 0; i < EDIT_COUNT; i++, end_frame(grid))
        BENCH_OK(vc_portal_move(grid->cameras->stage, 3 * grid->side, (float[]){0, 0, grid->step},
                                &error));
}

/* The first rooms, with all that is in them. */
static void move_rooms(void *state) {
    generated_grid *grid = state;
    vc_stage *stage = grid->cameras->stage;
    char first = vc_stage_chain(stage)[0];
    const char *names[MOVING_ROOM_COUNT];
    for (uint32_t room = 0; room < MOVING_ROOM_COUNT; room++) names[room] = grid->names[room];
    for (int i = 0; i < EDIT_COUNT; i++, end_frame(grid)) {
        const float offset[3] = {0, 0, -grid->step};
        if (first == 'p')
            BENCH_OK(vc_room_move_many(stage, names, MOVING_ROOM_COUNT, offset, &error));
        for (uint32_t room = 0; first != 'p' && room < MOVING_ROOM_COUNT; room++)
            BENCH_OK((first == 'v' ? vc_group_move : vc_region_move)(stage, names[room], offset,
                                                                     &error));
        move_entities(grid, MOVING_ROOM_COUNT * grid->entities_per_room);
    }
}

static void add_and_remove_room(void *state) {
    generated_grid *grid = state;
    vc_stage *stage = grid->cameras->stage;
    const vc_box box = {{10, 0, 10}, {12, 2, 12}};
    float quad[4][3];
    aabb_get_face_quad(&box, 0, quad);
    const vc_portal portal = {{"hut", grid->names[grid->side + 1]}, quad[0], 4};
    const vc_region region = {"hut", box, &(vc_opening){quad[0], 4}, 1};
    for (int i = 0; i < EDIT_COUNT; i += 2) {
        BENCH_OK(vc_room_add(stage, &(vc_room){"hut", box}, &error));
        BENCH_OK(vc_portal_add(stage, &portal, nullptr, &error));
        BENCH_OK(vc_group_add(stage, &(vc_group){"hut", box}, &error));
        BENCH_OK(vc_region_add(stage, &region, &error));
        end_frame(grid);
        BENCH_OK(vc_room_remove(stage, "hut", &error));
        BENCH_OK(vc_group_remove(stage, "hut", &error));
        BENCH_OK(vc_region_remove(stage, "hut", &error));
        end_frame(grid);
    }
}

static void edit_and_query(void *state) {
    generated_grid *grid = state;
    for (int i = 0; i < EDIT_COUNT; i++) {
        BENCH_OK(vc_portal_move(grid->cameras->stage, 3 * grid->side, (float[]){0, 0, grid->step},
                                &error));
        end_frame(grid);
        BENCH_OK(
            vc_query_run(grid->cameras->query, &grid->cameras->observers[i], &(vc_ids){}, &error));
    }
}

static void reset_chain(void *state) {
    vc_stage *stage = ((generated_grid *)state)->cameras->stage;
    BENCH_OK(vc_stage_set_chain(stage, vc_stage_chain(stage), &error));
}

static void ignore_diagnostic(void *, const vc_doubt *) {}

static void validate_rooms(void *state) {
    BENCH_OK(vc_stage_doubt_rooms(((generated_grid *)state)->cameras->stage, ignore_diagnostic,
                                  nullptr, &error));
}

static double measure_run(void (*run)(void *), void *state, uint32_t round_count) {
    bench_case test_case = {run, state, 0};
    bench_run_interleaved(&test_case, 1, round_count, false);
    return test_case.nanoseconds;
}

typedef enum observer_type { OBSERVER_BOX, OBSERVER_LIGHT, OBSERVER_CAMERA } observer_type;

static double time_queries(generated_grid *grid, observer_type kind) {
    camera_set *set = grid->cameras;
    uint64_t seed = 2;
    for (set->count = 0; set->count < CAMERA_SET_SIZE; set->count++) {
        vc_observer *observer = &set->observers[set->count];
        dvec3 eye = get_random_position(grid, rng_below(&seed, grid->side * grid->side), &seed);
        double yaw = rng_between(&seed, 0, 2) * MATH_PI;
        vc_look look = {{eye.x, eye.y, eye.z}, {eye.x + cos(yaw), eye.y, eye.z + sin(yaw)}};
        vc_box box;
        dvec3_store_floats(box.min, eye);
        dvec3_store_floats(box.max, dvec3_add(eye, (dvec3){ROOM_PITCH, ROOM_PITCH, ROOM_PITCH}));
        BENCH_OK(kind == OBSERVER_BOX ? vc_observer_box(observer, &box, &error)
                 : kind == OBSERVER_LIGHT
                     ? vc_observer_point_light(observer, box.min, 2 * ROOM_PITCH, &error)
                     : vc_observer_look(observer, &look, &error));
    }
    return camera_set_measure(set, nullptr);
}

static void time_chain(generated_grid *grid, const char *chain) {
    uint32_t total = grid->side * grid->side * grid->entities_per_room;
    bool is_portal = !strcmp(chain, "portal");
    BENCH_OK(vc_stage_set_chain(grid->cameras->stage, chain, &error));
    bench_printf_time(measure_run(reset_chain, grid, 2), "%s: swapping to it", chain);
    bench_print_time("  a box query", time_queries(grid, OBSERVER_BOX));
    if (strcmp(chain, "octree") != 0) {
        bench_print_time("  a point light", time_queries(grid, OBSERVER_LIGHT));
        bench_print_time("  a camera", time_queries(grid, OBSERVER_CAMERA));
        bench_print_value("  entities that it keeps", grid->cameras->mean_visible_count, "");
        bench_print_time("  that with cold caches", camera_set_measure_cold(grid->cameras));
        bench_print_time("  moving four rooms with their entities",
                         measure_run(move_rooms, grid, 3) / EDIT_COUNT);
        bench_print_time("  adding or removing a nested room",
                         measure_run(add_and_remove_room, grid, 3) / EDIT_COUNT);
    }
    if (is_portal) {
        bench_print_time("  moving a portal", measure_run(move_portal, grid, 3) / EDIT_COUNT);
        bench_print_time("  that and a camera", measure_run(edit_and_query, grid, 3) / EDIT_COUNT);
    }
    grid->mover_count = total;
    bench_print_time("  moving an entity, when all move",
                     measure_run(move_all_entities, grid, 4) / total);
}

static void time_grid(uint32_t side) {
    generated_grid grid = {side, 100};
    char title[96];
    (void)snprintf(title, sizeof title, "%u rooms of 100 entities; each edit is with its commit",
                   side * side);
    bench_print_section(title);
    bench_print_time("adding a room, its portals, group and region",
                     build_grid(&grid) / (side * side));
    bench_print_time("validating them", measure_run(validate_rooms, &grid, 2));
    for (size_t i = 0; i < countof(chains); i++) time_chain(&grid, chains[i]);
    destroy_grid(&grid);
}

// Each entity drifts at its own velocity, through the walls, across several rooms.
static void time_after_drift(const char *chain) {
    constexpr int FRAME_COUNT = 600;
    generated_grid grid = {12, 100};
    uint32_t count = grid.side * grid.side * grid.entities_per_room;
    build_grid(&grid);
    BENCH_OK(vc_stage_set_chain(grid.cameras->stage, chain, &error));
    for (uint32_t frame = 0; frame < FRAME_COUNT; frame++, end_frame(&grid)) {
        uint64_t seed = 4;
        for (uint32_t i = 0; i < 2 * count; i++)
            grid.transforms[i / 2][12 + 2 * (i % 2)] += rng_between(&seed, -0.04F, 0.04F);
        BENCH_OK(vc_entity_move_many(grid.cameras->stage, grid.entities, grid.transforms[0], count,
                                     &error));
    }
    double drifted_time = time_queries(&grid, OBSERVER_CAMERA);
    reset_chain(&grid);
    bench_print_value(chain, drifted_time / time_queries(&grid, OBSERVER_CAMERA), "times");
    destroy_grid(&grid);
}

/* One room of many parts, each with a skylight. */
static void time_compound_room(uint32_t side) {
    generated_grid grid = {side};
    build_grid(&grid);
    vc_stage *stage = grid.cameras->stage;
    BENCH_OK(vc_stage_set_data(stage, VC_DATA_ROOMS, nullptr, &error));
    grid.is_open = true;
    for (uint32_t i = 0; i < side * side; i++) {
        const vc_box box = get_room_bounds(&grid, side * side - 1 - i);
        float quad[4][3];
        aabb_get_face_quad(&box, 3, quad);
        BENCH_OK(vc_room_add(stage, &(vc_room){"maze", box}, &error));
        BENCH_OK(
            vc_portal_add(stage, &(vc_portal){{"maze", VC_OUTSIDE}, quad[0], 4}, nullptr, &error));
    }
    BENCH_OK(vc_stage_set_chain(stage, "portal", &error));
    bench_printf_time(measure_run(reset_chain, &grid, 2), "making one of %u", side * side);
    destroy_grid(&grid);
}

static void move_nested_room(void *state) {
    generated_grid *grid = state;
    for (int i = 0; i < EDIT_COUNT; i++) {
        BENCH_OK(vc_room_move(grid->cameras->stage, "boat", (float[]){0.013F, 0, 0}, &error));
        move_entities(grid, 1);
        end_frame(grid);
    }
}

// The grid is nested in one larger room, to which its skylights lead. Another nested room moves
// beside it.
static void time_nested_room(uint32_t side) {
    const float extent = (float)(side * ROOM_PITCH);
    const float portal_points[] = {-9, 2.1F, 1, -8, 2.1F, 1, -8, 2.1F, 2, -9, 2.1F, 2};
    const vc_room rooms[] = {{"harbour", {{-20, -1, -1}, {extent, 9, extent}}},
                             {"boat", {{-10, 0, 0}, {-7, 2, 3}}}};
    generated_grid grid = {side, 100, .enclosing_room = rooms};
    build_grid(&grid);
    BENCH_OK(vc_room_add(grid.cameras->stage, &rooms[1], &error));
    BENCH_OK(vc_portal_add(grid.cameras->stage, &(vc_portal){{"boat", "harbour"}, portal_points, 4},
                           nullptr, &error));
    BENCH_OK(vc_stage_set_chain(grid.cameras->stage, "portal", &error));
    bench_printf_time(measure_run(move_nested_room, &grid, 3) / EDIT_COUNT, "with %u others in it",
                      side * side);
    destroy_grid(&grid);
}

static void time_open_grid(uint32_t side) {
    generated_grid grid = {side, 1, true};
    const vc_look look = {.eye = {2.4, 1.5, 3.2}, .target = {72, 1.5, 72}};
    build_grid(&grid);
    BENCH_OK(vc_stage_set_chain(grid.cameras->stage, "portal", &error));
    BENCH_OK(vc_observer_look(&grid.cameras->observers[grid.cameras->count++], &look, &error));
    double time = camera_set_measure(grid.cameras, nullptr);
    bench_printf_time(time / grid.cameras->mean_visible_count, "%u rooms: time for each room seen",
                      side * side);
    destroy_grid(&grid);
}

static void time_round_room(uint32_t count) {
    float (*points)[3] = bench_allocate(count, sizeof *points);
    uint64_t seed = 3;
    for (uint32_t i = 0; i < count; i++) {
        for (int k = 0; k < 3; k++) points[i][k] = rng_between(&seed, -1, 1);
        dvec3_store_floats(points[i], dvec3_normalize(dvec3_load_floats(points[i])));
    }
    generated_grid grid = {};
    build_grid(&grid);
    BENCH_OK(vc_stage_set_chain(grid.cameras->stage, "portal", &error));
    BENCH_OK(
        vc_room_add(grid.cameras->stage, &(vc_room){"dome", .points = points[0], count}, &error));
    bench_printf_time(measure_run(reset_chain, &grid, 1 + 2048 / count), "making one of %u points",
                      count);
    destroy_grid(&grid);
    free(points);
}

int main() {
    time_grid(10);
    time_grid(100);
    bench_print_section("Moving a room that is nested in another");
    time_nested_room(10);
    time_nested_room(60);
    bench_print_section("portal on wide-open grids, from a corner");
    for (uint32_t side = 16; side <= 128; side *= 2) time_open_grid(side);
    bench_print_section(
        "A camera after a long drift, of a fresh build's time (target: at most 1.2)");
    for (size_t i = 1; i < countof(chains); i++) time_after_drift(chains[i]);
    bench_print_section("A room of many parts, with a portal in each");
    for (uint32_t side = 16; side <= 64; side *= 2) time_compound_room(side);
    bench_print_section("A round room");
    for (uint32_t count = 256; count <= VC_MAX_POINTS; count *= 8) time_round_room(count);
    return 0;
}
