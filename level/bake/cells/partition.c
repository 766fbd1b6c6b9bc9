// Builds the space partition. The top of the tree is built serially, and the subtrees below it in
// parallel. The division into subtrees does not depend on the thread count, so neither does the
// tree.
#include "level/bake/cells/partition.h"

#include "common/base/invariant.h"
#include "common/geometry/aabb.h"
#include "level/bake/cells/fragments.h"

#include <stdlib.h>
#include <string.h>

// A region becomes a subtree once it has at most this many fragments, plus 1/SUBTREE_DIVISOR of the
// occluder count.
constexpr uint32_t MIN_SUBTREE_FRAGMENT_COUNT = 256;
constexpr uint32_t SUBTREE_DIVISOR = 64;

// Triangles that all intersect make a cubic number of leaves, so the node count has a budget. The
// two sides of a plane divide it in proportion to their fragments. Past the budget or the depth
// limit, the remaining occluders of a region block nothing.
constexpr uint32_t BASE_NODE_BUDGET = 1 << 18;
constexpr uint32_t NODE_BUDGET_PER_OCCLUDER = 24;
constexpr uint32_t MAX_TREE_DEPTH = 250;

// Relative to the largest coordinate: a few hundred roundings of a double.
constexpr double RELATIVE_PRECISION = 0x1p-44;

// A convex region that is not yet a node or a leaf. `parent` is as in partition_node.
typedef struct pending_region {
    region_fragments fragments;
    uint32_t parent, depth;
    double node_budget;
} pending_region;

// A part of the tree that one thread builds. Its nodes are indexed from 0, and all its leaves are
// -1.
typedef struct partition_subtree {
    fragment_splitter splitter;
    DYNAMIC_ARRAY(pending_region) pending;
    DYNAMIC_ARRAY(partition_node) nodes;
    uint32_t parent; // As in partition_node, within the top subtree.
} partition_subtree;

typedef struct partition_builder {
    bake_context *context;
    partition_subtree top;
    DYNAMIC_ARRAY(partition_subtree) subtrees;
    uint32_t max_subtree_fragment_count;
} partition_builder;

static void free_region_fragments(const bake_context *context, region_fragments *fragments) {
    for (int role = 0; role < FRAGMENT_ROLE_COUNT; role++)
        ARRAY_FREE(context->allocator, fragments->by_role[role]);
}

static partition_subtree make_subtree(const bake_context *context, const bake_occluders *occluders,
                                      uint32_t parent) {
    memory_arena arena = {.allocator = *context->allocator};
    return (partition_subtree){
        .splitter = {.occluders = occluders, .region_arena = arena, .node_arena = arena},
        .parent = parent};
}

// Frees all but the nodes and their on-plane fragments.
static void free_subtree_scratch(const bake_context *context, partition_subtree *subtree) {
    for (uint32_t i = 0; i < subtree->pending.count; i++)
        free_region_fragments(context, &subtree->pending.items[i].fragments);
    ARRAY_FREE(context->allocator, subtree->pending);
    ARRAY_FREE(context->allocator, subtree->splitter.on_plane);
    vci_arena_free(&subtree->splitter.region_arena);
}

// Replaces the last pending region with its two sides, the front last.
static bool split_last_region(const bake_context *context, partition_subtree *subtree,
                              const split_choice *choice) {
    if (!ARRAY_RESERVE(context->allocator, subtree->pending, subtree->pending.count + 1) ||
        !ARRAY_RESERVE(context->allocator, subtree->nodes, subtree->nodes.count + 1))
        return false;
    pending_region whole = subtree->pending.items[--subtree->pending.count];
    uint32_t node_index = subtree->nodes.count++;
    partition_node *node = &subtree->nodes.items[node_index];
    *node = (partition_node){.children = {-1, -1}, .parent = whole.parent};
    if (whole.parent != VC_NONE)
        subtree->nodes.items[whole.parent / 2].children[whole.parent % 2] = (int32_t)node_index;
    region_fragments sides[2] = {};
    bool ok = vci_split_fragments(&subtree->splitter, &whole.fragments, choice, sides, node);
    free_region_fragments(context, &whole.fragments);
    double weights[2] = {sides[0].by_role[FRAGMENT_INTERIOR].count + 1.0,
                         sides[1].by_role[FRAGMENT_INTERIOR].count + 1.0};
    for (uint32_t side = 2; side--;)
        subtree->pending.items[subtree->pending.count++] =
            (pending_region){sides[side], 2 * node_index + side, whole.depth + 1,
                             (whole.node_budget - 1) * weights[side] / (weights[0] + weights[1])};
    return ok;
}

