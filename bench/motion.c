/* Frames in which some entities move and one camera looks, beside btDbvt and the flat loop. */
#include "bench/box_scene.h"
#include "bench/dbvt.h"
#include "bench/flat.h"
#include "common/base/random.h"
#include "common/geometry/aabb_transform.h"

#include <stdcountof.h>
#include <stdio.h>
#include <stdlib.h>

constexpr int CAMERA_COUNT = 200;
constexpr int POSE_COUNT = 8;

typedef struct motion_config {
    uint32_t count;
    double moving_fraction; // The fraction of the entities that move in each frame.
    bool teleports;         // Moves go anywhere, instead of at most one entity size.
    double dbvt_target;
    bool moves_singly;      /* one call for each move */
    bool has_random_movers; // Different entities move in each frame.
    uint32_t extra_camera_count;
    uint32_t cycle_length;          // The period of the next three fields, in frames; 0 means 1.
    uint32_t still_frame_count;     // Frames without moves, at the end of a cycle.
    uint32_t queryless_frame_count; // Frames without queries, at the end of a cycle.
    uint32_t burst_query_count;     // Extra queries in a cycle's first frame.
    uint32_t lifetime_frames;       // After this many frames, a mover is replaced by a new one.
    const char *name, *chain;       // By default "move" and "octree".
    vc_simd simd;
    bench_distribution distribution;
} motion_config;

/* The flat loop keeps what a Stage does: a generation, local bounds and a transform for each. */
typedef struct flat_entity {
    float axes[4][3];
    vc_box local;
} flat_entity;

typedef struct motion_benchmark {
    bench_box_scene scene;
    uint32_t mover_count, step_count,
        frame_count; /* the frames go back and forth through `step_count` poses */
    const motion_config *configuration;
    uint32_t *ids; /* these four are for each step and mover */
    vc_entity *handles;
    float *transforms;
    vc_box *boxes; /* the same in the world, for btDbvt */
    vc_entity
        *live_movers[2]; // With a lifetime: the current movers of viscell and of the flat loop.
    uint32_t *out;

    vc_stage *stage;
    vc_query *query;
    bench_dbvt *dbvt;
    flat_entity *flat;
    uint32_t *generations;
    vc_block *blocks;
    uint64_t visible_totals[3];
} motion_benchmark;

static size_t get_step_offset(const motion_benchmark *bench, uint32_t frame) {
    return (size_t)(frame % bench->step_count) * bench->mover_count;
}
static const vc_observer *get_camera(const motion_benchmark *bench, uint32_t frame,
                                     uint32_t index) {
    return &bench->scene.cameras[(frame * (bench->configuration->extra_camera_count + 1) + index) %
                                 CAMERA_COUNT];
}

static uint32_t get_cycle_length(const motion_config *config) {
    return config->cycle_length ? config->cycle_length : 1;
}

static uint32_t count_moves(const motion_benchmark *bench, uint32_t frame) {
    uint32_t cycle_length = get_cycle_length(bench->configuration);
    return frame % cycle_length < cycle_length - bench->configuration->still_frame_count
               ? bench->mover_count
               : 0;
}

static uint32_t count_queries(const motion_config *config, uint32_t frame) {
    uint32_t cycle_frame = frame % get_cycle_length(config);
    return cycle_frame < get_cycle_length(config) - config->queryless_frame_count
               ? 1 + config->extra_camera_count + (cycle_frame ? 0 : config->burst_query_count)
               : 0;
}

// Returns the first mover that expires in `frame`; the others follow at intervals of the lifetime.
static uint32_t get_first_expired(const motion_benchmark *bench, uint32_t frame) {
    return bench->configuration->lifetime_frames ? frame % bench->configuration->lifetime_frames
                                                 : bench->mover_count;
}

/* The new ones come first, so that no id is used again within one commit. */
static void respawn_viscell(motion_benchmark *bench, uint32_t frame) {
    uint32_t expired_count = 0;
    for (uint32_t i = get_first_expired(bench, frame); i < bench->mover_count;
         i += bench->configuration->lifetime_frames) {
        const vc_entity_desc desc = {.bounds = bench->flat[bench->ids[i]].local,
                                     .transform = bench->transforms +
                                                  16 * (get_step_offset(bench, frame) + i)};
        bench->handles[expired_count++] = bench->live_movers[0][i];
        BENCH_OK(vc_entity_add(bench->stage, &desc, &bench->live_movers[0][i], &error));
    }
    while (expired_count)
        BENCH_OK(vc_entity_remove(bench->stage, bench->handles[--expired_count], &error));
}

