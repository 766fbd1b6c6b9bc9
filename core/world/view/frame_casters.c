// Finds the shadow casters of a View's frame, with its visible models as the receivers.
#include "common/base/arguments.h"
#include "common/base/message.h"
#include "core/world/light_observer.h"
#include "core/world/view/caster_query.h"
#include "core/world/view/caster_volume.h"
#include "core/world/view/view.h"

#include <math.h>

// Writes to `result` the models that the frame's lighting found for the light of `shadow`. Returns
// false unless they are current, and include every caster.
static bool find_shared_light_result(const vc_view *view, const vc_shadow *shadow,
                                     shared_light_result *result) {
    const stage_context *context = view->context;
    const vc_stage *stage = context->stage;
    vc_entity_info light;
    if (shadow->ignore_walls || context->light_revision != stage->world.revision ||
        context->light_data_revision != stage->data_revision ||
        context->light_scheme_start_count != stage->scheme_start_count || !view->is_scheduled ||
        view->frame.lit == nullptr || !vci_chain_blocks_directional_light(stage) ||
        vci_chain_has_undrawn_occluders(stage) ||
        vc_entity_describe(stage, shadow->light, &light, nullptr) != VC_OK ||
        light.kind != VC_KIND_LIGHT || !visible_set_contains(&view->visible, shadow->light.id))
        return false;
    uint32_t light_index = context->light_indices.items[shadow->light.id];
    *result = (shared_light_result){
        ARRAY_AS_IDS(context->lit_models_by_light.items[light_index]),
        light.light.type == VC_LIGHT_DIRECTIONAL ? context->visible_margin : INFINITY};
    return true;
}

vc_status vc_frame_find_casters(const vc_frame *frame, const vc_shadow *shadow,
                                const vc_caster_options *options, vc_ids *casters,
                                vc_error *error) {
    REQUIRE_NON_NULL(error, frame, shadow, casters);
    stage_context *context = frame->view->context;
    if (context->stage == nullptr)
        return vci_set_error(error, VC_ERROR_STATE, "the Stage is destroyed");
    if (context->caster_query == nullptr)
        RETURN_IF_ERROR(vc_caster_query_create(context->stage, &context->caster_query, error));
    const vc_observer *views[VC_MAX_EYES];
    for (uint32_t eye = 0; eye < frame->eye_count; eye++) views[eye] = &frame->eyes[eye].observer;
    shared_light_result lit;
    bool has_lit = find_shared_light_result(frame->view, shadow, &lit);
    return vci_caster_query_run(context->caster_query, shadow, views, frame->eye_count,
                                frame->models, has_lit ? &lit : nullptr, options, casters, error);
}

vc_status vc_frame_casters(const vc_frame *frame, const vc_shadow *shadow, vc_ids *casters,
                           vc_error *error) {
    REQUIRE_NON_NULL(error, frame, shadow, casters);
    return vc_frame_find_casters(frame, shadow, nullptr, casters, error);
}
