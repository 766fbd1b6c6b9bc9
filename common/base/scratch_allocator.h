// A bump allocator that divides a scheme's scratch memory into arrays, each of which starts on a
// cache line of its own.
#ifndef COMMON_BASE_SCRATCH_ALLOCATOR_H
#define COMMON_BASE_SCRATCH_ALLOCATOR_H

#include <stddef.h>

// With a null `base` the allocator only measures, so that one function can compute both the size of
// a layout and its pointers.
typedef struct scratch_allocator {
    char *base;
    size_t used; // The number of bytes allocated so far.
} scratch_allocator;

// Reserves an array of `count` items of `item_size` bytes, and returns its offset from the base.
static inline size_t scratch_reserve(scratch_allocator *allocator, size_t count, size_t item_size) {
    constexpr size_t ALIGNMENT = 64;
    const size_t offset = allocator->used;
    allocator->used += (count * item_size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return offset;
}

// Returns the array at an `offset` from scratch_reserve. A scheme whose queries are too short to
// repeat the layout stores the offsets.
static inline void *get_scratch_array(void *base, size_t offset) { return (char *)base + offset; }

// As scratch_reserve, but returns the array, or nullptr if the allocator only measures.
static inline void *scratch_allocate(scratch_allocator *allocator, size_t count, size_t item_size) {
    const size_t offset = scratch_reserve(allocator, count, item_size);
    return allocator->base != nullptr ? get_scratch_array(allocator->base, offset) : nullptr;
}

#endif
