// An entity's pose: its transform and local bounds, which determine its world bounds.
#ifndef CORE_STAGE_POSE_H
#define CORE_STAGE_POSE_H

#include "core/stage/entity_table.h"

vc_status vci_validate_transform(const float transform[16], vc_error *error);

// Sets whichever of `transform` and `local_bounds` is not null, and recomputes the world bounds.
// The caller has validated them and reserved the columns.
void vci_set_entity_pose(entity_table *table, uint32_t id, const float *transform,
                         const vc_box *local_bounds);

#endif
