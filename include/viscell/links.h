// Links store which entities each camera and light sees, and the inverse relation. A Stage with no
// vc_links pays nothing for them.
//
// Threads: a call that takes a `vc_links *` is an edit of the Stage. The others may run on many
// threads at once. The lists that they return are owned by the links, and valid until the next
// edit.
#ifndef VISCELL_LINKS_H
#define VISCELL_LINKS_H

#include "entity.h"
#include "query.h"

typedef struct vc_links vc_links;

// Creates an empty set of links on `stage`. The caller owns `*links`.
VC_API vc_status vc_links_create(vc_stage *stage, vc_links **links, vc_error *error);

// Frees `links`, which may be NULL, before or after its Stage.
VC_API void vc_links_destroy(vc_links *links);

// Commits the Stage, and recomputes the links of the `count` cameras and lights in `observers`, in
// parallel on the Stage's jobs. Each light that one of the cameras sees is linked too, and stays
// linked while any linked camera sees it.
// Errors: those of vc_stage_commit and vc_entity_observer; VC_ERROR_STATE if the Stage is
// destroyed.
VC_API vc_status vc_links_update(vc_links *links, const vc_entity *observers, uint32_t count,
                                 vc_error *error);

// Removes the links that vc_links_update made for `observer`. Removing an entity removes all its
// links too.
VC_API void vc_links_forget(vc_links *links, vc_entity observer);

// Returns the models that the camera or light with the id `observer` sees.
VC_API vc_ids vc_links_models(const vc_links *links, uint32_t observer);

// Returns the lights that the camera with the id `camera` sees.
VC_API vc_ids vc_links_lights(const vc_links *links, uint32_t camera);

// Returns the number of cameras and lights that see the entity with `id`, and writes at most
// `capacity` of their ids to `observers`. `kinds` is VC_KIND_CAMERA, VC_KIND_LIGHT or both.
VC_API uint32_t vc_links_observers(const vc_links *links, uint32_t id, uint32_t kinds,
                                   uint32_t *observers, uint32_t capacity);

// Returns whether the camera or light with the id `observer` sees the entity with `id`.
VC_API bool vc_links_has(const vc_links *links, uint32_t observer, uint32_t id);

#endif
