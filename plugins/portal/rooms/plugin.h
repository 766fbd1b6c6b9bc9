// The half of the `portal` plugin that culls by authored rooms and portals.
#ifndef PLUGINS_PORTAL_ROOMS_PLUGIN_H
#define PLUGINS_PORTAL_ROOMS_PLUGIN_H

#include <viscell/cell.h>

// Reads VC_DATA_ROOMS, and culls by the frustum alone without it. Its one setting is the maximum
// number of views into a room. It has no `divide`, `commit` or `needs_screen` callback.
extern const vc_plugin vci_portal_rooms_plugin;

#endif
