// The importer of glTF files.
#ifndef LEVEL_FORMATS_MESH_GLTF_IMPORT_H
#define LEVEL_FORMATS_MESH_GLTF_IMPORT_H

#include "level/formats/mesh/scene.h"

// Fills in scene->imported_nodes, which point into scene->gltf. A glTF 1 file is only checked:
// scene->gltf then stays nullptr, and the file is for Assimp.
vc_status vci_gltf_import_scene(mesh_scene *scene);
// Sets level->art. Call it after vci_create_scene_entities.
vc_status vci_gltf_create_art(struct gltf_document *document);
// Call it also after a failure, and before the scratch arena is released. Accepts nullptr.
void vci_gltf_release_document(struct gltf_document *document);

#endif
