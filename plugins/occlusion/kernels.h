// The loops over pixels, boxes and triangles. Every instruction set gives the same results: lanes
// never interact except by min and max, and nothing depends on the order of a vector's lanes.
#ifndef PLUGINS_OCCLUSION_KERNELS_H
#define PLUGINS_OCCLUSION_KERNELS_H

#include "common/simd/simd_target.h"
#include "plugins/occlusion/screen_polygon.h"
#include "plugins/occlusion/strip.h"

// A transform in floats moves a vertex by less than this fraction of its terms.
constexpr float PLACEMENT_ERROR = 4 * FLT_EPSILON;

// Sixteen boxes on the screen.
typedef struct screen_rects {
    alignas(64) vc_block from_eye; // and padded
    // The first and last column and row that each may touch.
    uint32_t first[2][VC_LANES], last[2][VC_LANES];
    float nearest[VC_LANES]; // FLT_MAX if it reaches the eye
    uint32_t huge_lanes;     // those that exceed MAX_COORDINATE
} screen_rects;

// Triangles of up to 32 entities, their owners, each of which has a bit. They lie within
// MAX_COORDINATE.
typedef struct owned_triangles {
    vc_shape shape;         // with no model, its transform is the identity
    const uint32_t *owners; // of each triangle, with a vector to spare; nullptr if all are bit 0's
    uint32_t two_sided_owners;
} owned_triangles;

typedef struct pixel_sample {
    uint32_t column, row;
    float x, y; // a point in that pixel
} pixel_sample;

// The segments of one draw that touch a pixel.
typedef struct pixel_segments {
    int winding;       // of the draw, at the sample
    bool is_ambiguous; // a segment is within PIXEL_MARGIN of the sample
    uint32_t count, indices[MAX_DRAW_SEGMENTS + VC_LANES];
} pixel_segments;

constexpr uint32_t MAX_FOUND_DRAWS = 256;
constexpr uint32_t MAX_PIXEL_EDGES = 48;

// Edges from a to b, in pixels from a pixel's center. The winding number is greater by 1 on the
// left of each.
typedef struct pixel_edges {
    alignas(64) double ax[MAX_PIXEL_EDGES], ay[MAX_PIXEL_EDGES], bx[MAX_PIXEL_EDGES],
        by[MAX_PIXEL_EDGES];
    double dx[MAX_PIXEL_EDGES], dy[MAX_PIXEL_EDGES]; // the unit direction
    double tolerances[MAX_PIXEL_EDGES];              // how far rounding may have moved each
    uint32_t count;
} pixel_edges;

// `lanes` has a bit for each box of a block; a kernel that takes it returns the lanes that pass.
typedef struct occlusion_kernels {
    void (*clear)(float *pixels, size_t count, float depth);

    // Passes the boxes whose rectangles have a pixel that is farther than their nearest points.
    uint32_t (*test_rects)(const screen *view, const vc_block *boxes, uint32_t lanes,
                           screen_rects *out);
    // Keeps, in place, the ids of the boxes that may be visible in some pixel.
    uint32_t (*test_ids)(const screen *view, const vc_box *boxes, uint32_t *ids, uint32_t count);
    // Returns the owners of which a triangle may be visible. If there is none and `local_bounds` is
    // not nullptr, writes the triangles' bounds there.
    uint32_t (*test_triangles)(const screen *view, const owned_triangles *list,
                               vc_box *local_bounds);

    // Clears from `*lanes` the one-sided polygons that face away from the eye. Of the rest, passes
    // those whose area at distance 1 may reach `min_area`, or from behind `min_back_area`.
    uint32_t (*select_polygons)(const float eye[3], const polygon_packet *packet, uint32_t *lanes,
                                float min_area, float min_back_area);
    // Writes the pixels that a polygon covers wholly. Each lies in its lane's rectangle.
    void (*fill_polygons)(const screen *view, const screen_polygon *polygons,
                          const screen_rects *rects, uint32_t lanes);
    // Clears the pixels of its lane's rectangle in which `polygon` may be visible.
    void (*clear_behind_polygon)(const screen *view, const screen_polygon *polygon,
                                 const screen_rects *rects, uint32_t lane);

    // Draws the clusters in the strip, from the nearest.
    void (*draw_strip)(strip *target);
    // Writes the indices of up to MAX_FOUND_DRAWS draws whose rectangles have the pixel.
    uint32_t (*find_pixel_draws)(const strip *target, uint32_t x, uint32_t y, uint32_t *out);
    void (*find_pixel_segments)(const segment_list *list, const draw_record *draw,
                                const pixel_sample *sample, pixel_segments *out);
    // Whether the winding number is positive all over the pixel, apart from gaps that are within
    // the tolerances of their edges. `winding` is positive, and is the winding number at (x, y).
    bool (*is_pixel_covered)(const pixel_edges *edges, int winding, double x, double y);
    // Gives their exact depths to the pixels that leak between occluders.
    void (*close_leaks)(const screen *view);
} occlusion_kernels;

SIMD_DECLARE(occlusion_kernels, vci_occlusion_kernels);

#endif
