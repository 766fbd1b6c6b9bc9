// `viscell info`: prints a summary of a level's contents, and warnings about likely errors in it.
#include "tools/cli/subcommand.h"
#include "tools/common/chains.h"
#include "tools/common/level_loading.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>
#include <viscell/bake.h>

enum { KEY_LEAK = 0x100 };

typedef struct info_arguments {
    vc_level_desc level;
    bool has_leak;
    float leak_endpoints[2][3];
} info_arguments;

// Warnings are collected, without duplicates, and printed after the summary.
typedef struct warning_list {
    name_table messages;
    vc_logger logger;
} warning_list;

static void record_warning(void *user, vc_log_level level, const char *message) {
    warning_list *warnings = user;
    if (level == VC_LOG_WARNING &&
        vci_name_table_insert(&warnings->messages, &default_allocator, message) == VC_NONE)
        exit_with_error("out of memory");
}

PRINTF_FORMAT(2, 3) static void print_row(const char *label, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    printf("%-11s ", label);
    write_sanitized(stdout, format, arguments);
    putchar('\n');
    va_end(arguments);
}

static void print_list_row(const char *label, const char *const *items, uint32_t count,
                           uint32_t max_count) {
    printf("%-11s", label);
    for (uint32_t i = 0; i < count && i < max_count; i++) print_sanitized(" %s", items[i]);
    if (count > max_count) printf(" and %u more", count - max_count);
    putchar('\n');
}

static void print_entities(const vc_level *level, const scene_stats *stats) {
    uint64_t triangle_count = 0, occluder_triangle_count = 0;
    uint32_t occluder_count = 0, movable_count = 0;
    for (uint32_t id = 0; id < level->entity_count; id++) {
        const vc_level_entity *entity = &level->entities[id];
        bool occludes = entity->flags & VC_ENTITY_OCCLUDER;
        triangle_count += entity->triangle_count;
        occluder_triangle_count += occludes ? entity->triangle_count : 0;
        occluder_count += occludes;
        movable_count += entity->movable;
    }
    print_row("entities", "%u, of which %u occlude and %u are movable", level->entity_count,
              occluder_count, movable_count);
    print_row("triangles", "%" PRIu64 ", of which %" PRIu64 " occlude", triangle_count,
              occluder_triangle_count);
    const float *min = stats->bounds.min, *max = stats->bounds.max;
    print_row("bounds", "%g,%g,%g to %g,%g,%g; %c is up", min[0], min[1], min[2], max[0], max[1],
              max[2], "xyz"[stats->axes.up]);
}

static void print_rooms(const vc_rooms *rooms) {
    name_table names = {};
    for (uint32_t i = 0; i < rooms->room_count; i++)
        if (vci_name_table_insert(&names, &default_allocator, rooms->rooms[i].name) == VC_NONE)
            exit_with_error("out of memory");
    print_row("rooms", "%u, with %u portal%s", names.list.count, rooms->portal_count,
              rooms->portal_count == 1 ? "" : "s");
    vci_name_table_free(&names, &default_allocator);
}

static void print_bsp(const vc_bsp *bsp, warning_list *warnings) {
    print_row("tree", "%u nodes, %u leaves, %u areas", bsp->node_count, bsp->leaf_count,
              bsp->area_count);
    if (!bsp->pvs) {
        record_warning(warnings, VC_LOG_WARNING,
                       "there is no PVS, so bsp culls little; \"viscell bake\" makes one");
        return;
    }
    uint64_t visible_pair_count = 0, count = bsp->cluster_count;
    for (uint64_t i = 0; i < count * ((count + 7) / 8); i++)
        visible_pair_count += (uint64_t)__builtin_popcount(bsp->pvs[i]);
    print_row("PVS", "%u clusters; each sees %.0f%% of them on average", bsp->cluster_count,
              count ? 100.0 * (double)visible_pair_count / (double)(count * count) : 0);
}

