// Converts each surface of a map to an entity, whose id is the surface's index.
#include "common/base/message.h"
#include "common/geometry/aabb.h"
#include "common/geometry/vector.h"
#include "level/entity_geometry.h"
#include "level/formats/quake3/map.h"
#include "level/formats/quake3/patch.h"

#include <string.h>

static patch_grid get_patch_grid(const q3_map *map, const q3_surface *surface) {
    return (patch_grid){map->vertices.items + surface->first_vertex, surface->patch_width,
                        surface->patch_height};
}

static vc_status validate_surface(const q3_map *map, const q3_surface *surface) {
    if (surface->shader >= map->shaders.count)
        return vci_set_error(map->error, VC_ERROR_DATA, "it names shader %u of %u", surface->shader,
                             map->shaders.count);
    if (surface->type < Q3_PLANAR || surface->type > Q3_FLARE)
        return vci_set_error(map->error, VC_ERROR_DATA, "its type is %u, expected 1 to 4",
                             surface->type);
    if (surface->type == Q3_FLARE || !surface->vertex_count) return VC_OK;
    if (!q3_is_valid_range(surface->first_vertex, surface->vertex_count, map->vertices.count))
        return vci_set_error(map->error, VC_ERROR_DATA,
                             "first_vertex %u + vertex_count %u exceeds %u", surface->first_vertex,
                             surface->vertex_count, map->vertices.count);
    if (surface->type == Q3_PATCH) {
        const uint64_t control_count = (uint64_t)surface->patch_width * surface->patch_height;
        if (control_count > 0 && control_count <= surface->vertex_count) return VC_OK;
        return vci_set_error(
            map->error, VC_ERROR_DATA,
            "the patch has %u by %u control points, but needs 1 to vertex_count, %u",
            surface->patch_width, surface->patch_height, surface->vertex_count);
    }
    if (q3_is_valid_range(surface->first_index, surface->index_count, map->indices.count))
        return VC_OK;
    return vci_set_error(map->error, VC_ERROR_DATA, "first_index %u + index_count %u exceeds %u",
                         surface->first_index, surface->index_count, map->indices.count);
}

static bool is_drawn(const q3_map *map, const q3_surface *surface) {
    return surface->type != Q3_FLARE && surface->vertex_count &&
           !(map->shaders.items[surface->shader].surface_flags & Q3_SURFACE_NODRAW);
}

// Sets each entity's triangle_count, before any triangles are allocated. Surfaces may share indices
// and vertices, so a small file could otherwise demand unlimited memory and time.
static vc_status count_triangles(const q3_map *map, vc_level_entity *entities, size_t *total) {
    uint64_t vertex_count = 0, max_count = map->file_size;
    if (max_count > VC_MAX_LEVEL_TRIANGLES) max_count = VC_MAX_LEVEL_TRIANGLES;
    for (uint32_t id = 0; id < map->surfaces.count; id++) {
        const q3_surface *surface = &map->surfaces.items[id];
        RETURN_IF_ERROR(
            vci_add_error_context(map->error, validate_surface(map, surface), "surface %u", id));
        if (surface->type != Q3_FLARE) vertex_count += surface->vertex_count;
        uint64_t count = is_drawn(map, surface) ? surface->index_count / 3 : 0;
        if (is_drawn(map, surface) && surface->type == Q3_PATCH) {
            patch_grid grid = get_patch_grid(map, surface);
            count = vci_patch_count_triangles(&grid);
        }
        if (vertex_count > max_count || count > max_count - *total)
            return vci_set_error(
                map->error, VC_ERROR_LIMIT,
                "the surfaces have more than %llu triangles or vertices, the limit for "
                "a file of this size",
                (unsigned long long)max_count);
        entities[id].triangle_count = (uint32_t)count;
        *total += count;
    }
    return VC_OK;
}

static vc_status copy_triangles(const q3_map *map, const q3_surface *surface, uint32_t count,
                                float *triangles, vc_art_vertex *art) {
    for (size_t i = 0; i < 3 * (size_t)count; i++) {
        uint32_t index = map->indices.items[surface->first_index + i / 3 * 3 + (2 - i % 3)];
        if (index >= surface->vertex_count)
            return vci_set_error(map->error, VC_ERROR_DATA, "it names vertex %u of its %u", index,
                                 surface->vertex_count);
        const q3_vertex *vertex = &map->vertices.items[surface->first_vertex + index];
        memcpy(triangles + 3 * i, vertex->position, sizeof vertex->position);
        if (!art) continue;
        memcpy(art[i].uv, vertex->uv, sizeof vertex->uv);
        memcpy(art[i].lightmap_uv, vertex->lightmap_uv, sizeof vertex->lightmap_uv);
        memcpy(art[i].color, vertex->color, sizeof vertex->color);
    }
    return VC_OK;
}

