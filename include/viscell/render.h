// Drawing a View: the frame that culling produces, the strategy that iterates over it, and the back
// end that the shipped strategies draw with.
//
// Threads: strategies and back ends run on the thread that calls vc_renderer_frame. A frame's
// arrays belong to its View, and are valid until the next frame.
#ifndef VISCELL_RENDER_H
#define VISCELL_RENDER_H

#include "query.h"
#include "shadow.h"

// A View has one eye; two for stereo; or the six faces of a cube, from VC_CUBE_PLUS_X on.
#define VC_MAX_EYES 6

typedef struct vc_view vc_view;

// A list of entity handles.
typedef struct vc_entities {
    const vc_entity *entities; // An array of `count` handles.
    uint32_t count;
} vc_entities;

// One viewpoint of a View.
typedef struct vc_eye {
    float view[16], projection[16]; // The matrices to draw with.
    vc_observer observer;           // The observer that it was culled with.
} vc_eye;

// What a View has to draw. vc_entity_describe gives an entity's transform and model.
typedef struct vc_frame {
    vc_view *view;    // The View that the frame belongs to.
    const char *name; // This and the next two are from its vc_view_desc.
    const vc_stage *stage;
    void *target;
    const vc_eye *eyes; // An array of `eye_count` eyes.
    uint32_t eye_count;
    vc_ids models; // What any eye may see; nearest first if the View sorts.
    vc_ids lights; // The lights whose volume any eye may see, by ascending id.
    // For each of `lights`, the elements of `models` that it lights.
    const vc_ids *lit;
    // The models and lights that became visible, and invisible, since the View's last frame. A
    // removed entity is in `left` with its old handle.
    vc_entities entered, left;
} vc_frame;

// Returns the lights that light `frame->models.ids[index]`, by ascending id.
VC_API vc_ids vc_frame_lights_of(const vc_frame *frame, uint32_t index);

// Returns whether the entity with `id` is in `frame` and, for a cube, in the face at index `eye`.
VC_API bool vc_frame_shows(const vc_frame *frame, uint32_t eye, uint32_t id);

// Writes to `casters` the models whose shadow in `shadow` can fall on the frame's models, for all
// its eyes. It uses the light's layers, so what the View leaves out, such as the player's own body,
// still casts a shadow. The list is valid until the next call for casters.
// Errors: those of vc_caster_query_run.
VC_API vc_status vc_frame_casters(const vc_frame *frame, const vc_shadow *shadow, vc_ids *casters,
                                  vc_error *error);

// As vc_frame_casters, with `options`, which may be NULL.
VC_API vc_status vc_frame_find_casters(const vc_frame *frame, const vc_shadow *shadow,
                                       const vc_caster_options *options, vc_ids *casters,
                                       vc_error *error);

// Models to draw with the same lights. For each eye, a model's first batch is not additive: it
// writes depth, and light that is no entity's, such as ambient light.
typedef struct vc_batch {
    uint32_t eye;          // An index in vc_frame.eyes.
    vc_ids models, lights; // Valid during the call of `draw`.
    bool additive;         // Whether to add the result to the target.
} vc_batch;

// The graphics calls of the shipped strategies. Any callback may be NULL.
typedef struct vc_backend {
    // Runs once a frame for each View, before its eyes: draw shadow maps here. A failure ends the
    // frame.
    vc_status (*prepare)(void *user, const vc_frame *frame, vc_error *error);
    // Binds and clears the target for the eye at index `eye`.
    void (*begin)(void *user, const vc_frame *frame, uint32_t eye);
    // Draws one batch.
    void (*draw)(void *user, const vc_frame *frame, const vc_batch *batch);
    // Finishes the eye at index `eye`.
    void (*end)(void *user, const vc_frame *frame, uint32_t eye);
    void *user; // Passed to each callback.
} vc_backend;

// A strategy owns the loop over a frame.
typedef struct vc_strategy vc_strategy;
struct vc_strategy {
    // Draws `frame`. `self` is this struct. A strategy of your own need not use `backend`. A
    // failure ends the frame.
    vc_status (*render)(const vc_strategy *self, const vc_backend *backend, const vc_frame *frame,
                        vc_error *error);
    void *user; // For `render`.
    // For the shipped strategies: the maximum light count of a batch.
    uint32_t lights_per_pass;
    bool cube; // Makes the View's eyes the faces of a cube around its camera.
};

// Returns a strategy that draws all models with no light, and then one additive batch for each
// light.
VC_API vc_strategy vc_strategy_pass_per_light(void);

// Returns a strategy that draws each model with up to `lights` of its lights, and again,
// additively, while it has more.
VC_API vc_strategy vc_strategy_lights_per_pass(uint32_t lights);

// Returns a strategy that draws six cube faces with `lighting`, each with only its own models. The
// camera gives the position, and its lens the near and far planes.
VC_API vc_strategy vc_strategy_cube(vc_strategy lighting);

#endif
