// Measures the casters of four shadow cascades against a camera's query, from the spawn points of
// the school and of the city.
#include "bench/world.h"
#include "levels/city/city.h"
#include "levels/school/school.h"

#include <stdio.h>
#include <string.h>

constexpr uint32_t MAX_CAMERA_COUNT = 64;
constexpr uint32_t CASCADE_COUNT = 4;
constexpr uint32_t ROUND_COUNT = 5;
static const float cascade_depths[CASCADE_COUNT + 1] = {0, 8, 25, 80, 250}; // In meters.

typedef struct shadow_fixture {
    vc_stage *stage;
    vc_query *query;
    vc_caster_query *caster_query;
    vc_entity light;
    uint32_t camera_count;
    vc_observer cameras[MAX_CAMERA_COUNT];
    vc_ids receivers[MAX_CAMERA_COUNT];
} shadow_fixture;

typedef struct cascade_case {
    const shadow_fixture *fixture;
    vc_caster_options options;
    bool
        shares_occlusion; // Runs the chain once from the light, for the candidates of all cascades.
    double caster_total;  // Output: the sum over all cameras and cascades.
} cascade_case;

static void query_cameras(void *state) {
    const shadow_fixture *fixture = state;
    for (uint32_t i = 0; i < fixture->camera_count; i++)
        BENCH_OK(vc_query_run(fixture->query, &fixture->cameras[i], &(vc_ids){}, &error));
}

static void query_cascades(void *state) {
    cascade_case *self = state;
    const shadow_fixture *fixture = self->fixture;
    self->caster_total = 0;
    for (uint32_t i = 0; i < fixture->camera_count; i++) {
        vc_caster_options options = self->options;
        vc_ids candidates;
        if (self->shares_occlusion) {
            vc_observer observer;
            vc_shadow whole_range = {fixture->light, .z_far = cascade_depths[CASCADE_COUNT]};
            BENCH_OK(vc_observer_casters(&observer, fixture->stage, &whole_range,
                                         &fixture->cameras[i], &error));
            BENCH_OK(vc_query_run(fixture->query, &observer, &candidates, &error));
            options.candidates = &candidates;
        }
        for (uint32_t cascade = 0; cascade < CASCADE_COUNT; cascade++) {
            vc_shadow shadow = {fixture->light, .z_near = cascade_depths[cascade],
                                .z_far = cascade_depths[cascade + 1]};
            vc_ids casters;
            BENCH_OK(vc_caster_query_run(fixture->caster_query, &shadow, &fixture->cameras[i],
                                         fixture->receivers[i], &options, &casters, &error));
            self->caster_total += casters.count;
        }
    }
}

static void measure_chain(shadow_fixture *fixture, memory_arena *arena, const char *level_name,
                          const char *chain) {
    BENCH_OK(vc_stage_set_chain(fixture->stage, chain, &error));
    for (uint32_t i = 0; i < fixture->camera_count; i++) {
        vc_ids visible;
        BENCH_OK(vc_query_run(fixture->query, &fixture->cameras[i], &visible, &error));
        fixture->receivers[i] = (vc_ids){
            vci_arena_copy(arena, visible.ids, visible.count, sizeof *visible.ids), visible.count};
    }
    if (arena->failed) bench_die("out of memory");
    cascade_case variants[] = {
        {fixture}, {fixture, .shares_occlusion = true}, {fixture, {.ignore_receivers = true}}};
    static const char *const variant_names[] = {"", ", one occlusion run", ", ignore_receivers"};
    for (size_t i = 0; i < countof(variants); i++) {
        if (variants[i].shares_occlusion && strcmp(chain, "occlusion") != 0) continue;
        bench_case cases[] = {{query_cascades, &variants[i], 0}, {query_cameras, fixture, 0}};
        bench_run_interleaved(cases, countof(cases), ROUND_COUNT, /*use_wall_clock=*/false);
        char label[96];
        snprintf(label, sizeof label, "%s, %s%s", level_name, chain, variant_names[i]);
        // The target, two camera queries, is for chains that rasterize occluders. Another chain's
        // camera query costs little more than one range query.
        bool has_target = i == 0 && strstr(chain, "occlusion");
        bench_print_ratio(label, cases[0].nanoseconds / fixture->camera_count, "camera query",
                          cases[1].nanoseconds / fixture->camera_count, has_target ? 0.5 : 0);
        bench_print_value("  casters in all cascades",
                          variants[i].caster_total / fixture->camera_count / 1000, "thousand");
    }
}

// `arena` owns `level`, and is freed. `chains` ends with nullptr.
static void measure_level(const char *name, const vc_level *level, memory_arena *arena,
                          const char *const *chains) {
    if (!level) bench_die("out of memory");
    shadow_fixture fixture = {.camera_count = level->spawn_count < MAX_CAMERA_COUNT
                                                  ? level->spawn_count
                                                  : MAX_CAMERA_COUNT};
    vc_builder builder = vc_builder_level(level);
    BENCH_OK(vc_stage_build(&builder, nullptr, &fixture.stage, &error));
    BENCH_OK(vc_query_create(fixture.stage, &fixture.query, &error));
    BENCH_OK(vc_caster_query_create(fixture.stage, &fixture.caster_query, &error));
    // The light is 53 degrees above the horizon, and not along any street or corridor.
    const float transform[16] = {0.8F,  0,    -0.6F, 0, -0.48F, 0.6F, -0.64F, 0,
                                 0.36F, 0.8F, 0.48F, 0, 0,      0,    0,      1};
    vc_entity_desc light = {.light = &(vc_light){.type = VC_LIGHT_DIRECTIONAL},
                            .transform = transform};
    BENCH_OK(vc_entity_add(fixture.stage, &light, &fixture.light, &error));
    for (uint32_t i = 0; i < fixture.camera_count; i++) {
        vc_look look = bench_make_spawn_look(&level->spawns[i]);
        BENCH_OK(vc_observer_look(&fixture.cameras[i], &look, &error));
    }
    for (; *chains; chains++) measure_chain(&fixture, arena, name, *chains);
    vc_caster_query_destroy(fixture.caster_query);
    vc_query_destroy(fixture.query);
    vc_stage_destroy(fixture.stage);
    vci_arena_free(arena);
}

void bench_run_shadows() {
    bench_print_section(
        "The casters of four cascades to 250 m, for the receivers that a camera sees");
    memory_arena school_arena = {}, city_arena = {};
    measure_level(
        "school", school_create(1, &school_arena), &school_arena,
        (const char *[]){"occlusion", "portal,occlusion", "portal", "visgroup", "octree", nullptr});
    measure_level("city", city_create(CITY_BUILDINGS, &city_arena), &city_arena,
                  (const char *[]){"occlusion", "octree,occlusion", "octree", nullptr});
}
