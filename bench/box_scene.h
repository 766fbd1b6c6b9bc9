// Scenes of random boxes and cameras, for the benchmarks that need no level.
#ifndef BENCH_BOX_SCENE_H
#define BENCH_BOX_SCENE_H

#include "bench/harness.h"

typedef enum bench_distribution {
    BENCH_UNIFORM,
    BENCH_CLUSTERED,
    BENCH_MIXED_SIZES, /* one box in ten is long and thin, and one in a hundred huge */
    BENCH_RODS,        /* all are long and thin */
} bench_distribution;

typedef struct bench_box_scene {
    vc_box *boxes; // In no spatial order.
    uint32_t count;
    float size; // Box centers range from -size to size, at the same density for any count.
    vc_observer *cameras; /* they see from 0.5% to 50% of the boxes, evenly on a log scale */
    uint32_t camera_count;
    uint64_t seed;
} bench_box_scene;

bench_box_scene bench_create_box_scene(bench_distribution distribution, uint32_t count,
                                       uint32_t camera_count);
void bench_free_box_scene(bench_box_scene *scene);

// Returns a committed Stage of the boxes. With `use_transforms`, each is a local box and a
// translation. `entities` may be null.
vc_stage *bench_create_stage(const bench_box_scene *scene, const vc_stage_desc *desc,
                             bool use_transforms, vc_entity *entities);

// Returns the boxes as the blocks that the flat loop takes. Free them with free().
vc_block *bench_create_blocks(const bench_box_scene *scene);

// Returns `box` centered on the origin, and writes the translation that restores it to `transform`.
vc_box bench_split_box(const vc_box *box, float transform[16]);

#endif
