// Tests that lights and shadows follow vc_plugin.get_traits, and not a plugin's flags or data
// types.
#include "tests/core/world/fixture.h"

#include <viscell/bsp.h>
#include <viscell/cell.h>

static uint32_t declared_traits, query_count;

static uint32_t get_declared_traits(const void *, const vc_host *) { return declared_traits; }

static uint32_t cull_everything(const void *, const vc_pass *, uint32_t *, uint32_t) {
    query_count++;
    return 0;
}

// Rounds 0 to 7 declare each combination of traits. Round 8 is a plugin that was built before
// get_traits existed.
TEST_EACH(lights_use_only_declared_traits, 9) {
    const bool has_callback = _i < 8;
    declared_traits = has_callback ? (uint32_t)_i : UINT32_MAX;
    const uint32_t expected_traits = has_callback ? declared_traits : 0;
    const vc_plugin plugin = {.abi = VC_ABI_VERSION,
                              .size = has_callback ? sizeof(vc_plugin)
                                                   : offsetof(vc_plugin, get_depth_buffer),
                              .name = "opaque",
                              .flags = VC_PLUGIN_READS_SHAPES,
                              .reads = (const char *const[]){VC_DATA_BSP, nullptr},
                              .narrow = cull_everything,
                              .get_traits = get_declared_traits};
    vc_stage *stage = nullptr;
    ASSERT_OK(vc_stage_create(
        &(vc_stage_desc){"opaque", .plugins = (const vc_plugin *[]){&plugin, nullptr}}, &stage,
        &error));
    const vc_bsp bsp = {&(vc_bsp_node){{0, 1, 0, 0}, {~0, ~1}},
                        1,
                        (vc_bsp_leaf[]){{.cluster = 0, .area = -1}, {.cluster = -1, .area = -1}},
                        2,
                        .pvs = (uint8_t[]){1},
                        .cluster_count = 1,
                        .bounds = {{-9, -9, -9}, {9, 9, 9}}};
    ASSERT_OK(vc_stage_set_data(stage, VC_DATA_BSP, &bsp, &error));
    add_box(stage, TRANSLATION(0, 0, -3));
    const vc_entity directional = add_light(stage, (vc_light){VC_LIGHT_DIRECTIONAL}, nullptr);
    const vc_entity point = add_point_light(stage, 5, nullptr);

    vc_links *links = nullptr;
    ASSERT_OK(vc_links_create(stage, &links, &error));
    ASSERT_OK(vc_links_update(links, (vc_entity[]){directional, point}, 2, &error));
    ck_assert_str_eq(format_ids(vc_links_models(links, directional.id)),
                     expected_traits & VC_TRAIT_BLOCKS_DIRECTIONAL_LIGHT ? "" : "0");
    query_count = 0;
    ASSERT_OK(vc_links_update(links, &point, 1, &error));
    ck_assert_uint_eq(query_count, expected_traits & VC_TRAIT_EXPENSIVE_QUERIES ? 0 : 1);

    vc_query *query = nullptr;
    vc_observer observer;
    vc_ids casters;
    ASSERT_OK(vc_query_create(stage, &query, &error));
    ASSERT_OK(vc_observer_casters(&observer, stage, &(vc_shadow){point}, nullptr, &error));
    ASSERT_OK(vc_query_run(query, &observer, &casters, &error));
    ck_assert_str_eq(format_ids(casters),
                     expected_traits & VC_TRAIT_ENTITY_OCCLUDERS_ONLY ? "" : "0");
    vc_query_destroy(query);
    vc_links_destroy(links);
    vc_stage_destroy(stage);
}
