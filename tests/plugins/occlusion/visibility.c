/* Nothing that an exact line of sight reaches is culled. Each scene has walls with slits, and
   witnesses: entities that touch a point just where a careless depth buffer would lose it. */
#include "common/geometry/aabb.h"
#include "tests/plugins/occlusion/fixture.h"

enum { WALLS = 5, WITNESSES = 120, SCENES = 150 };

typedef struct wall {
    dvec3 center, u, v; /* it reaches from -1 to 1 along each */
    double slit;        /* half its width, along u */
} wall;

typedef struct random_case {
    fixture s;
    uint64_t seed;
    vc_observer observer;
    wall walls[WALLS];
    uint32_t occluders, ids[WITNESSES];
    dvec3 points[WITNESSES];
} random_case;

static bool draw_one_in(random_case *t, uint32_t n) { return !rng_below(&t->seed, n); }

static double random_magnitude(random_case *t, double low, double high) {
    return pow(10, random_between(&t->seed, low, high));
}

/* Each half is a few strips, which may be entities of their own. */
static void add_wall(random_case *t, wall *w) {
    bool square_on = draw_one_in(t, 3);
    w->center = random_point(&t->seed, 7);
    w->u = square_on ? (dvec3){6, 0, 0} : random_point(&t->seed, 12);
    w->v = square_on ? (dvec3){0, 6, 0}
                     : dvec3_cross(dvec3_normalize(w->u), random_point(&t->seed, 12));
    w->slit = random_magnitude(t, -6, -2);
    uint32_t flags = draw_one_in(t, 2) ? WALL : TWO_SIDED_WALL, strips = 1 + rng_below(&t->seed, 3);
    dvec3 width = dvec3_scale(w->u, (1 - w->slit) / strips), bottom = dvec3_sub(w->center, w->v);
    for (uint32_t i = 0; i < 2 * strips; i++) {
        dvec3 start = dvec3_add_scaled(bottom, w->u, i < strips ? -1 : w->slit);
        fixture_add_rectangle(&t->s, dvec3_add_scaled(start, width, i % strips), width,
                              dvec3_scale(w->v, 2));
        if (i + 1 < 2 * strips && draw_one_in(t, 2)) continue;
        t->occluders = fixture_add_entity(&t->s, flags) + 1;
        if (draw_one_in(t, 3)) fixture_mark_moved(&t->s, t->occluders - 1);
    }
}

/* In a slit, just past an edge, or anywhere on a wall; and from there, on it or some way behind. */
static dvec3 choose_witness_point(random_case *t) {
    const wall *w = &t->walls[rng_below(&t->seed, WALLS)];
    double along = random_between(&t->seed, -1, 1), across = random_between(&t->seed, -1, 1);
    if (draw_one_in(t, 3)) across = 0;
    else if (draw_one_in(t, 3)) along = copysign(1 + random_magnitude(t, -6, -2), along);
    dvec3 point = dvec3_add_scaled(dvec3_add_scaled(w->center, w->u, across), w->v, along);
    point = fixture_to_world(&t->s, point);
    if (draw_one_in(t, 5)) return point;
    dvec3 line = t->observer.sight == VC_SIGHT_PARALLEL
                     ? dvec3_scale(dvec3_load(t->observer.forward), 10 * dvec3_length(t->s.axes[0]))
                     : dvec3_sub(point, dvec3_load(t->observer.eye));
    return dvec3_add_scaled(point, line, random_magnitude(t, -3, 1));
}

/* A box or a triangle with a corner at the point, so that no more of it need show. */
static void add_witness(random_case *t, uint32_t index) {
    float corners[9];
    dvec3_store_floats(corners, choose_witness_point(t));
    t->points[index] = dvec3_load_floats(corners);
    double size = dvec3_length(t->s.axes[0]) * random_magnitude(t, -4, 0.5);
    for (size_t i = 1; i < 3; i++)
        dvec3_store_floats(corners + 3 * i,
                           dvec3_add(t->points[index], random_point(&t->seed, size)));
    vc_entity_desc desc = {.bounds = aabb_make_empty(), .flags = VC_ENTITY_TWO_SIDED};
    aabb_expand_to_points(&desc.bounds, corners, 3);
    if (draw_one_in(t, 2))
        ASSERT_OK(vc_model_create(&(vc_model_desc){.triangles = corners, .triangle_count = 1},
                                  &desc.model, &error));
    else if (draw_one_in(t, 8))
        desc.bounds.max[index % 3] =
            draw_one_in(t, 2) ? FLT_MAX : (float)random_magnitude(t, 11, 38);
    vc_entity entity;
    ASSERT_OK(vc_entity_add(t->s.stage, &desc, &entity, &error));
    if (desc.model) vc_model_release(desc.model);
    t->ids[index] = entity.id;
}

