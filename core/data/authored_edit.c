// Edits of rooms, portals, groups and regions. Each public call is a transaction: it validates and
// copies every new item first, and changes the lists only if all of that succeeded.
#include "common/base/arguments.h"
#include "common/base/message.h"
#include "common/spatial/rtree.h"
#include "core/stage/stage.h"

#include <string.h>

// One change to a list: it stores `item` at `index`, or removes the item there.
typedef struct edit_step {
    authored_list *list;
    uint32_t index;
    bool is_removal;
    union {
        vc_room room;
        vc_portal portal;
        vc_group group;
        vc_region region;
    } item;
    memory_arena arena; // Holds what `item` points to.
} edit_step;

// The pending steps of one public call. After a failure, no further step is added.
typedef struct edit_transaction {
    vc_stage *stage;
    authored_list *list;
    vc_error *error;
    vc_status status;
    DYNAMIC_ARRAY(edit_step) steps;
    uint32_array matches;
    bool removes_data;
} edit_transaction;

static edit_transaction begin_edit(vc_stage *stage, authored_list_id list_id, vc_error *error) {
    for (int i = 0; i < AUTHORED_LIST_COUNT; i++)
        stage->authored.lists[i].type = &vci_authored_item_types[i];
    return (edit_transaction){stage, &stage->authored.lists[list_id], .error = error};
}

static authored_list *get_list(const edit_transaction *edit, authored_list_id list_id) {
    return &edit->stage->authored.lists[list_id];
}

static vc_status validate_item_count(const authored_list *list, uint32_t count, vc_error *error) {
    if (count <= VC_MAX_AUTHORED) return VC_OK;
    return vci_set_error(error, VC_ERROR_LIMIT, "%s_count is %u, maximum %u",
                         list->type->schema->noun, count, VC_MAX_AUTHORED);
}

// Applies the steps, unless one has failed, and frees `edit`. In each list, the steps must append
// in ascending order and then remove in descending order.
static vc_status commit_edit(edit_transaction *edit) {
    authored_data *authored = &edit->stage->authored;
    const vc_allocator *allocator = &edit->stage->allocator;
    for (uint32_t i = 0; edit->status == VC_OK && i < edit->steps.count; i++) {
        const edit_step *step = &edit->steps.items[i];
        edit->status = validate_item_count(step->list, step->index + 1, edit->error);
        if (edit->status == VC_OK &&
            !vci_authored_list_reserve(step->list, allocator, step->index + 1))
            edit->status = vci_set_memory_error(edit->error);
    }
    const void *const views[AUTHORED_LIST_COUNT] = {&authored->rooms, &authored->rooms,
                                                    &authored->groups, &authored->regions};
    stage_data_entry entry = {vci_builtin_types[edit->list->type->data_type].name,
                              .data = edit->removes_data ? nullptr
                                                         : views[edit->list - authored->lists]};
    vc_status status = vci_commit_or_rollback_data(edit->stage, entry, edit->status, edit->error);
    for (uint32_t i = 0; i < edit->steps.count; i++) {
        edit_step *step = &edit->steps.items[i];
        if (status != VC_OK) vci_arena_free(&step->arena);
        else if (step->is_removal) vci_authored_list_remove(step->list, step->index);
        else vci_authored_list_set(step->list, step->index, &step->item, step->arena);
    }
    vci_authored_update_views(authored);
    ARRAY_FREE(allocator, edit->steps);
    ARRAY_FREE(allocator, edit->matches);
    return status;
}

static edit_step *add_step(edit_transaction *edit, authored_list *list, uint32_t index,
                           bool is_removal) {
    if (edit->status == VC_OK && !ARRAY_PUSH(&edit->stage->allocator, edit->steps,
                                             (edit_step){list, index, .is_removal = is_removal}))
        edit->status = vci_set_memory_error(edit->error);
    return edit->status == VC_OK ? &edit->steps.items[edit->steps.count - 1] : nullptr;
}

