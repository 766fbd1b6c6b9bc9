// Small levels that are defined in code, for the tests and as seeds for the fuzzers.
#ifndef TESTS_LEVEL_SAMPLES_H
#define TESTS_LEVEL_SAMPLES_H

#include "level/formats/quake3/format.h"

#include <viscell/art.h>

// The surfaces of the sample map.
enum {
    WEST_FLOOR,
    EAST_FLOOR,
    GLASS,
    ARCH,
    FLARE,
    CAULK,
    BANNER,
    WATER,
    DOOR_PANEL,
    SAMPLE_SURFACE_COUNT
};

// Two rooms along x, each its own area, with a doorway at x = 248 to 256 and the door "*1" in it.
// The glass and the banner are in the east room. The bytes of the struct are the .bsp file.
typedef struct sample_map {
    q3_header header;
    char text[512];
    q3_shader shaders[6];
    q3_plane planes[4];
    q3_node nodes[4];
    q3_leaf leaves[6];
    uint32_t leaf_surfaces[SAMPLE_SURFACE_COUNT];
    q3_model models[2];
    q3_vertex vertices[40];
    uint32_t indices[6];
    q3_surface surfaces[SAMPLE_SURFACE_COUNT];
    struct {
        uint32_t row_count, row_size;
        uint8_t bits[3][8];
    } pvs;
} sample_map;

void init_sample_map(sample_map *map);
// The wall between the rooms has no surfaces. This turns four of the west room's into opaque ones
// on the wall's west side and on the doorway's jambs.
void cover_sample_map_wall(sample_map *map);

// The sample map's shader script, a level file that has every key, and camera lines for that level.
extern const char sample_scripts[], sample_level[], sample_cameras[];

#endif
