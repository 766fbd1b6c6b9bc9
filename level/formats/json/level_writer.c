// Writes a level file. Each item has its own line, and only one at a time is held as a JSON value.
#include "common/base/arguments.h"
#include "common/base/message.h"
#include "common/geometry/aabb.h"
#include "level/entity_geometry.h"
#include "level/formats/json/json_string.h"
#include "level/formats/json/level_schemas.h"
#include "level/formats/json/output.h"

#include <viscell/replay.h>

static vc_status print_array(const char *key, const data_schema *schema, const json_hooks *hooks,
                             const void *items, uint32_t count, FILE *file, vc_error *error) {
    fprintf(file, ",\n\"%s\":[", key);
    for (uint32_t i = 0; i < count; i++) {
        fputs(i ? ",\n" : "\n", file);
        json_t *item = vci_json_write_struct(schema, hooks, (const char *)items + i * schema->size);
        RETURN_IF_ERROR(
            vci_add_error_context(error, vci_json_print(item, FLOAT_ROUND_TRIP_DIGITS, file, error),
                                  "%s %u", schema->noun, i));
    }
    fputs("\n]", file);
    return VC_OK;
}

// `owner_id` is the first entity with the same triangles.
static json_t *write_entity(const vc_level *level, uint32_t id, uint32_t owner_id) {
    vc_level_entity entity = level->entities[id];
    if (owner_id != id) entity.triangle_count = entity.transparent_triangle_count = 0;
    json_t *object = vci_json_write_struct(&vci_entity_schema, &vci_entity_hooks, &entity);
    const float *color = entity.color;
    bool failed =
        owner_id != id && json_object_set_new(object, "triangles_of", json_integer(owner_id));
    if (owner_id != id && aabb_contains(&(vc_box){}, &entity.bounds)) remove_box_keys(object);
    if (color[0] != 0 || color[1] != 0 || color[2] != 0 || color[3] != 0)
        failed |= json_object_set_new(object, "color",
                                      json_pack("[ffff]", color[0], color[1], color[2], color[3]));
    if (failed) json_decref(object);
    return failed ? nullptr : object;
}

static vc_status print_entities(const vc_level *level, FILE *file, vc_error *error) {
    uint32_t *owner_ids = vci_find_mesh_owners(level, nullptr);
    vc_status status = owner_ids ? VC_OK : vci_set_memory_error(error);
    fputs(",\n\"entities\":[", file);
    for (uint32_t id = 0; status == VC_OK && id < level->entity_count; id++) {
        fputs(id ? ",\n" : "\n", file);
        status = vci_json_print(write_entity(level, id, owner_ids[id]), FLOAT_ROUND_TRIP_DIGITS,
                                file, error);
        status = vci_add_entity_error_context(error, status, id, level->entities[id].name);
    }
    fputs("\n]", file);
    vci_free(nullptr, owner_ids);
    return status;
}

static vc_status print_authored(const vc_level *level, FILE *file, vc_error *error) {
    const vc_rooms *rooms = vc_level_find(level, VC_DATA_ROOMS);
    const vc_groups *groups = vc_level_find(level, VC_DATA_GROUPS);
    const vc_regions *regions = vc_level_find(level, VC_DATA_REGIONS);
    if (rooms) {
        RETURN_IF_ERROR(print_array("rooms", &vci_room_schema, &vci_room_hooks, rooms->rooms,
                                    rooms->room_count, file, error));
        RETURN_IF_ERROR(print_array("portals", &vci_portal_schema, &vci_portal_hooks,
                                    rooms->portals, rooms->portal_count, file, error));
    }
    if (groups)
        RETURN_IF_ERROR(print_array("groups", &vci_group_schema, &vci_group_hooks, groups->groups,
                                    groups->group_count, file, error));
    if (regions)
        RETURN_IF_ERROR(print_array("regions", &vci_region_schema, nullptr, regions->regions,
                                    regions->region_count, file, error));
    if (!level->spawn_count) return VC_OK;
    return print_array("spawns", &vci_spawn_schema, &vci_spawn_hooks, level->spawns,
                       level->spawn_count, file, error);
}

static vc_status print_data(const vc_level *level, FILE *file, vc_error *error) {
    bool has_data_key = false;
    for (uint32_t i = 0; i < level->data_count; i++) {
        const vc_level_data *data = &level->data[i];
        if (!data->data || !vci_is_stored_under_data_key(data->kind)) continue;
        fputs(has_data_key ? ",\n" : ",\n\"data\":{\n", file);
        has_data_key = true;
        RETURN_IF_ERROR(vci_json_print(make_json_string(data->kind), 0, file, error));
        fputc(':', file);
        RETURN_IF_ERROR(vci_add_error_context(
            error, vci_json_print(vci_json_write_data(data), DOUBLE_ROUND_TRIP_DIGITS, file, error),
            "data \"%.80s\"", data->kind));
    }
    if (has_data_key) fputs("\n}", file);
    return VC_OK;
}

static vc_status print_level(const vc_level *level, FILE *file, vc_error *error) {
    fputs("{\"viscell\":1", file);
    if (level->up) fprintf(file, ",\"up\":\"%s\"", vci_axis_names[level->up]);
    if (vci_level_has_explicit_chain(level)) {
        fputs(",\"cells\":", file);
        RETURN_IF_ERROR(vci_json_print(vci_json_write_chain(level->chain), 0, file, error));
    }
    for (uint32_t i = 0; i < level->door_count; i++) {
        fputs(i ? "," : ",\n\"doors\":[", file);
        RETURN_IF_ERROR(vci_json_print(make_json_string(level->doors[i]), 0, file, error));
    }
    if (level->door_count) fputc(']', file);
    RETURN_IF_ERROR(print_authored(level, file, error));
    RETURN_IF_ERROR(print_entities(level, file, error));
    RETURN_IF_ERROR(print_data(level, file, error));
    fputs("}\n", file);
    return VC_OK;
}

vc_status vc_level_write(const vc_level *level, FILE *file, vc_error *error) {
    REQUIRE_NON_NULL(error, level, file);
    RETURN_IF_ERROR(vci_validate_level(level, error));
    buffered_output output;
    RETURN_IF_ERROR(vci_buffered_output_open(&output, error));
    return vci_buffered_output_close(&output, print_level(level, output.stream, error), file,
                                     error);
}
