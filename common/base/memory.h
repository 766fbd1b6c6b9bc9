// Memory from a vc_allocator: aligned blocks, dynamic arrays and arenas. A null allocator is the C
// library's.
#ifndef COMMON_BASE_MEMORY_H
#define COMMON_BASE_MEMORY_H

#include <stdcountof.h>
#include <string.h>
#include <viscell/cell.h>

// As realloc, aligned to 64 bytes. A `size` of 0 frees. On failure `memory` stays valid.
void *vci_reallocate(const vc_allocator *allocator, void *memory, size_t size);
// As calloc, aligned to 64 bytes. Returns nullptr only on failure, also if `count` is 0.
void *vci_allocate(const vc_allocator *allocator, size_t count, size_t size);
void vci_free(const vc_allocator *allocator, const void *memory);
// Returns a null-terminated copy of the first `length` bytes of `text`, or nullptr on failure.
char *vci_copy_string(const vc_allocator *allocator, const char *text, size_t length);

// Returns an allocator that calls `host->resize`, so that a plugin can use these functions.
vc_allocator vci_make_host_allocator(const vc_host *host);

// A dynamic array; all zero is an empty one. ARRAY_RESERVE, ARRAY_PUSH and ARRAY_EXTEND evaluate to
// false if allocation fails. The macros evaluate `array` more than once.
#define DYNAMIC_ARRAY(type)                                                                        \
    struct {                                                                                       \
        type *items;                                                                               \
        uint32_t count, capacity;                                                                  \
    }
#define ARRAY_RESERVE(allocator, array, min_count)                                                 \
    ((size_t)(min_count) <= (array).capacity ||                                                    \
     vci_grow_array(allocator, &(array).items, &(array).capacity, min_count,                       \
                    sizeof *(array).items))
#define ARRAY_PUSH(allocator, array, ...)                                                          \
    (ARRAY_RESERVE(allocator, array, (size_t)(array).count + 1) &&                                 \
     ((array).items[(array).count] = (__VA_ARGS__), (array).count++, true))
#define ARRAY_FREE(allocator, array)                                                               \
    (vci_free(allocator, (array).items), (array).items = nullptr,                                  \
     (array).count = (array).capacity = 0)

// Appends zeroed items until `array` has at least `min_count`.
#define ARRAY_EXTEND(allocator, array, min_count)                                                  \
    ((size_t)(min_count) <= (array).count ||                                                       \
     (ARRAY_RESERVE(allocator, array, min_count) &&                                                \
      (memset((array).items + (array).count, 0,                                                    \
              ((min_count) - (array).count) * sizeof *(array).items),                              \
       (array).count = (uint32_t)(min_count), true)))

typedef DYNAMIC_ARRAY(uint32_t) uint32_array;

// Grows an array to a capacity of at least `min_count`. `items` is the address of its pointer.
// Returns false if allocation fails.
bool vci_grow_array(const vc_allocator *allocator, void *items, uint32_t *capacity,
                    size_t min_count, size_t item_size);

// Allocations that are freed together. Set `allocator`, and leave the other fields zero.
typedef struct memory_arena {
    vc_allocator allocator;
    struct arena_chunk *chunks;
    size_t used_size; // Bytes in use in the first chunk.
    bool failed; // An allocation has failed, so that a sequence of copies needs only one check.
} memory_arena;

// As calloc, aligned to 16 bytes, or to 64 if `size` is a multiple of 64. Returns nullptr only on
// failure.
void *vci_arena_allocate(memory_arena *arena, size_t count, size_t size);
// These two return nullptr for a null source.
void *vci_arena_copy(memory_arena *arena, const void *items, size_t count, size_t size);
char *vci_arena_copy_string(memory_arena *arena, const char *text);
void vci_arena_free(memory_arena *arena);

#endif
