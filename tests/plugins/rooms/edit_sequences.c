// Applies random edit sequences to a Stage and to a plain model of its data, and compares the Stage
// with one that is newly built from the model.
#include "common/rooms/box_face.h"
#include "tests/plugins/rooms/transformed_fixture.h"

#include <stdio.h>
#include <viscell/inspect.h>

constexpr uint32_t NAME_COUNT = 14;
constexpr uint32_t MAX_ITEM_COUNT = 64; // Of room parts, and of portals.
constexpr uint32_t ENTITY_COUNT = 250;
constexpr uint32_t LEVEL_SIZE = 16;
constexpr int SEQUENCE_COUNT = 9; // Per scheme.
constexpr int COMMIT_COUNT = 30;

static const char *const names[NAME_COUNT] = {"a", "b", "c", "d", "e", "f", "g",
                                              "h", "i", "j", "k", "l", "m", "n"};
static const char *const doors[] = {"oak", "ash", nullptr, nullptr};

// Each item owns its points or openings, so that they can be translated in place.
typedef struct level_model {
    uint64_t seed;
    memory_arena arena;
    vc_stage *stage;
    vc_room rooms[MAX_ITEM_COUNT];
    vc_portal portals[MAX_ITEM_COUNT];
    vc_group groups[NAME_COUNT];
    vc_region regions[NAME_COUNT];
    // `box_count` counts both the groups and the regions, which are added and removed in pairs.
    uint32_t room_count, portal_count, box_count;
    vc_box entity_boxes[ENTITY_COUNT];
} level_model;

static uint32_t get_random_below(level_model *model, uint32_t limit) {
    return rng_below(&model->seed, limit);
}

// The boxes are on a coarse lattice, so that many abut, leave a thin gap, or contain one another.
static vc_box make_random_box(level_model *model) {
    vc_box box;
    bool is_large = !get_random_below(model, 6);
    for (int axis = 0; axis < 3; axis++) {
        box.min[axis] = (float)(axis == 1 ? 0 : 4 * get_random_below(model, LEVEL_SIZE / 4)) -
                        (is_large ? 1.0F : 0.0F);
        box.max[axis] =
            box.min[axis] + (is_large ? 10.0F : 4.0F) - 0.25F * (float)get_random_below(model, 2);
    }
    return box;
}

static const float *make_random_quad(level_model *model, vc_box box) {
    float quad[4][3];
    int face = (int)get_random_below(model, 6);
    for (int axis = 0; axis < 3; axis++) {
        box.min[axis] += axis == face / 2 ? 0 : 0.5F * (float)get_random_below(model, 3);
        box.max[axis] -= axis == face / 2 ? 0 : 0.5F * (float)get_random_below(model, 3);
    }
    aabb_get_face_quad(&box, face, quad);
    return vci_arena_copy(&model->arena, quad, 1, sizeof quad);
}

static vc_room make_random_room(level_model *model, const char *name) {
    vc_room room = {name, make_random_box(model)};
    if (get_random_below(model, 4)) return room;
    float corners[2][4][3];
    for (int face = 0; face < 2; face++) aabb_get_face_quad(&room.box, face, corners[face]);
    return (vc_room){name, room.box, vci_arena_copy(&model->arena, corners, 1, sizeof corners), 7};
}

static vc_portal make_random_portal(level_model *model) {
    const vc_room *room = &model->rooms[get_random_below(model, model->room_count)];
    const char *other_room = get_random_below(model, 5)
                                 ? model->rooms[get_random_below(model, model->room_count)].name
                                 : VC_OUTSIDE;
    const float *points = make_random_quad(model, room->box);
    bool one_way = !get_random_below(model, 8);
    return (vc_portal){{room->name, other_room},
                       points,
                       4,
                       one_way,
                       doors[get_random_below(model, countof(doors))]};
}

static void translate_points(const float *points, uint32_t count, const float offset[3]) {
    for (uint32_t i = 0; i < 3 * count; i++) ((float *)points)[i] += offset[i % 3];
}

static void translate_box(vc_box *box, const float offset[3]) {
    translate_points(box->min, 1, offset);
    translate_points(box->max, 1, offset);
}

