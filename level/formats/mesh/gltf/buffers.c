// Loads glTF buffers and buffer views on demand, and decodes meshopt compression.
#include "level/formats/mesh/gltf/buffers.h"

#include "level/formats/mesh/gltf/meshopt_v1.h"

#include <meshoptimizer.h>

// No codec compresses more than version 1 of the attribute codec, which spends at least 1 byte on
// each 4 bytes of 256 elements.
constexpr uint64_t MAX_MESHOPT_RATIO = 1024;

// A buffer without data is a placeholder that only compressed views refer to.
static bool has_data(const gltf_document *document, uint32_t buffer_index) {
    return *gltf_get_string(gltf_get_item(document, "buffers", buffer_index), "uri") ||
           (buffer_index == 0 && document->binary_chunk.bytes);
}

static vc_status load_buffer(gltf_document *document, uint32_t index) {
    const json_t *buffer = gltf_get_item(document, "buffers", index);
    uint32_t size = 0;
    RETURN_IF_ERROR(vci_gltf_read_integer(document, buffer, "byteLength", VC_NONE, &size));
    if (!has_data(document, index))
        return vci_set_error(document->error, VC_ERROR_DATA,
                             "it has no \"uri\", and is not the binary chunk of a GLB");
    const char *uri = gltf_get_string(buffer, "uri");
    byte_span data = document->binary_chunk;
    if (*uri) RETURN_IF_ERROR(vci_gltf_read_uri(document, uri, &data));
    if (data.size < size)
        return vci_set_error(document->error, VC_ERROR_DATA,
                             "\"byteLength\" is %u, but its data has %zu bytes", size, data.size);
    document->buffers[index] = (byte_span){data.bytes, size};
    return VC_OK;
}

// `range` has the members buffer, byteOffset and byteLength.
static vc_status read_buffer_range(gltf_document *document, const json_t *range, byte_span *data) {
    uint32_t index = 0, offset = 0, size = 0;
    RETURN_IF_ERROR(vci_gltf_read_index(document, range, "buffer", "buffers", &index));
    RETURN_IF_ERROR(vci_gltf_read_integer(document, range, "byteOffset", 0, &offset));
    RETURN_IF_ERROR(vci_gltf_read_integer(document, range, "byteLength", VC_NONE, &size));
    const byte_span *buffer = &document->buffers[index];
    if (!buffer->bytes)
        RETURN_IF_ERROR(vci_add_error_context(document->error, load_buffer(document, index),
                                              "buffer %u", index));
    if ((uint64_t)offset + size > buffer->size)
        return vci_set_error(
            document->error, VC_ERROR_DATA,
            "\"byteOffset\" %u plus \"byteLength\" %u exceeds the %zu bytes of buffer %u", offset,
            size, buffer->size, index);
    *data = (byte_span){buffer->bytes + offset, size};
    return VC_OK;
}

typedef struct meshopt_codec {
    int (*decode)(void *output, size_t count, size_t stride, const uint8_t *input, size_t size);
    void (*apply_filter)(void *data, size_t count, size_t stride); // Or nullptr.
    uint32_t count, stride;
} meshopt_codec;

static int decode_attributes(void *output, size_t count, size_t stride, const uint8_t *input,
                             size_t size) {
    return size > 0 && input[0] == MESHOPT_V1_HEADER
               ? vci_meshopt_decode_v1_attributes(output, count, stride, input, size)
               : meshopt_decodeVertexBuffer(output, count, stride, input, size);
}

