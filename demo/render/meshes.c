// Splits entities into submeshes, sorts them by OpenGL state, and draws ranges of them.
#include "demo/render/meshes.h"

#include "common/base/bitset.h"
#include "common/base/invariant.h"
#include "common/geometry/aabb.h"
#include "demo/render/lathe_mesh.h"
#include "demo/render/materials.h"

#include <stddef.h>

// The order of the fields is that of the locations in shaders/entity.glsl.
typedef struct mesh_vertex {
    float position[3];
    int8_t normal[3], surface_effect; // above 0 is emissive; below 0 is checkered where horizontal
    uint8_t color[4];
    uint32_t id; // the entity id plus one
    float uv[2], lightmap_uv[3];
} mesh_vertex;

// A run of one entity's triangles that share a material and a kind.
typedef struct submesh {
    uint32_t id, chunk_index, material, first_triangle;
    int kind; // a DRAW_ bit
    bool two_sided;
    bool is_movable; // then its vertices are in local space, and otherwise in world space
    GLint first_vertex;
    GLsizei vertex_count;
} submesh;

typedef struct mesh_chunk {
    uint32_t first_mesh, mesh_count;
    GLuint vertex_array, buffer; // 0 while it is not loaded
} mesh_chunk;

typedef struct entity_distance {
    uint32_t id;
    double distance;
} entity_distance;

struct mesh_set {
    const demo_scene *scene;
    material_set materials;
    submesh *sorted;          // by OpenGL state, so that neighbors are drawn in one call
    uint32_t *mesh_indices;   // indices into `sorted`, grouped by entity
    uint32_t *entity_offsets; // by id, offsets into `mesh_indices`, plus the end offset
    uint64_t *selected;       // a set of indices in `sorted`, empty between calls
    mesh_chunk *chunks;
    uint32_t chunk_count;
    const submesh *last_drawn; // the submesh that OpenGL's state is set for, or NULL
    DYNAMIC_ARRAY(GLint) range_starts;
    DYNAMIC_ARRAY(GLsizei) range_counts;
    DYNAMIC_ARRAY(entity_distance) glass_entities;
};

static const vc_art_surface *get_art_surface(const vc_level *level, uint32_t id) {
    const vc_art *art = level->art;
    return art && id < art->surface_count ? &art->surfaces[id] : nullptr;
}

// Returns a DRAW_ bit, or 0 if the triangle is never drawn.
static int get_triangle_kind(const demo_scene *scene, uint32_t id, uint32_t triangle_index) {
    const vc_level_entity *entity = &scene->level->entities[id];
    const vc_material *material = get_triangle_material(scene->level, id, triangle_index);
    if (!material) {
        if (scene->has_lightmaps && get_art_surface(scene->level, id)) return 0;
        if (entity->transparent_triangle_count)
            return is_triangle_opaque(scene->level, id, triangle_index) ? DRAW_LIT : DRAW_GLASS;
        return entity->color[3] > 0 && entity->color[3] < 1 ? DRAW_GLASS : DRAW_LIT;
    }
    if (material->blend == VC_BLEND_INVISIBLE) return 0;
    if (!scene->has_lightmaps) return material->blend == VC_BLEND_OPAQUE ? DRAW_LIT : DRAW_GLASS;
    return material->blend != VC_BLEND_OPAQUE || material->alpha_test || material->decal
               ? DRAW_LIGHTMAPPED_TRANSPARENT
               : DRAW_LIGHTMAPPED;
}

static double get_box_volume(const vc_box *box) {
    dvec3 size = get_box_size(box);
    return size.x * size.y * size.z;
}

