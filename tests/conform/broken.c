// A small correct plugin, and the faulty callbacks that are substituted into it one at a time.
#include "tests/conform/broken.h"

#include "common/base/memory.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The correct plugin assigns entities to its Cells by a hash of their bounds.
constexpr int CELL_COUNT = 5;
constexpr int INNER_CELL = 1;
constexpr int LEAF_CELL = 3;
static const uint32_t parents[CELL_COUNT] = {VC_NONE, VC_ROOT, VC_ROOT, INNER_CELL, INNER_CELL};

typedef struct broken_scheme {
    const vc_host *host;
    uint32_t query_count;
    bool has_failed_allocation;
} broken_scheme;

static const vc_box *get_entity_box(const void *self, uint32_t id) {
    return &((const broken_scheme *)self)->host->world->boxes[id];
}

static uint32_t find_cell(const void *self, uint32_t id) {
    uint32_t bits;
    memcpy(&bits, get_entity_box(self, id)->min, sizeof bits);
    return bits % CELL_COUNT;
}

static vc_status create(const vc_host *host, const vc_setting *, void **self) {
    broken_scheme *scheme = *self = host->resize(host, nullptr, sizeof *scheme);
    if (scheme) *scheme = (broken_scheme){.host = host};
    return scheme ? VC_OK : VC_ERROR_MEMORY;
}

static void destroy(void *self) {
    ((broken_scheme *)self)->host->resize(((broken_scheme *)self)->host, self, 0);
}

static vc_status assign_cells(void *self, const uint32_t *ids, uint32_t count, uint32_t *cells) {
    for (uint32_t i = 0; i < count; i++) cells[i] = find_cell(self, ids[i]);
    return VC_OK;
}

static uint32_t get_cell_limit(const void *) { return CELL_COUNT; }

static bool describe_cell(const void *, uint32_t cell, vc_cell *info) {
    info->parent = parents[cell];
    return true;
}

static bool accepts_entity(const void *self, uint32_t cell, uint32_t id) {
    return cell == VC_ROOT || cell == find_cell(self, id) || cell == parents[find_cell(self, id)];
}

const vc_plugin correct_plugin = {
    VC_PLUGIN_HEAD,        .name = "correct",         .create = create,
    .destroy = destroy,    .place = assign_cells,     .cell_limit = get_cell_limit,
    .cell = describe_cell, .accepts = accepts_entity,
};

// Faults of the tree.

static uint32_t get_extended_cell_limit(const void *) { return CELL_COUNT + 2; }

static bool describe_second_root(const void *self, uint32_t cell, vc_cell *info) {
    info->parent = VC_NONE;
    return cell >= CELL_COUNT || describe_cell(self, cell, info);
}

static bool describe_empty_cycle(const void *self, uint32_t cell, vc_cell *info) {
    info->parent = cell == CELL_COUNT ? CELL_COUNT + 1 : CELL_COUNT;
    return cell >= CELL_COUNT || describe_cell(self, cell, info);
}

static bool describe_occupied_cycle(const void *self, uint32_t cell, vc_cell *info) {
    info->parent = LEAF_CELL;
    return cell == INNER_CELL || describe_cell(self, cell, info);
}

static vc_status assign_to_parent(void *self, const uint32_t *ids, uint32_t count,
                                  uint32_t *cells) {
    for (uint32_t i = 0; i < count; i++)
        cells[i] = find_cell(self, ids[i]) == LEAF_CELL ? INNER_CELL : find_cell(self, ids[i]);
    return VC_OK;
}

static vc_status ignore_moves(void *self, const uint32_t *ids, uint32_t count, uint32_t *cells) {
    for (uint32_t i = 0; i < count; i++)
        if (cells[i] == VC_NONE) cells[i] = find_cell(self, ids[i]);
    return VC_OK;
}

static vc_status reject_flat_boxes(void *self, const uint32_t *ids, uint32_t count,
                                   uint32_t *cells) {
    const vc_host *host = ((broken_scheme *)self)->host;
    for (uint32_t i = 0; i < count; i++)
        if (get_entity_box(self, ids[i])->min[0] == get_entity_box(self, ids[i])->max[0])
            return host->fail(host, VC_ERROR_BOUNDS, "<flat> & \"odd\"\nboxes");
    return assign_cells(self, ids, count, cells);
}

