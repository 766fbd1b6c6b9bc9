// Evaluates biquadratic Bézier patches by blossoming.
#include "level/formats/quake3/patch.h"

#include "common/geometry/aabb.h"
#include "common/geometry/vector.h"

#include <string.h>

// The segments along a curved direction of one patch. The chords of a quarter circle then stay
// within 1% of its radius.
constexpr uint32_t CURVE_STEP_COUNT = 6;

// The offsets of the interpolated attributes in patch_point.channels: the position, two UV pairs,
// and the color.
enum { POSITION_CHANNEL = 0, UV_CHANNEL = 3, COLOR_CHANNEL = 7, CHANNEL_COUNT = 11 };

// A direction is straight if positions deviate by less than this fraction of the patch's size, and
// UVs by less than the next constant. Less is rounding, or cannot be seen.
constexpr double POSITION_TOLERANCE = 0x1p-20;
constexpr double UV_TOLERANCE = 0x1p-10;

typedef struct patch_point {
    double channels[CHANNEL_COUNT];
} patch_point;

typedef struct bezier_patch {
    patch_point controls[3][3];
    uint32_t step_counts[2]; // The number of segments across the rows, and along them.
} bezier_patch;

static patch_point load_patch_point(const q3_vertex *vertex) {
    const float *p = vertex->position;
    const uint8_t *color = vertex->color;
    return (patch_point){{p[0], p[1], p[2], vertex->uv[0], vertex->uv[1], vertex->lightmap_uv[0],
                          vertex->lightmap_uv[1], color[0], color[1], color[2], color[3]}};
}

static const double *get_control_point(const bezier_patch *patch, int direction, int line,
                                       int step) {
    return direction ? patch->controls[line][step].channels : patch->controls[step][line].channels;
}

// Returns true if the three lines of control points in `direction` are straight, evenly spaced and
// parallel, as along a pipe. One segment is then exact.
static bool is_straight(const bezier_patch *patch, int direction) {
    const double *start = get_control_point(patch, direction, 0, 0),
                 *end = get_control_point(patch, direction, 0, 2);
    double tolerance =
        POSITION_TOLERANCE * dvec3_length(dvec3_sub(dvec3_load(end), dvec3_load(start)));
    for (int line = 0; line < 3; line++) {
        const double *a = get_control_point(patch, direction, line, 0);
        const double *b = get_control_point(patch, direction, line, 1);
        const double *c = get_control_point(patch, direction, line, 2);
        for (int k = POSITION_CHANNEL; k < UV_CHANNEL; k++)
            if (fabs(a[k] - 2 * b[k] + c[k]) > tolerance ||
                fabs((c[k] - a[k]) - (end[k] - start[k])) > tolerance)
                return false;
        for (int k = UV_CHANNEL; k < COLOR_CHANNEL; k++)
            if (fabs(a[k] - 2 * b[k] + c[k]) > UV_TOLERANCE) return false;
    }
    return true;
}

static bezier_patch load_patch(const patch_grid *grid, size_t row, size_t column) {
    bezier_patch patch;
    for (size_t i = 0; i < 3; i++)
        for (size_t j = 0; j < 3; j++)
            patch.controls[i][j] =
                load_patch_point(&grid->controls[(row + i) * grid->width + column + j]);
    for (int direction = 0; direction < 2; direction++)
        patch.step_counts[direction] = is_straight(&patch, direction) ? 1 : CURVE_STEP_COUNT;
    return patch;
}

uint64_t vci_patch_count_triangles(const patch_grid *grid) {
    uint64_t count = 0;
    for (size_t row = 0; row + 2 < grid->height; row += 2)
        for (size_t column = 0; column + 2 < grid->width; column += 2) {
            bezier_patch patch = load_patch(grid, row, column);
            count += 2 * patch.step_counts[0] * patch.step_counts[1];
        }
    return count;
}

