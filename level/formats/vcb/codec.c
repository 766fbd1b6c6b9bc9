// The layout of the body of a .vcb file. Each serialize_ function both writes and reads its part.
#include "level/formats/vcb/codec.h"

#include "common/data/data_types.h"
#include "common/geometry/aabb.h"
#include "level/entity_geometry.h"
#include "level/formats/vcb/serializer.h"
#include "level/load.h"

constexpr uint32_t KNOWN_ENTITY_FLAGS = VC_ENTITY_HIDDEN | VC_ENTITY_ALWAYS_VISIBLE |
                                        VC_ENTITY_OCCLUDER | VC_ENTITY_TWO_SIDED |
                                        VC_ENTITY_UNDRAWN | VC_ENTITY_FRUSTUM_ONLY;

static void serialize_value(vcb_serializer *stream, const vc_value *value, uint32_t depth) {
    if (depth > VC_MAX_VALUE_DEPTH)
        vci_serializer_fail(stream, VC_ERROR_LIMIT, "values are nested more than %d deep",
                            VC_MAX_VALUE_DEPTH);
    SERIALIZE_PLAIN(stream, value->type);
    vci_serialize_string(stream, &value->key);
    if (value->type == VC_VALUE_TEXT) {
        vci_serialize_string(stream, &value->text);
    } else if (value->type == VC_VALUE_LIST || value->type == VC_VALUE_OBJECT) {
        SERIALIZE_EACH(stream, value->items, value->count) {
            serialize_value(stream, &value->items[i], depth + 1);
        }
    } else {
        SERIALIZE_PLAIN(stream, value->number);
    }
}

static void serialize_level_data(vcb_serializer *stream, const vc_level_data *entry) {
    vci_serialize_string(stream, &entry->kind);
    if (entry->kind == nullptr)
        vci_serializer_fail(stream, VC_ERROR_DATA, "the name of a level data type is NULL");
    if (!vci_serialize_condition(stream, entry->data != nullptr)) return;
    const builtin_type *type = vci_find_builtin_type(entry->kind);
    if (is_reading(stream))
        ((vc_level_data *)entry)->data = vci_arena_allocate(
            stream->arena, 1, type != nullptr ? type->schema.size : sizeof(vc_value));
    if (entry->data == nullptr) stream->status = vci_set_memory_error(stream->error);
    else if (type != nullptr) vci_serialize_struct(stream, &type->schema, entry->data);
    else serialize_value(stream, entry->data, 0);
    stream->status = vci_add_error_context(stream->error, stream->status, "%.80s", entry->kind);
}

static bool are_all_finite(const float *numbers, size_t count) {
    bool is_finite = true;
    for (size_t i = 0; i < count; i++) is_finite &= fabsf(numbers[i]) <= FLT_MAX;
    return is_finite;
}

// Shared triangles are validated only with the entity that owns them.
static vc_status validate_entity(const vc_level_entity *entity, bool owns_triangles,
                                 vc_error *error) {
    RETURN_IF_ERROR(vci_validate_aabb(&entity->bounds, error));
    if (entity->transparent_triangle_count > entity->triangle_count)
        return vci_set_error(error, VC_ERROR_DATA,
                             "transparent_triangle_count is %u, but triangle_count is %u",
                             entity->transparent_triangle_count, entity->triangle_count);
    if (entity->flags & ~KNOWN_ENTITY_FLAGS)
        return vci_set_error(error, VC_ERROR_DATA, "flags is %#x, which has an unknown flag",
                             entity->flags);
    if (owns_triangles && !are_all_finite(entity->triangles, 9 * (size_t)entity->triangle_count))
        return vci_set_error(error, VC_ERROR_BOUNDS, "a triangle is not finite");
    if (entity->transform == nullptr) return VC_OK;
    if (!are_all_finite(entity->transform, 16))
        return vci_set_error(error, VC_ERROR_BOUNDS, "its transform is not finite");
    return vci_validate_affine_transform(entity->transform, error);
}

// When writing, `owner_id` is the first entity with the same triangles, which alone stores them.
static void serialize_entity(vcb_serializer *stream, const vc_level_entity *entities, uint32_t id,
                             uint32_t owner_id) {
    const vc_level_entity *entity = &entities[id];
    vci_serialize_string(stream, &entity->name);
    vci_serialize_string(stream, &entity->door);
    SERIALIZE_PLAIN(stream, entity->bounds);
    SERIALIZE_PLAIN(stream, entity->layers);
    SERIALIZE_PLAIN(stream, entity->flags);
    SERIALIZE_PLAIN(stream, entity->color);
    vci_serialize_bool(stream, &entity->movable);
    if (vci_serialize_condition(stream, entity->transform != nullptr))
        vci_serialize_plain_array(stream, &entity->transform, 16, sizeof(float));
    uint32_t owner_distance = id - owner_id;
    SERIALIZE_PLAIN(stream, owner_distance);
    if (owner_distance > id)
        vci_serializer_fail(stream, VC_ERROR_DATA,
                            "it shares the triangles of no entity (%u ids before it)",
                            owner_distance);
    if (owner_distance == 0) {
        SERIALIZE_PLAIN(stream, entity->triangle_count);
        vci_serialize_plain_array(stream, &entity->triangles, entity->triangle_count,
                                  sizeof(float[9]));
    }
    if (stream->version >= 2) SERIALIZE_PLAIN(stream, entity->transparent_triangle_count);
    if (stream->status != VC_OK) return;
    if (owner_distance > 0 && is_reading(stream)) {
        ((vc_level_entity *)entity)->triangles = entities[id - owner_distance].triangles;
        ((vc_level_entity *)entity)->triangle_count = entities[id - owner_distance].triangle_count;
    }
    stream->status = validate_entity(entity, owner_distance == 0, stream->error);
}

