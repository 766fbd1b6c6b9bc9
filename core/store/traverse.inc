// The traversal of a store's Cells; a part of kernels.inc.
//
// It runs in phases, each a loop over a list that the previous phase filled: Cells, then groups of
// 16 blocks, then blocks, partitioned by how many tests they need. The loops have few branches to
// mispredict, and their loads are independent, so cache misses overlap.

// The bits of a test mask that select tests of the volume.
constexpr uint32_t VOLUME_TESTS = TEST_PLUGIN_VISIBILITY - 1;
// Up to this many blocks, testing each is faster than testing level 1 first.
constexpr uint32_t MAX_LINEAR_BLOCK_COUNT = SIMD_WIDTH / 2;
// A tree with more entities exceeds 1 MB, a typical L2 cache, and is traversed with prefetches.
constexpr uint32_t PREFETCH_ENTITY_THRESHOLD = 40'000;
constexpr uint32_t MAX_BATCH_GROUP_COUNT = 48;
// visit_cells recurses only when its stack is full, so a deep tree uses little of the call stack.
constexpr uint32_t CELL_STACK_CAPACITY = 256;

// A block entry packs, from the lowest bit up: the block's test mask, its index in its group, and
// the group's index in the batch.
constexpr uint32_t ENTRY_BLOCK_SHIFT = VC_MAX_PLANES + 1;
constexpr uint32_t ENTRY_GROUP_SHIFT = ENTRY_BLOCK_SHIFT + 4;

// The 16 blocks that one level-1 block bounds.
typedef struct block_group {
    const vc_block *level1_block, *blocks;
    const uint32_t *ids;
    uint32_t tests;                // The mask of the tests that they have yet to pass.
    uint32_t remaining_slot_count; // From the group's first slot to the end of the BVH.
} block_group;

// Groups that wait to be culled together.
typedef struct group_batch {
    const vc_volume *volume;
    uint32_t *out; // Where the next visible id goes.
    uint32_t group_count;
    bool should_prefetch;
    block_group groups[MAX_BATCH_GROUP_COUNT];
} group_batch;

typedef struct block_reference {
    const vc_block *block;
    const uint32_t *ids;
} block_reference;

SIMD_INLINE block_reference decode_entry(const group_batch *batch, uint32_t entry) {
    const block_group *group = &batch->groups[entry >> ENTRY_GROUP_SHIFT];
    uint32_t block_index = entry >> ENTRY_BLOCK_SHIFT & (VC_LANES - 1);
    return (block_reference){group->blocks + block_index, group->ids + block_index * VC_LANES};
}

SIMD_INLINE void prefetch_block(const vc_block *block) {
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        __builtin_prefetch(block->min[axis]);
        __builtin_prefetch(block->max[axis]);
    }
}

// Culls the groups of `batch`, writes the visible ids, and empties it. Level 1 partitions the
// blocks into three lists of entries: `inside` needs no test, `one_plane` a single plane, and
// `general` several planes or the sphere.
static void flush_batch(group_batch *batch) {
    constexpr uint32_t MAX_ENTRY_COUNT = (MAX_BATCH_GROUP_COUNT + 1) * VC_LANES;
    const vc_volume *volume = batch->volume;
    uint32_t inside[MAX_ENTRY_COUNT], one_plane[MAX_ENTRY_COUNT], general[MAX_ENTRY_COUNT],
        *out = batch->out;
    uint32_t *inside_end = inside, *one_plane_end = one_plane, *general_end = general;
    for (uint32_t group_index = 0; group_index < batch->group_count; group_index++) {
        const block_group *group = &batch->groups[group_index];
        vi straddled_tests[VECTORS_PER_BLOCK];
        uint32_t active_mask =
            block_mask_below(count_blocks(group->remaining_slot_count)) &
            ~classify_block(volume, group->tests, group->level1_block, straddled_tests);
        FOR_EACH_VECTOR (first_lane) {
            vi tests = straddled_tests[first_lane / SIMD_WIDTH];
            vi entries =
                tests | (vi_lane_indices() + (int32_t)(group_index * VC_LANES + first_lane))
                            << ENTRY_BLOCK_SHIFT;
            uint32_t vector_mask = active_mask >> first_lane & SIMD_FULL_MASK,
                     no_test_mask = vi_sign_mask(tests - 1);
            uint32_t general_mask = vi_sign_mask(-(tests & ((tests - 1) | VOLUME_TEST_SPHERE)));
            inside_end += vi_compress(inside_end, entries, vector_mask & no_test_mask);
            one_plane_end +=
                vi_compress(one_plane_end, entries, vector_mask & ~no_test_mask & ~general_mask);
            general_end += vi_compress(general_end, entries, vector_mask & general_mask);
        }
    }
    for (const uint32_t *entry = inside; batch->should_prefetch && entry < inside_end; entry++) {
        __builtin_prefetch(decode_entry(batch, *entry).ids);
        __builtin_prefetch(out + (entry - inside) * VC_LANES, 1);
    }
    for (const uint32_t *entry = one_plane; batch->should_prefetch && entry < one_plane_end;
         entry++) {
        block_reference item = decode_entry(batch, *entry);
        simd_plane splatted_plane = splat_plane(volume->planes[__builtin_ctz(*entry)]);
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++)
            __builtin_prefetch((const float *)item.block + splatted_plane.rows[axis]);
        __builtin_prefetch(item.ids);
    }
    for (const uint32_t *entry = general; batch->should_prefetch && entry < general_end; entry++) {
        prefetch_block(decode_entry(batch, *entry).block);
        __builtin_prefetch(decode_entry(batch, *entry).ids);
    }
    for (const uint32_t *entry = inside; entry < inside_end; entry++)
        out = store_occupied_ids(out, decode_entry(batch, *entry).ids);
    for (const uint32_t *entry = one_plane; entry < one_plane_end; entry++) {
        block_reference item = decode_entry(batch, *entry);
        simd_plane splatted_plane = splat_plane(volume->planes[__builtin_ctz(*entry)]);
        out = store_selected_ids(out, item.ids,
                                 get_occupied_mask(item.ids) &
                                     ~get_behind_mask(&splatted_plane, item.block));
    }
    for (const uint32_t *entry = general; entry < general_end; entry++) {
        block_reference item = decode_entry(batch, *entry);
        out = store_selected_ids(out, item.ids,
                                 get_occupied_mask(item.ids) &
                                     ~get_culled_mask(volume, *entry & VOLUME_TESTS, item.block));
    }
    batch->out = out;
    batch->group_count = 0;
}

