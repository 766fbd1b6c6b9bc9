// A level as a byte sequence: the body of a .vcb file. The baker also uses it to copy a level.
#ifndef LEVEL_FORMATS_VCB_CODEC_H
#define LEVEL_FORMATS_VCB_CODEC_H

#include "common/base/memory.h"

#include <viscell/level.h>

constexpr uint32_t VCB_MAX_BODY_SIZE = 1U << 31;
constexpr uint32_t VCB_MAX_SOURCE_COUNT = 65'536;

// The version that is written. Version 1 lacks each entity's transparent_triangle_count.
constexpr uint32_t VCB_VERSION = 2;

typedef DYNAMIC_ARRAY(char) vcb_buffer;

// Appends all of `level` but its render data to `bytes`, which the caller frees even on failure.
vc_status vci_encode_level(const vc_level *level, const vc_allocator *allocator, vcb_buffer *bytes,
                           vc_error *error);

// Fills in an empty `level` from `size` `bytes`, and validates it. `*sources` is allocated in the
// level's arena, but is not added to the level.
vc_status vci_decode_level(const char *bytes, size_t size, uint32_t version, vc_level *level,
                           const vc_level_source **sources, uint32_t *source_count,
                           vc_error *error);

#endif
