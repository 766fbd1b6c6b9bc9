// An allocator for a Stage under test. It counts allocations, injects failures, and hashes the
// memory that edits allocated, to detect writes by a query.
#ifndef CONFORM_CHECKS_TRACKING_HEAP_H
#define CONFORM_CHECKS_TRACKING_HEAP_H

#include <stdatomic.h>
#include <viscell/base.h>

// Zero-initialize it before use.
typedef struct tracking_heap {
    atomic_bool is_locked;
    struct heap_block *blocks;
    size_t byte_count, request_count;
    size_t failing_request; // The value of `request_count` at which allocation fails, or 0.
    bool is_querying;       // New blocks belong to a query, and are not hashed.
} tracking_heap;

vc_allocator vci_make_tracking_allocator(tracking_heap *heap);
uint64_t vci_hash_tracked_memory(const tracking_heap *heap);
// Frees all remaining blocks.
void vci_free_tracked_memory(tracking_heap *heap);
// Returns the bytes that the process holds from malloc, or 0 if the C library does not report it.
size_t vci_get_malloc_byte_count();

#endif