// Faults of the verdicts. Each is a row of a verdict for each Cell.

#define DEFINE_VERDICTS(name, ...)                                                                 \
    static void name(const void *self, const vc_pass *pass, const uint32_t *cells, uint32_t count, \
                     uint8_t *verdicts) {                                                          \
        static const uint8_t cell_verdicts[CELL_COUNT] = {__VA_ARGS__};                            \
        (void)self, (void)pass;                                                                    \
        for (uint32_t i = 0; i < count; i++) verdicts[i] = cell_verdicts[cells[i]];                \
    }
constexpr uint8_t INVISIBLE = VC_INVISIBLE;
constexpr uint8_t PARTLY = VC_PARTLY_VISIBLE;
constexpr uint8_t FULLY = VC_FULLY_VISIBLE;
DEFINE_VERDICTS(classify_invisible_below_visible, FULLY, FULLY, FULLY, INVISIBLE, FULLY)
DEFINE_VERDICTS(classify_visible_below_invisible, PARTLY, INVISIBLE, PARTLY, FULLY, FULLY)
DEFINE_VERDICTS(classify_one_invisible, PARTLY, PARTLY, INVISIBLE, PARTLY, PARTLY)
DEFINE_VERDICTS(classify_all_visible, FULLY, FULLY, FULLY, FULLY, FULLY)

// Faults of the fast paths. Each keeps the entities for which a condition holds.

#define DEFINE_FILTER(name, condition)                                                             \
    static uint32_t name(const void *self, const vc_pass *pass, uint32_t *ids, uint32_t count) {   \
        const broken_scheme *scheme = self;                                                        \
        uint32_t kept_count = 0;                                                                   \
        (void)scheme, (void)pass;                                                                  \
        for (uint32_t i = 0; i < count; i++)                                                       \
            if (condition) ids[kept_count++] = ids[i];                                             \
        return kept_count;                                                                         \
    }

static bool is_center_in_volume(const vc_box *box, const vc_volume *volume) {
    for (uint32_t i = 0; i < volume->plane_count; i++) {
        double distance = volume->planes[i][3];
        for (int k = 0; k < 3; k++)
            distance += volume->planes[i][k] * (box->min[k] / 2 + box->max[k] / 2);
        if (distance < 0) return false;
    }
    return true;
}

DEFINE_FILTER(filter_by_center,
              is_center_in_volume(get_entity_box(self, ids[i]), &pass->observer->volume))
DEFINE_FILTER(drop_leaf_cell, find_cell(self, ids[i]) != LEAF_CELL)
DEFINE_FILTER(drop_first_on_base_simd, i || scheme->host->simd != VC_SIMD_BASE)
DEFINE_FILTER(drop_if_inspected, !pass->inspecting)
DEFINE_FILTER(drop_after_failed_allocation, !scheme->has_failed_allocation)

static uint32_t gather_all(const void *self, const vc_pass *, uint32_t *out) {
    const vc_host *host = ((const broken_scheme *)self)->host;
    return host->cull_cell(host, &(vc_volume){}, VC_ROOT, true, out);
}

static uint32_t gather_one_twice(const void *self, const vc_pass *pass, uint32_t *out) {
    const vc_host *host = ((const broken_scheme *)self)->host;
    uint32_t count = host->cull_cell(host, &pass->observer->volume, VC_ROOT, true, out);
    if (count) out[count] = out[0];
    return count ? count + 1 : 0;
}

// Faults of runtime behavior.

static void count_queries(const void *self, const vc_pass *) {
    ((broken_scheme *)self)->query_count++;
}

static void allocate_in_query(const void *self, const vc_pass *) {
    const vc_host *host = ((const broken_scheme *)self)->host;
    host->resize(host, host->resize(host, nullptr, 1), 0);
}

// It sleeps briefly, so that queries overlap even on one core.
static uint32_t filter_with_global_state(const void *, const vc_pass *pass, uint32_t *,
                                         uint32_t count) {
    static _Atomic(const vc_pass *) current;
    current = pass;
    usleep(1);
    return current == pass ? count : 0;
}

static vc_status ignore_failure(void *self) {
    broken_scheme *scheme = self;
    void *table = scheme->host->resize(scheme->host, nullptr, 1);
    scheme->has_failed_allocation = !table;
    scheme->host->resize(scheme->host, table, 0);
    return VC_OK;
}

