// Reads and writes .vcb files: a header and a zstd-compressed body. docs/baking.md has the layout.
#include "common/base/arguments.h"
#include "common/base/message.h"
#include "level/entity_geometry.h"
#include "level/formats/vcb/codec.h"
#include "level/formats/vcb/sources.h"
#include "level/io/output_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>
#include <zstd.h>
#include <zstd_errors.h>

// The line endings reveal a file that was transferred as text.
#define MAGIC "\x89VCB\r\n\x1a\n"

// The number of bytes of MAGIC before its line endings.
constexpr size_t MAGIC_PREFIX_SIZE = 4;

constexpr int COMPRESSION_LEVEL = 6;

// A small file must not cause a large allocation: the part of its body past UNCHECKED_BODY_SIZE may
// be at most MAX_COMPRESSION_RATIO times the compressed size.
constexpr size_t UNCHECKED_BODY_SIZE = 64 << 20;
constexpr size_t MAX_COMPRESSION_RATIO = 256;

typedef struct vcb_header {
    char magic[8];
    uint32_t version, body_size;
    uint64_t checksum; // XXH3 of the rest of the file, seeded with `body_size`.
} vcb_header;

static size_t get_min_compressed_size(size_t body_size) {
    return body_size > UNCHECKED_BODY_SIZE
               ? (body_size - UNCHECKED_BODY_SIZE) / MAX_COMPRESSION_RATIO
               : 0;
}

static vc_status read_header(const file_buffer *file, vcb_header *header, vc_error *error) {
    if (file->size < MAGIC_PREFIX_SIZE || memcmp(file->bytes, MAGIC, MAGIC_PREFIX_SIZE) != 0)
        return vci_set_error(error, VC_ERROR_DATA,
                             "it is not a baked level: its magic number is wrong");
    if (file->size < sizeof *header)
        return vci_set_error(error, VC_ERROR_DATA,
                             "it is cut short: it has %zu bytes, and a header has %zu", file->size,
                             sizeof *header);
    memcpy(header, file->bytes, sizeof *header);
    if (memcmp(header->magic, MAGIC, sizeof header->magic) != 0)
        return vci_set_error(error, VC_ERROR_DATA,
                             "it is damaged, as if its line endings were changed");
    if (header->version < 1 || header->version > VCB_VERSION)
        return vci_set_error(
            error, VC_ERROR_UNSUPPORTED,
            "it is of version %u, and this build reads versions 1 to %u; bake it again",
            header->version, VCB_VERSION);
    size_t compressed = file->size - sizeof *header;
    if (XXH3_64bits_withSeed(file->bytes + sizeof *header, compressed, header->body_size) !=
        header->checksum)
        return vci_set_error(error, VC_ERROR_DATA,
                             "it is damaged or cut short: its checksum is wrong");
    if (header->body_size > VCB_MAX_BODY_SIZE ||
        compressed < get_min_compressed_size(header->body_size))
        return vci_set_error(error, VC_ERROR_LIMIT,
                             "it would unpack to %u bytes, past the limit for a file of its size",
                             header->body_size);
    return VC_OK;
}

vc_status vci_read_vcb_level(file_loader *files, const file_buffer *file, vc_level *level,
                             vc_error *error) {
    vcb_header header = {};
    RETURN_IF_ERROR(read_header(file, &header, error));
    char *body = vci_reallocate(&files->desc->allocator, nullptr, (size_t)header.body_size + 1);
    if (!body) return vci_set_memory_error(error);
    size_t size = ZSTD_decompress(body, header.body_size, file->bytes + sizeof header,
                                  file->size - sizeof header);
    const vc_level_source *sources = nullptr;
    uint32_t count = 0;
    vc_status status = VC_OK;
    if (ZSTD_getErrorCode(size) == ZSTD_error_memory_allocation)
        status = vci_set_memory_error(error);
    else if (size != header.body_size)
        status = vci_set_error(error, VC_ERROR_DATA, "it does not unpack: %s",
                               ZSTD_isError(size) ? ZSTD_getErrorName(size) : "its size is wrong");
    else status = vci_decode_level(body, size, header.version, level, &sources, &count, error);
    vci_free(&files->desc->allocator, body);
    RETURN_IF_ERROR(status);
    if (level->chain) RETURN_IF_ERROR(vci_validate_chain_names(level->chain, error));
    return vci_restore_level_sources(files, file, sources, count, level, error);
}

