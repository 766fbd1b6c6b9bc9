// Converts a scene to a level and camera lines that the command can replay. It uses only the plain
// structs of the level library, and does not link to it.
#include "common/base/message.h"
#include "conform/report.h"

#include <string.h>
#include <viscell/replay.h>

// The capacity of vc_conform_result.rest, in bytes. Longer text ends in an ellipsis.
constexpr int NOTES_SIZE = 2000;

// The level and the camera lines under construction. The scene's arena owns all arrays.
typedef struct replay_builder {
    conform_scene *scene;
    const vc_stage *door_stage; // Has the doors that the level data names.
    vc_level level;
    vc_level_entity *entities;
    uint32_t *level_ids; // By scene_step.entity: the id in `level` plus 1, or 0.
    vc_camera_line *lines;
    vc_move *moves;
    uint32_t line_count, move_count, query_count;
    char *notes; // Describes the steps that the level and the lines cannot express.
} replay_builder;

static void add_entity(replay_builder *builder, const scene_step *step) {
    while (scene_requires_stable_ids(builder->scene) && builder->level.entity_count < step->entity)
        builder->entities[builder->level.entity_count++].flags = VC_ENTITY_HIDDEN;
    vc_level_entity *entity = &builder->entities[builder->level.entity_count];
    *entity =
        (vc_level_entity){.bounds = step->bounds, .layers = step->layers, .flags = step->flags};
    if (step->has_transform) entity->transform = step->transform;
    if (step->model) {
        entity->triangles = vc_model_describe(step->model)->triangles;
        entity->triangle_count = vc_model_describe(step->model)->triangle_count;
        entity->transparent_triangle_count =
            entity->triangle_count - vc_model_get_opaque_triangle_count(step->model);
    }
    builder->level_ids[step->entity] = ++builder->level.entity_count;
}

static void describe_non_camera_view(replay_builder *builder, const scene_view *view) {
    static const char *const names[] = {
        [VIEW_POINT_LIGHT] = "a point light", "a spot light", "a sphere", "a box"};
    const float *position = view->type == VIEW_BOX ? view->box.min : view->position;
    const float *vector = view->type == VIEW_BOX ? view->box.max : view->direction;
    vci_append_format(builder->notes, NOTES_SIZE, "query %u is actually %s at [%.9g, %.9g, %.9g]",
                      builder->query_count, names[view->type], position[0], position[1],
                      position[2]);
    if (view->type == VIEW_BOX || view->type == VIEW_SPOT_LIGHT)
        vci_append_format(builder->notes, NOTES_SIZE, ", %s [%.9g, %.9g, %.9g]",
                          view->type == VIEW_BOX ? "up to" : "along", vector[0], vector[1],
                          vector[2]);
    if (view->type == VIEW_SPOT_LIGHT)
        vci_append_format(builder->notes, NOTES_SIZE, ", angle %.9g", view->angle);
    if (view->type != VIEW_BOX)
        vci_append_format(builder->notes, NOTES_SIZE, ", range %.9g", view->range);
    vci_append_format(builder->notes, NOTES_SIZE, "\n");
}

static void add_camera_line(replay_builder *builder, const scene_view *view) {
    memory_arena *arena = &builder->scene->arena;
    const char **closed_doors =
        vci_arena_allocate(arena, vc_door_count(builder->door_stage), sizeof *closed_doors);
    vc_camera_line line = {.layers = view->layers,
                           .closed = closed_doors,
                           .moves = builder->moves,
                           .move_count = builder->move_count};
    for (uint32_t door = 0; closed_doors && door < vc_door_count(builder->door_stage); door++)
        if (vci_scene_is_door_closed(builder->scene, view, vc_door_name(builder->door_stage, door)))
            closed_doors[line.closed_count++] =
                vci_arena_copy_string(arena, vc_door_name(builder->door_stage, door));
    builder->query_count++;
    if (arena->failed) return;
    builder->moves += builder->move_count;
    builder->move_count = 0;
    if (view->type > VIEW_MATRICES) { // A substitute camera carries the moves and the door states.
        describe_non_camera_view(builder, view);
        vec3 eye = vec3_load_floats(view->position);
        vec3_store(line.look.eye, eye);
        vec3_store(line.look.target,
                   vec3_add_scaled(eye, vec3_load_floats(view->direction), view->range));
    }
    if (view->type == VIEW_LOOK) line.look = view->look;
    else if (view->type == VIEW_MATRICES)
        line.camera = (vc_camera){view->matrix, view->projection, view->depth,
                                  view->has_from ? view->from : nullptr};
    builder->lines[builder->line_count++] = line;
}

// A camera line cannot move an entity that the user's level does not have, so its edits are text.
static void describe_extra_entity(replay_builder *builder, const scene_step *step, uint32_t id) {
    vci_append_format(builder->notes, NOTES_SIZE,
                      "before query %u, entity %u, which the level does not have,",
                      builder->query_count + 1, id);
    if (step->type == STEP_ADD)
        vci_append_format(builder->notes, NOTES_SIZE, " is added in layers %#x, and", step->layers);
    const float *min = step->bounds.min, *max = step->bounds.max;
    if (step->type != STEP_MOVE)
        vci_append_format(builder->notes, NOTES_SIZE,
                          " gets the bounds [%.9g, %.9g, %.9g] to [%.9g, %.9g, %.9g]", min[0],
                          min[1], min[2], max[0], max[1], max[2]);
    for (int i = 0; i < 16 && step->has_transform; i++)
        vci_append_format(builder->notes, NOTES_SIZE, "%s %.9g",
                          i                         ? ","
                          : step->type == STEP_MOVE ? " gets the transform"
                                                    : ", with the transform",
                          step->transform[i]);
    vci_append_format(builder->notes, NOTES_SIZE, "\n");
}

