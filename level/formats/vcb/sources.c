// Stores the paths of the source files of a .vcb file, and detects changes to those files.
#include "level/formats/vcb/sources.h"

#include "common/base/message.h"

#include <stdlib.h>
#include <string.h>

static const char *get_file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool vci_resolve_parent_directory(const char *path, char directory[PATH_MAX + 1]) {
    char unresolved[PATH_MAX];
    snprintf(unresolved, sizeof unresolved, "%.*s.", (int)(get_file_name(path) - path), path);
    if (!realpath(unresolved, directory)) return false;
    if (directory[1]) vci_append_format(directory, PATH_MAX + 1, "/");
    return true;
}

// Returns `path` relative to the resolved `directory`, or unchanged if it cannot be resolved.
static const char *make_relative_path(const char *directory, const char *path,
                                      memory_arena *arena) {
    char resolved[PATH_MAX + 1], parent_steps[PATH_MAX] = "";
    if (!vci_resolve_parent_directory(path, resolved)) return path;
    size_t common_length = 0;
    for (size_t i = 0; directory[i] && directory[i] == resolved[i]; i++)
        if (directory[i] == '/') common_length = i + 1;
    for (const char *rest = directory + common_length; *rest; rest++)
        if (*rest == '/') vci_append_format(parent_steps, sizeof parent_steps, "../");
    return vci_arena_concat(arena, parent_steps, resolved + common_length, get_file_name(path));
}

bool vci_store_level_sources(const vc_level *level, const char *path, memory_arena *arena,
                             vc_level *stored) {
    char directory[PATH_MAX + 1];
    bool is_resolved = vci_resolve_parent_directory(path, directory);
    vc_level_source *sources = vci_arena_allocate(arena, level->source_count, sizeof *sources);
    stored->sources = sources;
    stored->source_count = 0;
    for (uint32_t i = 0; sources && i < level->source_count; i++) {
        vc_level_source source = level->sources[i];
        if (vci_path_has_extension(source.path, ".vcb"))
            continue; // Its own sources follow it in the array.
        if (is_resolved && !source.in_data_folder)
            source.path = make_relative_path(directory, source.path, arena);
        sources[stored->source_count++] = source;
    }
    return !arena->failed;
}

// Adds the file's size to `*bytes_read`. A file that cannot be read counts as missing.
static vc_source_state check_source(file_loader *files, const vc_level_source *source,
                                    size_t *bytes_read) {
    file_loader disk_loader = {.desc = &(vc_level_desc){.allocator = files->desc->allocator}};
    file_buffer file = {};
    if (source->in_data_folder)
        (void)vci_read_data_file(files, source->path, VC_MAX_ARCHIVED_BYTES, &file, nullptr);
    else (void)vci_read_file(&disk_loader, source->path, &file, nullptr);
    if (!file.bytes) return VC_SOURCE_MISSING;
    *bytes_read += file.size;
    bool is_unchanged = vci_hash_file(&file) == source->hash;
    vci_file_buffer_free(files, &file);
    return is_unchanged ? VC_SOURCE_SAME : VC_SOURCE_CHANGED;
}

// A loaded .vcb file is the first source of its level, and the files that it was baked from follow.
// Stops after `max_bytes`, since it may name any files.
static vc_source_state check_sources(file_loader *files, const vc_level *level, size_t max_bytes,
                                     const char **path) {
    if (level->source_count < 2 || !vci_path_has_extension(level->sources[0].path, ".vcb"))
        return VC_SOURCE_NONE;
    vc_source_state worst_state = VC_SOURCE_SAME;
    *path = level->sources[1].path;
    size_t bytes_read = 0;
    for (uint32_t i = 1; i < level->source_count && bytes_read < max_bytes; i++) {
        vc_source_state state = check_source(files, &level->sources[i], &bytes_read);
        if (state == VC_SOURCE_SAME || state == worst_state) continue;
        *path = level->sources[i].path;
        worst_state = state;
        if (state == VC_SOURCE_CHANGED) break;
    }
    return worst_state;
}

vc_source_state vc_level_check_sources(const vc_level *level, const char *data_folder,
                                       const char **path) {
    if (level == nullptr) return VC_SOURCE_NONE;
    file_loader files = {.desc = &(vc_level_desc){.data_folder = data_folder}};
    const char *reported_path = nullptr;
    vc_source_state state = check_sources(&files, level, SIZE_MAX, &reported_path);
    vci_file_loader_close(&files);
    if (path) *path = reported_path;
    return state;
}

vc_status vci_restore_level_sources(file_loader *files, const file_buffer *file,
                                    const vc_level_source *sources, uint32_t count, vc_level *level,
                                    vc_error *error) {
    file_loader disk_loader = {.desc = &(vc_level_desc){}};
    for (uint32_t i = 0; i < count; i++) {
        vc_level_source source = sources[i];
        if (!source.in_data_folder)
            source.path = vci_resolve_sibling_path(&disk_loader, file, source.path,
                                                   vci_level_get_arena(level));
        if (!source.path) return vci_set_memory_error(error);
        RETURN_IF_ERROR(vci_level_add_source(level, &source, error));
    }
    const char *path = nullptr;
    if (files->desc->logger.write &&
        check_sources(files, level, VC_MAX_FILE_BYTES, &path) == VC_SOURCE_CHANGED)
        vci_log(&files->desc->logger, VC_LOG_WARNING,
                "%s is out of date: %s has changed since it was baked", file->path, path);
    return VC_OK;
}
