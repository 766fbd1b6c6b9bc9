// Finds an observer's start leaves: the leaves of a BSP tree in which its lines of sight start, or
// enter the tree's bounds. They start at the eye or `from`, and on a camera's near face.
#ifndef COMMON_BSP_START_LEAVES_H
#define COMMON_BSP_START_LEAVES_H

#include "common/bsp/descent.h"

// Visits the leaves within `radius` of where a line of sight starts. Returns false if the visitor
// stopped the descent, or if a line starts in a solid leaf. A renderer then sees out through the
// back faces, so the caller must not cull by the tree.
bool vci_visit_start_leaves(const bsp_descent *descent, const vc_observer *observer, float radius);

#endif
