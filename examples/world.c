// The graphics world without a window: the back end prints what a real one would draw.
//
//     cc world.c $(pkg-config --cflags --libs viscell) && ./a.out
//
// Three rooms are in a row. The player is in the hall, where a screen shows the vault.
#include <stdio.h>
#include <stdlib.h>
#include <viscell/world.h>

#define CHECK_OK(...)                                                                              \
    do {                                                                                           \
        vc_error error;                                                                            \
        if ((__VA_ARGS__) != VC_OK) {                                                              \
            fprintf(stderr, "%s\n", error.message);                                                \
            exit(EXIT_FAILURE);                                                                    \
        }                                                                                          \
    } while (0)

#define TRANSLATION(x, y, z) ((const float[16]){1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, x, y, z, 1})

// An entity's user value is its index in `names`.
enum { PLAYER, GUARD, SCREEN, CRATE, STATUE, GOLD, LAMP, BALL };
static const char *const names[] = {"player", "guard", "screen", "crate",
                                    "statue", "gold",  "lamp",   "ball"};

typedef struct example_world {
    vc_stage *stage;
    vc_model *cube;
    vc_entity entities[BALL];
    bool is_printing; // The render thread's.
} example_world;

static void print_names(const char *title, const vc_stage *stage, vc_ids list) {
    printf("%s", title);
    for (uint32_t i = 0; i < list.count; i++)
        printf(" %s", names[vc_stage_user(stage, list.ids[i])]);
}

// The builder's callback, which adds the entities and the rooms.
static vc_status fill_stage(const void *source, vc_stage *stage, vc_error *error) {
    example_world *self = (example_world *)source;
    // A 90 degree field of view, with no far plane.
    const vc_lens lens = {.projection = {[0] = 1, [5] = 1, [10] = -1, [11] = -1, [14] = -0.2F}};
    const vc_light lamp = {.type = VC_LIGHT_POINT, .range = 15};
    const vc_entity_desc descs[] = {
        {.user = PLAYER, .lens = &lens, .transform = TRANSLATION(0, 0, -3)},
        {.user = GUARD, .lens = &lens, .transform = TRANSLATION(0, 0, -21)},
        {.user = SCREEN, .model = self->cube, .transform = TRANSLATION(3, 0, -9)},
        {.user = CRATE, .model = self->cube, .transform = TRANSLATION(0, 0, -2)},
        {.user = STATUE, .model = self->cube, .transform = TRANSLATION(0, 0, -14)},
        {.user = GOLD, .model = self->cube, .transform = TRANSLATION(0, 0, -27)},
        {.user = LAMP, .light = &lamp, .transform = TRANSLATION(0, 0, -1)}};
    const vc_room rooms[] = {{"hall", .box = {{-5, -5, -10}, {5, 5, 0}}},
                             {"gallery", .box = {{-5, -5, -20}, {5, 5, -10}}},
                             {"vault", .box = {{-5, -5, -30}, {5, 5, -20}}}};
    const float near_door[] = {-1, -1, -10, 1, -1, -10, 1, 1, -10, -1, 1, -10};
    const float far_door[] = {-1, -1, -20, 1, -1, -20, 1, 1, -20, -1, 1, -20};
    const vc_portal portals[] = {{{"hall", "gallery"}, near_door, 4, .door = "gate"},
                                 {{"gallery", "vault"}, far_door, 4, .door = "safe"}};
    vc_status status = vc_entity_add_many(stage, descs, BALL, self->entities, error);
    if (status != VC_OK) return status;
    return vc_stage_set_data(stage, VC_DATA_ROOMS, &(vc_rooms){rooms, 3, portals, 2}, error);
}

static void print_links(example_world *self) {
    vc_links *links = NULL;
    uint32_t observers[8];
    CHECK_OK(vc_links_create(self->stage, &links, &error));
    for (int open = 1; open >= 0; open--) {
        CHECK_OK(vc_door_set_named(self->stage, "gate", open, &error));
        CHECK_OK(vc_links_update(links, &self->entities[PLAYER], 1, &error));
        uint32_t count = vc_links_observers(links, self->entities[STATUE].id,
                                            VC_KIND_CAMERA | VC_KIND_LIGHT, observers, 8);
        printf("gate %s:", open ? "open" : "closed");
        print_names(" the player sees", self->stage,
                    vc_links_models(links, self->entities[PLAYER].id));
        print_names(count ? "; the statue is linked to" : "", self->stage,
                    (vc_ids){observers, count});
        puts("");
    }
    vc_links_destroy(links);
}

static vc_status prepare_shadows(void *user, const vc_frame *frame, vc_error *error) {
    for (uint32_t i = 0; i < frame->lights.count && ((example_world *)user)->is_printing; i++) {
        vc_shadow shadow = {.light = vc_stage_entity(frame->stage, frame->lights.ids[i])};
        vc_ids casters;
        vc_status status = vc_frame_casters(frame, &shadow, &casters, error);
        if (status != VC_OK) return status;
        printf("%s:", frame->name);
        print_names(" shadows of", frame->stage, casters);
        puts("");
    }
    return VC_OK;
}

