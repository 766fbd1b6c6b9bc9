// The importer of glTF 1 files, which uses Assimp.
#ifndef LEVEL_FORMATS_MESH_ASSIMP_IMPORT_H
#define LEVEL_FORMATS_MESH_ASSIMP_IMPORT_H

#include "level/formats/mesh/scene.h"

#include <assimp/scene.h>

typedef struct assimp_converter {
    mesh_scene *scene;
    const struct aiScene *source;
    name_table animated_names;
    imported_primitive *primitives; // By aiMesh index; `positions` is nullptr until converted.
    struct assimp_mesh_cache_entry *mesh_cache; // By the index of a node's first aiMesh.
} assimp_converter;

// Fills in scene->imported_nodes. The result does not point into `source`.
vc_status vci_assimp_convert_scene(mesh_scene *scene, const struct aiScene *source);

// Call it once, before vci_assimp_convert_mesh.
vc_status vci_assimp_prepare_meshes(assimp_converter *converter);
// `node` has at least one aiMesh.
vc_status vci_assimp_convert_mesh(assimp_converter *converter, const struct aiNode *node,
                                  imported_mesh **mesh);

#endif
