// A hash table of strings, indexed from 0 in insertion order. All zero is an empty table.
#ifndef COMMON_BASE_NAME_TABLE_H
#define COMMON_BASE_NAME_TABLE_H

#include "common/base/memory.h"

typedef struct name_table {
    DYNAMIC_ARRAY(char *) list;
    uint32_t *slots; // Open addressing. A slot holds a name's index plus 1, or 0 if it is empty.
    uint32_t slot_count;
} name_table;

uint32_t vci_hash_string(const char *name);

// Returns the index of `name`, or VC_NONE.
uint32_t vci_name_table_find(const name_table *names, const char *name);
// Inserts a copy of `name` if it is new. Returns its index, or VC_NONE if allocation fails.
uint32_t vci_name_table_insert(name_table *names, const vc_allocator *allocator, const char *name);
// Removes all but the first `count` names.
void vci_name_table_truncate(name_table *names, const vc_allocator *allocator, uint32_t count);
void vci_name_table_free(name_table *names, const vc_allocator *allocator);
// Returns VC_ERROR_UNKNOWN for `name`, a `noun` that is not in the table, and suggests the nearest
// one.
vc_status vci_name_table_set_error(const name_table *names, const char *noun, const char *name,
                                   vc_error *error);

#endif
