// Finds and parses the MTL files of an OBJ file, and decides which materials are opaque.
#include "level/formats/mesh/mtl.h"

#include "common/base/message.h"
#include "level/formats/mesh/obj_text.h"

// A name that is defined twice keeps one material, which is opaque only if both definitions are.
static uint32_t add_material(material_library *library, const char *name) {
    const vc_allocator *allocator = &library->scene->scratch.allocator;
    uint32_t index = vci_name_table_insert(&library->names, allocator, name);
    if (index == library->materials.count &&
        !ARRAY_PUSH(allocator, library->materials, default_material))
        return VC_NONE;
    return index;
}

// One component stands for all three.
static void read_color(statement_reader *reader, locale_t c_locale, double color[3]) {
    for (int k = 0; k < 3; k++) {
        char *argument = vci_read_argument(reader);
        color[k] = argument || k == 0 ? vci_parse_number(argument, c_locale) : color[0];
    }
}

// Exporters disagree on which of these statements applies, so each can only remove opacity. A value
// that does not parse is NaN, and fails every test for opacity.
static void apply_statement(statement_reader *reader, locale_t c_locale,
                            surface_material *material) {
    static const char *const transparency_maps[] = {"map_d",  "map_Tr",      "map_Tf",
                                                    "map_Kt", "map_opacity", "map_alpha"};
    double color[3];
    if (has_keyword(reader, "Kd")) {
        read_color(reader, c_locale, color);
        for (int k = 0; k < 3; k++) material->color[k] = (float)color[k];
    } else if (has_keyword(reader, "d") || has_keyword(reader, "Tr")) {
        char *argument = vci_read_argument(reader);
        if (argument && ascii_strcasecmp(argument, "-halo") == 0)
            argument = vci_read_argument(reader);
        double value = vci_parse_number(argument, c_locale);
        double opacity = has_keyword(reader, "d") ? value : 1 - value;
        material->is_opaque &= opacity >= 1;
        material->color[3] = fminf(material->color[3], (float)opacity);
    } else if (has_keyword(reader, "Tf") || has_keyword(reader, "Kt")) {
        // For an opaque material, some exporters write a black filter and others a white one.
        read_color(reader, c_locale, color);
        material->is_opaque &= color[0] == color[1] && color[0] == color[2] &&
                               (color[0] == 0 || (color[0] == 1 && has_keyword(reader, "Tf")));
    } else if (has_keyword(reader, "illum")) {
        double model = vci_parse_number(vci_read_argument(reader), c_locale);
        material->is_opaque &= model != 4 && model != 6 && model != 7 && model != 9;
    }
    for (size_t i = 0; i < countof(transparency_maps); i++)
        if (has_keyword(reader, transparency_maps[i])) material->is_opaque = false;
}

static vc_status parse_material_file(material_library *library, const file_buffer *file) {
    statement_reader reader = {&library->scene->scratch.allocator};
    vci_rewind_statements(&reader, file);
    for (uint32_t index = VC_NONE; vci_read_statement(&reader);) {
        if (has_keyword(&reader, "newmtl")) {
            index = add_material(library, reader.arguments);
            reader.is_out_of_memory = index == VC_NONE;
        } else if (index != VC_NONE) {
            apply_statement(&reader, library->c_locale, &library->materials.items[index]);
        }
    }
    ARRAY_FREE(reader.allocator, reader.buffer);
    return reader.is_out_of_memory ? vci_set_memory_error(library->scene->error) : VC_OK;
}

// Sets `is_found` if the file exists, and otherwise leaves it.
static vc_status read_material_file(material_library *library, const char *name, bool *is_found) {
    mesh_scene *scene = library->scene;
    const char *path = vci_resolve_sibling_path(&(file_loader){&(vc_level_desc){}}, scene->file,
                                                name, &scene->scratch);
    uint32_t index =
        path ? vci_name_table_insert(&library->paths, &scene->scratch.allocator, path) : VC_NONE;
    if (index == VC_NONE) return vci_set_memory_error(scene->error);
    if (index == library->path_exists.count) {
        file_buffer file = {};
        vc_status status = vci_read_companion_file(scene, path, &file);
        if (status == VC_OK && file.bytes) status = parse_material_file(library, &file);
        if (status == VC_OK &&
            !ARRAY_PUSH(&scene->scratch.allocator, library->path_exists, file.bytes != nullptr))
            status = vci_set_memory_error(scene->error);
        vci_file_buffer_free(scene->files, &file);
        RETURN_IF_ERROR(vci_add_error_context(scene->error, status, "%s", path));
    }
    *is_found |= library->path_exists.items[index];
    return VC_OK;
}

// The format separates names with spaces, but exporters write one name that has spaces in it. And a
// renamed pair of files still has the old name inside.
vc_status vci_read_material_files(material_library *library, char *file_names) {
    bool is_found = false;
    if (!*file_names) return VC_OK;
    RETURN_IF_ERROR(read_material_file(library, file_names, &is_found));
    if (is_found) return VC_OK;
    statement_reader reader = {.arguments = file_names};
    for (const char *name; (name = vci_read_argument(&reader));)
        RETURN_IF_ERROR(read_material_file(library, name, &is_found));
    if (is_found) return VC_OK;
    const char *path = library->scene->file->path, *slash = strrchr(path, '/');
    char *name = vci_arena_copy_string(&library->scene->scratch, slash ? slash + 1 : path);
    if (!name) return vci_set_memory_error(library->scene->error);
    memcpy(name + strlen(name) - strlen("obj"), "mtl", sizeof "mtl");
    return read_material_file(library, name, &is_found);
}

vc_status vci_find_material(material_library *library, const char *name, uint32_t *material_index) {
    mesh_scene *scene = library->scene;
    uint32_t defined_count = library->materials.count;
    *material_index = add_material(library, name);
    if (*material_index == VC_NONE) return vci_set_memory_error(scene->error);
    if (*material_index < defined_count) return VC_OK;
    library->materials.items[*material_index].is_opaque = false;
    vci_log(&scene->files->desc->logger, VC_LOG_WARNING,
            "%s: the material \"%.100s\" blocks no sight, since no .mtl file defines it",
            scene->file->path, name);
    return VC_OK;
}

void vci_release_material_library(material_library *library) {
    const vc_allocator *allocator = &library->scene->scratch.allocator;
    vci_name_table_free(&library->names, allocator);
    vci_name_table_free(&library->paths, allocator);
    ARRAY_FREE(allocator, library->materials);
    ARRAY_FREE(allocator, library->path_exists);
}
