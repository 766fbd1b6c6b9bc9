// Interpolates affine transforms, one for each lane and without branches, which cglm cannot do.
// Each is decomposed into a rotation, the remaining linear part (scale, shear and any reflection)
// and a translation, because interpolating matrices directly would shrink a rotating entity.
#include "core/world/render_thread/transform_blend.h"

#include <float.h>
#include <math.h>

typedef union decomposed_transform {
    struct {
        vf rotation[4];       // A unit quaternion: x, y, z, w.
        vf scale_shear[3][3]; // Column-major.
        vf translation[3];
    };
    vf elements[16];
} decomposed_transform;

SIMD_INLINE void transpose(const vf in[4], vf out[4]) {
    vf a = SIMD_SHUFFLE(in[0], in[1], SIMD_ZIP_LOW), b = SIMD_SHUFFLE(in[2], in[3], SIMD_ZIP_LOW);
    vf c = SIMD_SHUFFLE(in[0], in[1], SIMD_ZIP_HIGH), d = SIMD_SHUFFLE(in[2], in[3], SIMD_ZIP_HIGH);
    out[0] = SIMD_SHUFFLE(a, b, SIMD_PAIR_LOW);
    out[1] = SIMD_SHUFFLE(a, b, SIMD_PAIR_HIGH);
    out[2] = SIMD_SHUFFLE(c, d, SIMD_PAIR_LOW);
    out[3] = SIMD_SHUFFLE(c, d, SIMD_PAIR_HIGH);
}

// This and store_lanes convert between 16 floats for each entity (AoS) and 16 vectors (SoA).
SIMD_INLINE void load_lanes(float *const rows[SIMD_WIDTH], vf lanes[16]) {
#pragma GCC unroll 4
    for (size_t offset = 0; offset < 16; offset += 4) {
        vf parts[4];
#pragma GCC unroll 4
        for (int part = 0; part < 4; part++) {
            const float *addresses[SIMD_WIDTH / 4];
#pragma GCC unroll 4
            for (int quad = 0; quad < SIMD_WIDTH / 4; quad++)
                addresses[quad] = rows[4 * quad + part] + offset;
            parts[part] = vf_load_quads(addresses);
        }
        transpose(parts, lanes + offset);
    }
}

SIMD_INLINE void store_lanes(float *const rows[SIMD_WIDTH], const vf lanes[16]) {
#pragma GCC unroll 4
    for (size_t offset = 0; offset < 16; offset += 4) {
        vf parts[4];
        transpose(lanes + offset, parts);
#pragma GCC unroll 16
        for (int lane = 0; lane < SIMD_WIDTH; lane++)
            memcpy(rows[lane] + offset, (float *)&parts[lane % 4] + lane / 4 * 4, sizeof(float[4]));
    }
}

SIMD_INLINE vf dot3(const vf a[3], const vf b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
SIMD_INLINE vf dot4(const vf a[4], const vf b[4]) { return dot3(a, b) + a[3] * b[3]; }

SIMD_INLINE void cross(const vf a[3], const vf b[3], vf out[3]) {
    out[0] = a[1] * b[2] - a[2] * b[1];
    out[1] = a[2] * b[0] - a[0] * b[2];
    out[2] = a[0] * b[1] - a[1] * b[0];
}

SIMD_INLINE vf inverse_sqrt(vf v) {
    float lanes[SIMD_WIDTH];
    vf_store(lanes, v);
    for (int lane = 0; lane < SIMD_WIDTH; lane++) lanes[lane] = sqrtf(lanes[lane]);
    return 1 / vf_load(lanes);
}

SIMD_INLINE void normalize_quaternion(vf rotation[4]) {
    vf scale = inverse_sqrt(dot4(rotation, rotation));
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++) rotation[k] *= scale;
}

// Each row of the table is a multiple of the quaternion. The one with the largest diagonal element
// is the most accurate.
SIMD_INLINE void axes_to_quaternion(const vf x[3], const vf y[3], const vf z[3], vf rotation[4]) {
    vf xy = x[1] + y[0], xz = x[2] + z[0], yz = y[2] + z[1];
    vf xw = y[2] - z[1], yw = z[0] - x[2], zw = x[1] - y[0];
    const vf rows[4][4] = {{1 + x[0] - y[1] - z[2], xy, xz, xw},
                           {xy, 1 - x[0] + y[1] - z[2], yz, yw},
                           {xz, yz, 1 - x[0] - y[1] + z[2], zw},
                           {xw, yw, zw, 1 + x[0] + y[1] + z[2]}};
    vf max_diagonal = rows[0][0];
    memcpy(rotation, rows[0], sizeof rows[0]);
#pragma GCC unroll 3
    for (int row = 1; row < 4; row++) {
        vi is_larger = rows[row][row] > max_diagonal;
        max_diagonal = vf_max(max_diagonal, rows[row][row]);
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++) rotation[k] = vf_select(is_larger, rows[row][k], rotation[k]);
    }
    normalize_quaternion(rotation);
}

