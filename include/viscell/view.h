// A View draws a Stage through a camera into a render target. A renderer holds the Views that make
// up a frame, on any number of Stages.
//
// Threads: every call here is an edit of those Stages.
#ifndef VISCELL_VIEW_H
#define VISCELL_VIEW_H

#include "render.h"

typedef struct vc_renderer vc_renderer;

// Creates a renderer with no Views. `backend` and `allocator` may be NULL. The caller owns
// `*renderer`.
VC_API vc_status vc_renderer_create(const vc_backend *backend, const vc_allocator *allocator,
                                    vc_renderer **renderer, vc_error *error);

// Frees `renderer`, which may be NULL, and its Views, before or after their Stages.
VC_API void vc_renderer_destroy(vc_renderer *renderer);

// Commits the Stages, culls the Views and their lights in parallel on each Stage's jobs, and
// renders each scheduled View once: after those it depends on, and otherwise in the order of
// creation.
//
// A View is scheduled if no other depends on it, or if a scheduled View needs it. A View whose
// camera or Stage no longer exists is skipped. A strategy or a back end may query the Stages, but
// may edit neither them nor the Views.
// Errors: those of vc_stage_commit, the strategies and the back end; VC_ERROR_CAMERA, after the
// other Views are rendered, if a View's camera is unusable.
VC_API vc_status vc_renderer_frame(vc_renderer *renderer, vc_error *error);

// The parameters of a View.
typedef struct vc_view_desc {
    const char *name;     // For messages. May be NULL.
    vc_stage *stage;      // The Stage to draw. Required.
    vc_entity camera;     // A camera entity of `stage`. Required.
    vc_entity right_eye;  // A second camera, which makes the View stereo.
    uint32_t layers;      // The layers to draw; the camera's by default.
    void *target;         // The render target, passed to the back end.
    vc_strategy strategy; // By default, one pass per light.
    bool sort;            // Sorts front to back, by the nearest point of each model's bounds.
    // Culls a model whose bounds' diagonal spans less than this fraction of the target's height.
    float min_size;
    bool always; // Schedules the View even when its dependents do not need it.
    bool paused; // Never schedules the View.
} vc_view_desc;

// Adds a View to `renderer`, which owns it, and writes its address to `view`, which may be NULL.
// Errors: VC_ERROR_HANDLE for a stale camera; VC_ERROR_ARGUMENT for another invalid field.
VC_API vc_status vc_view_create(vc_renderer *renderer, const vc_view_desc *desc, vc_view **view,
                                vc_error *error);

// Frees `view`, which may be NULL, and removes its dependencies in both directions.
VC_API void vc_view_destroy(vc_view *view);

// Returns the parameters of `view`, which owns them. To change them, edit a copy and pass it to
// vc_view_set.
VC_API const vc_view_desc *vc_view_describe(const vc_view *view);

// Replaces the parameters of `view` by `desc`.
// Errors: those of vc_view_create; VC_ERROR_STATE if `desc` has another Stage.
VC_API vc_status vc_view_set(vc_view *view, const vc_view_desc *desc, vc_error *error);

// Makes `view` need `source` while it sees the entity `shown_by`, such as a monitor's screen; or
// always, if `shown_by` is all zero. Call it again for each further entity that shows `source`.
// Errors: VC_ERROR_CYCLE, with the cycle's path; VC_ERROR_HANDLE for a stale `shown_by`;
// VC_ERROR_ARGUMENT if `source` has another renderer.
VC_API vc_status vc_view_depend(vc_view *view, vc_view *source, vc_entity shown_by,
                                vc_error *error);

// Removes every dependency of `view` on `source`.
VC_API void vc_view_undepend(vc_view *view, const vc_view *source);

// Returns what `view` drew in the renderer's latest frame, or NULL if it was not scheduled. It is
// valid until the next frame.
VC_API const vc_frame *vc_view_frame(const vc_view *view);

#endif
