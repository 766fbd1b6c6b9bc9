// Reads files of camera lines, one JSON object each. Each function exits with EXIT_BAD_INPUT on
// failure.
#ifndef TOOLS_CLI_CAMERA_FILE_H
#define TOOLS_CLI_CAMERA_FILE_H

#include "tools/common/level_loading.h"

#include <viscell/replay.h>

// Reads --cameras; its input is a `const char *`. With `cameras_argp` it must be given.
extern const struct argp cameras_argp, optional_cameras_argp;

// A parsed camera line, and its location for error messages.
typedef struct camera_record {
    vc_camera_line *line;
    const char *file_name;
    size_t line_number;
} camera_record;

// Like CHECK_OR_EXIT, with the camera's file name and line number before the message.
#define CHECK_LINE_OR_EXIT(camera, call)                                                           \
    CHECK_OR_EXIT(vci_add_error_context(&error, call, "%s: line %zu", (camera)->file_name,         \
                                        (camera)->line_number))

typedef struct camera_file {
    FILE *stream;
    const char *name;
    vc_axis up;
    bool is_interactive; // a pipe or a terminal, whose writer may be waiting for each result
    size_t line_count;
    DYNAMIC_ARRAY(char) line_buffer;
} camera_file;

// A `path` of "-" means standard input.
camera_file open_camera_file(const char *path, vc_axis up);
// Returns false, and closes the file, at its end. The caller destroys `camera->line`.
bool read_next_camera(camera_file *file, camera_record *camera);

typedef DYNAMIC_ARRAY(camera_record) camera_list;

// Reads all the remaining lines, and closes the file.
camera_list read_camera_list(camera_file file);
void release_camera_list(camera_list *cameras);

#endif
