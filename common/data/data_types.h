// The built-in types of level data, and their field tables.
#ifndef COMMON_DATA_DATA_TYPES_H
#define COMMON_DATA_DATA_TYPES_H

#include "common/data/schema.h"

// A data type whose name starts with this is built in. Any other is a tree of vc_value.
#define BUILTIN_TYPE_PREFIX "viscell."

typedef enum builtin_type_id : uint8_t {
    // The authored types, which a Stage stores item by item.
    BUILTIN_ROOMS,
    BUILTIN_GROUPS,
    BUILTIN_REGIONS,
    // The types that a map compiler or the baker produces.
    BUILTIN_OCCLUDERS,
    BUILTIN_BSP,
    BUILTIN_BSP_PORTALS,
    BUILTIN_TYPE_COUNT,
} builtin_type_id;

typedef struct builtin_type {
    const char *name; // A VC_DATA_ string.
    builtin_type_id id;
    data_schema schema; // Of the struct that vc_stage_set_data takes.
} builtin_type;

// Indexed by builtin_type_id.
extern const builtin_type vci_builtin_types[BUILTIN_TYPE_COUNT];

// The items of the authored types.
extern const data_schema vci_room_schema, vci_portal_schema, vci_group_schema, vci_region_schema;

// The names of the VC_FACE_ bits, from the lowest, and then nullptr.
extern const char *const vci_box_face_names[];

// Returns the built-in type called `name`, or nullptr.
const builtin_type *vci_find_builtin_type(const char *name);

static inline bool has_builtin_prefix(const char *name) {
    return strncmp(name, BUILTIN_TYPE_PREFIX, strlen(BUILTIN_TYPE_PREFIX)) == 0;
}

static inline bool is_authored_type(const builtin_type *type) {
    return type->id <= BUILTIN_REGIONS;
}

#endif