static void serialize_sources(vcb_serializer *stream, const vc_level *level) {
    SERIALIZE_EACH(stream, level->sources, level->source_count) {
        vci_serialize_string(stream, &level->sources[i].path);
        vci_serialize_bool(stream, &level->sources[i].in_data_folder);
        SERIALIZE_PLAIN(stream, level->sources[i].hash);
        if (level->sources[i].path == nullptr)
            vci_serializer_fail(stream, VC_ERROR_DATA, "sources[%u].path is NULL", i);
        if (i >= VCB_MAX_SOURCE_COUNT)
            vci_serializer_fail(stream, VC_ERROR_LIMIT, "source_count is %u, maximum %u",
                                level->source_count, VCB_MAX_SOURCE_COUNT);
    }
}

// `owner_ids` has the `owner_id` of each entity, or is nullptr when reading.
static void serialize_level(vcb_serializer *stream, const vc_level *level,
                            const uint32_t *owner_ids) {
    static const data_field DOORS = {"doors", FIELD_DOOR,
                                     COUNTED_ARRAY(vc_level, doors, door_count, 1)};
    SERIALIZE_PLAIN(stream, level->up);
    if ((unsigned)level->up > VC_AXIS_Z)
        vci_serializer_fail(stream, VC_ERROR_DATA, "\"up\" is %d, which is not a vc_axis",
                            (int)level->up);
    vci_serialize_string(stream, &level->chain);
    vci_serialize_field(stream, &DOORS, level);
    SERIALIZE_PLAIN(stream, level->spawn_count);
    vci_serialize_plain_array(stream, &level->spawns, level->spawn_count, sizeof(vc_spawn));
    serialize_sources(stream, level);
    SERIALIZE_EACH(stream, level->entities, level->entity_count) {
        serialize_entity(stream, level->entities, i, owner_ids != nullptr ? owner_ids[i] : i);
        if (stream->status != VC_OK)
            stream->status =
                vci_add_entity_error_context(stream->error, stream->status, i, nullptr);
    }
    SERIALIZE_EACH(stream, level->data, level->data_count) {
        if (i >= VC_MAX_DATA_KINDS)
            vci_serializer_fail(stream, VC_ERROR_LIMIT, "data_count is %u, maximum %u",
                                level->data_count, VC_MAX_DATA_KINDS);
        serialize_level_data(stream, &level->data[i]);
    }
}

vc_status vci_encode_level(const vc_level *level, const vc_allocator *allocator, vcb_buffer *bytes,
                           vc_error *error) {
    if (level->entity_count > 0 && level->entities == nullptr)
        return vci_set_error(error, VC_ERROR_ARGUMENT, "entities is NULL, but entity_count is %u",
                             level->entity_count);
    uint32_t *owner_ids = vci_find_mesh_owners(level, allocator);
    if (owner_ids == nullptr) return vci_set_memory_error(error);
    vcb_serializer stream = {
        .allocator = allocator, .output = bytes, .version = VCB_VERSION, .error = error};
    serialize_level(&stream, level, owner_ids);
    vci_free(allocator, owner_ids);
    return stream.status;
}

vc_status vci_decode_level(const char *bytes, size_t size, uint32_t version, vc_level *level,
                           const vc_level_source **sources, uint32_t *source_count,
                           vc_error *error) {
    vc_level decoded = {};
    vcb_serializer stream = {.arena = vci_level_get_arena(level),
                             .cursor = bytes,
                             .end = bytes + size,
                             .version = version,
                             .error = error};
    serialize_level(&stream, &decoded, nullptr);
    if (stream.cursor != stream.end)
        vci_serializer_fail(&stream, VC_ERROR_DATA, "there are %zu bytes after the level's end",
                            (size_t)(stream.end - stream.cursor));
    RETURN_IF_ERROR(stream.status);
    level->up = decoded.up;
    level->chain = decoded.chain;
    level->entities = decoded.entities;
    level->entity_count = decoded.entity_count;
    level->doors = decoded.doors;
    level->door_count = decoded.door_count;
    level->spawns = decoded.spawns;
    level->spawn_count = decoded.spawn_count;
    *sources = decoded.sources;
    *source_count = decoded.source_count;
    for (uint32_t i = 0; i < decoded.data_count; i++)
        RETURN_IF_ERROR(
            vci_level_set_data(level, decoded.data[i].kind, decoded.data[i].data, error));
    return vci_validate_level_data(level, error);
}
