// Stores a tick's commands, and applies them. Each command was validated when it was appended, and
// all the memory that they need is reserved before the first one runs, so a tick cannot stop part
// way.
#include "core/world/render_thread/render_thread.h"

#include "common/base/invariant.h"
#include "common/base/message.h"
#include "core/internal.h"

constexpr uint32_t HEADER_WORD_COUNT = sizeof(tick_command) / sizeof(uint64_t);
constexpr uint32_t ALL_COLUMNS =
    ENTITY_COLUMN_POSES | ENTITY_COLUMN_LAYERS | ENTITY_COLUMN_USER_DATA | ENTITY_COLUMN_COMPONENTS;

static tick_command *get_command(const tick_buffer *tick, uint32_t word_offset) {
    ASSERT_INVARIANT(word_offset == tick->words.count ||
                     word_offset + HEADER_WORD_COUNT <= tick->words.count);
    return word_offset < tick->words.count ? (tick_command *)(tick->words.items + word_offset)
                                           : nullptr;
}

static tick_command *get_next_command(const tick_buffer *tick, const tick_command *command) {
    return get_command(
        tick, (uint32_t)(command->payload + command->payload_word_count - tick->words.items));
}

void *vci_tick_append_command(vc_graphics *graphics, command_opcode opcode, vc_remote *remote,
                              vc_entity entity, size_t size) {
    tick_buffer *tick = graphics->open_tick;
    size_t word_count = size / sizeof(uint64_t) + (size % sizeof(uint64_t) != 0);
    if (!ARRAY_RESERVE(&graphics->desc.allocator, tick->words,
                       tick->words.count + word_count + HEADER_WORD_COUNT))
        return nullptr;
    tick_command *last = get_command(tick, tick->last_command_offset);
    if (!last || opcode != OPCODE_MOVES || last->opcode != opcode || last->remote != remote) {
        tick->last_command_offset = tick->words.count;
        tick->words.count += HEADER_WORD_COUNT;
        last = get_command(tick, tick->last_command_offset);
        *last = (tick_command){.opcode = opcode, .remote = remote, .entity = entity};
    }
    last->payload_word_count += (uint32_t)word_count;
    tick->words.count += (uint32_t)word_count;
    return tick->words.items + tick->words.count - word_count;
}

static uint32_t get_move_count(const tick_command *command) {
    return command->payload_word_count / (uint32_t)(sizeof(move_payload) / sizeof(uint64_t));
}

void vci_tick_clear(tick_buffer *tick) {
    for (tick_command *command = get_command(tick, 0); command;
         command = get_next_command(tick, command)) {
        void *payload = command->payload;
        if (command->opcode == OPCODE_ADD) vc_model_release(((add_payload *)payload)->desc.model);
        if (command->opcode == OPCODE_SET_MODEL) vc_model_release(*(vc_model **)payload);
    }
    tick->words.count = tick->last_command_offset = 0;
}

static void add_requirements(const tick_command *command) {
    tick_requirements *requirements = &command->remote->requirements;
    const void *payload = command->payload;
    requirements->has_commands = true;
    if (command->entity.id >= requirements->id_limit)
        requirements->id_limit = command->entity.id + 1;
    if (command->opcode == OPCODE_MOVES) requirements->move_count += get_move_count(command);
    if (command->opcode == OPCODE_ADD)
        requirements->component_count += ((const add_payload *)payload)->desc.kind != VC_KIND_MODEL;
    if (command->opcode == OPCODE_CLONE)
        requirements->component_count += ((const clone_payload *)payload)->kind != VC_KIND_MODEL;
}

static vc_status reserve_tick_memory(vc_graphics *graphics, const tick_buffer *tick,
                                     vc_error *error) {
    for (vc_remote *remote = graphics->remotes; remote; remote = remote->next)
        remote->requirements = (tick_requirements){.id_limit = vc_stage_id_limit(remote->stage)};
    for (const tick_command *command = get_command(tick, 0); command;
         command = get_next_command(tick, command))
        if (command->remote) add_requirements(command);
    for (vc_remote *remote = graphics->remotes; remote; remote = remote->next) {
        const tick_requirements *requirements = &remote->requirements;
        if (!requirements->has_commands) continue;
        entity_table *table = &remote->stage->table;
        // Reserves capacity for any number of changes, including the interpolator's in later
        // frames.
        RETURN_IF_ERROR(vci_entity_table_reserve(table, ALL_COLUMNS, requirements->id_limit,
                                                 VC_MAX_ENTITIES, error));
        RETURN_IF_ERROR(
            vci_entity_table_reserve_components(table, requirements->component_count, error));
        if (remote->interpolator.duration_seconds > 0 &&
            !vci_interpolator_reserve(&remote->interpolator, requirements->id_limit,
                                      requirements->move_count))
            return vci_set_memory_error(error);
    }
    return VC_OK;
}

