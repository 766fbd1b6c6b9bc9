#include "plugins/occlusion/clipping.h"

// Relative to a point's distance from the eye, the error of clipping and projecting it in doubles.
constexpr double DOUBLE_RELATIVE_ERROR = 0x1p-50;

typedef struct point2 {
    double x, y;
} point2;

// The error that a vertex had before it entered the mesh. A batch's maximum would not do: it would
// close one member's slits by the rounding of another's transform.
static const float *get_source_error(const draw_record *draw, uint32_t vertex) {
    const occluder_batch *batch = draw->instance->batch;
    if (batch == nullptr || batch->corner_errors.count == 0) return draw->instance->vertex_error;
    return batch->corner_errors.items[get_cluster_source_corners(draw->cluster)[vertex]];
}

static dvec3 get_vertex_error(const screen *view, const draw_record *draw, uint32_t vertex,
                              dvec3 world) {
    dvec3 error =
        dvec3_add(get_half_ulps(world), dvec3_load_floats(get_source_error(draw, vertex)));
    error = dvec3_add_scaled(error, dvec3_abs(dvec3_sub(world, view->eye)), DOUBLE_RELATIVE_ERROR);
    if (!draw->model->has_transform) return error;
    // Evaluating the transform in floats errs about half as much again as its inputs do.
    const dvec3 local =
        dvec3_load_floats(get_cluster_positions(draw->cluster) + 3 * (size_t)vertex);
    return dvec3_add_scaled(error, get_transform_error(draw->model->transform, local), 1.5);
}

[[gnu::always_inline]] static inline void load_vertex(const screen *view, const draw_record *draw,
                                                      uint32_t vertex, bool needs_error,
                                                      exact_vertex *out) {
    const dvec3 world = get_world_vertex(draw, vertex);
    out->position = dvec3_sub(world, view->eye);
    out->distance = dvec3_dot(out->position, view->axes[2]);
    out->error = needs_error ? get_vertex_error(view, draw, vertex, world) : (dvec3){};
}

// It always starts from `inside`, so that every user of an edge gets the same point.
static inline exact_vertex cut_edge(const exact_vertex *inside, const exact_vertex *outside,
                                    double distance) {
    const double t = (inside->distance - distance) / (inside->distance - outside->distance);
    return (exact_vertex){
        .distance = distance,
        .error = dvec3_add_scaled(inside->error, dvec3_sub(outside->error, inside->error), t),
        .position =
            dvec3_add_scaled(inside->position, dvec3_sub(outside->position, inside->position), t)};
}

bool vci_get_exact_edge(const screen *view, const draw_record *draw, uint32_t source,
                        bool needs_errors, exact_vertex ends[2]) {
    const double clip = draw->clip_distance;
    if (source & SOURCE_NEAR_CUT) {
        const uint32_t corners = get_cluster_corners(draw->cluster)[source - SOURCE_NEAR_CUT];
        exact_vertex vertices[3];
        for (uint32_t k = 0; k < 3; k++)
            load_vertex(view, draw, corners >> 8 * k & UINT8_MAX, needs_errors, &vertices[k]);
        for (uint32_t k = 0; k < 3; k++) { // from where the contour leaves to where it returns
            const exact_vertex *a = &vertices[k], *b = &vertices[(k + 1) % 3];
            const bool returns = a->distance < clip;
            if (returns != (b->distance < clip))
                ends[returns != draw->is_reversed] =
                    returns ? cut_edge(b, a, clip) : cut_edge(a, b, clip);
        }
    } else {
        load_vertex(view, draw, source & UINT8_MAX, needs_errors, &ends[0]);
        load_vertex(view, draw, source >> 8, needs_errors, &ends[1]);
        if (ends[0].distance < clip && ends[1].distance < clip) return false;
        for (int k = 0; k < 2; k++)
            if (ends[k].distance < clip) ends[k] = cut_edge(&ends[!k], &ends[k], clip);
    }
    for (int k = 0; k < 2; k++) {
        const double scale = view->is_orthographic ? 1 : 1 / ends[k].distance;
        ends[k].x = (dvec3_dot(ends[k].position, view->axes[0]) + view->offsets[0]) * scale;
        ends[k].y = (dvec3_dot(ends[k].position, view->axes[1]) + view->offsets[1]) * scale;
        ends[k].error = dvec3_scale(ends[k].error, scale);
    }
    return true;
}

static uint32_t append_segment(segment_list *list, point2 a, point2 b, bool is_swapped,
                               uint32_t source) {
    const uint32_t index = list->count++;
    list->ax[index] = (float)(is_swapped ? b : a).x;
    list->ay[index] = (float)(is_swapped ? b : a).y;
    list->bx[index] = (float)(is_swapped ? a : b).x;
    list->by[index] = (float)(is_swapped ? a : b).y;
    list->keys[0][index] = list->keys[1][index] = 0;
    list->sources[index] = source;
    return index;
}

