// Tests links: both directions of the relation, lights, and random edit sequences against a dense
// matrix.
#include "tests/core/world/fixture.h"

static vc_links *create_links(vc_stage *stage) {
    vc_links *links = nullptr;
    ASSERT_OK(vc_links_create(stage, &links, &error));
    return links;
}

static const char *format_observers(const vc_links *links, vc_entity entity, uint32_t kinds) {
    uint32_t ids[64];
    return format_ids((vc_ids){ids, vc_links_observers(links, entity.id, kinds, ids, 64)});
}

static const char *format_models(const vc_links *links, vc_entity observer) {
    return format_ids(vc_links_models(links, observer.id));
}

TEST(links_are_bidirectional_and_independent_per_camera) {
    vc_stage *stage = create_stage("octree");
    vc_entity ahead = add_box(stage, TRANSLATION(0, 0, -10)),
              behind = add_box(stage, TRANSLATION(0, 0, 10));
    vc_entity point_light = add_point_light(stage, 3, TRANSLATION(0, 2, -10));
    vc_entity cameras[] = {add_camera(stage, nullptr), add_camera(stage, HALF_TURN(0, 0, -20))};
    vc_links *links = create_links(stage);
    ASSERT_OK(vc_links_update(links, cameras, 2, &error));
    ck_assert_str_eq(format_models(links, cameras[0]), "0");
    ck_assert_str_eq(format_models(links, cameras[1]), "0 1");
    ck_assert_str_eq(format_ids(vc_links_lights(links, cameras[0].id)), "2");
    ck_assert_str_eq(format_models(links, point_light), "0");
    ck_assert_str_eq(format_observers(links, ahead, VC_KIND_CAMERA), "3 4");
    ck_assert_str_eq(format_observers(links, ahead, VC_KIND_LIGHT), "2");
    ck_assert_str_eq(format_observers(links, behind, VC_KIND_CAMERA | VC_KIND_LIGHT), "4");

    ASSERT_OK(vc_entity_move(stage, cameras[0], HALF_TURN(0, 0, 0), &error));
    ASSERT_OK(vc_links_update(links, cameras, 1, &error));
    ck_assert_str_eq(format_models(links, cameras[0]), "1");
    ck_assert_str_eq(format_models(links, cameras[1]), "0 1");
    ck_assert_str_eq(format_models(links, point_light), "0");
    vc_links_forget(links, cameras[1]);
    ck_assert_str_eq(format_observers(links, ahead, VC_KIND_CAMERA | VC_KIND_LIGHT), "");

    ASSERT_FAILS(VC_ERROR_ARGUMENT, "not a camera or a light",
                 vc_links_update(links, &ahead, 1, &error));
    vc_stage_destroy(stage);
    ck_assert_str_eq(format_models(links, cameras[0]), "");
    ASSERT_FAILS(VC_ERROR_STATE, "destroyed", vc_links_update(links, cameras, 1, &error));
    vc_links_destroy(links);
}

TEST(links_exclude_lights_whose_volume_is_outside_view) {
    vc_stage *stage = create_stage(nullptr);
    // Its bounds overlap the view, but its sphere does not.
    add_point_light(stage, 3, TRANSLATION(15, 0, -10));
    add_point_light(stage, 3, TRANSLATION(14, 0, -10));
    vc_light spot = {VC_LIGHT_SPOT, 20, 10};
    const float parallel_to_frustum_side[16] = {1,  0, -1, 0, 0,  1, 0,   0,
                                                -1, 0, 1,  0, 15, 0, -10, 1};
    add_light(stage, spot, parallel_to_frustum_side);
    add_light(stage, spot, TRANSLATION(15, 0, -10));
    add_light(stage, (vc_light){.type = VC_LIGHT_DIRECTIONAL}, TRANSLATION(0, 0, 50));
    vc_entity camera = add_camera(stage, nullptr);
    vc_links *links = create_links(stage);
    ASSERT_OK(vc_links_update(links, &camera, 1, &error));
    ck_assert_str_eq(format_ids(vc_links_lights(links, camera.id)), "1 3 4");
    vc_links_destroy(links);
    vc_stage_destroy(stage);
}

TEST(light_is_blocked_by_wall_and_closed_door) {
    vc_stage *stage = create_stage(nullptr);
    add_rooms(stage, 2);
    add_box(stage, TRANSLATION(4, 0, -8));
    add_box(stage, TRANSLATION(0, 0, -13));
    add_box(stage, TRANSLATION(4, 0, -11));
    vc_entity lights[] = {
        add_point_light(stage, 20, TRANSLATION(0, 0, -5)),
        add_light(stage, (vc_light){VC_LIGHT_SPOT, 20, 70}, TRANSLATION(0, 0, -5))};
    vc_links *links = create_links(stage);
    for (int open = 0; open < 2; open++) {
        ASSERT_OK(vc_door_set_named(stage, "door-0", open, &error));
        ASSERT_OK(vc_links_update(links, lights, 2, &error));
        ck_assert_str_eq(format_models(links, lights[0]), open ? "0 1" : "0");
        ck_assert_str_eq(format_models(links, lights[1]), open ? "0 1" : "0");
    }
    vc_links_destroy(links);
    vc_stage_destroy(stage);
}

TEST(group_distance_culls_for_camera_but_not_for_light) {
    vc_stage *stage = create_stage(nullptr);
    vc_group group = {.name = "bed", .box = {{-2, -2, -22}, {2, 2, -18}}, .distance = 5};
    ASSERT_OK(vc_stage_set_data(stage, VC_DATA_GROUPS, &(vc_groups){&group, 1}, &error));
    ASSERT_OK(vc_stage_set_chain(stage, "visgroup", &error));
    vc_entity grouped_box = add_box(stage, TRANSLATION(0, 0, -20));
    vc_entity light_and_camera[] = {add_point_light(stage, 30, nullptr),
                                    add_camera(stage, nullptr)};
    vc_links *links = create_links(stage);
    ASSERT_OK(vc_links_update(links, light_and_camera, 2, &error));
    ck_assert_str_eq(format_observers(links, grouped_box, VC_KIND_CAMERA | VC_KIND_LIGHT), "1");
    vc_links_destroy(links);
    vc_stage_destroy(stage);
}

