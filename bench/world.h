// The sections of the core/world benchmark, and their shared helpers.
#ifndef BENCH_WORLD_H
#define BENCH_WORLD_H

#include "bench/box_scene.h"

#include <viscell/world.h>

// Returns the entity count after `count`: 100, 10,000, a million, any larger ones that the command
// line allows, and then 0.
uint32_t bench_get_next_entity_count(uint32_t count);

vc_lens bench_make_matching_lens(const vc_observer *observer, float transform[16]);
// Gives `camera` the transform and the lens of `observer`, translated by `x_offset`.
void bench_set_camera(vc_stage *stage, vc_entity camera, const vc_observer *observer,
                      float x_offset);
vc_entity bench_add_camera(vc_stage *stage, const vc_observer *observer);
// Adds a point light at a random box of `field`, with a range from half to twice `range`.
vc_entity bench_add_point_light(vc_stage *stage, bench_box_scene *field, float range,
                                float transform[16]);

void bench_run_point_lights();
void bench_run_camera_links();
void bench_run_command_queue();
void bench_run_ticks();
void bench_run_frames();
void bench_run_lighting();
void bench_run_school();
void bench_run_shadows();
void bench_run_parallel_views();

#endif
