// The transforms of nodes, as column-major matrices of doubles.
#ifndef LEVEL_FORMATS_MESH_GLTF_TRANSFORMS_H
#define LEVEL_FORMATS_MESH_GLTF_TRANSFORMS_H

#include "level/formats/mesh/gltf/document.h"

typedef struct gltf_trs {
    double translation[3];
    double rotation[4]; // A quaternion (x, y, z, w) of any length.
    double scale[3];
} gltf_trs;

static const gltf_trs gltf_identity_trs = {.rotation = {0, 0, 0, 1}, .scale = {1, 1, 1}};

void vci_gltf_compose_matrix(const gltf_trs *trs, double matrix[16]);

vc_status vci_gltf_read_local_matrix(const gltf_document *document, const json_t *node,
                                     double matrix[16]);
// Sets document->nodes[index].world. Call it after vci_gltf_link_nodes.
vc_status vci_gltf_compute_world_matrix(gltf_document *document, uint32_t index);

#endif