// Returns the blossom of the curve with control points `a`, `b` and `c`: with s = t its point at t,
// and otherwise the middle control point of its part from s to t. Equal control points give exactly
// their value, so a flat patch has flat bounds.
static patch_point evaluate_blossom(const patch_point *a, const patch_point *b,
                                    const patch_point *c, double s, double t, int channel_count) {
    double first = (1 - s) * (1 - t), last = s * t;
    patch_point out;
    for (int k = 0; k < channel_count; k++)
        out.channels[k] = b->channels[k] + first * (a->channels[k] - b->channels[k]) +
                          last * (c->channels[k] - b->channels[k]);
    return out;
}

// With `shift` 0, computes the points of the tessellation. With 1, computes those control points of
// its segments that are not averages of others; the curve lies in their convex hull. Fills
// `step_counts + 1 + shift` rows and columns of `net`.
static void subdivide_patch(const bezier_patch *patch, uint32_t shift, int channel_count,
                            patch_point net[CURVE_STEP_COUNT + 2][CURVE_STEP_COUNT + 2]) {
    double from[2][CURVE_STEP_COUNT + 2], to[2][CURVE_STEP_COUNT + 2];
    for (int direction = 0; direction < 2; direction++)
        for (uint32_t i = 0, step_count = patch->step_counts[direction]; i <= step_count + shift;
             i++) {
            from[direction][i] = (double)(i < shift ? 0 : i - shift) / step_count;
            to[direction][i] = (double)(i > step_count ? step_count : i) / step_count;
        }
    for (uint32_t i = 0; i <= patch->step_counts[0] + shift; i++) {
        patch_point row_controls[3];
        for (int j = 0; j < 3; j++)
            row_controls[j] =
                evaluate_blossom(&patch->controls[0][j], &patch->controls[1][j],
                                 &patch->controls[2][j], from[0][i], to[0][i], channel_count);
        for (uint32_t j = 0; j <= patch->step_counts[1] + shift; j++)
            net[i][j] = evaluate_blossom(&row_controls[0], &row_controls[1], &row_controls[2],
                                         from[1][j], to[1][j], channel_count);
    }
}

static void expand_to_patch(const bezier_patch *patch, vc_box *bounds) {
    patch_point net[CURVE_STEP_COUNT + 2][CURVE_STEP_COUNT + 2];
    subdivide_patch(patch, 1, UV_CHANNEL, net);
    for (uint32_t i = 0; i <= patch->step_counts[0] + 1; i++)
        for (uint32_t j = 0; j <= patch->step_counts[1] + 1; j++) {
            float position[3];
            dvec3_store_floats(position, dvec3_load(net[i][j].channels));
            aabb_expand_to_points(bounds, position, 1);
        }
}

static vc_art_vertex make_art_vertex(const patch_point *corner) {
    const double *uv = corner->channels + UV_CHANNEL;
    vc_art_vertex vertex = {{(float)uv[0], (float)uv[1]},
                            .lightmap_uv = {(float)uv[2], (float)uv[3]}};
    for (int k = 0; k < 4; k++)
        vertex.color[k] = (uint8_t)lround(corner->channels[COLOR_CHANNEL + k]);
    return vertex;
}

void vci_patch_tessellate(const patch_grid *grid, float *triangles, vc_art_vertex *art,
                          vc_box *bounds) {
    static const uint32_t QUAD_CORNERS[6][2] = {{1, 1}, {1, 0}, {0, 0}, {0, 1}, {1, 1}, {0, 0}};
    for (size_t row = 0; row + 2 < grid->height; row += 2)
        for (size_t column = 0; column + 2 < grid->width; column += 2) {
            bezier_patch patch = load_patch(grid, row, column);
            expand_to_patch(&patch, bounds);
            patch_point net[CURVE_STEP_COUNT + 2][CURVE_STEP_COUNT + 2];
            subdivide_patch(&patch, 0, art ? CHANNEL_COUNT : UV_CHANNEL, net);
            for (uint32_t i = 0; i < patch.step_counts[0]; i++)
                for (uint32_t j = 0; j < patch.step_counts[1]; j++)
                    for (size_t k = 0; k < 6; k++, triangles += 3) {
                        const patch_point *corner =
                            &net[i + QUAD_CORNERS[k][0]][j + QUAD_CORNERS[k][1]];
                        dvec3_store_floats(triangles, dvec3_load(corner->channels));
                        if (art) *art++ = make_art_vertex(corner);
                    }
        }
}
