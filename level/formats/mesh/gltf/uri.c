// Resolves the URIs of buffers and images.
#include "common/base/ascii.h"
#include "level/formats/mesh/gltf/buffers.h"

#include <nettle/base16.h>
#include <nettle/base64.h>

// `output` has strlen(input) + 1 bytes. A "%" that starts no escape stays. Returns the size.
static size_t decode_percent_escapes(const char *input, char *output) {
    size_t size = 0;
    while (*input) {
        struct base16_decode_ctx decoder;
        base16_decode_init(&decoder);
        uint8_t byte = (uint8_t)*input;
        bool is_escape = *input == '%' && input[1] &&
                         base16_decode_single(&decoder, &byte, input[1]) == 0 &&
                         base16_decode_single(&decoder, &byte, input[2]) == 1;
        output[size++] = (char)byte;
        input += is_escape ? 3 : 1;
    }
    output[size] = 0;
    return size;
}

static vc_status decode_data_uri(gltf_document *document, const char *uri, byte_span *data) {
    const char *comma = strchr(uri, ',');
    if (!comma) return vci_set_error(document->error, VC_ERROR_DATA, "its data URI has no comma");
    constexpr size_t marker_length = sizeof ";base64" - 1;
    bool is_base64 = (size_t)(comma - uri) >= marker_length &&
                     ascii_strncasecmp(comma - marker_length, ";base64", marker_length) == 0;
    const char *payload = comma + 1;
    size_t length = strlen(payload);
    if (!is_base64 || strchr(payload, '%')) {
        char *unescaped = vci_arena_allocate(document->scratch, length + 1, 1);
        if (!unescaped) return vci_set_memory_error(document->error);
        length = decode_percent_escapes(payload, unescaped);
        payload = unescaped;
    }
    *data = (byte_span){(const uint8_t *)payload, length};
    if (!is_base64) return VC_OK;
    uint8_t *bytes = vci_arena_allocate(document->scratch, BASE64_DECODE_LENGTH(length), 1);
    if (!bytes) return vci_set_memory_error(document->error);
    data->bytes = bytes;
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    if (base64_decode_update(&decoder, &data->size, bytes, length, payload)) return VC_OK;
    return vci_set_error(document->error, VC_ERROR_DATA, "its data URI is not valid base64");
}

// Each file is read once, however many URIs name it.
static vc_status read_sibling_file(gltf_document *document, const char *name, file_buffer *file) {
    const char *scene_path = document->scene->file->path, *slash = strrchr(scene_path, '/');
    size_t directory_length = slash ? (size_t)(slash - scene_path) + 1 : 0;
    while (strncmp(name, "./", 2) == 0) name += 2;
    char *path = vci_arena_allocate(document->scratch, directory_length + strlen(name) + 1, 1);
    if (!path) return vci_set_memory_error(document->error);
    memcpy(path, scene_path, directory_length);
    for (char *output = path + directory_length; *name; name++)
        *output++ = *name == '\\' ? '/' : *name;
    if (path[directory_length] == '/')
        return vci_set_error(document->error, VC_ERROR_FILE,
                             "the path must be relative to the glTF");

    const vc_allocator *allocator = &document->scratch->allocator;
    uint32_t index = vci_name_table_insert(&document->file_paths, allocator, path);
    if (index == VC_NONE || !ARRAY_EXTEND(allocator, document->files, index + 1))
        return vci_set_memory_error(document->error);
    file_buffer *cached = &document->files.items[index];
    if (!cached->bytes) RETURN_IF_ERROR(vci_read_companion_file(document->scene, path, cached));
    *file = *cached;
    return VC_OK;
}

static vc_status read_file_uri(gltf_document *document, const char *uri, file_buffer *file) {
    if (strstr(uri, "://"))
        return vci_set_error(document->error, VC_ERROR_UNSUPPORTED,
                             "only relative paths and data URIs are supported");
    char *decoded = vci_arena_allocate(document->scratch, strlen(uri) + 1, 1);
    if (!decoded) return vci_set_memory_error(document->error);
    if (decode_percent_escapes(uri, decoded) != strlen(decoded))
        return vci_set_error(document->error, VC_ERROR_DATA, "the path contains a NUL character");
    RETURN_IF_ERROR(read_sibling_file(document, decoded, file));
    // Some exporters do not escape the file name, which may itself contain "%20".
    if (!file->bytes && strcmp(decoded, uri) != 0)
        RETURN_IF_ERROR(read_sibling_file(document, uri, file));
    return file->bytes
               ? VC_OK
               : vci_set_error(document->error, VC_ERROR_FILE,
                               "the file is missing or unreadable; it is looked for relative "
                               "to the glTF");
}

vc_status vci_gltf_read_uri(gltf_document *document, const char *uri, byte_span *data) {
    if (ascii_strncasecmp(uri, "data:", strlen("data:")) == 0)
        return decode_data_uri(document, uri, data);
    file_buffer file = {};
    RETURN_IF_ERROR(vci_add_error_context(document->error, read_file_uri(document, uri, &file),
                                          "\"%.200s\"", uri));
    *data = (byte_span){(const uint8_t *)file.bytes, file.size};
    return VC_OK;
}
