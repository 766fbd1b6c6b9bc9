// Draws one cluster by the contour of its front faces. See strip.h and kernels.inc.

// Marks a contour edge whose other side may be drawn by another cluster.
constexpr int32_t SOURCE_SEAM = 1 << 17;

// The test need not be exact: a back face that it includes only lowers the winding number.
SIMD_INLINE void classify_faces(const cluster *c, const float eye[4], triangle_set *front,
                                triangle_set *back) {
    const size_t count = c->triangle_count;
    const float *planes = get_cluster_planes(c);
    *front = *back = (triangle_set){};
    for (uint32_t i = 0; i < count; i += SIMD_WIDTH) {
        const vf normal[3] = {vf_load(planes + i), vf_load(planes + count + i),
                              vf_load(planes + 2 * count + i)};
        const uint32_t is_front =
            vf_less_mask(vf_load(planes + 3 * count + i) * eye[3], vf_dot(normal, eye));
        const uint32_t lanes = vector_mask_below((uint32_t)count - i);
        front->words[i / 32] |= (lanes & is_front) << i % 32;
        back->words[i / 32] |= (lanes & ~is_front) << i % 32;
    }
}

// Writes the source of each edge of `faces` that has no neighbor among them. Returns how many.
SIMD_INLINE uint32_t extract_contour(const draw_record *draw, const triangle_set *faces,
                                     uint32_t *sources) {
    const uint32_t *neighbors = get_cluster_neighbors(draw->cluster),
                   *corners = get_cluster_corners(draw->cluster);
    // A list for each edge of a triangle keeps the order independent of SIMD_WIDTH.
    uint32_t lists[2][NO_NEIGHBOR + VC_LANES], *const outputs[3] = {sources, lists[0], lists[1]},
                                                      counts[3] = {};
    for (uint32_t i = 0; i < draw->cluster->triangle_count; i += SIMD_WIDTH) {
        const uint32_t lanes = get_triangle_lanes(faces, i);
        const vi packed_neighbors = vi_load(neighbors + i), packed_corners = vi_load(corners + i);
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++) {
            const vi neighbor = packed_neighbors >> 8 * k & (int32_t)NO_NEIGHBOR;
            const vi source = (packed_corners >> 8 * k & UINT16_MAX) |
                              ((neighbor == (int32_t)NO_NEIGHBOR) & SOURCE_SEAM);
            counts[k] += vi_compress(outputs[k] + counts[k], source,
                                     lanes & ~vi_sign_mask(are_in_set(faces, neighbor)));
        }
    }
    uint32_t count = counts[0];
    for (int k = 1; k < 3; count += counts[k++])
        for (uint32_t i = 0; i == 0 || i < counts[k]; i += SIMD_WIDTH)
            vi_store(sources + count + i, vi_load(outputs[k] + i));
    vi_store(sources + count, (vi){});
    return count;
}

SIMD_INLINE vu mix_bits(vu hash, vu value, uint32_t multiplier) {
    hash = (hash + value) * multiplier;
    return hash ^ hash >> 15;
}

// An edge's key is the difference of its ends' hashes. The ends of an edge on a grid differ only in
// the high bits of one coordinate, which one round of mixing leaves with about ten bits of entropy.
// So each half of the hash gets a last round that depends on the other.
SIMD_INLINE void hash_positions(const vf p[3], vu hashes[2]) {
    const vu x = (vu)(p[0] + 0.0F), y = (vu)(p[1] + 0.0F), z = (vu)(p[2] + 0.0F); // -0 becomes 0
    const vu first =
        mix_bits(mix_bits(mix_bits((vu){}, x, 0x9E3779B1), y, 0x85EBCA77), z, 0xC2B2AE3D);
    const vu second =
        mix_bits(mix_bits(mix_bits((vu){}, z, 0x27D4EB2F), x, 0x165667B1), y, 0x2C1B3C6D);
    hashes[0] = mix_bits(first, second, 0x7FEB352D);
    hashes[1] = mix_bits(second, hashes[0], 0x846CA68B);
}

// Replaces a key whose twin has been drawn. Like 0, which is an empty slot, it is its own twin.
constexpr uint64_t CONSUMED_KEY = UINT64_C(1) << 63;

