#include "bench/box_scene.h"

#include "common/base/random.h"
#include "common/geometry/aabb.h"

#include <stdlib.h>
#include <string.h>

constexpr int CLUSTER_COUNT = 40;
constexpr int MAX_SAMPLE_COUNT = 2000;
constexpr int BATCH_SIZE = 1024;

static float random_bell_curve(uint64_t *seed) {
    return rng_between(seed, -1, 1) + rng_between(seed, -1, 1) + rng_between(seed, -1, 1);
}

static vc_box random_box(bench_box_scene *scene, bench_distribution distribution) {
    uint64_t *seed = &scene->seed, cluster = rng_below(seed, CLUSTER_COUNT);
    float width = rng_between(&cluster, 0.02F, 0.12F) * scene->size;
    uint32_t size_class = distribution == BENCH_MIXED_SIZES ? rng_below(seed, 100)
                          : distribution == BENCH_RODS      ? rng_below(seed, 3)
                                                            : 100;
    vc_box box;
    for (uint32_t k = 0; k < 3; k++) {
        float center =
            distribution == BENCH_CLUSTERED
                ? rng_between(&cluster, -scene->size, scene->size) + width * random_bell_curve(seed)
                : rng_between(seed, -scene->size, scene->size);
        float half_extent = rng_between(
            seed, 0.25F,
            size_class == 10 || (size_class < 10 && size_class % 3 == k) ? scene->size / 4 : 1.5F);
        box.min[k] = center - half_extent;
        box.max[k] = center + half_extent;
    }
    return box;
}

// Tries random cameras until one sees about `visible_fraction` of the sampled boxes.
static vc_observer find_camera(bench_box_scene *scene, vc_query *sample, uint32_t sample_count,
                               double visible_fraction) {
    for (double tolerance_factor = 1.1;; tolerance_factor *= 1.001) {
        vc_look look = {.fovy = rng_between(&scene->seed, 30, 90),
                        .z_near = 0.5,
                        .z_far = rng_between(&scene->seed, 0.3F, 3) * scene->size};
        for (int k = 0; k < 3; k++) {
            look.eye[k] = rng_between(&scene->seed, -scene->size, scene->size);
            look.target[k] = rng_between(&scene->seed, -scene->size, scene->size);
        }
        vc_observer camera;
        vc_ids visible;
        BENCH_OK(vc_observer_look(&camera, &look, &error));
        BENCH_OK(vc_query_run(sample, &camera, &visible, &error));
        if (visible.count * tolerance_factor > visible_fraction * sample_count &&
            visible.count < visible_fraction * sample_count * tolerance_factor)
            return camera;
    }
}

bench_box_scene bench_create_box_scene(bench_distribution distribution, uint32_t count,
                                       uint32_t camera_count) {
    bench_box_scene scene = {bench_allocate(count, sizeof(vc_box)),
                             count,
                             5 * cbrtf((float)count),
                             bench_allocate(camera_count, sizeof(vc_observer)),
                             camera_count,
                             count + distribution};
    for (uint32_t i = 0; i < count; i++) scene.boxes[i] = random_box(&scene, distribution);
    bench_box_scene sample_scene = scene;
    if (sample_scene.count > MAX_SAMPLE_COUNT) sample_scene.count = MAX_SAMPLE_COUNT;
    vc_stage *stage = bench_create_stage(&sample_scene, nullptr, false, nullptr);
    vc_query *query = nullptr;
    BENCH_OK(vc_query_create(stage, &query, &error));
    for (uint32_t i = 0; i < camera_count; i++)
        scene.cameras[i] =
            find_camera(&scene, query, sample_scene.count, 0.005 * pow(100, fmod(i * 0.618034, 1)));
    vc_query_destroy(query);
    vc_stage_destroy(stage);
    return scene;
}

void bench_free_box_scene(bench_box_scene *scene) {
    free(scene->boxes);
    free(scene->cameras);
}

vc_box bench_split_box(const vc_box *box, float transform[16]) {
    vc_box local;
    memcpy(transform, (float[16]){1, [5] = 1, [10] = 1, [15] = 1}, sizeof(float[16]));
    for (int k = 0; k < 3; k++) {
        transform[12 + k] = aabb_center(box, k);
        local.max[k] = aabb_half_extent(box, k);
        local.min[k] = -local.max[k];
    }
    return local;
}

vc_stage *bench_create_stage(const bench_box_scene *scene, const vc_stage_desc *desc,
                             bool use_transforms, vc_entity *entities) {
    vc_stage *stage = nullptr;
    BENCH_OK(vc_stage_create(desc, &stage, &error));
    for (uint32_t first = 0; first < scene->count; first += BATCH_SIZE) {
        vc_entity_desc descs[BATCH_SIZE];
        float matrices[BATCH_SIZE][16];
        uint32_t count = scene->count - first < BATCH_SIZE ? scene->count - first : BATCH_SIZE;
        for (uint32_t i = 0; i < count; i++) {
            const vc_box *box = &scene->boxes[first + i];
            descs[i] = use_transforms
                           ? (vc_entity_desc){.bounds = bench_split_box(box, matrices[i]),
                                              .transform = matrices[i]}
                           : (vc_entity_desc){.bounds = *box};
        }
        BENCH_OK(
            vc_entity_add_many(stage, descs, count, entities ? entities + first : nullptr, &error));
    }
    BENCH_OK(vc_stage_commit(stage, &error));
    return stage;
}

vc_block *bench_create_blocks(const bench_box_scene *scene) {
    uint32_t count = scene->count / VC_LANES + 1;
    vc_block *blocks = bench_allocate(count, sizeof *blocks);
    vc_box empty_box = aabb_make_empty();
    for (uint32_t i = 0; i < count * VC_LANES; i++)
        block_set_aabb(&blocks[i / VC_LANES], i % VC_LANES,
                       i < scene->count ? &scene->boxes[i] : &empty_box);
    return blocks;
}
