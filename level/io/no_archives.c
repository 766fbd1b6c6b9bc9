// Replaces archive_index.c in a build without libzip, where no data directory opens.
#include "common/base/message.h"
#include "level/io/archive_index.h"

static vc_status set_unsupported_error(vc_error *error) {
    return vci_set_error(error, VC_ERROR_UNSUPPORTED,
                         "this build reads no data directories: it was made without libzip");
}

vc_status vci_archive_index_create(const vc_level_desc *, archive_index **, vc_error *error) {
    return set_unsupported_error(error);
}

void vci_archive_index_destroy(archive_index *) {}

vc_status vci_archive_index_list_files(archive_index *, const char *, const char *,
                                       file_name_list *, vc_error *error) {
    return set_unsupported_error(error);
}

vc_status vci_archive_index_read_file(archive_index *, size_t, file_buffer *, vc_error *error) {
    return set_unsupported_error(error);
}