// Prefixes the error message with the item's name, or else its index.
static vc_status add_item_context(const edit_transaction *edit, vc_status status,
                                  const authored_list *list, uint32_t index, const void *item) {
    const char *noun = list->type->schema->noun, *name = get_item_key(list->type, item, 0);
    return name && *name ? vci_add_error_context(edit->error, status, "%s \"%s\"", noun, name)
                         : vci_add_error_context(edit->error, status, "%s %u", noun, index);
}

// Adds a step that stores a deep copy of `item` at `index`. With an `offset`, `item` is already in
// the list, and the copy is translated.
static void add_set_step(edit_transaction *edit, authored_list *list, uint32_t index,
                         const void *item, const float *offset) {
    edit_step *step = add_step(edit, list, index, false);
    if (!step) return;
    const data_schema *schema = list->type->schema;
    step->arena.allocator = edit->stage->allocator;
    memcpy(&step->item, item, schema->size);
    vc_status status = offset == nullptr ? list->type->validate(item, edit->error) : VC_OK;
    if (status == VC_OK)
        vci_deep_copy_struct(schema, &step->item, &step->arena, &edit->stage->doors);
    if (offset != nullptr && !step->arena.failed) {
        vci_translate_struct(schema, &step->item, offset);
        status = list->type->validate(&step->item, edit->error);
    }
    edit->status = step->arena.failed ? vci_set_memory_error(edit->error)
                                      : add_item_context(edit, status, list, index, item);
}

static vc_status set_unknown_item_error(const authored_list *list, authored_list_id list_id,
                                        const char *name, vc_error *error) {
    name_suggestion suggestion = {.unknown_name = name ? name : ""};
    if (list_id == LIST_ROOMS && !are_strings_equal(name, VC_OUTSIDE))
        vci_add_name_candidate(&suggestion, VC_OUTSIDE);
    for (uint32_t i = 0; i < list->count; i++) {
        const char *item_name = get_item_key(list->type, get_list_item(list, i), 0);
        if (item_name) vci_add_name_candidate(&suggestion, item_name);
    }
    return vci_set_unknown_name_error(error, vci_authored_item_types[list_id].schema->noun,
                                      &suggestion);
}

// Sets `edit->matches` to the indices that vci_authored_list_find returns for any of the `names`,
// ascending and unique. Unless `by_room`, a name that matches nothing is an error.
static void find_matches(edit_transaction *edit, authored_list_id list_id, const char *const *names,
                         uint32_t count, bool by_room) {
    const authored_list *list = get_list(edit, list_id);
    uint32_array *matches = &edit->matches;
    matches->count = 0;
    for (uint32_t i = 0; edit->status == VC_OK && i < count; i++) {
        uint32_t cursor = 0, index = 0;
        while ((index = vci_authored_list_find(list, names[i], by_room, &cursor)) != VC_NONE)
            if (!ARRAY_PUSH(&edit->stage->allocator, *matches, index))
                edit->status = vci_set_memory_error(edit->error);
        if (!cursor && !by_room)
            edit->status = set_unknown_item_error(list, list_id, names[i], edit->error);
    }
    vci_shell_sort_ids(matches->items, matches->count);
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < matches->count; i++)
        if (!kept_count || matches->items[i] != matches->items[kept_count - 1])
            matches->items[kept_count++] = matches->items[i];
    matches->count = kept_count;
}

static void translate_matches(edit_transaction *edit, authored_list *list, const float offset[3]) {
    for (uint32_t i = 0; i < edit->matches.count; i++)
        add_set_step(edit, list, edit->matches.items[i],
                     get_list_item(list, edit->matches.items[i]), offset);
}

// Removes all the matches but the first `kept_count`.
static void remove_matches(edit_transaction *edit, authored_list *list, uint32_t kept_count) {
    for (uint32_t i = edit->matches.count; i > kept_count; i--)
        add_step(edit, list, edit->matches.items[i - 1], true);
}

