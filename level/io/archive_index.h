// A data directory as one tree of file names, searched in the order of ioquake3: the directory's
// own files first, then its .pk3 archives and .pk3dir directories, from the last name to the first.
// Names match in any letter case, and with either kind of slash.
#ifndef LEVEL_IO_ARCHIVE_INDEX_H
#define LEVEL_IO_ARCHIVE_INDEX_H

#include "level/io/files.h"

typedef struct archive_index archive_index;

// Indexes `desc->data_folder`. An archive that cannot be opened is skipped, with a warning.
// `desc` must outlive the result.
vc_status vci_archive_index_create(const vc_level_desc *desc, archive_index **archives,
                                   vc_error *error);
void vci_archive_index_destroy(archive_index *archives);

// Appends each name in `directory` ("maps/") that has `extension`, once, in search order. Archives
// also contribute the names one level deeper. The names are in lower case, and last until the
// close.
vc_status vci_archive_index_list_files(archive_index *archives, const char *directory,
                                       const char *extension, file_name_list *names,
                                       vc_error *error);

// Sets the bytes and the size of `file->path`. If there is no such file, the bytes stay null.
vc_status vci_archive_index_read_file(archive_index *archives, size_t max_size, file_buffer *file,
                                      vc_error *error);

#endif
