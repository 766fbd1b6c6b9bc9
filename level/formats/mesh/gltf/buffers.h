// The bytes behind URIs, buffers and buffer views. They live as long as the document.
#ifndef LEVEL_FORMATS_MESH_GLTF_BUFFERS_H
#define LEVEL_FORMATS_MESH_GLTF_BUFFERS_H

#include "level/formats/mesh/gltf/document.h"

// A data URI, or a relative path. The file is listed in level->sources.
vc_status vci_gltf_read_uri(gltf_document *document, const char *uri, byte_span *data);

// A view that is compressed with meshopt is decoded.
vc_status vci_gltf_read_buffer_view(gltf_document *document, uint32_t index, byte_span *data);

#endif
