// The convex volumes of a shadow map's receivers and casters.
#ifndef CORE_WORLD_VIEW_CASTER_VOLUME_H
#define CORE_WORLD_VIEW_CASTER_VOLUME_H

#include <viscell/shadow.h>

// The convex volume in which shadows are visible: a view, clipped to a cascade's depth range.
typedef struct receiver_volume {
    double planes[VC_MAX_PLANES + 2][4];
    uint32_t count;
} receiver_volume;

// Returns VC_ERROR_ARGUMENT unless `shadow` is valid for `light` and for `view`, which may be null.
vc_status vci_validate_shadow(const vc_entity_info *light, const vc_shadow *shadow,
                              const vc_observer *view, vc_error *error);

// Returns the part of `view` in the cascade of `shadow`, with each plane moved out by `margin`.
receiver_volume vci_make_receiver_volume(const vc_observer *view, const vc_shadow *shadow,
                                         double margin);

// Returns a box that contains `view` up to `depth`. The box is invalid if it overflows.
vc_box vci_compute_cascade_bounds(const vc_observer *view, float depth);

// Adds to `casters` the planes of the convex hull of `view` and `light`. Planes that do not fit are
// omitted, which only enlarges the volume.
void vci_add_hull_planes(vc_observer *casters, const receiver_volume *view,
                         const vc_entity_info *light);

// Returns whether the chain may cull by anything but drawn entities' own triangles. A room's wall,
// a region, a group, a door, a BSP tree or an undrawn entity is not drawn into a shadow map. The
// model that represents it may lie just behind it, and must still shadow a partly lit receiver.
bool vci_chain_has_undrawn_occluders(const vc_stage *stage);

#endif
