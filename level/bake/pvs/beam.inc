// The beam kernels, compiled once for each SIMD level. A vector holds several edges of one clipped
// portal, several separating planes, or several exits of a cluster.
//
// `epsilon` bounds the error of a corner's distance from a plane. Every use of it widens the beam:
// a portal is rejected or clipped only where it is more than `epsilon` behind a plane.
#include "common/base/bitset.h"
#include "common/geometry/aabb.h"
#include "level/bake/pvs/beam.h"

SIMD_INLINE float compute_dot(const float a[3], const float b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

SIMD_INLINE vf dot_corner(const vf normal[3], const clipped_portal *clipped, uint32_t i) {
    return normal[0] * clipped->corners[0][i] + normal[1] * clipped->corners[1][i] +
           normal[2] * clipped->corners[2][i];
}

SIMD_INLINE void init_clipped_portal(clipped_portal *clipped, const pvs_portal *portal) {
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        memcpy(clipped->corners[k], portal->corners[k], sizeof portal->corners[k]);
        clipped->corners[k][4] = portal->corners[k][0];
        clipped->normal[k] = portal->normal[k];
    }
    clipped->offset = portal->offset;
    clipped->count = 4;
}

static void reverse_portal(const clipped_portal *clipped, clipped_portal *reversed) {
    for (int k = 0; k < 3; k++) {
        for (uint32_t i = 0; i <= clipped->count; i++)
            reversed->corners[k][i] = clipped->corners[k][clipped->count - i];
        reversed->normal[k] = -clipped->normal[k];
    }
    reversed->offset = -clipped->offset;
    reversed->count = clipped->count;
}

// Keeps the part of `clipped` that is less than `epsilon` behind `plane`. Returns false if there is
// none.
static bool clip_by_plane(clipped_portal *clipped, const float plane[4], float epsilon) {
    float heights[MAX_CLIPPED_CORNER_COUNT + SIMD_WIDTH];
    uint32_t count = clipped->count, front_mask = 0, back_mask = 0, corner_mask = (1U << count) - 1;
    for (uint32_t i = 0; i < count; i += SIMD_WIDTH) {
        vf height = plane[0] * vf_load(clipped->corners[0] + i) +
                    plane[1] * vf_load(clipped->corners[1] + i) +
                    plane[2] * vf_load(clipped->corners[2] + i) + (plane[3] + epsilon);
        vf_store(heights + i, height);
        front_mask |= vf_less_mask(vf_splat(0), height) << i;
        back_mask |= vf_less_mask(height, vf_splat(-epsilon)) << i;
    }
    back_mask &= corner_mask;
    if (!(front_mask & corner_mask)) return false;
    if (!back_mask) return true;

    // The removed corners are consecutive, except by rounding. Corners within `epsilon` stay.
    uint32_t previous_back_mask = (back_mask << 1 | back_mask >> (count - 1)) & corner_mask;
    uint32_t run_start = back_mask & ~previous_back_mask, run_end = previous_back_mask & ~back_mask;
    if (run_start & (run_start - 1)) return true;
    uint32_t first_removed = (uint32_t)__builtin_ctz(run_start),
             first_kept = (uint32_t)__builtin_ctz(run_end);
    uint32_t kept_count = count - (uint32_t)__builtin_popcount(back_mask);
    uint32_t ends[2][2] = {{(first_removed ? first_removed : count) - 1, first_removed},
                           {first_kept, (first_kept ? first_kept : count) - 1}};
    if (kept_count + 2 > MAX_CLIPPED_CORNER_COUNT) return true;
    float old_corners[3][2 * MAX_CLIPPED_CORNER_COUNT];
    for (int k = 0; k < 3; k++) {
        memcpy(old_corners[k], clipped->corners[k], MAX_CLIPPED_CORNER_COUNT * sizeof(float));
        memcpy(old_corners[k] + count, clipped->corners[k],
               MAX_CLIPPED_CORNER_COUNT * sizeof(float));
        memcpy(clipped->corners[k], old_corners[k] + first_kept,
               MAX_CLIPPED_CORNER_COUNT * sizeof(float));
    }
    for (int end = 0; end < 2; end++) {
        uint32_t inside = ends[end][0], outside = ends[end][1];
        float t = heights[inside] / (heights[inside] - heights[outside]);
        for (int k = 0; k < 3; k++)
            clipped->corners[k][kept_count] =
                old_corners[k][inside] + t * (old_corners[k][outside] - old_corners[k][inside]);
        kept_count += heights[inside] > 0;
    }
    for (int k = 0; k < 3; k++) clipped->corners[k][kept_count] = clipped->corners[k][0];
    clipped->count = kept_count;
    return true;
}

