// Builds the orthant tree of orthant_tree.h from a sample of its entities, and assigns entities to
// its Cells.
#include "common/spatial/orthant_tree.h"

#include "common/base/invariant.h"
#include "common/base/random.h"
#include "common/geometry/aabb.h"
#include "common/simd/simd_base.h"

constexpr uint32_t CHILD_COUNT = 8;
constexpr int SIZE_LANE = 3; // In a split or a sample, the lane after x, y and z.
// The tree is built from a sample of the entities, with about this many to a full leaf.
constexpr uint32_t SAMPLES_PER_LEAF = 32;
constexpr int MAX_SAMPLES_PER_SPLIT = 127;

// An axis is not split if the entities' range along it is below this fraction of the widest range,
// so that flat or long worlds do not get thin Cells.
constexpr float MIN_RELATIVE_RANGE = 0.4F;

// The size limit of a leaf. Every box exceeds it, so none descends further.
constexpr float LEAF_SIZE_LIMIT = -1;

// A box's center, and in SIZE_LANE its largest half extent on the axes that may be split.
typedef vf box_sample;

static inline box_sample make_sample(const vc_box *box, uint32_t axis_mask) {
    vf low = 0.5F * vf_load(box->min), high = 0.5F * vf_load(&box->min[2]);
    high = __builtin_shufflevector(high, high, 1, 2, 3, 3);
    vf half_extents = (vf)((vi)(high - low) & (((vi){1, 2, 4, 0} & (int32_t)axis_mask) != 0));
    return __builtin_shufflevector(low + high, vf_splat(vf_reduce_max(half_extents)), 0, 1, 2, 4);
}

// Returns the index of the child that accepts `sample`, or CHILD_COUNT or more if it is too large
// for any.
static inline uint32_t select_orthant(const orthant_cell *cell, box_sample sample) {
    return vf_less_mask(vf_load(cell->split), sample);
}

// The entities of a group descend in lockstep, without branches, so that their loads overlap.
vc_status vci_orthant_tree_assign_cells(void *self, const uint32_t *ids, uint32_t count,
                                        uint32_t *cells) {
    constexpr uint32_t GROUP_SIZE = 8;
    const orthant_tree *tree = self;
    const orthant_cell *tree_cells = tree->cells.items;
    const vc_box *boxes = tree->host->world->boxes;
    for (uint32_t i = 0; i < count; i++) __builtin_prefetch(&boxes[ids[i]]);
    for (uint32_t first = 0; first < count; first += GROUP_SIZE) {
        uint32_t group_count = count - first < GROUP_SIZE ? count - first : GROUP_SIZE,
                 *current = cells + first;
        box_sample samples[GROUP_SIZE];
        for (uint32_t i = 0; i < group_count; i++) {
            samples[i] = make_sample(&boxes[ids[first + i]], tree->axis_mask);
            current[i] = VC_ROOT;
        }
        for (uint32_t any_can_descend = tree_cells[VC_ROOT].first_child; any_can_descend;) {
            any_can_descend = 0;
            for (uint32_t i = 0; i < group_count; i++) {
                const orthant_cell *cell = &tree_cells[current[i]];
                uint32_t orthant = select_orthant(cell, samples[i]),
                         descend_mask = -(uint32_t)(orthant < CHILD_COUNT);
                current[i] ^= (current[i] ^ (cell->first_child + orthant)) & descend_mask;
                any_can_descend |= tree_cells[current[i]].first_child & descend_mask;
            }
        }
    }
    return VC_OK;
}

bool vci_orthant_tree_accepts_entity(const void *self, uint32_t cell, uint32_t id) {
    const orthant_tree *tree = self;
    const orthant_cell *cells = tree->cells.items;
    box_sample sample = make_sample(&tree->host->world->boxes[id], tree->axis_mask);
    for (; cell != VC_ROOT; cell = cells[cell].parent) {
        const orthant_cell *parent = &cells[cells[cell].parent];
        uint32_t orthant = select_orthant(parent, sample);
        if (orthant >= CHILD_COUNT || parent->first_child + orthant != cell) return false;
    }
    return true;
}

uint32_t vci_orthant_tree_get_cell_id_limit(const void *self) {
    return ((const orthant_tree *)self)->cells.count;
}

bool vci_orthant_tree_get_cell_info(const void *self, uint32_t cell, vc_cell *info) {
    info->parent = ((const orthant_tree *)self)->cells.items[cell].parent;
    return cell == VC_ROOT || info->parent != VC_NONE;
}

