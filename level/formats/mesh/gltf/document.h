// A parsed glTF 2 file, and typed access to its JSON. Buffers, accessors and meshes are decoded on
// first use and cached, so data that culling does not need is never read.
#ifndef LEVEL_FORMATS_MESH_GLTF_DOCUMENT_H
#define LEVEL_FORMATS_MESH_GLTF_DOCUMENT_H

#include "common/base/message.h"
#include "level/formats/mesh/gltf/import.h"

#include <jansson.h>

// Vertices, indices and other decoded elements of the whole file.
constexpr uint64_t GLTF_MAX_ELEMENT_COUNT = 6ULL * VC_MAX_LEVEL_TRIANGLES;

typedef struct byte_span {
    const uint8_t *bytes;
    size_t size;
} byte_span;

typedef struct gltf_node_state {
    uint32_t parent; // VC_NONE for a root.
    bool animated, visibility_animated, is_lod, is_scene_root;
    const double *world; // Computed on first use, for skinning.
} gltf_node_state;

typedef struct gltf_document {
    mesh_scene *scene;
    memory_arena *scratch;
    vc_error *error;
    json_t *root;
    byte_span binary_chunk;
    uint64_t element_count;
    const char *unknown_required_extension; // The first, or nullptr.

    name_table file_paths;
    DYNAMIC_ARRAY(file_buffer) files; // By index in file_paths; no bytes if the file is missing.

    // Each is indexed as the JSON array of that name.
    byte_span *buffers, *buffer_views;
    struct gltf_accessor *accessors;
    struct gltf_material *materials; // The default material follows the last.
    struct gltf_mesh_cache *meshes;
    struct gltf_skin *skins;
    gltf_node_state *nodes;
} gltf_document;

// `collection` names a top-level array, such as "nodes".
static inline uint32_t gltf_get_count(const gltf_document *document, const char *collection) {
    return (uint32_t)json_array_size(json_object_get(document->root, collection));
}

static inline json_t *gltf_get_item(const gltf_document *document, const char *collection,
                                    uint32_t index) {
    return json_array_get(json_object_get(document->root, collection), index);
}

static inline json_t *gltf_get_extension(const json_t *object, const char *name) {
    return json_object_get(json_object_get(object, "extensions"), name);
}

// An empty string if the member is absent or not a string.
static inline const char *gltf_get_string(const json_t *object, const char *key) {
    const char *string = json_string_value(json_object_get(object, key));
    return string ? string : "";
}

static inline double gltf_get_number(const json_t *object, const char *key, double fallback) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : fallback;
}

// Checks that `value`, which `field` names in a message, is an index into `collection`.
vc_status vci_gltf_check_index(const gltf_document *document, const json_t *value,
                               const char *field, const char *collection, uint32_t *index);
// As vci_gltf_check_index for a member. The optional form gives VC_NONE if the member is absent.
vc_status vci_gltf_read_index(const gltf_document *document, const json_t *object, const char *key,
                              const char *collection, uint32_t *index);
vc_status vci_gltf_read_optional_index(const gltf_document *document, const json_t *object,
                                       const char *key, const char *collection, uint32_t *index);
// A non-negative integer. With a `fallback` of VC_NONE the member is required.
vc_status vci_gltf_read_integer(const gltf_document *document, const json_t *object,
                                const char *key, uint32_t fallback, uint32_t *integer);
// An array of `count` numbers. If the member is absent, `numbers` is unchanged.
vc_status vci_gltf_read_numbers(const gltf_document *document, const json_t *object,
                                const char *key, size_t count, double *numbers);

// Counts work against GLTF_MAX_ELEMENT_COUNT, before it is done.
vc_status vci_gltf_count_elements(gltf_document *document, uint64_t count);

#endif
