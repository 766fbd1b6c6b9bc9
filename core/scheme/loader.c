// Searches for plugins by name, loads them and validates their descriptors.
#include "core/scheme/loader.h"

#include "common/base/arguments.h"
#include "common/base/ascii.h"
#include "common/base/message.h"
#include "core/platform/library.h"
#include "core/stage/stage.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <viscell/inspect.h>

// The build defines the directory that it installs the plugins to.
#ifndef INSTALLED_PLUGIN_DIRECTORY
#define INSTALLED_PLUGIN_DIRECTORY ""
#endif

// The size of vc_plugin in the first release of ABI 1.
constexpr size_t MIN_DESCRIPTOR_SIZE = offsetof(vc_plugin, draw) + sizeof(void (*)());

vc_status vci_validate_plugin(const vc_plugin *plugin, vc_error *error) {
    if (plugin->abi != VC_ABI_VERSION)
        return vci_set_error(error, VC_ERROR_PLUGIN,
                             "it was built for ABI version %u, and this viscell has %d",
                             plugin->abi, VC_ABI_VERSION);
    if (plugin->size < MIN_DESCRIPTOR_SIZE || plugin->size > sizeof(vc_plugin))
        return vci_set_error(error, VC_ERROR_PLUGIN,
                             "its descriptor's size is %u, and this viscell's is %u; %s",
                             plugin->size, (unsigned)sizeof(vc_plugin),
                             plugin->size > sizeof(vc_plugin) ? "it needs a newer viscell"
                                                              : "start it with VC_PLUGIN_HEAD");
    if (!plugin->name || !plugin->name[0])
        return vci_set_error(error, VC_ERROR_PLUGIN, "it has no name");
    if (plugin->place && !(plugin->cell_limit && plugin->cell && plugin->accepts))
        return vci_set_error(error, VC_ERROR_PLUGIN,
                             "it has `place`, so it needs `cell_limit`, `cell` and `accepts`");
    return VC_OK;
}

static vc_status load_file(const char *path, const vc_plugin **plugin, void **library,
                           vc_error *error) {
    RETURN_IF_ERROR(vci_library_open(path, library, error));
    *plugin = vci_library_find_symbol(*library, "viscell_plugin");
    vc_status status =
        *plugin ? vci_validate_plugin(*plugin, error)
                : vci_set_error(error, VC_ERROR_PLUGIN,
                                "it exports no viscell_plugin; define one with VC_PLUGIN");
    if (status == VC_OK) return VC_OK;
    vci_library_close(*library);
    *library = nullptr;
    return vci_add_error_context(error, status, "%s", path);
}

// A plugin that a Stage can find.
typedef struct catalog_entry {
    const char *name, *path; // `path` is nullptr for a linked-in plugin.
    const vc_plugin *linked_plugin;
} catalog_entry;

typedef struct plugin_catalog {
    DYNAMIC_ARRAY(catalog_entry) entries; // In search order.
    memory_arena arena;
} plugin_catalog;

static void add_entry(plugin_catalog *catalog, catalog_entry entry) {
    catalog->arena.failed |= !ARRAY_PUSH(&catalog->arena.allocator, catalog->entries, entry);
}

static int compare_entry_names(const void *a, const void *b) {
    return strcmp(((const catalog_entry *)a)->name, ((const catalog_entry *)b)->name);
}

static void scan_directory(plugin_catalog *catalog, const char *directory) {
    DIR *stream = opendir(directory);
    if (!stream) return;
    uint32_t first = catalog->entries.count;
    for (const struct dirent *entry; (entry = readdir(stream));) {
        const char *extension = strrchr(entry->d_name, '.');
        char path[LIBRARY_PATH_CAPACITY];
        if (!extension || extension == entry->d_name || strcmp(extension, LIBRARY_EXTENSION) != 0 ||
            snprintf(path, sizeof path, "%s/%s", directory, entry->d_name) >= LIBRARY_PATH_CAPACITY)
            continue;
        bool is_duplicate = false; // A directory can be on the search path twice.
        for (uint32_t i = 0; i < first; i++)
            is_duplicate |=
                catalog->entries.items[i].path && strcmp(catalog->entries.items[i].path, path) == 0;
        char *name = vci_arena_copy_string(&catalog->arena, entry->d_name),
             *path_copy = vci_arena_copy_string(&catalog->arena, path);
        if (is_duplicate || !name || !path_copy) continue;
        name[extension - entry->d_name] = 0;
        add_entry(catalog, (catalog_entry){name, path_copy, nullptr});
    }
    closedir(stream);
    if (catalog->entries.count > first)
        qsort(catalog->entries.items + first, catalog->entries.count - first, sizeof(catalog_entry),
              compare_entry_names);
}

