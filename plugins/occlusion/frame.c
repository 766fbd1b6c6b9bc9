// Lays out a query's scratch memory, and renders the occluders into it.
#include "common/base/scratch_allocator.h"
#include "plugins/occlusion/scheme.h"
#include "plugins/occlusion/tuning.h"

// Indices of items and views are 16 bits.
constexpr uint32_t MAX_STRIP_DRAWS = 16000;
// Thick clusters may use this many buffers' worth of depths.
constexpr uint32_t TRIANGLE_DEPTH_LAYERS = 8;

static uint32_t min_uint(uint32_t a, uint64_t b) { return a < b ? a : (uint32_t)b; }

static uint32_t round_up_to_power_of_two(uint64_t value) {
    return 2U << (31 - __builtin_clz((min_uint(1U << 24, value) - 1) | 1));
}

void vci_configure_frame(occlusion *scheme) {
    const uint64_t triangle_count =
        scheme->occluders.triangle_count + scheme->level_instance.triangle_count;
    const uint64_t cluster_count =
        scheme->occluders.cluster_count + scheme->level_instance.cluster_count;
    const bool is_map = scheme->solid.bsp != nullptr;
    const bool is_small = !is_map && triangle_count <= SMALL_SCENE_TRIANGLE_COUNT;
    frame_layout layout = {MESH_WIDTH, MESH_HEIGHT};
    if (is_small) layout = (frame_layout){SMALL_SCENE_WIDTH, SMALL_SCENE_HEIGHT};
    else if (is_map && scheme->tests_triangles)
        layout = (frame_layout){MAP_SHAPES_WIDTH, MAP_SHAPES_HEIGHT};
    else if (is_map) layout = (frame_layout){MAP_WIDTH, MAP_HEIGHT};
    if (scheme->requested_width > 0) layout.width = scheme->requested_width;
    if (scheme->requested_height > 0) layout.height = scheme->requested_height;
    // The split does not depend on the job system, so neither does the result.
    const bool is_split =
        !is_map && triangle_count >= STRIP_TRIANGLE_THRESHOLD && scheme->budget >= STRIP_COUNT;
    layout.strip_count = is_split ? min_uint(STRIP_COUNT, layout.width) : 1;
    // Rounding up keeps the size of the scratch memory steady while occluders come and go.
    const uint32_t budget = min_uint(MAX_STRIP_DRAWS, scheme->budget / layout.strip_count);
    const uint32_t max_draw_count = round_up_to_power_of_two(2 * cluster_count + VC_LANES);
    layout.draw_capacity = min_uint(budget, max_draw_count);
    layout.segment_capacity =
        min_uint(budget * SEGMENTS_PER_CLUSTER, (uint64_t)max_draw_count * MAX_DRAW_EDGES) +
        MAX_DRAW_SEGMENTS;
    layout.packet_count = scheme->solid.expanded_faces.packet_count;
    layout.polygon_capacity = min_uint(scheme->budget, scheme->solid.expanded_faces.polygons.count);
    scheme->layout = layout;
    scheme->cluster_pixel_scale =
        cluster_count <= scheme->budget / FULL_DRAW_DIVISOR && !is_map
            ? 0
            : sqrtf((float)DEFAULT_BUDGET / max_float((float)scheme->budget, 1));
    if (is_map && scheme->tests_triangles) scheme->cluster_pixel_scale *= MAP_SHAPES_AREA_FACTOR;
}

// Each array has a vector to spare.
static void *allocate_padded_array(scratch_allocator *allocator, size_t count, size_t item_size) {
    return scratch_allocate(allocator, count * item_size + sizeof(float[VC_LANES]), 1);
}

#define ALLOCATE_ARRAY(allocator, pointer, count)                                                  \
    ((pointer) = allocate_padded_array(allocator, count, sizeof *(pointer)))

