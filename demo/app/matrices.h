// Matrix and grid helpers for the demo. Matrices are right-handed, with clip depth from -1 to 1.
#ifndef DEMO_APP_MATRICES_H
#define DEMO_APP_MATRICES_H

#include "tools/common/poses.h"

#include <cglm/struct.h>
#include <string.h>

#define AS_FLOATS(matrix) ((const float *)&(matrix))

static inline vec3s to_vec3s(dvec3 vector) {
    return (vec3s){{(float)vector.x, (float)vector.y, (float)vector.z}};
}

static inline mat4s load_matrix(const float numbers[16]) {
    mat4s matrix;
    memcpy(&matrix, numbers, sizeof matrix);
    return matrix;
}

typedef struct grid_coordinates {
    int ring, side;
} grid_coordinates;

// Returns the coordinates of a vertex in a triangle list that covers a grid, ring by ring, with two
// triangles for each quad.
static inline grid_coordinates get_grid_vertex(int vertex_index, int side_count) {
    static const grid_coordinates offsets[6] = {{0, 0}, {0, 1}, {1, 1}, {0, 0}, {1, 1}, {1, 0}};
    return (grid_coordinates){vertex_index / 6 / side_count + offsets[vertex_index % 6].ring,
                              vertex_index / 6 % side_count + offsets[vertex_index % 6].side};
}

// Returns the transform of a camera or a light at `pose`, which looks along its -z axis.
static inline mat4s make_pose_transform(viewer_pose pose, dvec3 up) {
    dvec3 back = dvec3_scale(dvec3_normalize(pose.forward), -1),
          right = dvec3_normalize(dvec3_cross(up, back));
    if (dvec3_length(right) == 0) right = dvec3_perpendicular(back);
    return (mat4s){.col = {glms_vec4(to_vec3s(right), 0),
                           glms_vec4(to_vec3s(dvec3_cross(back, right)), 0),
                           glms_vec4(to_vec3s(back), 0), glms_vec4(to_vec3s(pose.eye), 1)}};
}

// Returns the view matrix of a camera at `pose`.
static inline mat4s make_view_matrix(viewer_pose pose, dvec3 up) {
    return glms_mat4_inv(make_pose_transform(pose, up));
}

// Returns a projection through the given rectangle on the near plane, with no far plane.
static inline mat4s make_infinite_frustum(double left, double right, double bottom, double top,
                                          double z_near) {
    mat4s matrix = glms_frustum((float)left, (float)right, (float)bottom, (float)top, (float)z_near,
                                (float)(2 * z_near));
    matrix.m22 = -1;
    matrix.m32 = (float)(-2 * z_near);
    return matrix;
}

static inline mat4s make_infinite_perspective(double fovy, double aspect, double z_near) {
    double top = z_near * tan(fovy * MATH_PI / 360);
    return make_infinite_frustum(-top * aspect, top * aspect, -top, top, z_near);
}

#endif
