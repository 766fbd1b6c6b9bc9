// The game thread's side of a tick: validates commands, appends them, and allocates handles. Each
// call does everything that can fail first, so it appends all of its command or nothing.
#include "core/world/render_thread/render_thread.h"

#include "common/base/arguments.h"
#include "common/base/message.h"
#include "common/geometry/aabb.h"
#include "core/internal.h"

static const vc_allocator *get_allocator(const vc_remote *remote) {
    return &remote->graphics->desc.allocator;
}

static inline bool is_current_handle(const vc_remote *remote, vc_entity entity) {
    return entity.generation && entity.id < remote->slots.count &&
           remote->slots.items[entity.id].generation == entity.generation;
}

bool vc_remote_exists(const vc_remote *remote, vc_entity entity) {
    if (remote == nullptr) return false;
    return is_current_handle(remote, entity);
}

vc_status vci_remote_validate_handle(const vc_remote *remote, vc_entity entity, vc_error *error) {
    if (is_current_handle(remote, entity)) return VC_OK;
    return vci_set_error(error, VC_ERROR_HANDLE, "entity %u (generation %u) is not on this Stage",
                         entity.id, entity.generation);
}

static vc_status validate_entity_kind(const vc_remote *remote, vc_entity entity, uint32_t kinds,
                                      const char *name, vc_error *error) {
    RETURN_IF_ERROR(vci_remote_validate_handle(remote, entity, error));
    if (remote->slots.items[entity.id].kind & kinds) return VC_OK;
    return vci_set_error(error, VC_ERROR_ARGUMENT, "entity %u is not a %s", entity.id, name);
}

static vc_status append_command(vc_remote *remote, command_opcode opcode, vc_entity entity,
                                const void *data, size_t size, vc_error *error) {
    void *payload = vci_tick_append_command(remote->graphics, opcode, remote, entity, size);
    if (!payload) return vci_set_memory_error(error);
    if (size) memcpy(payload, data, size);
    return VC_OK;
}

vc_status vc_graphics_send(vc_graphics *graphics, void (*call)(void *data), const void *data,
                           size_t size, vc_error *error) {
    REQUIRE_NON_NULL(error, graphics, call);
    REQUIRE_ARRAY(error, data, size);
    size_t payload_size = sizeof(call_payload) + CALL_DATA_ALIGNMENT + size;
    call_payload *payload =
        size < UINT32_MAX / 2
            ? vci_tick_append_command(graphics, OPCODE_CALL, nullptr, (vc_entity){}, payload_size)
            : nullptr;
    if (!payload) return vci_set_memory_error(error);
    payload->call = call;
    if (size) memcpy(get_call_data(payload), data, size);
    return VC_OK;
}

// Reserves the capacity to record an addition or a removal, and to undo it.
static vc_status reserve_records(vc_remote *remote, vc_error *error) {
    const vc_allocator *allocator = get_allocator(remote);
    bool succeeded = ARRAY_RESERVE(allocator, remote->undo, (size_t)remote->undo.count + 1) &&
                     ARRAY_RESERVE(allocator, remote->slots, remote->slots.count + 1) &&
                     ARRAY_RESERVE(allocator, remote->free_ids, remote->slots.count + 1);
    return succeeded ? VC_OK : vci_set_memory_error(error);
}

// Appends a command that creates an entity, and allocates its handle.
static vc_status append_create_command(vc_remote *remote, command_opcode opcode, vc_kind kind,
                                       const void *data, size_t size, vc_entity *entity,
                                       vc_error *error) {
    if (!remote->free_ids.count && remote->slots.count >= VC_MAX_ENTITIES)
        return vci_set_error(error, VC_ERROR_LIMIT,
                             "the Stage has %u entities, which is the maximum", VC_MAX_ENTITIES);
    RETURN_IF_ERROR(reserve_records(remote, error));
    bool is_new_id = !remote->free_ids.count;
    uint32_t id =
        is_new_id ? remote->slots.count : remote->free_ids.items[remote->free_ids.count - 1];
    vc_entity handle = {id, is_new_id ? remote->first_generation
                                      : remote->slots.items[id].last_generation + 2};
    RETURN_IF_ERROR(append_command(remote, opcode, handle, data, size, error));
    if (is_new_id) remote->slots.count++;
    else remote->free_ids.count--;
    remote->undo.items[remote->undo.count++] = (handle_undo_record){.id = id};
    remote->slots.items[id] =
        (handle_slot){handle.generation, handle.generation, (uint8_t)kind, true};
    if (entity) *entity = handle;
    return VC_OK;
}

