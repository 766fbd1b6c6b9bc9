// Computes the local and world matrices of glTF nodes.
#include "level/formats/mesh/gltf/transforms.h"

#include "level/formats/mesh/matrix.h"

#include <math.h>

// An exporter that inverts matrices in floats leaves errors of some ulps in the last row.
constexpr double LAST_ROW_TOLERANCE = 1e-5;

void vci_gltf_compose_matrix(const gltf_trs *trs, double matrix[16]) {
    double x = trs->rotation[0], y = trs->rotation[1], z = trs->rotation[2], w = trs->rotation[3];
    double half_norm = (x * x + y * y + z * z + w * w) / 2;
    if (half_norm == 0) half_norm = 1;
    // The rotation matrix is the identity plus these over half_norm.
    const double terms[3][3] = {{-y * y - z * z, x * y + z * w, x * z - y * w},
                                {x * y - z * w, -x * x - z * z, y * z + x * w},
                                {x * z + y * w, y * z - x * w, -x * x - y * y}};
    memcpy(matrix, identity_matrix, sizeof identity_matrix);
    for (int column = 0; column < 3; column++) {
        for (int row = 0; row < 3; row++)
            matrix[4 * column + row] =
                ((column == row) + terms[column][row] / half_norm) * trs->scale[column];
        matrix[12 + column] = trs->translation[column];
    }
}

vc_status vci_gltf_read_local_matrix(const gltf_document *document, const json_t *node,
                                     double matrix[16]) {
    gltf_trs trs = gltf_identity_trs;
    RETURN_IF_ERROR(vci_gltf_read_numbers(document, node, "translation", 3, trs.translation));
    RETURN_IF_ERROR(vci_gltf_read_numbers(document, node, "rotation", 4, trs.rotation));
    RETURN_IF_ERROR(vci_gltf_read_numbers(document, node, "scale", 3, trs.scale));
    vci_gltf_compose_matrix(&trs, matrix);
    RETURN_IF_ERROR(vci_gltf_read_numbers(document, node, "matrix", 16, matrix));
    for (int k = 3; k < 16; k += 4)
        if (fabs(matrix[k] - identity_matrix[k]) <= LAST_ROW_TOLERANCE)
            matrix[k] = identity_matrix[k];
    return VC_OK;
}

vc_status vci_gltf_compute_world_matrix(gltf_document *document, uint32_t index) {
    gltf_node_state *node = &document->nodes[index];
    if (node->world) return VC_OK;
    if (node->parent != VC_NONE)
        RETURN_IF_ERROR(vci_gltf_compute_world_matrix(document, node->parent));
    double local[16], *world = vci_arena_allocate(document->scratch, 1, sizeof local);
    if (!world) return vci_set_memory_error(document->error);
    vc_status status =
        vci_gltf_read_local_matrix(document, gltf_get_item(document, "nodes", index), local);
    RETURN_IF_ERROR(vci_add_error_context(document->error, status, "node %u", index));
    multiply_matrices(node->parent == VC_NONE ? identity_matrix
                                              : document->nodes[node->parent].world,
                      local, world);
    node->world = world;
    return VC_OK;
}
