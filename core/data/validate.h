// Validation of level data. Each function returns VC_ERROR_DATA, VC_ERROR_BOUNDS or VC_ERROR_LIMIT
// unless its data is safe to copy and for a scheme to read.
#ifndef CORE_DATA_VALIDATE_H
#define CORE_DATA_VALIDATE_H

#include "common/base/message.h"

#include <viscell/data.h>

constexpr uint32_t MIN_POLYGON_POINT_COUNT = 3;

// Returns VC_ERROR_DATA from the calling function if `owner->array` is null, but `owner->count` is
// not 0.
#define REQUIRE_DATA_ARRAY(error, owner, array, count)                                             \
    do {                                                                                           \
        if ((owner)->array == nullptr && (owner)->count > 0)                                       \
            return vci_set_error(error, VC_ERROR_DATA, #array " is NULL, but " #count " is %u",    \
                                 (owner)->count);                                                  \
    } while (0)

// Requires `points` to hold `point_count` finite positions.
vc_status vci_validate_points(const float *points, uint32_t point_count, vc_error *error);

// Requires each of the `count` elements of `doors` to be non-null.
vc_status vci_validate_door_names(const char *const *doors, uint32_t count, vc_error *error);

// Each takes one vc_room, vc_portal, vc_group or vc_region.
typedef vc_status item_validator_fn(const void *item, vc_error *error);
item_validator_fn vci_validate_room, vci_validate_portal, vci_validate_group, vci_validate_region;

vc_status vci_validate_occluders(const vc_occluders *data, vc_error *error);
vc_status vci_validate_bsp_portals(const vc_bsp_portals *data, vc_error *error);
// `allocator` is for temporary memory.
vc_status vci_validate_bsp(const vc_bsp *bsp, const vc_allocator *allocator, vc_error *error);

#endif
