// A cache of the models that each point light and spot light lights. It is active only if a scheme
// has VC_TRAIT_EXPENSIVE_QUERIES: rasterizing occluders takes about a hundred times as long as
// verifying that nothing near the light has changed.
#ifndef CORE_WORLD_LIGHT_CACHE_H
#define CORE_WORLD_LIGHT_CACHE_H

#include "core/world/worker_set.h"

// Sizes the cache for `stage`, or frees it if the chain does not need it. Call this before the
// tasks that call vci_find_lit_models. Returns false if allocation fails.
bool vci_light_cache_prepare(worker_set *workers, const vc_stage *stage);
void vci_light_cache_free(worker_set *workers);
void vci_light_cache_remove(worker_set *workers, uint32_t light_id);

// Writes to `result` the models that `light` lights, valid until `worker` is next used. `region` is
// as for vci_init_light_observer. Only one worker at a time may pass the same light.
vc_status vci_find_lit_models(const worker_set *workers, worker_context *worker, vc_entity light,
                              const vc_box *region, vc_ids *result, vc_error *error);

#endif
