#include "common/base/arguments.h"

vc_status vci_set_null_error(vc_error *error, const char *function_name,
                             const char *parameter_name) {
    return vci_set_error(error, VC_ERROR_ARGUMENT, "%s: %s is NULL", function_name, parameter_name);
}

vc_status vci_set_null_array_error(vc_error *error, const char *function_name,
                                   const char *parameter_name, const char *count_name,
                                   size_t count) {
    return vci_set_error(error, VC_ERROR_ARGUMENT, "%s: %s is NULL, but %s is %zu", function_name,
                         parameter_name, count_name, count);
}