static void lay_out_strip(const frame_layout *layout, uint32_t index, strip *target,
                          scratch_allocator *allocator) {
    target->left = layout->width * index / layout->strip_count;
    target->end = layout->width * (index + 1) / layout->strip_count;
    target->has_neighbors = layout->strip_count > 1;
    const uint32_t pixel_count = (target->end - target->left) * layout->height;
    ALLOCATE_ARRAY(allocator, target->deltas, pixel_count + layout->height);
    ALLOCATE_ARRAY(allocator, target->seam_sums, pixel_count);
    ALLOCATE_ARRAY(allocator, target->seam_depths, pixel_count);
    ALLOCATE_ARRAY(allocator, target->depths,
                   target->depth_capacity = TRIANGLE_DEPTH_LAYERS * pixel_count);
    ALLOCATE_ARRAY(allocator, target->draws, target->draw_capacity = layout->draw_capacity);
    ALLOCATE_ARRAY(allocator, target->draw_minima, layout->draw_capacity);
    ALLOCATE_ARRAY(allocator, target->draw_maxima, layout->draw_capacity);
    segment_list *list = &target->segments;
    ALLOCATE_ARRAY(allocator, list->ax, list->capacity = layout->segment_capacity);
    ALLOCATE_ARRAY(allocator, list->ay, list->capacity);
    ALLOCATE_ARRAY(allocator, list->bx, list->capacity);
    ALLOCATE_ARRAY(allocator, list->by, list->capacity);
    ALLOCATE_ARRAY(allocator, list->keys[0], list->capacity);
    ALLOCATE_ARRAY(allocator, list->keys[1], list->capacity);
    ALLOCATE_ARRAY(allocator, list->sources, list->capacity);
    ALLOCATE_ARRAY(allocator, target->edge_keys,
                   target->slot_count = round_up_to_power_of_two(
                       list->capacity / EDGE_TABLE_DIVISOR + 2 * MAX_DRAW_EDGES));
    ALLOCATE_ARRAY(allocator, target->used_slots, target->slot_count);
    ALLOCATE_ARRAY(allocator, target->views,
                   target->view_capacity = layout->draw_capacity + VC_LANES);
    ALLOCATE_ARRAY(allocator, target->items,
                   target->item_capacity = 4 * layout->draw_capacity + 1024);
}

// Returns the size. With no `memory`, `f` is a dummy.
static size_t lay_out_frame(const frame_layout *layout, frame *f, char *memory) {
    scratch_allocator allocator = {memory, sizeof *f};
    const size_t pixel_count = (size_t)layout->width * layout->height;
    f->layout = *layout;
    f->view.width = layout->width;
    f->view.height = layout->height;
    f->view.strips = f->strips;
    ALLOCATE_ARRAY(&allocator, f->view.pixels, pixel_count);
    ALLOCATE_ARRAY(&allocator, f->samples, pixel_count);
    ALLOCATE_ARRAY(&allocator, f->view.exact_depths, pixel_count);
    ALLOCATE_ARRAY(&allocator, f->solid.candidates, 2 * (size_t)layout->packet_count);
    ALLOCATE_ARRAY(&allocator, f->solid.drawn, f->solid.drawn_capacity = layout->polygon_capacity);
    for (uint32_t i = 0; i < layout->strip_count; i++)
        lay_out_strip(layout, i, &f->strips[i], &allocator);
    ALLOCATE_ARRAY(&allocator, f->image, pixel_count);
    return allocator.used;
}

size_t vci_get_frame_size(const occlusion *scheme) {
    frame dummy;
    return lay_out_frame(&scheme->layout, &dummy, nullptr);
}

