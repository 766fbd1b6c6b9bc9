// Builds the observer of the models that a light lights, for links, Views and shadows.
#ifndef CORE_WORLD_LIGHT_OBSERVER_H
#define CORE_WORLD_LIGHT_OBSERVER_H

#include <viscell/entity.h>

// Returns whether the chain can hide any model from a directional light.
bool vci_chain_blocks_directional_light(const vc_stage *stage);

// Initializes `observer` for the models that `light` lights. For a directional light, it may
// exclude models that no ray through `region` hits; a null or empty `region` excludes none. `stage`
// must be committed, and the observer is valid until its next edit.
vc_status vci_init_light_observer(const vc_stage *stage, vc_entity light, const vc_box *region,
                                  vc_observer *observer, vc_error *error);

// As vci_init_light_observer, but a directional light is always a range query. Its `eye` and
// `near_size` are then the center and the radius of the Stage's content.
vc_status vci_init_light_range_observer(const vc_stage *stage, vc_entity light,
                                        vc_observer *observer, vc_error *error);

#endif
