// Implements transformed_fixture.h.
#include "tests/plugins/rooms/transformed_fixture.h"

#include "common/rooms/box_face.h"

#include <stdio.h>
#include <viscell/inspect.h>

#define FOR_EACH_STAGE(fixture, stage)                                                             \
    for (vc_stage **slot = (fixture)->stages, *stage;                                              \
         slot < (fixture)->stages + 2 && (stage = *slot); slot++)

static const struct {
    // The images of the x and y axes, before orthonormalization.
    dvec3 x, y;
    bool is_mirrored;
    double scale;
    dvec3 translation;
} transforms[TRANSFORM_COUNT] = {
    {{1, 0, 0}, {0, 1, 0}, false, 1, {0, 0, 0}},
    {{0, 0, -1}, {1, 0, 0}, false, 1, {0, 0, 0}},
    {{-1, 0, 0}, {0, 1, 0}, true, 1, {0, 0, 0}},
    {{1, 0, 0}, {0, 1, 0}, false, 1, {1000.3, -517.1, 2048.7}},
    {{0, 1, 0}, {0, 0, -1}, true, 64, {-700, 90, 3}},
    {{0, 0, 1}, {0, -1, 0}, false, 1.0 / 64, {0.3, 0, -2}},
    {{3, 0, 1}, {0, 1, 0}, false, 1, {0, 0, 0}},
    {{2, 1, -3}, {1, 5, 1}, true, 64, {9000, -4000, 100}},
    {{-1, 2, 2}, {3, 1, -1}, false, 1.0 / 64, {1, 2, 3}},
};

transformed_fixture *create_fixture(int transform_index, const char *chain) {
    transformed_fixture *fixture = calloc(1, sizeof *fixture);
    EXPECT(fixture, "out of memory");
    fixture->scale = transforms[transform_index].scale;
    fixture->is_axis_aligned = transform_index < AXIS_ALIGNED_TRANSFORM_COUNT;
    dvec3 x = dvec3_normalize(transforms[transform_index].x),
          z = dvec3_normalize(dvec3_cross(x, transforms[transform_index].y));
    dvec3_store_floats(fixture->matrix, dvec3_scale(x, fixture->scale));
    dvec3_store_floats(fixture->matrix + 4, dvec3_scale(dvec3_cross(z, x), fixture->scale));
    dvec3_store_floats(
        fixture->matrix + 8,
        dvec3_scale(z, transforms[transform_index].is_mirrored ? -fixture->scale : fixture->scale));
    dvec3_store_floats(fixture->matrix + 12, transforms[transform_index].translation);
    fixture->matrix[15] = 1;
    for (int i = 0; i < 2; i++) {
        char full_chain[64];
        (void)snprintf(full_chain, sizeof full_chain, "%s%s", i ? "octree," : "", chain);
        ASSERT_OK(
            vc_stage_create(&(vc_stage_desc){.chain = full_chain}, &fixture->stages[i], &error));
        ASSERT_OK(vc_query_create(fixture->stages[i], &fixture->queries[i], &error));
    }
    return fixture;
}

void destroy_fixture(transformed_fixture *fixture) {
    for (int i = 0; i < 2; i++) {
        vc_query_destroy(fixture->queries[i]);
        vc_stage_destroy(fixture->stages[i]);
    }
    vci_name_table_free(&fixture->entity_names, nullptr);
    vci_arena_free(&fixture->arena);
    free(fixture);
}

static dvec3 transform_point(const transformed_fixture *fixture, dvec3 point) {
    return dvec3_transform(fixture->matrix, point);
}

static dvec3 transform_direction(const transformed_fixture *fixture, dvec3 direction) {
    return dvec3_normalize(
        dvec3_sub(transform_point(fixture, direction), transform_point(fixture, VEC3(0, 0, 0))));
}

const float *transform_points(transformed_fixture *fixture, const dvec3 *points, uint32_t count) {
    float *out = vci_arena_allocate(&fixture->arena, count, sizeof(float[3]));
    for (uint32_t i = 0; i < count; i++)
        dvec3_store_floats(out + 3 * i, transform_point(fixture, points[i]));
    return out;
}

static void transform_face(const transformed_fixture *fixture, const vc_box *box, int face,
                           float quad[4][3]) {
    aabb_get_face_quad(box, face, quad);
    for (int i = 0; i < 4; i++)
        dvec3_store_floats(quad[i], transform_point(fixture, dvec3_load_floats(quad[i])));
}

