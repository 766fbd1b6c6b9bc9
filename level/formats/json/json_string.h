// Converts a C string in any encoding to a JSON string.
#ifndef LEVEL_FORMATS_JSON_JSON_STRING_H
#define LEVEL_FORMATS_JSON_JSON_STRING_H

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// JSON requires UTF-8. In any other `text`, each non-ASCII byte is escaped as four characters, such
// as \xE9, so that distinct names stay distinct. Returns nullptr if `text` is null or allocation
// fails.
static inline json_t *make_json_string(const char *text) {
    json_t *string = json_string(text);
    char *ascii = string || !text ? nullptr : malloc(4 * strlen(text) + 1), *end = ascii;
    if (!ascii) return string;
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        end += sprintf(end, *byte < 0x80 ? "%c" : "\\x%02X", *byte);
    string = json_stringn(ascii, (size_t)(end - ascii));
    free(ascii);
    return string;
}

#endif
