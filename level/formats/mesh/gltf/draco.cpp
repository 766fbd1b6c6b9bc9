// The library's only C++. It must need no symbol that the system's libstdc++ lacks, which may be
// older than the compiler's, so it uses nothing of the standard library but std::unique_ptr.
#include "level/formats/mesh/gltf/draco.h"

// Draco's headers include <iostream> and use only <ostream>. Since GCC 13, that include alone makes
// an object depend on GLIBCXX_3.4.32, so its include guard is defined here.
#include <ostream>
#define _GLIBCXX_IOSTREAM                                                                          \
    1 // NOLINT(bugprone-reserved-identifier, clang-diagnostic-reserved-macro-identifier)

#include <draco/compression/decode.h>

namespace {

const draco::PointAttribute *find_attribute(const draco_geometry *geometry, uint32_t id) {
    return static_cast<const draco::PointCloud *>(geometry->decoded)->GetAttributeByUniqueId(id);
}

} // namespace

vc_status vci_draco_decode_geometry(const uint8_t *bytes, size_t size,
                                    draco_geometry *geometry) try {
    *geometry = {};
    draco::DecoderBuffer buffer;
    buffer.Init(reinterpret_cast<const char *>(bytes), size);
    const auto type = draco::Decoder::GetEncodedGeometryType(&buffer);
    if (!type.ok()) return VC_ERROR_DATA;
    auto result = draco::Decoder().DecodePointCloudFromBuffer(&buffer);
    if (!result.ok()) return VC_ERROR_DATA;
    draco::PointCloud *points = std::move(result).value().release();
    geometry->decoded = points;
    geometry->vertex_count = points->num_points();
    if (type.value() == draco::TRIANGULAR_MESH)
        geometry->triangle_count = static_cast<draco::Mesh *>(points)->num_faces();
    return VC_OK;
} catch (...) {
    // Draco throws nothing itself; its containers throw when an allocation fails.
    return VC_ERROR_MEMORY;
}

void vci_draco_release_geometry(draco_geometry *geometry) {
    delete static_cast<draco::PointCloud *>(geometry->decoded);
    *geometry = {};
}

void vci_draco_copy_indices(const draco_geometry *geometry, uint32_t *indices) {
    const auto *points = static_cast<const draco::PointCloud *>(geometry->decoded);
    for (uint32_t i = 0; i < geometry->triangle_count; i++)
        for (const auto vertex :
             static_cast<const draco::Mesh *>(points)->face(draco::FaceIndex(i)))
            *indices++ = vertex.value();
}

bool vci_draco_get_attribute_format(const draco_geometry *geometry, uint32_t attribute_id,
                                    draco_attribute_format *format) {
    const draco::PointAttribute *attribute = find_attribute(geometry, attribute_id);
    if (!attribute) return false;
    switch (attribute->data_type()) {
    case draco::DT_INT8: format->component_type = GLTF_INT8; break;
    case draco::DT_UINT8: format->component_type = GLTF_UINT8; break;
    case draco::DT_INT16: format->component_type = GLTF_INT16; break;
    case draco::DT_UINT16: format->component_type = GLTF_UINT16; break;
    case draco::DT_UINT32: format->component_type = GLTF_UINT32; break;
    case draco::DT_FLOAT32: format->component_type = GLTF_FLOAT; break;
    default: return false;
    }
    format->component_count = attribute->num_components();
    format->element_size = format->component_count *
                           static_cast<uint32_t>(draco::DataTypeLength(attribute->data_type()));
    return format->component_count >= 1 && format->component_count <= 4 &&
           attribute->byte_stride() == format->element_size;
}

bool vci_draco_copy_attribute(const draco_geometry *geometry, uint32_t attribute_id,
                              uint8_t *elements) {
    const draco::PointAttribute *attribute = find_attribute(geometry, attribute_id);
    if (!attribute->is_mapping_identity() && attribute->indices_map_size() < geometry->vertex_count)
        return false;
    for (uint32_t i = 0; i < geometry->vertex_count; i++) {
        const auto value_index = attribute->mapped_index(draco::PointIndex(i));
        if (value_index.value() >= attribute->size()) return false;
        attribute->GetValue(value_index, elements + i * attribute->byte_stride());
    }
    return true;
}
