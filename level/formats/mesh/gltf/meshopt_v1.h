// Version 1 of the attribute codec, and the color filter, which KHR_meshopt_compression adds to
// EXT_meshopt_compression. meshoptimizer 0.18 has neither; the signatures are those of its
// decoders.
#ifndef LEVEL_FORMATS_MESH_GLTF_MESHOPT_V1_H
#define LEVEL_FORMATS_MESH_GLTF_MESHOPT_V1_H

#include <stddef.h>
#include <stdint.h>

// The first byte of an attribute stream of version 1.
constexpr uint8_t MESHOPT_V1_HEADER = 0xA1;
constexpr size_t MESHOPT_MAX_STRIDE = 256;

// Writes `count` elements of `stride` bytes to `output`. `stride` is a multiple of 4, from 4 to
// MESHOPT_MAX_STRIDE. Returns 0, or -1 if the `size` bytes of `input` are not such a stream.
int vci_meshopt_decode_v1_attributes(void *output, size_t count, size_t stride,
                                     const uint8_t *input, size_t size);

// Converts `count` colors from YCoCg to normalized RGBA in place. `stride` is 4 or 8.
void vci_meshopt_decode_color_filter(void *data, size_t count, size_t stride);

#endif
