// A node's custom properties: glTF's "extras" and FBX's user properties.
#include "common/base/ascii.h"
#include "common/base/message.h"
#include "level/formats/mesh/scene.h"

#include <math.h>
#include <string.h>

#define PROPERTY_PREFIX "viscell_"

static const imported_property *find_property(const scene_node *node, const char *key) {
    for (uint32_t i = 0; i < node->source->property_count; i++) {
        const imported_property *property = &node->source->properties[i];
        const char *name = property->key;
        if (ascii_strncasecmp(name, PROPERTY_PREFIX, strlen(PROPERTY_PREFIX)) == 0)
            name += strlen(PROPERTY_PREFIX);
        if (ascii_strcasecmp(name, key) == 0) return property;
    }
    return nullptr;
}

const char *vci_find_string_property(const scene_node *node, const char *key) {
    const imported_property *property = find_property(node, key);
    return property && property->string ? property->string : "";
}

double vci_get_number_property(const scene_node *node, const char *key, double fallback) {
    const imported_property *property = find_property(node, key);
    if (!property) return fallback;
    if (!property->string) return isnan(property->number) ? fallback : property->number;
    static const char *const boolean_words[] = {"false", "true", "no", "yes", "0", "1"};
    // a door's name may be "1"
    size_t count = strcmp(key, "door") == 0 ? 4 : countof(boolean_words);
    for (size_t i = 0; i < count; i++)
        if (ascii_strcasecmp(property->string, boolean_words[i]) == 0) return i % 2 ? 1 : 0;
    return fallback;
}

static vc_status validate_key(const char *key, vc_error *error) {
    static const char *const known_keys[] = {"room",      "bound",          "portal",  "door",
                                             "group",     "occluder",       "movable", "hidden",
                                             "two_sided", "always_visible", "rooms",   "one_way",
                                             "doors",     "walls",          "distance"};
    name_suggestion suggestion = {.unknown_name = key};
    for (size_t i = 0; i < countof(known_keys); i++) {
        if (ascii_strcasecmp(key, known_keys[i]) == 0) return VC_OK;
        vci_add_name_candidate(&suggestion, known_keys[i]);
    }
    return vci_set_unknown_name_error(error, "property after " PROPERTY_PREFIX ",", &suggestion);
}

vc_status vci_validate_property_keys(const scene_node *node, vc_error *error) {
    for (uint32_t i = 0; i < node->source->property_count; i++) {
        const char *key = node->source->properties[i].key;
        if (ascii_strncasecmp(key, PROPERTY_PREFIX, strlen(PROPERTY_PREFIX)) == 0)
            RETURN_IF_ERROR(validate_key(key + strlen(PROPERTY_PREFIX), error));
    }
    return VC_OK;
}

char *vci_pop_list_item(char **list) {
    char *item = *list + strspn(*list, ", \t");
    size_t length = strcspn(item, ",");
    *list = item + length + (item[length] != 0);
    while (length && strchr(" \t", item[length - 1])) length--;
    item[length] = 0;
    return length ? item : nullptr;
}
