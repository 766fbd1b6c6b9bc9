// glTF meshes as imported meshes, before morphing and skinning.
#ifndef LEVEL_FORMATS_MESH_GLTF_MESHES_H
#define LEVEL_FORMATS_MESH_GLTF_MESHES_H

#include "level/formats/mesh/gltf/accessors.h"

// What an imported primitive was made from.
typedef struct gltf_primitive {
    const json_t *source;
    uint32_t material_index, vertex_count;
    struct gltf_decoded_attribute *draco_attributes; // A linked list.
} gltf_primitive;

typedef struct gltf_mesh {
    imported_mesh imported;        // First, so that an imported node's mesh converts back to this.
    const gltf_primitive *sources; // Parallel to imported.primitives.
    bool has_joints;
    // Set by vci_gltf_create_art.
    const vc_art_vertex *art_vertices;
    const uint32_t *triangle_materials;
} gltf_mesh;

typedef struct gltf_mesh_cache {
    gltf_mesh *undeformed;
    // The latest deformed copy, and what it was deformed by.
    gltf_mesh *deformed;
    const json_t *weights;
    uint32_t skin_index;
} gltf_mesh_cache;

// Primitives without vertices are left out, so the mesh may have none.
vc_status vci_gltf_read_mesh(gltf_document *document, uint32_t index, gltf_mesh **mesh);

// Reads a vertex attribute from the primitive's Draco data or its accessor.
vc_status vci_gltf_read_attribute(gltf_document *document, const gltf_primitive *primitive,
                                  const char *name, gltf_float_array *array);

#endif