// The reference: a dense matrix of which observer is linked to which entity.
constexpr int ENTITY_COUNT = 240;
constexpr int CAMERA_COUNT = 44;
constexpr int LIGHT_COUNT = 50;

typedef struct reference_links {
    vc_stage *stage;
    vc_query *query;
    vc_links *links;
    vc_entity entities[ENTITY_COUNT]; // By id: cameras, then lights, then models.
    bool linked[ENTITY_COUNT][ENTITY_COUNT], is_requested[ENTITY_COUNT];
} reference_links;

static void add_random_entity(reference_links *self, uint32_t id, uint64_t *seed) {
    float transform[16];
    make_random_transform(seed, 20, transform);
    self->entities[id] = id < CAMERA_COUNT ? add_camera(self->stage, transform)
                         : id < CAMERA_COUNT + LIGHT_COUNT
                             ? add_light(self->stage, make_random_light(seed, 25), transform)
                             : add_box(self->stage, transform);
    EXPECT(self->entities[id].id == id, "the id was not used again");
}

static void update_reference(reference_links *self, uint32_t id) {
    vc_observer observer;
    vc_ids result;
    ASSERT_OK(vc_entity_observer(self->stage, self->entities[id], &observer, &error));
    observer.kinds = VC_KIND_MODEL;
    ASSERT_OK(vc_query_run(self->query, &observer, &result, &error));
    memset(self->linked[id], 0, ENTITY_COUNT);
    for (uint32_t i = 0; i < result.count; i++) self->linked[id][result.ids[i]] = true;
    vc_ids lights = vc_links_lights(self->links, id);
    for (uint32_t i = 0; i < lights.count; i++) {
        self->linked[id][lights.ids[i]] = true;
        update_reference(self, lights.ids[i]);
    }
}

static void expect_links_match(reference_links *self, bool check_forward_lists) {
    for (uint32_t id = 0; id < CAMERA_COUNT + LIGHT_COUNT; id++) {
        bool is_retained = self->is_requested[id];
        for (uint32_t camera = 0; camera < CAMERA_COUNT; camera++)
            is_retained |= self->linked[camera][id];
        if (!is_retained) memset(self->linked[id], 0, ENTITY_COUNT);
    }
    for (uint32_t id = 0; id < ENTITY_COUNT; id++) {
        uint32_t ids[ENTITY_COUNT], expected_seen_count = 0, expected_observer_count = 0;
        for (uint32_t other = 0; other < ENTITY_COUNT; other++) {
            expected_seen_count += self->linked[id][other];
            expected_observer_count += self->linked[other][id];
        }
        uint32_t count = vc_links_observers(self->links, id, UINT32_MAX, ids, ENTITY_COUNT);
        EXPECT(count == expected_observer_count, "%u has %u observers, not %u", id, count,
               expected_observer_count);
        while (count--)
            EXPECT(self->linked[ids[count]][id] && vc_links_has(self->links, ids[count], id),
                   "%u has a wrong observer", id);
        if (!check_forward_lists) continue;
        vc_ids result = vc_links_models(self->links, id);
        EXPECT(result.count + vc_links_lights(self->links, id).count == expected_seen_count,
               "%u lists wrongly", id);
        while (result.count--) EXPECT(self->linked[id][result.ids[result.count]], "a wrong model");
    }
}

TEST_EACH(links_match_reference_after_random_edits, 3) {
    uint64_t seed = (uint64_t)_i;
    vc_pool *pool = nullptr;
    ASSERT_OK(vc_pool_create((uint32_t)_i + 1, nullptr, &pool, &error));
    reference_links *self = calloc(1, sizeof *self);
    ASSERT_OK(vc_stage_create(&(vc_stage_desc){.chain = "octree", .jobs = vc_pool_jobs(pool)},
                              &self->stage, &error));
    ASSERT_OK(vc_query_create(self->stage, &self->query, &error));
    self->links = create_links(self->stage);
    for (uint32_t id = 0; id < ENTITY_COUNT; id++) add_random_entity(self, id, &seed);
    for (int step = 0; step < 250; step++) {
        uint32_t id = rng_below(&seed, step % 2 ? ENTITY_COUNT : CAMERA_COUNT + LIGHT_COUNT);
        if (step % 2) {
            ASSERT_OK(vc_entity_remove(self->stage, self->entities[id], &error));
            for (uint32_t other = 0; other < ENTITY_COUNT; other++)
                self->linked[id][other] = self->linked[other][id] = false;
            self->is_requested[id] = false;
            add_random_entity(self, id, &seed);
        } else if (rng_below(&seed, 4) == 0) {
            vc_links_forget(self->links, self->entities[id]);
            self->is_requested[id] = false;
        } else {
            uint32_t count = step % 50 ? 2 : CAMERA_COUNT,
                     first = id % (CAMERA_COUNT + LIGHT_COUNT - count);
            ASSERT_OK(vc_links_update(self->links, self->entities + first, count, &error));
            for (id = first; id < first + count; id++) {
                update_reference(self, id);
                self->is_requested[id] = true;
            }
        }
        expect_links_match(self, step % 3 == 0);
    }
    vc_links_destroy(self->links);
    vc_query_destroy(self->query);
    vc_stage_destroy(self->stage);
    vc_pool_destroy(pool);
    free(self);
}
