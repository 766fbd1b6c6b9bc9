// Sends each call to two Stages: one whose chain changes, and one with no chain. For any arguments,
// both must return the same status, and the chain may only remove entities from a result. It may
// remove none in a range query, or if its schemes cull only by frustum.
#include "tests/fuzz/calls.h"

#include "common/base/memory.h"
#include "common/base/random.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <viscell/viscell.h>

constexpr size_t MAX_INPUT_SIZE = 2'048;
constexpr uint32_t MAX_ENTITY_COUNT = 600;

static const char *const chains[] = {
    "octree:leaf=2", "quadtree:leaf=5,octree",    "",
    "portal",        "visgroup,absportal",        "absportal,portal,visgroup",
    "occlusion",     "octree,occlusion:shapes=1", "bsp,portal"};
// The first chains cull only by frustum.
constexpr size_t EXACT_CHAIN_COUNT = 3;

typedef struct input_cursor {
    const uint8_t *next, *end;
} input_cursor;

typedef struct call_runner {
    input_cursor input;
    vc_stage *stage;
    vc_query *query;
    vc_model *model;
    bool has_chain;
    bool is_exact; // The chain culls only by frustum.
    vc_ids result;
    bool is_range;
} call_runner;

static uint32_t read_byte(call_runner *runner) {
    return runner->input.next < runner->input.end ? *runner->input.next++ : 0;
}

static float read_float(call_runner *runner) {
    static const float extreme_values[] = {NAN,    INFINITY, -FLT_MAX, FLT_MAX,
                                           1e-40F, 1e20F,    -1e6F,    1e-3F};
    uint32_t value = read_byte(runner);
    return value < 248             ? ((float)value - 124) / 8
           : read_byte(runner) % 4 ? 0
                                   : extreme_values[value - 248];
}

static void read_floats(call_runner *runner, float *output, int count) {
    while (count--) *output++ = read_float(runner);
}

static vc_box read_box(call_runner *runner) {
    vc_box box;
    read_floats(runner, box.min, 3);
    for (int k = 0; k < 3; k++) box.max[k] = box.min[k] + fabsf(read_float(runner));
    return box;
}

static const float *read_transform(call_runner *runner, float matrix[16]) {
    for (int i = 0; i < 16; i++)
        matrix[i] = i % 4 < 3 ? read_float(runner) / (i < 12 ? 8 : 1) : (float)(i == 15);
    return matrix;
}

static vc_entity read_entity(call_runner *runner) {
    return vc_stage_entity(runner->stage,
                           read_byte(runner) * 7 % (vc_stage_id_limit(runner->stage) + 1));
}

static vc_status add_entities(call_runner *runner) {
    float matrix[16];
    uint32_t selector = read_byte(runner);
    vc_entity_desc descs[16],
        desc = {.layers = selector >> 6,
                .flags = read_byte(runner) % 4 ? VC_ENTITY_OCCLUDER : selector % 16};
    vc_light light = {.type = (vc_light_type)(selector % 3), .angle = (float)selector};
    light.range = read_float(runner);
    if (selector & 1) desc.transform = read_transform(runner, matrix);
    if (selector % 16 == 2) desc.light = &light;
    else if (selector & 4) desc.model = runner->model;
    uint32_t count = selector % 8 ? 1 : countof(descs);
    for (uint32_t i = 0; i < count; i++) {
        descs[i] = desc;
        if (!desc.model) descs[i].bounds = read_box(runner);
    }
    return vc_stage_entity_count(runner->stage) < MAX_ENTITY_COUNT
               ? vc_entity_add_many(runner->stage, descs, count, nullptr, nullptr)
               : VC_OK;
}

static vc_status set_data(call_runner *runner) {
    float points[12];
    vc_box first_box = read_box(runner), second_box = read_box(runner);
    read_floats(runner, points, 12);
    const char *door = "door";
    uint32_t selector = read_byte(runner);
    const vc_room rooms[] = {{"a", .box = first_box},
                             {"b", second_box, points, selector & 4 ? 4 : 0}};
    const vc_portal portal = {{"a", selector & 8 ? "b" : VC_OUTSIDE},
                              points,
                              3 + selector / 128,
                              selector & 16,
                              .door = door};
    const vc_group group = {"g", first_box,        selector / 4, &door,
                            1,   fabsf(points[0]), selector & 4, second_box};
    const vc_region region = {"r", first_box, &(vc_opening){points, 4, door}, 1};
    if (selector % 4 == 0)
        return vc_stage_set_data(runner->stage, VC_DATA_GROUPS, &(vc_groups){&group, 1}, nullptr);
    if (selector % 4 == 1)
        return vc_stage_set_data(runner->stage, VC_DATA_REGIONS, &(vc_regions){&region, 1},
                                 nullptr);
    return vc_stage_set_data(runner->stage, VC_DATA_ROOMS, &(vc_rooms){rooms, 2, &portal, 1},
                             nullptr);
}

