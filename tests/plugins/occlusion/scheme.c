/* The options, the observers that are not plain cameras, and what the scheme shows of its work. */
#include "tests/plugins/occlusion/fixture.h"

#include <viscell/inspect.h>

enum { THE_WALL, BEHIND, BEFORE };

/* A wall at z = 0 that reaches 5 from the origin and faces +z, with a box on each side. */
static fixture create_wall_fixture(const char *chain, uint32_t flags) {
    fixture s = fixture_create(&(vc_stage_desc){.chain = chain}, NULL);
    fixture_add_rectangle(&s, (dvec3){-5, -5, 0}, (dvec3){10, 0, 0}, (dvec3){0, 10, 0});
    fixture_add_entity(&s, flags);
    fixture_add_box(&s, (dvec3){0, 0, -4}, 0.5);
    fixture_add_box(&s, (dvec3){0, 0, 4}, 0.5);
    return s;
}

static bool is_visible_from(const fixture *s, double z, uint32_t id) {
    vc_observer observer = fixture_look_at(s, (dvec3){0, 0, z}, (dvec3){0}, 60);
    return test_contains_id(fixture_query(s, &observer), id);
}

TEST_EACH(a_mirroring_transform_leaves_the_front_where_it_was, 2) {
    fixture s = create_wall_fixture("occlusion", _i ? WALL : 0);
    const float mirror[16] = {-1, [5] = 1, [10] = 1, [15] = 1};
    vc_entity_info info;
    ASSERT_OK(vc_entity_describe(s.stage, vc_stage_entity(s.stage, THE_WALL), &info, &error));
    vc_entity_desc copy = {.model = info.model, .transform = mirror, .flags = WALL};
    if (_i) ASSERT_OK(vc_entity_move(s.stage, vc_stage_entity(s.stage, THE_WALL), mirror, &error));
    else ASSERT_OK(vc_entity_add(s.stage, &copy, NULL, &error));
    EXPECT(!is_visible_from(&s, 10, BEHIND) && is_visible_from(&s, -10, BEFORE),
           "the wall has turned round");
    fixture_destroy(&s);
}

TEST(a_wall_nearer_than_the_near_plane_hides_nothing) {
    fixture s = create_wall_fixture("occlusion", WALL);
    EXPECT(is_visible_from(&s, 0.09, BEHIND) && !is_visible_from(&s, 0.11, BEHIND),
           "the near plane is 0.1 away");
    fixture_destroy(&s);
}

TEST_EACH(a_mirrors_own_wall_hides_nothing_from_its_camera, 20) {
    uint64_t seed = (uint64_t)_i;
    fixture s = create_wall_fixture("occlusion", TWO_SIDED_WALL);
    float distance = rng_between(&seed, 0.1F, 30);
    const float view[16] = {1, [5] = 1, [10] = 1, [14] = -distance, 1};
    const float lens[16] = {1, [5] = 1, [10] = -1.002F, -1, [14] = -2.002F * distance};
    vc_observer observer;
    ASSERT_OK(vc_observer_camera(&observer, &(vc_camera){view, lens, .from = (float[]){0, 0, -1}},
                                 &error));
    EXPECT(test_contains_id(fixture_query(&s, &observer), BEHIND), "lost from %g away", distance);
    fixture_destroy(&s);
}

TEST(walls_stop_lights_but_not_range_queries) {
    fixture s = create_wall_fixture("occlusion", WALL);
    const float at[3] = {0, 0, 2}, down[3] = {0, 0, -1};
    vc_observer point, spot, sphere;
    ASSERT_OK(vc_observer_point_light(&point, at, 20, &error));
    ASSERT_OK(vc_observer_spot_light(&spot, at, down, 30, 20, &error));
    ASSERT_OK(vc_observer_sphere(&sphere, at, 20, &error));
    EXPECT(!test_contains_id(fixture_query(&s, &point), BEHIND) &&
               test_contains_id(fixture_query(&s, &point), BEFORE),
           "point light");
    EXPECT(!test_contains_id(fixture_query(&s, &spot), BEHIND), "spot light");
    EXPECT(test_contains_id(fixture_query(&s, &sphere), BEHIND), "sphere");
    fixture_destroy(&s);
}

TEST_EACH(wall_hides_at_any_field_of_view, 4) {
    static const double angles[] = {0.001, 1, 120, 170};
    fixture s = create_wall_fixture("occlusion", WALL);
    vc_observer observer = fixture_look_at(&s, (dvec3){0, 0, 0.5}, (dvec3){0}, angles[_i]);
    vc_ids visible = fixture_query(&s, &observer);
    EXPECT(test_contains_id(visible, THE_WALL) && !test_contains_id(visible, BEHIND),
           "at %g degrees", angles[_i]);
    fixture_destroy(&s);
}

