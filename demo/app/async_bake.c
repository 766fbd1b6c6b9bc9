// Runs vc_level_bake on an SDL thread, with cancellation.
#include "demo/app/async_bake.h"

#include "tools/common/program.h"

static bool should_continue(void *user, const vc_bake_progress *) {
    async_bake *bake = user;
    return !SDL_AtomicGet(&bake->must_stop);
}

static int run_bake(void *user) {
    async_bake *bake = user;
    // A failure leaves `baked` NULL and sets `error`.
    (void)vc_level_bake(bake->level, &(vc_bake_desc){.progress = should_continue, .user = bake},
                        &bake->baked, &bake->error);
    SDL_AtomicSet(&bake->is_done, true);
    return 0;
}

void async_bake_start(async_bake *bake, const vc_level *level) {
    *bake = (async_bake){.level = level};
    bake->thread = SDL_CreateThread(run_bake, "bake", bake);
    if (!bake->thread) exit_with_error("cannot start a thread: %s", SDL_GetError());
}

bool async_bake_poll(async_bake *bake) {
    if (!bake->thread || !SDL_AtomicGet(&bake->is_done)) return false;
    SDL_WaitThread(bake->thread, nullptr);
    bake->thread = nullptr;
    return true;
}

void async_bake_release(async_bake *bake) {
    SDL_AtomicSet(&bake->must_stop, true);
    SDL_WaitThread(bake->thread, nullptr);
    vc_level_destroy(bake->baked);
}
