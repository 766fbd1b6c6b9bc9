// Measures point light queries against btDbvt, and the cost of links relative to plain queries.
#include "bench/dbvt.h"
#include "bench/world.h"
#include "common/base/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

constexpr int LIGHT_COUNT = 1000;
constexpr int CAMERA_COUNT = 100;
constexpr int ROUND_COUNT = 9;

typedef struct links_fixture {
    bench_box_scene field;
    vc_stage *stage;
    vc_query *query;
    vc_links *links;
    vc_entity point_lights[LIGHT_COUNT], camera, camera_entities[CAMERA_COUNT];
    float transforms[2][LIGHT_COUNT][16], ranges[LIGHT_COUNT], x_offset;
    uint32_t *out;
    uint64_t result_count;
} links_fixture;

static links_fixture *create_fixture(bench_distribution shape, uint32_t count, uint32_t cameras) {
    links_fixture *self = bench_allocate(1, sizeof *self);
    self->field = bench_create_box_scene(shape, count, cameras);
    self->stage =
        bench_create_stage(&self->field, &(vc_stage_desc){.chain = "octree"}, false, nullptr);
    self->out = bench_allocate(count, sizeof *self->out);
    BENCH_OK(vc_query_create(self->stage, &self->query, &error));
    BENCH_OK(vc_links_create(self->stage, &self->links, &error));
    return self;
}

static void destroy_fixture(links_fixture *self) {
    vc_links_destroy(self->links);
    vc_query_destroy(self->query);
    vc_stage_destroy(self->stage);
    bench_free_box_scene(&self->field);
    free(self->out);
    free(self);
}

static uint32_t query_entity(links_fixture *self, vc_entity entity, uint32_t kinds) {
    vc_observer observer;
    vc_ids result;
    BENCH_OK(vc_entity_observer(self->stage, entity, &observer, &error));
    observer.kinds = kinds;
    BENCH_OK(vc_query_run(self->query, &observer, &result, &error));
    return result.count;
}

static void query_lights(void *state) {
    links_fixture *self = state;
    self->result_count = 0;
    for (int i = 0; i < LIGHT_COUNT; i++)
        self->result_count += query_entity(self, self->point_lights[i], VC_KIND_MODEL);
}

// The tree as inserted or as rebuilt; either may be the faster.
typedef struct dbvt_baseline {
    links_fixture *scene;
    bench_dbvt *tree;
} dbvt_baseline;

static void query_baseline(void *state) {
    const dbvt_baseline *baseline = state;
    const links_fixture *self = baseline->scene;
    for (int i = 0; i < LIGHT_COUNT; i++)
        bench_dbvt_query_sphere(baseline->tree, self->transforms[0][i] + 12, self->ranges[i],
                                self->out);
}

static void move_lights(links_fixture *self, uint32_t transform_index) {
    BENCH_OK(vc_entity_move_many(self->stage, self->point_lights,
                                 self->transforms[transform_index][0], LIGHT_COUNT, &error));
    BENCH_OK(vc_stage_commit(self->stage, &error));
}

static void move_and_query(void *state) {
    for (uint32_t transform_index = 2; transform_index--;) {
        move_lights(state, transform_index);
        query_lights(state);
    }
}

static void move_and_link(void *state) {
    links_fixture *self = state;
    for (uint32_t transform_index = 2; transform_index--;) {
        move_lights(self, transform_index);
        BENCH_OK(vc_links_update(self->links, self->point_lights, LIGHT_COUNT, &error));
    }
}

static void report_cost(const char *label, const bench_case cases[2], double runs) {
    bench_print_ratio(label, cases[0].nanoseconds / runs, "the bare query",
                      cases[1].nanoseconds / runs, 1.0 / 3);
}

// Each light alternates between two positions: a tenth of its range apart, or its own and another
// light's.
static void measure_links(links_fixture *self, const char *scene) {
    for (int jump = 0; jump < 2; jump++) {
        for (int i = 0; i < LIGHT_COUNT; i++) {
            for (int k = 0; k < 16; k++)
                self->transforms[1][i][k] = self->transforms[0][(i + jump) % LIGHT_COUNT][k];
            self->transforms[1][i][12] += self->ranges[i] / 10;
        }
        bench_case cases[] = {{move_and_link, self, 0}, {move_and_query, self, 0}};
        bench_run_interleaved(cases, 2, ROUND_COUNT, false);
        char label[96];
        snprintf(label, sizeof label, "%s, links, all %s", scene, jump ? "jump" : "drift");
        report_cost(label, cases, 2);
    }
}

