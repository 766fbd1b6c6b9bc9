#include "tests/plugins/occlusion/fixture.h"

#include "common/geometry/aabb.h"
#include "tests/support/ray_caster.h"

static const vc_allocator heap;

double random_between(uint64_t *seed, double low, double high) {
    return low + (high - low) * (double)(rng_next(seed) >> 11) * 0x1p-53;
}

dvec3 random_point(uint64_t *seed, double size) {
    double p[3];
    for (int k = 0; k < 3; k++) p[k] = random_between(seed, -size, size);
    return dvec3_load(p);
}

fixture fixture_create(const vc_stage_desc *desc, uint64_t *seed) {
    fixture s = {.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    if (seed && rng_below(seed, 4)) {
        s.axes[0] = dvec3_normalize(random_point(seed, 1));
        s.axes[1] = dvec3_perpendicular(s.axes[0]);
        s.axes[2] = dvec3_cross(s.axes[0], s.axes[1]);
    }
    if (seed) {
        double scale = pow(10, random_between(seed, -6, 6));
        for (int k = 0; k < 3; k++) s.axes[k] = dvec3_scale(s.axes[k], scale);
        s.origin = random_point(seed, scale * pow(10, random_between(seed, -1, 3)));
    }
    ASSERT_OK(vc_stage_create(desc, &s.stage, &error));
    ASSERT_OK(vc_query_create(s.stage, &s.query, &error));
    return s;
}

void fixture_destroy(fixture *s) {
    vc_query_destroy(s->query);
    vc_stage_destroy(s->stage);
    ARRAY_FREE(&heap, s->corners);
}

dvec3 fixture_to_world(const fixture *s, dvec3 point) {
    dvec3 placed = s->origin;
    for (int k = 0; k < 3; k++)
        placed = dvec3_add_scaled(placed, s->axes[k], dvec3_component(point, k));
    return placed;
}

void fixture_add_triangle(fixture *s, dvec3 a, dvec3 b, dvec3 c) {
    const dvec3 corners[] = {a, b, c};
    for (int i = 0; i < 9; i++) {
        float number = (float)dvec3_component(fixture_to_world(s, corners[i / 3]), i % 3);
        EXPECT(ARRAY_PUSH(&heap, s->corners, number), "out of memory");
    }
}

void fixture_add_rectangle(fixture *s, dvec3 corner, dvec3 u, dvec3 v) {
    dvec3 opposite = dvec3_add(dvec3_add(corner, u), v);
    fixture_add_triangle(s, corner, dvec3_add(corner, u), opposite);
    fixture_add_triangle(s, corner, opposite, dvec3_add(corner, v));
}

uint32_t fixture_add_entity(fixture *s, uint32_t flags) {
    vc_model_desc shape = {.triangles = s->corners.items, .triangle_count = s->corners.count / 9};
    vc_entity_desc desc = {.flags = flags};
    vc_entity entity;
    ASSERT_OK(vc_model_create(&shape, &desc.model, &error));
    ASSERT_OK(vc_entity_add(s->stage, &desc, &entity, &error));
    vc_model_release(desc.model);
    s->corners.count = 0;
    return entity.id;
}

uint32_t fixture_add_box(fixture *s, dvec3 center, double half_size) {
    vc_entity_desc desc = {0};
    vc_entity entity;
    double half = half_size * dvec3_length(s->axes[0]);
    dvec3_store_floats(desc.bounds.min,
                       dvec3_sub(fixture_to_world(s, center), (dvec3){half, half, half}));
    dvec3_store_floats(desc.bounds.max,
                       dvec3_add(fixture_to_world(s, center), (dvec3){half, half, half}));
    ASSERT_OK(vc_entity_add(s->stage, &desc, &entity, &error));
    return entity.id;
}

void fixture_mark_moved(const fixture *s, uint32_t id) {
    vc_entity_info info;
    ASSERT_OK(vc_entity_describe(s->stage, vc_stage_entity(s->stage, id), &info, &error));
    ASSERT_OK(vc_entity_move(s->stage, vc_stage_entity(s->stage, id), info.transform, &error));
}

vc_observer fixture_look_at(const fixture *s, dvec3 eye, dvec3 target, double fovy) {
    vc_look look = {.fovy = fovy, .z_near = 0.1 * dvec3_length(s->axes[0])};
    dvec3_store(look.eye, fixture_to_world(s, eye));
    dvec3_store(look.target, fixture_to_world(s, target));
    dvec3_store(look.up, s->axes[1]);
    vc_observer observer;
    ASSERT_OK(vc_observer_look(&observer, &look, &error));
    return observer;
}

vc_observer fixture_make_camera(const fixture *s, uint64_t *seed, camera_type type) {
    float scale = (float)dvec3_length(s->axes[0]), view[16] = {[15] = 1}, from[3];
    dvec3 eye = fixture_to_world(s, dvec3_add((dvec3){0, 0, 10}, random_point(seed, 1)));
    for (int row = 0; row < 3; row++) {
        dvec3 axis =
            dvec3_scale(dvec3_normalize(s->axes[row]), row == 0 && !rng_below(seed, 2) ? -1 : 1);
        for (int k = 0; k < 3; k++) view[4 * k + row] = (float)dvec3_component(axis, k);
        view[12 + row] = (float)-dvec3_dot(axis, eye);
    }
    float zoom = (float)pow(10, random_between(seed, -0.7, 0.7)),
          z_near = scale * (float)pow(10, random_between(seed, -2, 0.8));
    float projection[16] = {zoom, [5] = 1.5F * zoom, [8] = 0.3F, [10] = -1, -1, [14] = -2 * z_near};
    if (type == CAMERA_ORTHOGRAPHIC) {
        memset(projection, 0, sizeof projection);
        projection[0] = projection[5] = zoom / 8 / scale;
        projection[10] = -0.001F / scale;
        projection[14] = -1;
        projection[15] = 1;
    } else if (type == CAMERA_OBLIQUE) { /* a mirror's: its near plane is oblique */
        projection[2] = (float)random_between(seed, -0.3, 0.3) * zoom;
        projection[6] = (float)random_between(seed, -0.3, 0.3) * zoom;
    }
    dvec3_store_floats(from, s->origin);
    vc_camera camera = {view, projection, .from = type == CAMERA_OBLIQUE ? from : NULL};
    vc_observer observer;
    ASSERT_OK(vc_observer_camera(&observer, &camera, &error));
    return observer;
}

vc_ids fixture_query(const fixture *s, const vc_observer *observer) {
    vc_ids visible;
    ASSERT_OK(vc_stage_commit(s->stage, &error));
    ASSERT_OK(vc_query_run(s->query, observer, &visible, &error));
    return visible;
}

/* The triangle's front is counter-clockwise. `rounding` is that of its coordinates. */
static bool may_block(const dvec3 corners[3], bool two_sided, double rounding, dvec3 from,
                      dvec3 to) {
    dvec3 normal = get_triangle_normal(corners);
    double start = dvec3_dot(normal, dvec3_sub(from, corners[0])),
           end = dvec3_dot(normal, dvec3_sub(to, corners[0]));
    double decal = FLT_EPSILON * dvec3_dot(dvec3_abs(normal), dvec3_abs(to));
    if (start * end >= 0 || fabs(end) <= decal || (start < 0 && !two_sided)) return false;
    return clip_ray_to_triangle(&(test_ray){from, dvec3_sub(to, from), 0, 1}, corners, rounding);
}

static bool entity_may_block(const vc_entity_info *info, dvec3 from, dvec3 to) {
    const vc_model_desc *shape = vc_model_describe(info->model);
    const float *m = info->transform;
    bool mirrored = dvec3_dot(dvec3_cross(dvec3_load_floats(m), dvec3_load_floats(m + 4)),
                              dvec3_load_floats(m + 8)) < 0;
    double size = dvec3_length(dvec3_load_floats(info->world_bounds.min)) +
                  dvec3_length(dvec3_load_floats(info->world_bounds.max));
    for (size_t i = 0; i < shape->triangle_count; i++) {
        dvec3 corners[3];
        for (size_t k = 0; k < 3; k++)
            corners[mirrored ? 2 - k : k] =
                dvec3_transform(m, dvec3_load_floats(shape->triangles + 9 * i + 3 * k));
        if (may_block(corners, info->flags & VC_ENTITY_TWO_SIDED, 2 * FLT_EPSILON * size, from, to))
            return true;
    }
    return false;
}

bool fixture_is_point_visible(const fixture *s, const vc_observer *observer, dvec3 point) {
    double w = plane_signed_distance(observer->screen[2], point);
    double beyond = plane_signed_distance(observer->near_plane, point);
    if (beyond <= 0 || fabs(plane_signed_distance(observer->screen[0], point)) >= w ||
        fabs(plane_signed_distance(observer->screen[1], point)) >= w)
        return false;
    for (uint32_t i = 0; i < observer->volume.plane_count; i++) { /* for any far plane */
        const float *plane = observer->volume.planes[i];
        if (dvec3_dot(dvec3_load_floats(plane), point) + plane[3] < 0) return false;
    }
    dvec3 line = observer->sight == VC_SIGHT_PARALLEL ? dvec3_load(observer->forward)
                                                      : dvec3_sub(point, dvec3_load(observer->eye));
    dvec3 from =
        dvec3_add_scaled(point, line, -beyond / dvec3_dot(dvec3_load(observer->near_plane), line));
    for (uint32_t id = 0; id < vc_stage_id_limit(s->stage); id++) {
        vc_entity entity = vc_stage_entity(s->stage, id);
        vc_entity_info info;
        if (!vc_entity_exists(s->stage, entity)) continue;
        ASSERT_OK(vc_entity_describe(s->stage, entity, &info, &error));
        if ((info.flags & (VC_ENTITY_OCCLUDER | VC_ENTITY_HIDDEN)) != VC_ENTITY_OCCLUDER) continue;
        if (observer->layers && !(observer->layers & info.layers)) continue;
        if (entity_may_block(&info, from, point)) return false;
    }
    return true;
}
