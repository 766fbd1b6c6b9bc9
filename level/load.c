// vc_level_load: selects the reader for a path, and runs it.
#include "level/load.h"

#include "common/base/arguments.h"
#include "common/base/message.h"
#include "level/entity_geometry.h"
#include "level/entity_signatures.h"

typedef struct level_format {
    const char *extension;
    level_reader_fn *reader;        // Null if this build lacks a required library.
    const char *required_libraries; // For the error message.
} level_format;

#define MESH_LIBRARIES "Draco, meshoptimizer, Nettle and zlib"
#ifdef HAVE_MESHES
#define MESH_READER vci_read_mesh_level
#else
#define MESH_READER nullptr
#endif
#ifdef HAVE_VCB
#define VCB_READER vci_read_vcb_level
#else
#define VCB_READER nullptr
#endif

static const level_format LEVEL_FORMATS[] = {
    {".json", vci_read_json_level, "Jansson"}, {".bsp", vci_read_quake3_level, "Jansson"},
    {".gltf", MESH_READER, MESH_LIBRARIES},    {".glb", MESH_READER, MESH_LIBRARIES},
    {".obj", MESH_READER, MESH_LIBRARIES},     {".fbx", MESH_READER, MESH_LIBRARIES},
    {".vcb", VCB_READER, "zstd and xxHash"},
};

static vc_status select_reader(const char *path, level_reader_fn **reader, vc_error *error) {
    for (const level_format *format = LEVEL_FORMATS;
         format < LEVEL_FORMATS + countof(LEVEL_FORMATS); format++) {
        if (!vci_path_has_extension(path, format->extension)) continue;
        *reader = format->reader;
        return *reader ? VC_OK
                       : vci_set_error(error, VC_ERROR_UNSUPPORTED,
                                       "this build reads no %s files: it was made without %s",
                                       format->extension, format->required_libraries);
    }
    if (vci_path_has_extension(path, ".pk3"))
        return vci_set_error(error, VC_ERROR_ARGUMENT,
                             "an archive is not a level; pass its directory as the data directory, "
                             "and the path of a "
                             "map in it, such as maps/oa_dm1.bsp");
    return vci_set_error(
        error, VC_ERROR_ARGUMENT,
        "unknown extension; a level's name ends in .json, .bsp, .gltf, .glb, .obj, .fbx or .vcb");
}

vc_status vci_level_read_source(file_loader *loader, const char *path, level_reader_fn *reader,
                                vc_level *level, vc_error *error) {
    file_buffer file = {};
    vc_status status = vci_read_file(loader, path, &file, error);
    if (status == VC_OK)
        status = vci_level_add_source(
            level, &(vc_level_source){path, file.in_data_folder, vci_hash_file(&file)}, error);
    if (status == VC_OK) status = reader(loader, &file, level, error);
    if (status == VC_OK) status = vci_add_entity_signatures(level, error);
    vci_file_buffer_free(loader, &file);
    return vci_add_error_context(error, status, "%s", path);
}

vc_status vci_load_entity_mesh(file_loader *loader, const char *path, vc_level *level,
                               vc_level_entity *entity, vc_box *point_bounds, vc_error *error) {
    level_reader_fn *reader = nullptr;
    RETURN_IF_ERROR(vci_add_error_context(error, select_reader(path, &reader, error), "%s", path));
    if (reader != MESH_READER)
        return vci_set_error(error, VC_ERROR_DATA,
                             "%s: a mesh's name ends in .gltf, .glb, .obj or .fbx", path);
    vc_level *mesh_level = nullptr;
    RETURN_IF_ERROR(vci_level_create(&loader->desc->allocator, &mesh_level, error));
    vc_status status = vci_level_read_source(loader, path, reader, mesh_level, error);
    for (uint32_t i = 0; status == VC_OK && i < mesh_level->source_count; i++)
        status = vci_level_add_source(level, &mesh_level->sources[i], error);
    if (status == VC_OK)
        status = vci_add_error_context(
            error, vci_merge_level_triangles(mesh_level, vci_level_get_arena(level), entity, error),
            "%s", path);
    if (status == VC_OK) *point_bounds = vci_compute_non_triangle_bounds(mesh_level);
    vc_level_destroy(mesh_level);
    return status;
}

vc_status vc_level_load(const vc_level_desc *desc, vc_level **level, vc_error *error) {
    REQUIRE_NON_NULL(error, desc, level);
    REQUIRE_NON_NULL(error, desc->path);
    level_reader_fn *reader = nullptr;
    RETURN_IF_ERROR(
        vci_add_error_context(error, select_reader(desc->path, &reader, error), "%s", desc->path));
    RETURN_IF_ERROR(vci_add_error_context(
        error, vci_validate_data_directory(desc->data_folder, error), "%s", desc->path));
    vc_level *loaded = nullptr;
    RETURN_IF_ERROR(vci_level_create(&desc->allocator, &loaded, error));
    file_loader loader = {.desc = desc};
    vc_status status = vci_level_read_source(&loader, desc->path, reader, loaded, error);
    vci_file_loader_close(&loader);
    if (status == VC_OK) *level = loaded;
    else vc_level_destroy(loaded);
    return status;
}
