// Reads zip archives through libzip, and keeps few of them open: a data directory may have more
// archives than a process has file descriptors.
#ifndef LEVEL_IO_ARCHIVE_READER_H
#define LEVEL_IO_ARCHIVE_READER_H

#include "level/io/files.h"

#include <sys/stat.h>
#include <zip.h>

constexpr uint32_t MAX_OPEN_ARCHIVES = 16;

typedef struct archive_file {
    const char *path;
    struct stat indexed_status; // Detects a change of the file before it is opened again.
} archive_file;

// All zero is a reader with no open archive.
typedef struct archive_reader {
    struct {
        const archive_file *file;
        zip_t *zip;
    } slots[MAX_OPEN_ARCHIVES];
    uint32_t next_slot; // Modulo MAX_OPEN_ARCHIVES: the slot to evict next.
} archive_reader;

// The result lasts until the next call on `reader`. VC_ERROR_DATA means that the file is
// unreadable or is not a zip archive.
vc_status vci_archive_reader_open(archive_reader *reader, const archive_file *archive, zip_t **zip,
                                  vc_error *error);

// Sets the bytes and the size of `file` to the entry's, after checking the limits of level.h.
vc_status vci_archive_reader_extract(archive_reader *reader, const archive_file *archive,
                                     uint64_t entry_index, size_t max_size,
                                     const vc_allocator *allocator, file_buffer *file,
                                     vc_error *error);

void vci_archive_reader_close(archive_reader *reader);

#endif
