// Union-find over an array of parent indices, in which the root of each set is its own parent.
#ifndef COMMON_BASE_UNION_FIND_H
#define COMMON_BASE_UNION_FIND_H

#include <stdint.h>

// Returns the root of the set that contains `member`, with path halving.
static inline uint32_t union_find_root(uint32_t *parents, uint32_t member) {
    while (parents[member] != member) {
        parents[member] = parents[parents[member]];
        member = parents[member];
    }
    return member;
}

#endif