static vc_status compute_vertex_bounds(const q3_map *map, const q3_surface *surface, vc_box *box) {
    bool is_flare = surface->type == Q3_FLARE;
    *box = is_flare || surface->vertex_count ? aabb_make_empty() : (vc_box){};
    for (uint32_t i = 0; i < (is_flare ? 1 : surface->vertex_count); i++) {
        const float *position =
            is_flare ? surface->origin : map->vertices.items[surface->first_vertex + i].position;
        if (!isfinite(position[0]) || !isfinite(position[1]) || !isfinite(position[2]))
            return vci_set_error(map->error, VC_ERROR_BOUNDS, "its vertex %u is not finite", i);
        aabb_expand_to_points(box, position, 1);
    }
    return VC_OK;
}

// Sets the bounds and the triangles of `entity`. A flare is a point, and a surface that is not
// drawn has bounds but no triangles.
static vc_status read_geometry(const q3_map *map, const q3_surface *surface, float *triangles,
                               vc_art_vertex *art, vc_level_entity *entity) {
    RETURN_IF_ERROR(compute_vertex_bounds(map, surface, &entity->bounds));
    if (surface->type != Q3_FLARE && !surface->vertex_count) entity->flags |= VC_ENTITY_HIDDEN;
    if (!entity->triangle_count) return VC_OK;
    entity->triangles = triangles;
    entity->bounds = aabb_make_empty();
    if (surface->type == Q3_PATCH) {
        patch_grid grid = get_patch_grid(map, surface);
        vci_patch_tessellate(&grid, triangles, art, &entity->bounds);
    } else {
        RETURN_IF_ERROR(copy_triangles(map, surface, entity->triangle_count, triangles, art));
    }
    aabb_expand_to_points(&entity->bounds, triangles, 3 * (size_t)entity->triangle_count);
    return VC_OK;
}

// Expands `box` to contain its translations by every offset in `offsets`.
static void expand_by_offsets(vc_box *box, const vc_box *offsets) {
    for (int k = 0; k < 3; k++) {
        box->min[k] = max_float(box->min[k] + offsets->min[k], -FLT_MAX);
        box->max[k] = min_float(box->max[k] + offsets->max[k], FLT_MAX);
    }
}

// A billboard is a quad that rotates about its center, so it stays within half its diagonal of it.
static float get_billboard_radius(const vc_level_entity *entity) {
    double max_edge_length = 0;
    for (size_t i = 0; i < 3 * (size_t)entity->triangle_count; i++) {
        const float *from = entity->triangles + 3 * i, *to = i % 3 == 2 ? from - 6 : from + 3;
        max_edge_length =
            fmax(max_edge_length,
                 dvec3_length(dvec3_sub(dvec3_load_floats(to), dvec3_load_floats(from))));
    }
    return (float)fmin(max_edge_length / 2, FLT_MAX);
}

// Expands the bounds of `entity` by the largest movement that `shader` gives its vertices.
static void expand_by_deforms(const q3_map *map, const q3_surface *surface,
                              const shader_properties *shader, vc_level_entity *entity) {
    if (!entity->triangle_count) return;
    float billboard_radius = shader->is_billboard ? get_billboard_radius(entity) : 0;
    vc_box offsets;
    for (int k = 0; k < 3; k++) {
        // The game computes the normals of a patch or a billboard itself, so any direction is
        // possible.
        float max_normal_component = surface->type == Q3_PATCH || shader->is_billboard;
        for (uint32_t i = 0; shader->max_normal_offset > 0 && i < surface->vertex_count; i++)
            max_normal_component =
                fmaxf(max_normal_component,
                      fabsf(map->vertices.items[surface->first_vertex + i].normal[k]));
        offsets.max[k] = billboard_radius + shader->max_axis_offset[k] +
                         shader->max_normal_offset * fminf(max_normal_component, 1);
        offsets.min[k] = -offsets.max[k];
    }
    expand_by_offsets(&entity->bounds, &offsets);
}

static void apply_shader(const q3_map *map, const q3_surface *surface, bool is_in_world,
                         vc_level_entity *entity) {
    const q3_shader *flags = &map->shaders.items[surface->shader];
    const shader_properties *shader =
        &map->shader_table.properties.items[map->shader_indices[surface->shader]];
    bool has_transparent_flag =
        flags->content_flags & (Q3_CONTENTS_TRANSLUCENT | Q3_CONTENTS_LIQUID_OR_FOG) ||
        flags->surface_flags & (Q3_SURFACE_SKY | Q3_SURFACE_ALPHA_SHADOW);
    // VC_ENTITY_TWO_SIDED says both that the back is drawn and that it occludes, so all the
    // shader's definitions must agree on it.
    bool is_sidedness_known = map->shader_table.has_scripts && !(shader->has_two_sided_definition &&
                                                                 shader->has_one_sided_definition);
    const bool is_opaque =
        !shader->is_transparent && !has_transparent_flag && entity->triangle_count;
    if (is_sidedness_known && is_opaque && is_in_world && surface->type != Q3_PATCH &&
        !shader->is_decal)
        entity->flags |= VC_ENTITY_OCCLUDER;
    if (is_opaque)
        map->opacities[surface - map->surfaces.items] =
            is_sidedness_known && shader->has_two_sided_definition ? OPAQUE_FROM_BOTH_SIDES
                                                                   : OPAQUE_FROM_FRONT;
    if (!is_sidedness_known || shader->has_two_sided_definition)
        entity->flags |= VC_ENTITY_TWO_SIDED;
    expand_by_deforms(map, surface, shader, entity);
}