static double measure_lights(bench_distribution shape, float range) {
    links_fixture *self = create_fixture(shape, 100000, 1);
    dbvt_baseline baselines[2] = {{self, bench_dbvt_create(self->field.boxes, self->field.count)},
                                  {self, bench_dbvt_create(self->field.boxes, self->field.count)}};
    bench_dbvt_optimize(baselines[1].tree);
    for (int i = 0; i < LIGHT_COUNT; i++) {
        vc_entity_info info;
        self->point_lights[i] =
            bench_add_point_light(self->stage, &self->field, range, self->transforms[0][i]);
        BENCH_OK(vc_entity_describe(self->stage, self->point_lights[i], &info, &error));
        self->ranges[i] = info.light.range;
    }
    BENCH_OK(vc_stage_commit(self->stage, &error));
    bench_case cases[] = {{query_lights, self, 0},
                          {query_baseline, baselines, 0},
                          {query_baseline, baselines + 1, 0}};
    for (int i = 0; i < 3; i++)
        bench_run_interleaved(&cases[i], 1, ROUND_COUNT, false); // Each with a warm cache.
    double baseline = fmin(cases[1].nanoseconds, cases[2].nanoseconds);
    for (int i = 0; i < 2; i++) bench_dbvt_destroy(baselines[i].tree);
    char scene[64];
    snprintf(scene, sizeof scene, "%s, %u a light", shape ? "clustered" : "uniform",
             (unsigned)(self->result_count / LIGHT_COUNT));
    bench_print_ratio(scene, cases[0].nanoseconds, "btDbvt", baseline, 0);
    measure_links(self, scene);
    destroy_fixture(self);
    return baseline / cases[0].nanoseconds;
}

void bench_run_point_lights() {
    bench_print_section("1,000 point lights against 100,000 entities");
    double product = measure_lights(BENCH_UNIFORM, 12);
    product *= measure_lights(BENCH_UNIFORM, 30);
    product *= measure_lights(BENCH_CLUSTERED, 5);
    product *= measure_lights(BENCH_CLUSTERED, 12);
    bench_print_value("geometric mean (target 15)", pow(product, 0.25), "times btDbvt");
}

static void query_cameras(void *state) {
    links_fixture *self = state;
    for (int i = 0; i < CAMERA_COUNT; i++) {
        bench_set_camera(self->stage, self->camera, &self->field.cameras[i], 0);
        BENCH_OK(vc_stage_commit(self->stage, &error));
        query_entity(self, self->camera, 0);
    }
}

static void link_cameras(void *state) {
    links_fixture *self = state;
    for (int i = 0; i < CAMERA_COUNT; i++) {
        bench_set_camera(self->stage, self->camera, &self->field.cameras[i], 0);
        BENCH_OK(vc_links_update(self->links, &self->camera, 1, &error));
    }
}

static void move_cameras(links_fixture *self) {
    self->x_offset = 0.2F - self->x_offset;
    for (int i = 0; i < CAMERA_COUNT; i++)
        bench_set_camera(self->stage, self->camera_entities[i], &self->field.cameras[i],
                         self->x_offset);
    BENCH_OK(vc_stage_commit(self->stage, &error));
}

static void query_all_cameras(void *state) {
    links_fixture *self = state;
    move_cameras(self);
    for (int i = 0; i < CAMERA_COUNT; i++) query_entity(self, self->camera_entities[i], 0);
}

static void link_all_cameras(void *state) {
    links_fixture *self = state;
    move_cameras(self);
    BENCH_OK(vc_links_update(self->links, self->camera_entities, CAMERA_COUNT, &error));
}

static void measure_many_cameras() {
    links_fixture *self = create_fixture(BENCH_UNIFORM, 100000, CAMERA_COUNT);
    for (int i = 0; i < CAMERA_COUNT; i++)
        self->camera_entities[i] = bench_add_camera(self->stage, self->field.cameras);
    bench_case cases[] = {{link_all_cameras, self, 0}, {query_all_cameras, self, 0}};
    bench_run_interleaved(cases, 2, ROUND_COUNT, false);
    report_cost("100000 uniform, 100 cameras at once", cases, CAMERA_COUNT);
    destroy_fixture(self);
}

void bench_run_camera_links() {
    bench_print_section("A camera's links, both ways: it jumps, and sees from 0.5% to 50%");
    for (uint32_t count = 1000; count <= 1000000; count *= 10)
        for (bench_distribution shape = BENCH_UNIFORM; shape <= BENCH_CLUSTERED; shape++) {
            links_fixture *self = create_fixture(shape, count, CAMERA_COUNT);
            self->camera = bench_add_camera(self->stage, self->field.cameras);
            bench_case cases[] = {{link_cameras, self, 0}, {query_cameras, self, 0}};
            bench_run_interleaved(cases, 2, ROUND_COUNT, false);
            char label[64];
            snprintf(label, sizeof label, "%u %s", count, shape ? "clustered" : "uniform");
            report_cost(label, cases, CAMERA_COUNT);
            destroy_fixture(self);
        }
    measure_many_cameras();
}
