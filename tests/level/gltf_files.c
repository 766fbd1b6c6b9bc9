// glTF: containers, URIs, compression, and errors.
#include "tests/level/gltf_builder.h"

#include <meshoptimizer.h>

#define ONE_NODE "'nodes': [{'mesh': 0}],"
#define PREAMBLE "{'asset': {'version': '2.0'}, 'scenes': [{'nodes': [0]}]," ONE_NODE

static const float triangle[9] = {0, 0, 0, 1, 0, 0, 0, 1, 0};

static const char *format_triangle_scene(const char *buffer_members) {
    static char json[1024];
    snprintf(json, sizeof json,
             PREAMBLE TRIANGLE_MESH
             ", 'buffers': [{%s 'byteLength': 36}],"
             "'bufferViews': [{'buffer': 0, 'byteLength': 36}], 'accessors':"
             "[{'bufferView': 0, 'componentType': 5126, 'count': 3, 'type': 'VEC3'}]}",
             buffer_members);
    return json;
}

static const char *write_scene_with_uri(const char *uri) {
    char member[256];
    snprintf(member, sizeof member, "'uri': '%s',", uri);
    return write_text("scene.gltf", format_triangle_scene(member));
}

static void expect_triangle(const char *path, uint32_t source_count) {
    vc_level *level = load_level(path, nullptr);
    ck_assert_uint_eq(level->entities->triangle_count, 1);
    ck_assert_mem_eq(level->entities->triangles, triangle, sizeof triangle);
    ck_assert_uint_eq(level->source_count, source_count);
    vc_level_destroy(level);
}

static const struct {
    const char *uri, *file_name;
} uris[] = {
    {"my%20level%C3%a9.bin", "my level\xC3\xA9.bin"},
    {"./with space+.bin", "with space+.bin"},
    {"100%.bin", "100%.bin"},
    {"literal%20escape.bin", "literal%20escape.bin"},
    {"data:application/gltf-buffer;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA"},
    {"data:;BASE64,%41AAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA"},
};

TEST_EACH(gltf_buffer_is_found_for_each_form_of_uri, countof(uris)) {
    if (uris[_i].file_name) test_write_temp_file(uris[_i].file_name, triangle, sizeof triangle);
    expect_triangle(write_scene_with_uri(uris[_i].uri), uris[_i].file_name ? 2 : 1);
}

TEST(gltf_buffer_is_refused_when_its_uri_is_unusable) {
    test_write_temp_file("short.bin", triangle, 20);
    ASSERT_FAILS(VC_ERROR_FILE, "buffer 0: \"absent.bin\": the file is missing",
                 try_load_level(write_scene_with_uri("absent.bin"), nullptr, &error));
    ASSERT_FAILS(VC_ERROR_DATA, "\"byteLength\" is 36, but its data has 20",
                 try_load_level(write_scene_with_uri("short.bin"), nullptr, &error));
    ASSERT_FAILS(
        VC_ERROR_FILE, "must be relative",
        try_load_level(write_scene_with_uri(test_get_temp_path("short.bin")), nullptr, &error));
    ASSERT_FAILS(VC_ERROR_DATA, "NUL",
                 try_load_level(write_scene_with_uri("short.bin%00.txt"), nullptr, &error));
    ASSERT_FAILS(VC_ERROR_DATA, "not valid base64",
                 try_load_level(write_scene_with_uri("data:;base64,A*AA"), nullptr, &error));
}

static const char *write_triangle_glb(size_t omitted_size) {
    constexpr uint32_t json_size = 512;
    struct {
        uint32_t header[5];
        char json[json_size];
        uint32_t chunk_header[2];
        float positions[9];
    } file = {{0x46546C67, 2, sizeof file, json_size, 0x4E4F534A},
              .chunk_header = {sizeof triangle, 0x004E4942}};
    memset(file.json, ' ', json_size);
    const char *json = format_triangle_scene("");
    for (size_t i = 0; json[i]; i++) file.json[i] = json[i] == '\'' ? '"' : json[i];
    memcpy(file.positions, triangle, sizeof triangle);
    return test_write_temp_file("scene.GLB", &file, sizeof file - omitted_size);
}

TEST(glb_loads_when_whole_and_is_refused_when_truncated) {
    expect_triangle(write_triangle_glb(0), 1);
    ASSERT_FAILS(VC_ERROR_DATA, "its binary chunk ends at",
                 try_load_level(write_triangle_glb(1), nullptr, &error));
    ASSERT_FAILS(VC_ERROR_DATA, "its JSON chunk ends at",
                 try_load_level(write_triangle_glb(100), nullptr, &error));
}

