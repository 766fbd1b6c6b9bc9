/* The schemes for authored levels, on the school and on one of ten times its size. */
#include "levels/school/school.h"

#include "bench/camera_path.h"
#include "bench/camera_set.h"
#include "common/base/random.h"
#include "common/geometry/aabb.h"

#include <stdcountof.h>
#include <stdlib.h>
#include <string.h>
#include <viscell/bake.h>

constexpr int LARGE_SCALE = 10;
constexpr int MOVER_COUNT = 1000;
constexpr char CENTRAL_CORRIDOR[] = "house5-corridor";

static const char *const chains[] = {"portal", "absportal,visgroup", "visgroup,absportal",
                                     "visgroup"};

static camera_set *create_camera_set(const vc_level *level, vc_simd simd) {
    const vc_builder builder = vc_builder_level(level);
    vc_stage *stage = nullptr;
    BENCH_OK(vc_stage_build(&builder, &(vc_stage_desc){.simd = simd}, &stage, &error));
    camera_set *set = camera_set_create(stage);
    camera_set_set_doors(set, false);
    return set;
}

// Sets horizontal cameras that face random directions, in the rooms whose names start with `rooms`.
static camera_set *add_cameras(camera_set *set, const char *rooms) {
    const vc_rooms *data = vc_stage_data(set->stage, VC_DATA_ROOMS);
    uint64_t seed = 1;
    set->count = 0;
    for (uint32_t i = 0; set->count < CAMERA_SET_SIZE; i = (i + 1) % data->room_count) {
        const vc_room *room = &data->rooms[i];
        if (strncmp(room->name, rooms, strlen(rooms)) != 0) continue;
        double yaw = rng_between(&seed, 0, 2) * MATH_PI;
        vc_look look = {};
        for (int k = 0; k < 3; k++)
            look.eye[k] =
                k == 1 ? room->box.min[k] + 1.6F
                       : rng_between(&seed, room->box.min[k] + 0.5F, room->box.max[k] - 0.5F);
        dvec3_store(look.target, dvec3_add(dvec3_load(look.eye), (dvec3){cos(yaw), 0, sin(yaw)}));
        BENCH_OK(vc_observer_look(&set->observers[set->count++], &look, &error));
    }
    return set;
}

static void compare_sizes(camera_set *small, camera_set *large, const char *chain,
                          double octree_kept) {
    bench_case cases[] = {{camera_set_run, small, 0}, {camera_set_run, large, 0}};
    BENCH_OK(vc_stage_set_chain(small->stage, chain, &error));
    BENCH_OK(vc_stage_set_chain(large->stage, chain, &error));
    bench_run_interleaved(cases, 2, CAMERA_SET_ROUND_COUNT, false);
    bench_printf_time(cases[0].nanoseconds / CAMERA_SET_SIZE, "%s: a query", chain);
    bench_print_value("  entities kept", small->mean_visible_count, "");
    if (octree_kept > 0)
        bench_print_value("  of the octree's", small->mean_visible_count / octree_kept, "");
    bench_print_value("  entities kept at ten times the size", large->mean_visible_count, "");
    bench_print_value("  time at ten times the size", cases[1].nanoseconds / cases[0].nanoseconds,
                      "times");
}

static void compare_baked_sizes(const vc_level *const levels[2], double octree_kept) {
    vc_level *baked[2];
    for (int i = 0; i < 2; i++)
        BENCH_OK(vc_level_bake(levels[i], &(vc_bake_desc){}, &baked[i], &error));
    camera_set *small = add_cameras(create_camera_set(baked[0], VC_SIMD_BEST), "corridor");
    camera_set *large = add_cameras(create_camera_set(baked[1], VC_SIMD_BEST), CENTRAL_CORRIDOR);
    compare_sizes(small, large, "bsp", octree_kept);
    compare_sizes(small, large, "bsp,visgroup,absportal", octree_kept);
    camera_set_destroy(small);
    camera_set_destroy(large);
    for (int i = 0; i < 2; i++) vc_level_destroy(baked[i]);
}

