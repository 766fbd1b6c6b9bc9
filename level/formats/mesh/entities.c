// Creates an entity for each node that has a mesh, and decides whether it is an occluder.
#include "common/base/message.h"
#include "common/geometry/aabb.h"
#include "level/entity_geometry.h"
#include "level/formats/mesh/scene.h"

#include <string.h>

static bool is_two_sided(const imported_mesh *mesh) {
    for (uint32_t i = 0; i < mesh->primitive_count; i++)
        if (mesh->primitives[i].triangle_count && !mesh->primitives[i].two_sided) return false;
    return true;
}

// The opaque primitives come first. An entity has one two-sided flag, so in a mesh that is partly
// one-sided, a two-sided primitive is followed by a copy with the reverse winding.
static vc_status order_triangles(mesh_scene *scene, const imported_mesh *mesh,
                                 uint32_t *triangle_budget, mesh_geometry *geometry) {
    triangle_run *runs =
        vci_arena_allocate(&scene->scratch, mesh->primitive_count, 2 * sizeof *runs);
    if (!runs) return vci_set_memory_error(scene->error);
    geometry->runs = runs;
    bool two_sided = is_two_sided(mesh);
    if (two_sided) geometry->entity.flags = VC_ENTITY_TWO_SIDED;
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t i = 0; i < mesh->primitive_count; i++) {
            const imported_primitive *primitive = &mesh->primitives[i];
            if (primitive->opaque != (pass == 0)) continue;
            for (int side = 0; side < (primitive->two_sided && !two_sided ? 2 : 1); side++) {
                if (primitive->triangle_count > *triangle_budget)
                    return vci_set_error(scene->error, VC_ERROR_LIMIT,
                                         "the scene has more than %u triangles",
                                         VC_MAX_LEVEL_TRIANGLES);
                *triangle_budget -= primitive->triangle_count;
                runs[geometry->run_count++] = (triangle_run){i, .reversed = side == 1};
                geometry->entity.triangle_count += primitive->triangle_count;
                if (!primitive->opaque)
                    geometry->entity.transparent_triangle_count += primitive->triangle_count;
            }
        }
    return VC_OK;
}

static vc_status create_geometry(mesh_scene *scene, imported_mesh *mesh,
                                 uint32_t *triangle_budget) {
    mesh_geometry *geometry = vci_arena_allocate(&scene->scratch, 1, sizeof *geometry);
    if (!geometry) return vci_set_memory_error(scene->error);
    mesh->geometry = geometry;
    RETURN_IF_ERROR(order_triangles(scene, mesh, triangle_budget, geometry));
    vc_level_entity *entity = &geometry->entity;
    float *output = vci_arena_allocate(scene->arena, entity->triangle_count, 9 * sizeof *output);
    if (!output) return vci_set_memory_error(scene->error);
    if (entity->triangle_count) entity->triangles = output;
    entity->bounds = aabb_make_empty();
    for (uint32_t i = 0; i < geometry->run_count; i++) {
        triangle_run run = geometry->runs[i];
        const imported_primitive *primitive = &mesh->primitives[run.primitive_index];
        size_t corner_count = 3 * (size_t)primitive->triangle_count;
        for (size_t k = 0; k < corner_count; k++)
            memcpy(output + 3 * k,
                   primitive->positions + 3 * get_corner_vertex(primitive, run.reversed, k),
                   3 * sizeof *output);
        aabb_expand_to_points(&entity->bounds, output, corner_count);
        output += 3 * corner_count;
        geometry->has_points |= primitive->point_count > 0;
        for (uint32_t k = 0; k < primitive->point_count; k++)
            aabb_expand_to_points(
                &entity->bounds, primitive->positions + 3 * (size_t)primitive->point_indices[k], 1);
    }
    if (!aabb_is_valid(&entity->bounds))
        return vci_set_error(scene->error, VC_ERROR_DATA, "its mesh has no vertices");
    memcpy(entity->color, mesh->primitives[0].color, sizeof entity->color);
    return VC_OK;
}

static bool is_occluder(const scene_node *node, const vc_level_entity *entity) {
    // A room's or a group's own mesh may be its walls, or only a volume that covers its doorways.
    bool is_volume = node->is_volume || (node->role != ROLE_NONE && node->role != ROLE_OCCLUDER);
    if (is_volume || node->door || node->hidden || node->conditional || node->never_occludes ||
        node->source->mesh->deforms || !entity->triangle_count)
        return false;
    if (node->must_occlude) return true;
    return !node->is_movable && entity->transparent_triangle_count < entity->triangle_count;
}

static vc_status create_entity(mesh_scene *scene, const scene_node *node) {
    for (int k = 0; k < 16; k++)
        if (!isfinite(node->world[k]))
            return vci_set_error(scene->error, VC_ERROR_BOUNDS, "its transform is not finite");
    RETURN_IF_ERROR(vci_validate_affine_transform(node->world, scene->error));
    const imported_mesh *mesh = node->source->mesh;
    vc_level_entity *entity = node->entity;
    *entity = mesh->geometry->entity;
    entity->name = node->name;
    entity->transform = vci_copy_transform(scene->arena, node->world);
    if (mesh->geometry->has_points && entity->triangle_count) vci_add_bounds_margin(entity);
    entity->door = node->door;
    entity->movable = node->is_movable || mesh->deforms;

    // A door panel has no occluder flag to clear, so one that may not block is transparent.
    if (node->door && (node->conditional || node->never_occludes))
        entity->transparent_triangle_count = entity->triangle_count;
    // The occluder role overrides the materials, but not the node's absence.
    if (node->must_occlude && !node->conditional) entity->transparent_triangle_count = 0;
    if (is_occluder(node, entity)) entity->flags |= VC_ENTITY_OCCLUDER;
    if (node->reverses_winding || vci_get_number_property(node, "two_sided", 0) == 1)
        entity->flags |= VC_ENTITY_TWO_SIDED;
    if (vci_get_number_property(node, "always_visible", 0) == 1)
        entity->flags |= VC_ENTITY_ALWAYS_VISIBLE;
    if (node->hidden || node->role == ROLE_PORTAL || node->role == ROLE_BOUND)
        entity->flags |= VC_ENTITY_HIDDEN;
    return scene->arena->failed ? vci_set_memory_error(scene->error) : VC_OK;
}

vc_status vci_create_scene_entities(mesh_scene *scene) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < scene->nodes.count; i++)
        count += scene->nodes.items[i].source->mesh != nullptr;
    if (!count) return vci_set_error(scene->error, VC_ERROR_DATA, "the scene has no meshes");
    vc_level_entity *entities = vci_arena_allocate(scene->arena, count, sizeof *entities);
    if (!entities) return vci_set_memory_error(scene->error);
    scene->level->entities = entities;
    uint32_t triangle_budget = VC_MAX_LEVEL_TRIANGLES;
    for (scene_node *node = scene->nodes.items; scene->level->entity_count < count; node++) {
        imported_mesh *mesh = node->source->mesh;
        if (!mesh) continue;
        node->entity = &entities[scene->level->entity_count++];
        if (!mesh->geometry)
            RETURN_IF_ERROR(
                vci_add_node_context(scene, create_geometry(scene, mesh, &triangle_budget), node));
        RETURN_IF_ERROR(vci_add_node_context(scene, create_entity(scene, node), node));
    }
    return VC_OK;
}