vc_status vc_remote_add(vc_remote *remote, const vc_entity_desc *desc, vc_entity *entity,
                        vc_error *error) {
    REQUIRE_NON_NULL(error, remote, desc);
    RETURN_IF_ERROR(vci_validate_entity_desc(desc, error));
    add_payload addition;
    addition.desc = *desc;
    addition.desc.kind = desc->light ? VC_KIND_LIGHT : desc->lens ? VC_KIND_CAMERA : VC_KIND_MODEL;
    if (desc->transform) memcpy(addition.transform, desc->transform, sizeof addition.transform);
    if (desc->light) addition.light = *desc->light;
    if (desc->lens) addition.lens = *desc->lens;
    size_t size = desc->light || desc->lens ? sizeof addition
                  : desc->transform         ? offsetof(add_payload, light)
                                            : offsetof(add_payload, transform);
    RETURN_IF_ERROR(append_create_command(remote, OPCODE_ADD, addition.desc.kind, &addition, size,
                                          entity, error));
    if (desc->model) vc_model_retain(desc->model);
    return VC_OK;
}

vc_status vc_remote_remove(vc_remote *remote, vc_entity entity, vc_error *error) {
    REQUIRE_NON_NULL(error, remote);
    RETURN_IF_ERROR(vci_remote_validate_handle(remote, entity, error));
    RETURN_IF_ERROR(reserve_records(remote, error));
    RETURN_IF_ERROR(append_command(remote, OPCODE_REMOVE, entity, nullptr, 0, error));
    remote->undo.items[remote->undo.count++] =
        (handle_undo_record){entity.id, remote->slots.items[entity.id]};
    remote->slots.items[entity.id].generation = 0;
    remote->free_ids.items[remote->free_ids.count++] = entity.id;
    return VC_OK;
}

vc_status vc_remote_clone(vc_remote *remote, vc_entity entity, vc_remote *to, vc_entity *copy,
                          vc_error *error) {
    REQUIRE_NON_NULL(error, remote, to);
    RETURN_IF_ERROR(vci_remote_validate_handle(remote, entity, error));
    if (to->graphics != remote->graphics)
        return vci_set_error(error, VC_ERROR_ARGUMENT,
                             "the two Stages are on different render threads");
    clone_payload original = {remote, entity, remote->slots.items[entity.id].kind};
    return append_create_command(to, OPCODE_CLONE, original.kind, &original, sizeof original, copy,
                                 error);
}

vc_status vc_remote_transfer(vc_remote *remote, vc_entity entity, vc_remote *to, vc_entity *moved,
                             vc_error *error) {
    REQUIRE_NON_NULL(error, remote, to);
    if (to == remote)
        return vci_set_error(error, VC_ERROR_ARGUMENT,
                             "entity %u cannot be transferred to its own Stage", entity.id);
    // With capacity for both commands, the removal cannot fail after the clone succeeds.
    constexpr size_t TRANSFER_WORD_COUNT =
        (2 * sizeof(tick_command) + sizeof(clone_payload)) / sizeof(uint64_t) + 1;
    uint64_array *words = &remote->graphics->open_tick->words;
    RETURN_IF_ERROR(reserve_records(remote, error));
    if (!ARRAY_RESERVE(get_allocator(remote), *words, (size_t)words->count + TRANSFER_WORD_COUNT))
        return vci_set_memory_error(error);
    RETURN_IF_ERROR(vc_remote_clone(remote, entity, to, moved, error));
    return vc_remote_remove(remote, entity, error);
}

void vci_remote_close_tick(vc_remote *remote, bool undo) {
    while (remote->undo.count) {
        const handle_undo_record *record = &remote->undo.items[--remote->undo.count];
        handle_slot *slot = &remote->slots.items[record->id];
        slot->is_new = false;
        if (!undo) continue;
        slot->generation = record->slot.generation;
        slot->kind = record->slot.kind;
        if (slot->generation) remote->free_ids.count--;
        else remote->free_ids.items[remote->free_ids.count++] = record->id;
    }
}

static inline vc_status validate_move(const vc_remote *remote, vc_entity entity,
                                      const float transform[16], vc_error *error) {
    if (is_current_handle(remote, entity) && vci_validate_transform(transform, nullptr) == VC_OK)
        return VC_OK;
    RETURN_IF_ERROR(vci_remote_validate_handle(remote, entity, error));
    return vci_add_error_context(error, vci_validate_transform(transform, error), "entity %u",
                                 entity.id);
}

vc_status vc_remote_teleport(vc_remote *remote, vc_entity entity, const float transform[16],
                             vc_error *error) {
    REQUIRE_NON_NULL(error, remote, transform);
    RETURN_IF_ERROR(validate_move(remote, entity, transform, error));
    return append_command(remote, OPCODE_TELEPORT, entity, transform, sizeof(float[16]), error);
}

