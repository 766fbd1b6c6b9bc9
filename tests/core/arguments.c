// Invalid arguments to each public function of libviscell.
#include "tests/support/null_arguments.h"

#include <viscell/inspect.h>
#include <viscell/world.h>

TEST(core_calls_reject_null_arguments) {
    EXPECT_NULL_ERRORS(vc_stage_create, nullptr, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_stage_commit, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_stage_set_chain, REQUIRED, nullptr, &error);
    EXPECT_NULL_ERRORS(vc_stage_set_data, REQUIRED, REQUIRED, nullptr, &error);
    EXPECT_NULL_ERRORS(vc_door_add, REQUIRED, REQUIRED, nullptr, &error);
    EXPECT_NULL_ERRORS(vc_door_find, REQUIRED, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_door_set, REQUIRED, 1, true, &error);
    EXPECT_NULL_ERRORS(vc_door_set_named, REQUIRED, REQUIRED, true, &error);
    EXPECT_NULL_ERRORS(vc_stage_build, REQUIRED, nullptr, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_pool_create, 1, nullptr, REQUIRED, &error);
}

TEST(entity_calls_reject_null_arguments) {
    EXPECT_NULL_ERRORS(vc_entity_add, REQUIRED, REQUIRED, nullptr, &error);
    EXPECT_NULL_ERRORS(vc_entity_add_many, REQUIRED, REQUIRED, 1, nullptr, &error);
    EXPECT_NULL_ERRORS(vc_entity_remove, REQUIRED, (vc_entity){}, &error);
    EXPECT_NULL_ERRORS(vc_entity_clone, REQUIRED, (vc_entity){}, REQUIRED, nullptr, &error);
    EXPECT_NULL_ERRORS(vc_entity_transfer, REQUIRED, (vc_entity){}, REQUIRED, nullptr, &error);
    EXPECT_NULL_ERRORS(vc_entity_move, REQUIRED, (vc_entity){}, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_entity_move_many, REQUIRED, REQUIRED, REQUIRED, 1, &error);
    EXPECT_NULL_ERRORS(vc_entity_set_bounds, REQUIRED, (vc_entity){}, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_entity_set_bounds_many, REQUIRED, REQUIRED, REQUIRED, 1, &error);
    EXPECT_NULL_ERRORS(vc_entity_set_flags, REQUIRED, (vc_entity){}, 1, true, &error);
    EXPECT_NULL_ERRORS(vc_entity_show, REQUIRED, (vc_entity){}, true, &error);
    EXPECT_NULL_ERRORS(vc_entity_set_layers, REQUIRED, (vc_entity){}, 1, &error);
    EXPECT_NULL_ERRORS(vc_entity_set_user, REQUIRED, (vc_entity){}, 1, &error);
    EXPECT_NULL_ERRORS(vc_entity_set_model, REQUIRED, (vc_entity){}, nullptr, &error);
    EXPECT_NULL_ERRORS(vc_entity_set_light, REQUIRED, (vc_entity){}, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_entity_set_lens, REQUIRED, (vc_entity){}, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_entity_describe, REQUIRED, (vc_entity){}, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_entity_observer, REQUIRED, (vc_entity){}, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_model_create, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_model_create_from_mesh, REQUIRED, REQUIRED, &error);
}

TEST(query_calls_reject_null_arguments) {
    EXPECT_NULL_ERRORS(vc_observer_camera, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_observer_look, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_observer_sphere, REQUIRED, REQUIRED, 1, &error);
    EXPECT_NULL_ERRORS(vc_observer_box, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_observer_point_light, REQUIRED, REQUIRED, 1, &error);
    EXPECT_NULL_ERRORS(vc_observer_spot_light, REQUIRED, REQUIRED, REQUIRED, 1, 1, &error);
    EXPECT_NULL_ERRORS(vc_query_create, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_query_run, REQUIRED, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_query_run_any, REQUIRED, REQUIRED, 1, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_query_explain, REQUIRED, REQUIRED, 1, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_query_verdicts, REQUIRED, REQUIRED, 1, nullptr, nullptr, &error);
    EXPECT_NULL_ERRORS(vc_query_read_depth_buffer, REQUIRED, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_query_draw, REQUIRED, REQUIRED, 1, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_stage_list_plugins, REQUIRED,
                       REQUIRED_CALLBACK(void (*)(void *user, const vc_plugin_report *plugin)),
                       nullptr, &error);
}

