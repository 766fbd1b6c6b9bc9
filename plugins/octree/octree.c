// The octree plugin: an orthant tree whose Cells are split on all three axes.
#include "common/spatial/orthant_tree.h"

static vc_status create_scheme(const vc_host *host, const vc_setting *settings, void **self) {
    return vci_orthant_tree_create(host, settings, ORTHANT_ALL_AXES, self);
}

static const vc_option options[] = {ORTHANT_TREE_OPTIONS, {}};

VC_PLUGIN(octree) = {
    VC_PLUGIN_HEAD,
    .name = "octree",
    .summary = "frustum culling for any scene; needs no level data",
    .flags = VC_PLUGIN_MAY_FLATTEN,
    .options = options,
    .create = create_scheme,
    .destroy = vci_orthant_tree_destroy,
    ORTHANT_TREE_CALLBACKS,
};