static inline void move_flat(motion_benchmark *bench, uint32_t id, const float transform[16]) {
    vc_box box;
    aabb_transform_into(&bench->flat[id].local, transform, &box);
    for (size_t k = 0; k < 4; k++)
        memcpy(bench->flat[id].axes[k], transform + 4 * k, sizeof(float[3]));
    block_set_aabb(&bench->blocks[id / VC_LANES], id % VC_LANES, &box);
}

static void respawn_flat(motion_benchmark *bench, uint32_t frame) {
    for (uint32_t i = get_first_expired(bench, frame); i < bench->mover_count;
         i += bench->configuration->lifetime_frames) {
        const float *transform = bench->transforms + 16 * (get_step_offset(bench, frame) + i);
        vc_entity *entity = &bench->live_movers[1][i];
        vc_box empty_box = aabb_make_empty();
        if (bench->generations[entity->id] != entity->generation) bench_die("a bad removal");
        block_set_aabb(&bench->blocks[entity->id / VC_LANES], entity->id % VC_LANES, &empty_box);
        if (!aabb_is_valid(&bench->flat[entity->id].local) || !is_affine_transform(transform))
            bench_die("a bad entity");
        entity->generation = bench->generations[entity->id] += 2;
        move_flat(bench, entity->id, transform);
    }
}

static const vc_entity *get_handles(const motion_benchmark *bench, uint32_t frame, int case_index) {
    return bench->configuration->lifetime_frames ? bench->live_movers[case_index]
                                                 : bench->handles + get_step_offset(bench, frame);
}

static void run_viscell(void *state) {
    motion_benchmark *bench = state;
    bench->visible_totals[0] = 0;
    for (uint32_t frame = 0; frame < bench->frame_count; frame++) {
        vc_ids visible;
        const float *transforms = bench->transforms + 16 * get_step_offset(bench, frame);
        const vc_entity *handles = get_handles(bench, frame, 0);
        uint32_t move_count = count_moves(bench, frame),
                 query_count = count_queries(bench->configuration, frame);
        if (!bench->configuration->moves_singly)
            BENCH_OK(vc_entity_move_many(bench->stage, handles, transforms, move_count, &error));
        for (size_t i = 0; bench->configuration->moves_singly && i < move_count; i++)
            BENCH_OK(vc_entity_move(bench->stage, handles[i], transforms + 16 * i, &error));
        respawn_viscell(bench, frame);
        BENCH_OK(vc_stage_commit(bench->stage, &error));
        for (uint32_t i = 0; i < query_count; i++) {
            BENCH_OK(vc_query_run(bench->query, get_camera(bench, frame, i), &visible, &error));
            bench->visible_totals[0] += visible.count;
        }
    }
}

static void run_flat(void *state) {
    motion_benchmark *bench = state;
    const bench_flat *flat = SIMD_SELECT(
        bench->configuration->simd ? bench->configuration->simd : vc_simd_best(), bench_flat);
    bench->visible_totals[1] = 0;
    for (uint32_t frame = 0; frame < bench->frame_count; frame++) {
        const float *transforms = bench->transforms + 16 * get_step_offset(bench, frame);
        const vc_entity *handles = get_handles(bench, frame, 1);
        uint32_t move_count = count_moves(bench, frame),
                 query_count = count_queries(bench->configuration, frame);
        for (size_t i = 0; i < move_count; i++) /* a bad batch must change nothing */
            if (bench->generations[handles[i].id] != handles[i].generation ||
                !is_affine_transform(transforms + 16 * i))
                bench_die("a bad move");
        for (size_t i = 0; i < move_count; i++)
            move_flat(bench, handles[i].id, transforms + 16 * i);
        respawn_flat(bench, frame);
        for (uint32_t i = 0; i < query_count; i++)
            bench->visible_totals[1] += flat->cull(&get_camera(bench, frame, i)->volume,
                                                   bench->blocks, bench->scene.count, bench->out);
    }
}

static void run_dbvt(void *state) {
    motion_benchmark *bench = state;
    bench->visible_totals[2] = 0;
    for (uint32_t frame = 0; frame < bench->frame_count; frame++) {
        bench_dbvt_move(bench->dbvt, bench->ids + get_step_offset(bench, frame),
                        bench->boxes + get_step_offset(bench, frame), bench->mover_count);
        bench->visible_totals[2] +=
            bench_dbvt_query_planes(bench->dbvt, &get_camera(bench, frame, 0)->volume, bench->out);
    }
}

/* The movers are spread evenly through the ids, and come in that order, as from a game's own array.
 */
