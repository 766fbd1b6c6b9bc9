// The slots that show what the scheme did.
#include "common/base/message.h"
#include "plugins/occlusion/clipping.h"
#include "plugins/occlusion/exact_depth.h"
#include "plugins/occlusion/scheme.h"

// Returns the drawn polygon that is nearest at a point, if it is nearer than `depth`, or nullptr.
static const occluder_polygon *find_nearest_polygon(const frame *f, double x, double y,
                                                    double depth) {
    const occluder_polygon *nearest = nullptr;
    for (uint32_t i = 0; i < f->solid.drawn_count; i++) {
        const occluder_polygon *polygon = &f->solid.mesh->polygons.items[f->solid.drawn[i]];
        screen_polygon projected;
        if (!vci_project_occluder(&f->view, f->solid.mesh, polygon, &projected)) continue;
        bool is_nearer = evaluate_linear(projected.depth, x, y) > depth;
        for (uint32_t k = 0; k < projected.edge_count; k++)
            is_nearer &= projected.a[k] * x + projected.b[k] * y + projected.c[k] >= 0;
        if (!is_nearer) continue;
        depth = evaluate_linear(projected.depth, x, y);
        nearest = polygon;
    }
    return nearest;
}

// Returns the member of the batch whose box is nearest to `point`.
static uint32_t find_nearest_member(const occlusion *scheme, const occluder_batch *batch,
                                    dvec3 point) {
    uint32_t nearest = VC_NONE;
    double min_distance = INFINITY;
    for (uint32_t i = 0; i < batch->member_count; i++) {
        const uint32_t id = batch->members[i].id;
        const double distance = point_aabb_distance(point, &scheme->cells.host->world->boxes[id]);
        if (i > 0 && distance >= min_distance) continue;
        min_distance = distance;
        nearest = id;
    }
    return nearest;
}

static dvec3 unproject_point(const screen *view, double x, double y, double depth) {
    const dvec3 ray =
        dvec3_add_scaled(dvec3_add_scaled(view->at_origin, view->by_x, x), view->by_y, y);
    return dvec3_add(view->eye, view->is_orthographic ? dvec3_add_scaled(ray, view->by_depth, depth)
                                                      : dvec3_scale(ray, 1 / depth));
}

// Names the occluder at the center of the entity's rectangle.
static void append_occluder(const occlusion *scheme, const frame *f, uint32_t id, char *text,
                            size_t size) {
    alignas(64) vc_block boxes = {};
    screen_rects rects;
    block_set_aabb(&boxes, 0, &scheme->cells.host->world->boxes[id]);
    scheme->kernels->test_rects(&f->view, &boxes, 1, &rects);
    const uint32_t x = (rects.first[0][0] + rects.last[0][0]) / 2,
                   y = (rects.first[1][0] + rects.last[1][0]) / 2;
    float depth = f->view.clear_depth;
    const draw_record *draw = vci_find_nearest_draw(&f->view, scheme->kernels, x, y, &depth);
    const occluder_polygon *polygon = find_nearest_polygon(f, x + 0.5, y + 0.5, depth);
    vci_append_format(
        text, size, polygon || draw ? " behind occluders, such as " : " hidden, or off the screen");
    if (polygon != nullptr)
        vci_append_format(text, size, "the level's occluder %u", polygon->source_index);
    else if (draw == nullptr) return;
    else if (draw->instance->batch != nullptr)
        vci_append_format(text, size, "entity %u",
                          find_nearest_member(scheme, draw->instance->batch,
                                              unproject_point(&f->view, x + 0.5, y + 0.5, depth)));
    else if (draw->instance->entity != VC_NONE)
        vci_append_format(text, size, "entity %u", draw->instance->entity);
    else vci_append_format(text, size, "the level's own polygons");
}

static bool is_budget_spent(const occlusion *scheme, const frame *f) {
    bool is_spent = f->solid.drawn_count == scheme->budget;
    for (uint32_t i = 0; i < f->layout.strip_count; i++) is_spent |= is_strip_full(&f->strips[i]);
    return is_spent;
}

