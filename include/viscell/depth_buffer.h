// The conservative depth buffer of an occlusion scheme, for a renderer that tests its own instances
// against it, as on a GPU. It has the threads and errors of query.h.
#ifndef VISCELL_DEPTH_BUFFER_H
#define VISCELL_DEPTH_BUFFER_H

#include "query.h"

// With x, y, depth, w = projection * (p, 1), the point p is in the pixel at column floor(x / w) and
// row floor(y / w). It is hidden if `depth` exceeds that pixel's value. This holds for the whole
// square of each pixel, so a box is hidden if its minimum depth exceeds every pixel that it
// overlaps.
typedef struct vc_depth_buffer {
    uint32_t width, height; // In pixels.
    // Row by row, from the bottom left: distances along the observer's `forward`, or INFINITY where
    // nothing is known to block sight. The query owns them, until it is next used.
    const float *depths;
    double projection[16]; // From world space to pixels and depth.
} vc_depth_buffer;

// Renders the occluders for `observer`, which is a camera, a directional light or a narrow spot
// light, and writes the result to `buffer`.
// Errors: VC_ERROR_STATE if no scheme of the chain has a depth buffer; VC_ERROR_CAMERA if
// `observer` has no projection.
VC_API vc_status vc_query_read_depth_buffer(vc_query *query, const vc_observer *observer,
                                            vc_depth_buffer *buffer, vc_error *error);

#endif
