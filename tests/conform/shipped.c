// Every shipped plugin conforms. With VC_STATIC_PLUGIN, they are the linked-in ones.
#include "tests/conform/report.h"

#ifdef VC_STATIC_PLUGIN
#include "packaging/shipped_plugins.h"
#define PLUGINS vc_shipped_plugins
#else
#define PLUGINS nullptr
#endif

static const struct {
    const char *plugin;
    bool culls_by_occlusion; // It culls entities inside the observer's volume.
} shipped[] = {
    {"octree", false},
    {"octree:leaf=8", false},
    {"quadtree:leaf=8", false},
    {"quadtree", false},
    {"bsp", true},
    {"portal", true},
    {"visgroup", true},
    {"absportal", true},
    {"occlusion", true},
    {"occlusion:shapes=1", true},
};

// Builds that are slow, or that only repeat the main one, ask for fewer.
static uint32_t get_scene_count() {
    const char *requested = getenv("VISCELL_TEST_SCENES");
    return requested ? (uint32_t)strtoul(requested, nullptr, 10) : SANITIZED ? 8 : 32;
}

// The core culls a lone root too, which gives at most one verdict in each query.
static bool culls_cells(const vc_conform_report *report) {
    const uint64_t *verdicts = report->culling.verdicts;
    uint64_t count =
        verdicts[VC_INVISIBLE] + verdicts[VC_PARTLY_VISIBLE] + verdicts[VC_FULLY_VISIBLE];
    return count > report->queries && verdicts[VC_INVISIBLE] > 0;
}

static bool culls_hidden_entities(const vc_conform_report *report) {
    return report->culling.kept < report->culling.in_volume * 9 / 10;
}

TEST_EACH(shipped_plugin_conforms_and_culls, countof(shipped)) {
    vc_conform_report *report = run_conformance_test(
        (vc_conform_desc){shipped[_i].plugin, .plugins = PLUGINS, .scenes = get_scene_count()});
    EXPECT_REPORT(report, !report->failures && report->scenes == get_scene_count());
    EXPECT_REPORT(report, shipped[_i].culls_by_occlusion ? culls_hidden_entities(report)
                                                         : culls_cells(report));
    vc_conform_destroy(report);
}

TEST_EACH(plugin_without_callbacks_conforms_but_does_not_cull, 2) {
    vc_plugin plugin = {VC_PLUGIN_HEAD, .name = "empty"};
    plugin.reads = (const char *const[]){_i ? VC_DATA_ROOMS : nullptr, nullptr};
    vc_conform_report *report = run_conformance_test((vc_conform_desc){
        "empty", .plugins = (const vc_plugin *[]){&plugin, nullptr}, .scenes = 6});
    EXPECT_REPORT(report, !report->failures && report->culling.in_volume > 0);
    EXPECT_REPORT(report, !culls_cells(report) && !culls_hidden_entities(report));
    vc_conform_destroy(report);
}

// An undrawn wall in a grid of boxes, some of which are frustum-only and some undrawn.
static vc_status add_flagged_entities(const void *, vc_stage *stage, vc_error *error) {
    static const float WALL[] = {-30, -30, 0, 30, -30, 0, 0, 30, 0};
    static const uint32_t FLAGS[] = {0, VC_ENTITY_FRUSTUM_ONLY, VC_ENTITY_UNDRAWN};
    vc_entity_desc wall = {.flags = VC_ENTITY_OCCLUDER | VC_ENTITY_TWO_SIDED | VC_ENTITY_UNDRAWN};
    vc_status status = vc_model_create(&(vc_model_desc){.triangles = WALL, .triangle_count = 1},
                                       &wall.model, error);
    if (status == VC_OK) status = vc_entity_add(stage, &wall, nullptr, error);
    vc_model_release(wall.model);
    for (int i = 0; status == VC_OK && i < 64; i++) {
        const int column = i % 8, row = i / 8;
        const float x = (float)(5 * column - 18), z = (float)(5 * row - 18);
        const vc_entity_desc box = {.bounds = {{x, -2, z}, {x + 2, 2, z + 2}},
                                    .flags = FLAGS[i % 3]};
        status = vc_entity_add(stage, &box, nullptr, error);
    }
    return status;
}

TEST_EACH(shipped_plugin_conforms_on_level_with_undrawn_and_frustum_only_entities, 2) {
    vc_conform_report *report = run_conformance_test(
        (vc_conform_desc){_i ? "occlusion" : "octree", .plugins = PLUGINS,
                          .level = &(vc_builder){add_flagged_entities}, .scenes = 4});
    EXPECT_REPORT(report, !report->failures && report->culling.seen > 0);
    vc_conform_destroy(report);
}
