// Draws the grown faces of a map's solid, the largest on the screen first.
#ifndef PLUGINS_OCCLUSION_SOLID_RASTERIZER_H
#define PLUGINS_OCCLUSION_SOLID_RASTERIZER_H

#include "plugins/occlusion/kernels.h"

// A packet that is in view.
typedef struct packet_candidate {
    float area; // how large its polygons may be, at distance 1
    uint32_t index;
    uint32_t lanes; // its polygons that are still to be considered
} packet_candidate;

typedef struct solid_rasterizer {
    const vc_host *host;
    const occlusion_kernels *kernels;
    const screen *view;
    const polygon_mesh *mesh;
    float large_fraction;         // of the screen; polygons that cover it are drawn first
    float count_threshold;        // after this many polygons, each further one must be larger
    packet_candidate *candidates; // twice as many as the mesh has packets
    uint32_t *drawn, drawn_count, drawn_capacity; // indices of polygons
} solid_rasterizer;

void vci_draw_solid(solid_rasterizer *rasterizer, const vc_volume *volume, uint32_t pvs_cluster);

#endif