static bool process_last_region(const bake_context *context, partition_subtree *subtree) {
    pending_region *last = &subtree->pending.items[subtree->pending.count - 1];
    split_choice choice;
    uint32_t interior_count = last->fragments.by_role[FRAGMENT_INTERIOR].count;
    if (last->depth < MAX_TREE_DEPTH && last->node_budget > interior_count &&
        vci_choose_split_plane(subtree->splitter.occluders, last->fragments.by_role, &choice))
        return split_last_region(context, subtree, &choice);
    free_region_fragments(context, &last->fragments);
    subtree->pending.count--;
    return true;
}

static bool build_subtree(void *argument, uint32_t index) {
    partition_builder *builder = argument;
    partition_subtree *subtree = &builder->subtrees.items[index];
    bool ok = true;
    while (ok && subtree->pending.count)
        ok = !builder->context->cancelled && process_last_region(builder->context, subtree);
    free_subtree_scratch(builder->context, subtree);
    return ok;
}

static bool defer_to_subtree(partition_builder *builder) {
    pending_region last = builder->top.pending.items[builder->top.pending.count - 1];
    partition_subtree subtree =
        make_subtree(builder->context, builder->top.splitter.occluders, last.parent);
    last.parent = VC_NONE;
    if (!ARRAY_RESERVE(builder->context->allocator, builder->subtrees,
                       builder->subtrees.count + 1) ||
        !ARRAY_PUSH(builder->context->allocator, subtree.pending, last))
        return false;
    builder->subtrees.items[builder->subtrees.count++] = subtree;
    builder->top.pending.count--;
    return true;
}

static int compare_by_group(const void *left, const void *right) {
    const occluder_triangle *a = (*(const triangle_fragment *const *)left)->occluder;
    const occluder_triangle *b = (*(const triangle_fragment *const *)right)->occluder;
    return a->group_index != b->group_index ? THREE_WAY_COMPARE(a->group_index, b->group_index)
                                            : THREE_WAY_COMPARE(a, b);
}

// The tree extends well past the occluders, for an eye outside them. Its first six planes separate
// that outer space, so that the leaves at the boundary of the level are no larger than the others.
static bool create_root_nodes(partition_builder *builder, const bake_occluders *occluders,
                              space_partition *partition) {
    partition_subtree *top = &builder->top;
    pending_region root = {.parent = VC_NONE,
                           .node_budget = BASE_NODE_BUDGET + (double)NODE_BUDGET_PER_OCCLUDER *
                                                                 occluders->triangles.count};
    if (!ARRAY_PUSH(builder->context->allocator, top->pending, root)) return false;
    fragment_list *root_fragments = &top->pending.items[0].fragments.by_role[FRAGMENT_INTERIOR];
    for (uint32_t i = 0; i < occluders->triangles.count; i++) {
        const triangle_fragment *fragment =
            vci_create_whole_fragment(&top->splitter, &occluders->triangles.items[i]);
        if (!fragment || !ARRAY_PUSH(builder->context->allocator, *root_fragments, fragment))
            return false;
    }
    qsort(root_fragments->items, root_fragments->count, sizeof *root_fragments->items,
          compare_by_group);

    float max_half_extent = 0;
    for (int k = 0; k < 3; k++)
        max_half_extent = max_float(max_half_extent, aabb_half_extent(&occluders->bounds, k));
    for (int face = 0; face < 6; face++) {
        int axis = face / 2;
        float outward = face % 2 ? 1 : -1;
        float boundary = face % 2 ? occluders->bounds.max[axis] : occluders->bounds.min[axis];
        split_choice choice = {.splitter.plane[3] =
                                   (double)(outward * boundary) + max_half_extent / 16};
        choice.splitter.plane[axis] = -outward;
        if (!split_last_region(builder->context, top, &choice)) return false;
    }
    partition->bounds = occluders->padded_bounds;
    partition->size = aabb_max_abs_coordinate(&occluders->padded_bounds);
    partition->precision = partition->size * RELATIVE_PRECISION;
    return true;
}

static bool build_top(partition_builder *builder) {
    for (partition_subtree *top = &builder->top; top->pending.count;) {
        const pending_region *last = &top->pending.items[top->pending.count - 1];
        bool is_small =
            last->fragments.by_role[FRAGMENT_INTERIOR].count <= builder->max_subtree_fragment_count;
        if (is_small ? !defer_to_subtree(builder)
                     : !process_last_region(builder->context, top) ||
                           !vci_bake_report_progress(builder->context, 0))
            return false;
    }
    return true;
}

