// The render thread's main loop, and the calls by which the game thread synchronizes with it.
#include "core/world/render_thread/render_thread.h"

#include "common/base/arguments.h"
#include "common/base/clock.h"
#include "common/base/invariant.h"
#include "common/base/message.h"

#include <math.h>

constexpr uint32_t DEFAULT_QUEUE_TICKS = 4;
constexpr uint32_t MAX_QUEUE_TICKS = 1 << 16;
constexpr double DEFAULT_FRAME_RATE = 240;
// A tick buffer of a few times this size is never worth freeing.
constexpr uint32_t SMALL_TICK_WORD_COUNT = 4096;

static double read_clock(const vc_graphics *self) {
    return self->desc.clock ? self->desc.clock(self->desc.user) : (double)vci_get_time_ns() * 1e-9;
}

static tick_buffer *get_tick(vc_graphics *self, uint64_t tick_index) {
    return &self->ticks[tick_index % (self->desc.queue_ticks + 1)];
}

// Wakes the render thread. The caller holds the monitor.
static void signal_thread(vc_graphics *graphics) {
    graphics->wake_count++;
    vci_monitor_notify_all(&graphics->monitor);
}

static void record_error(vc_graphics *self, const vc_error *failure) {
    vci_monitor_lock(&self->monitor);
    if (self->reports.first_error.code == VC_OK) self->reports.first_error = *failure;
    vci_monitor_unlock(&self->monitor);
}

// Records a failure as the fatal error. A hook may fail without writing a message.
static vc_status call_hook(vc_graphics *self, vc_graphics_hook *hook, const char *name) {
    vc_error error = {};
    vc_status status = hook ? hook(self->desc.user, self->renderer, &error) : VC_OK;
    if (status == VC_OK) return VC_OK;
    return vci_set_error(&self->fatal_error, status, "%s ended the render thread: %s", name,
                         error.message[0] ? error.message : vc_status_text(status));
}

static vc_status draw_frame(vc_graphics *self, vc_error *error) {
    for (vc_remote *remote = self->remotes; remote; remote = remote->next) {
        self->changed |= vci_interpolator_advance(&remote->interpolator, self->now);
        RETURN_IF_ERROR(vc_stage_commit(remote->stage, error));
    }
    RETURN_IF_ERROR(call_hook(self, self->desc.before_frame, "before_frame"));
    vc_status render_status = vc_renderer_frame(self->renderer, error);
    if (render_status != VC_ERROR_CAMERA)
        RETURN_IF_ERROR(render_status); // VC_ERROR_CAMERA skips only its own View.
    vc_status status = vci_reports_capture(&self->reports, self->renderer, self->applied_count,
                                           ++self->frames, error);
    RETURN_IF_ERROR(call_hook(self, self->desc.after_frame, "after_frame"));
    RETURN_IF_ERROR(status);
    vci_monitor_lock(&self->monitor);
    vci_reports_publish(&self->reports);
    vci_monitor_unlock(&self->monitor);
    for (vc_remote *remote = self->remotes; remote && self->streams_outdated; remote = remote->next)
        RETURN_IF_ERROR(vci_remote_update_stream(remote, error));
    self->streams_outdated = false;
    return render_status;
}

// Draws one frame; it has the signature of a hook. A frame that fails to allocate is retried.
static vc_status run_frame(void *user, vc_renderer *, vc_error *error) {
    vc_graphics *self = user;
    self->changed = false;
    self->next_frame_time_ns =
        vci_get_time_ns() + (uint64_t)fmin(1e9 / self->desc.frame_rate, 1e18);
    vc_error failure = {};
    vc_status status = draw_frame(self, &failure);
    if (status == VC_OK) return VC_OK;
    if (self->fatal_error.code != VC_OK) failure = self->fatal_error;
    failure.code = status;
    self->changed |= status == VC_ERROR_MEMORY;
    record_error(self, &failure);
    if (error) *error = failure;
    return status;
}

