// The "data" key of a level file: third parties' trees of values, and the compiled built-in types,
// which let a recorded Stage load without its map.
#include "common/base/message.h"
#include "level/formats/json/json_string.h"
#include "level/formats/json/level_schemas.h"

#include <string.h>

bool vci_is_stored_under_data_key(const char *type_name) {
    const builtin_type *type = vci_find_builtin_type(type_name);
    return type != nullptr ? !is_authored_type(type) : !has_builtin_prefix(type_name);
}

static vc_status read_value(const json_reader *reader, json_t *json, uint32_t depth,
                            vc_value *value) {
    static const vc_value_type VALUE_TYPES[] = {
        [JSON_OBJECT] = VC_VALUE_OBJECT, [JSON_ARRAY] = VC_VALUE_LIST,
        [JSON_STRING] = VC_VALUE_TEXT,   [JSON_INTEGER] = VC_VALUE_NUMBER,
        [JSON_REAL] = VC_VALUE_NUMBER,   [JSON_TRUE] = VC_VALUE_BOOL,
        [JSON_FALSE] = VC_VALUE_BOOL,    [JSON_NULL] = VC_VALUE_NULL};
    if (depth >= VC_MAX_VALUE_DEPTH)
        return vci_set_error(reader->error, VC_ERROR_LIMIT, "values are nested deeper than %d",
                             VC_MAX_VALUE_DEPTH);
    value->type = VALUE_TYPES[json_typeof(json)];
    value->number = json_is_true(json) ? 1 : json_number_value(json);
    value->text = vci_arena_copy_string(reader->arena, json_string_value(json));
    value->count = (uint32_t)(json_array_size(json) + json_object_size(json));
    vc_value *items =
        value->count ? vci_arena_allocate(reader->arena, value->count, sizeof *items) : nullptr;
    if (reader->arena->failed) return vci_set_memory_error(reader->error);
    value->items = items;
    void *member = json_object_iter(json);
    for (uint32_t i = 0; i < value->count; i++, member = json_object_iter_next(json, member)) {
        items[i].key = vci_arena_copy_string(reader->arena, json_object_iter_key(member));
        json_t *item = member ? json_object_iter_value(member) : json_array_get(json, i);
        RETURN_IF_ERROR(read_value(reader, item, depth + 1, &items[i]));
    }
    return VC_OK;
}

static vc_status read_data_entry(const json_reader *reader, const char *type_name, json_t *json,
                                 vc_level *level) {
    if (!vci_is_stored_under_data_key(type_name))
        return vci_set_error(reader->error, VC_ERROR_UNKNOWN,
                             "names that start with \"" BUILTIN_TYPE_PREFIX
                             "\" are reserved; rooms, portals, "
                             "groups and regions have keys of their own");
    const builtin_type *type = vci_find_builtin_type(type_name);
    void *data = vci_arena_allocate(reader->arena, 1, type ? type->schema.size : sizeof(vc_value));
    const char *name_copy = vci_arena_copy_string(reader->arena, type_name);
    if (!data || !name_copy) return vci_set_memory_error(reader->error);
    RETURN_IF_ERROR(type ? vci_json_read_struct(reader, &type->schema, nullptr, json, data)
                         : read_value(reader, json, 0, data));
    return vci_level_set_data(level, name_copy, data, reader->error);
}

vc_status vci_json_read_data(const json_reader *reader, json_t *object, vc_level *level) {
    if (!json_is_object(object))
        return vci_set_error(reader->error, VC_ERROR_DATA,
                             "\"data\": expected an object, such as {\"acme.grid/1\": ...}");
    if (json_object_size(object) > VC_MAX_DATA_KINDS)
        return vci_set_error(reader->error, VC_ERROR_LIMIT, "\"data\" has %zu types, maximum %u",
                             json_object_size(object), VC_MAX_DATA_KINDS);
    const char *type_name = nullptr;
    json_t *json = nullptr;
    json_object_foreach(object, type_name, json) {
        RETURN_IF_ERROR(vci_add_error_context(reader->error,
                                              read_data_entry(reader, type_name, json, level),
                                              "data \"%.80s\"", type_name));
    }
    return VC_OK;
}

static json_t *write_value(const vc_value *value) {
    switch (value->type) {
    case VC_VALUE_NULL: return json_null();
    case VC_VALUE_BOOL: return json_boolean(value->number != 0);
    case VC_VALUE_NUMBER: return json_real(value->number);
    case VC_VALUE_TEXT: return make_json_string(value->text);
    default: break;
    }
    bool is_array = value->type == VC_VALUE_LIST;
    json_t *json = is_array ? json_array() : json_object();
    for (uint32_t i = 0; i < value->count; i++) {
        json_t *item = write_value(&value->items[i]);
        json_t *key = is_array ? nullptr : make_json_string(value->items[i].key);
        int failed = is_array ? json_array_append_new(json, item)
                              : json_object_set_new(json, json_string_value(key), item);
        json_decref(key);
        if (failed) {
            json_decref(json);
            return nullptr;
        }
    }
    return json;
}

json_t *vci_json_write_data(const vc_level_data *data) {
    const builtin_type *type = vci_find_builtin_type(data->kind);
    return type != nullptr ? vci_json_write_struct(&type->schema, nullptr, data->data)
                           : write_value(data->data);
}