static void free_descendants(orthant_tree *tree, uint32_t cell) {
    orthant_cell *cells = tree->cells.items;
    uint32_t first = cells[cell].first_child;
    if (!first) return;
    for (uint32_t child = first; child < first + CHILD_COUNT; child++) {
        free_descendants(tree, child);
        cells[child].parent = VC_NONE;
    }
    cells[first].first_child = tree->first_free;
    tree->first_free = first;
    cells[cell].first_child = 0;
    cells[cell].split[SIZE_LANE] = LEAF_SIZE_LIMIT;
}

static bool add_children(orthant_tree *tree, uint32_t cell, uint32_t split_axis_mask) {
    uint32_t first = tree->first_free;
    if (first) tree->first_free = tree->cells.items[first].first_child;
    else {
        first = tree->cells.count;
        if (!ARRAY_RESERVE(&tree->allocator, tree->cells, (size_t)first + CHILD_COUNT))
            return false;
        tree->cells.count += CHILD_COUNT;
    }
    orthant_cell *cells = tree->cells.items;
    ASSERT_INVARIANT(!cells[cell].first_child && first % CHILD_COUNT == 1);
    cells[cell].first_child = first;
    for (uint32_t orthant = 0; orthant < CHILD_COUNT; orthant++)
        cells[first + orthant] =
            (orthant_cell){.split[SIZE_LANE] = LEAF_SIZE_LIMIT,
                           .parent = orthant & ~split_axis_mask ? VC_NONE : cell,
                           .depth = cells[cell].depth + 1};
    return true;
}

// Returns the element of `values` that sorting would put at index `rank`, by Hoare's quickselect.
static float select_rank(float *values, int count, int rank) {
    for (int low = 0, high = count - 1; low < high;) {
        float pivot = values[rank];
        int i = low, j = high;
        while (i <= j) {
            while (values[i] < pivot) i++;
            while (values[j] > pivot) j--;
            if (i > j) break;
            float swapped = values[i];
            values[i++] = values[j];
            values[j--] = swapped;
        }
        if (j < rank) low = i;
        if (rank < i) high = j;
    }
    return values[rank];
}

// Sets `cell->split` from quantiles, which distant outliers do not affect. Splits up to
// `max_axis_count` of the widest axes, and returns their mask.
static uint32_t choose_split(const orthant_tree *tree, orthant_cell *cell,
                             const box_sample *samples, uint32_t count, int max_axis_count) {
    int used_count = count < MAX_SAMPLES_PER_SPLIT ? (int)count : MAX_SAMPLES_PER_SPLIT;
    float ranges[3] = {}, widest_range = 0;
    for (int axis = 0; axis < 3; axis++) {
        float values[MAX_SAMPLES_PER_SPLIT];
        if (!(tree->axis_mask >> axis & 1)) continue;
        for (int i = 0; i < used_count; i++)
            values[i] = samples[(uint64_t)i * count / (uint32_t)used_count][axis];
        float low = select_rank(values, used_count, used_count / 8),
              high = select_rank(values, used_count, used_count - 1 - used_count / 8);
        float median = select_rank(values, used_count, (used_count - 1) / 2);
        cell->split[axis] = median < high ? median : low; // The upper side must not be empty.
        ranges[axis] = 0.5F * high - 0.5F * low;
        widest_range = max_float(widest_range, ranges[axis]);
    }
    uint32_t axis_mask = 0;
    for (int axis = 0; axis < 3; axis++) {
        int wider_axis_count = 0;
        for (int j = 0; j < 3; j++)
            wider_axis_count += ranges[j] > ranges[axis] || (ranges[j] == ranges[axis] && j < axis);
        if (wider_axis_count < max_axis_count && ranges[axis] > MIN_RELATIVE_RANGE * widest_range)
            axis_mask |= 1U << axis;
        else cell->split[axis] = FLT_MAX;
    }
    cell->split[SIZE_LANE] = widest_range / 2;
    return axis_mask;
}