// An empty entry is skipped: it never means the working directory.
static void scan_search_path(plugin_catalog *catalog, const char *path) {
    for (size_t length; path && *path; path += length + (path[length] != 0)) {
        char directory[LIBRARY_PATH_CAPACITY];
        length = strcspn(path, PATH_LIST_SEPARATOR);
        if (length && length < sizeof directory) {
            snprintf(directory, sizeof directory, "%.*s", (int)length, path);
            scan_directory(catalog, directory);
        }
    }
}

static void scan_core_directory(plugin_catalog *catalog) {
    char directory[LIBRARY_PATH_CAPACITY];
    if (!vci_get_core_library_path(directory)) return;
    size_t length = strlen(directory);
    while (length && !strchr(DIRECTORY_SEPARATORS, directory[length - 1])) directory[--length] = 0;
    vci_append_format(directory, sizeof directory, "viscell");
    scan_directory(catalog, directory);
}

// An allocation failure sets `arena.failed`.
static plugin_catalog build_catalog(const vc_stage *stage) {
    plugin_catalog catalog = {.arena.allocator = stage->allocator};
    for (uint32_t i = 0; i < stage->linked_plugins.count; i++)
        add_entry(&catalog, (catalog_entry){stage->linked_plugins.items[i]->name, nullptr,
                                            stage->linked_plugins.items[i]});
#ifdef VC_NO_DLOPEN
    (void)scan_search_path, (void)scan_core_directory;
#else
    scan_search_path(&catalog, stage->plugin_path);
    scan_search_path(&catalog, getenv("VISCELL_PLUGIN_PATH"));
    uint32_t previous_count = catalog.entries.count;
    scan_core_directory(&catalog);
    if (catalog.entries.count == previous_count)
        scan_directory(&catalog, INSTALLED_PLUGIN_DIRECTORY);
#endif
    return catalog;
}

static void free_catalog(plugin_catalog *catalog) {
    ARRAY_FREE(&catalog->arena.allocator, catalog->entries);
    vci_arena_free(&catalog->arena);
}

static vc_status load_entry(const catalog_entry *entry, const vc_plugin **plugin, void **library,
                            vc_error *error) {
    *plugin = entry->linked_plugin;
    *library = nullptr;
    return entry->linked_plugin ? VC_OK : load_file(entry->path, plugin, library, error);
}

static vc_status load_by_name(const plugin_catalog *catalog, const char *name,
                              const vc_plugin **plugin, void **library, vc_error *error) {
    if (catalog->arena.failed) return vci_set_memory_error(error);
    name_suggestion suggestion = {.unknown_name = name};
    for (uint32_t i = 0; i < catalog->entries.count; i++) {
        const catalog_entry *entry = &catalog->entries.items[i];
        if (ascii_strcasecmp(entry->name, name) == 0)
            return load_entry(entry, plugin, library, error);
        vci_add_name_candidate(&suggestion, entry->name);
    }
    if (strstr(name, LIBRARY_EXTENSION))
        return vci_set_error(error, VC_ERROR_UNKNOWN,
                             "unknown plugin \"%s\"; for a file, write ./%s", name, name);
    if (catalog->entries.count) return vci_set_unknown_name_error(error, "plugin", &suggestion);
    return vci_set_error(
        error, VC_ERROR_UNKNOWN,
        "unknown plugin \"%s\"; there are none in VISCELL_PLUGIN_PATH or the installed directory",
        name);
}

vc_status vci_load_plugin(const vc_stage *stage, const char *name, const vc_plugin **plugin,
                          void **library, vc_error *error) {
    if (strpbrk(name, DIRECTORY_SEPARATORS)) return load_file(name, plugin, library, error);
    plugin_catalog catalog = build_catalog(stage);
    vc_status status = load_by_name(&catalog, name, plugin, library, error);
    free_catalog(&catalog);
    return status;
}

vc_status vc_stage_list_plugins(const vc_stage *stage,
                                void (*report)(void *user, const vc_plugin_report *plugin),
                                void *user, vc_error *error) {
    REQUIRE_NON_NULL(error, stage, report);
    plugin_catalog catalog = build_catalog(stage);
    bool failed = catalog.arena.failed;
    for (uint32_t i = 0; !failed && i < catalog.entries.count; i++) {
        const catalog_entry *entry = &catalog.entries.items[i];
        vc_plugin_report plugin_report = {.name = entry->name, .path = entry->path};
        vc_error problem;
        void *library = nullptr;
        if (load_entry(entry, &plugin_report.plugin, &library, &problem) != VC_OK) {
            plugin_report.plugin = nullptr;
            plugin_report.problem = problem.message;
        }
        for (uint32_t j = 0; j < i; j++)
            plugin_report.shadowed |=
                ascii_strcasecmp(catalog.entries.items[j].name, entry->name) == 0;
        report(user, &plugin_report);
        vci_library_close(library);
    }
    free_catalog(&catalog);
    return failed ? vci_set_memory_error(error) : VC_OK;
}