// A body that compresses past the reader's limit is padded with a frame that zstd skips.
static vc_status compress_body(const vcb_buffer *body, memory_arena *arena, file_buffer *file,
                               vc_error *error) {
    vcb_header header = {.version = VCB_VERSION, .body_size = body->count};
    size_t capacity = ZSTD_compressBound(body->count),
           min_size = get_min_compressed_size(body->count);
    char *bytes = vci_arena_allocate(arena, sizeof header + capacity, 1);
    if (!bytes) return vci_set_memory_error(error);
    char *compressed = bytes + sizeof header;
    size_t size = ZSTD_compress(compressed, capacity, body->items, body->count, COMPRESSION_LEVEL);
    if (ZSTD_isError(size))
        return vci_set_error(error, VC_ERROR_MEMORY, "%s", ZSTD_getErrorName(size));
    if (size < min_size) {
        uint32_t frame[2] = {ZSTD_MAGIC_SKIPPABLE_START, (uint32_t)(min_size - size)};
        memcpy(compressed + size, frame, sizeof frame);
        size = min_size + sizeof frame;
    }
    memcpy(header.magic, MAGIC, sizeof header.magic);
    header.checksum = XXH3_64bits_withSeed(compressed, size, header.body_size);
    file->bytes = memcpy(bytes, &header, sizeof header);
    file->size = sizeof header + size;
    if (file->size <= VC_MAX_FILE_BYTES) return VC_OK;
    return vci_set_error(error, VC_ERROR_LIMIT, "it would be larger than the limit of %u MiB",
                         VC_MAX_FILE_BYTES >> 20);
}

// A link named *.vcb may lead to any file, such as an archive or a plugin.
static bool has_other_format(const char *resolved_path) {
    if (vci_path_has_extension(resolved_path, ".vcb")) return false;
    FILE *stream = fopen(resolved_path, "rb");
    if (!stream) return errno != ENOENT;
    char magic[MAGIC_PREFIX_SIZE] = {};
    const size_t size = fread(magic, 1, sizeof magic, stream);
    fclose(stream);
    return size > 0 && memcmp(magic, MAGIC, sizeof magic) != 0;
}

vc_status vc_level_check_save(const char *path, vc_error *error) {
    REQUIRE_NON_NULL(error, path);
    if (!vci_path_has_extension(path, ".vcb"))
        return vci_set_error(error, VC_ERROR_ARGUMENT, "%s: a baked level's name ends in .vcb",
                             path);
    char resolved_path[PATH_MAX];
    RETURN_IF_ERROR(vci_add_error_context(
        error, vci_resolve_output_path(path, resolved_path, error), "%s", path));
    if (has_other_format(resolved_path))
        return vci_set_error(error, VC_ERROR_FILE,
                             "%s: it is a link to %s, which is not a baked level", path,
                             resolved_path);
    return VC_OK;
}

// A level may be saved over the .vcb that it was loaded from, but over no other source.
static vc_status reject_source_overwrite(const vc_level *level, const char *path, vc_error *error) {
    for (uint32_t i = 0; i < level->source_count; i++) {
        const vc_level_source *source = &level->sources[i];
        if (source->in_data_folder || (i == 0 && vci_path_has_extension(source->path, ".vcb")))
            continue;
        if (vci_is_same_file(path, source->path))
            return vci_set_error(error, VC_ERROR_FILE, "%s: it is the level's source file %s", path,
                                 source->path);
    }
    return VC_OK;
}

vc_status vc_level_save(const vc_level *level, const char *path, vc_error *error) {
    REQUIRE_NON_NULL(error, level, path);
    RETURN_IF_ERROR(vci_validate_level(level, error));
    RETURN_IF_ERROR(vc_level_check_save(path, error));
    RETURN_IF_ERROR(reject_source_overwrite(level, path, error));
    memory_arena arena = {};
    vcb_buffer body = {};
    file_buffer file = {.path = path};
    vc_level stored = *level;
    vc_status status = level->chain ? vci_validate_chain_names(level->chain, error) : VC_OK;
    if (!vci_store_level_sources(level, path, &arena, &stored))
        status = vci_set_memory_error(error);
    if (status == VC_OK) status = vci_encode_level(&stored, &arena.allocator, &body, error);
    if (status == VC_OK) status = compress_body(&body, &arena, &file, error);
    ARRAY_FREE(&arena.allocator, body);
    if (status == VC_OK) status = vci_write_file_atomically(path, file.bytes, file.size, error);
    vci_arena_free(&arena);
    return vci_add_error_context(error, status, "%s", path);
}