// Positions with the exponential filter, and indices.
// Buffer 0 starts with the uncompressed positions, and buffer 1 has no data.
static const char *write_meshopt_scene(const char *vendor, const char *filter, int view_buffer,
                                       int stride) {
    float filtered[9];
    meshopt_encodeFilterExp(filtered, 3, 12, 15, triangle);
    uint8_t vertex_stream[512], index_stream[64];
    size_t vertex_size =
        meshopt_encodeVertexBuffer(vertex_stream, sizeof vertex_stream, filtered, 3, 12);
    size_t index_size =
        meshopt_encodeIndexBuffer(index_stream, sizeof index_stream, (unsigned[]){0, 1, 2}, 3);
    gltf_builder builder = {};
    add_buffer_view(&builder, triangle, sizeof triangle, "");
    add_buffer_view(&builder, vertex_stream, sizeof vertex_stream, "");
    add_buffer_view(&builder, index_stream, index_size, "");
    vci_append_format(
        builder.views, sizeof builder.views,
        ",{'buffer': %d, 'byteLength': 36, 'extensions': {'%s_meshopt_compression':"
        "{'buffer': 0, 'byteOffset': 36, 'byteLength': %zu, 'byteStride': %d, 'count': 3,"
        "'mode': 'ATTRIBUTES', 'filter': '%s'}}},"
        "{'buffer': 1, 'byteLength': 6, 'extensions': {'%s_meshopt_compression':"
        "{'buffer': 0, 'byteOffset': 548, 'byteLength': %zu, 'byteStride': 2, 'count': 3,"
        "'mode': 'TRIANGLES'}}}",
        view_buffer, vendor, vertex_size, stride, filter, vendor, index_size);
    add_accessor(&builder, "'bufferView': 3, 'componentType': 5126, 'count': 3, 'type': 'VEC3'");
    add_accessor(&builder, "'bufferView': 4, 'componentType': 5123, 'count': 3, 'type': 'SCALAR'");
    return write_built_gltf(
        &builder, "0",
        ONE_NODE "'meshes': [{'primitives': [{'attributes': {'POSITION': 0}, 'indices': 1}]}]");
}

TEST(gltf_meshopt_views_are_decoded_for_both_extensions) {
    expect_triangle(write_meshopt_scene("EXT", "EXPONENTIAL", 1, 12), 2);
    expect_triangle(write_meshopt_scene("KHR", "EXPONENTIAL", 1, 12), 2);
    ASSERT_FAILS(VC_ERROR_DATA, "\"byteStride\" 6 and \"count\" 3 are invalid",
                 try_load_level(write_meshopt_scene("EXT", "EXPONENTIAL", 1, 6), nullptr, &error));
    ASSERT_FAILS(
        VC_ERROR_DATA, "corrupt",
        try_load_level(write_meshopt_scene("EXT", "EXPONENTIAL", 1, 256), nullptr, &error));
}

TEST(gltf_meshopt_view_needs_a_fallback_buffer_when_filter_is_unknown) {
    expect_triangle(write_meshopt_scene("KHR", "NEW", 0, 12), 2);
    ASSERT_FAILS(VC_ERROR_UNSUPPORTED, "buffer view 3: the meshopt filter \"NEW\"",
                 try_load_level(write_meshopt_scene("KHR", "NEW", 1, 12), nullptr, &error));
}

// A red 4 by 2 rectangle that faces +z, encoded by Draco. Attribute 0 is POSITION and 1 COLOR_0.
static const uint8_t draco_rectangle[] = {
    68,  82, 65, 67, 79,  2, 2, 1, 1, 0,  0,  0, 4, 2, 1, 2,   0,   0,  1, 31,  255, 1, 17,
    255, 1,  17, 2,  255, 0, 0, 0, 0, 0,  1,  0, 9, 3, 0, 0,   0,   1,  2, 2,   3,   0, 1,
    1,   0,  0,  0,  0,   0, 0, 0, 0, 0,  0,  0, 0, 0, 0, 128, 64,  0,  0, 0,   64,  0, 0,
    0,   0,  0,  0,  0,   0, 0, 0, 0, 64, 0,  0, 0, 0, 0, 0,   128, 64, 0, 0,   0,   0, 0,
    0,   0,  0,  1,  1,   1, 0, 2, 3, 1,  64, 1, 0, 1, 0, 0,   0,   0,  0, 255, 0,   0, 0};