// A tick that fails to allocate stays first in the queue, and frames continue without it.
static vc_status apply_ticks(vc_graphics *self, uint64_t submitted_count, vc_error *failure) {
    vc_status status = VC_OK;
    while (status == VC_OK && self->applied_count < submitted_count && !self->handles_diverged) {
        status = vci_tick_apply(self, get_tick(self, self->applied_count), failure);
        if (status != VC_OK) record_error(self, failure);
        self->changed = self->streams_outdated = true;
        vci_monitor_lock(&self->monitor);
        if (status == VC_OK) self->applied_count++;
        else self->stall_count++;
        vci_monitor_notify_all(&self->monitor);
        vci_monitor_unlock(&self->monitor);
    }
    return status;
}

static void complete_request(vc_graphics *self, hook_request *request, vc_status status) {
    vci_monitor_lock(&self->monitor);
    request->status = status;
    request->is_done = true;
    self->request = nullptr;
    self->ended |= self->fatal_error.code != VC_OK;
    vci_monitor_notify_all(&self->monitor);
    vci_monitor_unlock(&self->monitor);
}

// Returns the time until the next frame is scheduled.
static uint64_t get_idle_time_ns(const vc_graphics *self) {
    if (self->desc.on_demand && !self->changed) return INFINITE_TIMEOUT;
    uint64_t now = vci_get_time_ns();
    return self->next_frame_time_ns > now ? self->next_frame_time_ns - now : 0;
}

static void run_main_loop(vc_graphics *self) {
    for (uint64_t wake_count = 0; self->fatal_error.code == VC_OK;) {
        vci_monitor_lock(&self->monitor);
        for (uint64_t timeout_ns;
             self->wake_count == wake_count && (timeout_ns = get_idle_time_ns(self));)
            vci_monitor_wait(&self->monitor, timeout_ns);
        wake_count = self->wake_count;
        uint64_t submitted_count = self->submitted_count;
        hook_request *request = self->request;
        bool stopping = self->stopping;
        // No later than the time of any tick that this frame lacks.
        self->now = read_clock(self);
        vci_monitor_unlock(&self->monitor);
        if (stopping) return;

        vc_error failure;
        vc_status status = apply_ticks(self, submitted_count, &failure);
        if (self->handles_diverged) return;
        if (request) {
            self->changed = self->streams_outdated = true;
            if (status == VC_OK)
                status = request->hook(request->user, self->renderer, request->error);
            else *request->error = failure;
            complete_request(self, request, status);
        } else if (!get_idle_time_ns(self)) {
            (void)run_frame(self, self->renderer, nullptr);
        }
        self->changed |= self->applied_count < submitted_count;
    }
}

static void shut_down_thread(vc_graphics *self) {
    vci_monitor_lock(&self->monitor);
    self->ended = true;
    uint64_t submitted_count = self->submitted_count;
    vci_monitor_notify_all(&self->monitor);
    vci_monitor_unlock(&self->monitor);
    vc_error failure;
    (void)apply_ticks(self, submitted_count, &failure);
    for (uint64_t i = self->applied_count; i < submitted_count; i++)
        vci_tick_clear(get_tick(self, i));
    for (vc_remote *remote = self->remotes; remote; remote = remote->next)
        vci_remote_release_stage(remote);
    if (self->desc.stop) self->desc.stop(self->desc.user);
}

static void run_thread(void *argument) {
    vc_graphics *self = argument;
    vc_status status = call_hook(self, self->desc.start, "start");
    complete_request(self, self->request, status);
    if (status != VC_OK) return;
    run_main_loop(self);
    shut_down_thread(self);
}

static void free_graphics(vc_graphics *self) {
    vc_allocator allocator = self->desc.allocator;
    while (self->remotes) vci_remote_destroy(self->remotes);
    vc_renderer_destroy(self->renderer);
    vci_reports_free(&self->reports);
    for (uint32_t i = 0; i <= self->desc.queue_ticks; i++)
        ARRAY_FREE(&allocator, self->ticks[i].words);
    vci_monitor_destroy(&self->monitor);
    vci_free(&allocator, self);
}

