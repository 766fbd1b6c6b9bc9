// The "cells" key of a level file: its chain, which names plugins and never paths.
#include "common/base/ascii.h"
#include "common/base/message.h"
#include "level/formats/json/json_string.h"
#include "level/formats/json/level_schemas.h"

#include <string.h>

#define OPTION_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

// The size of the buffer for a chain string. A full buffer means that it was truncated.
constexpr int CHAIN_CAPACITY = 4096;

vc_status vci_validate_chain_names(const char *chain, vc_error *error) {
    for (const char *cursor = chain; *cursor; cursor += *cursor == ',') {
        cursor += strspn(cursor, " ");
        size_t name_length = strcspn(cursor, ",:/\\"), length = strcspn(cursor, ",");
        const char *name_end = cursor + name_length;
        // The core reads c:/plugin as a path on a drive, and not as a name with an option.
        bool has_options = *name_end == ':' && name_end[1] != '/' && name_end[1] != '\\';
        if (!name_length || (name_end != cursor + length && !has_options))
            return vci_set_error(
                error, VC_ERROR_DATA,
                "\"%.*s\" is not a plugin name: a level names plugins, never paths",
                (int)(length < 100 ? length : 100), cursor);
        cursor += length;
    }
    return VC_OK;
}

static vc_status append_option(char *chain, const char *key, json_t *value, vc_error *error) {
    if (!*key || key[strspn(key, OPTION_NAME_CHARACTERS)])
        return vci_set_error(error, VC_ERROR_DATA, "\"%.60s\" is not a valid option name", key);
    if (json_is_number(value)) { // Jansson writes a decimal point in every locale.
        char number[40] = "";
        json_dumpb(value, number, sizeof number - 1, JSON_ENCODE_ANY);
        if (vci_path_has_extension(number, ".0")) number[strlen(number) - 2] = 0;
        vci_append_format(chain, CHAIN_CAPACITY, ":%s=%s", key, number);
    } else if (json_is_boolean(value)) {
        vci_append_format(chain, CHAIN_CAPACITY, ":%s=%d", key, json_is_true(value));
    } else if (json_is_string(value) && !strpbrk(json_string_value(value), ",:")) {
        vci_append_format(chain, CHAIN_CAPACITY, ":%s=%s", key, json_string_value(value));
    } else if (!json_is_null(value)) {
        return vci_set_error(
            error, VC_ERROR_DATA,
            "\"%.60s\": an option is a number, true, false, or a string with no comma or "
            "colon; anything larger goes under \"data\"",
            key);
    }
    return VC_OK;
}

static vc_status append_scheme(char *chain, json_t *entry, vc_error *error) {
    const char *name =
        json_string_value(json_is_object(entry) ? vci_json_find_member(entry, "use") : entry);
    if (!name || !*name)
        return vci_set_error(
            error, VC_ERROR_DATA,
            "expected a plugin's name, or an object such as {\"use\": \"octree\"}");
    vci_append_format(chain, CHAIN_CAPACITY, "%s%s", *chain ? "," : "", name);
    const char *key = nullptr;
    json_t *value = nullptr;
    json_object_foreach(entry, key, value) {
        if (ascii_strcasecmp(key, "use") != 0)
            RETURN_IF_ERROR(append_option(chain, key, value, error));
    }
    if (strlen(chain) < CHAIN_CAPACITY - 1) return VC_OK;
    return vci_set_error(error, VC_ERROR_LIMIT, "the chain is longer than %d bytes",
                         CHAIN_CAPACITY - 2);
}

vc_status vci_json_read_chain(const json_reader *reader, json_t *cells, const char **chain) {
    char text[CHAIN_CAPACITY] = "";
    if (!json_is_array(cells)) RETURN_IF_ERROR(append_scheme(text, cells, reader->error));
    for (size_t i = 0; i < json_array_size(cells); i++)
        RETURN_IF_ERROR(vci_add_error_context(
            reader->error, append_scheme(text, json_array_get(cells, i), reader->error), "item %zu",
            i));
    RETURN_IF_ERROR(vci_validate_chain_names(text, reader->error));
    *chain = vci_arena_copy_string(reader->arena, text);
    return *chain ? VC_OK : vci_set_memory_error(reader->error);
}

json_t *vci_json_write_chain(const char *chain) {
    json_t *cells = json_array();
    for (const char *cursor = chain; cells && *cursor; cursor += *cursor == ',') {
        cursor += strspn(cursor, " ");
        const char *end = cursor + strcspn(cursor, ","), *options = cursor + strcspn(cursor, ":,"),
                   *name = options;
        while (name > cursor && name[-1] != '/') name--;
        // A plugin's name is that of its file, without the extension.
        const char *extension =
            name > cursor ? memrchr(name, '.', (size_t)(options - name)) : nullptr;
        char entry[CHAIN_CAPACITY];
        if (snprintf(entry, sizeof entry, "%.*s%.*s",
                     (int)((extension ? extension : options) - name), name, (int)(end - options),
                     options) >= CHAIN_CAPACITY ||
            json_array_append_new(cells, make_json_string(entry)) != 0) {
            json_decref(cells);
            return nullptr;
        }
        cursor = end;
    }
    return cells;
}
