// Stores entity signatures in a level's BSP tree; see common/geometry/signature.h.
#ifndef LEVEL_ENTITY_SIGNATURES_H
#define LEVEL_ENTITY_SIGNATURES_H

#include <viscell/level.h>

// Adds a signature of each entity that the tree lists. Does nothing if the level
// has no tree, or if that has signatures already or no leaf_entity_parts. `level` is from
// vci_level_create.
vc_status vci_add_entity_signatures(vc_level *level, vc_error *error);

#endif
