// Tests a block of boxes against a volume. A mask has one bit for each lane. Include this in a
// kernel, after aabb.h and volume.h.

#define FOR_EACH_VECTOR(first_lane)                                                                \
    _Pragma("GCC unroll 4") for (uint32_t first_lane = 0; first_lane < VC_LANES;                   \
                                 first_lane += SIMD_WIDTH)
#define FOR_EACH_BIT(bit, mask)                                                                    \
    for (uint32_t bit##s_left = (mask), bit;                                                       \
         bit##s_left && (bit = (uint32_t)__builtin_ctz(bit##s_left), true);                        \
         bit##s_left &= bit##s_left - 1)

constexpr uint32_t ALL_LANES = (1U << VC_LANES) - 1;
constexpr size_t BLOCK_MAX_OFFSET = 3 * VC_LANES; // The offset of vc_block.max, in floats.
constexpr uint32_t VECTORS_PER_BLOCK = VC_LANES / SIMD_WIDTH;

/* Covers the five roundings in a squared distance, and those of the squared radius. */
constexpr float SQUARED_RADIUS_MARGIN = 1 + 4 * FLT_EPSILON;

SIMD_INLINE uint32_t block_mask_below(uint32_t count) {
    return count < VC_LANES ? (1U << count) - 1 : ALL_LANES;
}

// A plane splatted across lanes. `rows` are the offsets in a block of each box's p-vertex: the
// corner that is farthest along the normal.
typedef struct simd_plane {
    vf normal[3], limit;
    size_t rows[3];
} simd_plane;

SIMD_INLINE simd_plane splat_plane(const float plane[4]) {
    simd_plane p = {.limit = vf_splat(-plane[3])};
#pragma GCC unroll 3
    for (size_t k = 0; k < 3; k++) {
        int32_t bits = 0;
        memcpy(&bits, &plane[k], sizeof bits);
        p.normal[k] = vf_splat(plane[k]);
        p.rows[k] = k * VC_LANES + (bits < 0 ? 0 : BLOCK_MAX_OFFSET);
    }
    return p;
}

// Returns dot(normal, p-vertex) for the boxes from `first_lane` on; or with `use_n_vertex`, for the
// opposite corner.
SIMD_INLINE vf compute_plane_distance(const simd_plane *p, const vc_block *block,
                                      uint32_t first_lane, bool use_n_vertex) {
    vf terms[3];
#pragma GCC unroll 3
    for (size_t k = 0; k < 3; k++) {
        size_t row = use_n_vertex ? 2 * k * VC_LANES + BLOCK_MAX_OFFSET - p->rows[k] : p->rows[k];
        terms[k] = p->normal[k] * vf_load((const float *)block + row + first_lane);
    }
    return terms[0] + terms[1] + terms[2];
}

// Returns the squared distance from the sphere's center to the nearest point of each box; or with
// `use_farthest`, to the farthest.
SIMD_INLINE vf compute_distance_squared(const vc_volume *volume, const vc_block *block,
                                        uint32_t first_lane, bool use_farthest) {
    vf terms[3];
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        vf low = vf_load(block->min[k] + first_lane) - volume->center[k];
        vf high = volume->center[k] - vf_load(block->max[k] + first_lane);
        vf gap = use_farthest ? vf_min(low, high) : vf_max(vf_max(low, high), (vf){});
        terms[k] = gap * gap;
    }
    return terms[0] + terms[1] + terms[2];
}

SIMD_INLINE vf get_squared_radius(const vc_volume *volume) {
    return vf_splat(volume->radius * volume->radius * SQUARED_RADIUS_MARGIN + FLT_MIN);
}

SIMD_INLINE uint32_t get_behind_mask(const simd_plane *p, const vc_block *block) {
    uint32_t mask = 0;
    FOR_EACH_VECTOR (first_lane)
        mask |= vf_less_mask(compute_plane_distance(p, block, first_lane, false), p->limit)
                << first_lane;
    return mask;
}

