// Splits a shader script or an entity lump into tokens, by the rules of the game's parser.
#include "level/formats/quake3/lexer.h"

#include "common/base/ascii.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_space(char character) { return (unsigned char)character <= ' '; }

// The game also skips bytes past ASCII before a token, and so a byte order mark anywhere.
static bool is_skipped(char character) {
    return is_space(character) || (unsigned char)character > 0x7F;
}

static bool is_brace(char character) { return character == '{' || character == '}'; }

static bool is_comment(const char *position, const char *end) {
    return position[0] == '/' && end - position > 1 && (position[1] == '/' || position[1] == '*');
}

// Skips white space and comments. Returns true if it passes the end of a line.
static bool skip_to_token(script_lexer *lexer) {
    const char *position = lexer->position, *end = lexer->end;
    bool has_line_break = false;
    while (position < end && (is_skipped(*position) || is_comment(position, end))) {
        if (is_skipped(*position)) {
            has_line_break |= *position == '\n' || *position == '\r';
            position++;
        } else if (position[1] == '/') {
            while (position < end && *position != '\n' && *position != '\r') position++;
        } else {
            const char *comment_end = memmem(position + 2, (size_t)(end - position - 2), "*/", 2);
            position = comment_end ? comment_end + 2 : end;
        }
    }
    lexer->position = position;
    return has_line_break;
}

static script_token scan_token(script_lexer *lexer) {
    script_token token = {.starts_line = skip_to_token(lexer)};
    const char *position = lexer->position, *end = lexer->end;
    if (position == end) return token;
    bool is_quoted = *position == '"';
    token.text = position + is_quoted;
    if (is_quoted) {
        for (position++; position < end && *position != '"';) position++;
    } else {
        const bool splits_at_braces = lexer->syntax == TOKENS_LENIENT;
        const bool is_single_brace = splits_at_braces && is_brace(*position);
        for (position++; !is_single_brace && position < end; position++)
            if (is_space(*position) || is_comment(position, end) ||
                (splits_at_braces && is_brace(*position)))
                break;
        if (position - token.text == 1 && is_brace(*token.text)) token.brace = *token.text;
    }
    token.length = (size_t)(position - token.text);
    lexer->position = position + (is_quoted && position < end);
    return token;
}

script_lexer vci_make_lexer(const char *text, size_t size, token_syntax syntax) {
    script_lexer lexer = {text, .end = text + strnlen(text, size), .syntax = syntax};
    lexer.next = scan_token(&lexer);
    return lexer;
}

script_token vci_lexer_read_token(script_lexer *lexer) {
    script_token token = lexer->next;
    lexer->next = scan_token(lexer);
    return token;
}

script_token vci_lexer_read_argument(script_lexer *lexer) {
    bool is_on_line = lexer->next.text && !lexer->next.starts_line;
    return is_on_line ? vci_lexer_read_token(lexer) : (script_token){.text = ""};
}

bool vci_token_has_prefix(script_token token, const char *prefix) {
    return token.length >= strlen(prefix) &&
           ascii_strncasecmp(token.text, prefix, strlen(prefix)) == 0;
}

bool vci_token_equals(script_token token, const char *word) {
    return token.length == strlen(word) && vci_token_has_prefix(token, word);
}

float vci_token_to_float(script_token token) {
    char digits[48] = "";
    if (!token.length) return 0;
    memcpy(digits, token.text, token.length < sizeof digits ? token.length : sizeof digits - 1);
    locale_t c_locale =
        newlocale(LC_ALL_MASK, "C", (locale_t)0); // The program's locale may use a decimal comma.
    float number = c_locale ? strtof_l(digits, nullptr, c_locale) : 0;
    if (c_locale) freelocale(c_locale);
    return isfinite(number) ? number : 0;
}
