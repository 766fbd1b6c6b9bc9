// Process-level services of `viscell` and `viscell-demo`: messages, allocation and exit statuses.
#ifndef TOOLS_COMMON_PROGRAM_H
#define TOOLS_COMMON_PROGRAM_H

#include "common/base/memory.h"
#include "common/base/message.h"

#include <argp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <viscell/level.h>
#include <viscell/viscell.h>

enum { EXIT_CHECK_FAILED = 1, EXIT_BAD_INPUT = 2 };

// Sets the program's name for messages and --version, and makes a failed write to standard output
// an error at exit.
void init_program(char *name);

// Like vfprintf and printf, but each control character becomes a space, so that a name from a file
// cannot start a new line or send an escape sequence to the terminal.
PRINTF_FORMAT(2, 0) void write_sanitized(FILE *stream, const char *format, va_list arguments);
PRINTF_FORMAT(1, 2) void print_sanitized(const char *format, ...);
// Like print_sanitized, followed by a newline.
#define print_sanitized_line(...) (print_sanitized(__VA_ARGS__), (void)putchar('\n'))

// Both write "viscell: ..." to standard error; `exit_with_error` then exits with EXIT_BAD_INPUT.
PRINTF_FORMAT(1, 2) void print_message(const char *format, ...);
[[noreturn]] PRINTF_FORMAT(1, 2) void exit_with_error(const char *format, ...);

// Exits with the error's message unless the call returns VC_OK. It declares `error` for the call,
// as in CHECK_OR_EXIT(vc_stage_commit(stage, &error)).
#define CHECK_OR_EXIT(...)                                                                         \
    do {                                                                                           \
        vc_error error;                                                                            \
        if ((__VA_ARGS__) != VC_OK) exit_with_error("%s", error.message);                          \
    } while (0)

// These exit when memory runs out. Free their results with free().
void *allocate_zeroed(size_t count, size_t size);
PRINTF_FORMAT(1, 2) char *format_string(const char *format, ...);

// The C library's allocator, for a DYNAMIC_ARRAY. Free one with ARRAY_FREE(&default_allocator,
// array).
extern const vc_allocator default_allocator;
#define PUSH_OR_EXIT(array, ...)                                                                   \
    (ARRAY_PUSH(&default_allocator, array, __VA_ARGS__) ? (void)0                                  \
                                                        : exit_with_error("out of memory"))

// Writes the library's warnings to standard error.
extern const vc_logger warning_logger;

// Flushes standard output, and exits with EXIT_BAD_INPUT if any write to it has failed.
void flush_stdout();

#endif
