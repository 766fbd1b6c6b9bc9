#include "common/base/message.h"
#include "common/geometry/aabb_transform.h"

vc_status vci_validate_aabb(const vc_box *box, vc_error *error) {
    for (int axis = 0; axis < 3; axis++) {
        double min = box->min[axis], max = box->max[axis];
        if (!isfinite(min) || !isfinite(max))
            return vci_set_error(error, VC_ERROR_BOUNDS, "bounds are not finite on %c (%g to %g)",
                                 'x' + axis, min, max);
        if (min > max)
            return vci_set_error(error, VC_ERROR_BOUNDS, "min is above max on %c (%.9g > %.9g)",
                                 'x' + axis, min, max);
    }
    return VC_OK;
}

vc_box vci_transform_aabb(const vc_box *box, const float matrix[16]) {
    vc_box out;
    aabb_transform_into(box, matrix, &out);
    return out;
}

void vci_draw_aabb(const vc_box *box, vc_ink ink, const vc_canvas *canvas) {
    float faces[2][4][3];
    for (int i = 0; i < 4; i++) {
        float edge[2][3];
        for (int side = 0; side < 2; side++) {
            edge[side][0] = i == 1 || i == 2 ? box->max[0] : box->min[0];
            edge[side][1] = i >= 2 ? box->max[1] : box->min[1];
            edge[side][2] = side ? box->max[2] : box->min[2];
            memcpy(faces[side][i], edge[side], sizeof edge[side]);
        }
        canvas->outline(canvas->user, ink, (const float *)edge, 2);
    }
    for (int side = 0; side < 2; side++)
        canvas->outline(canvas->user, ink, (const float *)faces[side], 4);
}
