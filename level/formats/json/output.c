// Prints JSON values, and buffers the output of a file.
#include "level/formats/json/output.h"

#include "common/base/message.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

vc_status vci_set_write_error(vc_error *error) {
    return vci_set_error(error, VC_ERROR_FILE, "cannot write: %s", strerror(errno));
}

vc_status vci_buffered_output_open(buffered_output *output, vc_error *error) {
    *output = (buffered_output){};
    output->stream = open_memstream(&output->text, &output->size);
    return output->stream ? VC_OK : vci_set_memory_error(error);
}

vc_status vci_buffered_output_close(buffered_output *output, vc_status status, FILE *file,
                                    vc_error *error) {
    bool is_complete = !ferror(output->stream);
    is_complete &= fclose(output->stream) == 0 && output->text;
    if (status == VC_OK && !is_complete) status = vci_set_memory_error(error);
    if (status == VC_OK && output->size &&
        (fwrite(output->text, output->size, 1, file) != 1 || fflush(file) != 0))
        status = vci_set_write_error(error);
    free(output->text);
    return status;
}

vc_status vci_json_print(json_t *value, int digits, FILE *file, vc_error *error) {
    size_t flags = JSON_ENCODE_ANY | JSON_COMPACT | (size_t)JSON_REAL_PRECISION(digits);
    bool is_printed = value && json_dumpf(value, file, flags) == 0;
    json_decref(value);
    if (ferror(file)) return vci_set_write_error(error);
    if (is_printed) return VC_OK;
    return vci_set_error(error, VC_ERROR_DATA,
                         "a number is not finite, a name is missing, or memory ran out");
}
