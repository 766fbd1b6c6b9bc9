// Mutates a vc_value tree. A mutation mostly reuses values of the tree and keeps its structure, so
// that a plugin is likely to accept the result. Each scalar and each character is an element, and
// larger subtrees are mutated more often.
#include "conform/generators/mutate.h"

#include "common/base/message.h"
#include "common/base/random.h"

#include <math.h>

// Bounds the search for a second value, since the data may have only one.
constexpr int MAX_FILL_DRAWS = 32;

typedef struct mutation_state {
    uint64_t random_state;
    memory_arena *arena;
    bool may_resize;
    const vc_value *fill_scalar; // A number or a bool from the data; or nullptr.
    char fill_character;         // From one of its strings; or 0.
    char *description;           // Nullptr once it is complete.
} mutation_state;

typedef struct mutation_range {
    uint32_t first, count;
} mutation_range;

#define APPEND_DESCRIPTION(state, ...)                                                             \
    ((state)->description                                                                          \
         ? vci_append_format((state)->description, MUTATION_DESCRIPTION_SIZE, __VA_ARGS__)         \
         : (void)0)

static bool is_container(const vc_value *value) {
    return value->type == VC_VALUE_LIST || value->type == VC_VALUE_OBJECT;
}

// Returns 0 unless `string` is ASCII, because changing single bytes could make other UTF-8 invalid.
static uint32_t get_ascii_length(const char *string) {
    uint32_t length = 0;
    for (; string[length]; length++)
        if ((unsigned char)string[length] > 127) return 0;
    return length;
}

// Counts the scalars and the characters in the value.
static uint64_t count_elements(const vc_value *value) {
    if (value->type == VC_VALUE_TEXT) return get_ascii_length(value->text);
    uint64_t count = value->type == VC_VALUE_NUMBER || value->type == VC_VALUE_BOOL;
    for (uint32_t i = 0; is_container(value) && i < value->count; i++)
        count += count_elements(&value->items[i]);
    return count;
}

// Returns the index of the item that has this element, and makes `*element` relative to it.
static uint32_t find_item(const vc_value *container, uint64_t *element) {
    for (uint32_t i = 0;; i++) {
        uint64_t count = count_elements(&container->items[i]);
        if (*element < count) return i;
        *element -= count;
    }
}

// Sets a fill value to a random element. Returns whether that differs from the previous one.
static bool choose_fill_value(mutation_state *mutation, const vc_value *value,
                              uint64_t element_count) {
    uint64_t element = rng_next(&mutation->random_state) % element_count;
    while (is_container(value)) value = &value->items[find_item(value, &element)];
    mutation_state previous = *mutation;
    if (value->type == VC_VALUE_TEXT) {
        mutation->fill_character = value->text[element];
        return previous.fill_character && previous.fill_character != mutation->fill_character;
    }
    mutation->fill_scalar = value;
    return previous.fill_scalar && previous.fill_scalar->number != value->number;
}

// The length is log-uniform, from 1 to half of `count`.
static mutation_range choose_range(mutation_state *mutation, uint32_t count) {
    uint32_t length = (uint32_t)pow(count / 2.0 + 1, rng_between(&mutation->random_state, 0, 1));
    return (mutation_range){rng_below(&mutation->random_state, count - length + 1), length};
}

// Copies another range of the original over `target`, or exchanges the two.
static void copy_range(mutation_state *mutation, void *items, const void *original, uint32_t count,
                       size_t size, mutation_range target) {
    size_t source = rng_below(&mutation->random_state, count - target.count + 1);
    bool is_swap = rng_below(&mutation->random_state, 2);
    if (is_swap)
        memcpy((char *)items + source * size, (const char *)original + target.first * size,
               target.count * size);
    memcpy((char *)items + target.first * size, (const char *)original + source * size,
           target.count * size);
    APPEND_DESCRIPTION(mutation, " %s the range at %zu", is_swap ? "swapped with" : "copied from",
                       source);
}

static void mutate_string(mutation_state *mutation, vc_value *value) {
    uint32_t length = get_ascii_length(value->text);
    char *string = length ? vci_arena_copy_string(mutation->arena, value->text) : nullptr;
    if (!string) return;
    mutation_range target = choose_range(mutation, length);
    APPEND_DESCRIPTION(mutation, "[%u:%u]", target.first, target.first + target.count);
    if (mutation->fill_character && rng_below(&mutation->random_state, 4)) {
        memset(string + target.first, mutation->fill_character, target.count);
        APPEND_DESCRIPTION(mutation, " filled with character %d", mutation->fill_character);
    } else {
        copy_range(mutation, string, value->text, length, 1, target);
    }
    value->text = string;
}

