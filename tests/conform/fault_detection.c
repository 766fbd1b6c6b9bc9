// Tests that the conformance test passes a correct plugin, and detects each fault with the check
// that is meant for it.
#include "tests/conform/broken.h"
#include "tests/conform/report.h"

static vc_conform_report *run_linked_plugin(const vc_plugin *plugin, vc_conform_desc desc) {
    const vc_plugin *plugins[] = {plugin, nullptr};
    desc.plugin = plugin->name;
    desc.plugins = plugins;
    return run_conformance_test(desc);
}

static const broken_plugin *find_broken_plugin(const char *name) {
    const broken_plugin *broken = broken_plugins;
    while (strcmp(broken->name, name) != 0) broken++;
    return broken;
}

static vc_conform_report *run_broken_plugin(const char *name, uint64_t seed) {
    vc_plugin plugin = make_broken_plugin(find_broken_plugin(name));
    return run_linked_plugin(&plugin, (vc_conform_desc){.seed = seed, .scenes = 3});
}

static const char *format_report(const vc_conform_report *report, vc_conform_format format) {
    static char text[1 << 14];
    FILE *file = fmemopen(text, sizeof text, "w");
    vc_conform_write(report, format, file);
    fclose(file);
    return text;
}

TEST(correct_plugin_conforms) {
    vc_conform_report *report = run_linked_plugin(&correct_plugin, (vc_conform_desc){.scenes = 6});
    EXPECT_REPORT(report, !report->failures && report->scenes == 6);
    EXPECT_REPORT(report, report->culling.seen > report->culling.in_volume * 95 / 100);
    vc_conform_destroy(report);
}

static bool is_detectable(const broken_plugin *broken) {
    if (broken->expected_check == VC_CHECK_SIMD) return vc_simd_best() != VC_SIMD_BASE;
    // Their malloc has no statistics.
    return !SANITIZED || strcmp(broken->expected_message, "malloc") != 0;
}

TEST_EACH(broken_plugin_fails_expected_check, BROKEN_PLUGIN_COUNT) {
    const broken_plugin *broken = &broken_plugins[_i];
    if (!is_detectable(broken)) return;
    vc_plugin plugin = make_broken_plugin(broken);
    vc_conform_desc desc = {.scenes = 3,
                            .seconds = broken->expected_check == VC_CHECK_HANG ? 2 : 0};
    vc_conform_report *report = run_linked_plugin(&plugin, desc);
    const vc_conform_result *result = &report->results[broken->expected_check];
    EXPECT_REPORT(report, result->failed && strstr(result->message, broken->expected_message));
    EXPECT_REPORT(report, broken->expected_check == VC_CHECK_CRASH ||
                              !report->results[VC_CHECK_CRASH].failed);
    vc_conform_destroy(report);
}

// These take long under a sanitizer, and run no code that the other tests do not.
TEST_EACH(mutant_plugin_fails_lost_check, SANITIZED ? 0 : MUTANT_COUNT) {
    vc_stage *stage = nullptr;
    ASSERT_OK(vc_stage_create(&(vc_stage_desc){.chain = mutants[_i].shipped_name}, &stage, &error));
    vc_plugin plugin = make_mutant_plugin(&mutants[_i], vc_scheme_plugin(stage, 0));
    vc_conform_report *report =
        run_linked_plugin(&plugin, (vc_conform_desc){.stop_at_failure = true});
    EXPECT_REPORT(report, report->results[VC_CHECK_LOST].failed);
    vc_conform_destroy(report);
    vc_stage_destroy(stage);
}

static const vc_plugin *visgroup;

static void ignore_invalidation(const vc_change *, const vc_box *) {}

static bool update_without_invalidation(void *self, const vc_change *change) {
    return visgroup->retake(self,
                            &(vc_change){.groups = change->groups, .disturb = ignore_invalidation});
}

TEST(plugin_fails_when_data_update_invalidates_nothing) {
    vc_stage *stage = nullptr;
    ASSERT_OK(vc_stage_create(&(vc_stage_desc){.chain = "visgroup"}, &stage, &error));
    visgroup = vc_scheme_plugin(stage, 0);
    vc_plugin plugin = *visgroup;
    plugin.retake = update_without_invalidation;
    vc_conform_report *report =
        run_linked_plugin(&plugin, (vc_conform_desc){.stop_at_failure = true});
    EXPECT_REPORT(report, report->results[VC_CHECK_LOST].failed ||
                              report->results[VC_CHECK_PLACEMENT].failed);
    vc_conform_destroy(report);
    vc_stage_destroy(stage);
}

static void classify_all_partly_visible(const void *, const vc_pass *, const uint32_t *,
                                        uint32_t count, uint8_t *verdicts) {
    memset(verdicts, VC_PARTLY_VISIBLE, count);
}

