// The internals of a renderer. view.c maintains the Views and their dependencies, renderer.c
// schedules and orders them, and cull.c and lighting.c fill in their frames.
#ifndef CORE_WORLD_VIEW_VIEW_H
#define CORE_WORLD_VIEW_VIEW_H

#include "core/internal.h"
#include "core/world/visible_set.h"
#include "core/world/worker_set.h"

#include <viscell/view.h>

typedef DYNAMIC_ARRAY(vc_view *) view_pointer_array;

// The state that a renderer's Views of one Stage share. All culling results use the Stage's
// allocator.
typedef struct stage_context {
    stage_listener listener;
    vc_stage *stage; // Null after the Stage is destroyed.
    vc_allocator allocator;
    vc_renderer *renderer;
    uint32_t view_count;
    worker_set workers;
    view_pointer_array scheduled_views;
    uint32_t culled_count; // How many of `scheduled_views` have been culled in this frame.
    // The lights that any View sees in this frame, and the models that each one lights.
    uint32_array lights;
    DYNAMIC_ARRAY(uint32_array) lit_models_by_light;
    // By entity id: a light's index in those two arrays. It is valid only if `lights` has the id at
    // that index.
    uint32_array light_indices;
    // If a directional light's query needs them: the bounds of all visible models, expanded by
    // `visible_margin`.
    vc_box visible_bounds;
    float visible_margin;
    // The Stage's revisions when the lights were queried.
    uint64_t light_revision, light_data_revision, light_scheme_start_count;
    vc_caster_query *caster_query; // Null until a frame first asks for casters.
} stage_context;

// An edge of the dependency graph: `source` is needed while `shown_by` is visible, or always if
// that handle is zero.
typedef struct view_dependency {
    vc_view *source;
    vc_entity shown_by;
} view_dependency;

struct vc_view {
    vc_renderer *renderer;
    stage_context *context;
    vc_view_desc desc;
    // Unique in the renderer, and ascending in order of creation.
    uint64_t serial;
    DYNAMIC_ARRAY(view_dependency) dependencies;
    uint32_t dependent_count;

    // The state of a depth-first traversal of the dependencies, which keeps its stack in the Views.
    vc_view *traversal_parent;
    uint32_t next_dependency;
    bool visited;

    bool is_scheduled, drawn; // In the latest frame.
    vc_error camera_error;    // Why its camera was unusable in that frame, or VC_OK.
    vc_frame frame;
    vc_eye eyes[VC_MAX_EYES];
    // `visible` is the set of the latest cull. Once that replaces a drawn set, `previous` is the
    // set of the last drawn frame.
    visible_set visible, previous;
    bool is_visible_set_drawn;
    visible_set faces[VC_MAX_EYES]; // For a cube map, the visible set of each face.
    // Visible in the last drawn frame, and removed since.
    entity_handle_array removed_entities;
    // The storage of frame.entered and frame.left.
    entity_handle_array events;
    // The storage of frame.lit, whose lists point into `lit_models`.
    DYNAMIC_ARRAY(vc_ids) lit;
    uint32_array lit_models;
    // The lights of each model, in compressed sparse row form.
    uint32_array light_offsets, model_lights;
};

struct vc_renderer {
    vc_allocator allocator;
    vc_backend backend;
    view_pointer_array views; // By ascending serial.
    DYNAMIC_ARRAY(stage_context *) stage_contexts;
    uint64_t last_serial;
};

// Returns the name of any View of `stage`, or nullptr if there is none.
const char *vci_renderer_find_view_name(const vc_renderer *renderer, const vc_stage *stage);
// Resets the traversal state of every View.
void vci_renderer_reset_traversal(vc_renderer *renderer);

// Fills in the View's frame, except its lighting and the order of its models.
vc_status vci_view_cull(vc_view *view, worker_context *worker, vc_error *error);
vc_status vci_view_sort_models(vc_view *view, worker_context *worker, vc_error *error);
// Fills in the model order and the lighting of the context's scheduled Views.
vc_status vci_sort_and_light_views(stage_context *context, vc_error *error);

#endif
