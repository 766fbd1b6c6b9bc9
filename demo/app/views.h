// The Views of a scene: the player's, and those shown by a mirror, a monitor and a chrome ball. It
// uses no OpenGL.
#ifndef DEMO_APP_VIEWS_H
#define DEMO_APP_VIEWS_H

#include "demo/app/scene.h"

#include <viscell/view.h>

typedef enum view_kind { VIEW_MAIN, VIEW_MIRROR, VIEW_MONITOR, VIEW_CHROME, VIEW_COUNT } view_kind;

// The face of a flat entity that is toward an eye. Its two vectors span the whole face.
typedef struct flat_face {
    dvec3 center, width_vector, height_vector, normal;
} flat_face;

flat_face get_face_toward(const demo_scene *scene, uint32_t id, dvec3 eye);

typedef struct view_set {
    const demo_scene *scene;
    vc_entity cameras[VIEW_COUNT];
    vc_view *views[VIEW_COUNT];
    // The entity that shows each View, or VC_NONE. Only the nearest mirror and ball are active.
    uint32_t surface_ids[VIEW_COUNT];
} view_set;

// Adds the cameras, which must be done before the Stage goes to another thread.
view_set add_view_cameras(const demo_scene *scene);
// `targets` has an element for each view_kind.
vc_status create_views(view_set *views, vc_renderer *renderer, void *const *targets,
                       vc_error *error);

mat4s get_main_projection(const demo_scene *scene, double aspect);
// Places every camera for a player at the pose `player`.
vc_status aim_view_cameras(view_set *views, viewer_pose player, double aspect, double seconds,
                           vc_error *error);
vc_status set_view_lighting(view_set *views, vc_strategy lighting, vc_error *error);

#endif
