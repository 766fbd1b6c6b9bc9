// Tests a View's order, size filter and events against scalar arithmetic, from few to very many
// visible entities.
#include "common/geometry/vector.h"
#include "tests/core/world/fixture.h"

constexpr int SCENE_HALF_EXTENT = 100;
constexpr float MIN_SIZE = 0.02F;

// Adds unit boxes. One in eight is on a lattice, so that many distances are equal.
static vc_box *add_random_boxes(vc_stage *stage, uint32_t count) {
    vc_box *boxes = calloc(count, sizeof *boxes);
    uint64_t seed = count;
    for (uint32_t id = 0; id < count; id++) {
        for (int k = 0; k < 3; k++) {
            float coordinate = rng_between(&seed, -SCENE_HALF_EXTENT, SCENE_HALF_EXTENT);
            boxes[id].min[k] = id % 8 ? coordinate : 25 * floorf(coordinate / 25);
            boxes[id].max[k] = boxes[id].min[k] + 1;
        }
        ASSERT_OK(vc_entity_add(stage, &(vc_entity_desc){.bounds = boxes[id]}, nullptr, &error));
    }
    return boxes;
}

static void expect_order_and_size(const vc_frame *frame, vc_query *query, const vc_box *boxes) {
    const vc_observer *eye = &frame->eyes->observer;
    for (uint32_t i = 1; i < frame->models.count; i++)
        EXPECT(point_aabb_distance(dvec3_load(eye->eye), &boxes[frame->models.ids[i - 1]]) <=
                   point_aabb_distance(dvec3_load(eye->eye), &boxes[frame->models.ids[i]]) + 1e-4,
               "not front to back");
    vc_ids queried;
    uint32_t visible_count = 0;
    ASSERT_OK(vc_query_run(query, eye, &queried, &error));
    for (uint32_t i = 0; i < queried.count; i++) {
        double depth_margin =
            sqrt(3) / (2 * MIN_SIZE) - (eye->eye[2] - boxes[queried.ids[i]].max[2]);
        bool is_visible = vc_frame_shows(frame, 0, queried.ids[i]);
        EXPECT(fabs(depth_margin) < 1e-3 || is_visible == (depth_margin > 0),
               "entity %u has the wrong size test result", queried.ids[i]);
        visible_count += is_visible;
    }
    ck_assert_uint_eq(visible_count, frame->models.count);
}

// Applies the events to `tracked_visibility`, which must then match the frame.
static void expect_events(const vc_frame *frame, bool *tracked_visibility, uint32_t count) {
    const vc_entities lists[] = {frame->left, frame->entered};
    for (int entered = 0; entered < 2; entered++)
        for (uint32_t i = 0; i < lists[entered].count; i++) {
            bool *state = &tracked_visibility[lists[entered].entities[i].id];
            EXPECT(*state != entered, "an event changes nothing");
            *state = entered;
        }
    for (uint32_t id = 0; id < count; id++)
        EXPECT(tracked_visibility[id] == vc_frame_shows(frame, 0, id), "entity %u has no event",
               id);
}

TEST_EACH(view_sorts_filters_and_reports_at_any_visible_fraction, 4) {
    uint32_t count = _i ? 20000 : 210000;
    vc_stage *stage = nullptr;
    vc_query *query = nullptr;
    vc_renderer *renderer = nullptr;
    vc_simd simd = (vc_simd)_i < vc_simd_best() ? (vc_simd)_i : VC_SIMD_BEST;
    ASSERT_OK(vc_stage_create(&(vc_stage_desc){.simd = simd}, &stage, &error));
    ASSERT_OK(vc_query_create(stage, &query, &error));
    ASSERT_OK(vc_renderer_create(nullptr, nullptr, &renderer, &error));
    vc_box *boxes = add_random_boxes(stage, count);
    bool *tracked_visibility = calloc(count, sizeof *tracked_visibility);
    vc_entity camera = add_camera(stage, nullptr);
    vc_view *view =
        add_view(renderer, (vc_view_desc){"v", stage, camera, .sort = true, .min_size = MIN_SIZE});
    static const float camera_depths[] = {-88, -86, -90, 0, 1, 50, -93, -100, -85};
    for (size_t i = 0; i < countof(camera_depths); i++) {
        ASSERT_OK(vc_entity_move(stage, camera, TRANSLATION(0, 0, camera_depths[i]), &error));
        ASSERT_OK(vc_renderer_frame(renderer, &error));
        expect_order_and_size(vc_view_frame(view), query, boxes);
        expect_events(vc_view_frame(view), tracked_visibility, count);
    }
    free(tracked_visibility);
    free(boxes);
    vc_renderer_destroy(renderer);
    vc_query_destroy(query);
    vc_stage_destroy(stage);
}
