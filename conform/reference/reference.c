// The reference's copy of the entities and the level data.
#include "conform/reference/reference.h"

#include "common/base/invariant.h"

// As a fraction of the largest local coordinate: far more than any rounding of the bounds.
constexpr float STALE_MODEL_TOLERANCE = 1e-3F;

bool vci_reference_create(reference_state *reference, const conform_scene *scene) {
    *reference = (reference_state){.scene = scene, .margin = scene->margin};
    reference->entity_limit = 2 * scene->entity_count + 1;
    reference->entities =
        vci_arena_allocate(&reference->arena, reference->entity_limit, sizeof *reference->entities);
    reference->visibility = vci_arena_allocate(&reference->arena, reference->entity_limit, 1);
    if (reference->arena.failed) return false;
    vci_reference_prepare_bsp(reference);
    return vci_reference_reload_authored_data(reference);
}

bool vci_reference_reload_authored_data(reference_state *reference) {
    vci_reference_prepare_rooms(reference);
    vci_reference_prepare_regions(reference);
    return !reference->arena.failed;
}

void vci_reference_destroy(reference_state *reference) {
    vci_occluder_bvh_destroy(reference->own_occluders);
    vci_arena_free(&reference->arena);
}

void vci_get_world_triangle(const entity_state *entity, uint32_t index, vec3 corners[3]) {
    const float *points =
        vc_model_describe(entity->description.model)->triangles + 9 * (size_t)index;
    bool is_reversed =
        entity->description.has_transform && is_reflection(entity->description.transform);
    for (int i = 0; i < 3; i++) {
        corners[i] = vec3_load_floats(points + 3 * (is_reversed ? 2 - i : i));
        if (entity->description.has_transform)
            corners[i] = transform_point(entity->description.transform, corners[i]);
    }
}

static void update_world_bounds(entity_state *entity) {
    const scene_step *description = &entity->description;
    for (int k = 0; k < 3; k++) {
        entity->min[k] = description->has_transform ? description->transform[12 + k]
                                                    : description->bounds.min[k];
        entity->max[k] = description->has_transform ? description->transform[12 + k]
                                                    : description->bounds.max[k];
        for (int j = 0; j < 3 && description->has_transform; j++) {
            double low = (double)description->transform[4 * j + k] * description->bounds.min[j];
            double high = (double)description->transform[4 * j + k] * description->bounds.max[j];
            entity->min[k] += fmin(low, high);
            entity->max[k] += fmax(low, high);
        }
    }
}

// Triangles outside the entity's bounds are stale, as in a skinned pose: only the bounds count.
static void update_triangle_counts(entity_state *entity) {
    entity->triangle_count = entity->opaque_triangle_count = 0;
    if (!entity->description.model) return;
    const vc_model_desc *model = vc_model_describe(entity->description.model);
    const vc_box *bounds = &entity->description.bounds;
    float tolerance = STALE_MODEL_TOLERANCE * get_max_abs_coordinate(bounds);
    for (size_t i = 0; i < 9 * (size_t)model->triangle_count; i++)
        if (model->triangles[i] < bounds->min[i % 3] - tolerance ||
            model->triangles[i] > bounds->max[i % 3] + tolerance)
            return;
    entity->triangle_count = model->triangle_count;
    entity->opaque_triangle_count = vc_model_get_opaque_triangle_count(entity->description.model);
}

void vci_reference_apply_edit(reference_state *reference, uint32_t id, const scene_step *step) {
    ASSERT_INVARIANT(id < reference->entity_limit &&
                     reference->entities[id].exists == (step->type != STEP_ADD));
    entity_state *entity = &reference->entities[id];
    switch (step->type) {
    case STEP_ADD:
        entity->description = *step;
        entity->is_original = !entity->was_used;
        entity->exists = entity->was_used = true;
        update_triangle_counts(entity);
        break;
    case STEP_MOVE:
        memcpy(entity->description.transform, step->transform, sizeof step->transform);
        entity->description.has_transform = true;
        entity->is_original = false;
        break;
    case STEP_RESIZE:
        entity->description.bounds = step->bounds;
        entity->is_original = false;
        update_triangle_counts(entity);
        break;
    case STEP_SET_FLAGS: entity->description.flags |= step->flags; break;
    case STEP_CLEAR_FLAGS: entity->description.flags &= ~step->flags; break;
    default: entity->exists = false;
    }
    update_world_bounds(entity);
    if (entity->description.flags & VC_ENTITY_OCCLUDER) reference->occluders = nullptr;
}

// A user's level keeps its occluders as they are, so all of its scenes share one BVH.
static bool update_occluders(reference_state *reference) {
    test_level *level = reference->scene->level;
    if (level && !level->occluders) level->occluders = vci_occluder_bvh_create(reference);
    if (!level) {
        vci_occluder_bvh_destroy(reference->own_occluders);
        reference->own_occluders = vci_occluder_bvh_create(reference);
    }
    reference->occluders = level ? level->occluders : reference->own_occluders;
    return reference->occluders;
}

bool vci_reference_set_view(reference_state *reference, const scene_view *view) {
    vci_init_view_volume(view, &reference->view_volume);
    return reference->occluders || update_occluders(reference);
}
