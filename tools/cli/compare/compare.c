// `viscell compare`: runs each applicable scheme and chain on a level, and recommends one.
#include "tools/cli/compare/comparison.h"
#include "tools/cli/subcommand.h"
#include "tools/common/output.h"

constexpr int DEFAULT_POSE_COUNT = 48;
enum { KEY_JSON = 0x100, KEY_MAP, KEY_CELLS, KEY_POSES, KEY_SEED, KEY_SAVE, KEY_NO_BAKE };

typedef struct compare_arguments {
    vc_level_desc level;
    const char *cameras_path, *map_path, *saved_cameras_path;
    name_table chains;
    char all_chains[4096]; // the same chains, separated by spaces
    uint32_t pose_count;
    uint64_t seed;
    bool prints_json, skips_bake;
} compare_arguments;

static void write_generated_cameras(FILE *file, const compare_arguments *arguments,
                                    const scene_stats *stats) {
    uint32_t door_count = vc_door_count(stats->stage);
    const char **closed_doors = allocate_zeroed(door_count, sizeof *closed_doors);
    uint64_t rng_state = arguments->seed;
    for (uint32_t i = 0; i < arguments->pose_count; i++) {
        viewer_pose pose = choose_check_pose(stats, i, &rng_state);
        vc_camera_line line = {.look.z_near = get_near_distance(stats),
                               .layers = choose_pose_layers(stats, i, &rng_state),
                               .closed = closed_doors};
        dvec3_store(line.look.eye, pose.eye);
        dvec3_store(
            line.look.target,
            dvec3_add_scaled(pose.eye, pose.forward, stats->unit_length + dvec3_length(pose.eye)));
        dvec3_store(line.look.up, compose_vector(stats->axes, 0, 0, 1));
        for (uint32_t door = 0; door < door_count; door++)
            if (should_close_door(i, &rng_state))
                closed_doors[line.closed_count++] = vc_door_name(stats->stage, door);
        CHECK_OR_EXIT(vc_camera_line_write(&line, file, &error));
    }
    free(closed_doors);
}

// The cameras are written as a camera file and parsed again, so that a saved file reproduces the
// run exactly.
static camera_list generate_cameras(const compare_arguments *arguments, const vc_level *level,
                                    const scene_stats *stats) {
    output_file output;
    open_output(&output);
    write_generated_cameras(output.stream, arguments, stats);
    FILE *reader = fflush(output.stream) == 0 ? fmemopen(output.bytes, output.size, "r") : nullptr;
    if (!reader) exit_with_error("out of memory");
    camera_list cameras = read_camera_list(
        (camera_file){.stream = reader, .name = "generated cameras", .up = level->up});
    if (arguments->saved_cameras_path) commit_output(&output, arguments->saved_cameras_path);
    else discard_output(&output);
    return cameras;
}

