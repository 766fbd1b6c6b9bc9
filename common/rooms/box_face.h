// The faces of an AABB. A face index is the position of its VC_FACE_ bit: twice the axis, plus one
// for the face at the maximum.
#ifndef COMMON_ROOMS_BOX_FACE_H
#define COMMON_ROOMS_BOX_FACE_H

#include "common/geometry/aabb.h"

// Writes the corners of `face` to `quad`, counterclockwise as seen from outside `box`.
static inline void aabb_get_face_quad(const vc_box *box, int face, float quad[4][3]) {
    const int axis = face / 2, is_max = face % 2;
    const int u_axis = (axis + 2 - is_max) % 3, v_axis = (axis + 1 + is_max) % 3;
    for (int i = 0; i < 4; i++) {
        quad[i][axis] = is_max ? box->max[axis] : box->min[axis];
        quad[i][u_axis] = i == 1 || i == 2 ? box->max[u_axis] : box->min[u_axis];
        quad[i][v_axis] = i >= 2 ? box->max[v_axis] : box->min[v_axis];
    }
}

#endif
