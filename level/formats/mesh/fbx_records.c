// Parses binary and text FBX files into records, and decodes their arrays on demand.
#include "level/formats/mesh/fbx_records.h"

#include "common/base/ascii.h"
#include "common/base/message.h"

#include <math.h>
#include <stdlib.h>
#include <zlib.h>

static const char binary_magic[] = "Kaydara FBX Binary";
constexpr size_t BYTE_ORDER_OFFSET = 22;
constexpr uint32_t FIRST_64_BIT_VERSION = 7500;
constexpr int MAX_RECORD_DEPTH = 64;
// The maximum compression ratio of deflate, so that a false count allocates nothing.
constexpr uint64_t MAX_DEFLATE_RATIO = 1032;

typedef struct record_parser {
    fbx_document *document;
    const char *bytes;
    size_t offset, size;
    size_t header_field_size;        // Of a binary record: 4 or 8.
    DYNAMIC_ARRAY(fbx_value) values; // Of the current record.
} record_parser;

static vc_status check_depth(const record_parser *parser, int depth) {
    if (depth <= MAX_RECORD_DEPTH) return VC_OK;
    return vci_set_error(parser->document->error, VC_ERROR_LIMIT,
                         "its records are nested deeper than %d", MAX_RECORD_DEPTH);
}

// Null when memory runs out, and then the arena has failed.
static char *copy_string(record_parser *parser, const char *text, size_t length) {
    char *copy = vci_arena_allocate(parser->document->arena, length + 1, 1);
    return copy ? memcpy(copy, text, length) : nullptr;
}

// Stores the pending values in a new record at `*link`. Null when memory runs out.
static fbx_record *add_record(record_parser *parser, const char *name, const fbx_record **link) {
    memory_arena *arena = parser->document->arena;
    fbx_record record = {
        name, vci_arena_copy(arena, parser->values.items, parser->values.count, sizeof(fbx_value)),
        parser->values.count};
    parser->values.count = 0;
    fbx_record *copy = vci_arena_copy(arena, &record, 1, sizeof record);
    *link = copy;
    return arena->failed ? nullptr : copy;
}

static vc_status add_value(record_parser *parser, fbx_value value) {
    return ARRAY_PUSH(&parser->document->arena->allocator, parser->values, value)
               ? VC_OK
               : vci_set_memory_error(parser->document->error);
}

// 0 for a code that is not of a number. Arrays have the same codes in lower case.
static size_t get_number_size(char type_code) {
    switch (ascii_to_upper(type_code)) {
    case 'B':
    case 'C':
    case 'Z': return 1;
    case 'Y': return 2;
    case 'I':
    case 'F': return 4;
    case 'L':
    case 'D': return 8;
    default: return 0;
    }
}

static fbx_value decode_number(const char *bytes, char type_code) {
    union {
        uint8_t int8;
        int16_t int16;
        int32_t int32;
        int64_t int64;
        float float32;
        double float64;
    } bits = {.int64 = 0};
    memcpy(&bits, bytes, get_number_size(type_code));
    int64_t integer = bits.int8;
    switch (ascii_to_upper(type_code)) {
    case 'F': return (fbx_value){FBX_NUMBER, .number = bits.float32};
    case 'D': return (fbx_value){FBX_NUMBER, .number = bits.float64};
    case 'Y': integer = bits.int16; break;
    case 'I': integer = bits.int32; break;
    case 'L': integer = bits.int64; break;
    default: break;
    }
    return (fbx_value){FBX_NUMBER, .number = (double)integer, .id = (uint64_t)integer};
}

// Gives 0 past the end of the file, which the caller detects by the offset.
static uint64_t read_unsigned(record_parser *parser, size_t size) {
    uint64_t value = 0;
    if (parser->offset + size <= parser->size) memcpy(&value, parser->bytes + parser->offset, size);
    parser->offset += size;
    return value;
}

