// The game logic: doors that open, and entities that move. It does no drawing and uses no threads.
#ifndef DEMO_APP_GAME_H
#define DEMO_APP_GAME_H

#include "demo/app/scene.h"

#include <viscell/remote.h>

constexpr double TICK_SECONDS = 0.1;

typedef struct door_state {
    char *name;
    vc_box box; // of its panels when closed; empty if it has none
    bool should_be_open;
    int open_ticks; // how far it is open, in ticks; 0 is closed
    bool was_open;  // before the last tick
} door_state;

typedef struct animated_entity {
    vc_entity entity;
    entity_role role;
    uint32_t door; // an index into game_state.doors, for ROLE_DOOR
    mat4s rest_transform;
    vc_box box; // its world bounds at `rest_transform`
} animated_entity;

typedef struct game_state {
    const demo_scene *scene;
    uint64_t tick_count;
    DYNAMIC_ARRAY(door_state) doors; // indexed as on the Stage
    DYNAMIC_ARRAY(animated_entity) actors;
} game_state;

// Doors that have a panel start closed, and the others open.
game_state create_game(const demo_scene *scene);
void release_game(game_state *game);

void tick_game(game_state *game);
// Opens or closes a door without animation.
void set_door_immediately(game_state *game, uint32_t door_index, bool open);
bool is_door_open(const door_state *door);
// Returns the nearest door that has a panel, or NULL.
door_state *find_nearest_door(game_state *game, dvec3 point);

// Each sets the doors and the actors' transforms: directly on a Stage, or as commands to the
// graphics thread.
void apply_game_state(const game_state *game, vc_stage *stage);
void send_game_state(const game_state *game, vc_remote *remote);

#endif
