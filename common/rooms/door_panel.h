// Decides whether the near plane may clip a closed door's panel.
//
// A closed door blocks rays at its portal, which lies somewhere inside the panel. A near plane that
// is inside the panel clips its front, and a renderer that culls back faces then draws what is
// behind the door, although the rays start before the portal. The Stage does not know which entity
// is the panel, so the panel is assumed to fill the portal's prism, expanded by a margin.
#ifndef COMMON_ROOMS_DOOR_PANEL_H
#define COMMON_ROOMS_DOOR_PANEL_H

#include "common/rooms/portal_polygon.h"
#include "common/rooms/view_rays.h"

// Returns true if the near face of `rays` overlaps the assumed panel of a door in `polygon`. The
// door must then be treated as open.
bool vci_may_clip_door_panel(const view_rays *rays, const portal_polygon *polygon);

#endif