// Winding numbers are summed along rows from the left. So only the parts above, below and to the
// right of the strip are dropped; the part to its left is flattened against it. The ends are sorted
// first, so that an edge and its twin round alike.
static uint32_t append_clipped_segment(strip *target, point2 a, point2 b, uint32_t source,
                                       bool *exits_right) {
    const double left = target->left - 1.0, right = target->end + 1.0;
    const double bottom = -1, top = target->view->height + 1.0;
    if ((a.y < bottom && b.y < bottom) || (a.y > top && b.y > top)) return VC_NONE;
    const bool is_swapped = b.x < a.x || (b.x == a.x && b.y < a.y);
    const point2 from = is_swapped ? b : a, to = is_swapped ? a : b;
    a = (point2){from.x, clamp_double(from.y, bottom, top)};
    b = (point2){to.x, clamp_double(to.y, bottom, top)};
    if (a.y != from.y) a.x = from.x + (a.y - from.y) / (to.y - from.y) * (to.x - from.x);
    if (b.y != to.y) b.x = to.x + (b.y - to.y) / (to.y - from.y) * (to.x - from.x);
    *exits_right |= a.x >= right || b.x >= right;
    if (a.x >= right) return VC_NONE;
    if (b.x <= left) {
        append_segment(&target->segments, (point2){left, a.y}, (point2){left, b.y}, is_swapped,
                       source);
        return VC_NONE;
    }
    if (b.x > right) b = (point2){right, a.y + (right - a.x) / (b.x - a.x) * (b.y - a.y)};
    if (a.x < left) {
        const point2 entry = {left, a.y + (left - a.x) / (b.x - a.x) * (b.y - a.y)};
        append_segment(&target->segments, (point2){left, a.y}, entry, is_swapped, source);
        a = entry;
    }
    return append_segment(&target->segments, a, b, is_swapped, source);
}

static uint32_t hash_point(const float *x, const float *y) {
    uint32_t bits[2];
    memcpy(&bits[0], x, sizeof *x);
    memcpy(&bits[1], y, sizeof *y);
    const uint64_t hash = ((uint64_t)bits[0] << 32 | bits[1]) * UINT64_C(0x9E3779B97F4A7C15);
    return (uint32_t)(hash >> 32);
}

uint32_t vci_clip_segment(strip *target, const draw_record *draw, uint32_t index,
                          uint32_t accurate_ends, bool *exits_right) {
    segment_list *list = &target->segments;
    point2 ends[2] = {{list->ax[index], list->ay[index]}, {list->bx[index], list->by[index]}};
    list->ax[index] = list->bx[index] = 0;
    list->ay[index] = list->by[index] = DROPPED_SEGMENT_Y;
    exact_vertex exact[2];
    if (!vci_get_exact_edge(target->view, draw, list->sources[index], false, exact)) return VC_NONE;
    for (int k = 0; k < 2; k++)
        if (!(accurate_ends >> k & 1)) ends[k] = (point2){exact[k].x, exact[k].y};
    const uint32_t part =
        append_clipped_segment(target, ends[0], ends[1], list->sources[index], exits_right);
    if (part == VC_NONE) return VC_NONE;
    // Twins cancel only if they are rasterized alike, and their clip distances may differ.
    list->keys[0][part] = list->keys[0][index] + hash_point(list->ax + part, list->ay + part) -
                          hash_point(list->bx + part, list->by + part);
    list->keys[1][part] = list->keys[1][index];
    return part;
}

void vci_add_near_cuts(strip *target, const draw_record *draw, const triangle_set *faces,
                       bool *exits_right) {
    const screen *view = target->view;
    bool is_clipped[UINT8_MAX + 1];
    for (uint32_t i = 0; i < draw->cluster->vertex_count; i++)
        is_clipped[i] = dvec3_dot(dvec3_sub(get_world_vertex(draw, i), view->eye), view->axes[2]) <
                        draw->clip_distance;
    for (uint32_t word = 0; word < countof(faces->words); word++)
        for (uint32_t bits = faces->words[word]; bits != 0; bits &= bits - 1) {
            const uint32_t triangle = 32 * word + (uint32_t)__builtin_ctz(bits);
            const uint32_t corners = get_cluster_corners(draw->cluster)[triangle];
            const int clipped_count = is_clipped[corners & UINT8_MAX] +
                                      is_clipped[corners >> 8 & UINT8_MAX] +
                                      is_clipped[corners >> 16 & UINT8_MAX];
            if (clipped_count == 0 || clipped_count == 3) continue;
            exact_vertex ends[2];
            vci_get_exact_edge(view, draw, SOURCE_NEAR_CUT + triangle, false, ends);
            append_clipped_segment(target, (point2){ends[0].x, ends[0].y},
                                   (point2){ends[1].x, ends[1].y}, SOURCE_NEAR_CUT + triangle,
                                   exits_right);
        }
}