void vci_explain_occlusion(const void *self, const vc_pass *pass, uint32_t id, char *text,
                           size_t size) {
    const occlusion *scheme = self;
    const frame *f = vci_render_frame(scheme, pass);
    text[0] = 0;
    if (f->draw_count == 0) {
        vci_append_format(text, size, "no occluder faces the observer");
        return;
    }
    uint32_t ids[2 * VC_LANES] = {id};
    const bool is_box_visible =
        scheme->kernels->test_ids(&f->view, scheme->cells.host->world->boxes, ids, 1);
    if (is_box_visible &&
        (!scheme->tests_triangles || vci_filter_by_triangles(scheme, &f->view, ids, 1))) {
        vci_append_format(text, size, "it may show past the %u clusters and polygons drawn",
                          f->draw_count);
        if (is_budget_spent(scheme, f))
            vci_append_format(text, size, ", which is the whole budget");
        return;
    }
    vci_append_format(text, size, is_box_visible ? "its triangles are" : "its box is");
    append_occluder(scheme, f, id, text, size);
}

// Returns the pixels row by row, from 0 where nothing is drawn to 1 for the nearest.
static const float *make_image(const frame *f) {
    const screen *view = &f->view;
    const uint32_t count = view->width * view->height;
    float min_depth = FLT_MAX, max_depth = -FLT_MAX;
    for (size_t i = 0; f->draw_count > 0 && i < count; i++) {
        if (view->pixels[i] == view->clear_depth) continue;
        min_depth = min_float(min_depth, view->pixels[i]);
        max_depth = max_float(max_depth, view->pixels[i]);
    }
    for (uint32_t i = 0; i < count; i++) {
        const float depth = view->pixels[get_pixel_index(view, i % view->width, i / view->width)];
        const float fraction =
            max_depth > min_depth ? (depth - min_depth) / (max_depth - min_depth) : 1;
        // The farthest occluder is still lighter than the background.
        f->image[i] =
            f->draw_count > 0 && depth > view->clear_depth ? (1 + 7 * sqrtf(fraction)) / 8 : 0;
    }
    return f->image;
}

static void draw_contour(const strip *target, const draw_record *draw, const vc_canvas *canvas) {
    for (uint32_t i = draw->first_segment; i < draw->end_segment; i++) {
        const uint32_t source = target->segments.sources[i];
        exact_vertex ends[2];
        if (source & SOURCE_NEAR_CUT ||
            !vci_get_exact_edge(target->view, draw, source, false, ends))
            continue;
        float points[6];
        for (size_t k = 0; k < 2; k++)
            dvec3_store_floats(points + 3 * k, dvec3_add(ends[k].position, target->view->eye));
        canvas->outline(canvas->user, VC_INK_OCCLUDER, points, 2);
    }
}

void vci_draw_occluders(const void *self, const vc_pass *pass, const vc_canvas *canvas) {
    frame *f = vci_render_frame(self, pass);
    for (uint32_t i = 0; i < f->solid.drawn_count; i++) {
        const occluder_polygon *polygon = &f->solid.mesh->polygons.items[f->solid.drawn[i]];
        float points[3 * MAX_POLYGON_POINTS];
        for (size_t k = 0; k < polygon->point_count; k++)
            dvec3_store_floats(points + 3 * k, get_polygon_points(f->solid.mesh, polygon)[k]);
        canvas->outline(canvas->user, VC_INK_OCCLUDER, points, polygon->point_count);
    }
    for (const strip *target = f->strips; target < f->strips + f->layout.strip_count; target++)
        for (uint32_t i = 0; i < target->draw_count; i++)
            draw_contour(target, &target->draws[i], canvas);
    if (canvas->image == nullptr) return;
    vci_close_frame_leaks(self, f);
    canvas->image(canvas->user, make_image(f), f->view.width, f->view.height);
}

void vci_export_depth_buffer(const void *self, const vc_pass *pass, vc_depth_buffer *buffer) {
    frame *f = vci_render_frame(self, pass);
    const screen *view = &f->view;
    vci_close_frame_leaks(self, f);
    *buffer = (vc_depth_buffer){view->width, view->height, f->image, {[15] = 1}};
    for (uint32_t i = 0; i < view->width * view->height; i++) {
        const float depth = view->pixels[get_pixel_index(view, i % view->width, i / view->width)];
        const bool is_covered = f->draw_count > 0 && depth > view->clear_depth;
        f->image[i] = !is_covered ? INFINITY : view->is_orthographic ? -depth : 1 / depth;
    }
    for (size_t row = 0; f->has_projection && row < (view->is_orthographic ? 3 : 4); row++) {
        const size_t axis = row < 3 ? row : 2;
        for (size_t k = 0; k < 3; k++)
            buffer->projection[4 * k + row] = dvec3_component(view->axes[axis], (int)k);
        buffer->projection[12 + row] = view->offsets[axis] - dvec3_dot(view->axes[axis], view->eye);
    }
}
