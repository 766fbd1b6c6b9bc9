// Copies plugins to memory files, detects when the originals change, and tests each new build in a
// child process.
#include "demo/app/hot_reload.h"

#include "common/base/random.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

constexpr int CHILD_TIMEOUT_SECONDS = 10;
constexpr int COPY_CHUNK_SIZE = 1 << 24;

static void record_plugin_path(void *user, const vc_plugin_report *report) {
    hot_reload *reload = user;
    if (!report->path || vci_name_table_find(&reload->names, report->name) != VC_NONE) return;
    if (vci_name_table_insert(&reload->names, &default_allocator, report->name) == VC_NONE)
        exit_with_error("out of memory");
    PUSH_OR_EXIT(reload->paths, format_string("%s", report->path));
}

static vc_status set_stage_chain(void *stage, const char *chain, vc_error *error) {
    return vc_stage_set_chain(stage, chain, error);
}

hot_reload hot_reload_create(const demo_scene *scene) {
    hot_reload reload = {.scene = scene, .set_chain = set_stage_chain, .user = scene->stage};
    timespec_get(&reload.start_time, TIME_UTC);
    CHECK_OR_EXIT(vc_stage_list_plugins(scene->stage, record_plugin_path, &reload, &error));
    return reload;
}

static void release_copies(plugin_copies *copies) {
    for (int i = 0; i < copies->count; i++) close(copies->descriptors[i]);
    free(copies->chain);
}

void hot_reload_release(hot_reload *reload) {
    for (uint32_t i = 0; i < reload->paths.count; i++) free(reload->paths.items[i]);
    ARRAY_FREE(&default_allocator, reload->paths);
    vci_name_table_free(&reload->names, &default_allocator);
    release_copies(&reload->active_copies);
    free(reload->chain);
}

// One plugin of a chain.
typedef struct chain_entry {
    char name[1024];
    const char *path;    // NULL if no file is known for it, which the core will report
    const char *options; // the rest of the chain, from the end of this entry's name
} chain_entry;

static bool parse_next_entry(const hot_reload *reload, const char **chain, chain_entry *entry) {
    if (!**chain) return false;
    size_t length = strcspn(*chain, ","), name_length = strcspn(*chain, ",:");
    snprintf(entry->name, sizeof entry->name, "%.*s", (int)name_length, *chain);
    uint32_t index = vci_name_table_find(&reload->names, entry->name);
    entry->path = index != VC_NONE           ? reload->paths.items[index]
                  : strchr(entry->name, '/') ? entry->name
                                             : nullptr;
    entry->options = *chain + name_length;
    *chain += length + ((*chain)[length] == ',');
    return true;
}

// Returns a hash of the change times and sizes of the chain's files. Sets `is_modified` if any has
// changed since the program started.
static uint64_t hash_file_versions(const hot_reload *reload, const char *chain, bool *is_modified) {
    uint64_t hash = 0;
    *is_modified = false;
    struct stat file;
    for (chain_entry entry; parse_next_entry(reload, &chain, &entry);) {
        if (!entry.path || stat(entry.path, &file)) continue;
        *is_modified |= file.st_ctim.tv_sec >= reload->start_time.tv_sec;
        hash ^= (uint64_t)file.st_ctim.tv_sec << 30 ^ (uint64_t)file.st_ctim.tv_nsec;
        hash = rng_next(&hash) ^ (uint64_t)file.st_size;
    }
    return hash;
}

static vc_status copy_file(const char *path, plugin_copies *copies, vc_error *error) {
    int source_fd = open(path, O_RDONLY | O_CLOEXEC), copy_fd = memfd_create("plugin", MFD_CLOEXEC);
    ssize_t sent_size = source_fd < 0 || copy_fd < 0 ? -1 : 1;
    while (sent_size > 0) sent_size = sendfile(copy_fd, source_fd, nullptr, COPY_CHUNK_SIZE);
    vc_status status =
        sent_size ? vci_set_error(error, VC_ERROR_FILE, "%s: %s", path, strerror(errno)) : VC_OK;
    if (source_fd >= 0) close(source_fd);
    if (copy_fd >= 0) copies->descriptors[copies->count++] = copy_fd;
    return status;
}

