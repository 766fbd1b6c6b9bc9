// The benchmark of core/world. The first argument selects one section, and the second is a maximum
// entity count above a million.
#include "bench/world.h"

#include "common/base/memory.h"
#include "common/base/random.h"
#include "common/geometry/vector.h"

#include <stdlib.h>
#include <string.h>

static uint32_t max_entity_count;

vc_lens bench_make_matching_lens(const vc_observer *observer, float transform[16]) {
    dvec3 right = dvec3_load(observer->screen[0]), up = dvec3_load(observer->screen[1]);
    dvec3 forward = dvec3_load(observer->forward), eye = dvec3_load(observer->eye);
    const dvec3 columns[] = {dvec3_normalize(right), dvec3_normalize(up), dvec3_scale(forward, -1),
                             eye};
    for (size_t k = 0; k < 4; k++) {
        dvec3_store_floats(transform + 4 * k, columns[k]);
        transform[4 * k + 3] = k == 3;
    }
    const float *far_plane = observer->volume.planes[observer->volume.plane_count - 1];
    double z_near = -plane_signed_distance(observer->near_plane, eye);
    double z_far = (dvec3_dot(dvec3_load_floats(far_plane), eye) + far_plane[3]) /
                   dvec3_length(dvec3_load_floats(far_plane));
    return (vc_lens){.projection = {[0] = (float)dvec3_length(right),
                                    [5] = (float)dvec3_length(up),
                                    [10] = (float)((z_far + z_near) / (z_near - z_far)),
                                    [11] = -1,
                                    [14] = (float)(2 * z_far * z_near / (z_near - z_far))}};
}

void bench_set_camera(vc_stage *stage, vc_entity camera, const vc_observer *observer,
                      float x_offset) {
    float transform[16];
    vc_lens lens = bench_make_matching_lens(observer, transform);
    transform[12] += x_offset;
    BENCH_OK(vc_entity_set_lens(stage, camera, &lens, &error));
    BENCH_OK(vc_entity_move(stage, camera, transform, &error));
}

vc_entity bench_add_camera(vc_stage *stage, const vc_observer *observer) {
    float transform[16];
    vc_lens lens = bench_make_matching_lens(observer, transform);
    vc_entity camera;
    BENCH_OK(vc_entity_add(stage, &(vc_entity_desc){.lens = &lens, .transform = transform}, &camera,
                           &error));
    return camera;
}

vc_entity bench_add_point_light(vc_stage *stage, bench_box_scene *field, float range,
                                float transform[16]) {
    vc_light light = {VC_LIGHT_POINT, range * exp2f(rng_between(&field->seed, -1, 1)), 0};
    bench_split_box(&field->boxes[rng_below(&field->seed, field->count)], transform);
    vc_entity point_light;
    BENCH_OK(vc_entity_add(stage, &(vc_entity_desc){.light = &light, .transform = transform},
                           &point_light, &error));
    return point_light;
}

uint32_t bench_get_next_entity_count(uint32_t count) {
    return count < 1000000 ? 100 * count : count < max_entity_count ? 10 * count : 0;
}

int main(int count, char **arguments) {
    if (count > 2) max_entity_count = (uint32_t)strtoul(arguments[2], nullptr, 10);
    const struct {
        const char *name;
        void (*run)(void);
    } sections[] = {{"lights", bench_run_point_lights},  {"links", bench_run_camera_links},
                    {"queue", bench_run_command_queue},  {"ticks", bench_run_ticks},
                    {"frames", bench_run_frames},        {"lighting", bench_run_lighting},
                    {"views", bench_run_parallel_views}, {"school", bench_run_school},
                    {"shadows", bench_run_shadows}};
    for (size_t i = 0; i < countof(sections); i++)
        if (count < 2 || !strcmp(arguments[1], sections[i].name)) sections[i].run();
    return EXIT_SUCCESS;
}
