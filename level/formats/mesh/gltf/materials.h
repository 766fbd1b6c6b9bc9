// What culling needs of each material.
#ifndef LEVEL_FORMATS_MESH_GLTF_MATERIALS_H
#define LEVEL_FORMATS_MESH_GLTF_MATERIALS_H

#include "level/formats/mesh/gltf/document.h"

typedef struct gltf_material {
    float color[4];        // The linear base colour factor.
    const json_t *texture; // The base colour's textureInfo, or nullptr.
    float transmission;
    bool opaque, two_sided;
    bool animated; // Set by vci_gltf_mark_animated_targets.
} gltf_material;

// Sets document->materials.
vc_status vci_gltf_read_materials(gltf_document *document);

// Sets the colour from the primitive's material, whose index it gives. Sets `opaque` and
// `two_sided` from all the materials that may replace that one.
vc_status vci_gltf_apply_material(gltf_document *document, const json_t *source,
                                  uint32_t *material_index, imported_primitive *primitive);

#endif