static vc_status read_observer(call_runner *runner, vc_observer *observer) {
    float values[8], view[16], projection[16];
    uint32_t selector = read_byte(runner);
    read_floats(runner, values, 8);
    switch (selector % 6) {
    case 0: return vc_observer_sphere(observer, values, values[3], nullptr);
    case 1:
        return vc_observer_spot_light(observer, values, values + 3, (float)selector, values[6],
                                      nullptr);
    case 2:
        read_transform(runner, projection);
        projection[11] = selector & 8 ? -1 : 0;
        return vc_observer_camera(observer,
                                  &(vc_camera){read_transform(runner, view), projection,
                                               (vc_depth)(selector / 16 % 3),
                                               selector & 64 ? values : nullptr},
                                  nullptr);
    default:
        return vc_observer_look(observer,
                                &(vc_look){{values[0], values[1], values[2]},
                                           {values[3], values[4], values[5]},
                                           .fovy = selector / 2.0},
                                nullptr);
    }
}

static void ignore_outline(void *, vc_ink, const float *, uint32_t) {}

static vc_status run_query(call_runner *runner) {
    vc_observer observer;
    vc_explanation explanation;
    vc_status status = read_observer(runner, &observer);
    if (status != VC_OK) return status;
    if (vc_stage_commit(runner->stage, nullptr) != VC_OK) abort();
    observer.layers = read_byte(runner) % 4;
    runner->is_range = observer.sight == VC_SIGHT_NONE;
    vc_entity explained_entity = read_entity(runner);
    if (read_byte(runner) % 8 == 0 &&
        vc_query_draw(runner->query, &observer, 0, &(vc_canvas){.outline = ignore_outline},
                      nullptr) != VC_OK)
        abort();
    bool is_explained = vc_query_explain(runner->query, &observer, explained_entity.id,
                                         &explanation, nullptr) == VC_OK,
         returned = false;
    if (vc_query_run(runner->query, &observer, &runner->result, nullptr) != VC_OK) abort();
    for (uint32_t i = 0; i < runner->result.count; i++)
        returned |= runner->result.ids[i] == explained_entity.id;
    if (is_explained && explanation.visible != returned) abort();
    return VC_OK;
}

static vc_status run_next_call(call_runner *runner) {
    float matrix[16];
    uint32_t call = read_byte(runner), choice = read_byte(runner);
    vc_entity entity = read_entity(runner);
    runner->result = (vc_ids){};
    switch (call % 16) {
    case 0:
    case 1:
    case 2: return add_entities(runner);
    case 3: return vc_entity_remove(runner->stage, entity, nullptr);
    case 4: return vc_entity_move(runner->stage, entity, read_transform(runner, matrix), nullptr);
    case 5:
        return vc_entity_set_bounds(runner->stage, entity, (vc_box[]){read_box(runner)}, nullptr);
    case 6: return vc_entity_set_flags(runner->stage, entity, choice % 17, choice & 128, nullptr);
    case 7: return vc_entity_clone(runner->stage, entity, runner->stage, nullptr, nullptr);
    case 8:
        return vc_entity_set_model(runner->stage, entity, choice % 2 ? runner->model : nullptr,
                                   nullptr);
    case 9: return set_data(runner);
    case 10: return vc_door_set(runner->stage, choice % 2, choice & 2, nullptr);
    case 11:
        runner->is_exact = choice % countof(chains) < EXACT_CHAIN_COUNT;
        return vc_stage_set_chain(
            runner->stage, runner->has_chain ? chains[choice % countof(chains)] : nullptr, nullptr);
    default: return run_query(runner);
    }
}

static void compare_results(const call_runner *chained, const call_runner *plain) {
    uint8_t *returned = calloc(vc_stage_id_limit(plain->stage) + 1, 1);
    for (uint32_t i = 0; i < plain->result.count; i++)
        if (returned[plain->result.ids[i]]++) abort();
    for (uint32_t i = 0; i < chained->result.count; i++)
        if (returned[chained->result.ids[i]]-- != 1) abort();
    if ((chained->is_exact || chained->is_range) && chained->result.count != plain->result.count)
        abort();
    free(returned);
}

bool fuzz_run_calls(const uint8_t *bytes, size_t size) {
    static const float wall[] = {-9, -9, 0, 9, -9, 0, 9, 9, 0, -9, -9, 0, 9, 9, 0, -9, 9, 0};
    vc_model *model = nullptr;
    call_runner runners[2] = {};
    if (vc_model_create(&(vc_model_desc){.triangles = wall, .triangle_count = 2}, &model,
                        nullptr) != VC_OK)
        abort();
    for (call_runner *runner = runners; runner < runners + 2; runner++) {
        *runner = (call_runner){{bytes, bytes + (size < MAX_INPUT_SIZE ? size : MAX_INPUT_SIZE)},
                                .model = model,
                                .has_chain = runner == runners,
                                .is_exact = true};
        if (vc_stage_create(nullptr, &runner->stage, nullptr) != VC_OK ||
            vc_query_create(runner->stage, &runner->query, nullptr) != VC_OK)
            abort();
    }
    while (runners[0].input.next < runners[0].input.end) {
        if (run_next_call(&runners[0]) != run_next_call(&runners[1])) abort();
        compare_results(&runners[0], &runners[1]);
    }
    for (call_runner *runner = runners; runner < runners + 2; runner++) {
        vc_query_destroy(runner->query);
        vc_stage_destroy(runner->stage);
    }
    vc_model_release(model);
    return true;
}

void fuzz_seed_calls(fuzz_seed_callback *add_seed, void *user) {
    for (uint64_t seed = 1; seed <= 3; seed++) {
        uint8_t bytes[MAX_INPUT_SIZE];
        uint64_t state = seed;
        for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (uint8_t)rng_next(&state);
        add_seed(user, bytes, sizeof bytes);
    }
}
