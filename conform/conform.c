// The entry points of the library: loads the plugin, runs the scheduled scenes, and collects their
// results in a report.
#include "common/base/arguments.h"
#include "conform/checks/test_run.h"
#include "conform/report.h"
#include "conform/schedule.h"

constexpr int DEFAULT_SCENE_COUNT = 64;
constexpr int DEFAULT_TIMEOUT_SECONDS = 10;

static void record_failure(full_report *full, vc_check check, const char *message) {
    vc_conform_result *result = &full->report.results[check];
    snprintf(result->message, sizeof result->message, "%s", message);
    result->ran = result->failed = true;
    full->report.failures++;
}

static void add_culling_statistics(vc_conform_culling *sum, const vc_conform_culling *part) {
    sum->entities += part->entities;
    sum->in_volume += part->in_volume;
    sum->kept += part->kept;
    sum->seen += part->seen;
    for (size_t i = 0; i < countof(sum->own); i++) {
        sum->verdicts[i] += part->verdicts[i];
        sum->own[i] += part->own[i];
    }
}

static vc_status propagate_error(const test_result *result, vc_error *error) {
    return result->error.code
               ? vci_set_error(error, result->error.code, "%s", result->error.message)
               : VC_OK;
}

// Generates and runs one scene. For each check that fails for the first time, keeps a shrunken copy
// of the scene in `full`.
static vc_status run_and_report_scene(full_report *full, const vc_conform_desc *desc,
                                      const scene_desc *scene_description, vc_error *error) {
    conform_scene *scene = vci_scene_create(&full->profile, scene_description);
    if (!scene) return vci_set_memory_error(error);
    test_job job = {desc, &full->profile, scene, desc->seconds, .run = vci_run_scene};
    test_result result;
    vci_run_child_job(&job, &result);
    vci_scene_destroy(scene);
    RETURN_IF_ERROR(propagate_error(&result, error));

    full->report.scenes++;
    full->report.queries += result.queries;
    if (scene_description->type != SCENE_OPEN ||
        (!vci_profile_reads_data(&full->profile) && !full->level.stage))
        add_culling_statistics(&full->report.culling, &result.culling);
    for (vc_check check = 0; check < VC_CHECK_COUNT; check++) {
        full->report.results[check].ran |= result.ran >> check & 1;
        if (!(result.failed >> check & 1) || full->report.results[check].failed) continue;
        job.scene = full->scenes[check] = vci_scene_create(&full->profile, scene_description);
        if (!job.scene) return vci_set_memory_error(error);
        test_result shrunken_result = result;
        vci_shrink_scene(job, full->scenes[check], check, &shrunken_result);
        record_failure(full, check, shrunken_result.messages[check]);
        if (!vci_scene_make_replay(full->scenes[check], &full->profile,
                                   &full->report.results[check]))
            return vci_set_memory_error(error);
    }
    return VC_OK;
}

// Fails VC_CHECK_EXERCISED if a pass would prove nothing about the plugin.
static void check_plugin_was_exercised(full_report *full) {
    bool has_received_data = !vci_profile_reads_data(&full->profile);
    for (scene_type type = full->level.stage ? SCENE_LEVEL : SCENE_OPEN; type <= SCENE_LEVEL;
         type++)
        has_received_data |= vci_profile_suits_scene(&full->profile, type, full->level.stage);
    char message[sizeof full->report.results->message] = "not exercised: ";
    full->report.results[VC_CHECK_EXERCISED].ran = true;
    if (!has_received_data) {
        vci_append_format(message, sizeof message, "it reads ");
        for (uint32_t i = 0; i < full->profile.data_type_count; i++)
            vci_append_format(message, sizeof message, "%s%s", i ? ", " : "",
                              full->profile.data_types[i]);
        if (full->profile.flags & VC_PLUGIN_READS_SHAPES)
            vci_append_format(message, sizeof message, "%soccluders",
                              full->profile.data_type_count ? ", " : "");
        vci_append_format(message, sizeof message, "; test it on a level that has that (--level)");
    } else if (!full->report.failures && !full->report.culling.seen) {
        vci_append_format(message, sizeof message, "the reference saw no entity from any observer");
    } else {
        return;
    }
    record_failure(full, VC_CHECK_EXERCISED, message);
}