/* All of them lie behind z = -5, or are flattened into a line or a point there. */
TEST_EACH(occluders_hide_nothing_in_front_when_degenerate_or_huge, 16) {
    static const double sizes[] = {0, 1e-40, 1e-20, 1, 3, 1e10, 1e19, FLT_MAX / 2};
    uint64_t seed = (uint64_t)_i;
    fixture s = create_wall_fixture(_i % 2 ? "occlusion:shapes=1" : "occlusion", 0);
    for (int entity = 0; entity < 12; entity++) {
        dvec3 corners[4];
        for (int i = 0; i < 4; i++) {
            corners[i] = random_point(&seed, sizes[rng_below(&seed, countof(sizes))]);
            corners[i].z = entity % 2 ? -5 : -5 - fabs(corners[i].z);
        }
        for (int i = 0; i < 20; i++) {
            uint64_t picks = rng_next(&seed);
            fixture_add_triangle(&s, corners[picks & 3], corners[picks >> 2 & 3],
                                 corners[picks >> 4 & 3]);
        }
        vc_entity made = vc_stage_entity(s.stage, fixture_add_entity(&s, TWO_SIDED_WALL));
        float across = (float)sizes[rng_below(&seed, countof(sizes))];
        const float stretch[16] = {across, [5] = 1, [10] = 1, [15] = 1};
        if (entity % 3 == 0) ASSERT_OK(vc_entity_move(s.stage, made, stretch, &error));
    }
    EXPECT(is_visible_from(&s, 10, BEHIND) && is_visible_from(&s, 10, THE_WALL),
           "something was lost");
    fixture_destroy(&s);
}

TEST(budget_keeps_large_occluders_when_small) {
    fixture s = create_wall_fixture("occlusion:budget=1", WALL);
    for (int i = 0; i < 400; i++) {
        fixture_add_rectangle(&s, (dvec3){2, i / 100.0 - 2, 1 + i / 200.0}, (dvec3){0.4, 0, 0},
                              (dvec3){0, 0.4, 0});
        fixture_add_entity(&s, WALL);
    }
    EXPECT(!is_visible_from(&s, 10, BEHIND), "the wall was not drawn");
    ASSERT_OK(vc_stage_set_chain(s.stage, "occlusion:budget=0", &error));
    EXPECT(is_visible_from(&s, 10, BEHIND), "the wall was drawn");
    fixture_destroy(&s);
}

/* The allocator is likely to give the new model the old one's address. */
TEST(a_new_model_replaces_the_old_one_within_one_commit) {
    fixture s = create_wall_fixture("occlusion", WALL);
    vc_entity wall = vc_stage_entity(s.stage, THE_WALL);
    for (int round = 0; round < 6; round++) {
        float x = round % 2 ? 50 : 0, corners[9] = {x - 9, -9, 0, x + 9, -9, 0, x, 9, 0};
        vc_model *model;
        ASSERT_OK(vc_entity_set_model(s.stage, wall, NULL, &error));
        ASSERT_OK(vc_model_create(&(vc_model_desc){.triangles = corners, .triangle_count = 1},
                                  &model, &error));
        ASSERT_OK(vc_entity_set_model(s.stage, wall, model, &error));
        vc_model_release(model);
        EXPECT(is_visible_from(&s, 10, BEHIND) == round % 2, "wrong in round %d", round);
    }
    fixture_destroy(&s);
}

TEST_EACH(shapes_tests_triangles_where_boxes_would_show, 2) {
    fixture s = create_wall_fixture(_i ? "occlusion:shapes=1" : "occlusion", WALL);
    fixture_add_triangle(&s, (dvec3){0, 0, -1}, (dvec3){8, 0, -20}, (dvec3){0, 1, -1});
    uint32_t slanted = fixture_add_entity(&s, 0), backs[4];
    static const uint32_t flags[4] = {WALL, TWO_SIDED_WALL, WALL, 0};
    for (int i = 0; i < 4; i++) {
        fixture_add_triangle(&s, (dvec3){i, 0, 1}, (dvec3){i, 1, 1}, (dvec3){i + 1, 0, 1});
        backs[i] = fixture_add_entity(&s, flags[i]);
    }
    vc_box larger = {{2, 0, 1}, {3, 1.001F, 1}};
    ASSERT_OK(vc_entity_set_bounds(s.stage, vc_stage_entity(s.stage, backs[2]), &larger, &error));
    EXPECT(is_visible_from(&s, 10, slanted) == !_i, "only its box shows");
    EXPECT(is_visible_from(&s, 10, backs[0]) == !_i, "only its back shows");
    EXPECT(is_visible_from(&s, 10, backs[1]), "it is two-sided");
    EXPECT(is_visible_from(&s, 10, backs[2]), "it is more than its triangles");
    EXPECT(is_visible_from(&s, 10, backs[3]), "it may be drawn from both sides");
    fixture_destroy(&s);
}

TEST(a_lone_wall_hides_from_far_away) {
    fixture s = create_wall_fixture("occlusion", WALL);
    EXPECT(!is_visible_from(&s, 400, BEHIND), "the depth buffer is too coarse");
    fixture_destroy(&s);
}

