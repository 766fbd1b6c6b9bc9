// Implements the fixtures of fixture.h.
#include "tests/core/world/fixture.h"

#include "common/base/message.h"

#include <cglm/quat.h>

const vc_lens square_lens = {
    .projection = {[0] = 1, [5] = 1, [10] = -100.1F / 99.9F, [11] = -1, [14] = -20 / 99.9F}};

vc_stage *create_stage(const char *chain) {
    vc_stage *stage = nullptr;
    ASSERT_OK(vc_stage_create(&(vc_stage_desc){.chain = chain}, &stage, &error));
    return stage;
}

void add_rooms(vc_stage *stage, uint32_t count) {
    constexpr int MAX_ROOM_COUNT = 12;
    char names[MAX_ROOM_COUNT][16], doors[MAX_ROOM_COUNT][16];
    float points[MAX_ROOM_COUNT][12];
    vc_room rooms[MAX_ROOM_COUNT];
    vc_portal portals[MAX_ROOM_COUNT];
    for (uint32_t i = 0; i < count && i < MAX_ROOM_COUNT; i++) {
        float z = -10 * (float)(i + 1);
        snprintf(names[i], sizeof names[i], "room-%u", i);
        snprintf(doors[i], sizeof doors[i], "door-%u", i);
        memcpy(points[i], (float[12]){-1, -1, z, 1, -1, z, 1, 1, z, -1, 1, z}, sizeof points[i]);
        rooms[i] = (vc_room){.name = names[i], .box = {{-5, -5, z}, {5, 5, z + 10}}};
        portals[i] = (vc_portal){
            {names[i], names[(i + 1) % MAX_ROOM_COUNT]}, points[i], 4, .door = doors[i]};
    }
    ASSERT_OK(vc_stage_set_data(stage, VC_DATA_ROOMS, &(vc_rooms){rooms, count, portals, count - 1},
                                &error));
    ASSERT_OK(vc_stage_set_chain(stage, "portal", &error));
}

static vc_entity add_entity(vc_stage *stage, vc_entity_desc desc) {
    vc_entity entity;
    ASSERT_OK(vc_entity_add(stage, &desc, &entity, &error));
    return entity;
}

vc_entity add_box(vc_stage *stage, const float transform[16]) {
    return add_entity(stage, (vc_entity_desc){.bounds = UNIT_BOX, .transform = transform});
}

vc_entity add_camera(vc_stage *stage, const float transform[16]) {
    return add_entity(stage, (vc_entity_desc){.lens = &square_lens, .transform = transform});
}

vc_entity add_light(vc_stage *stage, vc_light light, const float transform[16]) {
    return add_entity(stage, (vc_entity_desc){.light = &light, .transform = transform});
}

vc_entity add_point_light(vc_stage *stage, float range, const float transform[16]) {
    return add_light(stage, (vc_light){.type = VC_LIGHT_POINT, .range = range}, transform);
}

void make_random_transform(uint64_t *seed, float size, float transform[16]) {
    versor rotation;
    mat4 matrix;
    for (int k = 0; k < 4; k++) rotation[k] = rng_between(seed, -1, 1);
    glm_quat_normalize(rotation);
    glm_quat_mat4(rotation, matrix);
    for (int k = 0; k < 3; k++) matrix[3][k] = rng_between(seed, -size, size);
    memcpy(transform, matrix, sizeof matrix);
}

vc_light make_random_light(uint64_t *seed, float size) {
    uint32_t choice = rng_below(seed, 16);
    vc_light light = {choice == 0  ? VC_LIGHT_DIRECTIONAL
                      : choice % 2 ? VC_LIGHT_POINT
                                   : VC_LIGHT_SPOT,
                      rng_between(seed, size / 8, size), 0};
    light.angle = rng_between(seed, 5, 120);
    return light;
}

static int compare_ids(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void append_ids(char *text, size_t size, vc_ids list) {
    size_t length = strlen(text);
    for (uint32_t i = 0; i < list.count; i++) {
        length += (size_t)snprintf(text + length, size - length, i ? " %u" : "%u", list.ids[i]);
        EXPECT(length < size, "the id list exceeds the capacity of its text buffer");
    }
}

constexpr int MAX_ID_COUNT = 1024;

const char *format_ids(vc_ids list) {
    static char texts[8][5 * MAX_ID_COUNT];
    static unsigned next;
    char *text = texts[next++ % countof(texts)];
    uint32_t sorted[MAX_ID_COUNT];
    EXPECT(list.count <= MAX_ID_COUNT, "the id list exceeds the capacity of its text buffer");
    for (uint32_t i = 0; i < list.count; i++) sorted[i] = list.ids[i];
    qsort(sorted, list.count, sizeof *sorted, compare_ids);
    text[0] = 0;
    append_ids(text, sizeof *texts, (vc_ids){sorted, list.count});
    return text;
}

const char *format_entities(vc_entities list) {
    uint32_t ids[MAX_ID_COUNT];
    for (uint32_t i = 0; i < list.count && i < MAX_ID_COUNT; i++) ids[i] = list.entities[i].id;
    return format_ids((vc_ids){ids, list.count});
}

static void record_begin(void *user, const vc_frame *frame, uint32_t eye) {
    vci_append_format(((draw_recorder *)user)->text, sizeof(draw_recorder), "%s:%u{", frame->name,
                      eye);
}

static void record_draw(void *user, const vc_frame *, const vc_batch *batch) {
    char *text = ((draw_recorder *)user)->text;
    vci_append_format(text, sizeof(draw_recorder), "%s(", batch->additive ? "+" : "");
    append_ids(text, sizeof(draw_recorder), batch->models);
    vci_append_format(text, sizeof(draw_recorder), "|");
    append_ids(text, sizeof(draw_recorder), batch->lights);
    vci_append_format(text, sizeof(draw_recorder), ")");
}

static void record_end(void *user, const vc_frame *, uint32_t) {
    vci_append_format(((draw_recorder *)user)->text, sizeof(draw_recorder), "}");
}

vc_renderer *create_recording_renderer(draw_recorder *recorder) {
    vc_backend backend = {nullptr, record_begin, record_draw, record_end, recorder};
    vc_renderer *renderer = nullptr;
    ASSERT_OK(vc_renderer_create(recorder ? &backend : nullptr, nullptr, &renderer, &error));
    return renderer;
}

const char *record_frame(vc_renderer *renderer, draw_recorder *recorder) {
    recorder->text[0] = 0;
    ASSERT_OK(vc_renderer_frame(renderer, &error));
    return recorder->text;
}

vc_view *add_view(vc_renderer *renderer, vc_view_desc desc) {
    vc_view *view = nullptr;
    ASSERT_OK(vc_view_create(renderer, &desc, &view, &error));
    return view;
}
