// vc_query_draw: draws the observer's volume and a scheme's Cells by visibility, for any plugin.
#include "common/base/arguments.h"
#include "common/base/message.h"
#include "common/geometry/polygon.h"
#include "core/query/query.h"

#include <viscell/inspect.h>

// A face starts as a quad, and each clipping plane adds at most one point.
constexpr uint32_t MAX_FACE_POINT_COUNT = 4 + VC_MAX_PLANES + 1;
constexpr int CIRCLE_POINT_COUNT = 48;

static void draw_line_loop(const vc_canvas *canvas, const dvec3 *points, uint32_t count) {
    float float_points[CIRCLE_POINT_COUNT][3];
    for (uint32_t i = 0; i < count; i++) dvec3_store_floats(float_points[i], points[i]);
    if (count > 1) canvas->outline(canvas->user, VC_INK_VOLUME, (const float *)float_points, count);
}

// Draws the face of the volume that lies in plane `face`, clipped at `max_distance` from the eye.
static void draw_face(const vc_observer *observer, uint32_t face, double max_distance,
                      const vc_canvas *canvas) {
    const vc_volume *volume = &observer->volume;
    double planes[VC_MAX_PLANES + 1][4];
    for (uint32_t i = 0; i < volume->plane_count; i++)
        for (int k = 0; k < 4; k++) planes[i][k] = volume->planes[i][k];
    dvec3 eye = dvec3_load(observer->eye), forward = dvec3_load(observer->forward);
    plane_from_normal_point(planes[volume->plane_count], dvec3_scale(forward, -1),
                            dvec3_add_scaled(eye, forward, max_distance));

    dvec3 normal = dvec3_load(planes[face]), tangent = dvec3_perpendicular(normal),
          bitangent = dvec3_cross(dvec3_normalize(normal), tangent);
    dvec3 center = dvec3_add_scaled(
        eye, normal, -plane_signed_distance(planes[face], eye) / dvec3_dot(normal, normal));
    dvec3 points[2][MAX_FACE_POINT_COUNT];
    double size = observer->near_size + observer->spread * max_distance;
    uint32_t count = 4, current = 0;
    for (uint32_t i = 0; i < count; i++)
        points[0][i] = dvec3_add_scaled(dvec3_add_scaled(center, tangent, i % 3 ? size : -size),
                                        bitangent, i / 2 ? size : -size);
    for (uint32_t i = 0; i <= volume->plane_count; i++)
        if (i != face) {
            count = vci_clip_polygon(points[current], count, planes[i], 0, points[!current]);
            current = !current;
        }
    draw_line_loop(canvas, points[current], count);
}

static void draw_volume(const vc_observer *observer, const vc_box *content_bounds,
                        const vc_canvas *canvas) {
    const vc_volume *volume = &observer->volume;
    double max_distance = volume->radius;
    for (int axis = 0; max_distance > 0 && !volume->plane_count && axis < 3; axis++) {
        dvec3 points[CIRCLE_POINT_COUNT];
        for (int i = 0; i < CIRCLE_POINT_COUNT; i++) {
            double offset[3] = {}, angle = 2 * MATH_PI * i / CIRCLE_POINT_COUNT;
            offset[axis] = cos(angle);
            offset[(axis + 1) % 3] = sin(angle);
            points[i] =
                dvec3_add_scaled(dvec3_load(observer->eye), dvec3_load(offset), max_distance);
        }
        draw_line_loop(canvas, points, CIRCLE_POINT_COUNT);
    }
    for (int k = 0; content_bounds && volume->radius == 0 && k < 3;
         k++) // Extend an unbounded volume to the farthest entity.
        max_distance +=
            fmax(observer->forward[k] * ((double)content_bounds->min[k] - observer->eye[k]),
                 observer->forward[k] * ((double)content_bounds->max[k] - observer->eye[k]));
    max_distance = fmin(max_distance, sqrt((double)FLT_MAX));
    for (uint32_t face = 0; face < volume->plane_count; face++)
        draw_face(observer, face, max_distance, canvas);
}

vc_status vc_query_draw(vc_query *query, const vc_observer *observer, uint32_t scheme,
                        const vc_canvas *canvas, vc_error *error) {
    REQUIRE_NON_NULL(error, query, observer, canvas);
    REQUIRE_NON_NULL(error, canvas->outline);
    const vc_stage *stage = query->stage;
    RETURN_IF_ERROR(vci_query_prepare(
        query, observer, error)); // This comes first, since it may reallocate cell_visibility.
    uint32_t cell_limit = vc_scheme_cell_limit(stage, scheme);
    if (!ARRAY_RESERVE(&query->allocator, query->cell_visibility, cell_limit))
        return vci_set_memory_error(error);
    RETURN_IF_ERROR(
        vc_query_verdicts(query, observer, scheme, query->cell_visibility.items, nullptr, error));
    const scheme_instance *instance = stage->schemes[scheme];
    vc_box content;
    draw_volume(observer,
                vci_store_get_content_bounds(&instance->store, VC_ROOT, &content) ? &content
                                                                                  : nullptr,
                canvas);
    for (uint32_t cell = 0; cell < cell_limit; cell++) {
        vc_cell info;
        if (vci_store_get_content_bounds(&instance->store, cell, &content) &&
            vc_scheme_cell(stage, scheme, cell, &info))
            vci_draw_aabb(info.has_bounds ? &info.bounds : &content,
                          (vc_ink)(VC_INK_CELL_INVISIBLE + query->cell_visibility.items[cell]),
                          canvas);
    }
    if (!instance->plugin.draw || observer->sight == VC_SIGHT_NONE) return VC_OK;
    for (uint32_t face_index = 0; face_index < query_get_face_count(query, observer);
         face_index++) {
        vc_observer face_buffer;
        const vc_observer *face = vci_query_get_face(query, observer, face_index, &face_buffer);
        // Run the chain, since what a scheme draws may depend on its input.
        for (uint32_t scheme_index = 0, count = 0; scheme_index <= scheme; scheme_index++)
            count = vci_query_run_scheme(query, scheme_index, face, true, count);
        instance->plugin.draw(instance->self, &query->scheme_states[scheme].pass, canvas);
    }
    return VC_OK;
}
