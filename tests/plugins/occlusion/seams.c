/* Walls that are shut do not leak, however they are cut up. */
#include "tests/plugins/occlusion/fixture.h"

static const vc_stage_desc alone = {.chain = "occlusion"};

/* Each row has its own number of tiles, so corners meet sides. */
static void add_tiles(fixture *s, uint64_t *seed, dvec3 corner, dvec3 u, dvec3 v, bool moved) {
    uint32_t rows = 1 + rng_below(seed, 4);
    for (uint32_t row = 0; row < rows; row++) {
        uint32_t columns = 1 + rng_below(seed, 4);
        dvec3 across = dvec3_scale(u, 1.0 / columns), up = dvec3_scale(v, 1.0 / rows);
        for (uint32_t column = 0; column < columns; column++) {
            fixture_add_rectangle(
                s, dvec3_add_scaled(dvec3_add_scaled(corner, up, row), across, column), across, up);
            uint32_t id = fixture_add_entity(s, WALL);
            if (moved) fixture_mark_moved(s, id);
        }
    }
}

/* Boxes all round, `distance` from the origin, are hidden from every eye near it. */
static void expect_enclosed(fixture *s, uint64_t *seed, double distance) {
    uint32_t first = vc_stage_id_limit(s->stage);
    for (int i = 0; i < 60; i++)
        fixture_add_box(s, dvec3_scale(dvec3_normalize(random_point(seed, 1)), distance),
                        distance / 5);
    for (int view = 0; view < 6; view++) {
        dvec3 eye = random_point(seed, 3);
        vc_observer observer = fixture_look_at(s, eye, random_point(seed, 100), 70);
        vc_ids visible = fixture_query(s, &observer);
        EXPECT(visible.count, "the walls hide themselves");
        for (uint32_t i = 0; i < visible.count; i++)
            EXPECT(visible.ids[i] < first, "box %u shows in view %d", visible.ids[i], view);
    }
}

TEST_EACH(a_room_of_tiles_hides_all_outside_it, 24) {
    uint64_t seed = (uint64_t)_i;
    fixture s = fixture_create(&alone, &seed);
    const dvec3 edges[3] = {{10, 0, 0}, {0, 10, 0}, {0, 0, 10}}, low = {-5, -5, -5};
    for (int k = 0; k < 3; k++) {
        dvec3 u = edges[(k + 1) % 3], v = edges[(k + 2) % 3];
        add_tiles(&s, &seed, low, u, v, _i % 2);
        add_tiles(&s, &seed, dvec3_add(low, edges[k]), v, u, _i % 2);
    }
    expect_enclosed(&s, &seed, 30);
    fixture_destroy(&s);
}

TEST_EACH(tiles_hide_from_parallel_sight_but_not_each_other, 12) {
    uint64_t seed = (uint64_t)_i;
    fixture s = fixture_create(&alone, NULL);
    add_tiles(&s, &seed, (dvec3){-8, -8, -1}, (dvec3){16, 0, 3}, (dvec3){0, 16, -2}, _i % 2);
    uint32_t tiles = vc_stage_id_limit(s.stage);
    for (int i = 0; i < 40; i++)
        fixture_add_box(&s, dvec3_add((dvec3){0, 0, -10}, random_point(&seed, 5)), 1);
    const float view[16] = {0.8F, 0.6F, [4] = -0.6F, 0.8F, [10] = 1, [14] = -10, 1};
    const float lens[16] = {0.08F, [5] = 0.08F, [10] = -0.04F, [14] = -1, 1};
    vc_observer observer;
    ASSERT_OK(
        vc_observer_camera(&observer, &(vc_camera){.view = view, .projection = lens}, &error));
    vc_ids visible = fixture_query(&s, &observer);
    for (uint32_t id = 0; id < tiles + 40; id++)
        EXPECT(test_contains_id(visible, id) == (id < tiles), "wrong on entity %u, with %u tiles",
               id, tiles);
    fixture_destroy(&s);
}

