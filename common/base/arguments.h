// The argument checks that every public function starts with. Each macro returns
// VC_ERROR_ARGUMENT from the calling function, with a message such as "vc_door_add: name is NULL".
#ifndef COMMON_BASE_ARGUMENTS_H
#define COMMON_BASE_ARGUMENTS_H

#include "common/base/message.h"

[[gnu::cold]] vc_status vci_set_null_error(vc_error *error, const char *function_name,
                                           const char *parameter_name);
[[gnu::cold]] vc_status vci_set_null_array_error(vc_error *error, const char *function_name,
                                                 const char *parameter_name, const char *count_name,
                                                 size_t count);

// Requires each of the one to five pointers after `error` to be non-null.
#define REQUIRE_NON_NULL(error, ...)                                                               \
    do {                                                                                           \
        CHECK_POINTERS_5(error, __VA_ARGS__)                                                       \
    } while (0)

// Requires `array` to be non-null unless `count` is 0.
#define REQUIRE_ARRAY(error, array, count)                                                         \
    do {                                                                                           \
        if ((array) == nullptr && (count) > 0)                                                     \
            return vci_set_null_array_error(error, __func__, #array, #count, count);               \
    } while (0)

#define CHECK_POINTERS_1(error, pointer)                                                           \
    if ((pointer) == nullptr) return vci_set_null_error(error, __func__, #pointer);
#define CHECK_POINTERS_2(error, pointer, ...)                                                      \
    CHECK_POINTERS_1(error, pointer) __VA_OPT__(CHECK_POINTERS_1(error, __VA_ARGS__))
#define CHECK_POINTERS_3(error, pointer, ...)                                                      \
    CHECK_POINTERS_1(error, pointer) __VA_OPT__(CHECK_POINTERS_2(error, __VA_ARGS__))
#define CHECK_POINTERS_4(error, pointer, ...)                                                      \
    CHECK_POINTERS_1(error, pointer) __VA_OPT__(CHECK_POINTERS_3(error, __VA_ARGS__))
#define CHECK_POINTERS_5(error, pointer, ...)                                                      \
    CHECK_POINTERS_1(error, pointer) __VA_OPT__(CHECK_POINTERS_4(error, __VA_ARGS__))

#endif
