// Transform interpolation. A move starts when its tick was submitted, not at the first frame that
// sees it. Each entity's path is therefore one continuous function of time, however ticks and
// frames interleave.
#include "core/world/render_thread/interpolator.h"

#include "common/base/invariant.h"
#include "core/internal.h"
#include "core/world/id_list.h"
#include "core/world/render_thread/transform_blend.h"

typedef struct entity_interpolation {
    float from[16];   // A decomposed transform; see transform_blend.inc.
    float target[16]; // The matrix as submitted, so that the move ends exactly there.
    vc_entity entity;
    double start;
} entity_interpolation;

bool vci_interpolator_reserve(stage_interpolator *interpolator, uint32_t id_limit,
                              size_t move_count) {
    size_t capacity = interpolator->interpolations.count + move_count;
    if (!ARRAY_EXTEND(&interpolator->allocator, interpolator->doors,
                      vc_door_count(interpolator->stage)))
        return false;
    return !move_count ||
           (ARRAY_EXTEND(&interpolator->allocator, interpolator->interpolation_indices, id_limit) &&
            ARRAY_RESERVE(&interpolator->allocator, interpolator->interpolations,
                          capacity < id_limit ? capacity : id_limit));
}

void vci_interpolator_free(stage_interpolator *interpolator) {
    ARRAY_FREE(&interpolator->allocator, interpolator->interpolations);
    ARRAY_FREE(&interpolator->allocator, interpolator->interpolation_indices);
    ARRAY_FREE(&interpolator->allocator, interpolator->doors);
}

static entity_interpolation *find_interpolation(const stage_interpolator *interpolator,
                                                uint32_t id) {
    uint32_t index_plus_one = id < interpolator->interpolation_indices.count
                                  ? interpolator->interpolation_indices.items[id]
                                  : 0;
    ASSERT_INVARIANT(index_plus_one == 0 ||
                     (index_plus_one <= interpolator->interpolations.count &&
                      interpolator->interpolations.items[index_plus_one - 1].entity.id == id));
    return index_plus_one ? &interpolator->interpolations.items[index_plus_one - 1] : nullptr;
}

static float compute_blend_factor(const stage_interpolator *interpolator, double start,
                                  double now) {
    double factor = (now - start) / interpolator->duration_seconds;
    return factor <= 0 ? 0 : factor < 1 ? (float)factor : 1;
}

static void set_batch_lane(const stage_interpolator *interpolator, transform_blend_batch *batch,
                           uint32_t lane, entity_interpolation *interpolation, double now,
                           float *out) {
    batch->starts[lane] = interpolation->from;
    batch->targets[lane] = interpolation->target;
    batch->factors[lane] = compute_blend_factor(interpolator, interpolation->start, now);
    batch->outputs[lane] = out;
}

static uint32_t run_blend_kernel(const stage_interpolator *interpolator,
                                 transform_blend_batch *batch, uint32_t count, bool as_matrices) {
    float padding[16] = {};
    for (uint32_t lane = count; lane < VC_LANES; lane++) {
        batch->starts[lane] = batch->targets[lane] = batch->outputs[lane] = padding;
        batch->factors[lane] = 1;
    }
    return SIMD_SELECT(interpolator->stage->simd, vci_transform_blend_kernels)
        ->blend_transforms(batch, count, as_matrices);
}

// An entity that is not moving gets a finished interpolation whose target is its current transform.
static entity_interpolation *find_or_add_interpolation(stage_interpolator *interpolator,
                                                       vc_entity entity) {
    entity_interpolation *interpolation = find_interpolation(interpolator, entity.id);
    if (interpolation) return interpolation;
    ASSERT_INVARIANT(interpolator->interpolations.count < interpolator->interpolations.capacity);
    interpolation = &interpolator->interpolations.items[interpolator->interpolations.count++];
    interpolator->interpolation_indices.items[entity.id] = interpolator->interpolations.count;
    *interpolation = (entity_interpolation){.entity = entity, .start = -INFINITY};
    vci_entity_table_get_transform(&interpolator->stage->table, entity.id, interpolation->target);
    return interpolation;
}

// If an entity occurs twice in `moves`, both lanes compute the same start, and the later target
// wins.
static void start_move_batch(stage_interpolator *interpolator, const move_payload *moves,
                             uint32_t count, double start) {
    entity_interpolation *active[VC_LANES];
    const float *targets[VC_LANES];
    transform_blend_batch batch;
    float starts[VC_LANES][16];
    uint32_t lane_count = 0;
    for (const move_payload *move = moves; move < moves + count; move++) {
        if (move->is_immediate) {
            // This cannot fail: the move is validated, and the tick has reserved its memory.
            (void)vc_entity_move(interpolator->stage, move->entity, move->transform, nullptr);
            continue;
        }
        active[lane_count] = find_or_add_interpolation(interpolator, move->entity);
        targets[lane_count] = move->transform;
        set_batch_lane(interpolator, &batch, lane_count, active[lane_count], start,
                       starts[lane_count]);
        lane_count++;
    }
    run_blend_kernel(interpolator, &batch, lane_count, false);
    for (uint32_t lane = 0; lane < lane_count; lane++) {
        memcpy(active[lane]->from, starts[lane], sizeof *starts);
        memcpy(active[lane]->target, targets[lane], sizeof *starts);
        active[lane]->start = start;
    }
}