static vc_status parse_binary_value(record_parser *parser, size_t end) {
    vc_error *error = parser->document->error;
    size_t start = parser->offset;
    char type_code = (char)read_unsigned(parser, 1);
    uint64_t size = get_number_size(type_code);
    fbx_value value = {FBX_NUMBER};
    if (type_code == 'S' || type_code == 'R') {
        value.type = FBX_STRING;
        size = read_unsigned(parser, 4);
    } else if (!size) {
        return vci_set_error(error, VC_ERROR_DATA, "byte %zu: the value type %u is unknown", start,
                             (unsigned char)type_code);
    } else if (type_code >= 'a') {
        value = (fbx_value){FBX_BINARY_ARRAY, type_code};
        value.element_count = (uint32_t)read_unsigned(parser, 4);
        value.is_compressed = read_unsigned(parser, 4);
        size = value.byte_count = (uint32_t)read_unsigned(parser, 4);
        if (value.element_count > (uint64_t)VC_MAX_UNPACKING_RATIO * parser->size)
            return vci_set_error(
                error, VC_ERROR_LIMIT,
                "byte %zu: an array claims %u items, over %u for each byte of the file", start,
                value.element_count, VC_MAX_UNPACKING_RATIO);
    }
    if (parser->offset + size > end)
        return vci_set_error(error, VC_ERROR_DATA,
                             "byte %zu: a value passes its record's end at byte %zu", start, end);
    const char *bytes = parser->bytes + parser->offset;
    parser->offset += size;
    // An object's name ends at a zero byte, before its class. Raw data is not needed.
    if (value.type == FBX_STRING)
        value.string = type_code == 'R' ? "" : copy_string(parser, bytes, strnlen(bytes, size));
    else if (value.type == FBX_BINARY_ARRAY) value.bytes = bytes;
    else value = decode_number(bytes, type_code);
    return add_value(parser, value);
}

// A record is its end offset, its values' count and size, its name, the values and its children. A
// record whose end offset is 0 ends a list.
static vc_status parse_binary_records(record_parser *parser, fbx_record *parent, size_t parent_end,
                                      int depth) {
    vc_error *error = parser->document->error;
    RETURN_IF_ERROR(check_depth(parser, depth));
    for (const fbx_record **link = &parent->first_child; parser->offset < parent_end;) {
        size_t start = parser->offset;
        uint64_t end = read_unsigned(parser, parser->header_field_size);
        uint64_t value_count = read_unsigned(parser, parser->header_field_size);
        parser->offset += parser->header_field_size;
        size_t name_length = read_unsigned(parser, 1);
        if (!end) break;
        if (end < parser->offset + name_length || end > parent_end)
            return vci_set_error(
                error, VC_ERROR_DATA,
                "byte %zu: a record ends at byte %llu, outside the range %zu to %zu; is "
                "the file truncated?",
                start, (unsigned long long)end, parser->offset + name_length, parent_end);
        const char *name = copy_string(parser, parser->bytes + parser->offset, name_length);
        parser->offset += name_length;
        for (; value_count; value_count--) RETURN_IF_ERROR(parse_binary_value(parser, end));
        fbx_record *record = add_record(parser, name, link);
        if (!record) return vci_set_memory_error(error);
        link = &record->next;
        RETURN_IF_ERROR(parse_binary_records(parser, record, end, depth + 1));
        parser->offset = end;
    }
    return VC_OK;
}

// Commas and comments separate tokens as whitespace does.
static const char *skip_separators(const char *text) {
    for (;; text++) {
        if (*text == ';') text += strcspn(text, "\r\n");
        if (!ascii_is_space(*text) && *text != ',') return text;
    }
}

static size_t get_token_length(const char *text) { return strcspn(text, " \t\r\n\f\v,;:{}\""); }

static vc_status fail_in_text(const fbx_document *document, const char *position,
                              const char *message) {
    size_t line_number = 1;
    for (const char *c = document->file->bytes; c < position; c++)
        line_number += *c == '\n' || (*c == '\r' && c[1] != '\n');
    return vci_set_error(document->error, VC_ERROR_DATA, "line %zu: %s", line_number, message);
}