/* A turned stage with its middle at the world's origin, where floats are finest. */
static fixture create_centered_fixture(uint64_t *seed) {
    fixture s = fixture_create(&alone, seed);
    s.origin = (dvec3){0};
    return s;
}

/* Of a wall about z = 0 that reaches 10 from the middle. */
static void expect_no_leak(fixture *s, uint64_t *seed) {
    uint32_t behind = fixture_add_box(s, (dvec3){0, 0, -8}, 4);
    for (int view = 0; view < 10; view++) {
        dvec3 eye = dvec3_add((dvec3){0, 0, 10}, random_point(seed, 2));
        vc_observer observer = fixture_look_at(s, eye, random_point(seed, 1), 60);
        EXPECT(!test_contains_id(fixture_query(s, &observer), behind), "it leaks in view %d", view);
    }
    fixture_destroy(s);
}

TEST_EACH(faces_that_meet_at_the_origin_do_not_leak, 16) {
    uint64_t seed = (uint64_t)_i;
    fixture s = create_centered_fixture(&seed);
    for (int y = -10; y <= 0; y += 10)
        for (int x = -10; x <= 0; x += 10) { /* of two kinds, so that they stay apart */
            fixture_add_rectangle(&s, (dvec3){x, y, 0}, (dvec3){10, 0, 0}, (dvec3){0, 10, 0});
            fixture_add_entity(&s, x == y ? WALL : TWO_SIDED_WALL);
        }
    expect_no_leak(&s, &seed);
}

TEST_EACH(tiles_that_transforms_place_do_not_leak, 8) {
    uint64_t seed = (uint64_t)_i;
    fixture s = create_centered_fixture(&seed);
    const int side = _i % 2 ? 6 : 30;
    const float size = 20.0F / (float)side;
    const float tile[18] = {0, 0, 0, size, 0, 0, size, size, 0, 0, 0, 0, size, size, 0, 0, size, 0};
    float transform[16] = {[15] = 1};
    for (size_t k = 0; k < 3; k++) dvec3_store_floats(transform + 4 * k, s.axes[k]);
    vc_entity_desc desc = {.transform = transform, .flags = WALL};
    ASSERT_OK(vc_model_create(&(vc_model_desc){.triangles = tile, .triangle_count = 2}, &desc.model,
                              &error));
    for (int y = -side / 2; y < side / 2; y++)
        for (int x = -side / 2; x < side / 2; x++) {
            dvec3 corner = dvec3_scale((dvec3){x, y, 0}, size);
            dvec3_store_floats(transform + 12, fixture_to_world(&s, corner));
            ASSERT_OK(vc_entity_add(s.stage, &desc, NULL, &error));
        }
    vc_model_release(desc.model);
    expect_no_leak(&s, &seed);
}

TEST(thin_strip_closes_the_slit_that_it_fills) {
    uint64_t seed = 1;
    fixture s = fixture_create(&alone, NULL);
    const double half = 0x1p-20;
    fixture_add_rectangle(&s, (dvec3){half, -10, 0}, (dvec3){10, 0, 0}, (dvec3){0, 20, 0});
    fixture_add_rectangle(&s, (dvec3){-half, -10, 0}, (dvec3){0, 20, 0}, (dvec3){-10, 0, 0});
    fixture_add_rectangle(&s, (dvec3){-half, -9, 0}, (dvec3){2 * half, 0, 0}, (dvec3){0, 18, 0});
    fixture_add_entity(&s, WALL);
    expect_no_leak(&s, &seed);
}

constexpr uint32_t RINGS = 9;
constexpr uint32_t SECTORS = 14;

static dvec3 get_cave_vertex(uint32_t ring, uint32_t sector) {
    bool pole = ring == 0 || ring == RINGS;
    uint64_t seed = ring * SECTORS + (pole ? 0 : sector % SECTORS);
    double down = MATH_PI * ring / RINGS, round = 2 * MATH_PI * (sector % SECTORS) / SECTORS;
    double out = pole ? 0 : sin(down);
    return dvec3_scale((dvec3){out * cos(round), out * sin(round), cos(down)},
                       random_between(&seed, 9, 11));
}

