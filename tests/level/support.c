// Writes level files and archives for the tests, and loads and queries them.
#include "tests/level/support.h"

#include "common/geometry/aabb.h"

#include <sys/stat.h>

bool boxes_equal(const vc_box *a, const vc_box *b) {
    return aabb_contains(a, b) && aabb_contains(b, a);
}

static void make_parent_directories(const char *name) {
    for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/')) {
        char *directory = strndup(name, (size_t)(slash - name));
        mkdir(test_get_temp_path(directory), 0700);
        free(directory);
    }
}

const char *write_text(const char *name, const char *text) {
    char *copy = strdup(text);
    for (char *quote = copy; (quote = strchr(quote, '\''));) *quote = '"';
    make_parent_directories(name);
    const char *path = test_write_temp_file(name, copy, strlen(copy));
    free(copy);
    return path;
}

vc_level *load_level(const char *path, const char *data_directory) {
    vc_level *level = nullptr;
    ASSERT_OK(vc_level_load(&(vc_level_desc){path, .data_folder = data_directory}, &level, &error));
    return level;
}

vc_status try_load_level(const char *path, const char *data_directory, vc_error *error) {
    test_heap heap = {};
    vc_level *level = nullptr;
    vc_level_desc desc = {path, data_directory, .allocator = test_make_allocator(&heap)};
    vc_status status = vc_level_load(&desc, &level, error);
    EXPECT(status == VC_OK || (!level && strstr(error->message, path)), "%s", error->message);
    vc_level_destroy(level);
    EXPECT(heap.bytes == 0, "%zu bytes leaked", (size_t)heap.bytes);
    return status;
}

vc_stage *build_stage(const vc_level *level, const char *chain) {
    vc_builder builder = vc_builder_level(level);
    vc_stage *stage = nullptr;
    ASSERT_OK(vc_stage_build(&builder, &(vc_stage_desc){.chain = chain}, &stage, &error));
    return stage;
}

uint32_t get_visible_mask(const vc_stage *stage, const vc_observer *observer) {
    vc_query *query = nullptr;
    vc_ids ids;
    ASSERT_OK(vc_query_create(stage, &query, &error));
    ASSERT_OK(vc_query_run(query, observer, &ids, &error));
    uint32_t mask = 0;
    for (uint32_t i = 0; i < ids.count; i++) mask |= 1U << ids.ids[i];
    vc_query_destroy(query);
    return mask;
}

char *serialize_level(const vc_level *level) {
    char *text = nullptr;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    ASSERT_OK(vc_level_write(level, file, &error));
    fclose(file);
    return text;
}

static void write_integer(FILE *file, uint64_t value, size_t size) {
    fwrite(&value, size, 1, file);
}

// Writes the fields that a local and a central header share. The CRC is 0: the reader does not
// check it.
static void write_header_fields(FILE *file, const zip_entry *entry) {
    write_integer(file, 20, 4);
    write_integer(file, entry->claimed_size ? 8 : 0, 2);
    write_integer(file, 0x00210000, 8);
    write_integer(file, entry->size, 4);
    write_integer(file, entry->claimed_size ? entry->claimed_size : entry->size, 4);
    write_integer(file, strlen(entry->name), 4);
}

const char *write_zip(const char *name, const zip_entry *entries) {
    make_parent_directories(name);
    FILE *file = fopen(test_get_temp_path(name), "wb");
    long offsets[16];
    size_t count = 0;
    for (; entries[count].name; count++) {
        offsets[count] = ftell(file);
        fputs("PK\3\4", file);
        write_header_fields(file, &entries[count]);
        fputs(entries[count].name, file);
        fwrite(entries[count].bytes, 1, entries[count].size, file);
    }
    long start = ftell(file);
    for (size_t i = 0; i < count; i++) {
        fputs("PK\1\2", file);
        write_integer(file, 20, 2);
        write_header_fields(file, &entries[i]);
        write_integer(file, 0, 6);
        write_integer(file, 0, 4);
        write_integer(file, (uint64_t)offsets[i], 4);
        fputs(entries[i].name, file);
    }
    long size = ftell(file) - start;
    fputs("PK\5\6", file);
    write_integer(file, count << 32 | count << 48, 8);
    write_integer(file, (uint64_t)size, 4);
    write_integer(file, (uint64_t)start, 6);
    EXPECT(fclose(file) == 0, "cannot write %s", name);
    return test_get_temp_path(name);
}

