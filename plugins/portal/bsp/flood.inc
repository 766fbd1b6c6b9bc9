// The SIMD kernels of the portal flood on a BSP tree; scheme.h defines the terms.
//
// The flood is breadth first. Each level propagates the views that grew in the previous one through
// their spaces' edges, until none grows. That needs neither an order from the tree nor convex
// leaves. An edge is projected once, however often it is traversed.
#include "common/geometry/aabb.h"
#include "plugins/portal/bsp/scheme.h"

// Once each edge has been traversed this often on average, a view that grows becomes the full
// screen, which ends its growth. Real maps need two to four traversals.
constexpr uint64_t MAX_MEAN_TRAVERSAL_COUNT = 32;

// Visible ids are buffered up to this count, so that removing duplicates is one long loop.
constexpr uint32_t ID_BUFFER_SIZE = 512;

// The number of spaces whose entities are tested together.
constexpr uint32_t SPACE_BATCH_SIZE = 32;

constexpr uint32_t QUADS_PER_VECTOR = SIMD_WIDTH / 4;

// Added to a scaled extent before it is truncated: 1 to round up, and a little for the float error.
constexpr float EXTENT_ROUNDING = 1.0625F;

// One point for each lane, in clip space.
typedef struct clip_points {
    vf x, y, w;
} clip_points;

SIMD_INLINE vf load_row(const float *first, size_t stride, size_t row) {
    return vf_load(first + row * stride);
}