TEST(report_notes_plugin_that_culls_nothing) {
    vc_plugin lazy = {VC_PLUGIN_HEAD, .name = "lazy", .verdicts = classify_all_partly_visible};
    lazy.reads = (const char *const[]){VC_DATA_ROOMS, nullptr};
    vc_conform_report *report = run_linked_plugin(&lazy, (vc_conform_desc){.scenes = 6});
    EXPECT_REPORT(report, !report->failures && report->culling.seen < report->culling.kept * 3 / 4);
    EXPECT_REPORT(report, strstr(format_report(report, VC_CONFORM_TEXT), "always says \"partly\""));
    vc_conform_destroy(report);
}

TEST(plugin_fails_exercised_check_without_its_data) {
    vc_plugin plugin = correct_plugin;
    plugin.reads = (const char *const[]){"acme.zones/1", nullptr};
    vc_conform_report *report = run_linked_plugin(&plugin, (vc_conform_desc){.scenes = 1});
    const char *message = report->results[VC_CHECK_EXERCISED].message;
    EXPECT_REPORT(report,
                  report->failures == 1 && strstr(message, "not exercised: it reads acme.zones/1"));
    vc_conform_destroy(report);
}

TEST(seed_determines_report) {
    vc_conform_report *reports[] = {run_broken_plugin("tests-centers", 7),
                                    run_broken_plugin("tests-centers", 7),
                                    run_broken_plugin("tests-centers", 8)};
    EXPECT(!memcmp(&reports[0]->culling, &reports[1]->culling, sizeof reports[0]->culling),
           "seed 7 differs");
    EXPECT(memcmp(&reports[0]->culling, &reports[2]->culling, sizeof reports[0]->culling),
           "seed 8 is the same");
    EXPECT_REPORT(reports[0], strstr(format_report(reports[0], VC_CONFORM_TEXT), "seed 7"));
    for (size_t i = 0; i < countof(reports); i++) vc_conform_destroy(reports[i]);
}

TEST(report_escapes_plugin_message_in_tap_and_junit) {
    vc_conform_report *report = run_broken_plugin("refuses-points", 0);
    EXPECT_REPORT(report, strstr(format_report(report, VC_CONFORM_TAP), "not ok 3 - calls"));
    EXPECT_REPORT(report, strstr(format_report(report, VC_CONFORM_TAP),
                                 "\n# refuses-points: <flat> & \"odd\" boxes\n"));
    EXPECT_REPORT(report, strstr(format_report(report, VC_CONFORM_JUNIT),
                                 "&#60;flat&#62; &#38; &#34;odd&#34; boxes\">"));
    vc_conform_destroy(report);
}

static vc_status fail_to_write_level(const struct vc_level *, FILE *, vc_error *error) {
    if (error) *error = (vc_error){.code = VC_ERROR_MEMORY, .message = "injected failure"};
    return VC_ERROR_MEMORY;
}

TEST(report_includes_error_when_level_writer_fails) {
    vc_plugin plugin = make_broken_plugin(find_broken_plugin("too-high"));
    vc_conform_report *report = run_linked_plugin(
        &plugin, (vc_conform_desc){.scenes = 1, .write_level = fail_to_write_level});
    EXPECT_REPORT(report, strstr(format_report(report, VC_CONFORM_TEXT),
                                 "cannot write the level: injected failure"));
    vc_conform_destroy(report);
}

TEST(conform_run_detects_fault_in_process) {
    vc_plugin plugin = make_broken_plugin(find_broken_plugin("too-high"));
    vc_conform_report *report =
        run_linked_plugin(&plugin, (vc_conform_desc){.scenes = 1, .in_process = true});
    EXPECT_REPORT(report, report->results[VC_CHECK_PLACEMENT].failed &&
                              !report->results[VC_CHECK_CRASH].ran);
    vc_conform_destroy(report);
}

TEST(conform_run_rejects_invalid_desc) {
    vc_conform_report *report = nullptr;
    ASSERT_FAILS(VC_ERROR_UNKNOWN, "octree",
                 vc_conform_run(&(vc_conform_desc){.plugin = "octre"}, &report, &error));
    ASSERT_FAILS(VC_ERROR_ARGUMENT, "one plugin",
                 vc_conform_run(&(vc_conform_desc){.plugin = "bsp,octree"}, &report, &error));
    ASSERT_FAILS(VC_ERROR_ARGUMENT, "desc.plugin is NULL",
                 vc_conform_run(&(vc_conform_desc){}, &report, &error));
    ASSERT_FAILS(VC_ERROR_ARGUMENT, "desc.seconds, is -1",
                 vc_conform_run(&(vc_conform_desc){"octree", .seconds = -1}, &report, &error));
    EXPECT(!report, "there is a report");
}
