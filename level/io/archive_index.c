// Archives are indexed whole when the data directory is opened. Directories on disk are indexed
// only along the paths that are looked up, so a large tree or a cycle of links costs nothing.
#include "level/io/archive_index.h"

#include "common/base/ascii.h"
#include "common/base/invariant.h"
#include "common/base/message.h"
#include "common/base/name_table.h"
#include "level/io/archive_reader.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

constexpr size_t MAX_NAME_LENGTH = 512;

// An element of the search path.
typedef struct data_source {
    const char *name;
    archive_file file;
} data_source;

// A file or a directory of one source.
typedef struct index_entry {
    const char *disk_path; // Null for an entry of an archive.
    uint64_t zip_index;
    uint32_t source_index; // A lower index is searched first.
    uint32_t name_index;
    uint32_t next; // The next entry with this name, or VC_NONE.
    bool is_directory, is_scanned;
} index_entry;

struct archive_index {
    const vc_level_desc *desc;
    memory_arena arena;
    archive_reader reader;
    data_source *sources; // In search order; the data directory itself is first.
    uint32_t source_count;
    DYNAMIC_ARRAY(index_entry) entries;
    name_table names;
    uint32_array first_entries; // By name index: the entry that was added last.
};

// Writes `name` in lower case and with forward slashes. Returns false if it exceeds
// MAX_NAME_LENGTH.
static bool normalize_name(const char *name, char key[MAX_NAME_LENGTH + 1]) {
    const size_t length = strlen(name);
    if (length > MAX_NAME_LENGTH) return false;
    for (size_t i = 0; i <= length; i++) key[i] = name[i] == '\\' ? '/' : ascii_to_lower(name[i]);
    return true;
}

static vc_status add_entry(archive_index *archives, const char *key, index_entry entry,
                           vc_error *error) {
    const vc_allocator *allocator = &archives->arena.allocator;
    entry.name_index = vci_name_table_insert(&archives->names, allocator, key);
    if (entry.name_index == VC_NONE || (entry.name_index == archives->first_entries.count &&
                                        !ARRAY_PUSH(allocator, archives->first_entries, VC_NONE)))
        return vci_set_memory_error(error);
    ASSERT_INVARIANT(archives->first_entries.count == archives->names.list.count);
    entry.next = archives->first_entries.items[entry.name_index];
    if (!ARRAY_PUSH(allocator, archives->entries, entry)) return vci_set_memory_error(error);
    archives->first_entries.items[entry.name_index] = archives->entries.count - 1;
    return VC_OK;
}

static uint32_t get_first_entry(const archive_index *archives, const char *key) {
    const uint32_t name_index = vci_name_table_find(&archives->names, key);
    return name_index == VC_NONE ? VC_NONE : archives->first_entries.items[name_index];
}

// The game compares upper case, so "_" sorts after the letters.
static int compare_file_names(const struct dirent **left, const struct dirent **right) {
    const char *a = (*left)->d_name, *b = (*right)->d_name;
    while (*a && ascii_to_upper(*a) == ascii_to_upper(*b)) a++, b++;
    const int order = ascii_to_upper(*a) - ascii_to_upper(*b);
    return order ? order : strcmp((*left)->d_name, (*right)->d_name);
}

