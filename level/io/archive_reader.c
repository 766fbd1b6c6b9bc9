// Opens zip archives and extracts their entries, within the limits of level.h.
#include "level/io/archive_reader.h"

#include "common/base/message.h"

#include <errno.h>
#include <unistd.h>

// An entry up to this size is exempt from VC_MAX_UNPACKING_RATIO.
constexpr uint64_t RATIO_CHECK_THRESHOLD = 1 << 20;

static vc_status convert_zip_error(zip_error_t *zip_error, vc_error *error) {
    if (zip_error_code_zip(zip_error) == ZIP_ER_MEMORY) return vci_set_memory_error(error);
    return vci_set_error(error, VC_ERROR_DATA, "it is damaged, or not a zip archive (%s)",
                         zip_error_strerror(zip_error));
}

static bool is_unchanged(FILE *stream, const struct stat *expected) {
    struct stat actual;
    return fstat(fileno(stream), &actual) == 0 && actual.st_ino == expected->st_ino &&
           actual.st_size == expected->st_size && actual.st_mtime == expected->st_mtime;
}

static uint32_t load_little_endian(const uint8_t bytes[4]) {
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

// Returns the number of bytes before the archive that its offsets do not count, as in a
// self-extracting one. The game skips them, but libzip must be given the archive's start.
static uint64_t find_prefix_size(FILE *stream, uint64_t file_size) {
    // The end record follows the central directory, and has its size and offset. A comment may
    // follow.
    constexpr size_t END_RECORD_SIZE = 22;
    constexpr size_t DIRECTORY_SIZE_FIELD = 12;
    constexpr size_t DIRECTORY_OFFSET_FIELD = 16;
    constexpr size_t ZIP64_LOCATOR_SIZE = 20;
    uint8_t tail[ZIP64_LOCATOR_SIZE + END_RECORD_SIZE + UINT16_MAX];
    const size_t tail_size = file_size < sizeof tail ? (size_t)file_size : sizeof tail;
    const uint64_t tail_offset = file_size - tail_size;
    if (tail_size < END_RECORD_SIZE ||
        pread(fileno(stream), tail, tail_size, (off_t)tail_offset) != (ssize_t)tail_size)
        return 0;
    for (size_t i = tail_size - END_RECORD_SIZE + 1; i-- > 0;) {
        if (memcmp(tail + i, "PK\5\6", 4) != 0) continue;
        // In a ZIP64 archive, further records lie between the directory and this one.
        if (i >= ZIP64_LOCATOR_SIZE && memcmp(tail + i - ZIP64_LOCATOR_SIZE, "PK\6\7", 4) == 0)
            break;
        const uint64_t directory_end =
            (uint64_t)load_little_endian(tail + i + DIRECTORY_OFFSET_FIELD) +
            load_little_endian(tail + i + DIRECTORY_SIZE_FIELD);
        return directory_end < tail_offset + i ? tail_offset + i - directory_end : 0;
    }
    return 0;
}

static vc_status open_zip(const archive_file *archive, zip_t **zip, vc_error *error) {
    FILE *stream = fopen(archive->path, "rb");
    if (!stream)
        return vci_set_error(error, errno == EACCES ? VC_ERROR_DATA : VC_ERROR_FILE, "%s",
                             strerror(errno));
    if (!is_unchanged(stream, &archive->indexed_status)) {
        fclose(stream);
        return vci_set_error(error, VC_ERROR_FILE, "it changed while the level was loading");
    }
    zip_error_t zip_error;
    zip_error_init(&zip_error);
    const uint64_t start = find_prefix_size(stream, (uint64_t)archive->indexed_status.st_size);
    zip_source_t *source = zip_source_filep_create(stream, start, -1, &zip_error);
    *zip = source ? zip_open_from_source(source, ZIP_RDONLY, &zip_error) : nullptr;
    const vc_status status = *zip ? VC_OK : convert_zip_error(&zip_error, error);
    if (!source) fclose(stream);
    else if (!*zip) zip_source_free(source);
    zip_error_fini(&zip_error);
    return status;
}

vc_status vci_archive_reader_open(archive_reader *reader, const archive_file *archive, zip_t **zip,
                                  vc_error *error) {
    for (uint32_t i = 0; i < MAX_OPEN_ARCHIVES; i++) {
        if (reader->slots[i].file != archive) continue;
        *zip = reader->slots[i].zip;
        return VC_OK;
    }
    RETURN_IF_ERROR(open_zip(archive, zip, error));
    const uint32_t slot = reader->next_slot++ % MAX_OPEN_ARCHIVES;
    if (reader->slots[slot].zip) zip_discard(reader->slots[slot].zip);
    reader->slots[slot].file = archive;
    reader->slots[slot].zip = *zip;
    return VC_OK;
}

// Like the game, this stops at the declared size, and so does not verify the CRC.
static vc_status read_entry(zip_t *zip, uint64_t entry_index, char *bytes, uint64_t size,
                            vc_error *error) {
    zip_file_t *stream = zip_fopen_index(zip, entry_index, 0);
    if (!stream) return convert_zip_error(zip_get_error(zip), error);
    const zip_int64_t read_size = zip_fread(stream, bytes, size);
    vc_status status = VC_OK;
    if (read_size < 0) status = convert_zip_error(zip_file_get_error(stream), error);
    else if ((uint64_t)read_size < size)
        status = vci_set_error(error, VC_ERROR_DATA, "it is damaged: it has %lld of its %llu bytes",
                               (long long)read_size, (unsigned long long)size);
    zip_fclose(stream);
    return status;
}

vc_status vci_archive_reader_extract(archive_reader *reader, const archive_file *archive,
                                     uint64_t entry_index, size_t max_size,
                                     const vc_allocator *allocator, file_buffer *file,
                                     vc_error *error) {
    zip_t *zip = nullptr;
    RETURN_IF_ERROR(vci_archive_reader_open(reader, archive, &zip, error));
    zip_stat_t entry;
    if (zip_stat_index(zip, entry_index, 0, &entry) != 0)
        return convert_zip_error(zip_get_error(zip), error);
    if (entry.size > max_size)
        return vci_set_error(error, VC_ERROR_LIMIT,
                             "it unpacks to %llu bytes, and the limit is %zu",
                             (unsigned long long)entry.size, max_size);
    if (entry.size > RATIO_CHECK_THRESHOLD &&
        entry.size / VC_MAX_UNPACKING_RATIO > (uint64_t)archive->indexed_status.st_size)
        return vci_set_error(error, VC_ERROR_LIMIT,
                             "it unpacks to %llu bytes, more than %u times the size of its archive",
                             (unsigned long long)entry.size, VC_MAX_UNPACKING_RATIO);
    char *bytes = vci_reallocate(allocator, nullptr, entry.size + 1);
    if (!bytes) return vci_set_memory_error(error);
    const vc_status status = read_entry(zip, entry_index, bytes, entry.size, error);
    if (status != VC_OK) {
        vci_free(allocator, bytes);
        return status;
    }
    bytes[entry.size] = '\0';
    file->bytes = bytes;
    file->size = entry.size;
    return VC_OK;
}

void vci_archive_reader_close(archive_reader *reader) {
    for (uint32_t i = 0; i < MAX_OPEN_ARCHIVES; i++)
        if (reader->slots[i].zip) zip_discard(reader->slots[i].zip);
    *reader = (archive_reader){};
}
