// The shipped render strategies. They use only the public API, as a user's strategy would.
#include "common/base/memory.h"

#include <string.h>
#include <viscell/render.h>

// The arguments for drawing one eye of a frame.
typedef struct eye_pass {
    const vc_backend *backend;
    const vc_frame *frame;
    uint32_t eye;
    bool cube;
} eye_pass;

// Submits `models` to the back end. A cube face receives only its own models, and no batch is
// empty.
static void draw_batch(const eye_pass *self, vc_ids models, vc_ids lights, bool additive) {
    uint32_t face_models[256];
    vc_batch batch = {self->eye, models, lights, additive};
    for (uint32_t next = 0; next < models.count;) {
        if (self->cube) {
            for (batch.models = (vc_ids){face_models, 0};
                 next < models.count && batch.models.count < countof(face_models); next++) {
                face_models[batch.models.count] = models.ids[next];
                batch.models.count += vc_frame_shows(self->frame, self->eye, models.ids[next]);
            }
        } else {
            next = models.count;
        }
        if (batch.models.count) self->backend->draw(self->backend->user, self->frame, &batch);
    }
}

static void draw_light_by_light(const eye_pass *self) {
    const vc_frame *frame = self->frame;
    draw_batch(self, frame->models, (vc_ids){}, false);
    for (uint32_t i = 0; i < frame->lights.count; i++)
        draw_batch(self, frame->lit[i], (vc_ids){frame->lights.ids + i, 1}, true);
}

// Returns at most `max_count` ids of `list`, starting at index `first`.
static vc_ids slice_ids(vc_ids list, uint32_t first, uint32_t max_count) {
    if (first >= list.count) return (vc_ids){};
    return (vc_ids){list.ids + first,
                    list.count - first < max_count ? list.count - first : max_count};
}

static bool id_lists_equal(vc_ids a, vc_ids b) {
    return a.count == b.count && (!a.count || !memcmp(a.ids, b.ids, a.count * sizeof *a.ids));
}

// Draws each model with its first `per_pass` lights or, if `additive`, with all its other lights.
// Adjacent models with the same lights share their batches. Returns whether any model had the
// maximum light count.
static bool draw_in_groups(const eye_pass *self, uint32_t per_pass, bool additive) {
    const vc_frame *frame = self->frame;
    uint32_t first_light = additive ? per_pass : 0, max_count = additive ? UINT32_MAX : per_pass;
    bool has_full_batch = false;
    for (uint32_t first = 0, end = 0; first < frame->models.count; first = end) {
        vc_ids lights = slice_ids(vc_frame_lights_of(frame, first), first_light, max_count);
        for (end = first + 1; end < frame->models.count; end++)
            if (!id_lists_equal(lights,
                                slice_ids(vc_frame_lights_of(frame, end), first_light, max_count)))
                break;
        vc_ids models = slice_ids(frame->models, first, end - first);
        has_full_batch |= lights.count == max_count;
        if (!additive) draw_batch(self, models, lights, false);
        for (uint32_t drawn_count = 0; additive && drawn_count < lights.count;
             drawn_count += per_pass)
            draw_batch(self, models, slice_ids(lights, drawn_count, per_pass), true);
    }
    return has_full_batch;
}

static vc_status render_frame(const vc_strategy *self, const vc_backend *backend,
                              const vc_frame *frame, vc_error *error) {
    vc_status status = backend->prepare ? backend->prepare(backend->user, frame, error) : VC_OK;
    for (uint32_t eye = 0; status == VC_OK && eye < frame->eye_count; eye++) {
        eye_pass pass = {backend, frame, eye, self->cube};
        if (backend->begin) backend->begin(backend->user, frame, eye);
        if (backend->draw && self->lights_per_pass) {
            if (draw_in_groups(&pass, self->lights_per_pass, false))
                draw_in_groups(&pass, self->lights_per_pass, true);
        } else if (backend->draw) {
            draw_light_by_light(&pass);
        }
        if (backend->end) backend->end(backend->user, frame, eye);
    }
    return status;
}

vc_strategy vc_strategy_pass_per_light() { return (vc_strategy){.render = render_frame}; }

vc_strategy vc_strategy_lights_per_pass(uint32_t lights) {
    return (vc_strategy){.render = render_frame, .lights_per_pass = lights};
}

vc_strategy vc_strategy_cube(vc_strategy lighting) {
    lighting.cube = true;
    return lighting;
}