static void plan_moves(motion_benchmark *bench, const motion_config *config) {
    for (uint32_t i = 0; i < bench->mover_count; i++) {
        uint32_t first = (uint32_t)((uint64_t)i * config->count / bench->mover_count);
        float step[3];
        for (int k = 0; k < 3; k++) step[k] = rng_between(&bench->scene.seed, -1, 1);
        for (uint32_t frame = 0; frame < bench->step_count; frame++) {
            uint32_t id =
                first + (config->has_random_movers
                             ? rng_below(&bench->scene.seed, config->count / bench->mover_count)
                             : 0);
            bench->ids[get_step_offset(bench, frame) + i] = id;
            bench->handles[get_step_offset(bench, frame) + i] = vc_stage_entity(bench->stage, id);
            float *transform = bench->transforms + 16 * (get_step_offset(bench, frame) + i);
            bench_split_box(
                &bench->scene
                     .boxes[config->teleports ? rng_below(&bench->scene.seed, config->count) : id],
                transform);
            for (int k = 0; k < 3; k++)
                transform[12 + k] += step[k] * (float)(frame % POSE_COUNT < POSE_COUNT / 2
                                                           ? frame % POSE_COUNT
                                                           : POSE_COUNT - frame % POSE_COUNT);
            bench->boxes[get_step_offset(bench, frame) + i] =
                vci_transform_aabb(&bench->flat[id].local, transform);
        }
    }
}

// The target applies to the default scheme, in frames with moves and queries. The flat loop neither
// allocates ids nor maintains a structure for later queries.
static bool has_target(const motion_config *config) {
    return !config->chain && !config->lifetime_frames &&
           config->queryless_frame_count < get_cycle_length(config);
}

static void report_configuration(const motion_config *config) {
    if (config->simd > vc_simd_best()) return;
    motion_benchmark bench = {
        bench_create_box_scene(config->distribution, config->count, CAMERA_COUNT),
        (uint32_t)(config->count * config->moving_fraction), .step_count = POSE_COUNT,
        .configuration = config};
    bench.frame_count = config->count > 100000 ? 16 : config->count > 10000 ? 64 : 400;
    if (config->has_random_movers)
        bench.frame_count = bench.step_count =
            (uint32_t)fmax(bench.frame_count, 2 / config->moving_fraction);
    bench.frame_count += (get_cycle_length(config) - bench.frame_count % get_cycle_length(config)) %
                         get_cycle_length(config);
    bench.ids = bench_allocate((size_t)bench.step_count * bench.mover_count, sizeof *bench.ids);
    bench.handles =
        bench_allocate((size_t)bench.step_count * bench.mover_count, sizeof *bench.handles);
    bench.transforms =
        bench_allocate((size_t)bench.step_count * bench.mover_count, sizeof(float[16]));
    bench.boxes = bench_allocate((size_t)bench.step_count * bench.mover_count, sizeof(vc_box));
    bench.out = bench_allocate(config->count + VC_LANES, sizeof *bench.out);
    bench.flat = bench_allocate(config->count, sizeof *bench.flat);
    bench.generations = bench_allocate(config->count, sizeof *bench.generations);
    bench.blocks = bench_create_blocks(&bench.scene);
    bench.stage = bench_create_stage(
        &bench.scene,
        &(vc_stage_desc){.chain = config->chain ? config->chain : "octree", .simd = config->simd},
        true, nullptr);
    BENCH_OK(vc_query_create(bench.stage, &bench.query, &error));
    for (uint32_t id = 0; id < config->count; id++) {
        bench.flat[id].local = bench_split_box(&bench.scene.boxes[id], (float[16]){});
        bench.generations[id] = vc_stage_entity(bench.stage, id).generation;
    }
    plan_moves(&bench, config);
    for (int i = 0; i < 2; i++)
        bench.live_movers[i] = memcpy(bench_allocate(bench.mover_count, sizeof *bench.handles),
                                      bench.handles, bench.mover_count * sizeof *bench.handles);

    bench_case cases[] = {{run_viscell, &bench, 0}, {run_flat, &bench, 0}, {run_dbvt, &bench, 0}};
    bench_run_interleaved(cases, 2, 7, false);
    char label[64];
    snprintf(label, sizeof label, "frame: %u, %g%% %s", config->count,
             100 * config->moving_fraction, config->name ? config->name : "move");
    bench_print_ratio(label, cases[0].nanoseconds / bench.frame_count, "flat loop",
                      cases[1].nanoseconds / bench.frame_count, has_target(config) ? 0.67 : 0);
    if (config->dbvt_target > 0) {
        bench.dbvt = bench_dbvt_create(bench.scene.boxes, config->count);
        bench_dbvt_optimize(bench.dbvt);
        bench_run_interleaved(cases + 2, 1, 2, false);
        bench_print_ratio(label, cases[0].nanoseconds / bench.frame_count, "btDbvt",
                          cases[2].nanoseconds / bench.frame_count, config->dbvt_target);
        bench_dbvt_destroy(bench.dbvt);
    }
    for (int i = 1; i < (bench.dbvt ? 3 : 2); i++)
        if (fabs((double)bench.visible_totals[i] - (double)bench.visible_totals[0]) >
            1e-3 * (double)bench.visible_totals[0])
            bench_die("the baselines returned other entity counts than viscell");
    vc_query_destroy(bench.query);
    vc_stage_destroy(bench.stage);
    void *allocations[] = {bench.ids,           bench.handles, bench.transforms,
                           bench.boxes,         bench.out,     bench.flat,
                           bench.generations,   bench.blocks,  bench.live_movers[0],
                           bench.live_movers[1]};
    for (size_t i = 0; i < countof(allocations); i++) free(allocations[i]);
    bench_free_box_scene(&bench.scene);
}

