#include "common/base/message.h"

#include "common/base/ascii.h"

#include <string.h>

vc_status vci_set_error_v(vc_error *error, vc_status status, const char *format,
                          va_list arguments) {
    if (error) {
        error->code = status;
        vsnprintf(error->message, sizeof error->message, format, arguments);
    }
    return status;
}

vc_status vci_set_error(vc_error *error, vc_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vci_set_error_v(error, status, format, arguments);
    va_end(arguments);
    return status;
}

vc_status vci_set_memory_error(vc_error *error) {
    return vci_set_error(error, VC_ERROR_MEMORY, "out of memory");
}

vc_status vci_add_error_context(vc_error *error, vc_status status, const char *format, ...) {
    if (!error || status == VC_OK) return status;
    char context[sizeof error->message / 2]; // Half of the message is left for the cause.
    vc_error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    return vci_set_error(error, status, "%s: %s", context, cause.message);
}

void vci_log(const vc_logger *logger, vc_log_level level, const char *format, ...) {
    if (!logger || !logger->write) return;
    vc_error line;
    va_list arguments;
    va_start(arguments, format);
    (void)vci_set_error_v(&line, VC_OK, format, arguments);
    va_end(arguments);
    logger->write(logger->user, level, line.message);
}

void vci_append_format(char *text, size_t size, const char *format, ...) {
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, size - length, format, arguments);
    va_end(arguments);
}

// Only this many characters of each name are compared.
constexpr size_t MAX_COMPARED_LENGTH = 64;

static size_t min_size(size_t a, size_t b) { return a < b ? a : b; }

// Returns the Levenshtein distance, ignoring letter case.
static size_t compute_edit_distance(const char *a, const char *b) {
    size_t row[MAX_COMPARED_LENGTH + 1], a_length = min_size(strlen(a), MAX_COMPARED_LENGTH);
    for (size_t i = 0; i <= a_length; i++) row[i] = i;
    for (size_t j = 0; j < MAX_COMPARED_LENGTH && b[j]; j++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= a_length; i++) {
            bool differs = ascii_to_lower(a[i - 1]) != ascii_to_lower(b[j]);
            size_t cost = min_size(diagonal + differs, min_size(row[i], row[i - 1]) + 1);
            diagonal = row[i];
            row[i] = cost;
        }
    }
    return row[a_length];
}

void vci_add_name_candidate(name_suggestion *suggestion, const char *name) {
    size_t distance = compute_edit_distance(suggestion->unknown_name, name);
    if (suggestion->name[0] && distance >= suggestion->distance) return;
    suggestion->distance = distance;
    snprintf(suggestion->name, sizeof suggestion->name, "%s", name);
}

vc_status vci_set_unknown_name_error(vc_error *error, const char *noun,
                                     const name_suggestion *suggestion) {
    if (!suggestion->name[0])
        return vci_set_error(error, VC_ERROR_UNKNOWN, "unknown %s \"%.100s\"; there are none", noun,
                             suggestion->unknown_name);
    return vci_set_error(error, VC_ERROR_UNKNOWN, "unknown %s \"%.100s\"; did you mean \"%s\"?",
                         noun, suggestion->unknown_name, suggestion->name);
}