// Assigns each entity to the smallest group that contains it. Occluders stay in chunk 0, or
// unloading a group would open a view through the building.
static void assign_chunks(const demo_scene *scene, const vc_groups *groups,
                          uint32_t *chunks_by_id) {
    vc_query *query;
    CHECK_OR_EXIT(vc_stage_commit(scene->stage, &error));
    CHECK_OR_EXIT(vc_query_create(scene->stage, &query, &error));
    for (uint32_t i = 0; i < groups->group_count; i++) {
        const vc_box *box = &groups->groups[i].box;
        vc_observer observer;
        vc_ids overlapping;
        CHECK_OR_EXIT(vc_observer_box(&observer, box, &error));
        observer.kinds = VC_KIND_MODEL;
        CHECK_OR_EXIT(vc_query_run(query, &observer, &overlapping, &error));
        for (const uint32_t *id = overlapping.ids; id < overlapping.ids + overlapping.count; id++) {
            vc_entity_info info;
            CHECK_OR_EXIT(vc_entity_describe(scene->stage, vc_stage_entity(scene->stage, *id),
                                             &info, &error));
            uint32_t *chunk_index = &chunks_by_id[*id];
            if (!(info.flags & VC_ENTITY_OCCLUDER) && aabb_contains(box, &info.world_bounds) &&
                (!*chunk_index ||
                 get_box_volume(box) < get_box_volume(&groups->groups[*chunk_index - 1].box)))
                *chunk_index = i + 1;
        }
    }
    vc_query_destroy(query);
}