static uint32_t get_batch_size(uint32_t remaining_count) {
    return remaining_count < VC_LANES ? remaining_count : VC_LANES;
}

void vci_interpolator_start_moves(stage_interpolator *interpolator, const move_payload *moves,
                                  uint32_t count, double start) {
    for (uint32_t i = 0; i < count; i += VC_LANES)
        start_move_batch(interpolator, moves + i, get_batch_size(count - i), start);
}

const float *vci_interpolator_get_target(const stage_interpolator *interpolator, uint32_t id) {
    const entity_interpolation *interpolation = find_interpolation(interpolator, id);
    return interpolation ? interpolation->target : nullptr;
}

void vci_interpolator_cancel(stage_interpolator *interpolator, uint32_t id) {
    entity_interpolation *interpolation = find_interpolation(interpolator, id);
    if (!interpolation) return;
    *interpolation = interpolator->interpolations.items[--interpolator->interpolations.count];
    interpolator->interpolation_indices.items[interpolation->entity.id] =
        interpolator->interpolation_indices.items[id];
    interpolator->interpolation_indices.items[id] = 0;
}

// Moves the entities of `count` interpolations, and returns a mask of those that have finished.
static uint32_t advance_batch(const stage_interpolator *interpolator, entity_interpolation *active,
                              uint32_t count, double now) {
    float matrices[VC_LANES][16];
    vc_entity entities[VC_LANES];
    transform_blend_batch batch;
    for (uint32_t i = 0; i < count; i++) {
        set_batch_lane(interpolator, &batch, i, &active[i], now, matrices[i]);
        entities[i] = active[i].entity;
    }
    uint32_t finished_mask = run_blend_kernel(interpolator, &batch, count, true);
    for (uint32_t i = 0; i < count; i++)
        if (finished_mask >> i & 1) memcpy(matrices[i], active[i].target, sizeof *matrices);
    if (vc_entity_move_many(interpolator->stage, entities, *matrices, count, nullptr) == VC_OK)
        return finished_mask;
    for (uint32_t i = 0; i < count; i++) { // A blend that overflows ends its move early.
        if (vc_entity_move(interpolator->stage, entities[i], matrices[i], nullptr) == VC_OK)
            continue;
        (void)vc_entity_move(interpolator->stage, entities[i], active[i].target, nullptr);
        finished_mask |= 1U << i;
    }
    return finished_mask;
}

void vci_interpolator_set_door(stage_interpolator *interpolator, uint32_t door, bool open,
                               double start) {
    pending_door_close *state = &interpolator->doors.items[door];
    bool pending = !open && vc_door_is_open(interpolator->stage, door);
    if (open) (void)vc_door_set(interpolator->stage, door, true, nullptr);
    if (pending == state->pending) return;
    *state = (pending_door_close){pending, start};
    if (pending) interpolator->pending_close_count++;
    else interpolator->pending_close_count--;
}

static void close_pending_doors(stage_interpolator *interpolator, double now) {
    for (uint32_t door = 0; interpolator->pending_close_count && door < interpolator->doors.count;
         door++) {
        pending_door_close *state = &interpolator->doors.items[door];
        if (!state->pending || compute_blend_factor(interpolator, state->start, now) < 1) continue;
        (void)vc_door_set(interpolator->stage, door, false, nullptr);
        state->pending = false;
        interpolator->pending_close_count--;
    }
}

bool vci_interpolator_advance(stage_interpolator *interpolator, double now) {
    close_pending_doors(interpolator, now);
    uint32_t kept_count = 0, count = interpolator->interpolations.count, finished_mask = 0;
    for (uint32_t i = 0; i < count; i++, finished_mask >>= 1) {
        entity_interpolation *interpolation = &interpolator->interpolations.items[i];
        if (i % VC_LANES == 0)
            finished_mask =
                advance_batch(interpolator, interpolation, get_batch_size(count - i), now);
        if (finished_mask & 1) {
            interpolator->interpolation_indices.items[interpolation->entity.id] = 0;
        } else if (kept_count++ < i) {
            interpolator->interpolations.items[kept_count - 1] = *interpolation;
            interpolator->interpolation_indices.items[interpolation->entity.id] = kept_count;
        }
    }
    interpolator->interpolations.count = kept_count;
    return kept_count || interpolator->pending_close_count;
}