// Replaces only the items that differ, so that schemes update no more than those.
static void replace_list(edit_transaction *edit, authored_list *list, const void *items,
                         uint32_t count) {
    if (edit->status == VC_OK) edit->status = validate_item_count(list, count, edit->error);
    if (edit->status == VC_OK && items == nullptr && count > 0)
        edit->status = vci_set_error(edit->error, VC_ERROR_DATA, "%ss is NULL, but %s_count is %u",
                                     list->type->schema->noun, list->type->schema->noun, count);
    for (uint32_t i = 0; edit->status == VC_OK && i < count; i++) {
        const void *item = (const char *)items + i * list->type->schema->size;
        if (i >= list->count ||
            !vci_are_structs_equal(list->type->schema, get_list_item(list, i), item))
            add_set_step(edit, list, i, item, nullptr);
    }
    for (uint32_t i = list->count; i > count; i--) add_step(edit, list, i - 1, true);
}

static void validate_portal_rooms(edit_transaction *edit, const vc_rooms *data) {
    const vc_allocator *allocator = &edit->stage->allocator;
    name_table names = {};
    for (uint32_t i = 0; edit->status == VC_OK && i <= data->room_count; i++)
        if (vci_name_table_insert(&names, allocator, i ? data->rooms[i - 1].name : VC_OUTSIDE) ==
            VC_NONE)
            edit->status = vci_set_memory_error(edit->error);
    for (uint32_t i = 0; edit->status == VC_OK && i < 2 * data->portal_count; i++) {
        const vc_portal *portal = &data->portals[i / 2];
        if (vci_name_table_find(&names, portal->rooms[i % 2]) == VC_NONE)
            edit->status = add_item_context(
                edit, vci_name_table_set_error(&names, "room", portal->rooms[i % 2], edit->error),
                get_list(edit, LIST_PORTALS), i / 2, portal);
    }
    vci_name_table_free(&names, allocator);
}

vc_status vci_set_authored_data(vc_stage *stage, const builtin_type *type, const void *data,
                                vc_error *error) {
    int list_id = 0;
    while (vci_authored_item_types[list_id].data_type != type->id) list_id++;
    edit_transaction edit = begin_edit(stage, (authored_list_id)list_id, error);
    edit.removes_data = !data;
    if (list_id == LIST_ROOMS) {
        const vc_rooms *source = data ? data : &(vc_rooms){};
        replace_list(&edit, edit.list, source->rooms, source->room_count);
        replace_list(&edit, get_list(&edit, LIST_PORTALS), source->portals, source->portal_count);
        validate_portal_rooms(&edit, source);
    } else if (list_id == LIST_GROUPS) {
        const vc_groups *source = data ? data : &(vc_groups){};
        replace_list(&edit, edit.list, source->groups, source->group_count);
    } else {
        const vc_regions *source = data ? data : &(vc_regions){};
        replace_list(&edit, edit.list, source->regions, source->region_count);
    }
    return commit_edit(&edit);
}

static vc_status add_item(vc_stage *stage, authored_list_id list_id, const void *item,
                          vc_error *error) {
    edit_transaction edit = begin_edit(stage, list_id, error);
    const char *name = get_item_key(edit.list->type, item, 0);
    if (list_id != LIST_ROOMS &&
        vci_authored_list_find(edit.list, name, false, &(uint32_t){}) != VC_NONE)
        return vci_set_error(error, VC_ERROR_ARGUMENT, "there is a %s \"%s\" already",
                             edit.list->type->schema->noun, name);
    add_set_step(&edit, edit.list, edit.list->count, item, nullptr);
    return commit_edit(&edit);
}

// Replaces the items that have the name of `items[0]` by the `count` elements of `items`.
static vc_status replace_items(vc_stage *stage, authored_list_id list_id, const void *items,
                               uint32_t count, vc_error *error) {
    edit_transaction edit = begin_edit(stage, list_id, error);
    find_matches(&edit, list_id, &(const char *){get_item_key(edit.list->type, items, 0)}, 1,
                 false);
    for (uint32_t i = 0; i < count; i++)
        add_set_step(&edit, edit.list,
                     i < edit.matches.count ? edit.matches.items[i]
                                            : edit.list->count + i - edit.matches.count,
                     (const char *)items + i * edit.list->type->schema->size, nullptr);
    remove_matches(&edit, edit.list, count);
    return commit_edit(&edit);
}