static vc_status apply_submodels(const q3_map *map, vc_level_entity *entities) {
    for (uint32_t i = 0; i < map->models.count; i++) {
        const q3_model *model = &map->models.items[i];
        const q3_placement *placement = &map->placements[i];
        if (!q3_is_valid_range(model->first_surface, model->surface_count, map->surfaces.count))
            return vci_set_error(map->error, VC_ERROR_DATA,
                                 "model %u: first_surface %u + surface_count %u exceeds %u", i,
                                 model->first_surface, model->surface_count, map->surfaces.count);
        if (i == 0) continue;
        const float *origin = placement->origin;
        const float matrix[16] = {[0] = 1,   [5] = 1,   [10] = 1, [12] = origin[0],
                                  origin[1], origin[2], 1};
        const float *transform = vci_arena_copy(map->arena, matrix, 1, sizeof matrix);
        if (!transform) return vci_set_memory_error(map->error);
        for (uint32_t k = 0; k < model->surface_count; k++) {
            vc_level_entity *entity = &entities[model->first_surface + k];
            if (entity->movable)
                return vci_set_error(map->error, VC_ERROR_DATA, "surface %u belongs to two models",
                                     model->first_surface + k);
            entity->movable = true;
            entity->flags &= ~(uint32_t)VC_ENTITY_OCCLUDER;
            entity->transform = transform;
            entity->door = placement->door;
            // A closed door must be visible from both areas, wherever inside it they meet.
            if (placement->joins_areas) aabb_expand(&entity->bounds, &placement->contact_bounds);
            expand_by_offsets(&entity->bounds, &placement->copy_offsets);
        }
    }
    return VC_OK;
}

static const char **copy_shader_names(q3_map *map) {
    const char **names = vci_arena_allocate(&map->scratch, map->shaders.count, sizeof *names);
    for (uint32_t i = 0; names && i < map->shaders.count; i++) {
        char name[Q3_NAME_SIZE + 1];
        snprintf(name, sizeof name, "%.*s", Q3_NAME_SIZE, map->shaders.items[i].name);
        for (char *character = name; *character; character++)
            if (*character < ' ' || *character > '~')
                *character = '?'; // A map does not declare its text encoding.
        names[i] = vci_arena_copy_string(map->arena, name);
    }
    return names;
}

vc_status vci_q3_read_surfaces(q3_map *map) {
    uint32_t count = map->surfaces.count;
    vc_level_entity *entities = vci_arena_allocate(map->arena, count, sizeof *entities);
    map->opacities = vci_arena_allocate(&map->scratch, count, sizeof *map->opacities);
    if (!entities || !map->opacities) return vci_set_memory_error(map->error);
    size_t total = 0;
    RETURN_IF_ERROR(count_triangles(map, entities, &total));
    float *triangles = vci_arena_allocate(map->arena, total, 9 * sizeof *triangles);
    vc_art_vertex *art = nullptr;
    if (map->loader->desc->art) {
        art = vci_arena_allocate(map->arena, total, 3 * sizeof *art);
        map->art_surfaces = vci_arena_allocate(map->arena, count, sizeof *map->art_surfaces);
    }
    const char **names = copy_shader_names(map);
    if (!names || map->arena->failed) return vci_set_memory_error(map->error);

    const q3_model *world = map->models.items;
    for (uint32_t id = 0; id < count; id++) {
        const q3_surface *surface = &map->surfaces.items[id];
        vc_level_entity *entity = &entities[id];
        entity->name = names[surface->shader];
        RETURN_IF_ERROR(vci_add_error_context(
            map->error, read_geometry(map, surface, triangles, art, entity), "surface %u", id));
        apply_shader(map, surface, id - world->first_surface < world->surface_count, entity);
        triangles += 9 * (size_t)entity->triangle_count;
        if (!art) continue;
        map->art_surfaces[id].vertices = art;
        art += 3 * (size_t)entity->triangle_count;
    }
    map->level->entities = entities;
    map->level->entity_count = count;
    return apply_submodels(map, entities);
}