const float *transform_quad(transformed_fixture *fixture, vc_box rectangle) {
    float quad[4][3];
    int axis = rectangle.min[0] == rectangle.max[0]   ? 0
               : rectangle.min[1] == rectangle.max[1] ? 1
                                                      : 2;
    transform_face(fixture, &rectangle, 2 * axis, quad);
    return vci_arena_copy(&fixture->arena, quad, 1, sizeof quad);
}

static vc_box transform_corners(const transformed_fixture *fixture, vc_box box,
                                float corners[2][4][3]) {
    vc_box bounds = aabb_make_empty();
    for (int face = 0; face < 2; face++) transform_face(fixture, &box, face, corners[face]);
    aabb_expand_to_points(&bounds, (float *)corners, 8);
    return bounds;
}

static vc_box transform_box(const transformed_fixture *fixture, vc_box box) {
    float corners[2][4][3];
    return transform_corners(fixture, box, corners);
}

void add_room(transformed_fixture *fixture, const char *name, vc_box box) {
    float corners[2][4][3];
    vc_room room = {name, transform_corners(fixture, box, corners), (float *)corners,
                    fixture->is_axis_aligned ? 0 : 8};
    FOR_EACH_STAGE(fixture, stage) ASSERT_OK(vc_room_add(stage, &room, &error));
}

void add_portal(transformed_fixture *fixture, vc_portal portal) {
    FOR_EACH_STAGE(fixture, stage) ASSERT_OK(vc_portal_add(stage, &portal, nullptr, &error));
}

void add_doorway(transformed_fixture *fixture, const char *first_room, const char *second_room,
                 vc_box rectangle, const char *door) {
    add_portal(fixture,
               (vc_portal){
                   {first_room, second_room}, transform_quad(fixture, rectangle), 4, .door = door});
}

void add_group(transformed_fixture *fixture, vc_group group) {
    uint32_t walls = 0;
    for (int face = 0; face < 6; face++)
        for (int axis = 0; axis < 3; axis++) {
            float component = fixture->matrix[face / 2 * 4 + axis];
            if (component != 0)
                walls |= (group.walls >> face & 1) << (2 * axis + (face % 2 ^ (component < 0)));
        }
    group.walls = walls;
    group.box = transform_box(fixture, group.box);
    group.inside = transform_box(fixture, group.inside);
    group.distance *= (float)fixture->scale;
    FOR_EACH_STAGE(fixture, stage) ASSERT_OK(vc_group_add(stage, &group, &error));
}

void add_region(transformed_fixture *fixture, const char *name, vc_box box,
                const vc_opening *openings, uint32_t count) {
    vc_region region = {name, transform_box(fixture, box), openings, count};
    FOR_EACH_STAGE(fixture, stage) ASSERT_OK(vc_region_add(stage, &region, &error));
}

void set_entity(transformed_fixture *fixture, const char *name, vc_box box) {
    uint32_t entity_count = fixture->entity_names.list.count,
             id = vci_name_table_insert(&fixture->entity_names, nullptr, name);
    vc_entity_desc desc = {.bounds = transform_box(fixture, box)};
    FOR_EACH_STAGE(fixture, stage) {
        if (id == entity_count) ASSERT_OK(vc_entity_add(stage, &desc, nullptr, &error));
        else
            ASSERT_OK(
                vc_entity_set_bounds(stage, vc_stage_entity(stage, id), &desc.bounds, &error));
    }
}

void set_cube(transformed_fixture *fixture, const char *name, dvec3 center) {
    const double half_extent = 0.25;
    set_entity(fixture, name,
               AABB(center.x - half_extent, center.x + half_extent, center.y - half_extent,
                    center.y + half_extent, center.z - half_extent, center.z + half_extent));
}

void set_entity_by_transform(transformed_fixture *fixture, const char *name, vc_box box) {
    set_entity(fixture, name, box);
    FOR_EACH_STAGE(fixture, stage) {
        vc_entity entity =
            vc_stage_entity(stage, vci_name_table_find(&fixture->entity_names, name));
        ASSERT_OK(vc_entity_set_bounds(stage, entity, &box, &error));
        ASSERT_OK(vc_entity_move_many(stage, &entity, fixture->matrix, 1, &error));
    }
}

void set_door_open(transformed_fixture *fixture, const char *door, bool is_open) {
    FOR_EACH_STAGE(fixture, stage) ASSERT_OK(vc_door_set_named(stage, door, is_open, &error));
}