// Removes the room if `offset` is null.
static void move_room(level_model *model, const char *name, const float *offset) {
    ASSERT_OK(offset ? vc_room_move(model->stage, name, offset, &error)
                     : vc_room_remove(model->stage, name, &error));
    for (uint32_t i = model->room_count; i--;) {
        vc_room *room = &model->rooms[i];
        if (room->name != name) continue;
        if (offset)
            translate_box(&room->box, offset),
                translate_points(room->points, room->point_count, offset);
        else *room = model->rooms[--model->room_count];
    }
    for (uint32_t i = model->portal_count; i--;) {
        vc_portal *portal = &model->portals[i];
        if (portal->rooms[0] != name && portal->rooms[1] != name) continue;
        if (offset) translate_points(portal->points, 4, offset);
        else *portal = model->portals[--model->portal_count];
    }
}

static void set_room(level_model *model, const char *name) {
    vc_room parts[2];
    uint32_t count = 1 + get_random_below(model, 2), used_count = 0, slot = 0;
    for (uint32_t i = 0; i < count; i++) parts[i] = make_random_room(model, name);
    ASSERT_OK(vc_room_set(model->stage, parts, count, &error));
    for (; slot < model->room_count && used_count < count; slot++)
        if (model->rooms[slot].name == name) model->rooms[slot] = parts[used_count++];
    for (uint32_t i = model->room_count; i-- > slot;)
        if (model->rooms[i].name == name) model->rooms[i] = model->rooms[--model->room_count];
    while (used_count < count) model->rooms[model->room_count++] = parts[used_count++];
}

static void set_stage_data(const level_model *model, vc_stage *stage) {
    const vc_rooms rooms = {model->rooms, model->room_count, model->portals, model->portal_count};
    ASSERT_OK(vc_stage_set_data(stage, VC_DATA_ROOMS, &rooms, &error));
    ASSERT_OK(vc_stage_set_data(stage, VC_DATA_GROUPS,
                                &(vc_groups){model->groups, model->box_count}, &error));
    ASSERT_OK(vc_stage_set_data(stage, VC_DATA_REGIONS,
                                &(vc_regions){model->regions, model->box_count}, &error));
}

static void edit_rooms(level_model *model, const float offset[3]) {
    uint32_t choice = model->room_count ? get_random_below(model, 16) : 0,
             index = get_random_below(model, model->portal_count + 1);
    const char *name =
        model->rooms[get_random_below(model, model->room_count + !model->room_count)].name;
    vc_portal *portal = &model->portals[index];
    if (model->room_count >= MAX_ITEM_COUNT - 1 || model->portal_count >= MAX_ITEM_COUNT - 1 ||
        choice == 3) {
        move_room(model, name, nullptr);
    } else if (choice < 3) {
        model->rooms[model->room_count] =
            make_random_room(model, names[get_random_below(model, NAME_COUNT)]);
        ASSERT_OK(vc_room_add(model->stage, &model->rooms[model->room_count++], &error));
    } else if (choice == 4) {
        move_room(model, name, offset);
    } else if (choice == 5) {
        set_room(model, name);
    } else if (choice < 12 || index == model->portal_count) {
        model->portals[model->portal_count] = make_random_portal(model);
        ASSERT_OK(
            vc_portal_add(model->stage, &model->portals[model->portal_count++], nullptr, &error));
    } else if (choice == 12) {
        ASSERT_OK(vc_portal_move(model->stage, index, offset, &error));
        translate_points(portal->points, 4, offset);
    } else if (choice == 13) {
        ASSERT_OK(vc_portal_remove(model->stage, index, &error));
        *portal = model->portals[--model->portal_count];
    } else {
        *portal = make_random_portal(model);
        if (choice == 14) ASSERT_OK(vc_portal_set(model->stage, index, portal, &error));
        else set_stage_data(model, model->stage);
    }
}