vc_status vc_remote_move_many(vc_remote *remote, const vc_entity *entities, const float *transforms,
                              uint32_t count, vc_error *error) {
    REQUIRE_NON_NULL(error, remote);
    REQUIRE_ARRAY(error, entities, count);
    REQUIRE_ARRAY(error, transforms, count);
    for (size_t i = 0; i < count; i++)
        RETURN_IF_ERROR(validate_move(remote, entities[i], transforms + 16 * i, error));
    move_payload *moves = vci_tick_append_command(remote->graphics, OPCODE_MOVES, remote,
                                                  (vc_entity){}, count * sizeof *moves);
    if (!moves) return vci_set_memory_error(error);
    for (size_t i = 0; i < count; i++) {
        moves[i].entity = entities[i];
        moves[i].is_immediate = remote->slots.items[entities[i].id].is_new;
        memcpy(moves[i].transform, transforms + 16 * i, sizeof moves[i].transform);
    }
    return VC_OK;
}

vc_status vc_remote_move(vc_remote *remote, vc_entity entity, const float transform[16],
                         vc_error *error) {
    REQUIRE_NON_NULL(error, remote, transform);
    return vc_remote_move_many(remote, &entity, transform, 1, error);
}

vc_status vc_remote_set_bounds(vc_remote *remote, vc_entity entity, const vc_box *bounds,
                               vc_error *error) {
    REQUIRE_NON_NULL(error, remote, bounds);
    RETURN_IF_ERROR(
        validate_entity_kind(remote, entity, VC_KIND_MODEL | VC_KIND_CAMERA, "model", error));
    RETURN_IF_ERROR(
        vci_add_error_context(error, vci_validate_aabb(bounds, error), "entity %u", entity.id));
    return append_command(remote, OPCODE_SET_BOUNDS, entity, bounds, sizeof *bounds, error);
}

vc_status vc_remote_set_flags(vc_remote *remote, vc_entity entity, uint32_t flags, bool on,
                              vc_error *error) {
    REQUIRE_NON_NULL(error, remote);
    RETURN_IF_ERROR(vci_remote_validate_handle(remote, entity, error));
    RETURN_IF_ERROR(vci_validate_entity_desc(&(vc_entity_desc){.flags = flags}, error));
    return append_command(remote, OPCODE_SET_FLAGS, entity, &(toggle_payload){flags, on},
                          sizeof(toggle_payload), error);
}

vc_status vc_remote_set_layers(vc_remote *remote, vc_entity entity, uint32_t layers,
                               vc_error *error) {
    REQUIRE_NON_NULL(error, remote);
    RETURN_IF_ERROR(vci_remote_validate_handle(remote, entity, error));
    return append_command(remote, OPCODE_SET_LAYERS, entity, &(toggle_payload){layers, true},
                          sizeof(toggle_payload), error);
}

vc_status vc_remote_set_user(vc_remote *remote, vc_entity entity, uint64_t user, vc_error *error) {
    REQUIRE_NON_NULL(error, remote);
    RETURN_IF_ERROR(vci_remote_validate_handle(remote, entity, error));
    return append_command(remote, OPCODE_SET_USER, entity, &user, sizeof user, error);
}

vc_status vc_remote_set_model(vc_remote *remote, vc_entity entity, vc_model *model,
                              vc_error *error) {
    REQUIRE_NON_NULL(error, remote);
    RETURN_IF_ERROR(validate_entity_kind(remote, entity, VC_KIND_MODEL, "model", error));
    RETURN_IF_ERROR(append_command(remote, OPCODE_SET_MODEL, entity, &model, sizeof model, error));
    if (model) vc_model_retain(model);
    return VC_OK;
}

vc_status vc_remote_set_light(vc_remote *remote, vc_entity entity, const vc_light *light,
                              vc_error *error) {
    REQUIRE_NON_NULL(error, remote, light);
    RETURN_IF_ERROR(
        vci_add_error_context(error, vci_validate_light(light, error), "entity %u", entity.id));
    RETURN_IF_ERROR(validate_entity_kind(remote, entity, VC_KIND_LIGHT, "light", error));
    return append_command(remote, OPCODE_SET_LIGHT, entity, light, sizeof *light, error);
}

vc_status vc_remote_set_lens(vc_remote *remote, vc_entity entity, const vc_lens *lens,
                             vc_error *error) {
    REQUIRE_NON_NULL(error, remote, lens);
    RETURN_IF_ERROR(
        vci_add_error_context(error, vci_validate_lens(lens, error), "entity %u", entity.id));
    RETURN_IF_ERROR(validate_entity_kind(remote, entity, VC_KIND_CAMERA, "camera", error));
    return append_command(remote, OPCODE_SET_LENS, entity, lens, sizeof *lens, error);
}

vc_status vc_remote_set_door(vc_remote *remote, const char *name, bool open, vc_error *error) {
    REQUIRE_NON_NULL(error, remote, name);
    if (vci_name_table_find(&remote->doors, name) == VC_NONE)
        RETURN_IF_ERROR(
            vc_graphics_run(remote->graphics, vci_remote_copy_door_names, remote, error));
    toggle_payload door = {vci_name_table_find(&remote->doors, name), open};
    if (door.value == VC_NONE) return vci_name_table_set_error(&remote->doors, "door", name, error);
    return append_command(remote, OPCODE_SET_DOOR, (vc_entity){}, &door, sizeof door, error);
}
