// `viscell explain`: reports why an entity is culled, or through which Cells it is visible.
#include "tools/cli/replayer.h"
#include "tools/cli/subcommand.h"

#include <string.h>

enum { KEY_ENTITY = 0x100 };

typedef struct explain_arguments {
    vc_level_desc level;
    const char *cameras_path, *chain, *entity;
} explain_arguments;

// Returns the entities that --entity selects. A number is an id if the level has that id. Anything
// else is a name, which several entities may share.
static uint32_array find_entities(const vc_level *level, const explain_arguments *arguments) {
    uint32_array ids = {};
    const char *text = arguments->entity;
    bool is_number = *text && !text[strspn(text, "0123456789")];
    unsigned long long number = strtoull(text, nullptr, 10);
    if (is_number && number < level->entity_count) {
        PUSH_OR_EXIT(ids, (uint32_t)number);
        return ids;
    }
    for (uint32_t id = 0; id < level->entity_count; id++)
        if (level->entities[id].name && strcmp(level->entities[id].name, text) == 0)
            PUSH_OR_EXIT(ids, id);
    if (ids.count) return ids;

    name_suggestion suggestion = {.unknown_name = text};
    for (uint32_t id = 0; id < level->entity_count && !is_number; id++)
        if (level->entities[id].name) vci_add_name_candidate(&suggestion, level->entities[id].name);
    if (!suggestion.name[0])
        exit_with_error("%s: unknown entity \"%s\"; the level has %u, with ids from 0",
                        arguments->level.path, text, level->entity_count);
    vc_error error;
    (void)vci_set_unknown_name_error(&error, "entity", &suggestion);
    exit_with_error("%s: %s", arguments->level.path, error.message);
}

static void explain_camera(camera_replayer *replayer, const camera_record *camera,
                           const uint32_array *entities) {
    vc_counters counters[VC_MAX_SCHEMES];
    replay_camera(replayer, camera);
    // Run it again, to time it with warm caches.
    CHECK_OR_EXIT(vc_query_run(replayer->query, &camera->line->observer, &(vc_ids){}, &error));
    uint32_t scheme_count = vc_query_counters(replayer->query, counters);

    for (uint32_t i = 0; i < entities->count; i++) {
        uint32_t id = entities->items[i];
        vc_explanation explanation;
        entity_name_buffer buffer;
        CHECK_OR_EXIT(
            vc_query_explain(replayer->query, &camera->line->observer, id, &explanation, &error));
        print_sanitized("%s", get_entity_name(replayer->level, id, buffer));
        if (entities->count > 1) printf(" (entity %u)", id);
        print_sanitized_line(": %s", explanation.text);
    }
    for (const vc_counters *counter = counters; counter < counters + scheme_count; counter++)
        printf("    line %zu, %s: kept %u of %u entities, Cells visited %u, %.1f us\n",
               camera->line_number, counter->scheme, counter->kept, counter->given, counter->cells,
               (double)counter->nanoseconds / 1000);
}

static error_t parse_option(int key, char *argument, struct argp_state *state) {
    explain_arguments *arguments = state->input;
    if (key == ARGP_KEY_INIT) {
        state->child_inputs[0] = &arguments->level;
        state->child_inputs[1] = &arguments->cameras_path;
        state->child_inputs[2] = &arguments->chain;
    } else if (key == KEY_ENTITY) arguments->entity = argument;
    else if (key == ARGP_KEY_SUCCESS && !arguments->entity)
        argp_error(state, "--entity ID is required");
    else return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    .options =
        (const struct argp_option[]){
            {"entity", KEY_ENTITY, "ID", 0, "The entity's id, or its name", 0}, {}},
    .parser = parse_option,
    .args_doc = "LEVEL --cameras FILE --entity ID",
    .doc =
        "Say why an entity is culled, or how it is seen.\v"
        "For each camera line it prints the scheme, Cell and test that culled the entity, or the "
        "path by which it is seen; then what each scheme of the chain did. " LEVEL_HELP,
    .children = (const struct argp_child[]){
        {.argp = &level_argp}, {.argp = &cameras_argp}, {.argp = &cells_argp}, {}}};

static int run_subcommand(int argc, char **argv) {
    explain_arguments arguments = {};
    argp_parse(&argp, argc, argv, 0, nullptr, &arguments);
    vc_level *level = open_level(&arguments.level);
    uint32_array entities = find_entities(level, &arguments);
    camera_replayer replayer = open_replayer(level, arguments.level.path, arguments.chain);
    vc_query_set_timing(replayer.query, true);

    camera_file file = open_camera_file(arguments.cameras_path, level->up);
    bool has_camera = false;
    for (camera_record camera; read_next_camera(&file, &camera);
         vc_camera_line_destroy(camera.line)) {
        explain_camera(&replayer, &camera, &entities);
        flush_stdout();
        has_camera = true;
    }
    if (!has_camera) exit_with_error("%s: the file contains no camera", file.name);
    ARRAY_FREE(&default_allocator, entities);
    close_replayer(&replayer);
    vc_level_destroy(level);
    return EXIT_SUCCESS;
}

DEFINE_SUBCOMMAND(explain) = {"explain", "Say why an entity is culled, or how it is seen",
                              run_subcommand};