static void report_patterns(uint32_t count, double moving_fraction) {
    static const motion_config patterns[] = {
        {.cycle_length = 6, .still_frame_count = 5, .name = "move in one frame of six"},
        {.cycle_length = 40, .still_frame_count = 20, .name = "move 20 frames, rest 20"},
        {.cycle_length = 200, .still_frame_count = 190, .name = "move 10 frames, rest 190"},
        {.cycle_length = 20, .burst_query_count = 300, .name = "move, bursts of 300 queries"},
        {.cycle_length = 30, .queryless_frame_count = 29, .name = "move, a query in 30 frames"},
        {.queryless_frame_count = 1, .name = "move, no query"},
        {.lifetime_frames = 10, .name = "live 10 frames"},
        {.lifetime_frames = 60, .name = "live 60 frames"},
    };
    for (size_t i = 0; i < countof(patterns); i++) {
        motion_config config = patterns[i];
        config.count = count;
        config.moving_fraction = moving_fraction;
        report_configuration(&config);
    }
}

int main(int argc, char **argv) {
    if (argc == 3) { // An entity count and a moving fraction.
        motion_config base_config = {(uint32_t)strtoul(argv[1], nullptr, 10),
                                     .moving_fraction = strtod(argv[2], nullptr)};
        report_configuration(&base_config);
        report_patterns(base_config.count, base_config.moving_fraction);
        return 0;
    }
    bench_print_section(
        "A frame of moves and one query, with the octree (entities, share that moves)");
    for (uint32_t count = 100; count <= 1000000; count *= 10) {
        report_configuration(&(motion_config){count, .moving_fraction = 0.01});
        report_configuration(&(motion_config){count, .moving_fraction = 0.03});
        report_configuration(
            &(motion_config){count, 0.1, .dbvt_target = count >= 1000 && count <= 100000 ? 10 : 0});
        report_configuration(&(motion_config){count, .moving_fraction = 1});
        report_configuration(
            &(motion_config){count, 0.01, .has_random_movers = true, .name = "move, by chance"});
        report_configuration(
            &(motion_config){count, 0.1, .has_random_movers = true, .name = "move, by chance"});
        report_configuration(
            &(motion_config){count, 0.1, .extra_camera_count = 7, .name = "move, 8 cameras"});
    }
    static const motion_config others[] = {
        {100000, 0.1, true, 10, .name = "teleport"},
        {100000, 0.1, .moves_singly = true, .name = "move singly"},
        {10000, 1, .moves_singly = true, .name = "move singly"},
        {100000, 1, .moves_singly = true, .name = "move singly"},
        {100000, 0.01, .name = "move, rods", .distribution = BENCH_RODS},
        {100000, 0.01, .name = "move, AVX2", .simd = VC_SIMD_AVX2},
        {100000, 1, .name = "move, AVX2", .simd = VC_SIMD_AVX2},
        {100000, 0.01, .name = "move, SSE2 or NEON", .simd = VC_SIMD_BASE},
        {100000, 1, .name = "move, SSE2 or NEON", .simd = VC_SIMD_BASE},
        {100000, 0.01, .name = "move, example grid", .chain = "./examples/.libs/grid.so"},
        {100000, 0.1, .name = "move, example grid", .chain = "./examples/.libs/grid.so"},
    };
    for (size_t i = 0; i < countof(others); i++) report_configuration(&others[i]);
    report_patterns(10000, 0.1);
    report_patterns(10000, 1);
    return 0;
}
