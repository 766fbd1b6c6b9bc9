// vc_camera_line_apply: applies the door states and the entity moves of a camera line to a Stage.
#include "common/base/arguments.h"
#include "common/base/bitset.h"
#include "common/base/message.h"

#include <string.h>
#include <viscell/replay.h>

// These two sizes bound the arrays on the stack.
constexpr uint32_t MOVE_BATCH_SIZE = 128;
constexpr uint32_t DOOR_BATCH_SIZE = 4096;

static vc_status validate_moves(const vc_camera_line *line, const vc_stage *stage,
                                vc_error *error) {
    for (uint32_t i = 0; i < line->move_count; i++)
        if (!vc_stage_entity(stage, line->moves[i].id).generation)
            return vci_set_error(error, VC_ERROR_UNKNOWN,
                                 "move %u: there is no entity %u; ids are below %u", i,
                                 line->moves[i].id, vc_stage_id_limit(stage));
    return VC_OK;
}

// Sets only the doors whose state changes, so that schemes keep their caches from one line to the
// next. Every name is looked up before the first door is set.
static vc_status set_doors(const vc_camera_line *line, vc_stage *stage, vc_error *error) {

    uint32_t count = vc_door_count(stage);
    for (uint32_t first = 0; first <= count; first += DOOR_BATCH_SIZE) {
        uint64_t closed[DOOR_BATCH_SIZE / 64] = {};
        for (uint32_t i = 0, door = 0; i < line->closed_count; i++) {
            RETURN_IF_ERROR(vc_door_find(stage, line->closed[i], &door, error));
            if (door - first < DOOR_BATCH_SIZE) bitset_insert(closed, door - first);
        }
        for (uint32_t door = first; door < count && door - first < DOOR_BATCH_SIZE; door++) {
            bool is_open = !bitset_contains(closed, door - first);
            if (is_open != vc_door_is_open(stage, door))
                RETURN_IF_ERROR(vc_door_set(stage, door, is_open, error));
        }
    }
    return VC_OK;
}

static vc_status apply_move_batch(const vc_move *moves, uint32_t count, vc_stage *stage,
                                  vc_error *error) {
    vc_entity resized[MOVE_BATCH_SIZE], moved[MOVE_BATCH_SIZE];
    vc_box bounds[MOVE_BATCH_SIZE];
    float transforms[MOVE_BATCH_SIZE][16];
    uint32_t resized_count = 0, moved_count = 0;
    for (const vc_move *move = moves; move < moves + count; move++) {
        resized[resized_count] = moved[moved_count] = vc_stage_entity(stage, move->id);
        if (move->has_bounds) bounds[resized_count++] = move->bounds;
        if (move->has_transform)
            memcpy(transforms[moved_count++], move->transform, sizeof *transforms);
    }
    if (resized_count)
        RETURN_IF_ERROR(vc_entity_set_bounds_many(stage, resized, bounds, resized_count, error));
    return moved_count ? vc_entity_move_many(stage, moved, (float *)transforms, moved_count, error)
                       : VC_OK;
}

vc_status vc_camera_line_apply(const vc_camera_line *line, vc_stage *stage, vc_error *error) {
    REQUIRE_NON_NULL(error, line, stage);
    RETURN_IF_ERROR(validate_moves(line, stage, error));
    RETURN_IF_ERROR(set_doors(line, stage, error));
    for (uint32_t first = 0; first < line->move_count; first += MOVE_BATCH_SIZE) {
        uint32_t remaining_count = line->move_count - first;
        RETURN_IF_ERROR(apply_move_batch(
            line->moves + first,
            remaining_count < MOVE_BATCH_SIZE ? remaining_count : MOVE_BATCH_SIZE, stage, error));
    }
    return vc_stage_commit(stage, error);
}
