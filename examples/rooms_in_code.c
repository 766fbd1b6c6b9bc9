/* Two rooms and a door, with no level file: level data is plain structs, which the Stage copies. */
#include "example.h"

static const vc_room rooms[] = {
    {.name = "hall", .box = {{0, 0, 0}, {10, 3, 10}}},
    {.name = "study", .box = {{10, 0, 0}, {20, 3, 10}}},
};
static const float doorway[] = {10, 0, 4.5F, 10, 0, 5.5F, 10, 2, 5.5F, 10, 2, 4.5F};
static const vc_portal portals[] = {
    {.rooms = {"hall", "study"}, .points = doorway, .point_count = 4, .door = "study-door"},
};

/* A new Stage counts ids up from 0. */
static const char *const names[] = {"desk", "safe"};
static const vc_entity_desc furniture[] = {
    {.bounds = {{15, 0, 4}, {16, 1, 6}}}, /* in line with the doorway */
    {.bounds = {{11, 0, 1}, {12, 1, 2}}}, /* behind the wall */
};

static void print_visibility(vc_query *query, const char *label) {
    vc_observer observer;
    check_status(
        vc_observer_look(&observer, &(vc_look){.eye = {2, 1.6, 5}, .target = {20, 1, 5}}, &error));
    for (uint32_t id = 0; id < 2; id++) {
        vc_explanation explanation;
        check_status(vc_query_explain(query, &observer, id, &explanation, &error));
        printf("%s, %s: %s\n", label, names[id], explanation.text);
    }
}

int main(void) {
    vc_stage *stage = NULL;
    vc_query *query = NULL;
    check_status(vc_stage_create(&(vc_stage_desc){.chain = "portal"}, &stage, &error));
    check_status(
        vc_stage_set_data(stage, VC_DATA_ROOMS, &(vc_rooms){rooms, 2, portals, 1}, &error));
    check_status(vc_entity_add_many(stage, furniture, 2, NULL, &error));
    check_status(vc_stage_commit(stage, &error));
    check_status(vc_query_create(stage, &query, &error));

    print_visibility(query, "door open");
    check_status(
        vc_door_set_named(stage, "study-door", false, &error)); /* a door needs no commit */
    print_visibility(query, "door closed");

    vc_query_destroy(query);
    vc_stage_destroy(stage);
    return EXIT_SUCCESS;
}
