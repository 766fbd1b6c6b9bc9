// Parses JSON text with Jansson, and adds the location and a hint to each syntax error.
#include "common/base/message.h"
#include "level/formats/json/schema.h"
#include "level/io/files.h"

#include <string.h>

constexpr size_t NAME_CONTEXT_CAPACITY = 60;

static bool starts_with(const char *text, size_t size, const char *prefix) {
    return size >= strlen(prefix) && memcmp(text, prefix, strlen(prefix)) == 0;
}

// Writes the "name" of the object around the offset `end` to `name`, if it has one. In a generated
// file of one long line, that helps more than a column.
static void format_name_context(const char *text, size_t end, char name[NAME_CONTEXT_CAPACITY]) {
    size_t offset = end;
    while (offset > 0 && text[offset - 1] != '{' &&
           !starts_with(text + offset, end - offset, "\"name\""))
        offset--;
    if (!starts_with(text + offset, end - offset, "\"name\"")) return;
    offset += strlen("\"name\"");
    while (offset < end && strchr(": \t\r\n", text[offset])) offset++;
    json_t *value =
        json_loadb(text + offset, end - offset, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, nullptr);
    if (json_is_string(value))
        snprintf(name, NAME_CONTEXT_CAPACITY, ", in \"%s\"", json_string_value(value));
    json_decref(value);
}

static const char *get_error_hint(const json_error_t *parse_error, bool is_single_line) {
    static const char *const HINTS[][2] = {
        {"near '/'", "; JSON has no comments"},
        {"string or '}' expected near '}'", "; remove the comma before it"},
        {"unexpected token near ']'", "; remove the comma before it"},
        {"near 'NaN'", "; numbers must be finite"},
        {"near 'Infinity'", "; numbers must be finite"},
    };
    for (size_t i = 0; i < countof(HINTS); i++)
        if (strstr(parse_error->text, HINTS[i][0])) return HINTS[i][1];
    enum json_error_code code = json_error_code(parse_error);
    if (code == json_error_invalid_utf8) return "; save the file as UTF-8";
    if (code == json_error_premature_end_of_input)
        return is_single_line ? "; each camera is one whole line"
                              : "; the file is empty or cut short";
    if (code == json_error_end_of_input_expected && is_single_line)
        return "; each camera has a line of its own, which ends in LF or CRLF";
    return "";
}

// Jansson parses an integer faster than a real, but rejects one that exceeds 64 bits.
static json_t *load_json(const char *text, size_t size, json_error_t *parse_error) {
    json_t *value = json_loadb(text, size, JSON_REJECT_DUPLICATES, parse_error);
    if (value || json_error_code(parse_error) != json_error_numeric_overflow) return value;
    return json_loadb(text, size, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, parse_error);
}

vc_status vci_json_parse(const char *text, size_t size, bool is_single_line, json_t **value,
                         vc_error *error) {
    size_t bom_size = vci_get_utf8_bom_size(text, size);
    text += bom_size;
    size -= bom_size;
    RETURN_IF_ERROR(vci_reject_utf16(text, size, error));
    RETURN_IF_ERROR(vci_json_check_size(text, size, error));
    json_error_t parse_error = {};
    *value = load_json(text, size, &parse_error);
    if (*value) return VC_OK;
    // After an allocation failure, Jansson usually gives no message.
    if (!parse_error.text[0] || json_error_code(&parse_error) == json_error_out_of_memory)
        return vci_set_memory_error(error);

    vc_status status =
        json_error_code(&parse_error) == json_error_stack_overflow ? VC_ERROR_LIMIT : VC_ERROR_DATA;
    char line[32] = "", name[NAME_CONTEXT_CAPACITY] = "";
    if (!is_single_line) snprintf(line, sizeof line, "line %d, ", parse_error.line);
    if (parse_error.position > 0 && (size_t)parse_error.position <= size)
        format_name_context(text, (size_t)parse_error.position, name);
    return vci_set_error(error, status, "%scolumn %d%s: %s%s", line, parse_error.column, name,
                         parse_error.text, get_error_hint(&parse_error, is_single_line));
}