// Keeps the part of `clipped` that is beyond `other` if `sign` is 1, or before it if -1.
SIMD_INLINE bool clip_by_portal(clipped_portal *clipped, const clipped_portal *other, float sign,
                                float epsilon) {
    float plane[4] = {sign * other->normal[0], sign * other->normal[1], sign * other->normal[2],
                      sign * other->offset};
    // No line passes forward through two portals that face exactly opposite directions.
    bool is_opposite = true;
    for (int k = 0; k < 3; k++) is_opposite &= clipped->normal[k] == -other->normal[k];
    return !is_opposite && clip_by_plane(clipped, plane, epsilon);
}

// Keeps the part of `clipped` in front of `separators` if `sign` is 1, or behind them if -1.
SIMD_INLINE bool clip_by_separators(clipped_portal *clipped, const separating_planes *separators,
                                    float sign, float epsilon) {
    uint64_t clipping_mask = 0;
    for (uint32_t i = 0; i < separators->count; i += SIMD_WIDTH) {
        vf normal[3], low = vf_splat(FLT_MAX), high = -low;
        for (int k = 0; k < 3; k++) normal[k] = sign * vf_load(separators->planes[k] + i);
        for (uint32_t corner = 0; corner < clipped->count; corner++) {
            vf height = dot_corner(normal, clipped, corner);
            low = vf_min(low, height);
            high = vf_max(high, height);
        }
        vf offset = sign * vf_load(separators->planes[3] + i);
        uint32_t lanes = vector_mask_below(separators->count - i);
        if (lanes & vf_less_mask(high + offset, vf_splat(-epsilon))) return false;
        clipping_mask |= (lanes & vf_less_mask(low + offset, vf_splat(-2 * epsilon))) << i;
    }
    while (clipping_mask) {
        uint32_t i = pop_lowest_bit(&clipping_mask);
        float plane[4];
        for (int k = 0; k < 4; k++) plane[k] = sign * separators->planes[k][i];
        if (!clip_by_plane(clipped, plane, epsilon)) return false;
    }
    return true;
}

SIMD_INLINE vf compute_square_roots(vf v) {
    for (int lane = 0; lane < SIMD_WIDTH; lane++) v[lane] = sqrtf(v[lane]);
    return v;
}

// Adds a plane through each edge of `pivot`, rotated about that edge until it touches `other`.
// `other` comes before `pivot` if `sign` is 1, and after it if -1.
SIMD_INLINE void add_separators(separating_planes *separators, const clipped_portal *pivot,
                                const clipped_portal *other, float sign, float epsilon) {
    const float *normal = pivot->normal;
    for (uint32_t i = 0; i < pivot->count; i += SIMD_WIDTH) {
        vf edge[3], inward[3], edge_offset = vf_splat(FLT_MAX);
        for (int k = 0; k < 3; k++)
            edge[k] = vf_load(pivot->corners[k] + i + 1) - vf_load(pivot->corners[k] + i);
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++)
            inward[k] =
                normal[(k + 1) % 3] * edge[(k + 2) % 3] - normal[(k + 2) % 3] * edge[(k + 1) % 3];
        vf length = compute_square_roots(inward[0] * inward[0] + inward[1] * inward[1] +
                                         inward[2] * inward[2]);
        vi valid = length > vf_splat(epsilon);
        vf scale = 1 / vf_max(length, vf_splat(epsilon));
        for (int k = 0; k < 3; k++) inward[k] *= scale;
        // A short edge's direction is unreliable, so its line moves out to contain every corner.
        for (uint32_t corner = 0; corner < pivot->count; corner++)
            edge_offset = vf_min(edge_offset, dot_corner(inward, pivot, corner));

        // Seen along the edge, a corner is at `corner_across` from it and `corner_depth` from the
        // portal's plane. Both move by `epsilon` in the direction that widens the beam, so `size`
        // is never 0.
        vf max_pseudo_angle = vf_splat(-2), across = vf_splat(1), depth = vf_splat(0);
        for (uint32_t corner = 0; corner < other->count; corner++) {
            float point[3] = {other->corners[0][corner], other->corners[1][corner],
                              other->corners[2][corner]};
            vf corner_across = dot_corner(inward, other, corner) - edge_offset + epsilon;
            float distance = max_float(0, -sign * (compute_dot(normal, point) + pivot->offset));
            vf corner_depth =
                vf_select(corner_across > vf_splat(0), vf_splat(max_float(0, distance - epsilon)),
                          vf_splat(distance + epsilon));
            vf size = vf_abs(corner_across) + corner_depth, pseudo_angle = corner_across / size;
            vi is_better = pseudo_angle > max_pseudo_angle;
            max_pseudo_angle = vf_select(is_better, pseudo_angle, max_pseudo_angle);
            across = vf_select(is_better, corner_across, across);
            depth = vf_select(is_better, corner_depth, depth);
        }
        scale = 1 / (vf_abs(across) + depth);
        across *= scale;
        depth *= sign * scale;
        // An edge that is too short gets a NaN offset, so its plane clips nothing.
        uint32_t first_plane = separators->count + i;
        for (int k = 0; k < 3; k++)
            vf_store(separators->planes[k] + first_plane,
                     (vf)(valid & (vi)(depth * inward[k] + across * normal[k])));
        vf_store(separators->planes[3] + first_plane,
                 vf_select(valid, across * pivot->offset - depth * edge_offset, vf_splat(NAN)));
    }
    separators->count += pivot->count;
}