static bool is_in_box(const void *user, dvec3 point) {
    vc_box point_box;
    dvec3_store_floats(point_box.min, point);
    dvec3_store_floats(point_box.max, point);
    return aabb_contains(user, &point_box);
}

/* Before each query, a door opens or closes. */
static void toggle_doors_and_query(void *state) {
    camera_set *set = state;
    for (uint32_t i = 0; i < set->count; i++) {
        BENCH_OK(vc_door_set(set->stage, i / 2 % vc_door_count(set->stage), i % 2 == 0, &error));
        BENCH_OK(vc_query_run(set->query, &set->observers[i], &(vc_ids){}, &error));
    }
}

static void explain_all(void *state) {
    camera_set *set = state;
    vc_explanation explanation;
    for (uint32_t id = 0; id < vc_stage_id_limit(set->stage); id++)
        BENCH_OK(vc_query_explain(set->query, set->observers, id, &explanation, &error));
}

static void time_other_uses(const vc_level *level, const char *chain) {
    const vc_box corridor = {{7, 0, 7.8F}, {51, 3, 10}};
    const bench_camera_path path = {
        {{8, 1.6, 8.9}, {9, 1.6, 8.9}, {0, 1, 0}}, 0.08, is_in_box, &corridor};
    for (vc_simd simd = vc_simd_best(); simd >= VC_SIMD_BASE; simd--) {
        camera_set *set = add_cameras(create_camera_set(level, simd), "corridor");
        BENCH_OK(vc_stage_set_chain(set->stage, chain, &error));
        double percentile_99 = 0, mean = camera_set_measure(set, &percentile_99);
        bench_printf_time(mean, "%s: a query with %s", chain, vc_simd_name(simd));
        if (simd == vc_simd_best()) {
            bench_case cases[] = {{toggle_doors_and_query, set, 0}, {explain_all, set, 0}};
            bench_print_value("  the 99th percentile, of the mean", percentile_99 / mean, "times");
            bench_run_interleaved(cases, 2, 3, false);
            bench_print_time("  with a door set before each", cases[0].nanoseconds / set->count);
            bench_print_time("  explaining an entity, of all",
                             cases[1].nanoseconds / level->entity_count);
            bench_print_time("  with cold caches", camera_set_measure_cold(set));
            bench_generate_path(&path, set->observers, set->count);
            bench_print_time("  on a smooth walk", camera_set_measure(set, nullptr));
            bench_print_time("  from the yard",
                             camera_set_measure(add_cameras(set, "yard"), nullptr));
            bench_print_time("  from a classroom",
                             camera_set_measure(add_cameras(set, "2"), nullptr));
        }
        camera_set_destroy(set);
    }
}

static void toggle_doors(void *state) {
    camera_set_set_doors(state, true);
    camera_set_set_doors(state, false);
}

// Entities from the whole school, which move back and forth by `step`.
typedef struct mover_set {
    vc_stage *stage;
    vc_entity entities[MOVER_COUNT];
    float transforms[MOVER_COUNT][16];
    float step;
} mover_set;

static void move_entities(void *state) {
    mover_set *movers = state;
    movers->step = -movers->step;
    for (uint32_t i = 0; i < MOVER_COUNT; i++) movers->transforms[i][12] += movers->step;
    BENCH_OK(vc_entity_move_many(movers->stage, movers->entities, movers->transforms[0],
                                 MOVER_COUNT, &error));
    BENCH_OK(vc_stage_commit(movers->stage, &error));
}