// Returns the mask of the groups under level-2 block `level2_index` that are in use and not culled.
SIMD_INLINE uint32_t cull_level2_block(const vc_volume *volume, uint32_t tests,
                                       const packed_bvh *bvh, uint32_t level2_index) {
    uint32_t active_mask = block_mask_below(
        (bvh->slot_count - level2_index * BVH_LEVEL2_SLOT_COUNT + BVH_LEVEL1_SLOT_COUNT - 1) /
        BVH_LEVEL1_SLOT_COUNT);
    return bvh->level2_block_count
               ? active_mask &
                     ~get_culled_mask(volume, tests, packed_bvh_get_level2(bvh) + level2_index)
               : active_mask;
}

// Writes the visible ids of `bvh` at once if it is small or needs no test. Otherwise adds its
// groups to `batch`.
SIMD_INLINE void add_entities(group_batch *batch, uint32_t tests, const packed_bvh *bvh) {
    const uint32_t *ids = packed_bvh_get_ids(bvh), count = bvh->slot_count;
    uint32_t *out = batch->out;
    if (!tests && bvh->free_slot_count) {
        for (uint32_t i = 0; i < count; i += VC_LANES) out = store_occupied_ids(out, ids + i);
        batch->out = out;
    } else if (!tests) {
        for (uint32_t i = 0; i < count; i += SIMD_WIDTH) vi_store(out + i, vi_load(ids + i));
        batch->out = out + count;
    } else if (count <= MAX_LINEAR_BLOCK_COUNT * VC_LANES) {
        uint32_t culled_mask[MAX_LINEAR_BLOCK_COUNT], block_count = count_blocks(count);
        for (uint32_t i = 0; i < block_count; i++)
            culled_mask[i] =
                get_culled_mask(batch->volume, tests & VOLUME_TEST_SPHERE, bvh->blocks + i) |
                ~get_occupied_mask(ids + i * VC_LANES);
        FOR_EACH_BIT (plane, tests & (VOLUME_TEST_SPHERE - 1)) {
            simd_plane splatted_plane = splat_plane(batch->volume->planes[plane]);
            for (uint32_t i = 0; i < block_count; i++)
                culled_mask[i] |= get_behind_mask(&splatted_plane, bvh->blocks + i);
        }
        for (uint32_t i = 0; i < block_count; i++)
            out = store_selected_ids(out, ids + i * VC_LANES, ~culled_mask[i]);
        batch->out = out;
    } else {
        for (uint32_t level2_index = 0; level2_index * BVH_LEVEL2_SLOT_COUNT < count;
             level2_index++)
            FOR_EACH_BIT (i, cull_level2_block(batch->volume, tests, bvh, level2_index)) {
                uint32_t first = level2_index * BVH_LEVEL2_SLOT_COUNT + i * BVH_LEVEL1_SLOT_COUNT;
                const vc_block *level1_block =
                    packed_bvh_get_level1(bvh) + first / BVH_LEVEL1_SLOT_COUNT;
                if (batch->group_count == MAX_BATCH_GROUP_COUNT) flush_batch(batch);
                if (batch->should_prefetch) prefetch_block(level1_block);
                batch->groups[batch->group_count++] =
                    (block_group){level1_block, bvh->blocks + first / VC_LANES, ids + first, tests,
                                  count - first};
            }
    }
}

