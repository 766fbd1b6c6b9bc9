// Invalid arguments to each public function of libviscell-level and libviscell-conform.
#include "tests/support/null_arguments.h"

#include <viscell/bake.h>
#include <viscell/conform.h>
#include <viscell/replay.h>

TEST(level_calls_reject_null_arguments) {
    EXPECT_NULL_ERRORS(vc_level_load, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_level_read_file, REQUIRED,
                       REQUIRED_CALLBACK(void (*)(void *user, const void *bytes, size_t size)),
                       nullptr, &error);
    EXPECT_NULL_ERRORS(vc_level_list_maps, REQUIRED,
                       REQUIRED_CALLBACK(void (*)(void *user, const char *name)), nullptr, &error);
    EXPECT_NULL_ERRORS(vc_camera_line_parse, REQUIRED, 1, 1, nullptr, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_camera_line_apply, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_camera_line_write, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_level_write, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_stage_record, REQUIRED, REQUIRED, 1, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_level_bake, REQUIRED, nullptr, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_level_save, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_level_check_save, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_level_trace_leak, REQUIRED, REQUIRED, REQUIRED, REQUIRED, &error);
    EXPECT_NULL_ERRORS(vc_conform_run, REQUIRED, REQUIRED, &error);
}

TEST(level_calls_without_status_treat_null_as_empty) {
    vc_level_destroy(nullptr);
    ck_assert(!vc_level_find(nullptr, nullptr));
    vc_camera_line_destroy(nullptr);
    ck_assert_uint_eq(vc_level_check_sources(nullptr, nullptr, nullptr), VC_SOURCE_NONE);
    vc_leak_release(nullptr);
    vc_conform_destroy(nullptr);
    vc_conform_write(nullptr, 1, nullptr);
}

TEST(level_calls_reject_null_arrays) {
    const vc_level_entity entity = {.triangle_count = 2};
    const struct {
        vc_level level;
        const char *message;
    } cases[] = {{{.entity_count = 3}, "level->entities is NULL, but its count is 3"},
                 {{.door_count = 1}, "level->doors is NULL"},
                 {{.doors = (const char *[1]){}, .door_count = 1}, "level->doors[0] is NULL"},
                 {{.data = &(vc_level_data){}, .data_count = 1}, "level->data[0].kind is NULL"},
                 {{.entities = &entity, .entity_count = 1}, "entity 0: triangles is NULL"}};
    for (size_t i = 0; i < countof(cases); i++) {
        const vc_level *level = &cases[i].level;
        const vc_builder builder = vc_builder_level(level);
        const char *message = cases[i].message;
        const float point[3] = {};
        ASSERT_FAILS(VC_ERROR_ARGUMENT, message,
                     vc_stage_build(&builder, nullptr, &(vc_stage *){}, &error));
        ASSERT_FAILS(VC_ERROR_ARGUMENT, message, vc_level_write(level, stdout, &error));
        ASSERT_FAILS(VC_ERROR_ARGUMENT, message,
                     vc_level_bake(level, nullptr, &(vc_level *){}, &error));
        ASSERT_FAILS(VC_ERROR_ARGUMENT, message,
                     vc_level_trace_leak(level, point, point, &(vc_leak){}, &error));
    }
}
