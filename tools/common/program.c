// Initializes the process, prints messages without control characters, and allocates or exits.
#include "tools/common/program.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

const vc_allocator default_allocator = {};

void flush_stdout() {
    errno = 0;
    if (fflush(stdout) == 0 && !ferror(stdout)) return;
    print_message("cannot write to standard output%s%s", errno ? ": " : "",
                  errno ? strerror(errno) : "");
    _exit(EXIT_BAD_INPUT);
}

void init_program(char *name) {
    program_invocation_short_name = name;
    argp_program_version = "viscell " VC_VERSION;
    argp_err_exit_status = EXIT_BAD_INPUT;
    signal(SIGXFSZ, SIG_IGN); // so that exceeding RLIMIT_FSIZE is an ordinary write error
    // Without TZ, glibc checks /etc/localtime again for the date of each entry of each archive.
    if (setenv("TZ", ":/etc/localtime", false) || atexit(flush_stdout))
        exit_with_error("out of memory");
}

void write_sanitized(FILE *stream, const char *format, va_list arguments) {
    char *text;
    if (vasprintf(&text, format, arguments) < 0) {
        fputs("out of memory", stream);
        return;
    }
    for (char *cursor = text; *cursor; cursor++)
        if ((unsigned char)*cursor < ' ' || *cursor == '\x7f') *cursor = ' ';
    fputs(text, stream);
    free(text);
}

void print_sanitized(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_sanitized(stdout, format, arguments);
    va_end(arguments);
}

PRINTF_FORMAT(1, 0) static void write_message(const char *format, va_list arguments) {
    flockfile(stderr);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    write_sanitized(stderr, format, arguments);
    fputc('\n', stderr);
    funlockfile(stderr);
}

void print_message(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_message(format, arguments);
    va_end(arguments);
}

void exit_with_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_message(format, arguments);
    va_end(arguments);
    exit(EXIT_BAD_INPUT);
}

void *allocate_zeroed(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory) exit_with_error("out of memory");
    return memory;
}

char *format_string(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) exit_with_error("out of memory");
    return text;
}

static void write_warning(void *, vc_log_level level, const char *message) {
    if (level == VC_LOG_WARNING) print_message("warning: %s", message);
}

const vc_logger warning_logger = {write_warning, nullptr};