SIMD_INLINE vf dot3(const float a[3], const vf b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

SIMD_INLINE clip_points transform_to_clip(const float rows[3][4], const vf points[3]) {
    return (clip_points){dot3(rows[0], points) + rows[0][3], dot3(rows[1], points) + rows[1][3],
                         dot3(rows[2], points) + rows[2][3]};
}

static bool is_beyond_far_limit(const bsp_flood *flood, const vc_box *box) {
    const float *plane = flood->far_plane, *eye = flood->eye;
    const float inverse_range = flood->range > 0 ? 1 / flood->range : 0;
    float max_plane_distance = plane[3];
    float squared_distance = 0; // From the eye, in units of the range.
    for (int axis = 0; axis < 3; axis++) {
        const float min = box->min[axis], max = box->max[axis];
        max_plane_distance += max_float(plane[axis] * min, plane[axis] * max);
        const float gap = max_float(max_float(min - eye[axis], eye[axis] - max), 0) * inverse_range;
        squared_distance += gap * gap;
    }
    return max_plane_distance < 0 || squared_distance > 1;
}

// Appends the edges of `space` at index `edge_count`, and returns the new count.
SIMD_INLINE uint32_t append_edges(const exit_table *exits, const bsp_flood *flood, uint32_t space,
                                  uint32_t edge_count) {
    const exit_range range = exits->ranges[space];
    const float *planes = exits->planes + 4 * (size_t)range.first;
    const size_t stride = range.count;
    for (uint32_t i = 0; i < stride; i += SIMD_WIDTH, planes += SIMD_WIDTH) {
        const vf normal[3] = {load_row(planes, stride, 0), load_row(planes, stride, 1),
                              load_row(planes, stride, 2)};
        const vf distance = dot3(flood->eye, normal) + flood->eye[3] * load_row(planes, stride, 3);
        const uint32_t index = range.first + i;
        uint32_t lanes = vector_mask_below(range.count - i) &
                         vf_less_mask(vf_splat(flood->min_plane_distance), distance) &
                         ~vf_less_mask(vf_splat(flood->max_plane_distance), distance);
        for (uint32_t lane = 0; range.has_door && lanes >> lane; lane++) {
            const uint32_t door = exits->doors[index + lane];
            if (door != VC_NONE && flood->closed_doors[door]) lanes &= ~(1U << lane);
        }
        vi_store(flood->edge_sources + edge_count, (vi){} + (int32_t)space);
        vi_compress(flood->edge_quads + edge_count, vi_load(exits->quad_indices + index), lanes);
        edge_count +=
            vi_compress(flood->edge_targets + edge_count, vi_load(exits->targets + index), lanes);
    }
    return edge_count;
}

// In each four lanes of the result, lane k is the maximum of the same four lanes of `values[k]`.
SIMD_INLINE vf reduce_max_by_quad(const vf values[4]) {
    const vf low = vf_max(SIMD_SHUFFLE(values[0], values[1], SIMD_ZIP_LOW),
                          SIMD_SHUFFLE(values[0], values[1], SIMD_ZIP_HIGH));
    const vf high = vf_max(SIMD_SHUFFLE(values[2], values[3], SIMD_ZIP_LOW),
                           SIMD_SHUFFLE(values[2], values[3], SIMD_ZIP_HIGH));
    return vf_max(SIMD_SHUFFLE(low, high, SIMD_PAIR_LOW), SIMD_SHUFFLE(low, high, SIMD_PAIR_HIGH));
}

// Projects `points`, and writes their extent for each side of an octagon, with the margin, the bias
// and the scale applied. A lane that is not in the mask `is_valid` gets a very negative extent.
SIMD_INLINE void compute_extents(const bsp_flood *flood, clip_points points, vi is_valid,
                                 vf extents[8]) {
    const vf scale = OCTAGON_SCALE / points.w, x = points.x * scale, y = points.y * scale;
    const vf coordinates[4] = {x, y, x + y, x - y};
    const vf offset = vf_select(
        is_valid, flood->clip_margin * scale + (OCTAGON_BIAS * OCTAGON_SCALE + EXTENT_ROUNDING),
        vf_splat(-FLT_MAX));
#pragma GCC unroll 4
    for (int side = 0; side < 4; side++) {
        extents[side] = offset + coordinates[side];
        extents[side + 4] = offset - coordinates[side];
    }
}

// The shuffle that gives each corner of the quad at `lane` the next corner's value.
#define NEXT_CORNER(lane) (lane) + 1, (lane) + 2, (lane) + 3, (lane)

// Returns the bounding octagons of QUADS_PER_VECTOR quads. Each is clipped at w = min_w, so its
// vertices are the corners beyond that plane and the points where its sides cross it.
SIMD_INLINE vi project_quads(const bsp_flood *flood, const bsp_portal_quad *quads,
                             const uint32_t *quad_indices) {
    const vf min_w = vf_splat(flood->min_w);
    vf corners[3], extents[8], crossing_extents[8];
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        const float *rows[QUADS_PER_VECTOR];
#pragma GCC unroll 4
        for (uint32_t i = 0; i < QUADS_PER_VECTOR; i++)
            rows[i] = quads[quad_indices[i]].corners[axis];
        corners[axis] = vf_load_quads(rows);
    }
    const clip_points start = transform_to_clip(flood->clip_rows, corners);
    compute_extents(flood, (clip_points){start.x, start.y, vf_max(start.w, min_w)},
                    start.w >= min_w, extents);
    if (vf_less_mask(start.w, min_w)) {
        const clip_points end = {SIMD_SHUFFLE(start.x, start.x, NEXT_CORNER),
                                 SIMD_SHUFFLE(start.y, start.y, NEXT_CORNER),
                                 SIMD_SHUFFLE(start.w, start.w, NEXT_CORNER)};
        const vi crosses = (start.w < min_w) ^ (end.w < min_w);
        const vf t = (vf)(crosses & (vi)((min_w - start.w) / (end.w - start.w)));
        const clip_points crossing = {start.x + t * (end.x - start.x),
                                      start.y + t * (end.y - start.y), min_w};
        compute_extents(flood, crossing, crosses, crossing_extents);
#pragma GCC unroll 8
        for (int side = 0; side < 8; side++)
            extents[side] = vf_max(extents[side], crossing_extents[side]);
    }
    vi halves[2];
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++)
        halves[i] = __builtin_convertvector(
            vf_max(vf_min(reduce_max_by_quad(extents + 4 * i), vf_splat(INT16_MAX)), vf_splat(0)),
            vi);
    return halves[0] | halves[1] << 16;
}

// Lists and projects the edges of the spaces that are in the frontier for the first time.
SIMD_INLINE void expand_new_spaces(const portal_bsp_scheme *scheme, bsp_flood *flood) {
    const exit_table *exits = &scheme->exits;
    const uint32_t first_new_space = flood->reached_count, first_new_edge = flood->edge_count;
    for (uint32_t i = 0; i < flood->frontier_count; i++) {
        const uint32_t space = flood->reached_spaces[flood->reached_count] = flood->frontier[i];
        flood->reached_count += !flood->spaces[space].is_reached;
        flood->spaces[space].is_reached = true;
        __builtin_prefetch(exits->planes + 4 * (size_t)exits->ranges[space].first);
    }
    for (uint32_t i = first_new_space; i < flood->reached_count; i++) {
        const uint32_t space = flood->reached_spaces[i], first_edge = flood->edge_count;
        if (!flood->has_far_limit || !is_beyond_far_limit(flood, &scheme->space_bounds[space]))
            flood->edge_count = append_edges(exits, flood, space, first_edge);
        flood->spaces[space].first_edge = first_edge;
        flood->spaces[space].edge_count = flood->edge_count - first_edge;
    }
    memset(flood->edge_quads + flood->edge_count, 0, QUADS_PER_VECTOR * sizeof *flood->edge_quads);
    for (uint32_t i = first_new_edge; i < flood->edge_count; i += QUADS_PER_VECTOR) {
        const vi octagons = project_quads(flood, exits->quads, flood->edge_quads + i);
        memcpy(flood->edge_bounds + i, &octagons, sizeof octagons);
    }
}

