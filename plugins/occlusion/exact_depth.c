// Adds the draws that touch a pixel from the nearest, until they cover it.
#include "plugins/occlusion/exact_depth.h"

#include "plugins/occlusion/clipping.h"

#include <stdatomic.h>

// Beyond these limits the pixel keeps its depth.
constexpr uint32_t MAX_PIXEL_DRAWS = 48;
constexpr uint32_t MAX_COVERAGE_TESTS = 6;

// A draw is grazing if its depth changes by more than this fraction across the pixel.
constexpr float MIN_GRAZING_SPREAD = 0.25F;

// Draws whose depths differ by less than this fraction are added together.
constexpr float DEPTH_STEP = 1.0F / 16;

// In pixels: the least tolerance, which exceeds the error of the coverage test itself, and the
// most.
constexpr double MIN_TOLERANCE = 0x1p-33;
constexpr double MAX_TOLERANCE = 0.25;

// The winding number is taken at the first of these points that no edge is near. They avoid the
// simple fractions at which aligned geometry tends to lie.
static const float sample_offsets[][2] = {{0.537F, 0.471F}, {0.291F, 0.683F}, {0.719F, 0.227F}};

typedef struct pixel_draw {
    float depth;
    const draw_record *draw;
} pixel_draw;

// A flat draw that is seen at a grazing angle, as the ground is at the horizon. Its farthest point
// in the pixel is useless, but it covers the half-plane where `plane` exceeds any depth between
// `min_depth` and `max_depth`.
typedef struct grazing_surface {
    linear_function plane; // from the pixel's center
    double min_depth, max_depth;
} grazing_surface;

typedef struct pixel_draws {
    pixel_draw items[MAX_PIXEL_DRAWS + 1]; // nearest first
    uint32_t count;
    const draw_record *grazing_draw; // or nullptr
} pixel_draws;

// The edges in the pixel whose twins are not there.
typedef struct edge_set {
    uint32_t segments[MAX_PIXEL_EDGES];
    uint64_t twin_keys[MAX_PIXEL_EDGES];
    const draw_record *draws[MAX_PIXEL_EDGES];
    uint64_t projected; // a bit for each that `edges` has
    pixel_edges edges;
    uint32_t count;
    edge_cache *cache;
} edge_set;

static const strip *find_strip(const screen *view, uint32_t x) {
    const strip *target = view->strips;
    while (x >= target->end) target++;
    return target;
}

// Lists the draws that are nearer than `min_depth` in the pixel.
static void list_draws(const strip *target, const occlusion_kernels *kernels, uint32_t x,
                       uint32_t y, float min_depth, pixel_draws *out) {
    uint32_t indices[MAX_FOUND_DRAWS + VC_LANES], count = 0;
    const uint32_t found_count = kernels->find_pixel_draws(target, x, y, indices);
    uint32_t max_grazing_width = 0;
    out->grazing_draw = nullptr;
    for (uint32_t i = 0; i < found_count; i++) {
        const draw_record *draw = &target->draws[indices[i]];
        const float depth = get_draw_depth(draw, x, y);
        const uint32_t width =
            (uint16_t)(target->draw_maxima[indices[i]] - target->draw_minima[indices[i]]);
        if (draw->depth_spread > MIN_GRAZING_SPREAD * fabsf(depth) && width >= max_grazing_width) {
            out->grazing_draw = draw;
            max_grazing_width = width;
        }
        if (depth <= min_depth || depth == FLT_MAX) continue;
        uint32_t index = count;
        for (; index > 0 && out->items[index - 1].depth < depth; index--)
            out->items[index] = out->items[index - 1];
        out->items[index] = (pixel_draw){depth, draw};
        count += count < MAX_PIXEL_DRAWS;
    }
    out->count = count;
}

// A half-plane is covered if it has a covered point, and none of the draw's edges.
static grazing_surface measure_grazing_surface(const strip *target,
                                               const occlusion_kernels *kernels,
                                               const draw_record *draw, uint32_t x, uint32_t y) {
    constexpr float CORNER_OFFSET = 0.47F;
    if (draw == nullptr) return (grazing_surface){};
    const double a = draw->plane[0], b = draw->plane[1], center_x = x + 0.5, center_y = y + 0.5;
    const pixel_sample corner = {x, y, (float)center_x + copysignf(CORNER_OFFSET, draw->plane[0]),
                                 (float)center_y + copysignf(CORNER_OFFSET, draw->plane[1])};
    pixel_segments found;
    kernels->find_pixel_segments(&target->segments, draw, &corner, &found);
    if (found.is_ambiguous || found.winding <= 0) return (grazing_surface){};
    grazing_surface surface = {{a, b, a * x + b * y + draw->plane[2] + (fabs(a) + fabs(b)) / 2}};
    surface.max_depth = evaluate_linear(surface.plane, corner.x - center_x, corner.y - center_y);
    const segment_list *list = &target->segments;
    for (const uint32_t *i = found.indices; i < found.indices + found.count; i++) {
        const double depth =
            fmax(evaluate_linear(surface.plane, list->ax[*i] - center_x, list->ay[*i] - center_y),
                 evaluate_linear(surface.plane, list->bx[*i] - center_x, list->by[*i] - center_y));
        surface.min_depth = fmax(surface.min_depth, depth + 2 * PIXEL_MARGIN * draw->depth_spread);
    }
    return surface;
}

