// Allocates Jansson's small blocks from slabs, which are unmapped when the last block is freed.
#include "tools/common/json_heap.h"

#include "common/base/invariant.h"

#include <jansson.h>
#include <stdint.h>
#include <sys/mman.h>

// A larger block is usually a table that will grow, so it comes from malloc and can be reused.
constexpr int MAX_SMALL_WORD_COUNT = 24;
constexpr int SLAB_SIZE = 1 << 19;

// Each block is preceded by one word, which is 1 if the block comes from malloc.
typedef struct json_slab {
    struct json_slab *previous;
    size_t used_word_count;
    uint64_t words[];
} json_slab;

constexpr int SLAB_WORD_COUNT = (SLAB_SIZE - sizeof(json_slab)) / sizeof(uint64_t);

static json_slab *newest_slab;
static size_t live_block_count;

// MAP_POPULATE faults all pages in at once. Huge pages are slow to supply in a virtual machine.
static bool add_slab() {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
    json_slab *slab = mmap(nullptr, SLAB_SIZE, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (slab == MAP_FAILED) return false;
    slab->previous = newest_slab;
    newest_slab = slab;
    return true;
}

static void *allocate_block(size_t size) {
    size_t word_count = 1 + (size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    bool is_large = word_count > MAX_SMALL_WORD_COUNT;
    if (!is_large &&
        (!newest_slab || newest_slab->used_word_count + word_count > SLAB_WORD_COUNT) &&
        !add_slab())
        return nullptr;
    uint64_t *block = is_large ? malloc(word_count * sizeof *block)
                               : newest_slab->words + newest_slab->used_word_count;
    if (!block) return nullptr;
    if (!is_large) newest_slab->used_word_count += word_count;
    live_block_count++;
    *block = is_large;
    return block + 1;
}

static void free_block(void *memory) {
    uint64_t *block = (uint64_t *)memory - 1;
    ASSERT_INVARIANT(live_block_count > 0 && *block <= 1);
    if (*block) free(block);
    if (--live_block_count) return;
    while (newest_slab) {
        json_slab *previous = newest_slab->previous;
        munmap(newest_slab, SLAB_SIZE);
        newest_slab = previous;
    }
}

void install_json_heap() { json_set_alloc_funcs(allocate_block, free_block); }
void uninstall_json_heap() { json_set_alloc_funcs(malloc, free); }
