// The scalar setup of instances and clusters, in doubles.
#ifndef PLUGINS_OCCLUSION_MODEL_VIEW_H
#define PLUGINS_OCCLUSION_MODEL_VIEW_H

#include "plugins/occlusion/strip.h"

// A cluster's extent in a view.
typedef struct cluster_extent {
    // On each axis of the world: how far a vertex, or a decal on the cluster, may be from where the
    // exact transform puts it.
    dvec3 margin;
    bool crosses_near_plane, is_thick;
} cluster_extent;

// `transform` may be nullptr. Returns false if it is too nearly singular to invert.
bool vci_set_model_view(model_view *model, const screen *view, const float *transform);

// Sets the draw's clip distance and depth bounds from its cluster, model and instance. Returns
// false if the cluster cannot occlude in this view.
bool vci_measure_cluster(const screen *view, draw_record *draw, const triangle_set *faces,
                         cluster_extent *extent);

#endif