static void edit_groups_and_regions(level_model *model, const float offset[3]) {
    const char *name = names[get_random_below(model, NAME_COUNT)];
    uint32_t index = 0, choice = get_random_below(model, 4);
    while (index < model->box_count && model->groups[index].name != name) index++;
    vc_group *group = &model->groups[index];
    vc_region *region = &model->regions[index];
    if (index == model->box_count || choice < 2) {
        vc_box box = make_random_box(model);
        vc_opening *openings = vci_arena_allocate(&model->arena, 3, sizeof *openings);
        for (int i = 0; i < 3; i++)
            openings[i] = (vc_opening){make_random_quad(model, box), 4, doors[i]};
        *group = (vc_group){name, box, get_random_below(model, 64), doors, choice % 2};
        *region = (vc_region){name, box, openings, get_random_below(model, 4)};
        bool is_new = index == model->box_count;
        model->box_count += is_new;
        if (choice == 0) set_stage_data(model, model->stage);
        else {
            ASSERT_OK((is_new ? vc_group_add : vc_group_set)(model->stage, group, &error));
            ASSERT_OK((is_new ? vc_region_add : vc_region_set)(model->stage, region, &error));
        }
    } else if (choice == 2) {
        ASSERT_OK(vc_group_move(model->stage, name, offset, &error));
        ASSERT_OK(vc_region_move(model->stage, name, offset, &error));
        translate_box(&group->box, offset);
        translate_box(&region->box, offset);
        for (int i = 0; i < 3; i++) translate_points(region->openings[i].points, 4, offset);
    } else {
        ASSERT_OK(vc_group_remove(model->stage, name, &error));
        ASSERT_OK(vc_region_remove(model->stage, name, &error));
        *group = model->groups[--model->box_count];
        *region = model->regions[model->box_count];
    }
}

// Half of the boxes stand on the floor.
static vc_box make_random_entity_box(level_model *model) {
    vc_box box;
    for (int axis = 0; axis < 3; axis++) {
        box.min[axis] =
            0.125F * (float)get_random_below(model, axis == 1 ? 1 + 32 * get_random_below(model, 2)
                                                              : 8 * LEVEL_SIZE);
        box.max[axis] = box.min[axis] + (get_random_below(model, 12) ? 0.125F : 3.0F);
    }
    return box;
}

static vc_stage *build_stage(const level_model *model, const char *chain, vc_allocator allocator) {
    vc_stage *stage = nullptr;
    ASSERT_OK(
        vc_stage_create(&(vc_stage_desc){.chain = chain, .allocator = allocator}, &stage, &error));
    set_stage_data(model, stage);
    for (uint32_t id = 0; id < ENTITY_COUNT; id++)
        ASSERT_OK(vc_entity_add(stage, &(vc_entity_desc){.bounds = model->entity_boxes[id]},
                                nullptr, &error));
    for (uint32_t i = 0, door = 0; i < 2; i++) {
        ASSERT_OK(vc_door_add(stage, doors[i], &door, &error));
        ASSERT_OK(vc_door_set(stage, door, i, &error));
    }
    ASSERT_OK(vc_stage_commit(stage, &error));
    return stage;
}

static const char *get_cell_name(const vc_stage *stage, uint32_t id) {
    vc_cell info;
    EXPECT(vc_scheme_cell(stage, 0, vc_scheme_cell_of(stage, 0, id), &info), "%u has no Cell", id);
    return info.name ? info.name : "";
}

