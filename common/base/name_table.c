#include "common/base/name_table.h"

#include "common/base/message.h"

#include <string.h>

// FNV-1a, with the high bits folded into the low ones.
uint32_t vci_hash_string(const char *name) {
    uint32_t hash = 2166136261U;
    for (const char *c = name; *c; c++) hash = (hash ^ (unsigned char)*c) * 16777619U;
    return hash ^ hash >> 15;
}

// Returns the slot that holds `name`, or the empty slot where it belongs.
static uint32_t *find_slot(const name_table *names, const char *name) {
    for (uint32_t hash = vci_hash_string(name);; hash++) {
        uint32_t *slot = &names->slots[hash & (names->slot_count - 1)];
        if (!*slot || strcmp(names->list.items[*slot - 1], name) == 0) return slot;
    }
}

uint32_t vci_name_table_find(const name_table *names, const char *name) {
    return names->slots ? *find_slot(names, name) - 1 : VC_NONE;
}

uint32_t vci_name_table_insert(name_table *names, const vc_allocator *allocator, const char *name) {
    uint32_t index = vci_name_table_find(names, name);
    if (index != VC_NONE) return index;
    if (names->list.count >= names->slot_count / 2) {
        uint32_t count = names->slot_count ? 2 * names->slot_count : 16;
        uint32_t *slots = count ? vci_allocate(allocator, count, sizeof *slots) : nullptr;
        if (!slots) return VC_NONE;
        vci_free(allocator, names->slots);
        names->slots = slots;
        names->slot_count = count;
        for (uint32_t i = 0; i < names->list.count; i++)
            *find_slot(names, names->list.items[i]) = i + 1;
    }
    char *copy = vci_copy_string(allocator, name, strlen(name));
    if (!copy || !ARRAY_PUSH(allocator, names->list, copy)) {
        vci_free(allocator, copy);
        return VC_NONE;
    }
    *find_slot(names, name) = names->list.count;
    return names->list.count - 1;
}

// Names are removed newest first, so that no remaining name has a cleared slot in its probe
// sequence.
void vci_name_table_truncate(name_table *names, const vc_allocator *allocator, uint32_t count) {
    for (; names->list.count > count; names->list.count--) {
        char *name = names->list.items[names->list.count - 1];
        *find_slot(names, name) = 0;
        vci_free(allocator, name);
    }
}

void vci_name_table_free(name_table *names, const vc_allocator *allocator) {
    while (names->list.count) vci_free(allocator, names->list.items[--names->list.count]);
    vci_free(allocator, names->list.items);
    vci_free(allocator, names->slots);
    *names = (name_table){};
}

vc_status vci_name_table_set_error(const name_table *names, const char *noun, const char *name,
                                   vc_error *error) {
    name_suggestion suggestion = {.unknown_name = name};
    for (uint32_t i = 0; i < names->list.count; i++)
        vci_add_name_candidate(&suggestion, names->list.items[i]);
    return vci_set_unknown_name_error(error, noun, &suggestion);
}