// In this function and the next, a room's portals are affected with it.
static vc_status translate_items(vc_stage *stage, authored_list_id list_id,
                                 const char *const *names, uint32_t count, const float offset[3],
                                 vc_error *error) {
    edit_transaction edit = begin_edit(stage, list_id, error);
    find_matches(&edit, list_id, names, count, false);
    translate_matches(&edit, edit.list, offset);
    if (list_id == LIST_ROOMS) {
        find_matches(&edit, LIST_PORTALS, names, count, true);
        translate_matches(&edit, get_list(&edit, LIST_PORTALS), offset);
    }
    return commit_edit(&edit);
}

static vc_status remove_items(vc_stage *stage, authored_list_id list_id, const char *name,
                              vc_error *error) {
    edit_transaction edit = begin_edit(stage, list_id, error);
    find_matches(&edit, list_id, &name, 1, false);
    remove_matches(&edit, edit.list, 0);
    if (list_id == LIST_ROOMS) {
        find_matches(&edit, LIST_PORTALS, &name, 1, true);
        remove_matches(&edit, get_list(&edit, LIST_PORTALS), 0);
    }
    return commit_edit(&edit);
}

vc_status vc_room_add(vc_stage *stage, const vc_room *room, vc_error *error) {
    REQUIRE_NON_NULL(error, stage, room);
    return add_item(stage, LIST_ROOMS, room, error);
}

vc_status vc_room_set(vc_stage *stage, const vc_room *parts, uint32_t count, vc_error *error) {
    REQUIRE_NON_NULL(error, stage);
    REQUIRE_ARRAY(error, parts, count);
    if (count == 0)
        return vci_set_error(error, VC_ERROR_ARGUMENT,
                             "count is 0, but a room needs at least one part");
    for (uint32_t i = 1; i < count; i++)
        if (!are_strings_equal(parts[i].name, parts[0].name))
            return vci_set_error(error, VC_ERROR_ARGUMENT,
                                 "parts[%u].name differs from parts[0].name; a room has one name",
                                 i);
    return replace_items(stage, LIST_ROOMS, parts, count, error);
}

vc_status vc_room_move(vc_stage *stage, const char *name, const float offset[3], vc_error *error) {
    REQUIRE_NON_NULL(error, stage, name, offset);
    return translate_items(stage, LIST_ROOMS, &name, 1, offset, error);
}

vc_status vc_room_move_many(vc_stage *stage, const char *const *names, uint32_t count,
                            const float offset[3], vc_error *error) {
    REQUIRE_NON_NULL(error, stage, offset);
    REQUIRE_ARRAY(error, names, count);
    return translate_items(stage, LIST_ROOMS, names, count, offset, error);
}

vc_status vc_room_remove(vc_stage *stage, const char *name, vc_error *error) {
    REQUIRE_NON_NULL(error, stage, name);
    return remove_items(stage, LIST_ROOMS, name, error);
}

static vc_status commit_portal_edit(edit_transaction *edit, uint32_t number,
                                    const vc_portal *portal) {
    const authored_list *rooms = get_list(edit, LIST_ROOMS);
    add_set_step(edit, edit->list, number, portal, nullptr);
    for (int side = 0; edit->status == VC_OK && side < 2; side++) {
        const char *name = portal->rooms[side];
        if (!are_strings_equal(name, VC_OUTSIDE) &&
            vci_authored_list_find(rooms, name, false, &(uint32_t){}) == VC_NONE)
            edit->status =
                add_item_context(edit, set_unknown_item_error(rooms, LIST_ROOMS, name, edit->error),
                                 edit->list, number, portal);
    }
    return commit_edit(edit);
}

vc_status vc_portal_add(vc_stage *stage, const vc_portal *portal, uint32_t *number,
                        vc_error *error) {
    REQUIRE_NON_NULL(error, stage, portal);
    edit_transaction edit = begin_edit(stage, LIST_PORTALS, error);
    RETURN_IF_ERROR(commit_portal_edit(&edit, edit.list->count, portal));
    if (number) *number = edit.list->count - 1;
    return VC_OK;
}