static int compare_meshes(const void *a, const void *b) {
    const submesh *first = a, *second = b;
    const uint32_t keys[][2] = {{first->chunk_index, second->chunk_index},
                                {first->is_movable, second->is_movable},
                                {first->material, second->material},
                                {first->two_sided, second->two_sided},
                                {first->id, second->id},
                                {first->first_triangle, second->first_triangle}};
    for (size_t i = 0; i < countof(keys); i++)
        if (keys[i][0] != keys[i][1]) return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

// An entity with no color gets a pale one of its own.
static void get_entity_color(const vc_level_entity *entity, uint32_t id, uint8_t color[4]) {
    for (int k = 0; k < 4; k++) {
        float pale = k == 3 ? 1 : 0.7F + 0.18F * sinf(2.4F * (float)id + 2.1F * (float)k);
        color[k] = (uint8_t)(255 * glm_clamp_zo(entity->color[3] > 0 ? entity->color[k] : pale));
    }
}

// For transparent triangles whose entity has an opaque color.
constexpr uint8_t DEFAULT_GLASS_ALPHA = 90;

static void write_vertices(const demo_scene *scene, const submesh *mesh, mesh_vertex *vertices) {
    entity_mesh entity;
    if (!get_entity_mesh(scene->level, scene->stage, mesh->id, &entity)) return;
    entity_role role = get_entity_role(&scene->level->entities[mesh->id]);
    float lathe_triangles[9 * LATHE_TRIANGLE_COUNT];
    if (!entity.triangles && has_lathe_mesh(role)) {
        generate_lathe_mesh(role, &entity.info.bounds, scene->stats.axes, lathe_triangles);
        entity.triangles = lathe_triangles;
        entity.triangle_count = LATHE_TRIANGLE_COUNT;
    }
    if (mesh->is_movable) {
        mat4s identity = glms_mat4_identity();
        memcpy(entity.info.transform, &identity, sizeof identity);
    }
    const vc_art_surface *surface =
        mesh->material == VC_NONE ? nullptr : get_art_surface(scene->level, mesh->id);
    mesh_vertex template_vertex = {
        .id = mesh->id + 1,
        .surface_effect = role == ROLE_LAMP                                       ? INT8_MAX
                          : is_floor_or_ceiling(scene, &entity.info.world_bounds) ? -INT8_MAX
                                                                                  : 0};
    get_entity_color(&scene->level->entities[mesh->id], mesh->id, template_vertex.color);
    if (mesh->kind == DRAW_GLASS && template_vertex.color[3] == UINT8_MAX)
        template_vertex.color[3] = DEFAULT_GLASS_ALPHA;
    for (uint32_t triangle_index = mesh->first_triangle;
         triangle_index < mesh->first_triangle + (uint32_t)mesh->vertex_count / 3;
         triangle_index++) {
        dvec3 corners[3];
        get_world_triangle(&entity, triangle_index, corners);
        dvec3 normal = dvec3_normalize(
            dvec3_cross(dvec3_sub(corners[1], corners[0]), dvec3_sub(corners[2], corners[0])));
        for (int k = 0; k < 3; k++)
            template_vertex.normal[k] = (int8_t)lround(INT8_MAX * dvec3_component(normal, k));
        for (uint32_t i = 0; i < 3; i++, vertices++) {
            *vertices = template_vertex;
            dvec3_store_floats(vertices->position, corners[i]);
            if (!surface) continue;
            const vc_art_vertex *art =
                &surface->vertices[3 * triangle_index + (entity.is_mirrored ? 2 - i : i)];
            memcpy(vertices->color, art->color, sizeof vertices->color);
            memcpy(vertices->uv, art->uv, sizeof vertices->uv);
            memcpy(vertices->lightmap_uv, art->lightmap_uv, sizeof art->lightmap_uv);
            vertices->lightmap_uv[2] = surface->lightmap == VC_NONE ? -1 : (float)surface->lightmap;
        }
    }
}

static void upload_chunk(mesh_chunk *chunk, const mesh_vertex *vertices, size_t count) {
    glGenVertexArrays(1, &chunk->vertex_array);
    glBindVertexArray(chunk->vertex_array);
    glGenBuffers(1, &chunk->buffer);
    glBindBuffer(GL_ARRAY_BUFFER, chunk->buffer);
    glBufferData(GL_ARRAY_BUFFER, (GLsizeiptr)(count * sizeof *vertices), vertices, GL_STATIC_DRAW);
    glVertexAttribPointer(0, 3, GL_FLOAT, GL_FALSE, VERTEX_FIELD(mesh_vertex, position));
    glVertexAttribPointer(1, 4, GL_BYTE, GL_TRUE, VERTEX_FIELD(mesh_vertex, normal));
    glVertexAttribPointer(2, 4, GL_UNSIGNED_BYTE, GL_TRUE, VERTEX_FIELD(mesh_vertex, color));
    glVertexAttribIPointer(3, 1, GL_UNSIGNED_INT, VERTEX_FIELD(mesh_vertex, id));
    glVertexAttribPointer(4, 2, GL_FLOAT, GL_FALSE, VERTEX_FIELD(mesh_vertex, uv));
    glVertexAttribPointer(5, 3, GL_FLOAT, GL_FALSE, VERTEX_FIELD(mesh_vertex, lightmap_uv));
    for (GLuint location = 0; location <= 5; location++) glEnableVertexAttribArray(location);
}

static void unload_chunk(mesh_chunk *chunk) {
    glDeleteVertexArrays(1, &chunk->vertex_array);
    glDeleteBuffers(1, &chunk->buffer);
    chunk->vertex_array = chunk->buffer = 0;
}

static void load_chunk(mesh_set *meshes, mesh_chunk *chunk) {
    if (chunk->vertex_array || !chunk->mesh_count) return;
    const submesh *first = meshes->sorted + chunk->first_mesh,
                  *last = first + chunk->mesh_count - 1;
    size_t count = (size_t)last->first_vertex + (size_t)last->vertex_count;
    mesh_vertex *vertices = allocate_zeroed(count, sizeof *vertices);
    for (const submesh *mesh = first; mesh <= last; mesh++)
        write_vertices(meshes->scene, mesh, vertices + mesh->first_vertex);
    upload_chunk(chunk, vertices, count);
    free(vertices);
}

void set_group_loaded(mesh_set *meshes, uint32_t group, bool loaded) {
    if (loaded) load_chunk(meshes, &meshes->chunks[group + 1]);
    else unload_chunk(&meshes->chunks[group + 1]);
}

typedef DYNAMIC_ARRAY(submesh) submesh_array;

static void add_entity_meshes(submesh_array *list, const demo_scene *scene, uint32_t id,
                              uint32_t chunk_index) {
    entity_mesh entity;
    if (!get_entity_mesh(scene->level, scene->stage, id, &entity)) return;
    const vc_level_entity *source = &scene->level->entities[id];
    if (!entity.triangles && has_lathe_mesh(get_entity_role(source)))
        entity.triangle_count = LATHE_TRIANGLE_COUNT;
    for (uint32_t first = 0, end = 0; first < entity.triangle_count; first = end) {
        const uint32_t material = get_triangle_material_index(scene->level, id, first);
        const int kind = get_triangle_kind(scene, id, first);
        while (end < entity.triangle_count &&
               get_triangle_material_index(scene->level, id, end) == material &&
               get_triangle_kind(scene, id, end) == kind)
            end++;
        if (!kind) continue;
        PUSH_OR_EXIT(*list,
                     (submesh){.id = id,
                               .chunk_index = chunk_index,
                               .material = material,
                               .first_triangle = first,
                               .kind = kind,
                               .two_sided = source->flags & VC_ENTITY_TWO_SIDED ||
                                            (material != VC_NONE &&
                                             scene->level->art->materials[material].two_sided),
                               .is_movable = source->movable || source->door,
                               .vertex_count = 3 * (GLsizei)(end - first)});
    }
}

// Fills in `sorted` and `entity_offsets`, and returns the number of meshes.
static uint32_t list_meshes(mesh_set *meshes, const vc_groups *groups) {
    const uint32_t entity_count = meshes->scene->level->entity_count;
    uint32_t *chunks_by_id = allocate_zeroed(entity_count, sizeof *chunks_by_id);
    if (groups) assign_chunks(meshes->scene, groups, chunks_by_id);
    submesh_array list = {};
    meshes->entity_offsets = allocate_zeroed(entity_count + 1, sizeof *meshes->entity_offsets);
    for (uint32_t id = 0; id < entity_count; id++) {
        add_entity_meshes(&list, meshes->scene, id, chunks_by_id[id]);
        meshes->entity_offsets[id + 1] = list.count;
    }
    free(chunks_by_id);
    if (list.count) qsort(list.items, list.count, sizeof *list.items, compare_meshes);
    meshes->sorted = list.items;
    return list.count;
}

// Returns true if the chunks partition `sorted`, the vertex ranges of each chunk are consecutive,
// and each entity's indices refer to its own submeshes.
static bool validate_meshes(const mesh_set *meshes, uint32_t mesh_count) {
    uint32_t index = 0;
    for (uint32_t i = 0; i < meshes->chunk_count; i++) {
        GLint first_vertex = 0;
        for (uint32_t k = 0; k < meshes->chunks[i].mesh_count; k++, index++) {
            const submesh *next = &meshes->sorted[index];
            if (index != meshes->chunks[i].first_mesh + k || next->chunk_index != i ||
                next->first_vertex != first_vertex)
                return false;
            first_vertex += next->vertex_count;
        }
    }
    for (uint32_t id = 0; id < meshes->scene->level->entity_count; id++)
        for (uint32_t i = meshes->entity_offsets[id]; i < meshes->entity_offsets[id + 1]; i++)
            if (meshes->sorted[meshes->mesh_indices[i]].id != id) return false;
    return index == mesh_count;
}

mesh_set *create_meshes(const demo_scene *scene, bool load_all) {
    const vc_groups *groups = vc_level_find(scene->level, VC_DATA_GROUPS);
    mesh_set *meshes = allocate_zeroed(1, sizeof *meshes);
    meshes->scene = scene;
    if (scene->level->art) meshes->materials = create_materials(scene->level->art);
    const uint32_t mesh_count = list_meshes(meshes, groups);
    meshes->mesh_indices = allocate_zeroed(mesh_count, sizeof *meshes->mesh_indices);
    meshes->selected = allocate_zeroed(bitset_word_count(mesh_count), sizeof *meshes->selected);
    meshes->chunk_count = 1 + (groups ? groups->group_count : 0);
    meshes->chunks = allocate_zeroed(meshes->chunk_count, sizeof *meshes->chunks);
    uint32_t *listed_counts = allocate_zeroed(scene->level->entity_count, sizeof *listed_counts);
    for (uint32_t index = 0; index < mesh_count; index++) {
        submesh *mesh = &meshes->sorted[index];
        mesh_chunk *chunk = &meshes->chunks[mesh->chunk_index];
        meshes->mesh_indices[meshes->entity_offsets[mesh->id] + listed_counts[mesh->id]++] = index;
        if (chunk->mesh_count++) mesh->first_vertex = mesh[-1].first_vertex + mesh[-1].vertex_count;
        else chunk->first_mesh = index;
    }
    free(listed_counts);
    ASSERT_INVARIANT(validate_meshes(meshes, mesh_count));
    for (uint32_t i = 0; i < (load_all ? meshes->chunk_count : 1); i++)
        load_chunk(meshes, &meshes->chunks[i]);
    return meshes;
}

void destroy_meshes(mesh_set *meshes) {
    for (uint32_t i = 0; i < meshes->chunk_count; i++) unload_chunk(&meshes->chunks[i]);
    if (meshes->materials.art) release_materials(&meshes->materials);
    vci_free(&default_allocator, meshes->sorted);
    free(meshes->mesh_indices);
    free(meshes->entity_offsets);
    ARRAY_FREE(&default_allocator, meshes->glass_entities);
    free(meshes->selected);
    free(meshes->chunks);
    ARRAY_FREE(&default_allocator, meshes->range_starts);
    ARRAY_FREE(&default_allocator, meshes->range_counts);
    free(meshes);
}

static void flush_ranges(mesh_set *meshes) {
    if (meshes->range_starts.count)
        glMultiDrawArrays(GL_TRIANGLES, meshes->range_starts.items, meshes->range_counts.items,
                          (GLsizei)meshes->range_starts.count);
    meshes->range_starts.count = meshes->range_counts.count = 0;
}

static void add_range(mesh_set *meshes, const submesh *next, bool is_unmerged) {
    uint32_t last = meshes->range_starts.count - 1;
    if (!is_unmerged && meshes->range_starts.count &&
        meshes->range_starts.items[last] + meshes->range_counts.items[last] == next->first_vertex) {
        meshes->range_counts.items[last] += next->vertex_count;
        return;
    }
    PUSH_OR_EXIT(meshes->range_starts, next->first_vertex);
    PUSH_OR_EXIT(meshes->range_counts, next->vertex_count);
}

// Sets OpenGL's state for `next`, after drawing the pending ranges if that state differs.
static void change_state(mesh_set *meshes, GLuint program, const submesh *next,
                         bool uses_map_materials) {
    const submesh *last = meshes->last_drawn;
    bool uses_materials = uses_map_materials || !meshes->scene->has_lightmaps;
    bool material_changes = !last || (uses_materials && last->material != next->material);
    bool transform_changes = !last || (last != next && (last->is_movable || next->is_movable));
    bool chunk_changes = !last || last->chunk_index != next->chunk_index;
    bool culling_changes = !last || last->two_sided != next->two_sided;
    meshes->last_drawn = next;
    if (material_changes || transform_changes || chunk_changes || culling_changes)
        flush_ranges(meshes);
    if (chunk_changes) glBindVertexArray(meshes->chunks[next->chunk_index].vertex_array);
    if (culling_changes) (next->two_sided ? glDisable : glEnable)(GL_CULL_FACE);
    if (material_changes && uses_map_materials)
        use_map_material(&meshes->materials, program, next->material);
    else if (material_changes)
        use_base_color_material(&meshes->materials, program,
                                uses_materials ? next->material : VC_NONE);
    if (!transform_changes) return;
    entity_mesh entity;
    bool has_transform =
        next->is_movable &&
        get_entity_mesh(meshes->scene->level, meshes->scene->stage, next->id, &entity);
    set_matrix_uniform(program, "model",
                       has_transform ? load_matrix(entity.info.transform) : glms_mat4_identity());
}

void draw_meshes(mesh_set *meshes, GLuint program, vc_ids list, int flags) {
    uint32_t min_index = UINT32_MAX, max_index = 0;
    for (const uint32_t *id = list.ids; list.count && id < list.ids + list.count; id++)
        for (uint32_t i = meshes->entity_offsets[*id]; i < meshes->entity_offsets[*id + 1]; i++) {
            const uint32_t index = meshes->mesh_indices[i];
            if (!(meshes->sorted[index].kind & flags) ||
                !meshes->chunks[meshes->sorted[index].chunk_index].vertex_array)
                continue;
            bitset_insert(meshes->selected, index);
            min_index = index < min_index ? index : min_index;
            max_index = index > max_index ? index : max_index;
        }
    if (!(flags & DRAW_KEEP_STATE)) meshes->last_drawn = nullptr;
    for (uint32_t word = min_index / 64; word <= max_index / 64; word++)
        while (meshes->selected[word]) {
            const submesh *next =
                &meshes->sorted[64 * word + pop_lowest_bit(&meshes->selected[word])];
            change_state(meshes, program, next, flags & DRAW_WITH_MAP_MATERIALS);
            add_range(meshes, next, flags & DRAW_UNMERGED);
        }
    flush_ranges(meshes);
}

static int compare_farthest_first(const void *a, const void *b) {
    const entity_distance *first = a, *second = b;
    if (first->distance != second->distance) return first->distance > second->distance ? -1 : 1;
    return (first->id > second->id) - (first->id < second->id);
}

static bool has_glass(const mesh_set *meshes, uint32_t id) {
    for (uint32_t i = meshes->entity_offsets[id]; i < meshes->entity_offsets[id + 1]; i++)
        if (meshes->sorted[meshes->mesh_indices[i]].kind == DRAW_GLASS) return true;
    return false;
}

void draw_glass_back_to_front(mesh_set *meshes, GLuint program, vc_ids list, dvec3 eye) {
    meshes->glass_entities.count = 0;
    for (uint32_t i = 0; i < list.count; i++) {
        if (!has_glass(meshes, list.ids[i])) continue;
        const vc_box box = get_world_bounds(meshes->scene->stage, list.ids[i]);
        PUSH_OR_EXIT(
            meshes->glass_entities,
            (entity_distance){list.ids[i], dvec3_length(dvec3_sub(get_box_center(&box), eye))});
    }
    if (!meshes->glass_entities.count) return;
    qsort(meshes->glass_entities.items, meshes->glass_entities.count, sizeof(entity_distance),
          compare_farthest_first);
    for (uint32_t i = 0; i < meshes->glass_entities.count; i++)
        draw_meshes(meshes, program, (vc_ids){&meshes->glass_entities.items[i].id, 1},
                    DRAW_GLASS | (i ? DRAW_KEEP_STATE : 0));
}

void draw_triangles_without_entity(GLuint program, const float *corners, uint32_t corner_count) {
    mesh_vertex *vertices = allocate_zeroed(corner_count, sizeof *vertices);
    for (size_t i = 0; i < corner_count; i++)
        memcpy(vertices[i].position, corners + 3 * i, sizeof vertices->position);
    mesh_chunk chunk;
    upload_chunk(&chunk, vertices, corner_count);
    set_matrix_uniform(program, "model", glms_mat4_identity());
    use_base_color_material(nullptr, program, VC_NONE);
    glEnable(GL_CULL_FACE);
    glDrawArrays(GL_TRIANGLES, 0, (GLsizei)corner_count);
    unload_chunk(&chunk);
    free(vertices);
}
