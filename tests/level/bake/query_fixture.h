// A Stage and a query on a baked level, to test which entities a chain returns.
#ifndef TESTS_LEVEL_BAKE_QUERY_FIXTURE_H
#define TESTS_LEVEL_BAKE_QUERY_FIXTURE_H

#include "tests/level/bake/building.h"
#include "tests/support/test.h"

#include <viscell/bake.h>

// Enough to run each step of the PVS.
constexpr double TEST_PVS_EFFORT = 0.02;

typedef struct query_fixture {
    vc_stage *stage;
    vc_query *query;
    uint32_t layers; // The observer's.
} query_fixture;

static inline query_fixture create_query_fixture(const vc_level *level, const char *chain) {
    query_fixture fixture = {};
    vc_builder builder = vc_builder_level(level);
    ASSERT_OK(vc_stage_build(&builder, &(vc_stage_desc){.chain = chain}, &fixture.stage, &error));
    ASSERT_OK(vc_query_create(fixture.stage, &fixture.query, &error));
    return fixture;
}

static inline query_fixture create_baked_fixture(const vc_level *level, const char *chain) {
    vc_level *baked = nullptr;
    ASSERT_OK(vc_level_bake(level, &(vc_bake_desc){.effort = TEST_PVS_EFFORT}, &baked, &error));
    query_fixture fixture = create_query_fixture(baked, chain);
    vc_level_destroy(baked);
    return fixture;
}

// Returns true if a camera at `eye` that looks at `target` returns entity `id`.
static inline bool is_entity_visible(const query_fixture *fixture, dvec3 eye, dvec3 target,
                                     double fovy, uint32_t id) {
    vc_look look = {.fovy = fovy, .z_near = dvec3_length(dvec3_sub(target, eye)) / 1000};
    dvec3_store(look.eye, eye);
    dvec3_store(look.target, target);
    vc_observer observer;
    vc_ids visible;
    ASSERT_OK(vc_observer_look(&observer, &look, &error));
    observer.layers = fixture->layers;
    ASSERT_OK(vc_query_run(fixture->query, &observer, &visible, &error));
    return test_contains_id(visible, id);
}

static inline void destroy_query_fixture(query_fixture *fixture) {
    vc_query_destroy(fixture->query);
    vc_stage_destroy(fixture->stage);
}

#endif
