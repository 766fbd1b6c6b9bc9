// The entry point of caster queries for a View's frame, which may have several eyes.
#ifndef CORE_WORLD_VIEW_CASTER_QUERY_H
#define CORE_WORLD_VIEW_CASTER_QUERY_H

#include <viscell/shadow.h>

// A light's result from the chain, which serves as the default candidates.
typedef struct shared_light_result {
    vc_ids models;
    float max_filter_radius; // It covers the rays within this distance of the receivers.
} shared_light_result;

// As vc_caster_query_run, for the union over `view_count` elements of `views`. The count is from 1
// to VC_MAX_EYES, and `lit` and any element may be null.
vc_status vci_caster_query_run(vc_caster_query *query, const vc_shadow *shadow,
                               const vc_observer *const *views, uint32_t view_count,
                               vc_ids receivers, const shared_light_result *lit,
                               const vc_caster_options *options, vc_ids *casters, vc_error *error);

#endif
