// The half of the `portal` plugin that runs on a BSP tree, whose leaves serve as the rooms.
#ifndef PLUGINS_PORTAL_BSP_PLUGIN_H
#define PLUGINS_PORTAL_BSP_PLUGIN_H

#include <viscell/cell.h>

// Requires both VC_DATA_BSP and VC_DATA_BSP_PORTALS. Its `create` takes one setting, the leaf
// budget. It has no `divide`, `retake` or `get_traits`.
extern const vc_plugin vci_portal_bsp_plugin;

#endif