TEST(cells_behind_a_wall_are_never_opened) {
    uint64_t seed = 1;
    fixture s = create_wall_fixture("occlusion", WALL);
    for (int i = 0; i < 5000; i++)
        fixture_add_box(&s, dvec3_add((dvec3){0, 0, -20}, random_point(&seed, 8)), 0.1);
    vc_observer observer = fixture_look_at(&s, (dvec3){0, 0, 10}, (dvec3){0}, 60);
    EXPECT(fixture_query(&s, &observer).count == 2,
           "more than the wall and the box before it show");
    uint8_t verdicts[1024];
    EXPECT(vc_scheme_cell_limit(s.stage, 0) <= sizeof verdicts, "too many Cells");
    ASSERT_OK(vc_query_verdicts(s.query, &observer, 0, verdicts, NULL, &error));
    uint32_t shut = 0;
    for (uint32_t id = 0; id < 5000; id++)
        shut += verdicts[vc_scheme_cell_of(s.stage, 0, id)] == VC_INVISIBLE;
    EXPECT(shut > 4000, "only %u are in invisible Cells", shut);
    fixture_destroy(&s);
}

TEST(an_explanation_names_the_occluder) {
    fixture s = create_wall_fixture("occlusion", WALL);
    fixture_mark_moved(&s, THE_WALL);
    vc_observer observer = fixture_look_at(&s, (dvec3){0, 0, 10}, (dvec3){0}, 60);
    vc_explanation explanation;
    fixture_query(&s, &observer);
    ASSERT_OK(vc_query_explain(s.query, &observer, BEHIND, &explanation, &error));
    EXPECT(!explanation.visible && strstr(explanation.text, "behind occluders, such as entity 0"),
           "%s", explanation.text);
    fixture_destroy(&s);
}

typedef struct drawing_capture {
    uint32_t outlines, width, height;
    float below, above; /* the middle column, a little up from the bottom and down from the top */
} drawing_capture;

static void count_outline(void *user, vc_ink ink, const float *points, uint32_t count) {
    ((drawing_capture *)user)->outlines += ink == VC_INK_OCCLUDER && count == 2 && points[2] == 0;
}

static void capture_image(void *user, const float *pixels, uint32_t width, uint32_t height) {
    drawing_capture *taken = user;
    *taken =
        (drawing_capture){taken->outlines, width, height, pixels[height / 4 * width + width / 2],
                          pixels[height * 3 / 4 * width + width / 2]};
}

TEST(drawing_gives_the_contour_edges_and_the_depth_buffer) {
    fixture s = create_wall_fixture("occlusion:width=50:height=20", WALL);
    vc_observer observer = fixture_look_at(&s, (dvec3){0, 5, 10}, (dvec3){0, 5, 0}, 60);
    drawing_capture taken = {0};
    fixture_query(&s, &observer);
    ASSERT_OK(vc_query_draw(s.query, &observer, 0,
                            &(vc_canvas){count_outline, capture_image, &taken}, &error));
    EXPECT(taken.outlines == 4 && taken.width == 50 && taken.height == 32, "%u outlines, %u by %u",
           taken.outlines, taken.width, taken.height);
    EXPECT(taken.below > 0 && taken.below <= 1 && taken.above == 0,
           "the wall is in the lower half");
    fixture_destroy(&s);
}

/* Those that have never moved are tested together, a few triangles of each; the others one by one.
 */
TEST_EACH(shapes_answers_alike_for_entities_that_have_moved_and_those_that_have_not, 4) {
    enum { PAIRS = 150 };
    uint64_t seed = (uint64_t)_i;
    fixture s = create_wall_fixture("occlusion:shapes=1", WALL);
    uint32_t first = vc_stage_id_limit(s.stage), shown = 0;
    for (uint32_t i = 0; i < 2 * PAIRS; i++) {
        uint64_t own = seed * PAIRS + i / 2;
        dvec3 center = dvec3_add((dvec3){0, 0, -12}, random_point(&own, 10));
        for (uint32_t left = 1 + rng_below(&own, 24); left; left--) {
            dvec3 a = dvec3_add(center, random_point(&own, 2)),
                  b = dvec3_add(a, random_point(&own, 1));
            fixture_add_triangle(&s, a, b, dvec3_add(a, random_point(&own, 1)));
        }
        uint32_t id = fixture_add_entity(&s, 0);
        if (i % 2) fixture_mark_moved(&s, id);
    }
    vc_observer observer = fixture_look_at(&s, (dvec3){14, 0, 20}, (dvec3){0}, 80);
    vc_ids visible = fixture_query(&s, &observer);
    for (uint32_t id = first; id < first + 2 * PAIRS; id += 2) {
        EXPECT(test_contains_id(visible, id) == test_contains_id(visible, id + 1),
               "entity %u differs", id);
        shown += test_contains_id(visible, id);
    }
    EXPECT(shown > PAIRS / 10 && shown < PAIRS - PAIRS / 10, "%u of the pairs show", shown);
    fixture_destroy(&s);
}
