// Reads files from the disk or through the data directory's index; also vc_level_read_file and
// vc_level_list_maps.
#include "level/io/files.h"

#include "common/base/arguments.h"
#include "common/base/ascii.h"
#include "common/base/message.h"
#include "level/io/archive_index.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef HAVE_VCB
#include <xxhash.h>
#endif

size_t vci_get_utf8_bom_size(const char *text, size_t size) {
    return size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

vc_status vci_reject_utf16(const char *text, size_t size, vc_error *error) {
    if (size < 2 || (text[0] && text[1] && memcmp(text, "\xFF\xFE", 2) != 0 &&
                     memcmp(text, "\xFE\xFF", 2) != 0))
        return VC_OK;
    return vci_set_error(error, VC_ERROR_DATA, "the text is UTF-16 or binary; save it as UTF-8");
}

bool vci_path_has_extension(const char *path, const char *extension) {
    size_t length = strlen(path), extension_length = strlen(extension);
    return length >= extension_length &&
           ascii_strcasecmp(path + length - extension_length, extension) == 0;
}

char *vci_arena_concat(memory_arena *arena, const char *first, const char *second,
                       const char *third) {
    size_t size = strlen(first) + strlen(second) + strlen(third) + 1;
    char *text = vci_arena_allocate(arena, size, 1);
    if (text) snprintf(text, size, "%s%s%s", first, second, third);
    return text;
}

const char *vci_resolve_sibling_path(const file_loader *loader, const file_buffer *file,
                                     const char *name, memory_arena *arena) {
    const char *slash = strrchr(file->path, '/');
    size_t directory_length = slash && name[0] != '/' ? (size_t)(slash - file->path) + 1 : 0;
    char *path = vci_arena_allocate(arena, directory_length + strlen(name) + 1, 1);
    if (!path) return nullptr;
    memcpy(path, file->path, directory_length);
    for (char *out = path + directory_length; *name; name++) *out++ = *name == '\\' ? '/' : *name;
    bool is_in_data_directory =
        loader->desc->data_folder && !file->in_data_folder && access(path, F_OK) != 0;
    return is_in_data_directory ? path + directory_length : path;
}

uint64_t vci_hash_file([[maybe_unused]] const file_buffer *file) {
#ifdef HAVE_VCB
    return XXH3_64bits(file->bytes, file->size);
#else

    return 0;
#endif
}

vc_status vci_read_disk_file(const char *path, size_t max_size, const vc_allocator *allocator,
                             file_buffer *file, vc_error *error) {
    struct stat info;
    if (stat(path, &info) != 0) return vci_set_error(error, VC_ERROR_FILE, "%s", strerror(errno));
    if (!S_ISREG(info.st_mode)) // Reading a pipe or a device may never end.
        return vci_set_error(error, VC_ERROR_FILE, "it is %s",
                             S_ISDIR(info.st_mode) ? "a directory" : "not a regular file");
    if ((uint64_t)info.st_size > max_size)
        return vci_set_error(error, VC_ERROR_LIMIT,
                             "its %llu bytes are more than the limit of %.4g MiB",
                             (unsigned long long)info.st_size, (double)max_size / (1 << 20));
    FILE *stream = fopen(path, "rb");
    if (!stream) return vci_set_error(error, VC_ERROR_FILE, "%s", strerror(errno));
    char *bytes = vci_reallocate(allocator, nullptr, (size_t)info.st_size + 1);
    vc_status status = bytes ? VC_OK : vci_set_memory_error(error);
    if (bytes) {
        file->size = fread(bytes, 1, (size_t)info.st_size, stream);
        bytes[file->size] = 0;
        if (ferror(stream)) status = vci_set_error(error, VC_ERROR_FILE, "%s", strerror(errno));
    }
    fclose(stream);
    if (status == VC_OK) file->bytes = bytes;
    else vci_free(allocator, bytes);
    return status;
}

static vc_status index_data_directory(file_loader *loader, vc_error *error) {
    if (loader->archives || !loader->desc->data_folder) return VC_OK;
    return vci_archive_index_create(loader->desc, &loader->archives, error);
}

vc_status vci_validate_data_directory(const char *directory, vc_error *error) {
    struct stat info;
    if (!directory) return VC_OK;
    int error_code = stat(directory, &info) != 0 ? errno : S_ISDIR(info.st_mode) ? 0 : ENOTDIR;
    return error_code ? vci_set_error(error, VC_ERROR_FILE, "data directory %s: %s", directory,
                                      strerror(error_code))
                      : VC_OK;
}

vc_status vci_read_data_file(file_loader *loader, const char *path, size_t max_size,
                             file_buffer *file, vc_error *error) {
    *file = (file_buffer){.path = path};
    RETURN_IF_ERROR(index_data_directory(loader, error));
    return loader->archives ? vci_archive_index_read_file(loader->archives, max_size, file, error)
                            : VC_OK;
}

vc_status vci_list_data_files(file_loader *loader, const char *directory, const char *extension,
                              file_name_list *names, vc_error *error) {
    RETURN_IF_ERROR(index_data_directory(loader, error));
    return loader->archives
               ? vci_archive_index_list_files(loader->archives, directory, extension, names, error)
               : VC_OK;
}

static vc_status set_not_found_error(file_loader *loader, const char *path, vc_error *error) {
    file_name_list maps = {};
    name_suggestion suggestion = {.unknown_name = path};
    // If the listing fails, the message only lacks its suggestion.
    if (vci_path_has_extension(path, ".bsp"))
        (void)vci_list_data_files(loader, "maps/", ".bsp", &maps, nullptr);
    for (uint32_t i = 0; i < maps.count; i++) vci_add_name_candidate(&suggestion, maps.items[i]);
    ARRAY_FREE(&loader->desc->allocator, maps);
    char hint[sizeof suggestion.name + 32] = "";
    if (suggestion.name[0]) snprintf(hint, sizeof hint, "; did you mean \"%s\"?", suggestion.name);
    return vci_set_error(error, VC_ERROR_FILE,
                         "no such file, here or in the data directory %.200s%s",
                         loader->desc->data_folder, hint);
}

vc_status vci_read_file(file_loader *loader, const char *path, file_buffer *file, vc_error *error) {
    *file = (file_buffer){.path = path};
    if (!loader->desc->data_folder || access(path, F_OK) == 0)
        return vci_read_disk_file(path, VC_MAX_FILE_BYTES, &loader->desc->allocator, file, error);
    RETURN_IF_ERROR(vci_read_data_file(loader, path, VC_MAX_ARCHIVED_BYTES, file, error));
    return file->bytes ? VC_OK : set_not_found_error(loader, path, error);
}

void vci_file_buffer_free(const file_loader *loader, file_buffer *file) {
    vci_free(&loader->desc->allocator, file->bytes);
    file->bytes = nullptr;
}

void vci_file_loader_close(file_loader *loader) {
    vci_archive_index_destroy(loader->archives);
    loader->archives = nullptr;
}

vc_status vc_level_read_file(const vc_level_desc *desc,
                             void (*callback)(void *user, const void *bytes, size_t size),
                             void *user, vc_error *error) {
    REQUIRE_NON_NULL(error, desc, callback);
    REQUIRE_NON_NULL(error, desc->path);
    file_loader loader = {.desc = desc};
    file_buffer file = {};
    vc_status status = vci_read_file(&loader, desc->path, &file, error);
    vci_file_loader_close(&loader);
    if (status == VC_OK) callback(user, file.bytes, file.size);
    vci_file_buffer_free(&loader, &file);
    return vci_add_error_context(error, status, "%s", desc->path);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

vc_status vc_level_list_maps(const vc_level_desc *desc,
                             void (*callback)(void *user, const char *name), void *user,
                             vc_error *error) {
    REQUIRE_NON_NULL(error, desc, callback);
    REQUIRE_NON_NULL(error, desc->data_folder);
    file_loader loader = {.desc = desc};
    file_name_list maps = {};
    vc_status status = vci_list_data_files(&loader, "maps/", ".bsp", &maps, error);
    if (maps.count) qsort(maps.items, maps.count, sizeof *maps.items, compare_names);
    for (uint32_t i = 0; status == VC_OK && i < maps.count; i++) callback(user, maps.items[i]);
    vci_file_loader_close(&loader);
    ARRAY_FREE(&desc->allocator, maps);
    return status;
}