static void compute_separators(separating_planes *separators, const clipped_portal *first,
                               const clipped_portal *second, float epsilon) {
    separators->count = 0;
    add_separators(separators, second, first, 1, epsilon);
    add_separators(separators, first, second, -1, epsilon);
}

static bool create_beams(const pvs_portal *start, const pvs_portal *goal, float epsilon,
                         pvs_beam *forward, pvs_beam *backward) {
    init_clipped_portal(&forward->start, start);
    init_clipped_portal(&forward->goal, goal);
    if (!clip_by_portal(&forward->goal, &forward->start, 1, epsilon) ||
        !clip_by_portal(&forward->start, &forward->goal, -1, epsilon))
        return false;
    reverse_portal(&forward->goal, &backward->start);
    reverse_portal(&forward->start, &backward->goal);
    forward->last = forward->start;
    backward->last = backward->start;
    forward->separators.count = backward->separators.count = 0;
    return true;
}

static bool clip_beam(const pvs_beam *beam, const pvs_portal *portal, float epsilon,
                      pvs_beam *narrowed) {
    clipped_portal *start = &narrowed->start, *next = &narrowed->last, *goal = &narrowed->goal;
    separating_planes *separators = &narrowed->separators;
    init_clipped_portal(next, portal);
    if (!clip_by_separators(next, &beam->separators, 1, epsilon) ||
        !clip_by_portal(next, &beam->last, 1, epsilon) ||
        !clip_by_portal(next, &beam->goal, -1, epsilon))
        return false;
    *goal = beam->goal;
    *start = beam->start;
    if (!clip_by_portal(goal, next, 1, epsilon) || !clip_by_portal(start, next, -1, epsilon) ||
        !clip_by_portal(next, start, 1, epsilon))
        return false;
    compute_separators(separators, next, goal, epsilon);
    if (!clip_by_separators(start, separators, -1, epsilon)) return false;
    compute_separators(separators, start, next, epsilon);
    return clip_by_separators(goal, separators, 1, epsilon);
}

static uint32_t advance_ray(const pvs_portal_list *exits, uint32_t cluster, pvs_ray *ray) {
    uint32_t first = exits->first_portal[cluster], count = exits->first_portal[cluster + 1] - first,
             nearest_exit = VC_NONE;
    float nearest = FLT_MAX;
    for (uint32_t i = 0; i < count; i += SIMD_WIDTH) {
        const float *rows = exits->plane_rows + (size_t)PORTAL_PLANE_FLOAT_COUNT * first + i;
        vf height[5], rate[5];
#pragma GCC unroll 5
        for (size_t j = 0; j < 5; j++) {
            vf x = vf_load(rows + 4 * j * count), y = vf_load(rows + (4 * j + 1) * count);
            vf z = vf_load(rows + (4 * j + 2) * count), w = vf_load(rows + (4 * j + 3) * count);
            height[j] = (x * ray->origin[0] + y * ray->origin[1]) + (z * ray->origin[2] + w);
            rate[j] = x * ray->direction[0] + y * ray->direction[1] + z * ray->direction[2];
        }
        uint32_t hit_mask = vector_mask_below(count - i) & vf_less_mask(vf_splat(0), rate[0]);
#pragma GCC unroll 4
        for (int j = 1; j < 5; j++)
            hit_mask &= ~vf_less_mask(height[j] * rate[0], height[0] * rate[j]);
        float distances[SIMD_WIDTH];
        vf_store(distances, -height[0] / rate[0]);
        for (uint64_t remaining_mask = hit_mask; remaining_mask;) {
            uint32_t lane = pop_lowest_bit(&remaining_mask);
            if (!(distances[lane] > ray->distance && distances[lane] < nearest)) continue;
            nearest = distances[lane];
            nearest_exit = first + i + lane;
        }
    }
    ray->distance = nearest;
    return nearest_exit;
}

const beam_kernels SIMD_NAME(vci_beam_kernels) = {create_beams, clip_beam, advance_ray};
