// The quadtree plugin: an orthant tree whose Cells are split on the two horizontal axes, and have
// unlimited height.
#include "common/spatial/orthant_tree.h"

// The index of the option "up", whose values are 0 for the Stage's up axis, or a vc_axis.
constexpr int OPTION_UP = 2;

static vc_status create_scheme(const vc_host *host, const vc_setting *settings, void **self) {
    vc_axis up =
        settings[OPTION_UP].number > 0 ? (vc_axis)settings[OPTION_UP].number : host->world->up;
    return vci_orthant_tree_create(host, settings, ORTHANT_ALL_AXES & ~(1U << (up - VC_AXIS_X)),
                                   self);
}

static const vc_option options[] = {
    ORTHANT_TREE_OPTIONS,
    {"up", "the axis that is never split", .choices = "stage|x|y|z"},
    {},
};

VC_PLUGIN(quadtree) = {
    VC_PLUGIN_HEAD,
    .name = "quadtree",
    .summary = "frustum culling for terrain and other flat worlds; needs no level data",
    .flags = VC_PLUGIN_MAY_FLATTEN,
    .options = options,
    .create = create_scheme,
    .destroy = vci_orthant_tree_destroy,
    ORTHANT_TREE_CALLBACKS,
};