// Returns the number of entities that the queries culled.
static uint32_t compare_with_new_stage(level_model *model, vc_query *query, const char *chain,
                                       int commit) {
    vc_stage *new_stage = build_stage(model, chain, (vc_allocator){});
    vc_query *new_query = nullptr;
    uint32_t hidden_count = 0;
    ASSERT_OK(vc_query_create(new_stage, &new_query, &error));
    for (uint32_t id = 0; id < ENTITY_COUNT; id++)
        EXPECT(!strcmp(get_cell_name(model->stage, id), get_cell_name(new_stage, id)),
               "commit %d: entity %u is in another Cell", commit, id);
    for (int i = 0; i < 6; i++) {
        vc_observer light;
        vc_ids actual, expected;
        vc_box eye = make_random_entity_box(model);
        ASSERT_OK(vc_observer_point_light(&light, eye.max, 4 * LEVEL_SIZE, &error));
        ASSERT_OK(vc_query_run(query, &light, &actual, &error));
        ASSERT_OK(vc_query_run(new_query, &light, &expected, &error));
        bool is_kept[ENTITY_COUNT] = {};
        for (uint32_t j = 0; j < actual.count; j++) is_kept[actual.ids[j]] = true;
        for (uint32_t j = 0; j < expected.count; j++)
            EXPECT(is_kept[expected.ids[j]], "commit %d: entity %u is culled", commit,
                   expected.ids[j]);
        EXPECT(actual.count == expected.count,
               "commit %d: the edited Stage keeps %u entities, expected %u", commit, actual.count,
               expected.count);
        hidden_count += ENTITY_COUNT - actual.count;
    }
    vc_query_destroy(new_query);
    vc_stage_destroy(new_stage);
    return hidden_count;
}

TEST_EACH(scheme_matches_new_scheme_after_random_edits, 3 * SEQUENCE_COUNT) {
    const char *chain = (const char *[]){"portal", "visgroup", "absportal"}[_i % 3];
    level_model model = {.seed = (uint64_t)_i};
    for (uint32_t id = 0; id < ENTITY_COUNT; id++)
        model.entity_boxes[id] = make_random_entity_box(&model);
    test_heap heap = {};
    model.stage = build_stage(&model, chain, test_make_allocator(&heap));
    vc_query *query = nullptr;
    ASSERT_OK(vc_query_create(model.stage, &query, &error));
    uint32_t hidden_count = 0;
    for (int commit = 0; commit < COMMIT_COUNT; commit++) {
        for (uint32_t edit_count = commit % 2 ? 1 : 1 + get_random_below(&model, 8);
             edit_count--;) {
            float offset[3] = {};
            uint32_t axis = get_random_below(&model, 3);
            offset[axis] = 0.25F * (float)get_random_below(&model, 9) - 1;
            (_i % 3 ? edit_groups_and_regions : edit_rooms)(&model, offset);
        }
        uint32_t id = get_random_below(&model, ENTITY_COUNT);
        model.entity_boxes[id] = make_random_entity_box(&model);
        ASSERT_OK(vc_entity_set_bounds(model.stage, vc_stage_entity(model.stage, id),
                                       &model.entity_boxes[id], &error));
        if (_i >= 2 * SEQUENCE_COUNT) { // Commit first with an injected allocation failure.
            heap.fail_at = heap.requests + 1 + get_random_below(&model, 24);
            vc_status status = vc_stage_commit(model.stage, nullptr);
            EXPECT(status == VC_OK || status == VC_ERROR_MEMORY, "commit %d", commit);
            heap.fail_at = 0;
        }
        ASSERT_OK(vc_stage_commit(model.stage, &error));
        hidden_count += compare_with_new_stage(&model, query, chain, commit);
    }
    ck_assert_uint_gt(hidden_count, ENTITY_COUNT);
    vc_query_destroy(query);
    vc_stage_destroy(model.stage);
    ck_assert_uint_eq(heap.bytes, 0);
    vci_arena_free(&model.arena);
}

TEST(portal_memory_is_bounded_when_rooms_are_added_and_removed) {
    test_heap heap = {};
    vc_stage *stage = nullptr;
    ASSERT_OK(vc_stage_create(
        &(vc_stage_desc){.chain = "portal", .allocator = test_make_allocator(&heap)}, &stage,
        &error));
    size_t peak_bytes[2] = {};
    for (int i = 0; i < 5000; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "%05d", i);
        ASSERT_OK(vc_room_add(stage, &(vc_room){name, AABB(0, 1, 0, 1, 0, 1)}, &error));
        ASSERT_OK(vc_stage_commit(stage, &error));
        ASSERT_OK(vc_room_remove(stage, name, &error));
        if (heap.bytes > peak_bytes[i / 2500]) peak_bytes[i / 2500] = heap.bytes;
    }
    ck_assert_uint_le(peak_bytes[1], peak_bytes[0]);
    vc_stage_destroy(stage);
}