// Appends the edge of the half-plane where `plane` exceeds `depth`. Returns whether (x, y) is in
// it.
static bool add_half_plane(pixel_edges *edges, linear_function plane, double depth, double x,
                           double y) {
    const uint32_t i = edges->count++;
    const double scale = 1 / sqrt(plane.a * plane.a + plane.b * plane.b),
                 offset = (depth - plane.c) * scale;
    const double dx = edges->dx[i] = plane.b * scale, dy = edges->dy[i] = -plane.a * scale;
    edges->ax[i] = -dy * offset - 2 * dx;
    edges->ay[i] = dx * offset - 2 * dy;
    edges->bx[i] = -dy * offset + 2 * dx;
    edges->by[i] = dx * offset + 2 * dy;
    edges->tolerances[i] = MIN_TOLERANCE;
    return dx * (y - edges->ay[i]) - dy * (x - edges->ax[i]) > 0;
}

// Adds the segment, or removes its twin. Returns false if the set is full.
static bool toggle_edge(edge_set *set, const segment_list *list, uint32_t segment,
                        const draw_record *draw) {
    const uint32_t high = list->keys[0][segment], low = list->keys[1][segment];
    const uint64_t key = (uint64_t)high << 32 | low;
    for (uint32_t i = 0; key != 0 && i < set->count; i++) {
        if (set->twin_keys[i] != key) continue;
        const uint32_t last = --set->count;
        set->segments[i] = set->segments[last];
        set->twin_keys[i] = set->twin_keys[last];
        set->draws[i] = set->draws[last];
        set->projected &= ~(UINT64_C(1) << i | UINT64_C(1) << last);
        return true;
    }
    if (set->count == MAX_PIXEL_EDGES - 1) return false; // One is kept for a grazing surface.
    set->segments[set->count] = segment;
    set->twin_keys[set->count] = (uint64_t)(0U - high) << 32 | (0U - low);
    set->draws[set->count++] = draw;
    return true;
}

// A vertex's error moves the edge along its normal by the error's component along the gradient of
// that normal in the world. The result is linear on the screen.
static projected_edge project_edge(const screen *view, const draw_record *draw, uint32_t source) {
    exact_vertex ends[2];
    vci_get_exact_edge(view, draw, source, true, ends);
    projected_edge edge = {ends[0].x, ends[0].y, ends[1].x, ends[1].y};
    const double run = edge.bx - edge.ax, rise = edge.by - edge.ay,
                 length = sqrt(run * run + rise * rise);
    edge.inverse_length = length > 0 ? 1 / length : 0;
    edge.dx = length > 0 ? run * edge.inverse_length : 1;
    edge.dy = rise * edge.inverse_length;
    dvec3 gradient = dvec3_add_scaled(dvec3_scale(view->axes[0], edge.dy), view->axes[1], -edge.dx);
    if (!view->is_orthographic)
        gradient = dvec3_add_scaled(gradient, view->axes[2], edge.dx * edge.ay - edge.dy * edge.ax);
    for (int k = 0; k < 2; k++)
        edge.tolerances[k] = MIN_TOLERANCE + dvec3_dot(dvec3_abs(gradient), ends[k].error);
    return edge;
}

// Writes edge `index` of the set, measured from the pixel's center.
static void load_edge(const strip *target, edge_set *set, uint32_t index, double center_x,
                      double center_y) {
    const uint32_t *source = &target->segments.sources[set->segments[index]];
    const uint32_t slot = set->segments[index] % EDGE_CACHE_SIZE;
    projected_edge *edge = &set->cache->edges[slot];
    if (set->cache->keys[slot] != source)
        *edge = project_edge(target->view, set->draws[index], *source);
    set->cache->keys[slot] = source;
    pixel_edges *out = &set->edges;
    const double ax = out->ax[index] = edge->ax - center_x,
                 ay = out->ay[index] = edge->ay - center_y;
    out->bx[index] = edge->bx - center_x;
    out->by[index] = edge->by - center_y;
    out->dx[index] = edge->dx;
    out->dy[index] = edge->dy;
    const double t = clamp_double(-(edge->dx * ax + edge->dy * ay) * edge->inverse_length, 0, 1);
    out->tolerances[index] =
        clamp_double(edge->tolerances[0] + t * (edge->tolerances[1] - edge->tolerances[0]),
                     MIN_TOLERANCE, MAX_TOLERANCE);
}

typedef enum coverage { COVERAGE_NONE, COVERAGE_PARTIAL, COVERAGE_FULL } coverage;

