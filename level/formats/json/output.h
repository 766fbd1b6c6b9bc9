// Prints JSON values to a file.
#ifndef LEVEL_FORMATS_JSON_OUTPUT_H
#define LEVEL_FORMATS_JSON_OUTPUT_H

#include <jansson.h>
#include <stdio.h>
#include <viscell/base.h>

// Output that is kept in memory until it is complete, so that a failure leaves the file unchanged.
typedef struct buffered_output {
    FILE *stream;
    char *text;
    size_t size;
} buffered_output;

vc_status vci_buffered_output_open(buffered_output *output, vc_error *error);
// Closes `output`, and writes it to `file` if `status` is VC_OK. Returns the first failure.
vc_status vci_buffered_output_close(buffered_output *output, vc_status status, FILE *file,
                                    vc_error *error);

// The significant digits with which every number parses back to itself.
constexpr int FLOAT_ROUND_TRIP_DIGITS = 9;
constexpr int DOUBLE_ROUND_TRIP_DIGITS = 17;

// Prints `value` on one line, and releases it. A null `value` is reported as a failure to create
// it.
vc_status vci_json_print(json_t *value, int digits, FILE *file, vc_error *error);

// Returns VC_ERROR_FILE, with the text of errno.
vc_status vci_set_write_error(vc_error *error);

#endif
