// Assigns entities to the leaves of a BSP tree, by the tree's own lists or by their bounds, and
// implements the Cell callbacks on that assignment.
#include "common/bsp/leaf_index.h"

#include "common/base/invariant.h"
#include "common/bsp/baked_occluders.h"
#include "common/bsp/traversal.h"

// An unlisted entity in more leaves than this would cost more to move than to draw.
constexpr uint32_t MAX_OVERLAP_COUNT = 1024;

// Bounds the recursion of may_overlap_transparent_solid.
constexpr uint32_t MAX_SPLIT_COUNT = 64;

// A bound on the error of a plane distance in floats, relative to the largest coordinate.
constexpr float PLANE_RELATIVE_ERROR = 8 * FLT_EPSILON;

// Turns each open leaf's list of ids into each id's list of leaves, by a counting sort.
static bool invert_leaf_lists(leaf_index *index) {
    const vc_bsp *bsp = index->bsp;
    for (uint32_t i = 0; i < bsp->leaf_entity_count; i++)
        if (bsp->leaf_entities[i] >= index->listed_id_limit)
            index->listed_id_limit = bsp->leaf_entities[i] + 1;
    const uint32_t id_limit = index->listed_id_limit;
    uint32_t *offsets = vci_arena_allocate(&index->arena, (size_t)id_limit + 1, sizeof *offsets);
    if (offsets == nullptr) return false;
    for (const vc_bsp_leaf *leaf = bsp->leaves; leaf < bsp->leaves + bsp->leaf_count; leaf++)
        for (uint32_t i = 0; leaf->cluster >= 0 && i < leaf->entity_count; i++)
            offsets[bsp->leaf_entities[leaf->first_entity + i]]++;
    for (uint32_t id = 0; id < id_limit; id++) offsets[id + 1] += offsets[id];
    index->reference_offsets = offsets;
    index->references =
        vci_arena_allocate(&index->arena, offsets[id_limit], sizeof *index->references);
    if (index->references == nullptr) return false;
    for (uint32_t leaf = 0; leaf < bsp->leaf_count; leaf++) {
        if (bsp->leaves[leaf].cluster < 0) continue;
        for (uint32_t i = 0; i < bsp->leaves[leaf].entity_count; i++) {
            const uint32_t entry = bsp->leaves[leaf].first_entity + i;
            index->references[--offsets[bsp->leaf_entities[entry]]] = (leaf_reference){leaf, entry};
        }
    }
    ASSERT_INVARIANT(offsets[0] == 0);
    return true;
}

vc_status vci_create_leaf_index(const vc_host *host, size_t scheme_size, void **scheme) {
    // Without data, the tree is one open leaf with no PVS.
    static const vc_bsp_leaf default_leaf = {.area = -1};
    static const vc_bsp default_bsp = {
        .leaves = &default_leaf, .leaf_count = 1, .cluster_count = 1};
    const vc_bsp *bsp = host->data(host, VC_DATA_BSP);
    if (bsp == nullptr) bsp = &default_bsp;
    const vc_allocator allocator = vci_make_host_allocator(host);
    leaf_index *index = *scheme = vci_allocate(&allocator, 1, scheme_size);
    if (index == nullptr) return VC_ERROR_MEMORY;
    index->host = host;
    index->arena.allocator = allocator;
    index->bsp = bsp;
    index->margin = bsp->tolerance + PLANE_RELATIVE_ERROR * aabb_max_abs_coordinate(&bsp->bounds);
    memory_arena *arena = &index->arena;
    if (!vci_build_bsp_cell_tree(&index->cell_tree, bsp, index->margin, arena) ||
        !invert_leaf_lists(index) || !vci_find_baked_occluders(index))
        return VC_ERROR_MEMORY;
    index->overlaps = vci_arena_allocate(arena, bsp->leaf_count, sizeof *index->overlaps);
    index->overlap_index_by_leaf = vci_arena_allocate(arena, bsp->leaf_count, sizeof(uint32_t));
    index->stack =
        vci_arena_allocate(arena, (size_t)index->cell_tree.bsp_depth + 1, sizeof *index->stack);
    return arena->failed ? VC_ERROR_MEMORY : VC_OK;
}