TEST(room_calls_reject_null_arguments) {
    EXPECT_NULL_ERRORS(vc_room_add, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_room_set, REQUIRED, REQUIRED, 1, &error);
    EXPECT_NULL_ERRORS(vc_room_move, REQUIRED, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_room_move_many, REQUIRED, REQUIRED, 1, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_room_remove, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_portal_add, REQUIRED, REQUIRED, nullptr, &error);
    EXPECT_NULL_ERRORS(vc_portal_find, REQUIRED, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_portal_set, REQUIRED, 1, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_portal_move, REQUIRED, 1, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_portal_remove, REQUIRED, 1, &error);
    EXPECT_NULL_ERRORS(vc_group_add, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_group_set, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_group_move, REQUIRED, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_group_remove, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_region_add, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_region_set, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_region_move, REQUIRED, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_region_remove, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_stage_doubt_rooms, REQUIRED,
                       REQUIRED_CALLBACK(void (*)(void *user, const vc_doubt *doubt)), nullptr,
                       &error);
}

TEST(world_calls_reject_null_arguments) {
    EXPECT_NULL_ERRORS(vc_links_create, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_links_update, REQUIRED, REQUIRED, 1, &error);
    EXPECT_NULL_ERRORS(vc_observer_casters, REQUIRED, REQUIRED, REQUIRED, nullptr, &error);
    EXPECT_NULL_ERRORS(vc_stream_create, REQUIRED, nullptr, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_stream_update, REQUIRED, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_renderer_create, nullptr, nullptr, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_renderer_frame, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_view_create, REQUIRED, REQUIRED, nullptr, &error);
    EXPECT_NULL_ERRORS(vc_view_set, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_view_depend, REQUIRED, REQUIRED, (vc_entity){}, &error);
    EXPECT_NULL_ERRORS(vc_caster_query_create, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_caster_query_run, REQUIRED, REQUIRED, nullptr, (vc_ids){}, nullptr,
                       REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_frame_find_casters, REQUIRED, REQUIRED, nullptr, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_frame_casters, REQUIRED, REQUIRED, REQUIRED, &error);
}

TEST(graphics_calls_reject_null_arguments) {
    EXPECT_NULL_ERRORS(vc_graphics_start, nullptr, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_graphics_submit, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_graphics_send, REQUIRED, REQUIRED_CALLBACK(void (*)(void *data)),
                       REQUIRED, 1, &error);
    EXPECT_NULL_ERRORS(vc_graphics_run, REQUIRED, REQUIRED_CALLBACK(vc_graphics_hook *), nullptr,
                       &error);
    EXPECT_NULL_ERRORS(vc_graphics_flush, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_graphics_poll, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_remote_attach, REQUIRED, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_remote_detach, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_remote_add, REQUIRED, REQUIRED, nullptr, &error);
    EXPECT_NULL_ERRORS(vc_remote_remove, REQUIRED, (vc_entity){}, &error);
    EXPECT_NULL_ERRORS(vc_remote_clone, REQUIRED, (vc_entity){}, REQUIRED, nullptr, &error);
    EXPECT_NULL_ERRORS(vc_remote_transfer, REQUIRED, (vc_entity){}, REQUIRED, nullptr, &error);
    EXPECT_NULL_ERRORS(vc_remote_move, REQUIRED, (vc_entity){}, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_remote_move_many, REQUIRED, REQUIRED, REQUIRED, 1, &error);
    EXPECT_NULL_ERRORS(vc_remote_teleport, REQUIRED, (vc_entity){}, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_remote_set_bounds, REQUIRED, (vc_entity){}, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_remote_set_flags, REQUIRED, (vc_entity){}, 1, true, &error);
    EXPECT_NULL_ERRORS(vc_remote_set_layers, REQUIRED, (vc_entity){}, 1, &error);
    EXPECT_NULL_ERRORS(vc_remote_set_user, REQUIRED, (vc_entity){}, 1, &error);
    EXPECT_NULL_ERRORS(vc_remote_set_model, REQUIRED, (vc_entity){}, nullptr, &error);
    EXPECT_NULL_ERRORS(vc_remote_set_light, REQUIRED, (vc_entity){}, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_remote_set_lens, REQUIRED, (vc_entity){}, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_remote_set_door, REQUIRED, REQUIRED, true, &error);
    EXPECT_NULL_ERRORS(vc_remote_stream, REQUIRED, (vc_entity){}, nullptr, &error);
    EXPECT_NULL_ERRORS(vc_remote_places, REQUIRED, REQUIRED, &error);
}