static vc_status get_fatal_error(const vc_graphics *self, vc_error *error) {
    if (error) *error = self->fatal_error;
    return self->fatal_error.code;
}

static vc_status start_thread(vc_graphics *self, vc_error *error) {
    RETURN_IF_ERROR(
        vc_renderer_create(&self->desc.backend, &self->desc.allocator, &self->renderer, error));
    hook_request started = {};
    self->request = &started;
    vc_status status = vci_thread_start(&self->thread, run_thread, self, error);
    vci_monitor_lock(&self->monitor);
    while (status == VC_OK && !started.is_done) vci_monitor_wait(&self->monitor, INFINITE_TIMEOUT);
    self->request = nullptr;
    vci_monitor_unlock(&self->monitor);
    if (started.status == VC_OK) return status;
    vci_thread_join(&self->thread);
    return get_fatal_error(self, error);
}

vc_status vc_graphics_start(const vc_graphics_desc *desc, vc_graphics **graphics, vc_error *error) {
    REQUIRE_NON_NULL(error, graphics);
    vc_graphics_desc resolved = desc ? *desc : (vc_graphics_desc){};
    if (!(resolved.tick_seconds >= 0) || resolved.tick_seconds == HUGE_VAL)
        return vci_set_error(error, VC_ERROR_ARGUMENT,
                             "tick_seconds is %g, but must be finite and at least 0",
                             resolved.tick_seconds);
    if (!(resolved.frame_rate >= 0))
        return vci_set_error(error, VC_ERROR_ARGUMENT, "frame_rate is %g, minimum 0",
                             resolved.frame_rate);
    if (resolved.queue_ticks > MAX_QUEUE_TICKS)
        return vci_set_error(error, VC_ERROR_LIMIT, "queue_ticks is %u, maximum %u",
                             resolved.queue_ticks, MAX_QUEUE_TICKS);
    if (!resolved.queue_ticks) resolved.queue_ticks = DEFAULT_QUEUE_TICKS;
    if (resolved.frame_rate == 0) resolved.frame_rate = DEFAULT_FRAME_RATE;
    vc_graphics *self = vci_allocate(
        &resolved.allocator, 1, sizeof *self + (resolved.queue_ticks + 1) * sizeof(tick_buffer));
    if (!self) return vci_set_memory_error(error);
    self->desc = resolved;
    self->open_tick = self->ticks;
    self->reports.allocator = resolved.allocator;
    vc_status status = vci_monitor_init(&self->monitor, error);
    if (status != VC_OK) vci_free(&resolved.allocator, self);
    else if ((status = start_thread(self, error)) != VC_OK) free_graphics(self);
    else *graphics = self;
    return status;
}

void vc_graphics_stop(vc_graphics *graphics) {
    if (!graphics) return;
    vc_graphics_cancel(graphics);
    vci_monitor_lock(&graphics->monitor);
    graphics->stopping = true;
    signal_thread(graphics);
    vci_monitor_unlock(&graphics->monitor);
    vci_thread_join(&graphics->thread);
    free_graphics(graphics);
}

// The caller holds the monitor.
static vc_status wait_for_queue_capacity(vc_graphics *self, vc_error *error) {
    for (uint64_t stall_count = self->stall_count; !self->ended;
         vci_monitor_wait(&self->monitor, INFINITE_TIMEOUT)) {
        if (self->submitted_count - self->applied_count < self->desc.queue_ticks) return VC_OK;
        if (self->stall_count != stall_count)
            return vci_set_error(
                error, VC_ERROR_MEMORY,
                "the tick queue is full, and its first tick failed to allocate memory");
    }
    return get_fatal_error(self, error);
}