static int is_child_entry(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

// A package is a .pk3 archive or a .pk3dir directory.
static int is_package(const struct dirent *entry) {
    return vci_path_has_extension(entry->d_name, ".pk3") ||
           vci_path_has_extension(entry->d_name, ".pk3dir");
}

static void free_listing(struct dirent **listing, int count) {
    for (int i = 0; i < count; i++) free(listing[i]);
    free(listing);
}

static vc_status index_archive(archive_index *archives, uint32_t source_index, vc_error *error) {
    const data_source *source = &archives->sources[source_index];
    zip_t *zip = nullptr;
    vc_error cause = {};
    const vc_status status =
        vci_archive_reader_open(&archives->reader, &source->file, &zip, &cause);
    if (status == VC_ERROR_DATA) {
        // macOS writes a "._name.pk3" of metadata beside each archive that it copies.
        if (strncmp(source->name, "._", 2) != 0)
            vci_log(&archives->desc->logger, VC_LOG_WARNING, "%s is skipped: %s", source->file.path,
                    cause.message);
        return VC_OK;
    }
    if (status != VC_OK) return vci_set_error(error, status, "%s", cause.message);
    const uint64_t count = (uint64_t)zip_get_num_entries(zip, 0);
    for (uint64_t i = 0; i < count; i++) {
        const char *name = zip_get_name(zip, i, ZIP_FL_ENC_RAW);
        char key[MAX_NAME_LENGTH + 1];
        if (!name) return vci_set_memory_error(error);
        if (!normalize_name(name, key))
            return vci_set_error(error, VC_ERROR_LIMIT,
                                 "the name of entry %llu has %zu bytes, maximum %zu",
                                 (unsigned long long)i, strlen(name), MAX_NAME_LENGTH);
        RETURN_IF_ERROR(add_entry(
            archives, key, (index_entry){.zip_index = i, .source_index = source_index}, error));
    }
    return VC_OK;
}

// An empty `name` is the data directory itself.
static vc_status add_source(archive_index *archives, const char *name, vc_error *error) {
    const uint32_t index = archives->source_count++;
    data_source *source = &archives->sources[index];
    source->name = vci_arena_copy_string(&archives->arena, name);
    source->file.path = vci_arena_concat(&archives->arena, archives->desc->data_folder, "/", name);
    if (archives->arena.failed) return vci_set_memory_error(error);
    if (stat(source->file.path, &source->file.indexed_status) != 0) {
        vci_log(&archives->desc->logger, VC_LOG_WARNING, "%s is skipped: %s", source->file.path,
                strerror(errno));
        return VC_OK;
    }
    const mode_t mode = source->file.indexed_status.st_mode;
    if (vci_path_has_extension(name, ".pk3"))
        return S_ISREG(mode) ? index_archive(archives, index, error) : VC_OK;
    const index_entry root = {source->file.path, .source_index = index, .is_directory = true};
    return S_ISDIR(mode) ? add_entry(archives, "", root, error) : VC_OK;
}

static vc_status add_sources(archive_index *archives, vc_error *error) {
    struct dirent **listing = nullptr;
    const int count =
        scandir(archives->desc->data_folder, &listing, is_package, compare_file_names);
    if (count < 0) return vci_set_error(error, VC_ERROR_FILE, "%s", strerror(errno));
    archives->sources =
        vci_arena_allocate(&archives->arena, (size_t)count + 1, sizeof(data_source));
    vc_status status =
        archives->sources ? add_source(archives, "", error) : vci_set_memory_error(error);
    for (int i = count; status == VC_OK && i--;) {
        const char *name = listing[i]->d_name;
        status = vci_add_error_context(error, add_source(archives, name, error), "%s", name);
    }
    free_listing(listing, count);
    return status;
}

vc_status vci_archive_index_create(const vc_level_desc *desc, archive_index **archives,
                                   vc_error *error) {
    archive_index *created = vci_allocate(&desc->allocator, 1, sizeof *created);
    if (!created) return vci_set_memory_error(error);
    created->desc = desc;
    created->arena.allocator = desc->allocator;
    const vc_status status = add_sources(created, error);
    if (status == VC_OK) *archives = created;
    else vci_archive_index_destroy(created);
    return vci_add_error_context(error, status, "data directory %s", desc->data_folder);
}

void vci_archive_index_destroy(archive_index *archives) {
    if (!archives) return;
    vci_archive_reader_close(&archives->reader);
    const vc_allocator allocator = archives->arena.allocator;
    vci_arena_free(&archives->arena);
    vci_name_table_free(&archives->names, &allocator);
    ARRAY_FREE(&allocator, archives->entries);
    ARRAY_FREE(&allocator, archives->first_entries);
    vci_free(&allocator, archives);
}

// Follows symbolic links. Omits pipes and devices, since reading one may never end.
static vc_status add_child(archive_index *archives, const index_entry *parent, const char *name,
                           vc_error *error) {
    const char *prefix = archives->names.list.items[parent->name_index];
    const char *path = vci_arena_concat(&archives->arena, parent->disk_path, "/", name);
    const char *full_name = vci_arena_concat(&archives->arena, prefix, *prefix ? "/" : "", name);
    if (!path || !full_name) return vci_set_memory_error(error);
    struct stat status;
    char key[MAX_NAME_LENGTH + 1];
    if (stat(path, &status) != 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) ||
        !normalize_name(full_name, key))
        return VC_OK;
    const index_entry child = {path, .source_index = parent->source_index,
                               .is_directory = S_ISDIR(status.st_mode)};
    return add_entry(archives, key, child, error);
}