// Splits `cell` recursively. Each sample represents `weight` entities. `samples` and `scratch` swap
// roles at each level. Returns false if allocation fails.
static bool build_subtree(orthant_tree *tree, uint32_t cell, box_sample *samples,
                          box_sample *scratch, uint32_t count, uint32_t weight) {
    orthant_cell split_cell = tree->cells.items[cell];
    if ((uint64_t)count * weight <= tree->leaf_size || split_cell.depth >= tree->max_depth)
        return true;
    // Split no more axes than needed, or leaves would differ eightfold in size.
    int split_axis_count = 0;
    while (split_axis_count < 3 && (uint64_t)count * weight > (uint64_t)tree->leaf_size
                                                                  << split_axis_count)
        split_axis_count++;
    uint32_t axis_mask = choose_split(tree, &split_cell, samples, count, split_axis_count),
             bucket_ends[2 * CHILD_COUNT + 1] = {};
    if (!axis_mask) return true;
    // A split gains nothing if most boxes are too large for the children.
    uint32_t oversized_count = 0;
    for (uint32_t i = 0; i < count; i++)
        oversized_count += select_orthant(&split_cell, samples[i]) >= CHILD_COUNT;
    if (2 * oversized_count > count) return true;
    tree->cells.items[cell] = split_cell;
    if (!add_children(tree, cell, axis_mask)) return false;
    for (uint32_t i = 0; i < count; i++) bucket_ends[select_orthant(&split_cell, samples[i]) + 1]++;
    for (uint32_t orthant = 0; orthant < 2 * CHILD_COUNT; orthant++)
        bucket_ends[orthant + 1] += bucket_ends[orthant];
    for (uint32_t i = 0; i < count; i++)
        scratch[bucket_ends[select_orthant(&split_cell, samples[i])]++] = samples[i];
    for (uint32_t orthant = 0, start = 0; orthant < CHILD_COUNT; start = bucket_ends[orthant++])
        if (!build_subtree(tree, tree->cells.items[cell].first_child + orthant, scratch + start,
                           samples + start, bucket_ends[orthant] - start, weight))
            return false;
    return true;
}

vc_status vci_orthant_tree_rebuild_subtree(void *self, uint32_t cell, const uint32_t *ids,
                                           uint32_t count) {
    orthant_tree *tree = self;
    free_descendants(tree, cell);
    if (cell == VC_ROOT) {
        tree->cells.count = 1;
        tree->first_free = 0;
    }
    if (count <= tree->leaf_size) return VC_OK;
    uint32_t weight = tree->leaf_size / SAMPLES_PER_LEAF + 1, sample_count = count / weight;
    box_sample *samples =
        vci_reallocate(&tree->allocator, nullptr, 2 * sizeof(box_sample) * sample_count);
    // Take a random id from each run of `weight`: a fixed stride would alias with repeating levels.
    uint64_t seed = count;
    for (uint32_t i = 0; samples && i < sample_count; i++)
        samples[i] = make_sample(
            &tree->host->world->boxes[ids[i * weight + rng_below(&seed, weight)]], tree->axis_mask);
    bool built =
        samples && build_subtree(tree, cell, samples, samples + sample_count, sample_count, weight);
    vci_free(&tree->allocator, samples);
    return built ? VC_OK : VC_ERROR_MEMORY;
}

vc_status vci_orthant_tree_init(orthant_tree *tree, const vc_host *host, uint32_t axis_mask,
                                uint32_t leaf_size, uint32_t max_depth) {
    *tree = (orthant_tree){.host = host,
                           .allocator = vci_make_host_allocator(host),
                           .axis_mask = axis_mask,
                           .leaf_size = leaf_size,
                           .max_depth = max_depth};
    return ARRAY_PUSH(&tree->allocator, tree->cells,
                      (orthant_cell){.split[SIZE_LANE] = LEAF_SIZE_LIMIT, .parent = VC_NONE})
               ? VC_OK
               : VC_ERROR_MEMORY;
}

void vci_orthant_tree_free(orthant_tree *tree) { ARRAY_FREE(&tree->allocator, tree->cells); }

vc_status vci_orthant_tree_create(const vc_host *host, const vc_setting *settings,
                                  uint32_t axis_mask, void **self) {
    *self = host->resize(host, nullptr, sizeof(orthant_tree));
    if (!*self) return VC_ERROR_MEMORY;
    return vci_orthant_tree_init(*self, host, axis_mask, (uint32_t)settings[0].number,
                                 (uint32_t)settings[1].number);
}

void vci_orthant_tree_destroy(void *self) {
    orthant_tree *tree = self;
    vci_orthant_tree_free(tree);
    tree->host->resize(tree->host, tree, 0);
}
