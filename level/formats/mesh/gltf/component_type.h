// The values of an accessor's "componentType". This header is also compiled as C++.
#ifndef LEVEL_FORMATS_MESH_GLTF_COMPONENT_TYPE_H
#define LEVEL_FORMATS_MESH_GLTF_COMPONENT_TYPE_H

#include <stdint.h>

typedef enum gltf_component_type : uint16_t {
    GLTF_INT8 = 5120,
    GLTF_UINT8 = 5121,
    GLTF_INT16 = 5122,
    GLTF_UINT16 = 5123,
    GLTF_UINT32 = 5125,
    GLTF_FLOAT = 5126,
} gltf_component_type;

#endif
