// Entity signatures: hashes of the geometry that a BSP tree was built from, by which a Stage
// detects that an id names another entity. viscell/bsp.h describes how a tree stores them.
//
// Signatures are stored in level files, so a change to the hash is a change of file format.
#ifndef COMMON_GEOMETRY_SIGNATURE_H
#define COMMON_GEOMETRY_SIGNATURE_H

#include <viscell/bsp.h>

// Each coordinate of a signature's `min`. It is far below any coordinate of a real level.
constexpr float SIGNATURE_MARKER = -0x1.564342p+120F;

// Hashes `triangle_count` triangles, of which the first `opaque_count` are opaque. The order within
// each of the two groups has no effect. The hash of no triangles is 0.
uint64_t vci_hash_triangles(const float *triangles, uint32_t triangle_count, uint32_t opaque_count);

// Returns an entity's signature, encoded as a box. `triangle_hash` is from vci_hash_triangles, and
// `transform` is nullptr for the identity.
vc_box vci_compute_signature(uint64_t triangle_hash, const vc_box *local_bounds,
                             const float *transform);

// Returns true if entry `index` of bsp->leaf_entities carries a signature instead of bounds.
static inline bool is_signature_entry(const vc_bsp *bsp, uint32_t index) {
    if (bsp->leaf_entity_parts == nullptr) return false;
    const float *min = bsp->leaf_entity_parts[index].min;
    return min[0] == SIGNATURE_MARKER && min[1] == SIGNATURE_MARKER && min[2] == SIGNATURE_MARKER;
}

#endif
