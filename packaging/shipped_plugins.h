/* For a program that links the plugins in: give vc_shipped_plugins as vc_stage_desc.plugins. */
#ifndef PACKAGING_SHIPPED_PLUGINS_H
#define PACKAGING_SHIPPED_PLUGINS_H

#include <viscell/cell.h>

VC_API const vc_plugin vc_plugin_absportal, vc_plugin_bsp, vc_plugin_occlusion, vc_plugin_octree,
    vc_plugin_portal, vc_plugin_quadtree, vc_plugin_visgroup;

static const vc_plugin *const vc_shipped_plugins[] = {
    &vc_plugin_absportal, &vc_plugin_bsp,      &vc_plugin_occlusion, &vc_plugin_octree,
    &vc_plugin_portal,    &vc_plugin_quadtree, &vc_plugin_visgroup,  NULL,
};

#endif
