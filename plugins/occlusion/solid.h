// The occluders that are level data. Where a BSP tree says what is solid, each face is also grown
// into the solid around it: a floor runs on under its walls and through its doorways. The grown
// faces are few and they overlap, so they are drawn as polygons, with no work at their seams.
#ifndef PLUGINS_OCCLUSION_SOLID_H
#define PLUGINS_OCCLUSION_SOLID_H

#include "plugins/occlusion/cluster_mesh.h"
#include "plugins/occlusion/polygon_mesh.h"
#include "plugins/occlusion/solid_holes.h"

typedef struct level_solid {
    const vc_bsp *bsp; // nullptr unless there are both faces and a tree
    polygon_mesh faces, expanded_faces;
    solid_holes holes;             // if there are any, faces also grow into see-through solid
    cluster_mesh *clusters;        // the faces as they are; nullptr if there are none
    float vertex_error, thickness; // of those
    uint32_t surface_limit;        // above every id that the tree's leaves list
} level_solid;

// The form of the level's faces that holds for an observer.
typedef enum solid_form { SOLID_NONE, SOLID_FACES, SOLID_EXPANDED } solid_form;

// `solid` arrives zeroed; the level data may be nullptr. Returns false if allocation fails.
[[nodiscard]] bool vci_init_solid(level_solid *solid, const vc_allocator *allocator,
                                  const vc_occluders *faces, const vc_bsp *bsp,
                                  const vc_bsp_portals *portals);
void vci_free_solid(level_solid *solid, const vc_allocator *allocator);

// With SOLID_GROWN, writes the eye's cluster of the PVS.
solid_form vci_choose_solid_form(const level_solid *solid, const vc_observer *observer,
                                 uint32_t *pvs_cluster);

// Whether a convex polygon lies on or in the solid, and so adds nothing to it.
bool vci_is_on_solid(const level_solid *solid, const dvec3 *points, uint32_t count);

#endif
