#include "bench/camera_path.h"

#include "bench/harness.h"
#include "common/base/random.h"

constexpr int LOOKAHEAD_STEP_COUNT = 3;

/* In radians a frame; the first is half a turn in a second at 60 Hz. */
constexpr float MAX_TURN_RATE = 0.05F;
constexpr float MAX_TURN_ACCELERATION = 0.005F;

static bool is_path_free(const bench_camera_path *path, dvec3 eye, dvec3 heading) {
    for (int i = 1; i <= LOOKAHEAD_STEP_COUNT; i++)
        if (!path->is_free(path->user, dvec3_add_scaled(eye, heading, i * path->step_length)))
            return false;
    return true;
}

void bench_generate_path(const bench_camera_path *path, vc_observer *cameras, uint32_t count) {
    vc_look look = path->look;
    uint64_t seed = path->seed;
    dvec3 eye = dvec3_load(look.eye), up = dvec3_normalize(dvec3_load(look.up));
    dvec3 forward = dvec3_normalize(dvec3_sub(dvec3_load(look.target), eye));
    double vertical_slope = dvec3_dot(forward, up), turn_rate = 0;
    dvec3 heading = dvec3_normalize(dvec3_add_scaled(forward, up, -vertical_slope));
    for (uint32_t i = 0; i < count; i++) {
        dvec3_store(look.eye, eye);
        dvec3_store(look.target, dvec3_add_scaled(dvec3_add(eye, heading), up, vertical_slope));
        BENCH_OK(vc_observer_look(&cameras[i], &look, &error));
        if (is_path_free(path, eye, heading)) {
            eye = dvec3_add_scaled(eye, heading, path->step_length);
            turn_rate =
                0.9 * turn_rate + rng_between(&seed, -MAX_TURN_ACCELERATION, MAX_TURN_ACCELERATION);
        } else turn_rate = copysign(MAX_TURN_RATE, turn_rate);
        heading = dvec3_add_scaled(dvec3_scale(heading, cos(turn_rate)), dvec3_cross(up, heading),
                                   sin(turn_rate));
    }
}