// Moves the nodes and on-plane fragments of `subtree` to `partition`.
static bool append_subtree(const bake_context *context, partition_subtree *subtree,
                           space_partition *partition) {
    uint32_t first_node = partition->nodes.count;
    if (first_node + subtree->nodes.count > INT32_MAX / 2 ||
        !ARRAY_RESERVE(context->allocator, partition->nodes, first_node + subtree->nodes.count) ||
        !ARRAY_PUSH(context->allocator, partition->arenas, subtree->splitter.node_arena))
        return false;
    subtree->splitter.node_arena = (memory_arena){};
    for (uint32_t i = 0; i < subtree->nodes.count; i++) {
        partition_node node = subtree->nodes.items[i];
        for (uint32_t k = 0; k < node.fragment_count; k++)
            partition->max_margin = fmax(partition->max_margin, node.fragments[k].margin);
        node.parent = i ? node.parent + 2 * first_node : subtree->parent;
        if (node.parent != VC_NONE)
            partition->nodes.items[node.parent / 2].children[node.parent % 2] =
                (int32_t)(first_node + i);
        partition->nodes.items[partition->nodes.count++] = node;
    }
    return true;
}

// Returns true if each child is a leaf below leaf_count, or a later node that links to its parent.
static bool is_partition_valid(const space_partition *partition) {
    const partition_node *nodes = partition->nodes.items;
    for (uint32_t link = 0; link < 2 * partition->nodes.count; link++) {
        const int32_t child = nodes[link / 2].children[link % 2];
        if (child < 0) {
            if ((uint32_t)~child >= partition->leaf_count) return false;
        } else if ((uint32_t)child <= link / 2 || (uint32_t)child >= partition->nodes.count ||
                   nodes[child].parent != link) {
            return false;
        }
    }
    return true;
}

bool vci_build_partition(bake_context *context, const bake_occluders *occluders,
                         space_partition *partition) {
    *partition = (space_partition){.leaf_count = 1};
    if (!occluders->triangles.count) return true;
    partition_builder builder = {.context = context,
                                 .top = make_subtree(context, occluders, VC_NONE),
                                 .max_subtree_fragment_count =
                                     MIN_SUBTREE_FRAGMENT_COUNT +
                                     occluders->triangles.count / SUBTREE_DIVISOR};
    bool ok = create_root_nodes(&builder, occluders, partition) && build_top(&builder) &&
              vci_bake_run_parallel(context, build_subtree, &builder, builder.subtrees.count);
    for (uint32_t i = 0; i <= builder.subtrees.count; i++) {
        partition_subtree *subtree = i ? &builder.subtrees.items[i - 1] : &builder.top;
        ok = ok && append_subtree(context, subtree, partition);
        free_subtree_scratch(context, subtree);
        vci_arena_free(&subtree->splitter.node_arena);
        ARRAY_FREE(context->allocator, subtree->nodes);
    }
    ARRAY_FREE(context->allocator, builder.subtrees);

    partition->uncollapsed_nodes = partition->nodes.items;
    partition->leaf_count = 0;
    for (uint32_t i = 0; i < 2 * partition->nodes.count; i++) {
        int32_t *child = &partition->nodes.items[i / 2].children[i % 2];
        if (*child < 0) *child = ~(int32_t)partition->leaf_count++;
    }
    ASSERT_INVARIANT(!ok || is_partition_valid(partition));
    return ok;
}

void vci_free_partition(bake_context *context, space_partition *partition) {
    for (uint32_t i = 0; i < partition->arenas.count; i++)
        vci_arena_free(&partition->arenas.items[i]);
    ARRAY_FREE(context->allocator, partition->arenas);
    if (partition->uncollapsed_nodes != partition->nodes.items)
        vci_free(context->allocator, partition->uncollapsed_nodes);
    ARRAY_FREE(context->allocator, partition->nodes);
}

bool vci_collapse_partition(bake_context *context, space_partition *partition,
                            const uint32_t *cells, uint32_t cell_count) {
    uint32_t count = partition->nodes.count, kept_count = 0;
    if (!count) return true;
    partition_node *nodes = vci_allocate(context->allocator, count, sizeof *nodes);
    if (!nodes) return false;
    partition->nodes.items = memcpy(nodes, partition->uncollapsed_nodes, count * sizeof *nodes);
    partition->nodes.capacity = count;
    int32_t *replacements = vci_allocate(context->allocator, count, sizeof *replacements);
    if (!replacements) return false;
    for (uint32_t i = count; i--;) {
        int32_t *children = nodes[i].children;
        for (int side = 0; side < 2; side++)
            children[side] = children[side] < 0 ? ~(int32_t)cells[~children[side]]
                                                : replacements[children[side]];
        replacements[i] = children[0] == children[1] ? children[0] : (int32_t)i;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (replacements[i] < 0) continue;
        replacements[i] = (int32_t)kept_count;
        partition_node *node = &nodes[kept_count++];
        *node = nodes[i];
        if (node->parent == VC_NONE) continue;
        node->parent = 2 * (uint32_t)replacements[node->parent / 2] + node->parent % 2;
        nodes[node->parent / 2].children[node->parent % 2] = replacements[i];
    }
    partition->nodes.count = kept_count;
    partition->leaf_count = cell_count;
    vci_free(context->allocator, replacements);
    ASSERT_INVARIANT(is_partition_valid(partition));
    return true;
}