static void create_random_case(random_case *t, uint64_t seed, const vc_stage_desc *desc) {
    t->seed = seed;
    t->s = fixture_create(desc, &t->seed);
    t->observer = fixture_make_camera(&t->s, &t->seed, (camera_type)(seed % CAMERA_TYPE_COUNT));
    for (int i = 0; i < WALLS; i++) add_wall(t, &t->walls[i]);
    for (uint32_t i = 0; i < WITNESSES; i++) add_witness(t, i);
}

/* Adds to how many witnesses were in clear sight, and how many the scheme culled. */
static void expect_witnesses(const random_case *t, uint64_t seed, uint32_t *clear,
                             uint32_t *culled) {
    vc_ids visible = fixture_query(&t->s, &t->observer);
    vc_counters counters[VC_MAX_SCHEMES];
    uint32_t schemes = vc_query_counters(t->s.query, counters);
    if (schemes > 1) *culled += counters[1].given - counters[1].kept;
    for (uint32_t i = 0; i < WITNESSES; i++) {
        if (!fixture_is_point_visible(&t->s, &t->observer, t->points[i])) continue;
        EXPECT(test_contains_id(visible, t->ids[i]), "scene %u lost witness %u", (unsigned)seed, i);
        ++*clear;
    }
}

static const char *const chains[] = {
    "octree,occlusion",
    "octree,occlusion:shapes=1",
    "octree,occlusion:width=64:height=48",
    "octree,occlusion:width=7:height=16:seams=3",
    "octree,occlusion:width=333:height=200:shapes=1",
};

TEST_EACH(what_a_line_of_sight_reaches_is_kept, countof(chains)) {
    uint32_t clear = 0, culled = 0;
    for (uint64_t seed = 0; seed < SCENES; seed++) {
        random_case t;
        create_random_case(&t, seed + SCENES * (uint64_t)_i, &(vc_stage_desc){.chain = chains[_i]});
        expect_witnesses(&t, seed, &clear, &culled);
        fixture_destroy(&t.s);
    }
    EXPECT(clear > SCENES * 10 && culled > SCENES * 3, "%u clear and %u culled", clear, culled);
}

static void edit_an_occluder(random_case *t) {
    vc_stage *stage = t->s.stage;
    vc_entity entity = vc_stage_entity(stage, rng_below(&t->seed, t->occluders));
    if (!vc_entity_exists(stage, entity)) return;
    float moved[16] = {1, [5] = 1, [10] = 1, [15] = 1};
    dvec3_store_floats(moved + 12, random_point(&t->seed, dvec3_length(t->s.axes[0])));
    switch (rng_below(&t->seed, 6)) {
    case 0: ASSERT_OK(vc_entity_remove(stage, entity, &error)); break;
    case 1:
        ASSERT_OK(vc_entity_set_layers(stage, entity, 1 + rng_below(&t->seed, 3), &error));
        break;
    case 2: /* mirrored about the scene's middle */
        moved[0] = -1;
        moved[12] += 2 * (float)t->s.origin.x;
        ASSERT_OK(vc_entity_move(stage, entity, moved, &error));
        break;
    case 3: ASSERT_OK(vc_entity_move(stage, entity, moved, &error)); break;
    default: {
        static const uint32_t flags[] = {VC_ENTITY_HIDDEN, VC_ENTITY_OCCLUDER, VC_ENTITY_TWO_SIDED};
        uint32_t flag = flags[rng_below(&t->seed, countof(flags))];
        ASSERT_OK(vc_entity_set_flags(stage, entity, flag, draw_one_in(t, 2), &error));
    }
    }
}

TEST(an_occluder_hides_only_from_where_it_now_is) {
    uint32_t clear = 0, culled = 0;
    for (uint64_t seed = 0; seed < SCENES / 4; seed++) {
        random_case t;
        create_random_case(&t, seed, &(vc_stage_desc){.chain = chains[0]});
        t.observer.layers = 1;
        for (int step = 0; step < 12; step++) {
            expect_witnesses(&t, seed, &clear, &culled);
            do edit_an_occluder(&t);
            while (draw_one_in(&t, 2));
        }
        fixture_destroy(&t.s);
    }
    EXPECT(clear > SCENES * 10 && culled > SCENES * 3, "%u clear and %u culled", clear, culled);
}

TEST_EACH(every_instruction_set_gives_the_same_answer, 2) {
    for (uint64_t seed = 0; seed < SCENES / 2; seed++) {
        uint64_t first = 0;
        for (int simd = VC_SIMD_BASE; simd <= (int)vc_simd_best(); simd++) {
            random_case t;
            create_random_case(&t, seed,
                               &(vc_stage_desc){.chain = chains[_i], .simd = (vc_simd)simd});
            vc_ids visible = fixture_query(&t.s, &t.observer);
            uint64_t sum = 0;
            for (uint32_t i = 0; i < visible.count; i++)
                sum += rng_next(&(uint64_t){visible.ids[i]});
            if (simd == VC_SIMD_BASE) first = sum;
            EXPECT(sum == first, "scene %u differs on %s", (unsigned)seed,
                   vc_simd_name((vc_simd)simd));
            fixture_destroy(&t.s);
        }
    }
}