static void draw_solid(const occlusion *scheme, frame *f, const vc_observer *observer,
                       uint32_t pvs_cluster) {
    solid_rasterizer *solid = &f->solid;
    solid->host = scheme->cells.host;
    solid->kernels = scheme->kernels;
    solid->view = &f->view;
    solid->mesh = &scheme->solid.expanded_faces;
    solid->large_fraction =
        scheme->tests_triangles ? LARGE_POLYGON_FRACTION_WITH_SHAPES : LARGE_POLYGON_FRACTION;
    solid->count_threshold = max_float(scheme->tests_triangles ? POLYGON_COUNT_THRESHOLD_WITH_SHAPES
                                                               : POLYGON_COUNT_THRESHOLD,
                                       (float)solid->host->world->id_limit / ENTITIES_PER_POLYGON);
    vci_draw_solid(solid, &observer->volume, pvs_cluster);
    vci_clear_behind_holes(&scheme->solid.holes, scheme->kernels, &f->view);
}

typedef struct strip_job {
    const occlusion_kernels *kernels;
    strip *strips;
} strip_job;

static void run_strip_job(void *argument, uint32_t index, uint32_t) {
    const strip_job *job = argument;
    job->kernels->draw_strip(&job->strips[index]);
}

static void draw_clusters(const occlusion *scheme, frame *f, const vc_observer *observer,
                          bool draws_level) {
    const uint32_t strip_count = f->layout.strip_count;
    for (strip *target = f->strips; target < f->strips + strip_count; target++) {
        target->view = &f->view;
        target->occluders = &scheme->occluders;
        target->level_instance = draws_level ? &scheme->level_instance : nullptr;
        target->layers = observer->layers != 0 ? observer->layers : UINT32_MAX;
        const float unit_area = scheme->cluster_pixel_scale * get_pixel_area(&f->view);
        const bool is_map = scheme->solid.bsp != nullptr;
        target->min_area = unit_area * MIN_CLUSTER_PIXELS;
        target->large_area = unit_area * LARGE_CLUSTER_PIXELS;
        target->small_draw_limit = is_map ? 0 : scheme->budget / SMALL_DRAW_DIVISOR / strip_count;
        target->max_exact_draw_count = scheme->seam_budget;
    }
    f->view.samples = f->samples;
    strip_job job = {scheme->kernels, f->strips};
    const vc_jobs *jobs = &scheme->cells.host->jobs;
    if (strip_count == 1) run_strip_job(&job, 0, 0);
    else jobs->run(jobs->user, run_strip_job, &job, strip_count);
    for (uint32_t i = 0; i < strip_count; i++) f->draw_count += f->strips[i].draw_count;
    if (f->draw_count == f->solid.drawn_count || scheme->seam_budget == 0)
        f->view.samples = f->view.pixels;
}

frame *vci_render_frame(const occlusion *scheme, const vc_pass *pass) {
    frame *f = pass->scratch;
    if (f->is_rendered) return f;
    if (memcmp(&f->layout, &scheme->layout, sizeof f->layout) != 0) {
        if (f->layout.width != 0) memset(f, 0, vci_get_frame_size(scheme));
        lay_out_frame(&scheme->layout, f, pass->scratch);
    }
    f->is_rendered = true;
    f->draw_count = f->solid.drawn_count = 0;
    for (uint32_t i = 0; i < f->layout.strip_count; i++) f->strips[i].draw_count = 0;
    f->view.samples = f->view.pixels;
    f->has_projection = vci_set_projection(&f->view, pass->observer);
    uint32_t pvs_cluster;
    const solid_form form = vci_choose_solid_form(&scheme->solid, pass->observer, &pvs_cluster);
    if (!f->has_projection || (form == SOLID_NONE && scheme->occluders.cluster_count == 0))
        return f;
    scheme->kernels->clear(f->view.pixels, (size_t)f->view.width * f->view.height,
                           f->view.clear_depth);
    if (form == SOLID_EXPANDED) draw_solid(scheme, f, pass->observer, pvs_cluster);
    f->draw_count = f->solid.drawn_count;
    draw_clusters(scheme, f, pass->observer, form == SOLID_FACES);

    return f;
}

void vci_close_frame_leaks(const occlusion *scheme, frame *f) {
    if (f->view.samples != f->view.pixels) scheme->kernels->close_leaks(&f->view);
    f->view.samples = f->view.pixels;
}