// The decoders require these conditions.
static vc_status select_codec(const gltf_document *document, const json_t *extension,
                              meshopt_codec *codec) {
    RETURN_IF_ERROR(vci_gltf_read_integer(document, extension, "count", VC_NONE, &codec->count));
    RETURN_IF_ERROR(
        vci_gltf_read_integer(document, extension, "byteStride", VC_NONE, &codec->stride));
    const char *mode = gltf_get_string(extension, "mode");
    const char *filter = gltf_get_string(extension, "filter");
    uint32_t stride = codec->stride;
    bool valid = stride == 2 || stride == 4;
    if (strcmp(mode, "ATTRIBUTES") == 0) {
        codec->decode = decode_attributes;
        valid = stride > 0 && stride <= MESHOPT_MAX_STRIDE && stride % 4 == 0;
    } else if (strcmp(mode, "TRIANGLES") == 0) {
        codec->decode = meshopt_decodeIndexBuffer;
        valid &= codec->count % 3 == 0;
    } else if (strcmp(mode, "INDICES") == 0) {
        codec->decode = meshopt_decodeIndexSequence;
    } else {
        return vci_set_error(document->error, VC_ERROR_DATA, "unknown meshopt mode \"%.40s\"",
                             mode);
    }
    if (strcmp(filter, "OCTAHEDRAL") == 0) {
        codec->apply_filter = meshopt_decodeFilterOct;
        valid &= stride == 4 || stride == 8;
    } else if (strcmp(filter, "QUATERNION") == 0) {
        codec->apply_filter = meshopt_decodeFilterQuat;
        valid &= stride == 8;
    } else if (strcmp(filter, "EXPONENTIAL") == 0) {
        codec->apply_filter = meshopt_decodeFilterExp;
        valid &= stride % 4 == 0;
    } else if (strcmp(filter, "COLOR") == 0) {
        codec->apply_filter = vci_meshopt_decode_color_filter;
        valid &= stride == 4 || stride == 8;
    } else if (*filter && strcmp(filter, "NONE") != 0) {
        return vci_set_error(document->error, VC_ERROR_UNSUPPORTED,
                             "the meshopt filter \"%.40s\" is not supported", filter);
    }
    return valid ? VC_OK
                 : vci_set_error(
                       document->error, VC_ERROR_DATA,
                       "\"byteStride\" %u and \"count\" %u are invalid for the meshopt mode %s "
                       "with the filter %s",
                       stride, codec->count, mode, *filter ? filter : "NONE");
}

static vc_status decode_meshopt(gltf_document *document, const json_t *extension, byte_span *data) {
    meshopt_codec codec = {};
    byte_span input = {};
    RETURN_IF_ERROR(select_codec(document, extension, &codec));
    RETURN_IF_ERROR(read_buffer_range(document, extension, &input));
    uint64_t size = (uint64_t)codec.count * codec.stride;
    if (size > MAX_MESHOPT_RATIO * input.size)
        return vci_set_error(document->error, VC_ERROR_DATA,
                             "%zu bytes of meshopt data cannot hold %u elements of %u bytes",
                             input.size, codec.count, codec.stride);
    RETURN_IF_ERROR(vci_gltf_count_elements(document, size / sizeof(float[4])));
    uint8_t *output = vci_arena_allocate(document->scratch, codec.count, codec.stride);
    if (!output) return vci_set_memory_error(document->error);
    if (codec.decode(output, codec.count, codec.stride, input.bytes, input.size) != 0)
        return vci_set_error(document->error, VC_ERROR_DATA, "its meshopt data is corrupt");
    if (codec.apply_filter) codec.apply_filter(output, codec.count, codec.stride);
    *data = (byte_span){output, (size_t)size};
    return VC_OK;
}

static vc_status load_buffer_view(gltf_document *document, uint32_t index) {
    const json_t *view = gltf_get_item(document, "bufferViews", index);
    byte_span *data = &document->buffer_views[index];
    const json_t *extension = gltf_get_extension(view, "KHR_meshopt_compression");
    if (!extension) extension = gltf_get_extension(view, "EXT_meshopt_compression");
    if (extension) {
        vc_status status = decode_meshopt(document, extension, data);
        if (status != VC_ERROR_UNSUPPORTED) return status;
        // The view's own buffer is the uncompressed fallback, if the file has one.
        uint32_t buffer_index = 0;
        RETURN_IF_ERROR(vci_gltf_read_index(document, view, "buffer", "buffers", &buffer_index));
        if (!has_data(document, buffer_index)) return status;
    }
    return read_buffer_range(document, view, data);
}

vc_status vci_gltf_read_buffer_view(gltf_document *document, uint32_t index, byte_span *data) {
    if (!document->buffer_views[index].bytes)
        RETURN_IF_ERROR(vci_add_error_context(document->error, load_buffer_view(document, index),
                                              "buffer view %u", index));
    *data = document->buffer_views[index];
    return VC_OK;
}