static void move_data(void *state) {
    mover_set *movers = state;
    const float offset[3] = {movers->step = -movers->step, 0, 0};
    const char *chain = vc_stage_chain(movers->stage);
    if (!strcmp(chain, "portal")) BENCH_OK(vc_portal_move(movers->stage, 100, offset, &error));
    else if (!strcmp(chain, "visgroup"))
        BENCH_OK(vc_group_move(movers->stage, "2B-floor", offset, &error));
    else BENCH_OK(vc_region_move(movers->stage, "2B", offset, &error));
    BENCH_OK(vc_stage_commit(movers->stage, &error));
}

static void measure_edits(camera_set *small, camera_set *large) {
    static const char *const single_schemes[] = {"octree", "portal", "visgroup", "absportal"};
    static const char *const item_nouns[] = {nullptr, "portal", "group", "region"};
    mover_set *mover_sets = bench_allocate(2, sizeof *mover_sets);
    uint64_t seed = 2;
    mover_sets[0] = (mover_set){small->stage, .step = 0.25F};
    mover_sets[1] = (mover_set){large->stage, .step = 0.25F};
    for (uint32_t i = 0; i < MOVER_COUNT; i++) {
        uint32_t id = rng_below(&seed, vc_stage_id_limit(small->stage));
        mover_sets->entities[i] = vc_stage_entity(small->stage, id);
        for (int k = 0; k < 16; k += 5) mover_sets->transforms[i][k] = 1;
    }
    bench_case doors = {toggle_doors, small, 0};
    bench_run_interleaved(&doors, 1, CAMERA_SET_ROUND_COUNT, false);
    bench_print_time("opening or closing a door",
                     doors.nanoseconds / 2 / vc_door_count(small->stage));
    for (size_t i = 0; i < countof(single_schemes); i++) {
        bench_case cases[] = {{move_entities, mover_sets, 0},
                              {move_data, mover_sets, 0},
                              {move_data, mover_sets + 1, 0}};
        BENCH_OK(vc_stage_set_chain(small->stage, single_schemes[i], &error));
        BENCH_OK(vc_stage_set_chain(large->stage, single_schemes[i], &error));
        bench_run_interleaved(cases, 1, 2 * CAMERA_SET_ROUND_COUNT, false);
        bench_printf_time(cases[0].nanoseconds / MOVER_COUNT,
                          "%s: moving an entity, with the commit", single_schemes[i]);
        if (!item_nouns[i]) continue;
        bench_run_interleaved(cases + 1, 2, 6, false);
        bench_printf_time(cases[1].nanoseconds, "  moving a %s, with the commit", item_nouns[i]);
        bench_print_time("  that at ten times the size", cases[2].nanoseconds);
    }
    free(mover_sets);
}

int main() {
    memory_arena arena = {};
    const vc_level *levels[] = {school_create(1, &arena), school_create(LARGE_SCALE, &arena)};
    if (!levels[0] || !levels[1]) bench_die("out of memory");
    camera_set *small = add_cameras(create_camera_set(levels[0], VC_SIMD_BEST), "corridor");
    camera_set *large = add_cameras(create_camera_set(levels[1], VC_SIMD_BEST), CENTRAL_CORRIDOR);
    for (int open = 0; open < 2; open++) {
        bench_print_section(
            open ? "The school from its corridors, doors open"
                 : "The school from its corridors, doors closed (targets: under 0.2 of "
                   "the octree's; at most 1.5 times the time)");
        camera_set_set_doors(small, open);
        camera_set_set_doors(large, open);
        compare_sizes(small, large, "octree", 0);
        double octree_kept = small->mean_visible_count;
        for (size_t i = 0; i < (open ? 2 : countof(chains)); i++)
            compare_sizes(small, large, chains[i], octree_kept);
        if (!open) compare_baked_sizes(levels, octree_kept);
    }
    bench_print_section("Other uses of the school, doors closed");
    for (size_t i = 0; i < 2; i++) time_other_uses(levels[0], chains[i]);
    bench_print_section("Edits in the school");
    measure_edits(small, large);
    camera_set_destroy(small);
    camera_set_destroy(large);
    vci_arena_free(&arena);
    return 0;
}
