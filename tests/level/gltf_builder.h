// Builds small glTF files for tests. In every JSON fragment, ' stands for ".
#ifndef TESTS_LEVEL_GLTF_BUILDER_H
#define TESTS_LEVEL_GLTF_BUILDER_H

#include "common/base/message.h"
#include "tests/level/support.h"

// All zero is an empty file. Views and accessors are numbered in the order they are added.
typedef struct gltf_builder {
    uint8_t bytes[8192];
    size_t size;
    char views[4096], accessors[4096];
    int view_count;
} gltf_builder;

// `members` is empty, or further members with a comma before each. Returns the view's index.
int add_buffer_view(gltf_builder *builder, const void *bytes, size_t size, const char *members);
PRINTF_FORMAT(2, 3) void add_accessor(gltf_builder *builder, const char *members_format, ...);
// Adds a view, and an accessor of `count` elements of a `type` such as "VEC3".
void add_float_accessor(gltf_builder *builder, const char *type, int count, const float *values);
// Adds the accessor of the triangle (0 0 0), (1 0 0), (0 1 0).
void add_unit_triangle(gltf_builder *builder);

// Writes scene.gltf and scene.bin. `members` has "nodes", "meshes" and so on; `roots` has indices.
const char *write_built_gltf(const gltf_builder *builder, const char *roots, const char *members);

#define TRIANGLE_MESH "'meshes': [{'primitives': [{'attributes': {'POSITION': 0}}]}]"

#endif