static void print_data(const vc_level_data *entry, warning_list *warnings) {
    const char *kind = entry->kind;
    if (strcmp(kind, VC_DATA_ROOMS) == 0) {
        print_rooms(entry->data);
    } else if (strcmp(kind, VC_DATA_GROUPS) == 0) {
        print_row("groups", "%u", ((const vc_groups *)entry->data)->group_count);
    } else if (strcmp(kind, VC_DATA_REGIONS) == 0) {
        print_row("regions", "%u", ((const vc_regions *)entry->data)->region_count);
    } else if (strcmp(kind, VC_DATA_BSP) == 0) {
        print_bsp(entry->data, warnings);
    } else if (strcmp(kind, VC_DATA_BSP_PORTALS) == 0) {
        print_row("portals", "%u between leaves",
                  ((const vc_bsp_portals *)entry->data)->portal_count);
    } else if (strcmp(kind, VC_DATA_OCCLUDERS) == 0) {
        print_row("solid", "%u faces", ((const vc_occluders *)entry->data)->occluder_count);
    } else {
        print_row("data", "%s", kind);
    }
}

static void print_doors(const vc_stage *stage) {
    uint32_t count = vc_door_count(stage);
    const char **names = allocate_zeroed(count, sizeof *names);
    for (uint32_t i = 0; i < count; i++) names[i] = vc_door_name(stage, i);
    if (count) print_list_row("doors", names, count, 8);
    free(names);
}

// Builds the level's own chain, so that its schemes validate the data and log their warnings.
static void print_chains(const vc_level *level, const scene_stats *stats, const char *path,
                         warning_list *warnings) {
    vc_builder builder = vc_builder_level(level);
    vc_stage *stage;
    vc_error error;
    if (vc_stage_build(&builder, &(vc_stage_desc){.logger = warnings->logger}, &stage, &error) !=
        VC_OK)
        exit_with_error("%s: %s", path, error.message);
    print_row("chain", "%s", vc_stage_chain(stage));
    vc_stage_destroy(stage);
    name_table chains = {};
    add_applicable_chains(&chains, stats, nullptr);
    print_list_row("that fit", (const char *const *)chains.list.items, chains.list.count,
                   UINT32_MAX);
    vci_name_table_free(&chains, &default_allocator);
}

static void check_entities(const vc_level *level, const scene_stats *stats,
                           warning_list *warnings) {
    constexpr int MAX_WARNINGS_PER_CAUSE = 5;
    // Beyond this distance from the origin, float rounding exceeds a tenth of the median entity
    // size.
    const double max_distance = 0.1 / FLT_EPSILON * stats->unit_length;
    uint32_t empty_occluder_count = 0, distant_count = 0;
    entity_name_buffer buffer;
    for (uint32_t i = 0; i < stats->entity_count; i++) {
        const vc_level_entity *entity = &level->entities[stats->ids[i]];
        const char *name = get_entity_name(level, stats->ids[i], buffer);
        if (entity->flags & VC_ENTITY_OCCLUDER && !entity->triangle_count && !level->art &&
            empty_occluder_count++ < MAX_WARNINGS_PER_CAUSE)
            vci_log(&warnings->logger, VC_LOG_WARNING,
                    "%s is an occluder with no triangles, so it hides nothing", name);
        dvec3 center = get_box_center(&stats->boxes[i]);
        if (dvec3_length(center) > max_distance && distant_count++ < MAX_WARNINGS_PER_CAUSE)
            vci_log(&warnings->logger, VC_LOG_WARNING,
                    "%s is %g from the origin, where float precision is too low for entities of "
                    "this level's size",
                    name, dvec3_length(center));
    }
    if (!level->entity_count)
        vci_log(&warnings->logger, VC_LOG_WARNING, "the level has no entities");
}

static void record_room_warning(void *user, const vc_doubt *warning) {
    record_warning(user, warning->level, warning->text);
}

static void print_source_state(const vc_level *level, const char *data_directory) {
    const char *path;
    vc_source_state state = vc_level_check_sources(level, data_directory, &path);
    if (state != VC_SOURCE_NONE)
        print_row("baked from", "%s, which %s", path,
                  state == VC_SOURCE_SAME      ? "is unchanged"
                  : state == VC_SOURCE_CHANGED ? "has changed"
                                               : "is not found");
}