void vci_destroy_leaf_index(leaf_index *index) {
    const vc_allocator allocator = index->arena.allocator;
    ARRAY_FREE(&allocator, index->entity_cells);
    vci_arena_free(&index->arena);
    vci_free(&allocator, index);
}

bool vci_reserve_entity_cells(leaf_index *index) {
    return ARRAY_RESERVE(&index->arena.allocator, index->entity_cells,
                         index->host->world->id_limit);
}

// Returns false once the entity is in too many leaves.
static bool record_overlap(void *user, uint32_t leaf, const vc_box *bounds) {
    leaf_index *index = user;
    index->overlap_count = add_leaf_overlap(index->overlaps, index->overlap_count,
                                            index->overlap_index_by_leaf, leaf, bounds);
    return index->overlap_count <= MAX_OVERLAP_COUNT;
}

// A list may name a leaf that the entity is only near. So the leaf's bounds are clamped to the
// entity's, which unlike their intersection is never empty.
static void record_listed_overlaps(leaf_index *index, uint32_t id, bool is_in_bounds) {
    const vc_box *box = &index->host->world->boxes[id];
    const vc_box *entry_bounds = index->bsp->leaf_entity_parts;
    const bsp_cell_tree *tree = &index->cell_tree;
    for (uint32_t i = index->reference_offsets[id]; i < index->reference_offsets[id + 1]; i++) {
        const leaf_reference reference = index->references[i];
        const vc_box *limit = entry_bounds != nullptr
                                  ? &entry_bounds[reference.entry]
                                  : &tree->cells[tree->cell_by_leaf[reference.leaf]].bounds;
        vc_box bounds = *box;
        for (int axis = 0; is_in_bounds && axis < 3; axis++) {
            const float min = box->min[axis], max = box->max[axis];
            bounds.min[axis] = min_float(max_float(limit->min[axis], min), max);
            bounds.max[axis] = min_float(max_float(limit->max[axis], min), max);
        }
        record_overlap(index, reference.leaf, &bounds);
    }
}

// Splits the bounds of the first DESCENT_BATCH_SIZE of `ids` into `index->fragments`.
static void descend_next_batch(leaf_index *index, const uint32_t *ids, uint32_t count) {
    if (count > DESCENT_BATCH_SIZE) count = DESCENT_BATCH_SIZE;
    for (uint32_t i = 0; i < count; i++) {
        const vc_box *box = &index->host->world->boxes[ids[i]];
        const bool descends =
            !is_listed_entity(index, ids[i]) && aabb_contains(&index->bsp->bounds, box);
        index->fragments[i].step = (descent_step){descends ? get_bsp_root(index->bsp) : ~0, *box};
    }
    vci_descend_batch(index->bsp, index->margin, index->fragments, count);
}

// Records the list of fragments that starts at `fragment`. Returns false if they are in too many
// leaves.
static bool record_fragment_overlaps(leaf_index *index, uint32_t fragment) {
    const bsp_descent descent = {index->bsp, index->margin, index->stack, record_overlap, index};
    do {
        const descent_step *step = &index->fragments[fragment].step;
        if (step->child >= 0) {
            if (!vci_descend_aabb(&descent, step->child, &step->box)) return false;
        } else if (index->bsp->leaves[~step->child].cluster >= 0) {
            if (!record_overlap(index, (uint32_t)~step->child, &step->box)) return false;
        }
        fragment = index->fragments[fragment].next;
    } while (fragment != 0);
    return true;
}

// Returns true if `box` may overlap a see-through solid leaf below `child`. That includes a descent
// that needs more than `max_split_count` nested splits.
static bool may_overlap_transparent_solid(const leaf_index *index, int32_t child, const vc_box *box,
                                          uint32_t max_split_count) {
    const vc_bsp *bsp = index->bsp;
    while ((child = find_straddled_node(bsp, child, box, index->margin)) >= 0) {
        const int32_t *children = bsp->nodes[child].children;
        if (max_split_count == 0 ||
            may_overlap_transparent_solid(index, children[0], box, max_split_count - 1))
            return true;
        child = children[1];
    }
    return bsp->leaves[~child].cluster < 0 && !is_opaque_leaf(&bsp->leaves[~child]);
}

