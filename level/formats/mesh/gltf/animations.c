// Marks the nodes and materials that animations and interactivity graphs write to.
#include "level/formats/mesh/gltf/animations.h"

#include "common/base/ascii.h"
#include "level/formats/mesh/gltf/materials.h"

#include <stdlib.h>

typedef enum target_kind {
    TARGET_TRANSFORM,
    TARGET_VISIBILITY,
    TARGET_MATERIAL,
    TARGET_KIND_COUNT
} target_kind;

typedef struct target_marker {
    gltf_document *document;
    bool marks_all[TARGET_KIND_COUNT]; // A pointer's index is computed at run time.
} target_marker;

static uint32_t get_target_count(const gltf_document *document, target_kind kind) {
    return gltf_get_count(document, kind == TARGET_MATERIAL ? "materials" : "nodes");
}

static void mark_target(gltf_document *document, target_kind kind, size_t index) {
    if (kind == TARGET_TRANSFORM) document->nodes[index].animated = true;
    else if (kind == TARGET_VISIBILITY) document->nodes[index].visibility_animated = true;
    else document->materials[index].animated = true;
}

static const char *skip_prefix(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0 ? string + strlen(prefix) : nullptr;
}

// A JSON pointer such as /nodes/3/scale, or a template such as /nodes/{index}/scale. Morph weights
// need no mark, since a mesh with morph targets never occludes.
static void mark_pointer_target(target_marker *marker, const char *pointer) {
    target_kind kind = TARGET_MATERIAL;
    const char *index_string = skip_prefix(pointer, "/materials/");
    if (!index_string) {
        index_string = skip_prefix(pointer, "/nodes/");
        if (!index_string || strstr(pointer, "/weights")) return;
        if (strstr(pointer, "/KHR_node_selectability/") ||
            strstr(pointer, "/KHR_node_hoverability/"))
            return;
        kind = strstr(pointer, "/KHR_node_visibility/") ? TARGET_VISIBILITY : TARGET_TRANSFORM;
    }
    if (!ascii_is_digit(*index_string)) {
        marker->marks_all[kind] = true;
        return;
    }
    unsigned long long index = strtoull(index_string, nullptr, 10);
    if (index < get_target_count(marker->document, kind))
        mark_target(marker->document, kind, (size_t)index);
}

static vc_status mark_channel_targets(target_marker *marker, const json_t *channels) {
    gltf_document *document = marker->document;
    for (size_t i = 0; i < json_array_size(channels); i++) {
        const json_t *target = json_object_get(json_array_get(channels, i), "target");
        uint32_t node = VC_NONE;
        vc_status status = vci_gltf_read_optional_index(document, target, "node", "nodes", &node);
        RETURN_IF_ERROR(vci_add_error_context(document->error, status, "channel %zu", i));
        if (node != VC_NONE && strcmp(gltf_get_string(target, "path"), "weights") != 0)
            mark_target(document, TARGET_TRANSFORM, node);
        mark_pointer_target(
            marker,
            gltf_get_string(gltf_get_extension(target, "KHR_animation_pointer"), "pointer"));
    }
    return VC_OK;
}

// In a KHR_interactivity graph, every operation with a pointer writes to it, except pointer/get.
static void mark_graph_targets(target_marker *marker, const json_t *graph) {
    const json_t *operations = json_object_get(graph, "nodes");
    for (size_t i = 0; i < json_array_size(operations); i++) {
        const json_t *operation = json_array_get(operations, i);
        const json_t *declaration =
            json_array_get(json_object_get(graph, "declarations"),
                           (size_t)json_integer_value(json_object_get(operation, "declaration")));
        const json_t *setting =
            json_object_get(json_object_get(operation, "configuration"), "pointer");
        const char *pointer =
            json_string_value(json_array_get(json_object_get(setting, "value"), 0));
        if (pointer && strcmp(gltf_get_string(declaration, "op"), "pointer/get") != 0)
            mark_pointer_target(marker, pointer);
    }
}

vc_status vci_gltf_mark_animated_targets(gltf_document *document) {
    target_marker marker = {document};
    for (uint32_t i = 0; i < gltf_get_count(document, "animations"); i++) {
        const json_t *channels =
            json_object_get(gltf_get_item(document, "animations", i), "channels");
        RETURN_IF_ERROR(vci_add_error_context(
            document->error, mark_channel_targets(&marker, channels), "animation %u", i));
    }
    const json_t *graphs =
        json_object_get(gltf_get_extension(document->root, "KHR_interactivity"), "graphs");
    for (size_t i = 0; i < json_array_size(graphs); i++)
        mark_graph_targets(&marker, json_array_get(graphs, i));
    for (target_kind kind = 0; kind < TARGET_KIND_COUNT; kind++)
        for (uint32_t i = 0; marker.marks_all[kind] && i < get_target_count(document, kind); i++)
            mark_target(document, kind, i);
    return VC_OK;
}