// A hang stops the test, because each further scene would wait for the timeout again.
static bool should_stop(const full_report *full) {
    return full->report.results[VC_CHECK_HANG].failed ||
           (full->desc.stop_at_failure && full->report.failures);
}

static vc_status run_all_scenes(full_report *full, const vc_conform_desc *desc, vc_error *error) {
    test_result result;
    vci_run_child_job(&(test_job){desc, .seconds = desc->seconds, .run = vci_load_plugin_profile},
                      &result);
    full->profile = result.profile;
    snprintf(full->report.plugin, sizeof full->report.plugin, "%s",
             *result.profile.name ? result.profile.name : desc->plugin);
    if (result.error.code == VC_ERROR_DATA) { // It loaded, but requires its data.
        record_failure(full, VC_CHECK_CALLS, result.error.message);
        vci_append_format(full->report.results[VC_CHECK_CALLS].message,
                          sizeof full->report.results->message,
                          " (on an empty Stage; without its data a scheme must keep every entity)");
        return VC_OK;
    }
    RETURN_IF_ERROR(propagate_error(&result, error));
    for (vc_check check = 0; check < VC_CHECK_COUNT; check++)
        if (result.failed >> check & 1) record_failure(full, check, result.messages[check]);
    if (result.failed) return VC_OK;

    if (desc->level) {
        vc_builder builder = *desc->level;
        builder.chain = nullptr;
        RETURN_IF_ERROR(vc_stage_build(&builder, nullptr, &full->level.stage, error));
    }
    scene_schedule schedule = vci_make_scene_schedule(&full->profile, full->level.stage);
    for (uint32_t i = 0; i < desc->scenes && !should_stop(full); i++) {
        scene_desc next = vci_get_scheduled_scene(&schedule, i);
        next.seed = desc->seed;
        next.level = &full->level;
        RETURN_IF_ERROR(run_and_report_scene(full, desc, &next, error));
    }
    check_plugin_was_exercised(full);
    return VC_OK;
}

vc_status vc_conform_run(const vc_conform_desc *desc, vc_conform_report **report, vc_error *error) {
    REQUIRE_NON_NULL(error, desc, report);
    constexpr int MAX_TIMEOUT_SECONDS = 1000000;
    if (!desc->plugin || !*desc->plugin)
        return vci_set_error(error, VC_ERROR_ARGUMENT, "vc_conform_run: desc.plugin is %s",
                             desc->plugin ? "empty" : "NULL");
    if (!(desc->seconds == 0 || (desc->seconds >= 1e-3 && desc->seconds <= MAX_TIMEOUT_SECONDS)))
        return vci_set_error(
            error, VC_ERROR_ARGUMENT,
            "vc_conform_run: the timeout, desc.seconds, is %g; expected 0.001 to %d", desc->seconds,
            MAX_TIMEOUT_SECONDS);
    full_report *full = vci_allocate(nullptr, 1, sizeof *full);
    if (!full) return vci_set_memory_error(error);
#define INIT_RESULT(check, check_name, check_rule)                                                 \
    full->report.results[check] = (vc_conform_result){.name = check_name, .rule = check_rule};
    VC_CHECKS(INIT_RESULT)
    full->report.seed = desc->seed;
    full->desc = *desc;
    if (!desc->scenes) full->desc.scenes = DEFAULT_SCENE_COUNT;
    if (desc->seconds == 0) full->desc.seconds = DEFAULT_TIMEOUT_SECONDS;
    vc_status status = run_all_scenes(full, &full->desc, error);
    if (status == VC_OK) *report = &full->report;
    else vc_conform_destroy(&full->report);
    return status;
}

void vc_conform_destroy(vc_conform_report *report) {
    full_report *full = (full_report *)report;
    if (!full) return;
    for (int check = 0; check < VC_CHECK_COUNT; check++) vci_scene_destroy(full->scenes[check]);
    vci_occluder_bvh_destroy(full->level.occluders);
    vc_stage_destroy(full->level.stage);
    vci_free(nullptr, full);
}
