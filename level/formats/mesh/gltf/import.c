// The GLB container, the version and the required extensions, then the steps of an import.
//
// The JSON is read with Jansson and not with tinygltf 2.7, which refuses a buffer without a URI
// (meshopt's fallback buffer), and reads and copies every buffer whether it is needed or not.
#include "level/formats/json/schema.h"
#include "level/formats/mesh/gltf/accessors.h"
#include "level/formats/mesh/gltf/animations.h"
#include "level/formats/mesh/gltf/deformation.h"
#include "level/formats/mesh/gltf/materials.h"
#include "level/formats/mesh/gltf/nodes.h"

// Assimp's time doubles with each level of nesting.
constexpr int MAX_VERSION_1_JSON_DEPTH = 16;
constexpr uint32_t BINARY_CHUNK_TYPE = 0x004E4942;

typedef struct chunk_header {
    uint32_t size, type;
} chunk_header;

typedef struct glb_header {
    char magic[4];
    uint32_t version, size;
    chunk_header json;
} glb_header;

static vc_status split_glb(gltf_document *document, byte_span *json) {
    byte_span file = *json;
    glb_header header = {};
    memcpy(&header, file.bytes, file.size < sizeof header ? file.size : sizeof header);
    if (memcmp(header.magic, "glTF", sizeof header.magic) != 0)
        return vci_set_error(document->error, VC_ERROR_DATA,
                             "this is no GLB file: it does not start with glTF");
    size_t offset = sizeof header + header.json.size;
    if (offset > file.size)
        return vci_set_error(
            document->error, VC_ERROR_DATA,
            "the file is truncated: it has %zu bytes, and its JSON chunk ends at %zu", file.size,
            offset);
    json->bytes += sizeof header;
    json->size = strnlen((const char *)json->bytes, header.json.size);

    offset = (offset + 3) / 4 * 4;
    chunk_header chunk = {};
    if (offset + sizeof chunk <= file.size) memcpy(&chunk, file.bytes + offset, sizeof chunk);
    if (header.version == 1 || chunk.type != BINARY_CHUNK_TYPE) return VC_OK;
    offset += sizeof chunk;
    if (chunk.size > file.size - offset)
        return vci_set_error(
            document->error, VC_ERROR_DATA,
            "the file is truncated: it has %zu bytes, and its binary chunk ends at %zu", file.size,
            offset + chunk.size);
    document->binary_chunk = (byte_span){file.bytes + offset, chunk.size};
    return VC_OK;
}

static bool is_within_depth(json_t *value, int max_depth) {
    const char *key = nullptr;
    json_t *member = nullptr;
    json_object_foreach(value, key, member) {
        if (!max_depth || !is_within_depth(member, max_depth - 1)) return false;
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!max_depth || !is_within_depth(json_array_get(value, i), max_depth - 1)) return false;
    return true;
}

static vc_status read_major_version(const gltf_document *document, int *major_version) {
    const json_t *asset = json_object_get(document->root, "asset");
    if (!json_is_object(asset))
        return vci_set_error(document->error, VC_ERROR_DATA,
                             "this is no glTF file: it has no \"asset\"");
    // Early exporters wrote the version as a number.
    double number = gltf_get_number(asset, "version", 0);
    const char *version = number == 1 ? "1" : number == 2 ? "2" : gltf_get_string(asset, "version");
    if ((version[0] != '1' && version[0] != '2') || (version[1] && version[1] != '.'))
        return vci_set_error(document->error, VC_ERROR_UNSUPPORTED,
                             "\"asset.version\" is \"%.20s\"; the supported versions are 1 and 2",
                             version);
    *major_version = version[0] - '0';
    return VC_OK;
}

