// Error messages, log lines, and suggestions for misspelled names.
#ifndef COMMON_BASE_MESSAGE_H
#define COMMON_BASE_MESSAGE_H

#include <stdarg.h>
#include <stdio.h>
#include <viscell/base.h>

#ifdef __MINGW32__
#define PRINTF_FORMAT(format_index, first_argument_index)                                          \
    __attribute__((format(__MINGW_PRINTF_FORMAT, format_index, first_argument_index)))
#else
#define PRINTF_FORMAT(format_index, first_argument_index)                                          \
    __attribute__((format(printf, format_index, first_argument_index)))
#endif

// Returns the status of `call` from the calling function, unless it is VC_OK.
#define RETURN_IF_ERROR(call)                                                                      \
    do {                                                                                           \
        vc_status call_status = (call);                                                            \
        if (call_status != VC_OK) return call_status;                                              \
    } while (0)

// Each of these fills in `error`, which may be null, and returns the status.
PRINTF_FORMAT(3, 4)
vc_status vci_set_error(vc_error *error, vc_status status, const char *format, ...);
PRINTF_FORMAT(3, 0)
vc_status vci_set_error_v(vc_error *error, vc_status status, const char *format, va_list arguments);
vc_status vci_set_memory_error(vc_error *error);
// Unless `status` is VC_OK, prefixes the message in `error` with the formatted context and ": ".
PRINTF_FORMAT(3, 4)
vc_status vci_add_error_context(vc_error *error, vc_status status, const char *format, ...);

PRINTF_FORMAT(3, 4)
void vci_log(const vc_logger *logger, vc_log_level level, const char *format, ...);

// Appends to the string in `text`, a buffer of `size` bytes, and truncates what does not fit.
PRINTF_FORMAT(3, 4) void vci_append_format(char *text, size_t size, const char *format, ...);

// Finds the valid name with the smallest edit distance: set `unknown_name`, and then add each
// candidate.
typedef struct name_suggestion {
    const char *unknown_name;
    size_t distance;
    char name[128];
} name_suggestion;

void vci_add_name_candidate(name_suggestion *suggestion, const char *name);
// Returns VC_ERROR_UNKNOWN, with a message such as: unknown door "hach"; did you mean "hatch"?
vc_status vci_set_unknown_name_error(vc_error *error, const char *noun,
                                     const name_suggestion *suggestion);

#endif