const char *write_gltf(const char *name, const char *roots, const char *nodes,
                       const char *extra_members) {
    static const float square[6][2] = {{-1, -1}, {1, -1}, {1, 1}, {-1, -1}, {1, 1}, {-1, 1}};
    float corners[7][6][3] = {}; // The cube's six faces, and then the square.
    for (int face = 0; face < 7; face++)
        for (int i = 0; i < 6; i++) {
            int axis = face / 2 % 3;
            float side = face == 6 ? 0.0F : face % 2 ? -1.0F : 1.0F;
            corners[face][i][axis] = side;
            corners[face][i][(axis + 1) % 3] = square[i][0] * (side < 0 ? -1.0F : 1.0F);
            corners[face][i][(axis + 2) % 3] = square[i][1];
        }
    test_write_temp_file("shapes.bin", corners, sizeof corners);
    char *text = nullptr;
    int length = asprintf(
        &text,
        "{'asset': {'version': '2.0'}, 'scene': 0, 'scenes': [{'nodes': [%s]}], 'nodes': [%s], %s"
        "'buffers': [{'uri': 'shapes.bin', 'byteLength': 504}],"
        "'bufferViews': [{'buffer': 0, 'byteLength': 504}],"
        "'accessors': [{'bufferView': 0, 'componentType': 5126, 'count': 36, 'type': 'VEC3'},"
        "{'bufferView': 0, 'byteOffset': 432, 'componentType': 5126, 'count': 6, 'type': 'VEC3'},"
        "{'bufferView': 0, 'componentType': 5126, 'count': 1, 'type': 'SCALAR'},"
        "{'bufferView': 0, 'componentType': 5126, 'count': 1, 'type': 'VEC3'}],"
        "'materials': [{'alphaMode': 'BLEND'}, {'doubleSided': true,"
        "'pbrMetallicRoughness': {'baseColorFactor': [1, 0, 0, 1]}}],"
        "'meshes': [{'primitives': [{'attributes': {'POSITION': 0}}]},"
        "{'primitives': [{'attributes': {'POSITION': 1}}]},"
        "{'primitives': [{'attributes': {'POSITION': 0}, 'material': 0}]},"
        "{'primitives': [{'attributes': {'POSITION': 0}},"
        "{'attributes': {'POSITION': 1}, 'material': 0}]},"
        "{'primitives': [{'attributes': {'POSITION': 1}, 'material': 1}]},"
        "{'primitives': [{'attributes': {'POSITION': 1}, 'material': 1},"
        "{'attributes': {'POSITION': 0}}]}]}",
        roots, nodes, extra_members);
    EXPECT(length > 0, "out of memory");
    const char *path = write_text(name, text);
    free(text);
    return path;
}

static vc_status load_and_build(const vc_level_desc *desc, char **text, vc_error *error) {
    vc_level *level = nullptr;
    vc_stage *stage = nullptr;
    vc_status status = vc_level_load(desc, &level, error);
    if (status != VC_OK) return status;
    vc_builder builder = vc_builder_level(level);
    builder.chain = nullptr;
    status =
        vc_stage_build(&builder, &(vc_stage_desc){.allocator = desc->allocator}, &stage, error);
    if (status == VC_OK) *text = serialize_level(level);
    vc_stage_destroy(stage);
    vc_level_destroy(level);
    return status;
}

void inject_load_allocation_failures(vc_level_desc desc) {
    char *expected_text = nullptr;
    test_heap heap = {};
    desc.allocator = test_make_allocator(&heap);
    ASSERT_OK(load_and_build(&desc, &expected_text, &error));
    size_t request_count = heap.requests;
    EXPECT(request_count > 10, "the allocator was hardly used");
    for (heap.fail_at = 1; heap.fail_at <= request_count; heap.fail_at++) {
        heap.requests = 0;
        char *text = nullptr;
        vc_error error = {};
        vc_status status = load_and_build(&desc, &text, &error);
        EXPECT(status == VC_OK ? strcmp(text, expected_text) == 0 : status == VC_ERROR_MEMORY,
               "request %zu: %s", heap.fail_at, status ? error.message : "the level differs");
        EXPECT(heap.bytes == 0, "request %zu: %zu bytes leaked", heap.fail_at, (size_t)heap.bytes);
        free(text);
    }
    free(expected_text);
}