static const char *write_draco_scene(size_t size, int position_id) {
    gltf_builder builder = {};
    add_buffer_view(&builder, draco_rectangle, size, "");
    add_accessor(&builder, "'componentType': 5126, 'count': 4, 'type': 'VEC3'");
    add_accessor(&builder, "'componentType': 5125, 'count': 6, 'type': 'SCALAR'");
    add_accessor(&builder, "'componentType': 5121, 'normalized': true, 'count': 4, 'type': 'VEC3'");
    char members[512];
    snprintf(members, sizeof members,
             ONE_NODE "'meshes': [{'primitives': [{'attributes': {'POSITION': 0, 'COLOR_0': 2},"
                      "'indices': 1, 'extensions': {'KHR_draco_mesh_compression':"
                      "{'bufferView': 0, 'attributes': {'POSITION': %d, 'COLOR_0': 1}}}}]}]",
             position_id);
    return write_built_gltf(&builder, "0", members);
}

TEST(gltf_draco_primitive_is_decoded_with_32_bit_indices) {
    vc_level_desc desc = {write_draco_scene(sizeof draco_rectangle, 0), .art = true};
    vc_level *level = nullptr;
    ASSERT_OK(vc_level_load(&desc, &level, &error));
    EXPECT_BOX_EQ(level->entities->bounds, {0, 0, 0}, {4, 2, 0});
    ck_assert_uint_eq(level->entities->triangle_count, 2);
    for (const float *p = level->entities->triangles; p < level->entities->triangles + 18; p += 9)
        ck_assert_float_eq((p[3] - p[0]) * (p[7] - p[1]) - (p[4] - p[1]) * (p[6] - p[0]), 8);
    const uint8_t red[] = {255, 0, 0, 255};
    ck_assert_mem_eq(level->art->surfaces->vertices[5].color, red, sizeof red);
    vc_level_destroy(level);
    inject_load_allocation_failures(desc);
}

TEST(gltf_draco_primitive_is_refused_when_corrupt) {
    ASSERT_FAILS(VC_ERROR_DATA, "Draco: the data in buffer view 0 is corrupt",
                 try_load_level(write_draco_scene(sizeof draco_rectangle / 2, 0), nullptr, &error));
    ASSERT_FAILS(VC_ERROR_DATA, "no attribute 7",
                 try_load_level(write_draco_scene(sizeof draco_rectangle, 7), nullptr, &error));
}

#define FLOATS "'componentType': 5126, 'type': 'VEC3',"
#define INDICES "'attributes': {'POSITION': 0}, 'indices': 1"
#define POSITIONS "'attributes': {'POSITION': 1}"

// Accessor 0 is a triangle. View 1 has the bytes 0, 1 and 3, and view 2 has a NaN.
static const struct {
    const char *accessor, *primitive, *node;
    vc_status status;
    const char *message;
} invalid_files[] = {
    {FLOATS "'bufferView': 0, 'count': 4", POSITIONS, "", VC_ERROR_DATA,
     "node 0: mesh 0: primitive 0: POSITION: accessor 1: its 4 elements end at byte 48, but buffer "
     "view 0 has 36 bytes"},
    {FLOATS "'bufferView': 0, 'count': 1, 'byteOffset': 4294967290", POSITIONS, "", VC_ERROR_DATA,
     "end at byte 4294967302"},
    {FLOATS "'bufferView': 5, 'count': 3", POSITIONS, "", VC_ERROR_DATA,
     "5 is not an index into \"bufferViews\", whose length is 3"},
    {FLOATS "'bufferView': 0, 'count': -1", POSITIONS, "", VC_ERROR_DATA, "\"count\" is -1"},
    {FLOATS "'bufferView': 0", POSITIONS, "", VC_ERROR_DATA, "\"count\" is missing"},
    {FLOATS "'bufferView': 2, 'count': 1", POSITIONS, "", VC_ERROR_BOUNDS,
     "vertex 0 is not finite"},
    {FLOATS "'count': 4e7", POSITIONS, "", VC_ERROR_LIMIT,
     "accessor 1: the meshes exceed the limit"},
    {FLOATS "'count': 3, 'sparse': {'count': 3, 'values': {'bufferView': 0},"
            "'indices': {'bufferView': 1, 'componentType': 5121}}",
     POSITIONS, "", VC_ERROR_DATA, "\"sparse\": index 3 is not less"},
    {"'componentType': 5126, 'type': 'VEC2', 'count': 3", POSITIONS, "", VC_ERROR_DATA,
     "POSITION has 2 components; expected 3"},
    {"'componentType': 5126, 'type': 'SCALAR', 'count': 3", INDICES, "", VC_ERROR_DATA,
     "5126 is invalid for indices"},
    {"'componentType': 5121, 'type': 'SCALAR', 'count': 3, 'bufferView': 1", INDICES, "",
     VC_ERROR_DATA, "index 3 is not less than the vertex count 3"},
    {"", "'attributes': {'POSITION': 0}, 'mode': 7", "", VC_ERROR_DATA, "\"mode\" is 7"},
    {"", "'attributes': {'POSITION': 0}, 'material': 0", "", VC_ERROR_DATA, "\"material\": 0"},
    {"", "'attributes': {'POSITION': 0}", "'scale': [1, 1],", VC_ERROR_DATA,
     "\"scale\" is not an array of 3 numbers"},
    {"", "'attributes': {'POSITION': 0}", "'matrix': [1,0,0,0, 0,1,0,0, 0,0,1,0.5, 0,0,0,1],",
     VC_ERROR_BOUNDS, "not affine"},
    {FLOATS "'count': 2", "'attributes': {'POSITION': 0}, 'targets': [{'POSITION': 1}]",
     "'weights': [1],", VC_ERROR_DATA, "morph target 0: POSITION has 2 elements; expected 3"},
    {"'count': 5e6", "'attributes': {'POSITION': 0}",
     "'extensions': {'EXT_mesh_gpu_instancing': {'attributes': {'_ID': 1}}},", VC_ERROR_LIMIT,
     "4194304 nodes and instances"},
};