// Those that the importer implements, and those that change neither geometry nor opacity.
static bool is_known_extension(const char *name) {
    static const char *const prefixes[] = {"EXT_lights_",
                                           "EXT_mesh_gpu_instancing",
                                           "EXT_meshopt_compression",
                                           "EXT_texture_",
                                           "KHR_animation_pointer",
                                           "KHR_draco_mesh_compression",
                                           "KHR_interactivity",
                                           "KHR_lights_",
                                           "KHR_materials_",
                                           "KHR_mesh_quantization",
                                           "KHR_meshopt_compression",
                                           "KHR_node_hoverability",
                                           "KHR_node_selectability",
                                           "KHR_node_visibility",
                                           "KHR_texture_",
                                           "KHR_xmp",
                                           "MSFT_lod",
                                           "MSFT_texture_"};
    for (size_t i = 0; i < countof(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0) return true;
    return false;
}

static void find_unknown_extension(gltf_document *document) {
    for (uint32_t i = 0; i < gltf_get_count(document, "extensionsRequired"); i++) {
        const char *name = json_string_value(gltf_get_item(document, "extensionsRequired", i));
        if (!name || is_known_extension(name)) continue;
        document->unknown_required_extension = name;
        vci_log(&document->scene->files->desc->logger, VC_LOG_WARNING,
                "%s: it requires the unknown extension %.100s, so no material counts as opaque",
                document->scene->file->path, name);
        return;
    }
}

static vc_status allocate_caches(gltf_document *document) {
#define ALLOCATE_CACHE(member, collection)                                                         \
    document->member = vci_arena_allocate(document->scratch, gltf_get_count(document, collection), \
                                          sizeof *document->member)
    ALLOCATE_CACHE(buffers, "buffers");
    ALLOCATE_CACHE(buffer_views, "bufferViews");
    ALLOCATE_CACHE(accessors, "accessors");
    ALLOCATE_CACHE(meshes, "meshes");
    ALLOCATE_CACHE(skins, "skins");
    ALLOCATE_CACHE(nodes, "nodes");
#undef ALLOCATE_CACHE
    return document->scratch->failed ? vci_set_memory_error(document->error) : VC_OK;
}

vc_status vci_gltf_import_scene(mesh_scene *scene) {
    gltf_document *document = vci_arena_allocate(&scene->scratch, 1, sizeof *document);
    if (!document) return vci_set_memory_error(scene->error);
    *document = (gltf_document){scene, &scene->scratch, scene->error};
    scene->gltf = document;
    scene->level->up = VC_AXIS_Y;

    byte_span json = {(const uint8_t *)scene->file->bytes, scene->file->size};
    if (vci_path_has_extension(scene->file->path, ".glb"))
        RETURN_IF_ERROR(split_glb(document, &json));
    RETURN_IF_ERROR(
        vci_json_parse((const char *)json.bytes, json.size, false, &document->root, scene->error));
    int major_version = 0;
    RETURN_IF_ERROR(read_major_version(document, &major_version));
    if (major_version == 1) {
        if (!is_within_depth(document->root, MAX_VERSION_1_JSON_DEPTH))
            return vci_set_error(scene->error, VC_ERROR_LIMIT, "its JSON is nested deeper than %d",
                                 MAX_VERSION_1_JSON_DEPTH);
        vci_gltf_release_document(document);
        scene->gltf = nullptr;
        return VC_OK;
    }

    find_unknown_extension(document);
    RETURN_IF_ERROR(allocate_caches(document));
    RETURN_IF_ERROR(vci_gltf_link_nodes(document));
    RETURN_IF_ERROR(vci_gltf_read_materials(document));
    RETURN_IF_ERROR(vci_gltf_mark_animated_targets(document));
    return vci_gltf_import_nodes(document);
}

void vci_gltf_release_document(gltf_document *document) {
    if (!document) return;
    const vc_allocator *allocator = &document->scratch->allocator;
    for (uint32_t i = 0; i < document->files.count; i++)
        vci_file_buffer_free(document->scene->files, &document->files.items[i]);
    ARRAY_FREE(allocator, document->files);
    vci_name_table_free(&document->file_paths, allocator);
    json_decref(document->root);
}
