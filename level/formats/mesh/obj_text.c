// Splits OBJ and MTL files into statements, and statements into arguments.
#include "level/formats/mesh/obj_text.h"

#include <math.h>
#include <stdlib.h>

void vci_rewind_statements(statement_reader *reader, const file_buffer *file) {
    reader->cursor = file->bytes + vci_get_utf8_bom_size(file->bytes, file->size);
    reader->end = file->bytes + file->size;
    reader->line_number = 0;
}

static char *skip_whitespace(char *text) {
    while (ascii_is_space(*text)) text++;
    return text;
}

// Terminates the first word of `arguments`, and advances to the next.
static char *split_word(statement_reader *reader) {
    char *word = reader->arguments, *end = word;
    while (*end && !ascii_is_space(*end)) end++;
    reader->arguments = skip_whitespace(end);
    *end = 0;
    return word;
}

// Returns whether the line ends in a backslash, which continues it unless it is a comment.
static bool append_line(statement_reader *reader) {
    const char *line = reader->cursor;
    while (*line == ' ' || *line == '\t') line++;
    size_t length = strcspn(line, "\r\n");
    reader->cursor = line + length + (line[length] == '\r' && line[length + 1] == '\n' ? 2 : 1);
    reader->line_number++;
    if (*line == '#') return false;
    while (length && ascii_is_space(line[length - 1])) length--;
    if (!ARRAY_RESERVE(reader->allocator, reader->buffer, reader->buffer.count + length + 1)) {
        reader->is_out_of_memory = true;
        return false;
    }
    memcpy(reader->buffer.items + reader->buffer.count, line, length);
    reader->buffer.count += (uint32_t)length;
    reader->buffer.items[reader->buffer.count] = 0;
    bool is_continued = length && line[length - 1] == '\\';
    if (is_continued) reader->buffer.items[reader->buffer.count - 1] = ' ';
    return is_continued;
}

bool vci_read_statement(statement_reader *reader) {
    reader->buffer.count = 0;
    for (bool is_continued = false; is_continued || !reader->buffer.count;) {
        if (reader->cursor >= reader->end || reader->is_out_of_memory) break;
        is_continued = append_line(reader);
    }
    if (!reader->buffer.count || reader->is_out_of_memory) return false;
    reader->arguments = skip_whitespace(reader->buffer.items);
    reader->keyword = split_word(reader);
    return true;
}

char *vci_read_argument(statement_reader *reader) {
    char *word = split_word(reader), *comment = strchr(word, '#');
    if (comment) {
        *comment = 0;
        reader->arguments = comment;
    }
    return *word ? word : nullptr;
}

double vci_parse_number(char *text, locale_t c_locale) {
    if (!text) return NAN;
    char *comma = strchr(text, ','), *end = nullptr;
    if (comma) *comma = '.';
    double number = strtod_l(text, &end, c_locale);
    return end == text ? NAN : number;
}
