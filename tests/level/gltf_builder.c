// Writes the buffers, accessors and JSON of the glTF files that tests build.
#include "tests/level/gltf_builder.h"

int add_buffer_view(gltf_builder *builder, const void *bytes, size_t size, const char *members) {
    ck_assert_uint_le(builder->size + size, sizeof builder->bytes);
    memcpy(builder->bytes + builder->size, bytes, size);
    vci_append_format(builder->views, sizeof builder->views,
                      "%s{'buffer': 0, 'byteOffset': %zu, 'byteLength': %zu%s}",
                      builder->view_count ? "," : "", builder->size, size, members);
    builder->size += (size + 3) / 4 * 4;
    return builder->view_count++;
}

void add_accessor(gltf_builder *builder, const char *members_format, ...) {
    char members[512];
    va_list arguments;
    va_start(arguments, members_format);
    vsnprintf(members, sizeof members, members_format, arguments);
    va_end(arguments);
    vci_append_format(builder->accessors, sizeof builder->accessors, "%s{%s}",
                      *builder->accessors ? "," : "", members);
}

void add_float_accessor(gltf_builder *builder, const char *type, int count, const float *values) {
    int component_count = type[0] == 'S' ? 1 : type[0] == 'M' ? 16 : type[3] - '0';
    int view =
        add_buffer_view(builder, values, (size_t)(count * component_count) * sizeof *values, "");
    add_accessor(builder, "'bufferView': %d, 'componentType': 5126, 'count': %d, 'type': '%s'",
                 view, count, type);
}

void add_unit_triangle(gltf_builder *builder) {
    add_float_accessor(builder, "VEC3", 3, (float[]){0, 0, 0, 1, 0, 0, 0, 1, 0});
}

const char *write_built_gltf(const gltf_builder *builder, const char *roots, const char *members) {
    test_write_temp_file("scene.bin", builder->bytes, builder->size);
    char json[16384];
    snprintf(json, sizeof json,
             "{'asset': {'version': '2.0'}, 'scenes': [{'nodes': [%s]}], %s,"
             "'buffers': [{'uri': 'scene.bin', 'byteLength': %zu}, {'byteLength': 8192}],"
             "'bufferViews': [%s], 'accessors': [%s]}",
             roots, members, builder->size, builder->views, builder->accessors);
    return write_text("scene.gltf", json);
}