TEST(core_calls_without_status_treat_null_as_empty) {
    vc_stage_destroy(nullptr);
    ck_assert_uint_eq(vc_stage_up(nullptr), VC_AXIS_DEFAULT);
    ck_assert(!vc_stage_allocator(nullptr).resize);
    ck_assert_str_eq(vc_stage_chain(nullptr), "");
    ck_assert(!vc_stage_data(nullptr, nullptr));
    ck_assert(!vc_stage_data_kind(nullptr, 1));
    ck_assert(!vc_door_count(nullptr));
    ck_assert(!vc_door_name(nullptr, 1));
    ck_assert(vc_door_is_open(nullptr, 1));
    vc_pool_destroy(nullptr);
    ck_assert(!vc_pool_jobs(nullptr).run);
    vc_jobs_run(nullptr, nullptr, nullptr, 1);
    ck_assert(!vc_entity_exists(nullptr, (vc_entity){}));
    ck_assert(!vc_stage_entity(nullptr, 1).generation);
    ck_assert(!vc_stage_user(nullptr, 1));
    ck_assert(!vc_stage_entity_count(nullptr));
    ck_assert(!vc_stage_id_limit(nullptr));
    ck_assert(!vc_model_retain(nullptr));
    vc_model_release(nullptr);
    ck_assert(!vc_model_describe(nullptr));
    ck_assert(!vc_model_get_opaque_triangle_count(nullptr));
    ck_assert(!vc_model_fits_bounds(nullptr, nullptr));
    vc_query_destroy(nullptr);
    vc_query_set_timing(nullptr, true);
    ck_assert(!vc_query_counters(nullptr, nullptr));
    ck_assert(!vc_scheme_count(nullptr));
    ck_assert(!vc_scheme_plugin(nullptr, 1));
    ck_assert(!vc_scheme_cell_limit(nullptr, 1));
    ck_assert(!vc_scheme_cell(nullptr, 1, 1, nullptr));
    ck_assert(!vc_scheme_content(nullptr, 1, 1, nullptr));
    ck_assert_uint_eq(vc_scheme_next_entity(nullptr, 1, 1, nullptr), VC_NONE);
    ck_assert_uint_eq(vc_scheme_cell_of(nullptr, 1, 1), VC_NONE);
    ck_assert(!vc_scheme_accepts(nullptr, 1, 1, 1));
    vc_caster_query_destroy(nullptr);
    vc_links_destroy(nullptr);
    vc_links_forget(nullptr, (vc_entity){});
    ck_assert(!vc_links_models(nullptr, 1).count);
    ck_assert(!vc_links_lights(nullptr, 1).count);
    ck_assert(!vc_links_observers(nullptr, 1, 1, nullptr, 1));
    ck_assert(!vc_links_has(nullptr, 1, 1));
    vc_cube_face_view(nullptr, 1, nullptr);
    vc_stream_destroy(nullptr);
    vc_renderer_destroy(nullptr);
    vc_view_destroy(nullptr);
    ck_assert(!vc_view_describe(nullptr));
    vc_view_undepend(nullptr, nullptr);
    ck_assert(!vc_view_frame(nullptr));
    ck_assert(!vc_frame_lights_of(nullptr, 1).count);
    ck_assert(!vc_frame_shows(nullptr, 1, 1));
    vc_graphics_stop(nullptr);
    vc_graphics_cancel(nullptr);
    ck_assert(!vc_remote_exists(nullptr, (vc_entity){}));
}

static void ignore_outline(void *, vc_ink, const float *, uint32_t) {}