static vc_status execute_moves(vc_remote *remote, const move_payload *moves, uint32_t count,
                               double time, vc_error *error) {
    if (remote->interpolator.duration_seconds > 0)
        vci_interpolator_start_moves(&remote->interpolator, moves, count, time);
    else
        for (uint32_t i = 0; i < count; i++)
            RETURN_IF_ERROR(
                vc_entity_move(remote->stage, moves[i].entity, moves[i].transform, error));
    return VC_OK;
}

static vc_status execute_add(vc_stage *stage, vc_entity entity, const add_payload *addition,
                             vc_error *error) {
    vc_entity_desc desc = addition->desc;
    if (desc.transform) desc.transform = addition->transform;
    if (desc.light) desc.light = &addition->light;
    if (desc.lens) desc.lens = &addition->lens;
    return vci_add_entity_with_handle(stage, &desc, entity, error);
}

// The clone gets the transform that the game last gave the original, not the interpolated one.
static vc_status execute_clone(vc_stage *stage, vc_entity entity, const clone_payload *original,
                               vc_error *error) {
    RETURN_IF_ERROR(vci_clone_entity_with_handle(original->remote->stage, original->entity, stage,
                                                 entity, error));
    const float *target =
        vci_interpolator_get_target(&original->remote->interpolator, original->entity.id);
    return target ? vc_entity_move(stage, entity, target, error) : VC_OK;
}

static vc_status execute_command(tick_command *command, double time, vc_error *error) {
    void *payload = command->payload;
    vc_remote *remote = command->remote;
    vc_stage *stage = remote ? remote->stage : nullptr;
    vc_entity entity = command->entity;
    const toggle_payload *toggle = payload;
    if (command->opcode == OPCODE_REMOVE || command->opcode == OPCODE_TELEPORT)
        vci_interpolator_cancel(&remote->interpolator, entity.id);
    switch (command->opcode) {
    case OPCODE_CALL: ((call_payload *)payload)->call(get_call_data(payload)); break;
    case OPCODE_MOVES: return execute_moves(remote, payload, get_move_count(command), time, error);
    case OPCODE_ADD: return execute_add(stage, entity, payload, error);
    case OPCODE_CLONE: return execute_clone(stage, entity, payload, error);
    case OPCODE_REMOVE: return vc_entity_remove(stage, entity, error);
    case OPCODE_TELEPORT: return vc_entity_move(stage, entity, payload, error);
    case OPCODE_SET_BOUNDS: return vc_entity_set_bounds(stage, entity, payload, error);
    case OPCODE_SET_FLAGS:
        return vc_entity_set_flags(stage, entity, toggle->value, toggle->on, error);
    case OPCODE_SET_LAYERS: return vc_entity_set_layers(stage, entity, toggle->value, error);
    case OPCODE_SET_USER: return vc_entity_set_user(stage, entity, command->payload[0], error);
    case OPCODE_SET_MODEL: return vc_entity_set_model(stage, entity, *(vc_model **)payload, error);
    case OPCODE_SET_LIGHT: return vc_entity_set_light(stage, entity, payload, error);
    case OPCODE_SET_LENS: return vc_entity_set_lens(stage, entity, payload, error);
    case OPCODE_SET_DOOR:
        if (remote->interpolator.duration_seconds == 0)
            return vc_door_set(stage, toggle->value, toggle->on, error);
        vci_interpolator_set_door(&remote->interpolator, toggle->value, toggle->on, time);
        break;
    }
    return VC_OK;
}

vc_status vci_tick_apply(vc_graphics *graphics, tick_buffer *tick, vc_error *error) {
    RETURN_IF_ERROR(reserve_tick_memory(graphics, tick, error));
    for (tick_command *command = get_command(tick, 0); command;
         command = get_next_command(tick, command)) {
        vc_error cause;
        vc_status status = execute_command(command, tick->time, &cause);
        if (status == VC_OK) continue;
        if (graphics->fatal_error.code == VC_OK)
            (void)vci_set_error(&graphics->fatal_error, status,
                                "a hook added or removed entities of a Stage that has a remote: %s",
                                cause.message);
        graphics->handles_diverged = true;
        break;
    }
    vci_tick_clear(tick);
    return VC_OK;
}