// Returns the lowest common ancestor of the Cells of the overlaps, or the root if there are none.
static uint32_t find_enclosing_cell(const leaf_index *index) {
    const bsp_cell_tree *tree = &index->cell_tree;
    uint32_t min_cell = index->overlap_count > 0 ? VC_NONE : VC_ROOT, max_cell = 0;
    for (uint32_t i = 0; i < index->overlap_count; i++) {
        const uint32_t cell = tree->cell_by_leaf[index->overlaps[i].leaf];
        min_cell = cell < min_cell ? cell : min_cell;
        max_cell = cell > max_cell ? cell : max_cell;
    }
    uint32_t ancestor = min_cell;
    while (tree->cells[ancestor].subtree_end <= max_cell) ancestor = tree->cells[ancestor].parent;
    return ancestor;
}

uint32_t vci_locate_entity(leaf_index *index, const uint32_t *ids, uint32_t count,
                           uint32_t position) {
    const uint32_t batch_position = position % DESCENT_BATCH_SIZE, id = ids[position];
    if (batch_position == 0) descend_next_batch(index, ids + position, count - position);
    const bool is_in_bounds = aabb_contains(&index->bsp->bounds, &index->host->world->boxes[id]);
    index->overlap_count = 0;
    index->is_everywhere = false;
    if (is_listed_entity(index, id)) record_listed_overlaps(index, id, is_in_bounds);
    else index->is_everywhere = !is_in_bounds || !record_fragment_overlaps(index, batch_position);
    // An entity that is wholly in solid is in no leaf, but may be visible if that solid is
    // see-through.
    // The exception is a map's own surface that no leaf lists, which the game never draws.
    const bool is_map_surface =
        id < index->listed_id_limit && index->host->world->flags[id] & VC_ENTITY_ORIGINAL;
    if (index->overlap_count == 0 && !index->is_everywhere && !is_map_surface &&
        index->bsp->leaf_count > index->bsp->node_count + 1)
        index->is_everywhere = may_overlap_transparent_solid(
            index, get_bsp_root(index->bsp), &index->host->world->boxes[id], MAX_SPLIT_COUNT);
    if (index->is_everywhere) index->overlap_count = 0;
    return index->entity_cells.items[id] = find_enclosing_cell(index);
}

uint32_t vci_get_bsp_cell_limit(const void *scheme) {
    const leaf_index *index = scheme;
    return index->cell_tree.cell_count;
}

bool vci_get_bsp_cell_info(const void *scheme, uint32_t cell, vc_cell *info) {
    const leaf_index *index = scheme;
    const bsp_cell *source = &index->cell_tree.cells[cell];
    *info = (vc_cell){.parent = source->parent, .has_bounds = true, .bounds = source->bounds};
    return true;
}

bool vci_bsp_cell_accepts(const void *scheme, uint32_t cell, uint32_t id) {
    const leaf_index *index = scheme;
    const uint32_t entity_cell = index->entity_cells.items[id];
    return cell <= entity_cell && entity_cell < index->cell_tree.cells[cell].subtree_end;
}

vc_verdict vci_classify_bsp_cell(const leaf_index *index, const vc_pass *pass,
                                 leaf_flags_fn *get_leaf_flags, uint32_t cell) {
    // The root also contains the entities that are everywhere, and those that are wholly in solid.
    if (cell == VC_ROOT) return VC_PARTLY_VISIBLE;
    constexpr uint32_t ALL_FLAGS = LEAF_VISIBLE_FLAGS | LEAF_UNCLIPPED;
    const bsp_cell *cells = index->cell_tree.cells;
    uint32_t flag_union = 0, flag_intersection = ALL_FLAGS;
    for (uint32_t i = cell; i < cells[cell].subtree_end; i++) {
        if (cells[i].leaf == VC_NONE) continue;
        const uint32_t flags = get_leaf_flags(index, pass, cells[i].leaf);
        flag_union |= flags;
        flag_intersection &= flags;
        if ((flag_union & LEAF_VISIBLE_FLAGS) == LEAF_VISIBLE_FLAGS &&
            flag_intersection != ALL_FLAGS)
            return VC_PARTLY_VISIBLE;
    }
    return flag_intersection == ALL_FLAGS ? VC_FULLY_VISIBLE : VC_INVISIBLE;
}