static void mutate_scalar(mutation_state *mutation, vc_value *value) {
    if (value->type == VC_VALUE_BOOL) {
        value->number = 1 - value->number;
    } else {
        double offset =
            1 + rng_below(&mutation->random_state, 1U << rng_below(&mutation->random_state, 4));
        value->number += rng_below(&mutation->random_state, 2) ? offset : -offset;
    }
    APPEND_DESCRIPTION(mutation, " set to %g", value->number);
}

// Removes the range, or repeats it.
static void resize_array(mutation_state *mutation, vc_value *array, mutation_range target) {
    vc_value *items =
        vci_arena_allocate(mutation->arena, array->count + target.count, sizeof *items);
    if (!items) return;
    bool is_removal = rng_below(&mutation->random_state, 2);
    uint32_t end = target.first + target.count;
    uint32_t head_count = is_removal ? target.first : end, tail = is_removal ? end : target.first;
    memcpy(items, array->items, head_count * sizeof *items);
    memcpy(items + head_count, array->items + tail, (array->count - tail) * sizeof *items);
    array->items = items;
    array->count = head_count + array->count - tail;
    APPEND_DESCRIPTION(mutation, is_removal ? " removed" : " repeated");
}

static void mutate_node(mutation_state *mutation, vc_value *value);

static void mutate_array(mutation_state *mutation, vc_value *array, vc_value *items) {
    mutation_range target = choose_range(mutation, array->count);
    APPEND_DESCRIPTION(mutation, "[%u:%u]", target.first, target.first + target.count);
    uint32_t choice = rng_below(&mutation->random_state, 8);
    if (choice < 2 && mutation->may_resize) {
        resize_array(mutation, array, target);
        return;
    }
    if (choice == 2) {
        copy_range(mutation, items, array->items, array->count, sizeof *items, target);
    } else if (choice != 3 && mutation->fill_scalar &&
               items[target.first].type == mutation->fill_scalar->type) {
        for (vc_value *item = items + target.first; target.count--; item++)
            if (item->type == mutation->fill_scalar->type)
                item->number = mutation->fill_scalar->number;
        APPEND_DESCRIPTION(mutation, " filled with %g", mutation->fill_scalar->number);
    } else {
        // The same change to each item, so that in nested arrays it covers a box.
        for (uint32_t i = 0; i < target.count; i++) {
            mutation_state replica = *mutation;
            if (i) replica.description = nullptr;
            mutate_node(&replica, &items[target.first + i]);
        }
    }
    array->items = items;
}

static void mutate_object(mutation_state *mutation, vc_value *object, vc_value *members) {
    uint64_t element_count = count_elements(object), element = rng_next(&mutation->random_state);
    uint32_t index = (uint32_t)(element % object->count);
    if (rng_below(&mutation->random_state, 16) && element_count) {
        element %= element_count;
        index = find_item(object, &element);
    }
    APPEND_DESCRIPTION(mutation, ".%s", members[index].key);
    mutate_node(mutation, &members[index]);
    object->items = members;
}

static void mutate_node(mutation_state *mutation, vc_value *value) {
    if (value->type == VC_VALUE_TEXT) mutate_string(mutation, value);
    if (value->type == VC_VALUE_NUMBER || value->type == VC_VALUE_BOOL)
        mutate_scalar(mutation, value);
    if (!is_container(value) || !value->count) return;
    vc_value *items = vci_arena_copy(mutation->arena, value->items, value->count, sizeof *items);
    if (items && value->type == VC_VALUE_LIST) mutate_array(mutation, value, items);
    else if (items) mutate_object(mutation, value, items);
}

vc_value vci_mutate_value(const vc_value *root, uint64_t *random_state, bool may_resize,
                          memory_arena *arena, char description[MUTATION_DESCRIPTION_SIZE]) {
    mutation_state mutation = {rng_next(random_state), arena, may_resize,
                               .description = description};
    // Half of the fills take a value other than the first drawn, since one value may dominate.
    uint64_t element_count = count_elements(root);
    int draw_count = rng_below(&mutation.random_state, 2) ? MAX_FILL_DRAWS : 1;
    while (element_count && draw_count-- && !choose_fill_value(&mutation, root, element_count))
        continue;
    vc_value changed = *root;
    mutate_node(&mutation, &changed);
    return changed;
}
