// Character classes and case-insensitive comparison for ASCII. The functions of <ctype.h> and
// <strings.h> depend on the host program's locale: in Turkish, "I" is not the upper case of "i".
#ifndef COMMON_BASE_ASCII_H
#define COMMON_BASE_ASCII_H

#include <stddef.h>
#include <stdint.h>

static inline bool ascii_is_digit(char character) { return character >= '0' && character <= '9'; }

static inline bool ascii_is_space(char character) {
    return character == ' ' || (character >= '\t' && character <= '\r');
}

static inline char ascii_to_lower(char character) {
    return character >= 'A' && character <= 'Z' ? (char)(character - 'A' + 'a') : character;
}

static inline char ascii_to_upper(char character) {
    return character >= 'a' && character <= 'z' ? (char)(character - 'a' + 'A') : character;
}

static inline bool ascii_is_alpha(char character) {
    return ascii_to_lower(character) != ascii_to_upper(character);
}

static inline bool ascii_is_alnum(char character) {
    return ascii_is_alpha(character) || ascii_is_digit(character);
}

// As strncasecmp in the "C" locale.
static inline int ascii_strncasecmp(const char *a, const char *b, size_t max_length) {
    for (size_t i = 0; i < max_length; i++) {
        const int order = (unsigned char)ascii_to_lower(a[i]) - (unsigned char)ascii_to_lower(b[i]);
        if (order != 0 || a[i] == '\0') return order;
    }
    return 0;
}

// As strcasecmp in the "C" locale.
static inline int ascii_strcasecmp(const char *a, const char *b) {
    return ascii_strncasecmp(a, b, SIZE_MAX);
}

#endif