// Each of the draw's `seams` consumes its twin if an earlier draw left it, and is otherwise left
// for its twin. Writes their flags for rasterization.
SIMD_INLINE void match_seams(strip *target, uint32_t base, const uint32_t *seams, uint32_t count,
                             uint32_t *flags) {
    const uint32_t mask = target->slot_count - 1;
    const uint32_t *highs = target->segments.keys[0] + base,
                   *lows = target->segments.keys[1] + base;
    uint32_t *used_slots = target->used_slots, used_count = target->used_slot_count;
    uint64_t *keys = target->edge_keys;
    if (used_count + count > mask / 4 * 3) return;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t high = highs[seams[i]], low = lows[seams[i]];
        const uint64_t twin = (uint64_t)(0U - high) << 32 | (0U - low);
        uint32_t slot = (low * low >> 12) & mask; // the same for both
        uint64_t found = keys[slot];
        while ((found < (found ^ twin) ? found : found ^ twin) != 0)
            found = keys[slot = (slot + 1) & mask];
        const uint64_t is_match = found != 0;
        keys[slot] = (((uint64_t)high << 32 | low) & (is_match - 1)) | is_match * CONSUMED_KEY;
        used_slots[used_count] = slot;
        used_count += (uint32_t)(1 - is_match);
        flags[seams[i]] = SEAM_UNIT + (uint32_t)is_match * REFUND_UNIT;
    }
    target->used_slot_count = used_count;
}

// Appends a segment for each of the `count` edges, and writes their flags.
static void project_contour(strip *target, const draw_record *draw, const uint32_t *sources,
                            uint32_t count, uint32_t *flags, bool *exits_right) {
    const screen *view = target->view;
    segment_list *list = &target->segments;
    const uint32_t base = list->count;
    // An entry of `clipped` is the edge's index, and two bits for its accurate ends above that.
    uint32_t seams[MAX_DRAW_EDGES + VC_LANES], clipped[MAX_DRAW_EDGES + VC_LANES],
        seam_count = 0, clipped_count = 0;
    for (uint32_t i = 0; i < count; i += SIMD_WIDTH) {
        const vi source = vi_load(sources + i), first = source & UINT8_MAX,
                 second = source >> 8 & UINT8_MAX;
        const vi from = draw->is_reversed ? second : first, to = draw->is_reversed ? first : second;
        const vertex_vector a = project_vertices(view, draw, from),
                            b = project_vertices(view, draw, to);
        vu a_hashes[2], b_hashes[2];
        hash_positions(a.world, a_hashes);
        hash_positions(b.world, b_hashes);
        vf_store(list->ax + base + i, a.x);
        vf_store(list->ay + base + i, a.y);
        vf_store(list->bx + base + i, b.x);
        vf_store(list->by + base + i, b.y);
        vi_store(list->keys[0] + base + i, (vi)(a_hashes[0] - b_hashes[0]));
        vi_store(list->keys[1] + base + i, (vi)(a_hashes[1] - b_hashes[1]));
        vi_store(list->sources + base + i, from | to << 8);
        vi_store(flags + i, (vi){});
        const uint32_t lanes = vector_mask_below(count - i),
                       accurate = vi_sign_mask(a.is_accurate & b.is_accurate);
        if (lanes & ~accurate) {
            const pixel_rect bounds = {target->left, target->end - 1, 0, view->height - 1};
            const vi outcodes = get_outcodes(view, draw, &a, bounds) &
                                get_outcodes(view, draw, &b, bounds) & ~OUTSIDE_LEFT;
            const vi is_dropped = (outcodes != 0) & ~(a.is_accurate & b.is_accurate);
            vf_store(list->ax + base + i, vf_select(is_dropped, (vf){}, a.x));
            vf_store(list->ay + base + i, vf_select(is_dropped, vf_splat(DROPPED_SEGMENT_Y), a.y));
            vf_store(list->bx + base + i, vf_select(is_dropped, (vf){}, b.x));
            vf_store(list->by + base + i, vf_select(is_dropped, vf_splat(DROPPED_SEGMENT_Y), b.y));
            *exits_right |= (lanes & vi_sign_mask(is_dropped & (outcodes == OUTSIDE_RIGHT))) != 0;
            const vi entries =
                get_indices_from(i) | (a.is_accurate & 1 << 16) | (b.is_accurate & 2 << 16);
            clipped_count += vi_compress(clipped + clipped_count, entries,
                                         lanes & ~accurate & ~vi_sign_mask(is_dropped));
        }
        const vi is_near_strip = (vf_max(a.x, b.x) > (float)target->left - 1) &
                                 (vf_min(a.x, b.x) < (float)target->end + 1) &
                                 (vf_max(a.y, b.y) > -1) &
                                 (vf_min(a.y, b.y) < (float)view->height + 1);
        seam_count +=
            vi_compress(seams + seam_count, get_indices_from(i),
                        lanes & accurate & vi_sign_mask(is_near_strip & (source >= SOURCE_SEAM)));
    }
    list->count += count;
    for (uint32_t i = 0; i < clipped_count; i++) {
        const uint32_t edge = clipped[i] & UINT16_MAX;
        memset(flags + (list->count - base), 0, sizeof(uint32_t[2]));
        const uint32_t part =
            vci_clip_segment(target, draw, base + edge, clipped[i] >> 16, exits_right);
        if (part != VC_NONE && sources[edge] >= SOURCE_SEAM) seams[seam_count++] = part - base;
    }
    match_seams(target, base, seams, seam_count, flags);
}

