// Segment intersection tests in double precision, for the reference checks.
#include "tools/common/segment.h"

bool clip_segment_to_plane(ray_segment *line, const double plane[4]) {
    double origin_distance = plane_signed_distance(plane, line->origin);
    double approach_rate = dvec3_dot(dvec3_load(plane), line->direction);
    if (approach_rate == 0) return origin_distance >= 0 && line->from <= line->to;
    double t_crossing = -origin_distance / approach_rate;
    if (approach_rate > 0 && t_crossing > line->from) line->from = t_crossing;
    if (approach_rate < 0 && t_crossing < line->to) line->to = t_crossing;
    return line->from <= line->to;
}

bool clip_segment_to_box(ray_segment *line, const vc_box *box) {
    for (int k = 0; k < 3; k++) {
        double min_plane[4] = {[3] = -box->min[k]}, max_plane[4] = {[3] = box->max[k]};
        min_plane[k] = 1;
        max_plane[k] = -1;
        if (!clip_segment_to_plane(line, min_plane) || !clip_segment_to_plane(line, max_plane))
            return false;
    }
    return true;
}

double intersect_segment_triangle(ray_segment line, const dvec3 corners[3], bool two_sided) {
    const dvec3 normal =
        dvec3_cross(dvec3_sub(corners[1], corners[0]), dvec3_sub(corners[2], corners[0]));
    const double approach_rate = dvec3_dot(normal, line.direction);
    if (approach_rate == 0 || (approach_rate > 0 && !two_sided)) return INFINITY;
    for (int i = 0; i < 3; i++) {
        const dvec3 a = dvec3_sub(corners[i], line.origin);
        const dvec3 b = dvec3_sub(corners[(i + 1) % 3], line.origin);
        if (approach_rate * dvec3_dot(dvec3_cross(a, b), line.direction) < 0) return INFINITY;
    }
    const double t = dvec3_dot(normal, dvec3_sub(corners[0], line.origin)) / approach_rate;
    return t >= line.from && t <= line.to ? t : INFINITY;
}

static double find_solid_entry_in_subtree(const vc_bsp *bsp, int32_t node_index, ray_segment line) {
    while (node_index >= 0) {
        const vc_bsp_node *split = &bsp->nodes[node_index];
        double origin_distance = plane_signed_distance(split->plane, line.origin);
        double approach_rate = dvec3_dot(dvec3_load(split->plane), line.direction);
        bool starts_behind = origin_distance + line.from * approach_rate < 0,
             ends_behind = origin_distance + line.to * approach_rate < 0;
        if (starts_behind != ends_behind) {
            ray_segment near_part = line;
            line.from = near_part.to =
                fmin(fmax(-origin_distance / approach_rate, line.from), line.to);
            double t_entry =
                find_solid_entry_in_subtree(bsp, split->children[starts_behind], near_part);
            if (t_entry < INFINITY) return t_entry;
        }
        node_index = split->children[ends_behind];
    }
    return bsp->leaves[~node_index].cluster < 0 ? line.from : INFINITY;
}

double find_solid_entry(const vc_bsp *bsp, ray_segment line) {
    if (!bsp || !bsp->node_count || !clip_segment_to_box(&line, &bsp->bounds)) return INFINITY;
    return find_solid_entry_in_subtree(bsp, 0, line);
}
