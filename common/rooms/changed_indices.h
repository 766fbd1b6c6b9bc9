// Iterates over the indices of a level data array that a scheme must process: the changed ones
// after an edit, or all of them in a new scheme.
#ifndef COMMON_ROOMS_CHANGED_INDICES_H
#define COMMON_ROOMS_CHANGED_INDICES_H

#include "common/base/memory.h"

// Evaluates to the member `array` of the vc_change; or if `change` is null, to a list that stands
// for every index below `item_count`.
#define GET_CHANGED_INDICES(change, array, item_count)                                             \
    ((change) ? (change)->array : (vc_edits){nullptr, item_count})

// Returns element `position` of a list from GET_CHANGED_INDICES.
static inline uint32_t get_changed_index(vc_edits indices, uint32_t position) {
    return indices.places ? indices.places[position] : position;
}

#endif
