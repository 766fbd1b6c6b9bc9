// Smooth camera paths: consecutive frames of a player who walks and turns.
#ifndef BENCH_CAMERA_PATH_H
#define BENCH_CAMERA_PATH_H

#include "common/geometry/vector.h"

#include <viscell/viscell.h>

typedef struct bench_camera_path {
    vc_look look;       // The first frame. `up` must be set; the eye keeps its height.
    double step_length; // For one frame. The camera turns in place if the next steps are not free.
    bool (*is_free)(const void *user, dvec3 point);
    const void *user;
    uint64_t seed;
} bench_camera_path;

void bench_generate_path(const bench_camera_path *path, vc_observer *cameras, uint32_t count);

#endif