TEST_EACH(gltf_error_names_the_location_and_value_when_the_file_is_invalid,
          countof(invalid_files)) {
    gltf_builder builder = {};
    add_unit_triangle(&builder);
    add_buffer_view(&builder, (uint8_t[]){0, 1, 3}, 3, "");
    add_buffer_view(&builder, (uint32_t[]){0, 0x7FC00000, 0}, 12, "");
    add_accessor(&builder, "%s", invalid_files[_i].accessor);
    char members[512];
    snprintf(members, sizeof members,
             "'nodes': [{%s 'mesh': 0}], 'meshes': [{'primitives': [{%s}]}]",
             invalid_files[_i].node, invalid_files[_i].primitive);
    ASSERT_FAILS(invalid_files[_i].status, invalid_files[_i].message,
                 try_load_level(write_built_gltf(&builder, "0", members), nullptr, &error));
}

TEST(gltf_scene_is_refused_when_it_lists_a_root_twice) {
    gltf_builder builder = {};
    add_unit_triangle(&builder);
    const char *path = write_built_gltf(&builder, "0, 0", ONE_NODE TRIANGLE_MESH);
    ASSERT_FAILS(VC_ERROR_DATA, "scene 0 lists node 0 twice",
                 try_load_level(path, nullptr, &error));
}

#ifdef HAVE_ASSIMP
TEST(gltf_version_1_loads_and_does_not_occlude) {
    test_write_temp_file("triangle.bin", triangle, sizeof triangle);
    const char *path = write_text(
        "old.gltf",
        "{'asset': {'version': '1.0'}, 'scene': 's', 'scenes': {'s': {'nodes': ['wall']}},"
        "'nodes': {'wall': {'meshes': ['m']}},"
        "'meshes': {'m': {'primitives': [{'attributes': {'POSITION': 'a'}}]}},"
        "'accessors': {'a': {'bufferView': 'v', 'componentType': 5126, 'count': 3, 'type': "
        "'VEC3'}},"
        "'bufferViews': {'v': {'buffer': 'b', 'byteLength': 36}},"
        "'buffers': {'b': {'uri': 'triangle.bin', 'byteLength': 36}}}");
    vc_level *level = load_level(path, nullptr);
    EXPECT_BOX_EQ(level->entities->bounds, {0, 0, 0}, {1, 1, 0});
    ck_assert(level->up == VC_AXIS_Y && level->entities->flags == 0);
    vc_level_destroy(level);
}
#endif

TEST(gltf_version_is_checked_before_the_file_is_imported) {
    ASSERT_FAILS(
        VC_ERROR_UNSUPPORTED, "\"asset.version\" is \"3.0\"",
        try_load_level(write_text("new.gltf", "{'asset': {'version': '3.0'}}"), nullptr, &error));
    const char *path = write_text(
        "old.gltf",
        "{'asset': {'version': '1.0'}, 'extras': [[[[[[[[[[[[[[[[[[[[0]]]]]]]]]]]]]]]]]]]]}");
    ASSERT_FAILS(VC_ERROR_LIMIT, "deeper than 16", try_load_level(path, nullptr, &error));
}