// Indexes the children of each directory on disk that has this name.
static vc_status scan_directories(archive_index *archives, const char *key, vc_error *error) {
    for (uint32_t index = get_first_entry(archives, key); index != VC_NONE;
         index = archives->entries.items[index].next) {
        const index_entry directory = archives->entries.items[index];
        if (!directory.is_directory || directory.is_scanned) continue;
        archives->entries.items[index].is_scanned = true;
        struct dirent **listing = nullptr;
        const int count =
            scandir(directory.disk_path, &listing, is_child_entry, compare_file_names);
        if (count < 0)
            return vci_set_error(error, VC_ERROR_FILE, "%s: %s", directory.disk_path,
                                 strerror(errno));
        vc_status status = VC_OK;
        for (int i = 0; status == VC_OK && i < count; i++)
            status = add_child(archives, &directory, listing[i]->d_name, error);
        free_listing(listing, count);
        RETURN_IF_ERROR(status);
    }
    return VC_OK;
}

// Indexes each directory on the path `key`, which it modifies and restores.
static vc_status scan_ancestors(archive_index *archives, char *key, vc_error *error) {
    RETURN_IF_ERROR(scan_directories(archives, "", error));
    for (char *slash = strchr(key, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        RETURN_IF_ERROR(scan_directories(archives, key, error));
        *slash = '/';
    }
    return VC_OK;
}

// Returns the file named `key` in the first source that has it, or nullptr. Of duplicates in one
// source, it returns the last.
static const index_entry *find_file(const archive_index *archives, const char *key) {
    const index_entry *found = nullptr;
    for (uint32_t index = get_first_entry(archives, key); index != VC_NONE;) {
        const index_entry *entry = &archives->entries.items[index];
        if (!entry->is_directory && (!found || entry->source_index < found->source_index))
            found = entry;
        index = entry->next;
    }
    return found;
}

static int compare_search_order(const void *left, const void *right) {
    const index_entry *a = *(const index_entry *const *)left;
    const index_entry *b = *(const index_entry *const *)right;
    if (a->source_index != b->source_index) return a->source_index < b->source_index ? -1 : 1;
    return (a > b) - (a < b);
}

vc_status vci_archive_index_list_files(archive_index *archives, const char *directory,
                                       const char *extension, file_name_list *names,
                                       vc_error *error) {
    char prefix[MAX_NAME_LENGTH + 1];
    if (!normalize_name(directory, prefix)) return VC_OK;
    RETURN_IF_ERROR(scan_ancestors(archives, prefix, error));
    const size_t prefix_length = strlen(prefix);
    const vc_allocator *allocator = &archives->arena.allocator;
    DYNAMIC_ARRAY(const index_entry *) matches = {};
    bool has_memory = true;
    for (uint32_t i = 0; has_memory && i < archives->names.list.count; i++) {
        const char *name = archives->names.list.items[i];
        if (strncmp(name, prefix, prefix_length) != 0 || !vci_path_has_extension(name, extension))
            continue;
        const index_entry *entry = find_file(archives, name);
        const char *slash = strchr(name + prefix_length, '/');
        if (entry && (!slash || (!entry->disk_path && !strchr(slash + 1, '/'))))
            has_memory = ARRAY_PUSH(allocator, matches, entry);
    }
    if (matches.count)
        qsort(matches.items, matches.count, sizeof *matches.items, compare_search_order);
    for (uint32_t i = 0; has_memory && i < matches.count; i++)
        has_memory =
            ARRAY_PUSH(allocator, *names, archives->names.list.items[matches.items[i]->name_index]);
    ARRAY_FREE(allocator, matches);
    return has_memory ? VC_OK : vci_set_memory_error(error);
}

vc_status vci_archive_index_read_file(archive_index *archives, size_t max_size, file_buffer *file,
                                      vc_error *error) {
    const char *name = file->path;
    while (strncmp(name, "./", 2) == 0) name += 2;
    char key[MAX_NAME_LENGTH + 1];
    if (!normalize_name(name, key)) return VC_OK;
    RETURN_IF_ERROR(scan_ancestors(archives, key, error));
    const index_entry *entry = find_file(archives, key);
    if (!entry) return VC_OK;
    file->in_data_folder = true;
    const vc_allocator *allocator = &archives->arena.allocator;
    if (entry->disk_path)
        return vci_read_disk_file(entry->disk_path, max_size, allocator, file, error);
    const data_source *source = &archives->sources[entry->source_index];
    const vc_status status = vci_archive_reader_extract(
        &archives->reader, &source->file, entry->zip_index, max_size, allocator, file, error);
    return vci_add_error_context(error, status, "in %s", source->name);
}
