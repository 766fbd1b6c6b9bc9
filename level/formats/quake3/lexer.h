// The tokens of a shader script or an entity lump. White space and comments separate them, and
// quotes enclose one.
#ifndef LEVEL_FORMATS_QUAKE3_LEXER_H
#define LEVEL_FORMATS_QUAKE3_LEXER_H

#include <viscell/base.h>

typedef struct script_token {
    const char *text; // Not null-terminated. Null past the end of the text.
    size_t length;
    char brace; // '{' or '}' if that is the whole token and it is not quoted; otherwise 0.
    bool starts_line;
} script_token;

typedef enum token_syntax : uint8_t {
    TOKENS_STRICT,  // As in the game: a brace inside a word is part of it.
    TOKENS_LENIENT, // A brace is always a token of its own.
} token_syntax;

typedef struct script_lexer {
    const char *position, *end; // The text after `next`.
    script_token next;          // One token of lookahead.
    token_syntax syntax;
} script_lexer;

script_lexer vci_make_lexer(const char *text, size_t size, token_syntax syntax);
script_token vci_lexer_read_token(script_lexer *lexer);
// Consumes the next token if it is on the current line; otherwise returns an empty one.
script_token vci_lexer_read_argument(script_lexer *lexer);

// These two ignore letter case.
bool vci_token_equals(script_token token, const char *word);
bool vci_token_has_prefix(script_token token, const char *prefix);

// Returns 0 unless `token` starts with a finite number. The locale has no effect.
float vci_token_to_float(script_token token);

#endif
