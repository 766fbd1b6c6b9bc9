// The searches that the exact test of a pixel makes. See exact_depth.c and kernels.inc.

static uint32_t find_pixel_draws(const strip *target, uint32_t x, uint32_t y, uint32_t *out) {
    const uint32_t draw_count = target->draw_count < target->max_exact_draw_count
                                    ? target->draw_count
                                    : target->max_exact_draw_count;
    const int32_t pixel = (int32_t)(x | y << 16), sign_bits = (int32_t)0x80008000;
    uint32_t count = 0;
    for (uint32_t i = 0; i < draw_count && count < MAX_FOUND_DRAWS; i += SIMD_WIDTH) {
        const vu differences = ((uint32_t)pixel - (vu)vi_load(target->draw_minima + i)) |
                               ((vu)vi_load(target->draw_maxima + i) - (uint32_t)pixel);
        count += vi_compress(out + count, get_indices_from(i),
                             vi_sign_mask(((vi)differences & sign_bits) == 0) &
                                 vector_mask_below(draw_count - i));
    }
    return count < MAX_FOUND_DRAWS ? count : MAX_FOUND_DRAWS;
}

static void find_pixel_segments(const segment_list *list, const draw_record *draw,
                                const pixel_sample *sample, pixel_segments *out) {
    constexpr float RADIUS = 0.5F + 2 * PIXEL_MARGIN;
    const float center_x = (float)sample->column + 0.5F, center_y = (float)sample->row + 0.5F;
    uint32_t ambiguous_lanes = 0, count = 0;
    int winding = 0;
    for (uint32_t i = draw->first_segment; i < draw->end_segment; i += SIMD_WIDTH) {
        const vf ax = vf_load(list->ax + i), ay = vf_load(list->ay + i);
        const vf bx = vf_load(list->bx + i), by = vf_load(list->by + i);
        const vf dx = bx - ax, dy = by - ay, length = vf_abs(dx) + vf_abs(dy);
        const vf side = dx * (sample->y - ay) - dy * (sample->x - ax);
        const uint32_t lanes = vector_mask_below(draw->end_segment - i),
                       is_left = vf_less_mask((vf){}, side);
        const uint32_t a_above = vf_less_mask(vf_splat(sample->y), ay),
                       b_above = vf_less_mask(vf_splat(sample->y), by);
        // The ray runs to the left, since segments to the right of the strip are dropped.
        winding += __builtin_popcount(lanes & a_above & ~b_above & is_left) -
                   __builtin_popcount(lanes & b_above & ~a_above & ~is_left);
        const uint32_t touching =
            lanes &
            vi_sign_mask((vf_abs(ax + bx - 2 * center_x) <= vf_abs(dx) + 2 * RADIUS) &
                         (vf_abs(ay + by - 2 * center_y) <= vf_abs(dy) + 2 * RADIUS) &
                         (vf_abs(dx * (center_y - ay) - dy * (center_x - ax)) <= length * RADIUS));
        const vf distance = vf_max(vf_abs(ax + bx - 2 * sample->x) - vf_abs(dx),
                                   vf_abs(ay + by - 2 * sample->y) - vf_abs(dy));
        ambiguous_lanes |=
            touching & vi_sign_mask((vf_abs(side) <= length * (1.25F * PIXEL_MARGIN)) &
                                    (distance <= 4 * PIXEL_MARGIN));
        count += vi_compress(out->indices + count, get_indices_from(i), touching);
    }
    out->count = count;
    out->winding = winding;
    out->is_ambiguous = ambiguous_lanes != 0;
}

// A pixel leaks if its sample is well in front of it.
static void close_leaks(const screen *view) {
    constexpr float MIN_RELATIVE_GAIN = 1.0F / 16;
    edge_cache cache;
    clear_edge_cache(&cache);
    for (uint32_t x = 0; x < view->width; x++)
        for (uint32_t y = 0; y < view->height; y += SIMD_WIDTH) {
            const size_t index = get_pixel_index(view, x, y);
            const vf sample = vf_load(view->samples + index);
            uint32_t lanes = vf_less_mask(MIN_RELATIVE_GAIN * vf_abs(sample),
                                          sample - vf_load(view->pixels + index));
            for (; lanes != 0; lanes &= lanes - 1) {
                const uint32_t lane = (uint32_t)__builtin_ctz(lanes);
                view->pixels[index + lane] = vci_get_exact_depth(
                    view, &SIMD_NAME(vci_occlusion_kernels), &cache, x, y + lane);
            }
        }
}
