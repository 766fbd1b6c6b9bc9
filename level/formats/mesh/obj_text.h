// The line syntax that OBJ and MTL files share.
#ifndef LEVEL_FORMATS_MESH_OBJ_TEXT_H
#define LEVEL_FORMATS_MESH_OBJ_TEXT_H

#include "common/base/ascii.h"
#include "level/io/files.h"

#include <locale.h>

typedef struct statement_reader {
    const vc_allocator *allocator;
    const char *cursor, *end;
    DYNAMIC_ARRAY(char) buffer;
    bool is_out_of_memory;

    // The current statement. `arguments` has no leading or trailing whitespace.
    const char *keyword;
    char *arguments;
    size_t line_number; // Of its last line.
} statement_reader;

// Keeps the buffer of an earlier use, which is for ARRAY_FREE.
void vci_rewind_statements(statement_reader *reader, const file_buffer *file);
// Joins continued lines, and skips comments and empty lines. False at the end of the file, and when
// memory runs out.
bool vci_read_statement(statement_reader *reader);

static inline bool has_keyword(const statement_reader *reader, const char *keyword) {
    return ascii_strcasecmp(reader->keyword, keyword) == 0;
}

// Splits off the next argument. Null at the end of the statement, or at a trailing comment.
char *vci_read_argument(statement_reader *reader);
// Accepts a decimal comma, and modifies `text`. NaN if it is null or does not start with a number.
double vci_parse_number(char *text, locale_t c_locale);

#endif
