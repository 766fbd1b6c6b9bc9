// Validation and bounds of light and camera entities.
#ifndef CORE_STAGE_LIGHT_CAMERA_H
#define CORE_STAGE_LIGHT_CAMERA_H

#include <viscell/entity.h>

vc_status vci_validate_light(const vc_light *light, vc_error *error);
vc_status vci_validate_lens(const vc_lens *lens, vc_error *error);

// Returns the bounds of the volume that `light` illuminates. `transform` may be nullptr.
vc_box vci_compute_light_bounds(const vc_light *light, const float *transform);

#endif