SIMD_INLINE uint32_t get_culled_mask(const vc_volume *volume, uint32_t tests,
                                     const vc_block *block) {
    uint32_t mask = 0;
    if (tests & VOLUME_TEST_SPHERE)
        FOR_EACH_VECTOR (first_lane)
            mask |= vf_less_mask(get_squared_radius(volume),
                                 compute_distance_squared(volume, block, first_lane, false))
                    << first_lane;
    FOR_EACH_BIT (plane, tests & (VOLUME_TEST_SPHERE - 1)) {
        simd_plane p = splat_plane(volume->planes[plane]);
        mask |= get_behind_mask(&p, block);
    }
    return mask;
}

// As get_culled_mask. Also writes to `straddled_tests`, for each lane, the tests whose boundary
// crosses its box.
SIMD_INLINE uint32_t classify_block(const vc_volume *volume, uint32_t tests, const vc_block *block,
                                    vi straddled_tests[VECTORS_PER_BLOCK]) {
    uint32_t mask = 0;
    FOR_EACH_VECTOR (first_lane) straddled_tests[first_lane / SIMD_WIDTH] = (vi){};
    if (tests & VOLUME_TEST_SPHERE)
        FOR_EACH_VECTOR (first_lane) {
            mask |= vf_less_mask(get_squared_radius(volume),
                                 compute_distance_squared(volume, block, first_lane, false))
                    << first_lane;
            straddled_tests[first_lane / SIMD_WIDTH] =
                (get_squared_radius(volume) <
                 compute_distance_squared(volume, block, first_lane, true)) &
                VOLUME_TEST_SPHERE;
        }
    FOR_EACH_BIT (plane, tests & (VOLUME_TEST_SPHERE - 1)) {
        simd_plane p = splat_plane(volume->planes[plane]);
        mask |= get_behind_mask(&p, block);
        FOR_EACH_VECTOR (first_lane)
            straddled_tests[first_lane / SIMD_WIDTH] |=
                (compute_plane_distance(&p, block, first_lane, true) < p.limit) &
                (int32_t)(1U << plane);
    }
    return mask;
}

SIMD_INLINE uint32_t *store_selected_ids(uint32_t *out, const uint32_t *ids, uint32_t lanes) {
    FOR_EACH_VECTOR (first_lane)
        out += vi_compress(out, vi_load(ids + first_lane), lanes >> first_lane & SIMD_FULL_MASK);
    return out;
}

// Returns the mask of the lanes whose id is not VC_NONE, which is the only id with its sign bit
// set.
SIMD_INLINE uint32_t get_occupied_mask(const uint32_t *ids) {
    uint32_t empty = 0;
    FOR_EACH_VECTOR (first_lane) empty |= vi_sign_mask(vi_load(ids + first_lane)) << first_lane;
    return ALL_LANES & ~empty;
}

SIMD_INLINE uint32_t *store_occupied_ids(uint32_t *out, const uint32_t *ids) {
    /* A compress is nearly free with wide vectors, and many instructions with narrow ones. */
    if (SIMD_WIDTH > 4 || get_occupied_mask(ids) != ALL_LANES)
        return store_selected_ids(out, ids, get_occupied_mask(ids));
    FOR_EACH_VECTOR (first_lane) vi_store(out + first_lane, vi_load(ids + first_lane));
    return out + VC_LANES;
}

// Transposes the boxes of the first `count` ids, from 1 to VC_LANES of them, into `block`, and
// copies the ids to `block_ids`. Returns the mask of their lanes.
SIMD_INLINE uint32_t load_block_by_ids(const vc_box *boxes, const uint32_t *ids, uint32_t count,
                                       uint32_t block_ids[VC_LANES], vc_block *block) {
    if (count >= VC_LANES) memcpy(block_ids, ids, VC_LANES * sizeof *ids);
    else
        for (uint32_t i = 0; i < VC_LANES; i++) block_ids[i] = ids[i < count ? i : 0];
    FOR_EACH_VECTOR (first_lane) {
        vf box[6];
        vf_gather_boxes(boxes, block_ids + first_lane, box);
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++) {
            vf_store(block->min[k] + first_lane, box[k]);
            vf_store(block->max[k] + first_lane, box[3 + k]);
        }
    }
    return block_mask_below(count);
}