static uint32_t add_cave(fixture *s) {
    for (uint32_t ring = 0; ring < RINGS; ring++)
        for (uint32_t at = 0; at < SECTORS; at++) {
            fixture_add_triangle(s, get_cave_vertex(ring, at), get_cave_vertex(ring, at + 1),
                                 get_cave_vertex(ring + 1, at));
            fixture_add_triangle(s, get_cave_vertex(ring, at + 1),
                                 get_cave_vertex(ring + 1, at + 1), get_cave_vertex(ring + 1, at));
        }
    return fixture_add_entity(s, WALL);
}

TEST_EACH(a_rough_cave_hides_all_outside_it, 24) {
    uint64_t seed = (uint64_t)_i;
    fixture s = fixture_create(&alone, &seed);
    uint32_t cave = add_cave(&s);
    if (_i % 2) fixture_mark_moved(&s, cave);
    expect_enclosed(&s, &seed, 40);
    fixture_destroy(&s);
}

/* Each tile is far smaller than a pixel of the depth buffer. */
TEST(a_wall_of_ten_thousand_tiles_hides_until_one_is_taken_out) {
    enum { SIDE = 100 };
    fixture s = fixture_create(&alone, NULL);
    for (int y = -SIDE / 2; y < SIDE / 2; y++)
        for (int x = -SIDE / 2; x < SIDE / 2; x++) {
            fixture_add_rectangle(&s, (dvec3){x, y, 0}, (dvec3){1, 0, 0}, (dvec3){0, 1, 0});
            fixture_add_entity(&s, WALL);
        }
    uint32_t behind = fixture_add_box(&s, (dvec3){0, 0, -50}, 8),
             aside = fixture_add_box(&s, (dvec3){-30, -30, -20}, 2);
    vc_observer observer = fixture_look_at(&s, (dvec3){0, 0, 200}, (dvec3){0}, 60);
    EXPECT(fixture_query(&s, &observer).count == SIDE * SIDE, "not just the tiles show");
    ASSERT_OK(
        vc_entity_remove(s.stage, vc_stage_entity(s.stage, SIDE * SIDE / 2 + SIDE / 2), &error));
    vc_ids visible = fixture_query(&s, &observer);
    EXPECT(test_contains_id(visible, behind), "the hole is shut");
    EXPECT(!test_contains_id(visible, aside), "the rest of the wall is gone");
    fixture_destroy(&s);
}

TEST_EACH(a_slit_stays_open_down_to_the_smallest_width_that_floats_have, 10) {
    double half = pow(10, -_i);
    fixture s = fixture_create(&alone, NULL);
    fixture_add_rectangle(&s, (dvec3){half, -20, 0}, (dvec3){20, 0, 0}, (dvec3){0, 40, 0});
    fixture_add_rectangle(&s, (dvec3){-half, -20, 0}, (dvec3){0, 40, 0}, (dvec3){-20, 0, 0});
    fixture_add_entity(&s, WALL);
    uint32_t behind = fixture_add_box(&s, (dvec3){0, 0, -8}, 0.1),
             aside = fixture_add_box(&s, (dvec3){5, 0, -8}, 0.1);
    vc_observer observer = fixture_look_at(&s, (dvec3){0, 0, 10}, (dvec3){1.7, 0.9, 0}, 60);
    vc_ids visible = fixture_query(&s, &observer);
    EXPECT(test_contains_id(visible, behind) && !test_contains_id(visible, aside),
           "wrong at a width of %g", 2 * half);
    fixture_destroy(&s);
}