void set_camera(transformed_fixture *fixture, vc_look look, const dvec3 *from) {
    dvec3_store(look.eye, transform_point(fixture, dvec3_load(look.eye)));
    dvec3_store(look.target, transform_point(fixture, dvec3_load(look.target)));
    dvec3 up = dvec3_load(look.up);
    dvec3_store(look.up, transform_direction(fixture, dvec3_length(up) > 0 ? up : VEC3(0, 1, 0)));
    look.z_near = (look.z_near > 0 ? look.z_near : 0.1) * fixture->scale;
    look.z_far *= fixture->scale;
    look.from = from ? transform_points(fixture, from, 1) : nullptr;
    ASSERT_OK(vc_observer_look(&fixture->observer, &look, &error));
}

void look_at(transformed_fixture *fixture, dvec3 eye, dvec3 target) {
    set_camera(fixture, (vc_look){{eye.x, eye.y, eye.z}, .target = {target.x, target.y, target.z}},
               nullptr);
}

void set_orthographic_camera(transformed_fixture *fixture, dvec3 eye, dvec3 forward,
                             double half_size) {
    const double depth = 100;
    dvec3 right = dvec3_perpendicular(forward);
    const dvec3 rows[3] = {transform_direction(fixture, right),
                           transform_direction(fixture, dvec3_cross(right, forward)),
                           transform_direction(fixture, forward)};
    float view[16] = {[15] = 1}, projection[16] = {[15] = 1};
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++)
            view[4 * column + row] = (float)dvec3_component(rows[row], column);
        view[12 + row] = (float)-dvec3_dot(rows[row], transform_point(fixture, eye));
        projection[5 * row] = (float)(1 / (fixture->scale * (row < 2 ? half_size : depth)));
    }
    ASSERT_OK(vc_observer_camera(
        &fixture->observer, &(vc_camera){view, projection, VC_DEPTH_ZERO_TO_ONE, nullptr}, &error));
}

void set_point_light(transformed_fixture *fixture, dvec3 position, double range) {
    ASSERT_OK(vc_observer_point_light(&fixture->observer, transform_points(fixture, &position, 1),
                                      (float)(range * fixture->scale), &error));
}

vc_ids run_query(transformed_fixture *fixture, int stage_index) {
    vc_ids visible;
    ASSERT_OK(vc_stage_commit(fixture->stages[stage_index], &error));
    ASSERT_OK(vc_query_run(fixture->queries[stage_index], &fixture->observer, &visible, &error));
    return visible;
}

static vc_explanation get_explanation(transformed_fixture *fixture, int stage_index,
                                      const char *entity_name) {
    vc_explanation explanation;
    ASSERT_OK(vc_stage_commit(fixture->stages[stage_index], &error));
    ASSERT_OK(vc_query_explain(fixture->queries[stage_index], &fixture->observer,
                               vci_name_table_find(&fixture->entity_names, entity_name),
                               &explanation, &error));
    return explanation;
}

void expect_visibility_at_line(transformed_fixture *fixture, const char *visible_names,
                               const char *hidden_names, int line) {
    for (int i = 0; i < 4; i++) {
        int stage_index = i / 2, length = 0;
        char name[64];
        for (const char *remaining_names = i % 2 ? visible_names : hidden_names;
             sscanf(remaining_names, "%63s%n", name, &length) == 1; remaining_names += length) {
            vc_explanation explanation = get_explanation(fixture, stage_index, name);
            EXPECT(test_contains_id(run_query(fixture, stage_index),
                                    vci_name_table_find(&fixture->entity_names, name)) == i % 2,
                   "line %d, chain %s: %s is %s", line,
                   vc_stage_chain(fixture->stages[stage_index]), name, explanation.text);
            EXPECT(i % 2 || !strstr(explanation.text, "(behind"),
                   "line %d: %s is not even in the frustum", line, name);
        }
    }
}

void expect_explanation(transformed_fixture *fixture, const char *entity_name,
                        const char *expected_substring) {
    vc_explanation explanation = get_explanation(fixture, 0, entity_name);
    EXPECT(strstr(explanation.text, expected_substring), "%s: %s", entity_name, explanation.text);
}

static void count_polygon(void *user, vc_ink ink, const float *, uint32_t count) {
    ((uint32_t *)user)[ink] += count > 2;
}

uint32_t count_drawn_polygons(transformed_fixture *fixture, vc_ink ink) {
    uint32_t counts[VC_INK_OCCLUDER + 1] = {};
    ASSERT_OK(vc_stage_commit(fixture->stages[0], &error));
    ASSERT_OK(vc_query_draw(fixture->queries[0], &fixture->observer, 0,
                            &(vc_canvas){count_polygon, nullptr, counts}, &error));
    return counts[ink];
}
