// Debug drawing: the callbacks through which the core and plugins show their decisions. See
// vc_query_draw.
#ifndef VISCELL_DRAW_H
#define VISCELL_DRAW_H

#include "base.h"

// The category of a debug primitive, from which the caller chooses a color.
typedef enum vc_ink {
    VC_INK_CELL_INVISIBLE, // The bounds of an invisible Cell.
    VC_INK_CELL_PARTLY,    // The bounds of a partly visible Cell.
    VC_INK_CELL_FULLY,     // The bounds of a fully visible Cell.
    VC_INK_VOLUME,         // The observer's volume.
    VC_INK_PORTAL_PASSED,  // A portal, opening or group face that sight passed through.
    VC_INK_PORTAL_UNSEEN,  // One that sight did not reach.
    VC_INK_PORTAL_CLOSED,  // One whose door is closed.
    VC_INK_FRUSTUM,        // The view frustum, clipped by a portal.
    VC_INK_OCCLUDER,       // An occluder polygon.
} vc_ink;

// The debug-draw callbacks. They run on the querying thread, and their arrays are valid during the
// call.
typedef struct vc_canvas {
    // Draws a line loop through `count` world positions, as x, y, z. Two points are one line.
    // Required.
    void (*outline)(void *user, vc_ink ink, const float *points, uint32_t count);
    // Shows a depth buffer of `width` by `height` pixels, bottom row first, from 0 (empty) to 1
    // (nearest). It may be NULL.
    void (*image)(void *user, const float *pixels, uint32_t width, uint32_t height);
    void *user; // Passed to both callbacks.
} vc_canvas;

#endif
