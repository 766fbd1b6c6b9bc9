// Quake 3 maps from the directory in VISCELL_MAPS, and cameras in them.
#ifndef BENCH_MAP_H
#define BENCH_MAP_H

#include "common/geometry/vector.h"

#include <viscell/level.h>
#include <viscell/viscell.h>

// `name` is a map's, such as "oa_dm1", or the path of a level with its extension.
vc_level *bench_load_map(const char *name);

int32_t bench_find_cluster(const vc_bsp *bsp, dvec3 point);

// Returns seeded cameras with a horizontal field of view of 90 degrees. They follow smooth paths of
// `path_length` frames, each of which starts near a spawn point. Free them with free().
vc_observer *bench_create_map_cameras(const vc_level *level, uint32_t count, uint32_t path_length);

// A Stage of a level, with a query and the cameras to run it for.
typedef struct bench_level_stage {
    vc_stage *stage;
    vc_query *query;
    const vc_observer *cameras;
    uint32_t camera_count;
} bench_level_stage;

bench_level_stage bench_create_level_stage(const vc_level *level, const char *chain, vc_simd simd);
void bench_destroy_level_stage(const bench_level_stage *level_stage);
vc_ids bench_run_query(const bench_level_stage *level_stage, const vc_observer *observer);
// A benchmark case that queries each camera of a bench_level_stage.
void bench_run_camera_queries(void *level_stage);

#endif
