// Edges are planes through the eye, as in Olano and Greer's "Triangle Scan Conversion using 2D
// Homogeneous Coordinates", so nothing is clipped and a polygon may extend behind the eye.
#include "plugins/occlusion/screen_polygon.h"

#include "common/geometry/polygon.h"

// Below this cosine, an orthographic view runs along a plane and not through it.
constexpr double MIN_PLANE_COSINE = 0x1p-30;

// Moves a vertex by its error against `inward`.
static inline dvec3 move_outward(dvec3 point, double error, dvec3 inward) {
    const dvec3 size = dvec3_add((dvec3){error, error, error}, get_half_ulps(point));
    return dvec3_sub(point, (dvec3){copysign(size.x, inward.x), copysign(size.y, inward.y),
                                    copysign(size.z, inward.z)});
}

// The normal of the plane through an edge and the rays that touch it.
static inline dvec3 get_edge_normal(const screen *view, dvec3 a, dvec3 b, double side) {
    const dvec3 direction = dvec3_scale(dvec3_sub(b, a), side);
    return view->is_orthographic ? dvec3_cross(view->by_depth, direction)
                                 : dvec3_cross(direction, dvec3_sub(a, view->eye));
}

static inline void add_edge(screen_polygon *polygon, linear_function edge) {
    const uint32_t index = polygon->edge_count++;
    polygon->a[index] = edge.a;
    polygon->b[index] = edge.b;
    polygon->c[index] = edge.c;
}

// `side` is 1 if the observer is in front of the polygon, and -1 if behind it.
[[gnu::always_inline]] static inline void set_edges(const screen *view, const dvec3 *points,
                                                    uint32_t count, double side, double error,
                                                    screen_polygon *out) {
    for (size_t first = 0; first <= count; first += 8) {
        memset(out->a + first, 0, sizeof(double[8]));
        memset(out->b + first, 0, sizeof(double[8]));
        memset(out->c + first, 0, sizeof(double[8]));
    }
    out->edge_count = 0;
    dvec3 a = points[count - 1];
    for (uint32_t i = 0; i < count; a = points[i++]) {
        dvec3 inward = get_edge_normal(view, a, points[i], side);
        if (error > 0) {
            a = move_outward(a, error, inward);
            inward = get_edge_normal(view, a, move_outward(points[i], error, inward), side);
        }
        const double offset =
            view->is_orthographic ? dvec3_dot(inward, dvec3_sub(view->eye, a)) : 0;
        add_edge(out, project_plane(view, inward, offset));
    }
}

// Returns the side as above, or 0 if the plane is edge-on. Writes it as it faces the observer.
static inline double orient_plane(const screen *view, const double plane[4], double thickness,
                                  dvec3 *normal, double *offset) {
    *normal = dvec3_load(plane);
    *offset = plane_signed_distance(plane, view->eye);
    const double slope = get_plane_slope(view, *normal, *offset), side = copysign(1, slope);
    *normal = dvec3_scale(*normal, side);
    *offset *= side;
    return fabs(slope) > (view->is_orthographic ? MIN_PLANE_COSINE : 2 * thickness) ? side : 0;
}

bool vci_project_occluder(const screen *view, const polygon_mesh *mesh,
                          const occluder_polygon *polygon, screen_polygon *out) {
    const dvec3 *points = get_polygon_points(mesh, polygon);
    const double thickness = polygon->thickness;
    dvec3 normal;
    double offset;
    const double side = orient_plane(view, polygon->plane, thickness, &normal, &offset);
    if (side == 0 || (side < 0 && !polygon->is_two_sided)) return false;
    set_edges(view, points, polygon->point_count, side, 0, out);
    out->depth = get_plane_depth(view, normal, offset + thickness, get_depth_scale(view));

    bool is_clipped = false;
    for (uint32_t i = 0; i < polygon->point_count; i++)
        is_clipped |=
            plane_signed_distance(view->near_plane, dvec3_sub(points[i], view->eye)) <= thickness;
    if (is_clipped) { // The near plane gives one more edge.
        const dvec3 near_normal = dvec3_load(view->near_plane);
        const linear_function clip = project_plane(view, near_normal, view->near_plane[3]);
        const double slope = get_plane_slope(view, near_normal, view->near_plane[3]);
        const linear_function depth =
            get_plane_depth(view, normal, offset + copysign(thickness, slope), slope);
        add_edge(out, (linear_function){clip.a + depth.a, clip.b + depth.b, clip.c + depth.c});
    }
    return fits_floats(out->depth);
}

bool vci_project_triangle(const screen *view, const dvec3 points[3], double error,
                          depth_bound bound, screen_polygon *out) {
    double plane[4], offset;
    dvec3 normal;
    plane_from_normal_point(plane, dvec3_normalize(vci_compute_polygon_normal(points, 3)),
                            points[0]);
    const double side = orient_plane(view, plane, error, &normal, &offset);
    if (side == 0) return false;
    set_edges(view, points, 3, side, error, out);
    out->depth = bound == NEAREST_DEPTH
                     ? get_plane_depth(view, normal, offset - error, 1)
                     : get_plane_depth(view, normal, offset + error, get_depth_scale(view));
    return fits_floats(out->depth);
}
