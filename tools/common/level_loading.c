// Finds the bundled school, loads a level, bakes it if a chain requires that, and builds its Stage.
#include "tools/common/level_loading.h"

#include "common/base/ascii.h"
#include "common/base/clock.h"
#include "tools/common/json_heap.h"
#include "tools/common/output.h"

#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <viscell/bake.h>

// Relative to the program's directory: in the build tree, where libtool may keep the program in
// .libs/, and in an installation that was moved.
static const char *const relative_school_paths[] = {"../levels/" SCHOOL_FILE_NAME,
                                                    "levels/" SCHOOL_FILE_NAME,
                                                    "../share/viscell/" SCHOOL_FILE_NAME};

static const char *find_school() {
    static char school_path[PATH_MAX];
    char program_path[PATH_MAX];
    const char *directory =
        realpath("/proc/self/exe", program_path) ? dirname(program_path) : nullptr;
    for (size_t i = 0; directory && i < countof(relative_school_paths); i++) {
        char *path = format_string("%s/%s", directory, relative_school_paths[i]);
        bool exists = realpath(path, school_path);
        free(path);
        if (exists) return school_path;
    }
    return DATA_DIRECTORY "/" SCHOOL_FILE_NAME;
}

vc_level *open_level(vc_level_desc *desc) {
    if (!desc->path) desc->path = find_school();
    vc_level *level;
    install_json_heap();
    CHECK_OR_EXIT(vc_level_load(desc, &level, &error));
    uninstall_json_heap();
    register_level_inputs(level, desc->data_folder);
    return level;
}

// Returns true if `chains` contains `word` in any letter case. It matches whole words only, since
// "absportal" contains both "bsp" and "portal".
static bool contains_word(const char *chains, const char *word) {
    const size_t length = strlen(word);
    for (const char *cursor = chains; *cursor; cursor++)
        if ((cursor == chains || !ascii_is_alnum(cursor[-1])) &&
            ascii_strncasecmp(cursor, word, length) == 0 && !ascii_is_alnum(cursor[length]))
            return true;
    return false;
}

static bool is_unbaked_mesh(const vc_level *level) {
    if (vc_level_find(level, VC_DATA_BSP) || contains_word(level->chain, "occlusion")) return false;
    for (uint32_t id = 0; id < level->entity_count; id++)
        if (level->entities[id].flags & VC_ENTITY_OCCLUDER && level->entities[id].triangle_count)
            return true;
    return false;
}

// A progress callback that prints one message if the bake is slow. `user` points to the start time,
// which is set to 0 once the message is printed.
static bool report_slow_bake(void *user, const vc_bake_progress *) {
    constexpr uint64_t MESSAGE_DELAY_NS = 2'000'000'000;
    uint64_t *start_ns = user;
    if (*start_ns && vci_get_time_ns() - *start_ns > MESSAGE_DELAY_NS) {
        print_message(
            "baking the level first; \"viscell bake\" would save the result for later runs");
        *start_ns = 0;
    }
    return true;
}

vc_level *bake_if_unbaked(const vc_level *level, const char *path, const char *chains) {
    bool with_pvs = !chains || contains_word(chains, "bsp");
    bool with_portals =
        with_pvs || contains_word(chains, vc_level_find(level, VC_DATA_ROOMS) ? "tree" : "portal");
    if (!with_portals || !is_unbaked_mesh(level)) return nullptr;
    vc_pool *pool;
    CHECK_OR_EXIT(vc_pool_create(0, nullptr, &pool, &error));
    uint64_t start_ns = vci_get_time_ns();
    vc_bake_desc desc = {.jobs = vc_pool_jobs(pool),
                         .skip_pvs = !with_pvs,
                         .progress = report_slow_bake,
                         .user = &start_ns,
                         .logger = warning_logger};
    vc_level *baked;
    vc_error error;
    vc_status status = vc_level_bake(level, &desc, &baked, &error);
    vc_pool_destroy(pool);
    if (status != VC_OK) {
        print_message("warning: %s is left unbaked: %s", path, error.message);
        return nullptr;
    }
    baked->art = level->art;
    return baked;
}

vc_stage *open_stage(const vc_level *level, const char *path, const char *chain, vc_jobs jobs) {
    vc_builder builder = vc_builder_level(level);
    if (chain) builder.chain = chain;
    vc_stage *stage;
    CHECK_OR_EXIT(vci_add_error_context(
        &error,
        vc_stage_build(&builder, &(vc_stage_desc){.logger = warning_logger, .jobs = jobs}, &stage,
                       &error),
        "%s", path));
    return stage;
}

const char *get_entity_name(const vc_level *level, uint32_t id, entity_name_buffer buffer) {
    if (id < level->entity_count && level->entities[id].name) return level->entities[id].name;
    snprintf(buffer, sizeof(entity_name_buffer), "entity %u", id);
    return buffer;
}
