// Parses a chain string into schemes and their option values.
#include "core/scheme/chain.h"

#include "common/base/ascii.h"
#include "common/base/message.h"
#include "core/scheme/loader.h"
#include "core/stage/stage.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

// The scheme of a Stage whose chain is empty.
static const vc_plugin ONE_CELL_PLUGIN = {VC_PLUGIN_HEAD, .name = "one-cell",
                                          .summary = "every entity in the root",
                                          .flags = VC_PLUGIN_MAY_FLATTEN};

// Terminates `*rest` at the first `separator`, and returns that token without surrounding
// whitespace. Advances `*rest` past the separator, or sets it to nullptr.
static char *split_token(char **rest, char separator) {
    char *start = *rest + strspn(*rest, " \t\r\n");
    bool has_drive_letter =
        ascii_is_alpha(start[0]) && start[1] == ':' && (start[2] == '\\' || start[2] == '/');
    char *end = strchr(start + (has_drive_letter ? 2 : 0), separator);
    *rest = end ? end + 1 : nullptr;
    if (!end) end = start + strlen(start);
    while (end > start && ascii_is_space(end[-1])) end--;
    *end = 0;
    return start;
}

static bool parse_choice(const char *choices, const char *text, double *number) {
    for (int index = 0;; index++) {
        size_t length = strcspn(choices, "|");
        *number = index;
        if (length == strlen(text) && ascii_strncasecmp(choices, text, length) == 0) return true;
        if (!choices[length]) return false;
        choices += length + 1;
    }
}

// Accepts "." as the decimal point in every locale, and also "false" and "true".
static bool parse_number(const char *text, double *number) {
    char localized[64], *end = nullptr;
    if (snprintf(localized, sizeof localized, "%s", text) >= (int)sizeof localized) return false;
    char *decimal_point = strchr(localized, '.');
    if (decimal_point) *decimal_point = *localeconv()->decimal_point;
    *number = strtod(localized, &end);
    return (end != localized && !*end) || parse_choice("false|true", text, number);
}

static vc_status parse_setting(const vc_option *option, const char *text, double *number,
                               vc_error *error) {
    if (option->is_text) return VC_OK;
    if (option->choices)
        return parse_choice(option->choices, text, number)
                   ? VC_OK
                   : vci_set_error(error, VC_ERROR_ARGUMENT, "%s is \"%s\"; it takes one of %s",
                                   option->name, text, option->choices);
    if (parse_number(text, number) && *number >= option->min && *number <= option->max &&
        (!option->is_whole || *number == floor(*number)))
        return VC_OK;
    return vci_set_error(error, VC_ERROR_ARGUMENT,
                         "%s is \"%s\"; it takes a %snumber from %.10g to %.10g", option->name,
                         text, option->is_whole ? "whole " : "", option->min, option->max);
}

static vc_status set_option(scheme_instance *scheme, char *text, vc_error *error) {
    name_suggestion suggestion = {.unknown_name = split_token(&text, '=')};
    for (uint32_t i = 0; scheme->plugin.options && scheme->plugin.options[i].name; i++) {
        const vc_option *option = &scheme->plugin.options[i];
        vci_add_name_candidate(&suggestion, option->name);
        if (ascii_strcasecmp(option->name, suggestion.unknown_name) != 0) continue;
        if (!text)
            return vci_set_error(error, VC_ERROR_ARGUMENT, "%s needs a value, as in %s=...",
                                 option->name, option->name);
        vc_setting *setting = &scheme->settings[i];
        setting->text = vci_arena_copy_string(&scheme->arena, split_token(&text, ':'));
        return setting->text ? parse_setting(option, setting->text, &setting->number, error)
                             : vci_set_memory_error(error);
    }
    return vci_set_unknown_name_error(error, "option", &suggestion);
}

static vc_status create_schemes(vc_stage *stage, char *rest,
                                scheme_instance *schemes[VC_MAX_SCHEMES], uint32_t *count,
                                vc_error *error) {
    while (rest) {
        char *options = split_token(&rest, ','), *name = split_token(&options, ':');
        if (!*name)
            return vci_set_error(error, VC_ERROR_ARGUMENT, "entry %u of the chain names no plugin",
                                 *count + 1);
        if (*count == VC_MAX_SCHEMES)
            return vci_set_error(error, VC_ERROR_LIMIT, "a chain has at most %d schemes",
                                 VC_MAX_SCHEMES);
        const vc_plugin *plugin = nullptr;
        void *library = nullptr;
        RETURN_IF_ERROR(vci_load_plugin(stage, name, &plugin, &library, error));
        RETURN_IF_ERROR(vci_scheme_create(stage, plugin, library, &schemes[*count], error));
        scheme_instance *scheme = schemes[(*count)++];
        while (options)
            RETURN_IF_ERROR(vci_add_error_context(
                error, set_option(scheme, split_token(&options, ':'), error), "%s", plugin->name));
    }
    return VC_OK;
}

vc_status vci_open_chain(vc_stage *stage, const char *chain,
                         scheme_instance *schemes[VC_MAX_SCHEMES], uint32_t *count,
                         vc_error *error) {
    if (!*chain) {
        RETURN_IF_ERROR(vci_scheme_create(stage, &ONE_CELL_PLUGIN, nullptr, schemes, error));
        *count = 1;
        return VC_OK;
    }
    char *text = vci_copy_string(&stage->allocator, chain, strlen(chain));
    vc_status status =
        text ? create_schemes(stage, text, schemes, count, error) : vci_set_memory_error(error);
    vci_free(&stage->allocator, text);
    return status;
}