// An array is written as `*3 { a: 1,2,3 }`. `*cursor` is at the asterisk.
static vc_status parse_text_array(record_parser *parser, const char **cursor) {
    const char *start = skip_separators(*cursor + get_token_length(*cursor));
    const char *end = start;
    while (*(end += strcspn(end, ";}")) == ';') end = skip_separators(end);
    if (*start != '{' || !*end)
        return fail_in_text(parser->document, *cursor, "an array is not enclosed in braces");
    start = skip_separators(start + 1);
    if (start[get_token_length(start)] == ':') start += get_token_length(start) + 1;
    *cursor = end + 1;
    return add_value(
        parser, (fbx_value){FBX_TEXT_ARRAY, .bytes = start, .byte_count = (uint32_t)(end - start)});
}

// Stops at a brace, at the next record's name, or at the end of the file.
static vc_status parse_text_values(record_parser *parser, const char **cursor) {
    for (;;) {
        const char *token = *cursor = skip_separators(*cursor);
        size_t length = get_token_length(token);
        if (*token == '*') {
            RETURN_IF_ERROR(parse_text_array(parser, cursor));
            continue;
        }
        if (*token == '"') {
            length = strcspn(token + 1, "\"");
            if (!token[1 + length])
                return fail_in_text(parser->document, token, "a string has no closing quote");
            *cursor += length + 2;
            RETURN_IF_ERROR(add_value(
                parser, (fbx_value){FBX_STRING, .string = copy_string(parser, token + 1, length)}));
            continue;
        }
        if (!length || token[length + strspn(token + length, " \t")] == ':') return VC_OK;
        *cursor += length;
        char *end = nullptr;
        fbx_value value = {FBX_NUMBER, .number = strtod_l(token, &end, parser->document->c_locale),
                           .id = strtoull(token, nullptr, 10)};
        if (end == token) value.number = NAN;
        RETURN_IF_ERROR(add_value(parser, value));
    }
}

static vc_status parse_text_records(record_parser *parser, fbx_record *parent, const char **cursor,
                                    int depth) {
    RETURN_IF_ERROR(check_depth(parser, depth));
    for (const fbx_record **link = &parent->first_child;;) {
        const char *token = skip_separators(*cursor);
        if (*token == (depth ? '}' : 0)) {
            *cursor = token + (depth > 0);
            return VC_OK;
        }
        size_t length = get_token_length(token);
        *cursor = token + length + strspn(token + length, " \t");
        if (**cursor != ':')
            return fail_in_text(parser->document, token,
                                *token ? "expected a record's name and a colon"
                                       : "the file ends before a record's closing brace");
        ++*cursor;
        RETURN_IF_ERROR(parse_text_values(parser, cursor));
        fbx_record *record = add_record(parser, copy_string(parser, token, length), link);
        if (!record) return vci_set_memory_error(parser->document->error);
        link = &record->next;
        if (**cursor != '{') continue;
        ++*cursor;
        RETURN_IF_ERROR(parse_text_records(parser, record, cursor, depth + 1));
    }
}

vc_status vci_parse_fbx_records(fbx_document *document) {
    const file_buffer *file = document->file;
    record_parser parser = {document, file->bytes, BYTE_ORDER_OFFSET, file->size};
    vc_status status = VC_OK;
    if (strncmp(file->bytes, binary_magic, strlen(binary_magic)) != 0) {
        const char *cursor = file->bytes + vci_get_utf8_bom_size(file->bytes, file->size);
        status = parse_text_records(&parser, &document->root, &cursor, 0);
    } else if (read_unsigned(&parser, 1)) {
        status =
            vci_set_error(document->error, VC_ERROR_UNSUPPORTED,
                          "the file is big-endian; export it again as little-endian or as text");
    } else {
        parser.header_field_size = read_unsigned(&parser, 4) >= FIRST_64_BIT_VERSION ? 8 : 4;
        status = parse_binary_records(&parser, &document->root, file->size, 0);
    }
    ARRAY_FREE(&document->arena->allocator, parser.values);
    return status;
}

