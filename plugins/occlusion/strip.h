// What one job records while it draws clusters into a range of the screen's columns.
//
// The number of front faces over a point, less the back faces, is the winding number of the contour
// of those faces: their edges that are not shared by two of them. So only contours are rasterized.
// docs/schemes/occlusion.md describes the three steps that prove a pixel covered.
#ifndef PLUGINS_OCCLUSION_STRIP_H
#define PLUGINS_OCCLUSION_STRIP_H

#include "plugins/occlusion/occluders.h"
#include "plugins/occlusion/screen.h"

// An instance's transform, and the view in its model's space.
typedef struct model_view {
    float transform[16];
    float eye[4];     // the eye and 1, or in an orthographic view the direction to it and 0
    float rows[3][4]; // screen.rows, for a point measured from `origin`
    float origin[3];  // the eye
    float area_scale;
    bool has_transform;
    bool is_mirrored; // a front face is clockwise on the screen
    dvec3 exact_origin, distance_axis;
    dvec3 inverse_rows[3];
} model_view;

// A node or a leaf that waits to be visited.
typedef struct queue_item {
    uint16_t left, right, bottom, top;
    float depth; // its nearest
    uint32_t child;
    uint32_t instance; // VC_NONE in the tree of instances, and LEVEL_INSTANCE for the level's own
    uint16_t view_index, next;
} queue_item;

// The front faces of a cluster, or its back faces, as they were drawn.
typedef struct draw_record {
    const cluster *cluster;
    const model_view *model;
    const occluder_instance *instance;
    double clip_distance;
    bool is_reversed; // edges are reversed, so that each has the faces on its left
    uint32_t first_segment, end_segment;
    // A bound on the depth of the faces in each pixel. It is the greater of `plane` and
    // `min_depth`, unless there are `depths`: columns of `stride` rows, from `left` and `bottom`.
    float plane[3], min_depth;
    float depth_spread; // of `plane` across one pixel; 0 if the cluster is thick or the view
                        // orthographic
    float *depths;
    uint16_t left, bottom, stride;
} draw_record;

// A segment's source is its first vertex plus 256 times its second, or this flag plus a triangle
// that the near plane cuts.
constexpr uint32_t SOURCE_NEAR_CUT = 1U << 16;

// The contour edges on the screen. The keys are hashes of an edge's ends in the world; those of its
// twin are their negatives.
typedef struct segment_list {
    float *ax, *ay, *bx, *by;
    uint32_t *keys[2], *sources;
    uint32_t count, capacity;
} segment_list;

// A segment that does not matter keeps its index, and is moved below the screen.
constexpr float DROPPED_SEGMENT_Y = -2;

// A draw has at most this many edges, so that the counters of one pixel fit in 32 bits. Clipping
// may make three segments of one.
constexpr uint32_t MAX_DRAW_EDGES = 255;
constexpr uint32_t MAX_DRAW_SEGMENTS = 3 * MAX_DRAW_EDGES + VC_LANES;

// Large items are visited first, in order of the top bits of their squared distances. The small
// ones follow, in order of their squared distances over their areas.
constexpr uint32_t BUCKET_SHIFT = 21;
constexpr uint32_t FIRST_SMALL_BUCKET = 1U << (31 - BUCKET_SHIFT);
constexpr uint32_t BUCKET_COUNT = 2 * FIRST_SMALL_BUCKET;
constexpr uint32_t LEVEL_INSTANCE = VC_NONE - 1;

typedef struct strip {
    alignas(64) const screen *view;
    const occluder_set *occluders;
    const occluder_instance *level_instance; // nullptr unless the level's polygons are to be drawn
    uint32_t layers;
    uint32_t left, end; // its columns
    // Areas at distance 1. A cluster between the two is small: it is drawn only while the strip has
    // fewer than `small_draw_limit` draws.
    float min_area, large_area;
    uint32_t small_draw_limit;
    uint32_t max_exact_draw_count;
    bool has_neighbors; // other strips, whose draws make the samples of this one be read
    bool is_begun;      // its buffers are filled in

    // By pixel, from column `left`. `deltas` has one more column, and is zero between draws.
    uint32_t *deltas, *seam_sums;
    float *seam_depths;

    draw_record *draws;
    uint32_t *draw_minima, *draw_maxima; // of its pixels: the column plus 65,536 times the row
    uint32_t draw_count, draw_capacity;
    segment_list segments;
    float *depths;
    uint32_t depth_count, depth_capacity;

    // An open-addressed set of the keys of edges whose twins may follow. Empty between queries.
    uint64_t *edge_keys;
    uint32_t *used_slots, used_slot_count, slot_count;

    model_view *views; // the first is the identity
    uint32_t view_count, view_capacity;
    queue_item *items; // the first is not used, so that 0 ends a list
    uint32_t item_count, item_capacity, free_item, queued_count, bucket;
    uint16_t buckets[BUCKET_COUNT];
} strip;

static inline bool is_strip_full(const strip *target) {
    return target->draw_count == target->draw_capacity ||
           target->segments.count + MAX_DRAW_SEGMENTS > target->segments.capacity;
}

static inline float get_draw_depth(const draw_record *draw, uint32_t x, uint32_t y) {
    if (draw->depths != nullptr)
        return draw->depths[(x - draw->left) * draw->stride + y - draw->bottom];
    return max_float((float)y * draw->plane[1] + draw->plane[2] + (float)x * draw->plane[0],
                     draw->min_depth);
}

#endif
