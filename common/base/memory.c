#include "common/base/memory.h"

#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

// AddressSanitizer is told that the padding after an aligned block is not part of it.
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#endif
#endif
#ifndef ASAN_POISON_MEMORY_REGION
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

constexpr size_t ALIGNMENT = 64;

// Precedes each aligned block. `offset` is from the start of the raw allocation to the block.
typedef struct block_header {
    size_t size, offset;
} block_header;

constexpr size_t OVERHEAD = ALIGNMENT + sizeof(block_header);

static void *reallocate_raw(const vc_allocator *allocator, void *memory, size_t old_size,
                            size_t size) {
    if (allocator && allocator->resize)
        return allocator->resize(allocator->user, memory, old_size, size);
    if (size) return realloc(memory, size);
    free(memory);
    return nullptr;
}

void *vci_reallocate(const vc_allocator *allocator, void *memory, size_t size) {
    if ((!memory && !size) || size > SIZE_MAX / 2) return nullptr;
    block_header old = memory ? ((block_header *)memory)[-1] : (block_header){};
    if (memory) ASAN_UNPOISON_MEMORY_REGION((char *)memory + old.size, OVERHEAD - old.offset);
    char *raw = reallocate_raw(allocator, memory ? (char *)memory - old.offset : nullptr,
                               memory ? old.size + OVERHEAD : 0, size ? size + OVERHEAD : 0);
    if (!raw || !size) return nullptr;
    size_t offset = OVERHEAD - ((uintptr_t)raw + OVERHEAD) % ALIGNMENT;
    if (memory && offset != old.offset)
        memmove(raw + offset, raw + old.offset, size < old.size ? size : old.size);
    memcpy(raw + offset - sizeof(block_header), &(block_header){size, offset},
           sizeof(block_header));
    ASAN_POISON_MEMORY_REGION(raw + offset + size, OVERHEAD - offset);
    return raw + offset;
}

void *vci_allocate(const vc_allocator *allocator, size_t count, size_t size) {
    size_t bytes = 0;
    if (ckd_mul(&bytes, count, size)) return nullptr;
    void *memory = vci_reallocate(allocator, nullptr, bytes ? bytes : 1);
    return memory ? memset(memory, 0, bytes) : nullptr;
}

void vci_free(const vc_allocator *allocator, const void *memory) {
    vci_reallocate(allocator, (void *)memory, 0);
}

char *vci_copy_string(const vc_allocator *allocator, const char *text, size_t length) {
    char *copy = vci_allocate(allocator, length + 1, 1);
    return copy ? memcpy(copy, text, length) : nullptr;
}

static void *reallocate_on_host(void *user, void *memory, size_t, size_t size) {
    const vc_host *host = user;
    return host->resize(host, memory, size);
}

vc_allocator vci_make_host_allocator(const vc_host *host) {
    return (vc_allocator){reallocate_on_host, (void *)host};
}

bool vci_grow_array(const vc_allocator *allocator, void *items, uint32_t *capacity,
                    size_t min_count, size_t item_size) {
    size_t new_capacity = (size_t)*capacity + *capacity / 2 + 4, bytes = 0;
    if (new_capacity < min_count || new_capacity > UINT32_MAX) new_capacity = min_count;
    if (new_capacity > UINT32_MAX || ckd_mul(&bytes, new_capacity, item_size)) return false;
    void *memory = nullptr;
    memcpy(&memory, items, sizeof memory);
    memory = vci_reallocate(allocator, memory, bytes);
    if (!memory) return false;
    memcpy(items, &memory, sizeof memory);
    *capacity = (uint32_t)new_capacity;
    return true;
}

struct arena_chunk {
    struct arena_chunk *next;
    size_t size;
};

// Chunks double in size between these limits, in bytes. A large allocation gets its own chunk.
constexpr size_t MIN_CHUNK_SIZE = 256;
constexpr size_t MAX_CHUNK_SIZE = 1 << 20;

static void *allocate_uninitialized(memory_arena *arena, size_t count, size_t size) {
    size_t bytes = 0, alignment = size % ALIGNMENT ? 16 : ALIGNMENT;
    bool is_valid_size = !ckd_mul(&bytes, count, size) && bytes < SIZE_MAX / 4;
    size_t start = (arena->used_size + alignment - 1) / alignment * alignment;
    struct arena_chunk *head = arena->chunks;
    if (is_valid_size && head && start + bytes <= head->size) {
        arena->used_size = start + bytes;
        return (char *)head + start;
    }
    size_t default_size = head ? 2 * head->size : MIN_CHUNK_SIZE;
    if (default_size > MAX_CHUNK_SIZE) default_size = MAX_CHUNK_SIZE;
    bool is_large = bytes > default_size / 4;
    size_t chunk_size = is_large ? ALIGNMENT + bytes : default_size;
    struct arena_chunk *chunk =
        is_valid_size ? vci_reallocate(&arena->allocator, nullptr, chunk_size) : nullptr;
    if (!chunk) {
        arena->failed = true;
        return nullptr;
    }
    if (is_large && head &&
        head->size >= MAX_CHUNK_SIZE) { // The head's free space stays available.
        *chunk = (struct arena_chunk){head->next, chunk_size};
        head->next = chunk;
    } else {
        *chunk = (struct arena_chunk){head, chunk_size};
        arena->chunks = chunk;
        arena->used_size = ALIGNMENT + bytes;
    }
    return (char *)chunk + ALIGNMENT;
}

void *vci_arena_allocate(memory_arena *arena, size_t count, size_t size) {
    void *memory = allocate_uninitialized(arena, count, size);
    return memory ? memset(memory, 0, count * size) : nullptr;
}

void *vci_arena_copy(memory_arena *arena, const void *items, size_t count, size_t size) {
    void *memory = items ? allocate_uninitialized(arena, count, size) : nullptr;
    return memory ? memcpy(memory, items, count * size) : nullptr;
}

char *vci_arena_copy_string(memory_arena *arena, const char *text) {
    return text ? vci_arena_copy(arena, text, strlen(text) + 1, 1) : nullptr;
}

void vci_arena_free(memory_arena *arena) {
    for (struct arena_chunk *chunk = arena->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        vci_free(&arena->allocator, chunk);
    }
    *arena = (memory_arena){.allocator = arena->allocator};
}
