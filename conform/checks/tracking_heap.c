// An allocator that keeps its blocks in a linked list, guarded by a spin lock.
#include "conform/checks/tracking_heap.h"

#include "common/base/invariant.h"

#include <stdlib.h>
#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

// New memory is filled with this, to expose a plugin that assumes zeros.
constexpr int FILL_BYTE = 0xA5;

typedef struct heap_block {
    struct heap_block *next, **link; // `link` is the pointer that points to this block.
    size_t size;
    bool belongs_to_query;
    alignas(max_align_t) unsigned char bytes[];
} heap_block;

static void free_block(tracking_heap *heap, heap_block *block) {
    ASSERT_INVARIANT(*block->link == block && heap->byte_count >= block->size);
    *block->link = block->next;
    if (block->next) block->next->link = block->link;
    heap->byte_count -= block->size;
    free(block);
}

static heap_block *allocate_block(tracking_heap *heap, size_t size) {
    heap_block *block =
        ++heap->request_count == heap->failing_request ? nullptr : malloc(sizeof *block + size);
    if (!block) return nullptr;
    *block = (heap_block){heap->blocks, &heap->blocks, size, heap->is_querying};
    if (block->next) block->next->link = &block->next;
    heap->blocks = block;
    heap->byte_count += size;
    memset(block->bytes, FILL_BYTE, size);
    return block;
}

// A block always moves, to expose a plugin that keeps a pointer into the old one.
static void *reallocate(void *user, void *memory, size_t old_size, size_t size) {
    tracking_heap *heap = user;
    while (atomic_exchange(&heap->is_locked, true)) continue;
    heap_block *block = size ? allocate_block(heap, size) : nullptr;
    if (block && memory) memcpy(block->bytes, memory, size < old_size ? size : old_size);
    if (memory && (block || !size))
        free_block(heap, (heap_block *)((char *)memory - offsetof(heap_block, bytes)));
    heap->is_locked = false;
    return block ? block->bytes : nullptr;
}

vc_allocator vci_make_tracking_allocator(tracking_heap *heap) {
    return (vc_allocator){reallocate, heap};
}

// It reads whole blocks, including the padding that the library poisons for AddressSanitizer.
__attribute__((no_sanitize_address)) uint64_t vci_hash_tracked_memory(const tracking_heap *heap) {
    uint64_t sum = 0;
    for (const heap_block *block = heap->blocks; block; block = block->next)
        for (size_t offset = 0; offset + sizeof sum <= block->size && !block->belongs_to_query;
             offset += sizeof sum) {
            uint64_t word;
            memcpy(&word, block->bytes + offset, sizeof word);
            sum += (word ^ word >> 32) * (2 * offset + 1);
        }
    return sum;
}

void vci_free_tracked_memory(tracking_heap *heap) {
    for (heap_block *block = heap->blocks, *next; block; block = next) {
        next = block->next;
        free_block(heap, block);
    }
}

size_t vci_get_malloc_byte_count() {
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 33)
    struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
#else
    return 0;
#endif
}
