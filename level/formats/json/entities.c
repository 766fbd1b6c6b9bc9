// The entities of a level file: their keys, and the meshes that they load or share.
#include "common/base/message.h"
#include "common/base/name_table.h"
#include "common/geometry/aabb.h"
#include "level/entity_geometry.h"
#include "level/formats/json/level_schemas.h"

#include <string.h>

static vc_status read_color(const json_reader *reader, json_t *color, vc_level_entity *entity) {
    uint32_t count = json_array_size(color) == 3 ? 3 : 4;
    entity->color[3] = 1;
    data_field field = {"color", FIELD_FLOAT, INLINE_ARRAY(vc_level_entity, color, count)};
    return vci_json_read_field(reader, &field, color, entity);
}

static vc_status complete_entity(const json_reader *reader, json_t *object, void *item) {
    vc_level_entity *entity = item;
    bool has_box = false;
    RETURN_IF_ERROR(vci_json_validate_box(object, &entity->bounds, &has_box, reader->error));
    int mesh_key_count = (entity->triangle_count > 0) +
                         (vci_json_find_member(object, "mesh") != nullptr) +
                         (vci_json_find_member(object, "triangles_of") != nullptr);
    if (mesh_key_count > 1)
        return vci_set_error(reader->error, VC_ERROR_DATA,
                             "give only one of \"triangles\", \"triangles_of\" and \"mesh\"");
    if (entity->transparent_triangle_count > 0 && entity->triangle_count == 0)
        return vci_set_error(reader->error, VC_ERROR_DATA,
                             "\"transparent_triangle_count\" requires \"triangles\"");
    RETURN_IF_ERROR(vci_validate_triangle_counts(entity, reader->error));
    if (!mesh_key_count && !has_box)
        return vci_set_error(
            reader->error, VC_ERROR_DATA,
            "it has no bounds; give \"min\" and \"max\", \"triangles\" or a \"mesh\"");
    if (!has_box) entity->bounds = aabb_make_empty();
    if (entity->transform)
        RETURN_IF_ERROR(vci_validate_affine_transform(entity->transform, reader->error));
    if (!entity->layers && vci_json_find_member(object, "layers"))
        return vci_set_error(
            reader->error, VC_ERROR_DATA,
            "\"layers\" is 0, but needs at least one bit; to hide the entity, use \"hidden\"");
    if (entity->door) { // An open door's panel must not block sight.
        entity->flags &= ~(uint32_t)VC_ENTITY_OCCLUDER;
        entity->movable = true;
    }
    json_t *color = vci_json_find_member(object, "color");
    return color ? read_color(reader, color, entity) : VC_OK;
}

// The reader derives bounds from the triangles, so bounds that add nothing are omitted.
static bool remove_implied_bounds(const void *item, json_t *object) {
    const vc_level_entity *entity = item;
    vc_box triangle_bounds = vci_compute_triangle_bounds(entity->triangles, entity->triangle_count);
    bool is_unset = aabb_contains(&(vc_box){}, &entity->bounds);
    if (entity->triangle_count > 0 &&
        (is_unset || aabb_contains(&triangle_bounds, &entity->bounds)))
        remove_box_keys(object);
    return true;
}

#define ENTITY_FLAG(bit) FIELD_FLAG, MEMBER(vc_level_entity, flags), .flag_mask = (bit)

static const data_field ENTITY_FIELDS[] = {
    {"name", FIELD_STRING, MEMBER(vc_level_entity, name)},
    BOX_FIELDS(vc_level_entity, bounds, KEY_ALWAYS_WRITTEN),
    {"transform", FIELD_FLOAT, FIXED_POINTER(vc_level_entity, transform, 16)},
    {"occluder", ENTITY_FLAG(VC_ENTITY_OCCLUDER)},
    {"two_sided", ENTITY_FLAG(VC_ENTITY_TWO_SIDED)},
    {"hidden", ENTITY_FLAG(VC_ENTITY_HIDDEN)},
    {"always_visible", ENTITY_FLAG(VC_ENTITY_ALWAYS_VISIBLE)},
    {"undrawn", ENTITY_FLAG(VC_ENTITY_UNDRAWN)},
    {"frustum_only", ENTITY_FLAG(VC_ENTITY_FRUSTUM_ONLY)},
    {"layers", FIELD_UINT32, MEMBER(vc_level_entity, layers)},
    {"door", FIELD_DOOR, MEMBER(vc_level_entity, door)},
    {"movable", FIELD_BOOL, MEMBER(vc_level_entity, movable)},
    {"triangles", FIELD_FLOAT, COUNTED_ARRAY(vc_level_entity, triangles, triangle_count, 9)},
    {"transparent_triangle_count", FIELD_UINT32,
     MEMBER(vc_level_entity, transparent_triangle_count)},
    {"triangles_of", .type = FIELD_CUSTOM},
    {"mesh", .type = FIELD_CUSTOM},
    {"color", .type = FIELD_CUSTOM},
    {}};