vc_status vc_portal_find(const vc_stage *stage, const char *name, uint32_t *number,
                         vc_error *error) {
    REQUIRE_NON_NULL(error, stage, name, number);
    const authored_list *list = &stage->authored.lists[LIST_PORTALS];
    uint32_t first = VC_NONE;
    for (uint32_t cursor = 0, index;
         (index = vci_authored_list_find(list, name, false, &cursor)) != VC_NONE;)
        if (index < first) first = index;
    if (first == VC_NONE) return set_unknown_item_error(list, LIST_PORTALS, name, error);
    *number = first;
    return VC_OK;
}

static edit_transaction begin_portal_edit(vc_stage *stage, uint32_t number, vc_error *error) {
    edit_transaction edit = begin_edit(stage, LIST_PORTALS, error);
    if (number >= edit.list->count)
        edit.status =
            vci_set_error(error, VC_ERROR_ARGUMENT, "there is no portal %u; the Stage has %u",
                          number, edit.list->count);
    return edit;
}

vc_status vc_portal_set(vc_stage *stage, uint32_t number, const vc_portal *portal,
                        vc_error *error) {
    REQUIRE_NON_NULL(error, stage, portal);
    edit_transaction edit = begin_portal_edit(stage, number, error);
    return commit_portal_edit(&edit, number, portal);
}

vc_status vc_portal_move(vc_stage *stage, uint32_t number, const float offset[3], vc_error *error) {
    REQUIRE_NON_NULL(error, stage, offset);
    edit_transaction edit = begin_portal_edit(stage, number, error);
    if (edit.status == VC_OK)
        add_set_step(&edit, edit.list, number, get_list_item(edit.list, number), offset);
    return commit_edit(&edit);
}

vc_status vc_portal_remove(vc_stage *stage, uint32_t number, vc_error *error) {
    REQUIRE_NON_NULL(error, stage);
    edit_transaction edit = begin_portal_edit(stage, number, error);
    add_step(&edit, edit.list, number, true);
    return commit_edit(&edit);
}

vc_status vc_group_add(vc_stage *stage, const vc_group *group, vc_error *error) {
    REQUIRE_NON_NULL(error, stage, group);
    return add_item(stage, LIST_GROUPS, group, error);
}

vc_status vc_group_set(vc_stage *stage, const vc_group *group, vc_error *error) {
    REQUIRE_NON_NULL(error, stage, group);
    return replace_items(stage, LIST_GROUPS, group, 1, error);
}

vc_status vc_group_move(vc_stage *stage, const char *name, const float offset[3], vc_error *error) {
    REQUIRE_NON_NULL(error, stage, name, offset);
    return translate_items(stage, LIST_GROUPS, &name, 1, offset, error);
}

vc_status vc_group_remove(vc_stage *stage, const char *name, vc_error *error) {
    REQUIRE_NON_NULL(error, stage, name);
    return remove_items(stage, LIST_GROUPS, name, error);
}

vc_status vc_region_add(vc_stage *stage, const vc_region *region, vc_error *error) {
    REQUIRE_NON_NULL(error, stage, region);
    return add_item(stage, LIST_REGIONS, region, error);
}

vc_status vc_region_set(vc_stage *stage, const vc_region *region, vc_error *error) {
    REQUIRE_NON_NULL(error, stage, region);
    return replace_items(stage, LIST_REGIONS, region, 1, error);
}

vc_status vc_region_move(vc_stage *stage, const char *name, const float offset[3],
                         vc_error *error) {
    REQUIRE_NON_NULL(error, stage, name, offset);
    return translate_items(stage, LIST_REGIONS, &name, 1, offset, error);
}

vc_status vc_region_remove(vc_stage *stage, const char *name, vc_error *error) {
    REQUIRE_NON_NULL(error, stage, name);
    return remove_items(stage, LIST_REGIONS, name, error);
}