// Tests the edges, and the part of `surface` that is nearer than they are. Lowers `*depth` to
// include that part. COVERAGE_NONE means that the sample itself is not covered.
static coverage test_coverage(const strip *target, const occlusion_kernels *kernels,
                              const pixel_sample *sample, edge_set *set, int winding,
                              const grazing_surface *surface, float *depth) {
    const double center_x = sample->column + 0.5, center_y = sample->row + 0.5;
    const double x = sample->x - center_x, y = sample->y - center_y;
    const float overlap_depth = *depth * (1 - DEPTH_STEP);
    set->edges.count = set->count;
    if (overlap_depth > surface->min_depth && overlap_depth < surface->max_depth) {
        winding += add_half_plane(&set->edges, surface->plane, overlap_depth, x, y);
        *depth = overlap_depth;
    }
    if (winding <= 0) return COVERAGE_NONE;
    for (uint32_t i = 0; i < set->count; i++)
        if (!(set->projected >> i & 1)) load_edge(target, set, i, center_x, center_y);
    set->projected = (UINT64_C(1) << set->count) - 1;
    return kernels->is_pixel_covered(&set->edges, winding, x, y) ? COVERAGE_FULL : COVERAGE_PARTIAL;
}

// Raises `*depth` if it can. Returns false if the sample is unusable: an edge is too near to tell
// its side, or it may lie in a crack that rounding has opened.
static bool compute_depth(const strip *target, const occlusion_kernels *kernels,
                          const pixel_sample *sample, const pixel_draws *draws,
                          const grazing_surface *surface, edge_cache *cache, float *depth) {
    edge_set set;
    set.cache = cache;
    set.count = 0;
    set.projected = 0;
    int winding = 0;
    float farthest = FLT_MAX;
    bool is_tested = true;
    uint32_t test_count = 0;
    const pixel_draw *end = draws->items + draws->count;
    for (const pixel_draw *next = draws->items; next < end && test_count < MAX_COVERAGE_TESTS;
         next++) {
        pixel_segments found;
        kernels->find_pixel_segments(&target->segments, next->draw, sample, &found);
        if (found.is_ambiguous) return false;
        for (uint32_t k = 0; k < found.count; k++)
            if (!toggle_edge(&set, &target->segments, found.indices[k], next->draw)) return true;
        if (found.count > 0) {
            winding += found.winding;
            farthest = next->depth;
            is_tested = false;
        }
        if (is_tested ||
            (next + 1 < end && next[1].depth > farthest - DEPTH_STEP * fabsf(farthest)))
            continue;
        float covered_depth = farthest;
        const coverage result =
            test_coverage(target, kernels, sample, &set, winding, surface, &covered_depth);
        if (result == COVERAGE_FULL) {
            *depth = max_float(*depth, covered_depth);
            return true;
        }
        is_tested = true;
        test_count += result == COVERAGE_PARTIAL;
    }
    return test_count > 0 || set.count < 2;
}

static pixel_sample make_sample(uint32_t x, uint32_t y, size_t index) {
    return (pixel_sample){x, y, (float)x + sample_offsets[index][0],
                          (float)y + sample_offsets[index][1]};
}

float vci_get_exact_depth(const screen *view, const occlusion_kernels *kernels, edge_cache *cache,
                          uint32_t x, uint32_t y) {
    const size_t index = get_pixel_index(view, x, y);
    uint32_t bits = atomic_load_explicit(&view->exact_depths[index], memory_order_relaxed);
    float depth = view->pixels[index];
    if (bits != UINT32_MAX) {
        memcpy(&depth, &bits, sizeof depth);
        return depth;
    }
    const strip *target = find_strip(view, x);
    pixel_draws draws;
    list_draws(target, kernels, x, y, depth, &draws);
    const grazing_surface surface =
        measure_grazing_surface(target, kernels, draws.grazing_draw, x, y);
    for (size_t i = 0; i < countof(sample_offsets); i++) {
        const pixel_sample sample = make_sample(x, y, i);
        if (compute_depth(target, kernels, &sample, &draws, &surface, cache, &depth)) break;
    }
    memcpy(&bits, &depth, sizeof bits);
    atomic_store_explicit(&view->exact_depths[index], bits, memory_order_relaxed);
    return depth;
}

const draw_record *vci_find_nearest_draw(const screen *view, const occlusion_kernels *kernels,
                                         uint32_t x, uint32_t y, float *depth) {
    const strip *target = find_strip(view, x);
    const pixel_sample sample = make_sample(x, y, 0);
    pixel_draws draws;
    list_draws(target, kernels, x, y, view->clear_depth, &draws);
    for (uint32_t i = 0; i < draws.count; i++) {
        pixel_segments found;
        kernels->find_pixel_segments(&target->segments, draws.items[i].draw, &sample, &found);
        if (found.winding <= 0) continue;
        *depth = draws.items[i].depth;
        return draws.items[i].draw;
    }
    return nullptr;
}
