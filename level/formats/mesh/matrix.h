// Column-major 4x4 matrices in double precision, which cglm does not have.
#ifndef LEVEL_FORMATS_MESH_MATRIX_H
#define LEVEL_FORMATS_MESH_MATRIX_H

#include "common/geometry/vector.h"

static const double identity_matrix[16] = {[0] = 1, [5] = 1, [10] = 1, [15] = 1};

// `product` must not alias `left` or `right`.
static inline void multiply_matrices(const double left[16], const double right[16],
                                     double product[16]) {
    for (int column = 0; column < 4; column++)
        for (int row = 0; row < 4; row++) {
            double sum = 0;
            for (int k = 0; k < 4; k++) sum += left[4 * k + row] * right[4 * column + k];
            product[4 * column + row] = sum;
        }
}

static inline dvec3 transform_point(const double matrix[16], dvec3 point) {
    dvec3 result = dvec3_add_scaled(dvec3_load(matrix + 12), dvec3_load(matrix), point.x);
    result = dvec3_add_scaled(result, dvec3_load(matrix + 4), point.y);
    return dvec3_add_scaled(result, dvec3_load(matrix + 8), point.z);
}

#endif