static void draw_batch(void *user, const vc_frame *frame, const vc_batch *batch) {
    if (!((example_world *)user)->is_printing) return;
    printf("%s:", frame->name);
    print_names(batch->additive ? " add" : " draw", frame->stage, batch->models);
    print_names(batch->lights.count ? " lit by" : "", frame->stage, batch->lights);
    puts("");
}

// Runs on the render thread. A real renderer would make its context current here.
static vc_status create_views(void *user, vc_renderer *renderer, vc_error *error) {
    example_world *self = user;
    vc_view *window = NULL, *monitor = NULL;
    vc_view_desc desc = {"window", self->stage, self->entities[PLAYER], .sort = true};
    vc_status status = vc_view_create(renderer, &desc, &window, error);
    desc = (vc_view_desc){"monitor", self->stage, self->entities[GUARD],
                          .strategy = vc_strategy_lights_per_pass(4)};
    if (status == VC_OK) status = vc_view_create(renderer, &desc, &monitor, error);
    if (status == VC_OK) status = vc_view_depend(window, monitor, self->entities[SCREEN], error);
    return status;
}

static vc_status after_frame(void *user, vc_renderer *renderer, vc_error *error) {
    (void)renderer, (void)error;
    ((example_world *)user)->is_printing = false;
    return VC_OK;
}

static void print_one_frame(void *data) { (*(example_world **)data)->is_printing = true; }

static void print_events(const char *event_name, vc_entities list, vc_entity ball) {
    for (uint32_t i = 0; i < list.count; i++) {
        uint32_t id = list.entities[i].id;
        printf("  %s %s\n", names[id == ball.id ? BALL : id], event_name);
    }
}

// The game's loop. A real one would sleep between ticks, and not flush.
static void run_game_loop(example_world *self, vc_graphics *graphics) {
    vc_remote *remote = NULL;
    vc_entity player = self->entities[PLAYER], ball;
    CHECK_OK(vc_remote_attach(graphics, self->stage, &remote, &error));
    CHECK_OK(vc_remote_stream(remote, player, &(vc_stream_desc){.lead = 2}, &error));
    CHECK_OK(
        vc_remote_add(remote, &(vc_entity_desc){.user = BALL, .model = self->cube}, &ball, &error));
    for (int tick = 0; tick < 3; tick++) {
        CHECK_OK(vc_remote_move(remote, ball, TRANSLATION(0, 0, -6 - (float)tick), &error));
        if (tick == 0)
            CHECK_OK(vc_graphics_send(graphics, print_one_frame, &self, sizeof self, &error));
        if (tick == 1) CHECK_OK(vc_remote_set_door(remote, "gate", true, &error));
        if (tick == 2) CHECK_OK(vc_remote_teleport(remote, player, TRANSLATION(0, 0, -23), &error));
        CHECK_OK(vc_graphics_submit(graphics, &error));
        CHECK_OK(vc_graphics_flush(graphics, &error));

        vc_report report;
        vc_streaming streaming;
        CHECK_OK(vc_graphics_poll(graphics, &report, &error));
        CHECK_OK(vc_remote_places(remote, &streaming, &error));
        printf("tick %d\n", tick);
        print_events("came into view", report.views[0].entered, ball);
        print_events("left the view", report.views[0].left, ball);
        for (uint32_t i = 0; i < streaming.load.count; i++)
            printf("  load %s\n", streaming.load.places[i].name);
        for (uint32_t i = 0; i < streaming.unload.count; i++)
            printf("  unload %s\n", streaming.unload.places[i].name);
    }
}

int main(void) {
    example_world self = {0};
    vc_pool *pool = NULL;
    CHECK_OK(vc_pool_create(0, NULL, &pool, &error));
    CHECK_OK(
        vc_model_create(&(vc_model_desc){.bounds = {{-0.5F, -0.5F, -0.5F}, {0.5F, 0.5F, 0.5F}}},
                        &self.cube, &error));
    vc_builder builder = {.fill = fill_stage, .source = &self, .chain = "portal"};
    CHECK_OK(vc_stage_build(&builder, &(vc_stage_desc){.jobs = vc_pool_jobs(pool)}, &self.stage,
                            &error));
    CHECK_OK(vc_door_set_named(self.stage, "safe", false, &error));
    print_links(&self);

    vc_graphics *graphics = NULL;
    vc_graphics_desc desc = {
        .backend = {.prepare = prepare_shadows, .draw = draw_batch, .user = &self},
        .start = create_views,
        .after_frame = after_frame,
        .user = &self,
        .tick_seconds = 0.1};
    CHECK_OK(vc_graphics_start(&desc, &graphics, &error));
    run_game_loop(&self, graphics);
    vc_graphics_stop(graphics);

    vc_stage_destroy(self.stage);
    vc_model_release(self.cube);
    vc_pool_destroy(pool);
    return EXIT_SUCCESS;
}
