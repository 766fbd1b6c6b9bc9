/* One Stage across two levels, each with the scheme that suits it. The entities and their handles
   stay, and so does the code that queries. */
#include "example.h"

enum { CRATE_COUNT = 100 };

static void print_visible_count(const vc_stage *stage, vc_query *query) {
    vc_observer observer;
    vc_ids visible;
    check_status(
        vc_observer_look(&observer, &(vc_look){.eye = {0, 1, 0}, .target = {1, 1, 0}}, &error));
    check_status(vc_query_run(query, &observer, &visible, &error));
    printf("%s: %u of %u\n", vc_stage_chain(stage), visible.count, vc_stage_entity_count(stage));
}

int main(void) {
    vc_stage *stage = NULL;
    vc_query *query = NULL;
    check_status(vc_stage_create(NULL, &stage, &error));
    check_status(vc_query_create(stage, &query, &error));
    for (int i = 0; i < CRATE_COUNT; i++) { /* a row, half of it behind the eye */
        float x = (float)(2 * i - CRATE_COUNT) + 0.5F;
        check_status(vc_entity_add(stage, &(vc_entity_desc){.bounds = {{x, 0, -1}, {x + 1, 2, 1}}},
                                   NULL, &error));
    }

    /* Open ground. Setting a chain commits. */
    check_status(vc_stage_set_chain(stage, "quadtree", &error));
    print_visible_count(stage, query);

    /* A cellar with no way to see out. */
    const vc_region cellar = {.name = "cellar", .box = {{-10, -1, -10}, {10, 3, 10}}};
    check_status(vc_stage_set_data(stage, VC_DATA_REGIONS, &(vc_regions){&cellar, 1}, &error));
    check_status(vc_stage_set_chain(stage, "octree,absportal", &error));
    print_visible_count(stage, query);

    /* A chain that fails to load leaves the old one in place. */
    if (vc_stage_set_chain(stage, "quadtre", &error) != VC_OK) puts(error.message);
    print_visible_count(stage, query);

    vc_query_destroy(query);
    vc_stage_destroy(stage);
    return EXIT_SUCCESS;
}