const data_schema vci_entity_schema = {"entity", sizeof(vc_level_entity), ENTITY_FIELDS};
const json_hooks vci_entity_hooks = {complete_entity, remove_implied_bounds};

// In an entity's local space. Either box may be empty.
typedef struct mesh_bounds {
    vc_box triangles;
    vc_box points; // The points and lines of its mesh file.
} mesh_bounds;

typedef struct mesh_resolver {
    file_loader *files;
    const file_buffer *file;
    vc_level *level;
    vc_level_entity *entities; // By id.
    mesh_bounds *bounds;       // By id.
    name_table mesh_names;
    uint32_array mesh_owner_ids; // By index in `mesh_names`: the first entity that uses the file.
} mesh_resolver;

static void share_triangles(mesh_resolver *resolver, uint32_t id, uint32_t owner) {
    resolver->entities[id].triangles = resolver->entities[owner].triangles;
    resolver->entities[id].triangle_count = resolver->entities[owner].triangle_count;
    resolver->entities[id].transparent_triangle_count =
        resolver->entities[owner].transparent_triangle_count;
    resolver->bounds[id] = resolver->bounds[owner];
}

static vc_status load_mesh(mesh_resolver *resolver, uint32_t id, const char *name,
                           vc_error *error) {
    const vc_allocator *allocator = &resolver->files->desc->allocator;
    if (!name)
        return vci_set_error(error, VC_ERROR_DATA, "\"mesh\": expected a file name, as a string");
    uint32_t mesh = vci_name_table_insert(&resolver->mesh_names, allocator, name);
    if (mesh < resolver->mesh_owner_ids.count) {
        share_triangles(resolver, id, resolver->mesh_owner_ids.items[mesh]);
        return VC_OK;
    }
    const char *path = vci_resolve_sibling_path(resolver->files, resolver->file, name,
                                                vci_level_get_arena(resolver->level));
    if (mesh == VC_NONE || !path || !ARRAY_PUSH(allocator, resolver->mesh_owner_ids, id))
        return vci_set_memory_error(error);
    vc_level_entity *entity = &resolver->entities[id];
    RETURN_IF_ERROR(vci_load_entity_mesh(resolver->files, path, resolver->level, entity,
                                         &resolver->bounds[id].points, error));
    resolver->bounds[id].triangles =
        vci_compute_triangle_bounds(entity->triangles, entity->triangle_count);
    return VC_OK;
}

static vc_status resolve_mesh(mesh_resolver *resolver, uint32_t id, json_t *object,
                              vc_error *error) {
    json_t *mesh = vci_json_find_member(object, "mesh"),
           *owner = vci_json_find_member(object, "triangles_of");
    if (mesh) return load_mesh(resolver, id, json_string_value(mesh), error);
    if (!owner) return VC_OK;
    uint32_t owner_id = 0;
    data_field field = {"triangles_of", .type = FIELD_UINT32};
    RETURN_IF_ERROR(vci_json_read_field(&(json_reader){.error = error}, &field, owner, &owner_id));
    if (owner_id >= id || !resolver->entities[owner_id].triangle_count)
        return vci_set_error(
            error, VC_ERROR_DATA,
            "\"triangles_of\": %u is not the id of an earlier entity that has triangles", owner_id);
    share_triangles(resolver, id, owner_id);
    return VC_OK;
}

vc_status vci_resolve_entity_meshes(file_loader *files, const file_buffer *file, vc_level *level,
                                    json_t *array, vc_level_entity *entities, uint32_t first_id,
                                    vc_error *error) {
    const vc_allocator *allocator = &files->desc->allocator;
    uint32_t count = first_id + (uint32_t)json_array_size(array);
    mesh_resolver resolver = {files, file, level, entities,
                              .bounds = vci_allocate(allocator, count, sizeof(mesh_bounds))};
    vc_status status = resolver.bounds ? VC_OK : vci_set_memory_error(error);
    for (uint32_t id = 0; status == VC_OK && id < count; id++) {
        vc_level_entity *entity = &entities[id];
        mesh_bounds *bounds = &resolver.bounds[id];
        *bounds =
            (mesh_bounds){vci_compute_triangle_bounds(entity->triangles, entity->triangle_count),
                          aabb_make_empty()};
        if (id < first_id) continue;
        status = resolve_mesh(&resolver, id, json_array_get(array, id - first_id), error);
        status = vci_add_entity_error_context(error, status, id - first_id, entity->name);
        aabb_expand(&entity->bounds, &bounds->triangles);
        if (!aabb_is_valid(&bounds->points)) continue;
        aabb_expand(&entity->bounds, &bounds->points);
        vci_add_bounds_margin(entity);
    }
    vci_free(allocator, resolver.bounds);
    vci_name_table_free(&resolver.mesh_names, allocator);
    ARRAY_FREE(allocator, resolver.mesh_owner_ids);
    return status;
}
