// Bakes a level on a background thread, so that a level with rooms can be shown at once.
#ifndef DEMO_APP_ASYNC_BAKE_H
#define DEMO_APP_ASYNC_BAKE_H

#include <SDL.h>
#include <viscell/bake.h>

typedef struct async_bake {
    const vc_level *level;
    SDL_Thread *thread; // NULL once it is joined
    SDL_atomic_t is_done, must_stop;
    vc_level *baked; // NULL if it failed, with `error`
    vc_error error;
} async_bake;

// `bake` must not move, and `level` must outlive it.
void async_bake_start(async_bake *bake, const vc_level *level);
// Returns true once, when the bake has finished and `baked` may be read.
bool async_bake_poll(async_bake *bake);
// Cancels the bake if it is running, and frees `baked`. It accepts a zeroed struct.
void async_bake_release(async_bake *bake);

#endif