// Gram-Schmidt orthonormalization. A matrix that is too flat or too large for it gets the identity
// rotation.
SIMD_INLINE void decompose_matrix(const vf matrix[16], decomposed_transform *out) {
    vf axes[3][3];
    cross(matrix, matrix + 4, axes[2]);
    vf x = dot3(matrix, matrix), z = dot3(axes[2], axes[2]);
    // Below this, the cross product of two nearly parallel axes is mostly rounding error.
    vf min_cross_squared = FLT_MIN + FLT_EPSILON * x * dot3(matrix + 4, matrix + 4);
    vi usable = (x > FLT_MIN) & (z > min_cross_squared) & (z < FLT_MAX);
    x = inverse_sqrt(x);
    z = inverse_sqrt(z);
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        axes[0][k] = vf_select(usable, matrix[k] * x, vf_splat(k == 0));
        axes[2][k] = vf_select(usable, axes[2][k] * z, vf_splat(k == 2));
        out->translation[k] = matrix[12 + k];
    }
    cross(axes[2], axes[0], axes[1]);
    axes_to_quaternion(axes[0], axes[1], axes[2], out->rotation);
#pragma GCC unroll 9
    for (int i = 0; i < 9; i++)
        out->scale_shear[i / 3][i % 3] = dot3(axes[i % 3], matrix + i / 3 * 4);
}

SIMD_INLINE vi is_mirrored(const decomposed_transform *self) {
    vf normal[3];
    cross(self->scale_shear[0], self->scale_shear[1], normal);
    return dot3(normal, self->scale_shear[2]) < 0;
}

// Returns sin(t a) / sin(a), as a series in cos(a) - 1 (Eberly, "A Fast and Accurate Algorithm for
// Computing SLERP"). With these terms, the angular error of the widest rotation is under 0.01
// degrees.
SIMD_INLINE vf slerp_weight(vf t, vf cosine) {
    vf step = cosine - 1, square = t * t * step, sum = vf_splat(1);
#pragma GCC unroll 10
    for (int i = 10; i > 0; i--)
        sum = 1 + sum * ((square - (float)(i * i) * step) * (1.0F / (float)(i * (2 * i + 1))));
    return t * sum;
}

// Interpolates `from` toward `to` by `t`, and returns the lanes that have finished. The path to a
// mirror image passes through a singular matrix, so such a lane jumps to its target as soon as `t`
// is positive.
SIMD_INLINE vi blend_decomposed(decomposed_transform *from, const decomposed_transform *to, vf t) {
    vi finished = (t >= 1) | ((t > 0) & (is_mirrored(from) ^ is_mirrored(to)));
    vf cosine = dot4(from->rotation, to->rotation);
    vf from_weight = slerp_weight(1 - t, vf_abs(cosine)),
       to_weight = slerp_weight(t, vf_abs(cosine));
    // q and -q are the same rotation; take the shorter arc.
    to_weight = vf_select(cosine < 0, -to_weight, to_weight);
#pragma GCC unroll 16
    for (int k = 0; k < 16; k++) {
        vf a = from->elements[k], b = to->elements[k];
        from->elements[k] =
            vf_select(finished, b, k < 4 ? a * from_weight + b * to_weight : a + (b - a) * t);
    }
    normalize_quaternion(from->rotation);
    return finished;
}

SIMD_INLINE void compose_matrix(const decomposed_transform *self, vf matrix[16]) {
    vf x = self->rotation[0], y = self->rotation[1], z = self->rotation[2], w = self->rotation[3];
    const vf rows[3][3] = {{1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)},
                           {2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)},
                           {2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)}};
#pragma GCC unroll 16
    for (int i = 0; i < 16; i++)
        matrix[i] = i % 4 == 3 ? vf_splat(i == 15)
                    : i >= 12  ? self->translation[i % 4]
                               : dot3(rows[i % 4], self->scale_shear[i / 4]);
}

static uint32_t blend_transforms(const transform_blend_batch *batch, uint32_t count,
                                 bool as_matrices) {
    uint32_t finished = 0;
    for (uint32_t first = 0; first < count; first += SIMD_WIDTH) {
        vf matrix[16];
        decomposed_transform current, to;
        load_lanes(batch->targets + first, matrix);
        decompose_matrix(matrix, &to);
        load_lanes(batch->starts + first, current.elements);
        finished |= vi_sign_mask(blend_decomposed(&current, &to, vf_load(batch->factors + first)))
                    << first;
        if (as_matrices) compose_matrix(&current, matrix);
        store_lanes(batch->outputs + first, as_matrices ? matrix : current.elements);
    }
    return finished;
}

const transform_blend_kernels SIMD_NAME(vci_transform_blend_kernels) = {blend_transforms};