// The caller holds the monitor. The buffer of the last applied tick is reused, so that only as many
// ticks own memory as have been queued at once.
static void open_next_tick(vc_graphics *self) {
    self->open_tick->time = read_clock(self);
    self->open_tick = get_tick(self, ++self->submitted_count);
    ASSERT_INVARIANT(self->submitted_count - self->applied_count <= self->desc.queue_ticks);
    tick_buffer *last_applied =
        self->applied_count ? get_tick(self, self->applied_count - 1) : self->open_tick;
    if (last_applied->words.capacity > self->open_tick->words.capacity)
        SWAP_VALUES(last_applied->words, self->open_tick->words);
}

// Frees the memory of a burst of commands, such as a level load, a few dozen ticks after it.
static void trim_open_tick(vc_graphics *self, uint32_t last_word_count) {
    self->recent_peak_word_count -= self->recent_peak_word_count / 32;
    if (last_word_count > self->recent_peak_word_count)
        self->recent_peak_word_count = last_word_count;
    if (self->open_tick->words.capacity / 4 > self->recent_peak_word_count + SMALL_TICK_WORD_COUNT)
        ARRAY_FREE(&self->desc.allocator, self->open_tick->words);
}

vc_status vc_graphics_submit(vc_graphics *graphics, vc_error *error) {
    REQUIRE_NON_NULL(error, graphics);
    uint32_t word_count = graphics->open_tick->words.count;
    vci_monitor_lock(&graphics->monitor);
    vc_status status = wait_for_queue_capacity(graphics, error);
    if (status == VC_OK) {
        open_next_tick(graphics);
        signal_thread(graphics);
    }
    vci_monitor_unlock(&graphics->monitor);
    RETURN_IF_ERROR(status);
    trim_open_tick(graphics, word_count);
    for (vc_remote *remote = graphics->remotes; remote; remote = remote->next)
        vci_remote_close_tick(remote, false);
    return VC_OK;
}

void vc_graphics_cancel(vc_graphics *graphics) {
    if (graphics == nullptr) return;
    vci_tick_clear(graphics->open_tick);
    for (vc_remote *remote = graphics->remotes; remote; remote = remote->next)
        vci_remote_close_tick(remote, true);
}

vc_status vc_graphics_run(vc_graphics *graphics, vc_graphics_hook *hook, void *user,
                          vc_error *error) {
    REQUIRE_NON_NULL(error, graphics, hook);
    vc_error hook_error; // A hook can always write a message, even if `error` is null.
    hook_error.message[0] = 0;
    hook_request request = {.hook = hook, .user = user, .error = &hook_error};
    vci_monitor_lock(&graphics->monitor);
    graphics->request = &request;
    signal_thread(graphics);
    while (!request.is_done && !graphics->ended)
        vci_monitor_wait(&graphics->monitor, INFINITE_TIMEOUT);
    graphics->request = nullptr;
    vci_monitor_unlock(&graphics->monitor);
    if (!request.is_done) return get_fatal_error(graphics, error);
    if (request.status == VC_OK) return VC_OK;
    return vci_set_error(error, request.status, "%s",
                         hook_error.message[0] ? hook_error.message
                                               : vc_status_text(request.status));
}

vc_status vc_graphics_flush(vc_graphics *graphics, vc_error *error) {
    REQUIRE_NON_NULL(error, graphics);
    return vc_graphics_run(graphics, run_frame, graphics, error);
}

vc_status vc_graphics_poll(vc_graphics *graphics, vc_report *report, vc_error *error) {
    REQUIRE_NON_NULL(error, graphics, report);
    bool has_new_frame = false;
    vci_monitor_lock(&graphics->monitor);
    vc_status status = graphics->ended
                           ? get_fatal_error(graphics, error)
                           : vci_reports_acquire(&graphics->reports, &has_new_frame, report, error);
    vci_monitor_unlock(&graphics->monitor);
    if (status == VC_OK) vci_reports_compute_events(&graphics->reports, has_new_frame, report);
    return status;
}