// Expects each way of running `query` to fail with `status` and `message`.
static void expect_query_errors(vc_query *query, const vc_observer *observer, vc_status status,
                                const char *message) {
    vc_ids visible;
    vc_explanation explanation;
    const vc_canvas canvas = {ignore_outline};
    ASSERT_FAILS(status, message, vc_query_run(query, observer, &visible, &error));
    ASSERT_FAILS(status, message, vc_query_run_any(query, observer, 1, &visible, &error));
    ASSERT_FAILS(status, message, vc_query_explain(query, observer, 0, &explanation, &error));
    ASSERT_FAILS(status, message, vc_query_verdicts(query, observer, 0, nullptr, nullptr, &error));
    ASSERT_FAILS(status, message, vc_query_draw(query, observer, 0, &canvas, &error));
}

TEST_EACH(query_rejects_zeroed_observer, 2) {
    vc_stage *stage;
    vc_query *query;
    vc_observer observer;
    ASSERT_OK(
        vc_stage_create(&(vc_stage_desc){.chain = _i ? "occlusion" : nullptr}, &stage, &error));
    ASSERT_OK(vc_query_create(stage, &query, &error));
    ASSERT_OK(vc_observer_look(&observer, &(vc_look){.target = {0, 0, -1}}, &error));
    ASSERT_OK(vc_query_run(query, &observer, &(vc_ids){}, &error));
    expect_query_errors(query, &(vc_observer){}, VC_ERROR_CAMERA, "was not made by");
    expect_query_errors(query, &(vc_observer){.layers = 1, .ignore_distance = true},
                        VC_ERROR_CAMERA, "was not made by");
    vc_query_destroy(query);
    vc_stage_destroy(stage);
}

TEST(objects_report_destroyed_stage) {
    const float position[3] = {};
    vc_stage *stage;
    vc_query *query;
    vc_stream *stream;
    vc_links *links;
    vc_renderer *renderer;
    vc_view *view;
    vc_entity camera, light;
    vc_observer observer;
    const vc_lens lens = {.projection = {1, [5] = 1, [10] = -1, -1, [14] = -0.2F}};
    ASSERT_OK(vc_stage_create(nullptr, &stage, &error));
    ASSERT_OK(vc_entity_add(stage, &(vc_entity_desc){.lens = &lens}, &camera, &error));
    ASSERT_OK(
        vc_entity_add(stage, &(vc_entity_desc){.light = &(vc_light){.range = 5}}, &light, &error));
    ASSERT_OK(vc_query_create(stage, &query, &error));
    ASSERT_OK(vc_stream_create(stage, nullptr, &stream, &error));
    ASSERT_OK(vc_links_create(stage, &links, &error));
    ASSERT_OK(vc_links_update(links, &camera, 1, &error));
    ASSERT_OK(vc_renderer_create(nullptr, nullptr, &renderer, &error));
    ASSERT_OK(
        vc_view_create(renderer, &(vc_view_desc){.stage = stage, .camera = camera}, &view, &error));
    ASSERT_OK(vc_renderer_frame(renderer, &error));
    ASSERT_OK(vc_observer_point_light(&observer, position, 1, &error));
    ASSERT_OK(vc_query_run(query, &observer, &(vc_ids){}, &error));
    const vc_frame *frame = vc_view_frame(view);
    ck_assert(vc_links_has(links, camera.id, light.id));
    vc_stage_destroy(stage);

    expect_query_errors(query, &observer, VC_ERROR_STATE, "destroyed");
    ASSERT_FAILS(VC_ERROR_STATE, "destroyed",
                 vc_query_run_any(query, nullptr, 0, &(vc_ids){}, &error));
    ck_assert_uint_eq(vc_query_counters(query, (vc_counters[VC_MAX_SCHEMES]){}), 0);
    ASSERT_FAILS(VC_ERROR_STATE, "destroyed",
                 vc_stream_update(stream, position, &(vc_streaming){}, &error));
    ASSERT_FAILS(VC_ERROR_STATE, "destroyed", vc_links_update(links, &camera, 1, &error));
    ASSERT_FAILS(VC_ERROR_STATE, "destroyed",
                 vc_frame_casters(frame, &(vc_shadow){light}, &(vc_ids){}, &error));
    vc_links_forget(links, camera);
    ck_assert(!vc_links_has(links, camera.id, light.id));
    ck_assert_uint_eq(vc_links_lights(links, camera.id).count, 0);
    vc_renderer_destroy(renderer);
    vc_links_destroy(links);
    vc_stream_destroy(stream);
    vc_query_destroy(query);
}
