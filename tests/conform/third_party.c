// The conformance test on a level with a third party's data: it passes a correct voxel plugin, and
// fails each single-fault variant with default options.
#include "tests/conform/report.h"
#include "tests/conform/voxel.h"

#include <stdcountof.h>

static const voxel_level_desc levels[] = {
    {1, {32, 16, 32}, 16, {0, 0, 0}, 1, .layers = 1},
    {2, {32, 12, 24}, 12, {-300, 20, 75}, 0.5F, .layers = 4, .has_number_list = true},
    {3, {24, 24, 24}, 14, {-200, -200, -200}, 16, .layers = 3, .is_two_sided = true},
};

static vc_conform_report *run_voxel_plugin(voxel_fault fault, const voxel_level_desc *level,
                                           vc_conform_desc desc) {
    char plugin[32];
    snprintf(plugin, sizeof plugin, "voxel:fault=%d", (int)fault);
    vc_builder builder = make_voxel_level_builder(level);
    desc.plugin = plugin;
    desc.plugins = (const vc_plugin *[]){&voxel_plugin, nullptr};
    desc.level = &builder;
    return run_conformance_test(desc);
}

TEST_EACH(voxel_plugin_conforms_without_a_fault, SANITIZED ? 2 : 12) {
    voxel_level_desc level = levels[(size_t)_i % countof(levels)];
    level.seed += 100 * (uint64_t)_i;
    vc_conform_desc desc = {.seed = (uint64_t)_i, .scenes = SANITIZED ? 3 : 6};
    vc_conform_report *report = run_voxel_plugin(FAULT_NONE, &level, desc);
    EXPECT_REPORT(report, !report->failures && report->scenes == desc.scenes);
    EXPECT_REPORT(report, report->culling.own[VC_INVISIBLE] > 0);
    vc_conform_destroy(report);
}

// Under a sanitizer, only the last few run: the others use no other code of the library.
TEST_EACH(voxel_plugin_fails_with_a_single_fault, SANITIZED ? 5 : VOXEL_FAULT_COUNT - 1) {
    voxel_fault fault = (voxel_fault)(VOXEL_FAULT_COUNT - 1 - _i);
    bool is_update_fault = fault >= FAULT_UPDATE_KEEPS_CONNECTIVITY;
    vc_conform_report *report =
        run_voxel_plugin(fault, &levels[_i % 2], (vc_conform_desc){.stop_at_failure = true});
    const vc_conform_result *lost = &report->results[VC_CHECK_LOST];
    EXPECT_REPORT(report, lost->failed);
    EXPECT_REPORT(report,
                  strstr(lost->message, is_update_fault ? VOXEL_DATA_KIND : "line of sight"));
    vc_conform_destroy(report);
}

static vc_status create_without_validation(const vc_host *host, const vc_setting *settings,
                                           void **self) {
    vc_status status = voxel_plugin.create(host, settings, self);
    if (status == VC_ERROR_DATA) _Exit(1);
    return status;
}

TEST(mutated_data_fails_no_check_if_a_new_scheme_dies_on_it) {
    vc_plugin plugin = voxel_plugin;
    plugin.create = create_without_validation;
    vc_builder builder = make_voxel_level_builder(&levels[0]);
    vc_conform_report *report = run_conformance_test(
        (vc_conform_desc){"voxel", .plugins = (const vc_plugin *[]){&plugin, nullptr},
                          .level = &builder, .scenes = 6});
    EXPECT_REPORT(report, !report->failures);
    vc_conform_destroy(report);
}