static void print_leak(const vc_level *level, const info_arguments *arguments) {
    vc_leak leak = {};
    CHECK_OR_EXIT(
        vci_add_error_context(&error,
                              vc_level_trace_leak(level, arguments->leak_endpoints[0],
                                                  arguments->leak_endpoints[1], &leak, &error),
                              "%s", arguments->level.path));
    puts(leak.point_count ? "The leak runs through these points; \"viscell-demo --leak\" draws it."
                          : "There is no leak between the two points.");
    for (size_t i = 0; i < leak.point_count; i++) {
        const float *point = leak.points + 3 * i;
        bool is_gap = i == leak.narrowest && leak.point_count > 2;
        printf("    %g,%g,%g%s\n", point[0], point[1], point[2],
               is_gap ? "  the narrowest point" : "");
    }
    vc_leak_release(&leak);
}

static error_t parse_option(int key, char *argument, struct argp_state *state) {
    info_arguments *arguments = state->input;
    if (key == ARGP_KEY_INIT) {
        state->child_inputs[0] = &arguments->level;
    } else if (key == KEY_LEAK) {
        parse_point_pair(state, "--leak", argument, arguments->leak_endpoints);
        arguments->has_leak = true;
    } else if (key == ARGP_KEY_SUCCESS && !arguments->level.path && !arguments->level.data_folder) {
        argp_error(state, "no LEVEL is given");
    } else return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    .options =
        (const struct argp_option[]){
            {"leak", KEY_LEAK, "FROM:TO", 0,
             "Trace a path from one point to another, each X,Y,Z, with all doors closed", 0},
            {}},
    .parser = parse_option,
    .args_doc = "LEVEL\n--data DIR",
    .doc =
        "Summarize a level, and warn of likely errors in it.\v" LEVEL_HELP
        " With --data and no LEVEL, it lists the directory's maps. Warnings do not change the exit "
        "status.",
    .children = (const struct argp_child[]){{.argp = &optional_level_argp}, {}}};

static void print_map_name(void *, const char *name) { print_sanitized_line("%s", name); }

static int run_subcommand(int argc, char **argv) {
    info_arguments arguments = {};
    argp_parse(&argp, argc, argv, 0, nullptr, &arguments);
    if (!arguments.level.path) {
        CHECK_OR_EXIT(vc_level_list_maps(&arguments.level, print_map_name, nullptr, &error));
        return EXIT_SUCCESS;
    }
    warning_list warnings = {.logger = {record_warning, &warnings}};
    arguments.level.logger = warnings.logger;
    vc_level *level = open_level(&arguments.level);
    vc_stage *stage = open_stage(level, arguments.level.path, "", (vc_jobs){});
    scene_stats stats = compute_scene_stats(level, stage);

    print_row("level", "%s", arguments.level.path);
    print_source_state(level, arguments.level.data_folder);
    print_entities(level, &stats);
    for (uint32_t i = 0; i < level->data_count; i++) print_data(&level->data[i], &warnings);
    print_doors(stage);
    print_chains(level, &stats, arguments.level.path, &warnings);
    check_entities(level, &stats, &warnings);
    CHECK_OR_EXIT(vc_stage_doubt_rooms(stage, record_room_warning, &warnings, &error));
    for (uint32_t i = 0; i < warnings.messages.list.count; i++) {
        print_sanitized_line("warning: %s", warnings.messages.list.items[i]);
    }
    if (!warnings.messages.list.count) puts("Nothing looks wrong.");
    if (arguments.has_leak) print_leak(level, &arguments);

    vci_name_table_free(&warnings.messages, &default_allocator);
    release_scene_stats(&stats);
    vc_stage_destroy(stage);
    vc_level_destroy(level);
    return EXIT_SUCCESS;
}

DEFINE_SUBCOMMAND(info) = {"info", "Summarize a level, and warn of likely errors in it",
                           run_subcommand};
