// Half-edge adjacency of a triangle soup. Corner 3 t + k is vertex k of triangle t, and also names
// the half-edge that starts there.
#ifndef PLUGINS_OCCLUSION_ADJACENCY_H
#define PLUGINS_OCCLUSION_ADJACENCY_H

#include <stddef.h>
#include <stdint.h>

typedef struct triangle_face {
    float normal[3]; // unit
    float area;      // 0 for a triangle that is left out: degenerate, or too large for floats
} triangle_face;

typedef struct mesh_adjacency {
    const float *positions; // three for each corner
    uint32_t triangle_count;
    triangle_face *faces;
    uint32_t *vertices; // by corner: an earlier or the same corner at the same position
    uint32_t *twins;    // by corner: the opposite half-edge, or VC_NONE
} mesh_adjacency;

// Fills in the three arrays. `scratch` has six words for each triangle.
void vci_compute_adjacency(const mesh_adjacency *mesh, uint32_t *scratch);

#endif