static vc_status copy_plugins(const hot_reload *reload, const char *chain, plugin_copies *copies,
                              vc_error *error) {
    size_t size = strlen(chain) + 32 * VC_MAX_SCHEMES;
    copies->chain = allocate_zeroed(size, 1);
    for (chain_entry entry; parse_next_entry(reload, &chain, &entry);) {
        if (entry.path && copies->count < VC_MAX_SCHEMES) {
            RETURN_IF_ERROR(copy_file(entry.path, copies, error));
            snprintf(entry.name, sizeof entry.name, "/proc/self/fd/%d",
                     copies->descriptors[copies->count - 1]);
        }
        vci_append_format(copies->chain, size, "%s%.*s", entry.name, (int)(chain - entry.options),
                          entry.options);
    }
    return VC_OK;
}

// A partly written or faulty build may crash or hang, so a child process runs one query with it
// first.
static vc_status test_chain_in_child(const demo_scene *scene, const char *chain, vc_error *error) {
    pid_t child = fork();
    if (child == 0) {
        alarm(CHILD_TIMEOUT_SECONDS);
        vc_builder builder = vc_builder_level(scene->level);
        builder.chain = chain;
        vc_stage *stage;
        vc_query *query;
        vc_observer observer;
        vc_look look = {.z_near = scene->z_near};
        dvec3_store(look.eye, scene->start_pose.eye);
        dvec3_store(look.target, dvec3_add(scene->start_pose.eye, scene->start_pose.forward));
        if (vc_stage_build(&builder, nullptr, &stage, nullptr) == VC_OK &&
            vc_query_create(stage, &query, nullptr) == VC_OK &&
            vc_observer_look(&observer, &look, nullptr) == VC_OK)
            (void)vc_query_run(query, &observer, &(vc_ids){}, nullptr);
        _exit(0);
    }
    int wait_status;
    if (child < 0 || waitpid(child, &wait_status, 0) < 0)
        return vci_set_error(error, VC_ERROR_PLUGIN, "cannot run the test process: %s",
                             strerror(errno));
    if (wait_status == 0) return VC_OK;
    return vci_set_error(error, VC_ERROR_PLUGIN, "it %s in a test query",
                         WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGALRM ? "hangs"
                                                                                      : "crashes");
}

vc_status hot_reload_set_chain(hot_reload *reload, const char *chain, vc_error *error) {
    bool is_modified;
    uint64_t hash = hash_file_versions(reload, chain, &is_modified);
    plugin_copies copies = {};
    vc_status status = copy_plugins(reload, chain, &copies, error);
    if (status == VC_OK && is_modified)
        status = test_chain_in_child(reload->scene, copies.chain, error);
    if (status == VC_OK) status = reload->set_chain(reload->user, copies.chain, error);
    if (status != VC_OK) {
        release_copies(&copies);
        return vci_add_error_context(error, status, "%s", chain);
    }
    char *chain_copy = format_string("%s", chain);
    free(reload->chain);
    release_copies(&reload->active_copies);
    reload->chain = chain_copy;
    reload->active_copies = copies;
    reload->polled_hash = reload->loaded_hash = hash;
    return VC_OK;
}

bool hot_reload_poll(hot_reload *reload) {
    bool is_modified;
    uint64_t previous_hash = reload->polled_hash;
    reload->polled_hash = hash_file_versions(reload, reload->chain, &is_modified);
    if (reload->polled_hash != previous_hash || reload->polled_hash == reload->loaded_hash)
        return false;
    reload->loaded_hash = reload->polled_hash;
    return true;
}
