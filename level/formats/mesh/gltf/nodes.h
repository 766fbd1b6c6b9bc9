// The node hierarchy.
#ifndef LEVEL_FORMATS_MESH_GLTF_NODES_H
#define LEVEL_FORMATS_MESH_GLTF_NODES_H

#include "level/formats/mesh/gltf/document.h"

// Sets `parent` and `is_lod` in document->nodes, and checks that the nodes form trees.
vc_status vci_gltf_link_nodes(gltf_document *document);

// Adds the nodes of the default scene to scene->imported_nodes.
vc_status vci_gltf_import_nodes(gltf_document *document);

#endif