static void add_edit(replay_builder *builder, const scene_step *step, uint32_t id) {
    bool sets_pose = step->type == STEP_ADD || step->type == STEP_MOVE || step->type == STEP_RESIZE;
    if (sets_pose && builder->scene->level &&
        step->entity >= vc_stage_id_limit(builder->scene->level->stage)) {
        describe_extra_entity(builder, step, id);
        return;
    }
    if (step->type == STEP_MOVE || step->type == STEP_RESIZE) {
        vc_move *move = &builder->moves[builder->move_count++];
        *move = (vc_move){id, step->type == STEP_RESIZE, step->type == STEP_MOVE,
                          .bounds = step->bounds};
        memcpy(move->transform, step->transform, sizeof move->transform);
        return;
    }
    if (step->type == STEP_ADD && !builder->query_count) return;
    const char *flag = step->flags & VC_ENTITY_HIDDEN ? "hidden" : "always visible";
    vci_append_format(builder->notes, NOTES_SIZE, "before query %u, entity %u of the level is ",
                      builder->query_count + 1, id);
    if (step->type == STEP_ADD)
        vci_append_format(builder->notes, NOTES_SIZE, "added, under a free id\n");
    else if (step->type == STEP_REMOVE) vci_append_format(builder->notes, NOTES_SIZE, "removed\n");
    else
        vci_append_format(builder->notes, NOTES_SIZE, "%s %s\n",
                          step->type == STEP_SET_FLAGS ? "made" : "no longer", flag);
}

static void convert_steps(replay_builder *builder) {
    for (uint32_t i = 0; i < builder->scene->steps.count; i++) {
        const scene_step *step = &builder->scene->steps.items[i];
        if (step->type == STEP_ADD) add_entity(builder, step);
        if (step->type == STEP_QUERY) add_camera_line(builder, step->view);
        else if (step->type == STEP_SET_DATA)
            vci_append_format(
                builder->notes, NOTES_SIZE, "before query %u, the level data is set again%s\n",
                builder->query_count + 1,
                builder->scene->script == SCRIPT_EDITS ? "; the level file has its final value"
                                                       : ", with a change");
        else if (builder->level_ids[step->entity])
            add_edit(builder, step, builder->level_ids[step->entity] - 1);
    }
    if (strlen(builder->notes) == NOTES_SIZE - 1)
        memcpy(builder->notes + NOTES_SIZE - 5, "...\n", 5);
}

bool vci_scene_make_replay(conform_scene *scene, const plugin_profile *profile,
                           vc_conform_result *result) {
    vc_stage *stage = nullptr;
    memory_arena *arena = &scene->arena;
    vc_level_data *data = vci_arena_allocate(arena, profile->data_type_count, sizeof *data);
    replay_builder builder = {
        .scene = scene,
        .entities = vci_arena_allocate(arena, scene->entity_count, sizeof *builder.entities),
        .level_ids = vci_arena_allocate(arena, scene->entity_count, sizeof *builder.level_ids),
        .lines = vci_arena_allocate(arena, scene->steps.count, sizeof *builder.lines),
        .moves = vci_arena_allocate(arena, scene->steps.count, sizeof *builder.moves),
        .notes = vci_arena_allocate(arena, NOTES_SIZE, 1),
    };
    const conform_scene base = *scene;
    for (uint32_t i = 0; i < scene->steps.count; i++)
        if (scene->steps.items[i].type == STEP_SET_DATA && scene->script == SCRIPT_EDITS)
            vci_scene_edit_data(&base, scene->steps.items[i].seed, arena, scene);
    if (arena->failed || vc_stage_create(nullptr, &stage, nullptr) != VC_OK) return false;
    builder.level = (vc_level){.up = scene->up, .entities = builder.entities, .data = data};
    for (uint32_t i = 0; i < profile->data_type_count && !scene->level; i++) {
        vc_level_data entry = {profile->data_types[i],
                               vci_scene_get_data(scene, profile->data_types[i])};
        if (entry.data) data[builder.level.data_count++] = entry;
        // The Stage only supplies door names, so data that it rejects is still replayed.
        if (vc_stage_set_data(stage, entry.kind, entry.data, nullptr) == VC_ERROR_MEMORY)
            arena->failed = true;
    }
    builder.door_stage = scene->level ? scene->level->stage : stage;
    convert_steps(&builder);
    vc_stage_destroy(stage);
    result->level =
        scene->level ? nullptr : vci_arena_copy(arena, &builder.level, 1, sizeof builder.level);
    result->lines = builder.lines;
    result->line_count = builder.line_count;
    result->rest = builder.notes;
    return !arena->failed;
}
