// Calls a public function once for each required pointer argument, with that argument NULL.
#ifndef TESTS_SUPPORT_NULL_ARGUMENTS_H
#define TESTS_SUPPORT_NULL_ARGUMENTS_H

#include "tests/support/test.h"

typedef struct null_injector {
    int null_index;     // The required argument that is NULL in this call.
    int argument_count; // The required arguments evaluated so far.
} null_injector;

static inline bool is_next_argument_null(null_injector *injector) {
    return injector->argument_count++ == injector->null_index;
}

// The other required arguments must not be used before the check, so they are placeholders.
static inline void *get_placeholder() {
    static max_align_t placeholder[64];
    return placeholder;
}

#define REQUIRED (is_next_argument_null(&injector) ? nullptr : get_placeholder())
#define REQUIRED_CALLBACK(type)                                                                    \
    (is_next_argument_null(&injector) ? nullptr : (type)(void (*)())abort)

#define EXPECT_NULL_ERRORS(function, ...)                                                          \
    for (null_injector injector = {.argument_count = 1};                                           \
         injector.null_index < injector.argument_count; injector.null_index++) {                   \
        vc_error error = {};                                                                       \
        injector.argument_count = 0;                                                               \
        const vc_status status = function(__VA_ARGS__);                                            \
        expect_null_error(#function, status, &error);                                              \
    }

static inline void expect_null_error(const char *function_name, vc_status status,
                                     const vc_error *error) {
    EXPECT(status == VC_ERROR_ARGUMENT && strstr(error->message, function_name) == error->message &&
               strstr(error->message, " is NULL") != nullptr,
           "%s returned \"%s\": %s", function_name, vc_status_text(status), error->message);
}

#endif