static error_t parse_option(int key, char *argument, struct argp_state *state) {
    compare_arguments *arguments = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &arguments->level;
        state->child_inputs[1] = &arguments->cameras_path;
        break;
    case KEY_JSON: arguments->prints_json = true; break;
    case KEY_NO_BAKE: arguments->skips_bake = true; break;
    case KEY_MAP: arguments->map_path = argument; break;
    case KEY_CELLS:
        add_chain(&arguments->chains, argument);
        vci_append_format(arguments->all_chains, sizeof arguments->all_chains, "%s ", argument);
        break;
    case KEY_POSES:
        arguments->pose_count = (uint32_t)parse_integer(state, "--poses", argument, 1, 100000);
        break;
    case KEY_SEED: arguments->seed = parse_integer(state, "--seed", argument, 0, UINT64_MAX); break;
    case KEY_SAVE: arguments->saved_cameras_path = argument; break;
    case ARGP_KEY_SUCCESS:
        if (arguments->cameras_path && arguments->saved_cameras_path)
            argp_error(
                state,
                "--save-cameras saves generated cameras, so it cannot be used with --cameras");
        break;
    default: return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_option options[] = {
    {"json", KEY_JSON, nullptr, 0, "Print JSON instead of the table", 0},
    {"map", KEY_MAP, "PNG", 0, "Draw the map from above for each chain, at the first camera", 0},
    {"cells", KEY_CELLS, "CHAIN", 0, "Compare only this chain; it may be given many times", 0},
    {"no-bake", KEY_NO_BAKE, nullptr, 0, "Do not bake a level that has occluders and no cells", 0},
    {"poses", KEY_POSES, "N", 0, "How many cameras to pick without --cameras (48)", 0},
    {"seed", KEY_SEED, "N", 0, "Pick other cameras", 0},
    {"save-cameras", KEY_SAVE, "FILE", 0, "Write the picked cameras, for query and explain", 0},
    {}};

static const struct argp argp = {
    .options = options,
    .parser = parse_option,
    .args_doc = "[LEVEL]",
    .doc = "Compare every scheme and useful chain that fits a level, and name the one to use.\v"
           "For each chain: the time per query, the entities and triangles kept, and the entities "
           "that rays see but the chain culled. The exit status is 1 if every chain misses "
           "something, or "
           "one given with --cells does. " LEVEL_HELP " Without one, the bundled school is used.",
    .children = (const struct argp_child[]){
        {.argp = &optional_level_argp}, {.argp = &optional_cameras_argp}, {}}};

static int run_subcommand(int argc, char **argv) {
    compare_arguments arguments = {.level.art = true, .pose_count = DEFAULT_POSE_COUNT, .seed = 1};
    argp_parse(&argp, argc, argv, 0, nullptr, &arguments);
    vc_level *loaded = open_level(&arguments.level);
    camera_list cameras = {};
    if (arguments.cameras_path)
        cameras = read_camera_list(open_camera_file(arguments.cameras_path, loaded->up));
    if (arguments.cameras_path && !cameras.count)
        exit_with_error("%s: the file contains no camera", arguments.cameras_path);
    reserve_output(arguments.saved_cameras_path);
    reserve_output(arguments.map_path);
    const char *chains = *arguments.all_chains ? arguments.all_chains : nullptr;
    vc_level *baked =
        arguments.skips_bake ? nullptr : bake_if_unbaked(loaded, arguments.level.path, chains);
    const vc_level *level = baked ? baked : loaded;
    chain_comparison comparison = {
        .level = level, .unbaked_level = loaded, .path = arguments.level.path};

    vc_stage *stage = open_stage(level, comparison.path, "", (vc_jobs){});
    scene_stats stats = compute_scene_stats(level, stage);
    comparison.has_occluders = stats.has_occluders || vc_level_find(level, VC_DATA_BSP);
    comparison.cameras =
        arguments.cameras_path ? cameras : generate_cameras(&arguments, level, &stats);
    bool has_explicit_chains = arguments.chains.list.count;
    if (!has_explicit_chains) add_applicable_chains(&arguments.chains, &stats, level->chain);
    release_scene_stats(&stats);
    vc_stage_destroy(stage);

    find_reference_visibility(&comparison);
    run_comparison(&comparison, &arguments.chains, has_explicit_chains);
    if (!comparison.results.count)
        exit_with_error("no plugin fits the level; \"viscell plugins\" lists those found");
    if (arguments.prints_json) print_json(&comparison);
    else print_table(&comparison);
    if (arguments.map_path) write_map_image(&comparison, arguments.map_path);

    bool has_failed = !find_best_chain(&comparison);
    for (uint32_t i = 0; i < comparison.results.count; i++)
        has_failed |= has_explicit_chains && comparison.results.items[i].missed_count;
    release_comparison(&comparison);
    vci_name_table_free(&arguments.chains, &default_allocator);
    vc_level_destroy(baked);
    vc_level_destroy(loaded);
    return has_failed ? EXIT_CHECK_FAILED : EXIT_SUCCESS;
}

DEFINE_SUBCOMMAND(compare) = {
    "compare", "Compare the schemes on a level, and name the chain to use", run_subcommand};