// Gives a thick draw its buffer of depths, if it is large enough and there is room.
SIMD_INLINE bool allocate_depths(strip *target, draw_record *draw, pixel_rect rect) {
    const uint32_t height = target->view->height, columns = rect.right - rect.left + 1;
    const uint32_t rows = rect.top - rect.bottom + 1,
                   stride = (rows + VC_LANES - 1) / VC_LANES * VC_LANES;
    if (rows * columns < MIN_TRIANGLE_DEPTH_PIXELS ||
        stride * columns > target->depth_capacity - target->depth_count)
        return false;
    draw->depths = target->depths + target->depth_count;
    draw->left = (uint16_t)rect.left;
    draw->bottom = (uint16_t)(rect.bottom < height - stride ? rect.bottom : height - stride);
    draw->stride = (uint16_t)stride;
    target->depth_count += stride * columns;
    return true;
}

// Fills in the strip's buffers before its first draw.
static void begin_strip(const strip *target) {
    const size_t first = get_pixel_index(target->view, target->left, 0);
    const size_t count = get_pixel_index(target->view, target->end, 0) - first;
    memcpy(target->view->samples + first, target->view->pixels + first, count * sizeof(float));
    memset((void *)(target->view->exact_depths + first), UINT8_MAX, count * sizeof(uint32_t));
    memset(target->seam_sums, 0, count * sizeof *target->seam_sums);
    clear(target->seam_depths, count, FLT_MAX);
}

static void draw_faces(strip *target, const cluster *c, const model_view *model,
                       const occluder_instance *instance, const triangle_set *faces,
                       bool is_reversed) {
    if (!(faces->words[0] | faces->words[1] | faces->words[2] | faces->words[3]) ||
        is_strip_full(target))
        return;
    draw_record *draw = &target->draws[target->draw_count];
    *draw = (draw_record){c, model, instance, .is_reversed = is_reversed,
                          .first_segment = target->segments.count};
    cluster_extent extent;
    if (!vci_measure_cluster(target->view, draw, faces, &extent)) return;
    uint32_t sources[3 * NO_NEIGHBOR + 2 * VC_LANES], flags[MAX_DRAW_SEGMENTS + VC_LANES];
    const uint32_t count = extract_contour(draw, faces, sources);
    if (count + (extent.crosses_near_plane ? c->triangle_count : 0U) > MAX_DRAW_EDGES) return;
    bool exits_right = false;
    project_contour(target, draw, sources, count, flags, &exits_right);
    if (extent.crosses_near_plane) {
        const uint32_t first_cut = target->segments.count;
        vci_add_near_cuts(target, draw, faces, &exits_right);
        memset(flags + (first_cut - draw->first_segment), 0,
               (target->segments.count - first_cut) * sizeof *flags);
    }
    draw->end_segment = target->segments.count;
    pixel_rect rect;
    if (!rasterize_segments(target, draw, flags, exits_right, &rect)) {
        target->segments.count = draw->first_segment;
        return;
    }
    if (!target->is_begun) begin_strip(target);
    target->is_begun = true;
    target->draw_minima[target->draw_count] = rect.left | rect.bottom << 16;
    target->draw_maxima[target->draw_count++] = rect.right | rect.top << 16;
    if (extent.is_thick && allocate_depths(target, draw, rect)) {
        draw_triangle_depths(target->view, draw, faces, rect, (float)get_l1_norm(extent.margin));
        resolve_draw(target, draw, rect, true, true);
    } else if (rect.right - rect.left >= WIDE_DRAW_COLUMNS)
        resolve_draw(target, draw, rect, false, true);
    else resolve_draw(target, draw, rect, false, false);
}

static void draw_cluster(strip *target, const cluster *c, const model_view *model,
                         const occluder_instance *instance) {
    triangle_set front, back;
    classify_faces(c, model->eye, &front, &back);
    draw_faces(target, c, model, instance, &front, model->is_mirrored);
    if (instance->is_two_sided) draw_faces(target, c, model, instance, &back, !model->is_mirrored);
}
