// Reads whole files, from the disk or from the archives of a data directory, and manipulates paths.
#ifndef LEVEL_IO_FILES_H
#define LEVEL_IO_FILES_H

#include "common/base/memory.h"

#include <viscell/level.h>

typedef struct file_buffer {
    const char *path; // Not owned.
    bool in_data_folder;
    const char *bytes; // Aligned to 64 bytes, and followed by a zero byte.
    size_t size;
} file_buffer;

typedef DYNAMIC_ARRAY(const char *) file_name_list;

// The state of one load. Set `desc`, and leave the rest zero. The data directory is indexed when it
// is first needed.
typedef struct file_loader {
    const vc_level_desc *desc;
    struct archive_index *archives;
} file_loader;

// Fails unless `directory` exists or is null, so that a misspelled path is reported even if no file
// is read from it.
vc_status vci_validate_data_directory(const char *directory, vc_error *error);

// Sets the bytes and the size of `file` from the regular file at `path`.
vc_status vci_read_disk_file(const char *path, size_t max_size, const vc_allocator *allocator,
                             file_buffer *file, vc_error *error);
// Searches the disk, and then the data directory. An error message does not include `path`.
vc_status vci_read_file(file_loader *loader, const char *path, file_buffer *file, vc_error *error);
// Searches only the data directory. If there is none, or it lacks the file, `file->bytes` is null.
vc_status vci_read_data_file(file_loader *loader, const char *path, size_t max_size,
                             file_buffer *file, vc_error *error);
// As vci_archive_index_list_files. Without a data directory, it appends nothing.
vc_status vci_list_data_files(file_loader *loader, const char *directory, const char *extension,
                              file_name_list *names, vc_error *error);
void vci_file_buffer_free(const file_loader *loader, file_buffer *file);
// Frees the index of the data directory. `loader` remains usable.
void vci_file_loader_close(file_loader *loader);

// Returns the value for vc_level_source.hash.
uint64_t vci_hash_file(const file_buffer *file);

// Returns the size of the UTF-8 byte order mark at the start of `text`, or 0.
size_t vci_get_utf8_bom_size(const char *text, size_t size);
// Fails if `text` starts with a UTF-16 byte order mark or has a zero in its first two bytes.
vc_status vci_reject_utf16(const char *text, size_t size, vc_error *error);

// Ignores letter case. `extension` includes the dot.
bool vci_path_has_extension(const char *path, const char *extension);

// Returns the path of the file that `file` refers to as `name`: in the same directory, or else in
// the data directory. This function and the next return nullptr if allocation fails.
const char *vci_resolve_sibling_path(const file_loader *loader, const file_buffer *file,
                                     const char *name, memory_arena *arena);
char *vci_arena_concat(memory_arena *arena, const char *first, const char *second,
                       const char *third);

#endif