// All three occluders are in one batch. The ground's transform rounds its vertices by about 0.01.
TEST(slit_stays_open_when_batched_with_a_scaled_occluder) {
    constexpr double HALF_WIDTH = 0.001;
    fixture s = fixture_create(&alone, nullptr);
    const float triangle[9] = {-1, 0, 1, 1, 0, 1, 0, 0, -1};
    const float transform[16] = {1e5F, [5] = 1, [10] = 1e5F, [13] = -30, [15] = 1};
    vc_entity_desc ground = {.transform = transform, .flags = WALL};
    ASSERT_OK(vc_model_create(&(vc_model_desc){.triangles = triangle, .triangle_count = 1},
                              &ground.model, &error));
    ASSERT_OK(vc_entity_add(s.stage, &ground, nullptr, &error));
    vc_model_release(ground.model);
    fixture_add_rectangle(&s, (dvec3){HALF_WIDTH, -20, 0}, (dvec3){20, 0, 0}, (dvec3){0, 40, 0});
    fixture_add_entity(&s, WALL);
    fixture_add_rectangle(&s, (dvec3){-HALF_WIDTH, -20, 0}, (dvec3){0, 40, 0}, (dvec3){-20, 0, 0});
    fixture_add_entity(&s, WALL);
    const uint32_t behind_slit = fixture_add_box(&s, (dvec3){0, 0, -8}, 0.1),
                   behind_wall = fixture_add_box(&s, (dvec3){5, 0, -8}, 0.1);
    const vc_observer observer = fixture_look_at(&s, (dvec3){0, 0, 10}, (dvec3){1.7, 0, 0}, 60);
    const vc_ids visible = fixture_query(&s, &observer);
    EXPECT(test_contains_id(visible, behind_slit), "the box behind the slit is culled");
    EXPECT(!test_contains_id(visible, behind_wall), "the box behind the wall is kept");
    fixture_destroy(&s);
}

/* Rounding may part two edges that are meant to meet by one step, and by no more. */
TEST_EACH(slit_is_open_at_two_ulps_and_closed_at_one, 12) {
    static const float places[] = {300, 1000, 70000};
    const float place = places[_i % 3], step = nextafterf(place, INFINITY) - place;
    const int steps = 1 + _i / 3 % 2;
    fixture s = fixture_create(&alone, NULL);
    s.origin = (dvec3){place, place, place};
    fixture_add_rectangle(&s, (dvec3){(float)steps * step, -5, 0}, (dvec3){5, 0, 0},
                          (dvec3){0, 10, 0});
    fixture_add_rectangle(&s, (dvec3){0, -5, 0}, (dvec3){0, 10, 0}, (dvec3){-5, 0, 0});
    uint32_t wall = fixture_add_entity(&s, WALL),
             behind = fixture_add_box(&s, (dvec3){0, 0, -8}, 1);
    if (_i / 6) fixture_mark_moved(&s, wall);
    uint64_t seed = (uint64_t)_i;
    for (int view = 0; view < 12; view++) {
        dvec3 eye = dvec3_add((dvec3){0, 0, 10}, random_point(&seed, 1));
        vc_observer observer = fixture_look_at(&s, eye, random_point(&seed, 2), 60);
        EXPECT(test_contains_id(fixture_query(&s, &observer), behind) == (steps == 2),
               "wrong with %d steps, in view %d", steps, view);
    }
    fixture_destroy(&s);
}

/* The model is made in the scene's own terms, stretched and for some mirrored. */
TEST_EACH(cave_hides_its_outside_under_any_transform, 8) {
    uint64_t seed = (uint64_t)_i;
    fixture local = fixture_create(&alone, NULL), s = fixture_create(&alone, &seed);
    vc_entity_info info;
    ASSERT_OK(vc_entity_describe(local.stage, vc_stage_entity(local.stage, add_cave(&local)), &info,
                                 &error));
    float transform[16] = {[15] = 1};
    const double stretch[3] = {_i % 2 ? -1 : 1, 1.5, 0.8};
    for (size_t k = 0; k < 3; k++)
        dvec3_store_floats(transform + 4 * k, dvec3_scale(s.axes[k], stretch[k]));
    dvec3_store_floats(transform + 12, s.origin);
    vc_entity_desc desc = {.model = info.model, .transform = transform, .flags = WALL};
    ASSERT_OK(vc_entity_add(s.stage, &desc, NULL, &error));
    expect_enclosed(&s, &seed, 60);
    fixture_destroy(&s);
    fixture_destroy(&local);
}
