// Shadow casters: the models in a light's range whose shadow can fall in a view, whether they are
// on screen or not. Walls and doors in level data cull none, since no shadow map draws them.
#ifndef VISCELL_SHADOW_H
#define VISCELL_SHADOW_H

#include "entity.h"
#include "query.h"

// A face of a cube map along the world's axes, in the order of OpenGL and Direct3D; or all six.
typedef enum vc_cube_face {
    VC_CUBE_ALL,
    VC_CUBE_PLUS_X,
    VC_CUBE_MINUS_X,
    VC_CUBE_PLUS_Y,
    VC_CUBE_MINUS_Y,
    VC_CUBE_PLUS_Z,
    VC_CUBE_MINUS_Z,
} vc_cube_face;

// One shadow map. Zero means the default.
typedef struct vc_shadow {
    vc_entity light;   // The light entity. Required.
    vc_cube_face face; // For a point light: only the casters in this face.
    // A cascade: only shadows that fall between these view depths. A `z_far` of 0 is no limit.
    float z_near, z_far;
    // Keeps casters behind occluders too. Set it if an occluder is not drawn as a caster.
    bool ignore_walls;
} vc_shadow;

// Initializes `casters` as the observer to query for the casters of `shadow`. `view` is a camera's
// observer, or NULL for a shadow map that must serve any view. The result is valid until the next
// edit of `stage`.
// Errors: VC_ERROR_HANDLE for a stale light; VC_ERROR_ARGUMENT for another invalid field;
// VC_ERROR_STATE if the Stage has uncommitted edits.
VC_API vc_status vc_observer_casters(vc_observer *casters, const vc_stage *stage,
                                     const vc_shadow *shadow, const vc_observer *view,
                                     vc_error *error);

// How receivers limit the casters. Zero means the default. Frozen.
typedef struct vc_caster_options {
    // How far from a receiver, in world units, the shadow filter and the normal offset may sample.
    // By default it is 1/128 of a local light's range, or for a directional light of `z_far`; or
    // with no `z_far`, of the radius of the Stage's content.
    float filter_radius;
    // Returns the casters of the whole view, as vc_observer_casters does. Set it if shadows fall on
    // something that is no entity, such as fog or your own terrain.
    bool ignore_receivers;
    // NULL, or a superset of the casters, to which the result is limited. It lets all cascades
    // share one occlusion query: pass the result for the vc_observer_casters of their whole depth
    // range. A frame supplies the models that the light lights by default, where that is safe. It
    // is not used when the receivers are ignored.
    const vc_ids *candidates;
} vc_caster_options;

// A query for the casters that can shadow given receivers. As with a vc_query, one thread at a time
// may use it, and it allocates nothing once its buffers have grown.
typedef struct vc_caster_query vc_caster_query;

// Creates a caster query of `stage`. The caller owns `*query`.
VC_API vc_status vc_caster_query_create(const vc_stage *stage, vc_caster_query **query,
                                        vc_error *error);

// Frees `query`, which may be NULL, before or after its Stage.
VC_API void vc_caster_query_destroy(vc_caster_query *query);

// Writes to `casters` the models whose shadow can fall on the part of any of `receivers` that is in
// `view` and in the cascade of `shadow`. The list is valid until `query` is next used. `view` and
// `options` may be NULL.
//
// `receivers` is usually the result of the camera's query. Lights, hidden entities and free ids in
// it are ignored. An always-visible model in one of the light's layers may be drawn outside its
// bounds, so it has the effect of `ignore_receivers`.
// Errors: those of vc_observer_casters; VC_ERROR_HANDLE for an id beyond vc_stage_id_limit;
// VC_ERROR_ARGUMENT for an invalid `filter_radius`; VC_ERROR_STATE if the Stage is destroyed.
VC_API vc_status vc_caster_query_run(vc_caster_query *query, const vc_shadow *shadow,
                                     const vc_observer *view, vc_ids receivers,
                                     const vc_caster_options *options, vc_ids *casters,
                                     vc_error *error);

// Writes to `view` the right-handed view matrix that draws `face` of an OpenGL cube map from
// `position`.
VC_API void vc_cube_face_view(const float position[3], vc_cube_face face, float view[16]);

#endif
