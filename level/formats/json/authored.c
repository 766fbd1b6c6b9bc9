// What a level file adds to the field tables of rooms, portals and groups, and its spawn points.
// The Stage validates the items further.
#include "common/base/message.h"
#include "common/geometry/aabb.h"
#include "common/geometry/vector.h"
#include "level/formats/json/level_schemas.h"

const char *const vci_axis_names[] = {"", "x", "y", "z", nullptr};

static vc_status validate_room_shape(const json_reader *reader, json_t *object, void *item) {
    const vc_room *room = item;
    bool has_box = false;
    RETURN_IF_ERROR(vci_json_validate_box(object, &room->box, &has_box, reader->error));
    if (has_box != (room->point_count > 0)) return VC_OK;
    return vci_set_error(reader->error, VC_ERROR_DATA,
                         "give either \"min\" and \"max\", or \"points\"");
}

static bool remove_unused_room_box(const void *item, json_t *object) {
    if (((const vc_room *)item)->point_count > 0) remove_box_keys(object);
    return true;
}

const json_hooks vci_room_hooks = {validate_room_shape, remove_unused_room_box};

// A portal's name is its first field in a .vcb file, but its last key in a level file.
static bool move_portal_name_to_end(const void *, json_t *object) {
    json_t *name = json_incref(json_object_get(object, "name"));
    json_object_del(object, "name");
    return name == nullptr || json_object_set_new(object, "name", name) == 0;
}

const json_hooks vci_portal_hooks = {.after_write = move_portal_name_to_end};

static vc_status complete_group(const json_reader *reader, json_t *object, void *item) {
    vc_group *group = item;
    // In vc_group, a distance of 0 means no limit.
    if (group->distance == 0 && vci_json_find_member(object, "distance")) group->distance = FLT_MIN;
    RETURN_IF_ERROR(vci_add_error_context(
        reader->error, vci_validate_aabb(&group->inside, reader->error), "\"inside\""));
    return vci_validate_aabb(&group->box, reader->error);
}

const json_hooks vci_group_hooks = {complete_group};

static vc_status normalize_spawn(const json_reader *reader, json_t *, void *item) {
    vc_spawn *spawn = item;
    const dvec3 forward = dvec3_load_floats(spawn->forward);
    if (dvec3_length(forward) == 0)
        return vci_set_error(reader->error, VC_ERROR_DATA, "\"forward\" has length 0");
    dvec3_store_floats(spawn->forward, dvec3_normalize(forward));
    return VC_OK;
}

static const data_field SPAWN_FIELDS[] = {
    {"eye", FIELD_COORDINATE, INLINE_ARRAY(vc_spawn, eye, 3), .presence = KEY_REQUIRED},
    {"forward", FIELD_FLOAT, INLINE_ARRAY(vc_spawn, forward, 3), .presence = KEY_REQUIRED},
    {},
};
const data_schema vci_spawn_schema = {"spawn", sizeof(vc_spawn), SPAWN_FIELDS};
const json_hooks vci_spawn_hooks = {normalize_spawn};
