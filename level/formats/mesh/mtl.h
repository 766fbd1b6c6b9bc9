// The materials of an OBJ file, from its MTL files.
#ifndef LEVEL_FORMATS_MESH_MTL_H
#define LEVEL_FORMATS_MESH_MTL_H

#include "level/formats/mesh/face_list.h"

#include <locale.h>

// Set `scene` and `c_locale`, and leave the rest zero.
typedef struct material_library {
    mesh_scene *scene;
    locale_t c_locale;
    name_table names;
    DYNAMIC_ARRAY(surface_material) materials; // By index in `names`.
    name_table paths;                          // Of the files that were looked for.
    DYNAMIC_ARRAY(bool) path_exists;
} material_library;

// Reads the files of one mtllib statement. A missing file is no error. Modifies `file_names`.
vc_status vci_read_material_files(material_library *library, char *file_names);
// A name that no file defines gets a warning, and a material that is not opaque.
vc_status vci_find_material(material_library *library, const char *name, uint32_t *material_index);
void vci_release_material_library(material_library *library);

#endif
