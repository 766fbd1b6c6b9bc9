/* The generated city. */
#include "levels/city/city.h"

#include "tests/plugins/occlusion/fixture.h"

TEST(from_its_streets_under_a_twentieth_of_the_view_is_kept) {
    memory_arena arena = {0};
    const vc_level *level = city_create(CITY_BUILDINGS, &arena);
    EXPECT(level && level->entity_count == 100000, "no city");
    vc_builder builder = vc_builder_level(level);
    fixture s = {.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    ASSERT_OK(
        vc_stage_build(&builder, &(vc_stage_desc){.chain = "octree,occlusion"}, &s.stage, &error));
    ASSERT_OK(vc_query_create(s.stage, &s.query, &error));
    uint64_t given = 0, kept = 0;
    for (const vc_spawn *spawn = level->spawns; spawn < level->spawns + 48; spawn++) {
        dvec3 eye = dvec3_load_floats(spawn->eye);
        vc_observer observer =
            fixture_look_at(&s, eye, dvec3_add(eye, dvec3_load_floats(spawn->forward)), 60);
        kept += fixture_query(&s, &observer).count;
        vc_counters counters[VC_MAX_SCHEMES];
        vc_query_counters(s.query, counters);
        given += counters[1].given;
    }
    EXPECT(kept > given / 200 && kept < given / 20, "it keeps %g", (double)kept / (double)given);
    fixture_destroy(&s);
    vci_arena_free(&arena);
}
