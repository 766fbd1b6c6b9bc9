// The file layout of a Quake 3 map: IBSP, version 46. A lump is one of the file's arrays.
#ifndef LEVEL_FORMATS_QUAKE3_FORMAT_H
#define LEVEL_FORMATS_QUAKE3_FORMAT_H

#include <viscell/base.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "maps are read in place");

constexpr uint32_t Q3_VERSION = 46;
constexpr int Q3_NAME_SIZE = 64;

// Indices in q3_header.lumps. Those that are not read are omitted.
enum {
    Q3_LUMP_ENTITIES = 0,
    Q3_LUMP_SHADERS = 1,
    Q3_LUMP_PLANES = 2,
    Q3_LUMP_NODES = 3,
    Q3_LUMP_LEAVES = 4,
    Q3_LUMP_LEAF_SURFACES = 5,
    Q3_LUMP_MODELS = 7,
    Q3_LUMP_VERTICES = 10,
    Q3_LUMP_INDICES = 11,
    Q3_LUMP_SURFACES = 13,
    Q3_LUMP_LIGHTMAPS = 14,
    Q3_LUMP_VISIBILITY = 16,
    Q3_LUMP_COUNT = 17,
};

// Counts and indices are signed in the file. Read as unsigned, a negative one is out of range.
typedef struct q3_header {
    char magic[4];
    uint32_t version;
    struct {
        uint32_t offset, size;
    } lumps[Q3_LUMP_COUNT];
} q3_header;

// Bits of q3_shader.surface_flags and q3_shader.content_flags.
constexpr uint32_t Q3_SURFACE_SKY = 0x4;
constexpr uint32_t Q3_SURFACE_NODRAW = 0x80;
constexpr uint32_t Q3_SURFACE_ALPHA_SHADOW = 0x10000;
constexpr uint32_t Q3_CONTENTS_LIQUID_OR_FOG = 0x78;
constexpr uint32_t Q3_CONTENTS_TRANSLUCENT = 0x20000000;

typedef struct q3_shader {
    char name[Q3_NAME_SIZE];
    uint32_t surface_flags, content_flags;
} q3_shader;

typedef struct q3_plane {
    float normal[3], distance;
} q3_plane;

typedef struct q3_node {
    uint32_t plane;
    int32_t children[2]; // Front and back: the index of a node, or ~index of a leaf.
    int32_t bounds[6];
} q3_node;

typedef struct q3_leaf {
    int32_t cluster, area;
    int32_t bounds[6];
    uint32_t first_surface, surface_count, first_brush, brush_count;
} q3_leaf;

// Model 0 is the world. The others are submodels, such as doors and lifts.
typedef struct q3_model {
    vc_box bounds;
    uint32_t first_surface, surface_count, first_brush, brush_count;
} q3_model;

typedef struct q3_vertex {
    float position[3], uv[2], lightmap_uv[2], normal[3];
    uint8_t color[4];
} q3_vertex;

// Values of q3_surface.type.
enum { Q3_PLANAR = 1, Q3_PATCH, Q3_TRIANGLES, Q3_FLARE };

typedef struct q3_surface {
    uint32_t shader, fog, type;
    uint32_t first_vertex, vertex_count;
    uint32_t first_index, index_count; // Relative to first_vertex. Fronts are clockwise.
    uint32_t lightmap, lightmap_rectangle[4];
    float origin[3]; // The position of a flare.
    float lightmap_axes[3][3];
    uint32_t patch_width, patch_height;
} q3_surface;

#endif