static void leak_scheme(void *) {}

static vc_status leak_from_malloc(void *) {
    // Keeps each block reachable, so that LeakSanitizer does not report it.
    static void *volatile leaked_blocks;
    void **block = malloc(4096);
    if (block) *block = leaked_blocks;
    leaked_blocks = block;
    return VC_OK;
}

static void crash_on_orthographic(const void *, const vc_pass *pass) {
    if (pass->observer->sight == VC_SIGHT_PARALLEL) raise(SIGSEGV);
}

static void exit_on_remove(void *, const uint32_t *, uint32_t) { _exit(0); }

static void wait_forever(const void *, const vc_pass *) {
    for (;;) pause();
}

const broken_plugin broken_plugins[BROKEN_PLUGIN_COUNT] = {
    {"second-root",
     VC_CHECK_TREE,
     "second root",
     {.cell = describe_second_root, .cell_limit = get_extended_cell_limit}},
    {"empty-cycle",
     VC_CHECK_TREE,
     "cycle",
     {.cell = describe_empty_cycle, .cell_limit = get_extended_cell_limit}},
    {"used-cycle", VC_CHECK_TREE, "cycle", {.cell = describe_occupied_cycle}},
    {"too-high", VC_CHECK_PLACEMENT, "its child", {.place = assign_to_parent}},
    {"ignores-moves", VC_CHECK_PLACEMENT, "accept", {.place = ignore_moves}},
    {"refuses-points", VC_CHECK_CALLS, "<flat>", {.place = reject_flat_boxes}},
    {"invisible-under-fully",
     VC_CHECK_RULE_1,
     "is fully visible",
     {.verdicts = classify_invisible_below_visible}},
    {"fully-under-invisible",
     VC_CHECK_RULE_2,
     "is invisible",
     {.verdicts = classify_visible_below_invisible}},
    {"hides-a-cell", VC_CHECK_RULE_2, "a line of sight", {.verdicts = classify_one_invisible}},
    {"tests-centers", VC_CHECK_LOST, "a line of sight", {.narrow = filter_by_center}},
    {"narrows-fully",
     VC_CHECK_FAST_PATHS,
     "is culled",
     {.verdicts = classify_all_visible, .narrow = drop_leaf_cell}},
    {"gathers-all", VC_CHECK_STRAY, "wholly outside", {.gather = gather_all}},
    {"repeats", VC_CHECK_STRAY, "already", {.gather = gather_one_twice}},
    {"simd-tail", VC_CHECK_SIMD, "differs", {.narrow = drop_first_on_base_simd}},
    {"differs-when-inspected", VC_CHECK_EXPLAIN, "its explanation", {.narrow = drop_if_inspected}},
    {"writes-in-query", VC_CHECK_PURE, "wrote to", {.begin = count_queries}},
    {"allocates", VC_CHECK_PURE, "allocates", {.begin = allocate_in_query}},
    {"global", VC_CHECK_THREADS, "same time", {.narrow = filter_with_global_state}},
    {"ignores-failure",
     VC_CHECK_MEMORY,
     "failed allocation",
     {.commit = ignore_failure, .narrow = drop_after_failed_allocation}},
    {"leaks", VC_CHECK_LEAKS, "bytes from the host", {.destroy = leak_scheme}},
    {"leaks-from-malloc", VC_CHECK_LEAKS, "malloc", {.commit = leak_from_malloc}},
    {"crashes", VC_CHECK_CRASH, "Segmentation fault in a query", {.begin = crash_on_orthographic}},
    {"exits", VC_CHECK_CRASH, "status 0 in a commit", {.remove = exit_on_remove}},
    {"hangs", VC_CHECK_HANG, "in a query", {.begin = wait_forever}},
};

vc_plugin make_broken_plugin(const broken_plugin *broken) {
    vc_plugin plugin = broken->callbacks;
    plugin.abi = correct_plugin.abi;
    plugin.size = correct_plugin.size;
    plugin.name = broken->name;
    plugin.create = create;
    plugin.accepts = accepts_entity;
    if (!plugin.destroy) plugin.destroy = destroy;
    if (!plugin.place) plugin.place = assign_cells;
    if (!plugin.cell_limit) plugin.cell_limit = get_cell_limit;
    if (!plugin.cell) plugin.cell = describe_cell;
    return plugin;
}
