// The hash functions of entity signatures.
#include "common/geometry/signature.h"

#include "common/base/random.h"

#include <string.h>

// An integer of this many bits is exact as a float, and has at most 7 digits in JSON.
constexpr int BITS_PER_COORDINATE = 22;

// -0 and +0 give the same bits, since a text file may not keep the sign.
static uint32_t get_canonical_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits << 1 == 0 ? 0 : bits;
}

// Each step is a bijection of `hash`. The shift lets high bits, such as a sign, affect low ones.
static inline uint64_t hash_point(uint64_t hash, const float point[3]) {
    hash ^= (uint64_t)get_canonical_bits(point[0]) << 32 | get_canonical_bits(point[1]);
    hash *= UINT64_C(0xBF58476D1CE4E5B9);
    hash ^= (hash >> 32) ^ get_canonical_bits(point[2]);
    hash *= UINT64_C(0x94D049BB133111EB);
    return hash ^ hash >> 32;
}

uint64_t vci_hash_triangles(const float *triangles, uint32_t triangle_count,
                            uint32_t opaque_count) {
    constexpr uint64_t OPAQUE_SEED = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t sum = 0;
    for (size_t i = 0; i < triangle_count; i++) {
        const float *vertices = triangles + 9 * i;
        const uint64_t seed = i < opaque_count ? OPAQUE_SEED : ~OPAQUE_SEED;
        sum += hash_point(hash_point(hash_point(seed, vertices), vertices + 3), vertices + 6);
    }
    return sum;
}

vc_box vci_compute_signature(uint64_t triangle_hash, const vc_box *local_bounds,
                             const float *transform) {
    static const float identity[16] = {[0] = 1, [5] = 1, [10] = 1, [15] = 1};
    if (transform == nullptr) transform = identity;
    uint64_t state = rng_next(&triangle_hash);
    state = hash_point(hash_point(state, local_bounds->min), local_bounds->max);
    for (size_t column = 0; column < 4; column++) state = hash_point(state, transform + 4 * column);
    vc_box signature;
    for (int axis = 0; axis < 3; axis++, state >>= BITS_PER_COORDINATE) {
        signature.min[axis] = SIGNATURE_MARKER;
        signature.max[axis] = (float)(state % (UINT64_C(1) << BITS_PER_COORDINATE));
    }
    return signature;
}
