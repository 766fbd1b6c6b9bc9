// The state that `bsp` and the BSP half of `portal` share: the Cells of the tree, and the leaves
// that each entity is in.
#ifndef COMMON_BSP_LEAF_INDEX_H
#define COMMON_BSP_LEAF_INDEX_H

#include "common/bsp/cell_tree.h"
#include "common/bsp/descent.h"
#include "common/geometry/aabb.h"

// An open leaf that lists an entity in vc_bsp.leaf_entities.
typedef struct leaf_reference {
    uint32_t leaf;
    uint32_t entry; // The index in vc_bsp.leaf_entities.
} leaf_reference;

// A leaf that an entity is in.
typedef struct leaf_overlap {
    uint32_t leaf;
    vc_box bounds; // Of the part of the entity that is in the leaf.
} leaf_overlap;

// Merges `bounds` into the overlap for `leaf` among the first `count`, or appends one, and returns
// the new count. `index_by_leaf` makes this a sparse set, so it needs no clearing.
static inline uint32_t add_leaf_overlap(leaf_overlap *overlaps, uint32_t count,
                                        uint32_t *index_by_leaf, uint32_t leaf,
                                        const vc_box *bounds) {
    if (index_by_leaf[leaf] < count && overlaps[index_by_leaf[leaf]].leaf == leaf) {
        aabb_expand(&overlaps[index_by_leaf[leaf]].bounds, bounds);
        return count;
    }
    index_by_leaf[leaf] = count;
    overlaps[count] = (leaf_overlap){leaf, *bounds};
    return count + 1;
}

// The entities that the tree was baked from; see baked_occluders.h.
typedef struct baked_occluder_set {
    uint64_t *members, *two_sided; // Bitsets by id, below leaf_index.listed_id_limit.
    // `count` ids. The first `suspect_count` may not block an observer that sees the default layer.
    uint32_t *ids;
    uint32_t count, suspect_count;
    uint32_t layers; // The union of their layer masks.
    bool is_dirty;   // One of them was edited after the last commit.
} baked_occluder_set;

// A scheme's struct starts with this one, so that the callbacks below apply to it directly.
typedef struct leaf_index {
    const vc_host *host;
    memory_arena arena; // For all that lives as long as the scheme.
    const vc_bsp *bsp;
    float margin; // The tree's tolerance, plus the rounding error of floats within its bounds.
    bsp_cell_tree cell_tree;
    uint32_array entity_cells; // By id.
    baked_occluder_set baked_occluders;

    // The inverse of the open leaves' lists: entity `id` has the references from
    // reference_offsets[id] up to reference_offsets[id + 1].
    uint32_t listed_id_limit; // Every id in vc_bsp.leaf_entities is below this.
    uint32_t *reference_offsets;
    leaf_reference *references;

    // The result of the last vci_locate_entity.
    leaf_overlap *overlaps;
    uint32_t overlap_count;
    // The entity is unlisted, and extends past the tree's bounds or overlaps too many leaves. It
    // has no overlaps, and only the frustum may cull it.
    bool is_everywhere;

    // The working memory of vci_locate_entity.
    uint32_t *overlap_index_by_leaf;
    descent_step *stack;
    aabb_fragment fragments[MAX_BATCH_FRAGMENT_COUNT];
} leaf_index;

// Returns true if the tree's lists name entity `id`, and still apply to it.
static inline bool is_listed_entity(const leaf_index *index, uint32_t id) {
    return id < index->listed_id_limit && index->host->world->flags[id] & VC_ENTITY_ORIGINAL &&
           index->reference_offsets[id] < index->reference_offsets[id + 1];
}

// Allocates a zeroed scheme of `scheme_size` bytes in `*scheme`, and builds the leaf_index at its
// start. Unless `*scheme` is null, the caller must destroy it, also after a failure.
vc_status vci_create_leaf_index(const vc_host *host, size_t scheme_size, void **scheme);
// Frees the index, and the scheme that starts with it.
void vci_destroy_leaf_index(leaf_index *index);

// Grows `entity_cells` to the Stage's id limit. Returns false if allocation fails.
[[nodiscard]] bool vci_reserve_entity_cells(leaf_index *index);

// Finds the open leaves that entity ids[position] is in, and returns the lowest Cell that contains
// them all. It works ahead in batches, so call it for each position from 0 to `count` - 1 in order.
uint32_t vci_locate_entity(leaf_index *index, const uint32_t *ids, uint32_t count,
                           uint32_t position);

// The callbacks `cell_limit`, `cell` and `accepts` of vc_plugin.
uint32_t vci_get_bsp_cell_limit(const void *scheme);
bool vci_get_bsp_cell_info(const void *scheme, uint32_t cell, vc_cell *info);
bool vci_bsp_cell_accepts(const void *scheme, uint32_t cell, uint32_t id);

// A leaf's flags in one query. An entity may be visible if the union of its leaves' flags contains
// LEAF_VISIBLE_FLAGS.
constexpr uint32_t LEAF_IN_VIEW = 1;        // The PVS or the portals expose it.
constexpr uint32_t LEAF_AREA_REACHABLE = 2; // No closed door disconnects its area.
constexpr uint32_t LEAF_UNCLIPPED = 4;      // The scheme keeps all of its entities alike.
constexpr uint32_t LEAF_VISIBLE_FLAGS = LEAF_IN_VIEW | LEAF_AREA_REACHABLE;
typedef uint32_t leaf_flags_fn(const void *scheme, const vc_pass *pass, uint32_t leaf);

// Returns the visibility of `cell`, from the flags of the leaves below it.
vc_verdict vci_classify_bsp_cell(const leaf_index *index, const vc_pass *pass,
                                 leaf_flags_fn *get_leaf_flags, uint32_t cell);

#endif