// Replaces each leaf in the frontier by its zone, whose view expands to contain the leaf's.
SIMD_INLINE void switch_to_zones(const portal_bsp_scheme *scheme, bsp_flood *flood) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < flood->frontier_count; i++) {
        space_state *leaf = &flood->spaces[flood->frontier[i]];
        flood->frontier[count] = scheme->zones.zone_by_leaf[flood->frontier[i]];
        space_state *zone = &flood->spaces[flood->frontier[count]];
        octagon_expand(&zone->view, leaf->view);
        count += !zone->is_queued;
        zone->is_queued = true;
        if (!leaf->is_reached) *leaf = (space_state){};
    }
    flood->frontier_count = count;
}

// Propagates the views of the frontier along its edges, and makes the spaces whose views grow the
// new frontier. With `uses_full_screen`, it propagates the full screen instead. Returns the number
// of edges traversed.
SIMD_INLINE uint32_t advance_frontier(bsp_flood *flood, bool uses_full_screen) {
    uint32_t *sources = flood->frontier, *targets = flood->spare_frontier;
    uint32_t target_count = 0, traversal_count = 0;
    for (uint32_t i = 0; i < flood->frontier_count; i++) {
        space_state *source = &flood->spaces[sources[i]];
        if (uses_full_screen) source->view = octagon_make_full_screen();
        // A space with no edges keeps its flag, so that it is never queued again.
        source->is_queued = source->edge_count == 0;
        const screen_octagon view = source->view;
        const uint32_t end = source->first_edge + source->edge_count;
        traversal_count += source->edge_count;
        for (uint32_t edge = source->first_edge; edge < end; edge++) {
            targets[target_count] = flood->edge_targets[edge];
            space_state *target = &flood->spaces[targets[target_count]];
            const bool has_grown =
                octagon_expand(&target->view, octagon_intersect(view, flood->edge_bounds[edge]));
            target_count += has_grown > target->is_queued;
            target->is_queued |= has_grown;
        }
    }
    flood->frontier = targets;
    flood->frontier_count = target_count;
    flood->spare_frontier = sources;
    return traversal_count;
}

static void propagate_views(const portal_bsp_scheme *scheme, bsp_flood *shared_flood) {
    bsp_flood flood = *shared_flood; // A local copy, which no store can alias.
    uint32_t leaf_budget = scheme->leaf_budget;
    const uint32_t node_count = scheme->leaves.bsp->node_count;
    for (uint64_t traversal_count = 0; flood.frontier_count > 0;) {
        // A tree has node_count + 1 leaves of its own. Those after them are the open copies of
        // transparent solid leaves, and use no budget.
        for (uint32_t i = 0; i < flood.frontier_count && leaf_budget != UINT32_MAX; i++)
            leaf_budget +=
                flood.frontier[i] > node_count && !flood.spaces[flood.frontier[i]].is_reached;
        if (flood.reached_count + flood.frontier_count > leaf_budget) {
            switch_to_zones(scheme, &flood);
            leaf_budget = UINT32_MAX;
        }
        expand_new_spaces(scheme, &flood);
        traversal_count +=
            advance_frontier(&flood, traversal_count > MAX_MEAN_TRAVERSAL_COUNT * flood.edge_count);
    }
    shared_flood->reached_count = flood.reached_count;
    shared_flood->edge_count = flood.edge_count;
}

// A view as eight planes. Side k is extents[k] * w - c >= 0, where c is that side's clip
// coordinate: x, y, x + y, x - y, and then their negations.
typedef struct octagon_planes {
    float extents[8];
    float abs_normals[3][8]; // In world space, by axis and then by side.
} octagon_planes;

typedef float octagon_f32x4 __attribute__((vector_size(16)));
typedef int32_t octagon_i32x4 __attribute__((vector_size(16)));

SIMD_INLINE void compute_view_planes(const bsp_flood *flood, screen_octagon view,
                                     octagon_planes *planes) {
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
        const octagon_i32x4 stored = (octagon_i32x4)(half ? view >> 16 : view & 0xFFFF);
        const octagon_f32x4 extents =
            __builtin_convertvector(stored, octagon_f32x4) / OCTAGON_SCALE - OCTAGON_BIAS;
        memcpy(planes->extents + 4 * half, &extents, sizeof extents);
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            const float x = flood->clip_rows[0][axis], y = flood->clip_rows[1][axis];
            const octagon_f32x4 gradients = {x, y, x + y, x - y};
            const octagon_f32x4 normals =
                extents * flood->clip_rows[2][axis] - (half ? -gradients : gradients);
            const octagon_i32x4 abs_normals = (octagon_i32x4)normals & INT32_MAX;
            memcpy(planes->abs_normals[axis] + 4 * half, &abs_normals, sizeof abs_normals);
        }
    }
}

