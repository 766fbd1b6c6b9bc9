// Which nodes and materials change at run time.
#ifndef LEVEL_FORMATS_MESH_GLTF_ANIMATIONS_H
#define LEVEL_FORMATS_MESH_GLTF_ANIMATIONS_H

#include "level/formats/mesh/gltf/document.h"

// Sets the `animated` and `visibility_animated` flags in document->nodes and ->materials.
vc_status vci_gltf_mark_animated_targets(gltf_document *document);

#endif
