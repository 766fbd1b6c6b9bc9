// A C interface to the Draco decoder, which has only a C++ one.
#ifndef LEVEL_FORMATS_MESH_GLTF_DRACO_H
#define LEVEL_FORMATS_MESH_GLTF_DRACO_H

#include "level/formats/mesh/gltf/component_type.h"

#include <viscell/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct draco_geometry {
    void *decoded; // Owned by Draco.
    uint32_t vertex_count;
    uint32_t triangle_count; // 0 for a point cloud.
} draco_geometry;

typedef struct draco_attribute_format {
    gltf_component_type component_type;
    uint32_t component_count, element_size;
} draco_attribute_format;

// VC_ERROR_DATA or VC_ERROR_MEMORY on failure. Release `geometry` in any case.
vc_status vci_draco_decode_geometry(const uint8_t *bytes, size_t size, draco_geometry *geometry);
void vci_draco_release_geometry(draco_geometry *geometry);

// Writes three indices for each triangle.
void vci_draco_copy_indices(const draco_geometry *geometry, uint32_t *indices);
// False if there is no such attribute, or if it is malformed or has a type that glTF lacks.
bool vci_draco_get_attribute_format(const draco_geometry *geometry, uint32_t attribute_id,
                                    draco_attribute_format *format);
// Writes one element for each vertex. False if the attribute has no value for some vertex.
bool vci_draco_copy_attribute(const draco_geometry *geometry, uint32_t attribute_id,
                              uint8_t *elements);

#ifdef __cplusplus
}
#endif

#endif
