/* viscell in a render loop that exists already. The game keeps its own objects and matrices; the
   Stage only mirrors their bounds, and returns the ones to draw. */
#include "example.h"

#include <math.h>

enum { GRID_SIDE = 100, OBJECT_COUNT = GRID_SIDE * GRID_SIDE, FRAME_COUNT = 4 };

typedef struct object {
    float transform[16];
    vc_entity entity; /* the one member that viscell adds */
    int draw_count;
} object;

static object objects[OBJECT_COUNT];

static void add_objects(vc_stage *stage) {
    for (int i = 0; i < OBJECT_COUNT; i++) {
        int row = i / GRID_SIDE - GRID_SIDE / 2, column = i % GRID_SIDE - GRID_SIDE / 2;
        objects[i] = (object){.transform = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 4 * (float)column,
                                            0, 4 * (float)row, 1}};
        vc_entity_desc desc = {.bounds = {{-1, 0, -1}, {1, 2, 1}},
                               .transform = objects[i].transform,
                               .user = (uint64_t)i};
        check_status(vc_entity_add(stage, &desc, &objects[i].entity, &error));
    }
}

static void run_frame(vc_stage *stage, vc_query *query, int frame_index) {
    /* The game's update. Tell the Stage what moved, then commit once. */
    objects[0].transform[12] = 0;
    objects[0].transform[14] = frame_index % 2 ? 10 : -10;
    check_status(vc_entity_move(stage, objects[0].entity, objects[0].transform, &error));
    check_status(vc_stage_commit(stage, &error));

    /* The renderer's own matrices: here OpenGL's, turning on the spot, with no far plane. */
    float c = cosf(0.3F * (float)frame_index), s = sinf(0.3F * (float)frame_index);
    const float view[16] = {c, 0, s, 0, 0, 1, 0, 0, -s, 0, c, 0, 0, -1.7F, 0, 1};
    const float projection[16] = {1.1F, 0, 0, 0, 0, 1.7F, 0, 0, 0, 0, -1, -1, 0, 0, -0.2F, 0};
    vc_observer observer;
    check_status(vc_observer_camera(
        &observer, &(vc_camera){view, projection, .depth = VC_DEPTH_MINUS_ONE_TO_ONE}, &error));

    /* Without culling, this loop would draw every object. */
    vc_ids visible;
    check_status(vc_query_run(query, &observer, &visible, &error));
    for (uint32_t i = 0; i < visible.count; i++)
        objects[vc_stage_user(stage, visible.ids[i])].draw_count++;
    printf("frame %d: drew %u of %d\n", frame_index, visible.count, OBJECT_COUNT);
}

int main(void) {
    vc_stage *stage = NULL;
    vc_query *query = NULL;
    check_status(vc_stage_create(&(vc_stage_desc){.chain = "octree"}, &stage, &error));
    check_status(vc_query_create(stage, &query, &error));
    add_objects(stage);
    for (int frame_index = 0; frame_index < FRAME_COUNT; frame_index++)
        run_frame(stage, query, frame_index);
    printf("the object that jumps behind the camera and back was drawn %d times\n",
           objects[0].draw_count);
    vc_query_destroy(query);
    vc_stage_destroy(stage);
    return EXIT_SUCCESS;
}
