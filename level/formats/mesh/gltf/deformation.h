// The rest pose of a mesh: its default morph weights, then its skin.
#ifndef LEVEL_FORMATS_MESH_GLTF_DEFORMATION_H
#define LEVEL_FORMATS_MESH_GLTF_DEFORMATION_H

#include "level/formats/mesh/gltf/meshes.h"

typedef struct gltf_skin {
    double (*joint_matrices)[16]; // From the mesh's space to world space.
    uint32_t joint_count;
} gltf_skin;

// The mesh of `node` as it is drawn when no animation plays.
vc_status vci_gltf_read_posed_mesh(gltf_document *document, const json_t *node, uint32_t mesh_index,
                                   gltf_mesh **mesh);

#endif