// Returns the lanes of one vector of a bucket's AABBs that none of `planes` culls. The bucket's
// rows are `stride` floats apart.
SIMD_INLINE uint32_t test_boxes(const bsp_flood *flood, const octagon_planes *planes,
                                const float *boxes, size_t stride) {
    vf center[3], half_extent[3];
#pragma GCC unroll 3
    for (size_t axis = 0; axis < 3; axis++) {
        center[axis] = load_row(boxes, stride, BUCKET_CENTER_ROW + axis);
        half_extent[axis] = load_row(boxes, stride, BUCKET_HALF_EXTENT_ROW + axis);
    }
    const clip_points clip = transform_to_clip(flood->clip_rows, center);
    const vf coordinates[4] = {clip.x, clip.y, clip.x + clip.y, clip.x - clip.y};
    // The distance of each box's innermost corner. Sides 4 to 7 keep the minimum with their
    // opposite.
    vf distances[8];
#pragma GCC unroll 8
    for (int side = 0; side < 8; side++) {
        const vf sum =
            (planes->abs_normals[0][side] * half_extent[0] +
             planes->abs_normals[1][side] * half_extent[1]) +
            (planes->abs_normals[2][side] * half_extent[2] + planes->extents[side] * clip.w);
        distances[side] = side < 4 ? sum - coordinates[side]
                                   : vf_min(sum + coordinates[side - 4], distances[side - 4]);
    }
    const vf min_distance =
        vf_min(vf_min(distances[4], distances[5]), vf_min(distances[6], distances[7]));
    return ~vf_less_mask(min_distance, vf_splat(-flood->clip_margin));
}

static uint32_t collect_entities(const portal_bsp_scheme *scheme, const bsp_flood *shared_flood,
                                 const uint32_t *spaces, uint32_t space_count, uint32_t *out) {
    if (scheme->buckets.entry_count == 0) return 0;
    const bsp_flood flood = *shared_flood; // A local copy, which no store can alias.
    const uint32_t *ids = scheme->buckets.pool.ids.items;
    const float *boxes = scheme->buckets.pool.boxes.items;
    uint32_t buffer[ID_BUFFER_SIZE + SIMD_WIDTH], buffered_count = 0, count = 0;
    for (const uint32_t *space = spaces, *end = spaces + space_count; space < end;) {
        // A batch's planes are computed while its entities are being prefetched.
        octagon_planes planes[SPACE_BATCH_SIZE];
        entity_bucket buckets[SPACE_BATCH_SIZE];
        uint32_t batch_size = 0;
        for (; batch_size < SPACE_BATCH_SIZE && space < end; space++) {
            const entity_bucket bucket = buckets[batch_size] = scheme->buckets.buckets[*space];
            __builtin_prefetch(ids + bucket.first);
#pragma GCC unroll 3
            for (size_t line = 0; line < 3; line++)
                __builtin_prefetch((const char *)(boxes + BUCKET_ROW_COUNT * bucket.first) +
                                   64 * line);
            compute_view_planes(&flood, flood.spaces[*space].view, &planes[batch_size]);
            batch_size += bucket.count > 0;
        }
        // One loop runs over both the buckets and their entries, since most have one vector.
        for (uint32_t i = 0, offset = 0; i < batch_size;) {
            const float *first_box = boxes + BUCKET_ROW_COUNT * buckets[i].first + offset;
            const uint32_t lanes = vector_mask_below(buckets[i].count - offset) &
                                   test_boxes(&flood, &planes[i], first_box, buckets[i].capacity);
            buffered_count += vi_compress(buffer + buffered_count,
                                          vi_load(ids + buckets[i].first + offset), lanes);
            if (buffered_count >= ID_BUFFER_SIZE) {
                count += copy_unmarked_ids(flood.id_marks, buffer, buffered_count, out + count);
                buffered_count = 0;
            }
            const uint32_t has_more = offset + SIMD_WIDTH < buckets[i].count;
            offset = (offset + SIMD_WIDTH) & -has_more;
            i += !has_more;
        }
    }
    return count + copy_unmarked_ids(flood.id_marks, buffer, buffered_count, out + count);
}

const bsp_flood_kernels SIMD_NAME(vci_bsp_flood_kernels) = {propagate_views, collect_entities};
