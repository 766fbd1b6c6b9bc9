// Random changes to third-party level data, made without knowledge of its schema.
#ifndef CONFORM_GENERATORS_MUTATE_H
#define CONFORM_GENERATORS_MUTATE_H

#include "common/base/memory.h"

constexpr int MUTATION_DESCRIPTION_SIZE = 120;

// Returns a changed copy of `root`, which shares what is unchanged with it, and appends the path
// and the type of the change to `description`. `arena` records an allocation failure.
vc_value vci_mutate_value(const vc_value *root, uint64_t *random_state, bool may_resize,
                          memory_arena *arena, char description[MUTATION_DESCRIPTION_SIZE]);

#endif
