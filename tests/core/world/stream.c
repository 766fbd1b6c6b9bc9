// Tests streaming, directly and through the render thread.
#include "tests/core/world/fixture.h"

#include "common/base/message.h"

static const char *format_cells(vc_places list) {
    static char text[256];
    text[0] = 0;
    for (uint32_t i = 0; i < list.count; i++)
        vci_append_format(text, sizeof text, "%s%s%s", i ? " " : "", list.places[i].name,
                          list.places[i].visible ? "*" : "");
    return text;
}

static vc_stage *create_closed_rooms(uint32_t count) {
    vc_stage *stage = create_stage(nullptr);
    add_rooms(stage, count);
    for (uint32_t door = 0; door < vc_door_count(stage); door++)
        ASSERT_OK(vc_door_set(stage, door, false, &error));
    return stage;
}

static vc_streaming update_at(vc_stream *stream, float z) {
    vc_streaming streaming;
    ASSERT_OK(vc_stream_update(stream, (float[3]){0, 0, z}, &streaming, &error));
    return streaming;
}

TEST(stream_loads_visible_and_nearby_rooms_nearest_first) {
    vc_stage *stage = create_closed_rooms(6);
    vc_stream *stream = nullptr;
    ASSERT_OK(vc_stream_create(stage, &(vc_stream_desc){.lead = 2}, &stream, &error));
    ck_assert_str_eq(format_cells(update_at(stream, -24).load), "room-2*");
    ASSERT_OK(vc_door_set_named(stage, "door-3", true, &error));
    ck_assert_str_eq(format_cells(update_at(stream, -29).load), "room-3 room-4");
    ASSERT_OK(vc_door_set_named(stage, "door-1", true, &error));
    vc_streaming state = update_at(stream, -29);
    ck_assert_str_eq(format_cells(state.loaded), "room-2* room-3 room-1* room-4");
    ck_assert_str_eq(format_cells(state.absent), "room-0 room-5");
    ck_assert_float_eq_tol(state.loaded.places[2].distance, 9, 1e-3F);
    state = update_at(stream, -55);
    ck_assert_str_eq(format_cells(state.unload), "room-4 room-3 room-2 room-1");

    ASSERT_OK(vc_stage_set_chain(stage, "octree", &error));
    state = update_at(stream, -5);
    ck_assert(!state.loaded.count && !state.absent.count && !state.unload.count);
    ASSERT_FAILS(VC_ERROR_ARGUMENT, "finite",
                 vc_stream_update(stream, (float[3]){NAN}, &state, &error));
    vc_stage_destroy(stage);
    vc_stream_destroy(stream);
}

TEST(stream_has_no_events_while_position_oscillates) {
    vc_stage *stage = create_closed_rooms(6);
    vc_stream *stream = nullptr;
    ASSERT_OK(vc_stream_create(stage, nullptr, &stream, &error));
    uint32_t unload_count = 0;
    for (int step = 2; step < 110; step++) {
        float z = -0.5F * (float)step;
        for (int oscillation = 0; oscillation < 6; oscillation++) {
            vc_streaming state = update_at(stream, z - (oscillation % 2 ? 3 : 0));
            unload_count += state.unload.count;
            EXPECT(oscillation < 2 || state.load.count + state.unload.count == 0, "flicker at %g",
                   z);
        }
    }
    ck_assert_uint_ge(unload_count, 3);
    vc_stream_destroy(stream);
    vc_stage_destroy(stage);
}

TEST(default_prefetch_distance_depends_on_cell_width) {
    vc_stage *stage = create_stage(nullptr);
    const vc_room corridors[] = {{"near", .box = {{0, 0, -100}, {4, 3, 0}}},
                                 {"next", .box = {{4, 0, -100}, {8, 3, 0}}},
                                 {"far", .box = {{8, 0, -100}, {12, 3, 0}}}};
    ASSERT_OK(
        vc_stage_set_data(stage, VC_DATA_ROOMS, &(vc_rooms){corridors, .room_count = 3}, &error));
    ASSERT_OK(vc_stage_set_chain(stage, "portal", &error));
    vc_stream *stream = nullptr;
    vc_streaming state;
    ASSERT_OK(vc_stream_create(stage, nullptr, &stream, &error));
    ASSERT_OK(vc_stream_update(stream, (float[3]){3, 1, -50}, &state, &error));
    ck_assert_str_eq(format_cells(state.loaded), "near* next");
    vc_stream_destroy(stream);
    vc_stage_destroy(stage);
}

TEST(stream_update_fails_with_uncommitted_edits) {
    vc_stage *stage = create_closed_rooms(2);
    vc_stream *stream = nullptr;
    vc_streaming state;
    ASSERT_OK(vc_stream_create(stage, &(vc_stream_desc){.lead = 1}, &stream, &error));
    add_box(stage, nullptr);
    ASSERT_FAILS(VC_ERROR_STATE, "commit",
                 vc_stream_update(stream, (float[3]){0, 0, -5}, &state, &error));
    ASSERT_OK(vc_stage_commit(stage, &error));
    ck_assert_str_eq(format_cells(update_at(stream, -5).load), "room-0*");
    vc_stream_destroy(stream);
    vc_stage_destroy(stage);
}

TEST(stream_loads_group_before_its_draw_distance) {
    vc_stage *stage = create_stage(nullptr);
    vc_group group = {.name = "bed", .box = {{-2, -2, -104}, {2, 2, -100}}, .distance = 30};
    ASSERT_OK(vc_stage_set_data(stage, VC_DATA_GROUPS, &(vc_groups){&group, 1}, &error));
    ASSERT_OK(vc_stage_set_chain(stage, "octree,visgroup", &error));
    vc_stream *stream = nullptr;
    ASSERT_OK(vc_stream_create(stage, &(vc_stream_desc){.lead = 5}, &stream, &error));
    ck_assert_str_eq(format_cells(update_at(stream, -64).loaded), "");
    ck_assert_str_eq(format_cells(update_at(stream, -66).loaded), "bed");
    ck_assert_str_eq(format_cells(update_at(stream, -71).loaded), "bed*");
    vc_stream_destroy(stream);
    vc_stage_destroy(stage);
}

TEST(remote_stream_reports_net_changes_since_last_call) {
    vc_stage *stage = create_closed_rooms(4);
    vc_entity camera = add_camera(stage, TRANSLATION(0, 0, -5));
    vc_graphics *graphics = nullptr;
    vc_remote *remote = nullptr;
    ASSERT_OK(vc_graphics_start(&(vc_graphics_desc){.on_demand = true}, &graphics, &error));
    ASSERT_OK(vc_remote_attach(graphics, stage, &remote, &error));
    ASSERT_OK(vc_remote_stream(remote, camera, &(vc_stream_desc){.lead = 1}, &error));
    ASSERT_OK(vc_graphics_flush(graphics, &error));
    vc_streaming state;
    ASSERT_OK(vc_remote_places(remote, &state, &error));
    ck_assert_str_eq(format_cells(state.load), "room-0*");
    for (int tick = 1; tick < 4; tick++) {
        ASSERT_OK(vc_remote_move(remote, camera, TRANSLATION(0, 0, -5 - 10 * (float)tick), &error));
        ASSERT_OK(vc_graphics_submit(graphics, &error));
        ASSERT_OK(vc_graphics_flush(graphics, &error));
    }
    ASSERT_OK(vc_remote_places(remote, &state, &error));
    ck_assert_str_eq(format_cells(state.load), "room-3*");
    ck_assert_str_eq(format_cells(state.unload), "room-0");
    vc_graphics_stop(graphics);
    vc_stage_destroy(stage);
}
