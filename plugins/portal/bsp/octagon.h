// A bounding octagon on the screen (an 8-DOP), packed in one 128-bit vector.
#ifndef PLUGINS_PORTAL_BSP_OCTAGON_H
#define PLUGINS_PORTAL_BSP_OCTAGON_H

#include <stdint.h>

// The four words are for the directions x, y, x + y and x - y. A word's low half is the octagon's
// extent along its direction (sides 0 to 3), and its high half the extent along the opposite one
// (sides 4 to 7). The screen spans -1 to 1. An extent e is stored as (e + OCTAGON_BIAS) *
// OCTAGON_SCALE, rounded up, so all zero is an empty octagon.
typedef uint32_t screen_octagon __attribute__((vector_size(16)));
constexpr int16_t OCTAGON_BIAS = 3;
constexpr int16_t OCTAGON_SCALE = 4096;

// The same bits with other lane types.
typedef int16_t octagon_i16x8 __attribute__((vector_size(16)));
typedef uint64_t octagon_u64x2 __attribute__((vector_size(16)));

static inline screen_octagon octagon_make_full_screen() {
    return (OCTAGON_BIAS + (screen_octagon){1, 1, 2, 2}) * OCTAGON_SCALE * 0x10001;
}

static inline float octagon_get_extent(screen_octagon octagon, int side) {
    return (float)(octagon[side % 4] >> side / 4 * 16 & 0xFFFF) / OCTAGON_SCALE - OCTAGON_BIAS;
}

static inline bool octagon_is_zero(screen_octagon octagon) {
    return !(((octagon_u64x2)octagon)[0] | ((octagon_u64x2)octagon)[1]);
}

// Returns an octagon around the intersection, or all zero if some direction separates the two.
static inline screen_octagon octagon_intersect(screen_octagon a, screen_octagon b) {
    const screen_octagon is_less = (screen_octagon)((octagon_i16x8)a < (octagon_i16x8)b);
    const screen_octagon min = (a & is_less) | (b & ~is_less);
    const octagon_i16x8 opposite = (octagon_i16x8)(min << 16 | min >> 16);
    screen_octagon is_disjoint =
        (screen_octagon)((octagon_i16x8)min < 2 * OCTAGON_BIAS * OCTAGON_SCALE - opposite);
    is_disjoint |= __builtin_shufflevector(is_disjoint, is_disjoint, 1, 0, 3, 2);
    return min & ~(is_disjoint | __builtin_shufflevector(is_disjoint, is_disjoint, 2, 3, 0, 1));
}

// Expands `octagon` to contain `other`. Returns true if that changed it.
static inline bool octagon_expand(screen_octagon *octagon, screen_octagon other) {
    const screen_octagon is_greater =
        (screen_octagon)((octagon_i16x8)other > (octagon_i16x8)*octagon);
    *octagon = (other & is_greater) | (*octagon & ~is_greater);
    return !octagon_is_zero(is_greater);
}

#endif