// Writes the child Cells in block `block` of `bvh` that are not culled to `cells`, and their
// remaining tests to `cell_tests`. Returns their count.
SIMD_INLINE uint32_t cull_children(const cell_traversal *traversal, uint32_t tests,
                                   const packed_bvh *bvh, uint32_t block, uint32_t *cells,
                                   uint32_t *cell_tests) {
    vi straddled_tests[VECTORS_PER_BLOCK];
    uint32_t active_mask =
        get_occupied_mask(packed_bvh_get_ids(bvh) + block * VC_LANES) &
        ~classify_block(traversal->volume, tests, bvh->blocks + block, straddled_tests);
    uint32_t count = 0;
    store_selected_ids(cells, packed_bvh_get_ids(bvh) + block * VC_LANES, active_mask);
    FOR_EACH_VECTOR (first_lane)
        count += vi_compress(cell_tests + count, straddled_tests[first_lane / SIMD_WIDTH],
                             active_mask >> first_lane & SIMD_FULL_MASK);
    if (!(tests & TEST_PLUGIN_VISIBILITY) || !count) return count;
    uint8_t visibility[VC_LANES];
    uint32_t kept_count = 0;
    traversal->classify_cells(traversal->self, traversal->pass, cells, count, visibility);
    for (uint32_t i = 0; i < count; i++) {
        cells[kept_count] = cells[i];
        cell_tests[kept_count] =
            cell_tests[i] | (visibility[i] == VC_FULLY_VISIBLE ? 0 : TEST_PLUGIN_VISIBILITY);
        kept_count += visibility[i] != VC_INVISIBLE;
    }
    return kept_count;
}

// Visits the subtree of `start` depth first, and adds the entities of each Cell to `batch`.
static void visit_cells(cell_traversal *traversal, group_batch *batch, cell_visit start) {
    uint32_t cells[CELL_STACK_CAPACITY + VC_LANES], cell_tests[CELL_STACK_CAPACITY + VC_LANES],
        count = 1, visited_count = 0;
    cells[0] = start.cell;
    cell_tests[0] = start.tests;
    for (; count; visited_count++) {
        const cell_node *node = &traversal->nodes[cells[--count]];
        const packed_bvh *children = &node->children;
        uint32_t tests = cell_tests[count];
        uint32_t block_count = traversal->skip_descendants ? 0 : count_blocks(children->slot_count);
        for (uint32_t first = 0, group_mask = 1; first < block_count;
             first += VC_LANES, group_mask >>= 1) {
            // `first` counts blocks, and a level-2 block spans as many blocks as a level-1 block
            // does slots.
            if (block_count > VC_LANES && first % BVH_LEVEL1_SLOT_COUNT == 0)
                group_mask = cull_level2_block(traversal->volume, tests, children,
                                               first / BVH_LEVEL1_SLOT_COUNT);
            if (!(group_mask & 1)) continue;
            uint32_t active_mask = block_mask_below(block_count - first);
            if (block_count > 1)
                active_mask &= ~get_culled_mask(traversal->volume, tests,
                                                packed_bvh_get_level1(children) + first / VC_LANES);
            FOR_EACH_BIT (i, active_mask) {
                for (; count > CELL_STACK_CAPACITY - VC_LANES; count--)
                    visit_cells(traversal, batch,
                                (cell_visit){cells[count - 1], cell_tests[count - 1]});
                uint32_t *pushed_cell = cells + count;
                count += cull_children(traversal, tests, children, first + i, pushed_cell,
                                       cell_tests + count);
                for (; batch->should_prefetch && pushed_cell < cells + count; pushed_cell++) {
                    __builtin_prefetch(&traversal->nodes[*pushed_cell].entities);
                    __builtin_prefetch(&traversal->nodes[*pushed_cell].children.slot_count);
                }
            }
        }
        if (node->entities.slot_count) add_entities(batch, tests & VOLUME_TESTS, &node->entities);
    }
    traversal->visited_cell_count += visited_count;
}

static uint32_t traverse_in_batches(cell_traversal *traversal, cell_visit start, uint32_t *out) {
    group_batch batch;
    batch.volume = traversal->volume;
    batch.out = out;
    batch.group_count = 0;
    batch.should_prefetch = traversal->nodes[VC_ROOT].subtree_count > PREFETCH_ENTITY_THRESHOLD;
    visit_cells(traversal, &batch, start);
    if (batch.group_count) flush_batch(&batch);
    return (uint32_t)(batch.out - out);
}