static vc_status decode_text_array(fbx_document *document, const fbx_value *value,
                                   fbx_array *array) {
    const char *end = value->bytes + value->byte_count;
    for (const char *token = value->bytes; (token = skip_separators(token)) < end;) {
        char *number_end = nullptr;
        double number = strtod_l(token, &number_end, document->c_locale);
        if (number_end == token)
            return fail_in_text(document, token, "an array's element is not a number");
        // Windows programs write a NaN as 1.#QNAN or -1.#IND.
        size_t suffix_length = *number_end == ',' ? 0 : get_token_length(number_end);
        if (!ARRAY_PUSH(&document->arena->allocator, *array, suffix_length ? NAN : number))
            return vci_set_memory_error(document->error);
        token = number_end + suffix_length;
    }
    return VC_OK;
}

static vc_status decode_binary_array(fbx_document *document, const fbx_value *value,
                                     fbx_array *array) {
    size_t element_size = get_number_size(value->element_type);
    uint64_t size = (uint64_t)value->element_count * element_size;
    if (!size) return VC_OK;
    bool is_valid = size <= value->byte_count * (value->is_compressed ? MAX_DEFLATE_RATIO : 1);
    if (is_valid && !ARRAY_RESERVE(&document->arena->allocator, *array, value->element_count))
        return vci_set_memory_error(document->error);
    const char *bytes = value->bytes;
    if (is_valid && value->is_compressed) {
        uLongf decoded_size = (uLongf)size;
        int result = uncompress((Bytef *)array->items, &decoded_size, (const Bytef *)value->bytes,
                                value->byte_count);
        if (result == Z_MEM_ERROR) return vci_set_memory_error(document->error);
        is_valid = result == Z_OK && decoded_size == size;
        bytes = (const char *)array->items;
    }
    if (!is_valid)
        return vci_set_error(document->error, VC_ERROR_DATA,
                             "byte %td: an array's %u bytes do not decode to its %u items",
                             value->bytes - document->file->bytes, value->byte_count,
                             value->element_count);
    // Backward, so that elements widen in place.
    for (size_t i = array->count = value->element_count; i--;)
        array->items[i] = decode_number(bytes + i * element_size, value->element_type).number;
    return VC_OK;
}

vc_status vci_decode_fbx_array(fbx_document *document, const fbx_record *record, const char *name,
                               fbx_array *array) {
    array->count = 0;
    const fbx_record *child = vci_find_fbx_child(record, name);
    if (!child || !child->value_count) return VC_OK;
    const fbx_value *value = child->values;
    if (value->type < FBX_TEXT_ARRAY)
        return vci_set_error(document->error, VC_ERROR_DATA, "its %s is not an array", name);
    document->decoded_element_count +=
        value->type == FBX_TEXT_ARRAY ? value->byte_count / 2 : value->element_count;
    if (document->decoded_element_count > (uint64_t)VC_MAX_UNPACKING_RATIO * document->file->size)
        return vci_set_error(document->error, VC_ERROR_LIMIT,
                             "its arrays have more than %u items for each byte of the file",
                             VC_MAX_UNPACKING_RATIO);
    return vci_add_error_context(document->error,
                                 value->type == FBX_TEXT_ARRAY
                                     ? decode_text_array(document, value, array)
                                     : decode_binary_array(document, value, array),
                                 "%s", name);
}

const fbx_record *vci_find_fbx_child(const fbx_record *record, const char *name) {
    const fbx_record *child = get_first_fbx_child(record);
    while (child && strcmp(child->name, name) != 0) child = child->next;
    return child;
}

static bool has_value(const fbx_record *record, uint32_t index, fbx_value_type type) {
    return record && index < record->value_count && record->values[index].type == type;
}

const char *vci_get_fbx_string(const fbx_record *record, uint32_t index) {
    return has_value(record, index, FBX_STRING) ? record->values[index].string : "";
}

uint64_t vci_get_fbx_id(const fbx_record *record, uint32_t index) {
    return has_value(record, index, FBX_NUMBER) ? record->values[index].id : 0;
}

double vci_get_fbx_number(const fbx_record *record, uint32_t index, double fallback) {
    return has_value(record, index, FBX_NUMBER) ? record->values[index].number : fallback;
}
