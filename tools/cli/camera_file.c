// The --cameras option, and a line-by-line reader of the file that it names.
#include "tools/cli/camera_file.h"

#include "tools/common/output.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum { KEY_CAMERAS = 0x100 };

static error_t parse_optional_cameras(int key, char *argument, struct argp_state *state) {
    if (key != KEY_CAMERAS) return ARGP_ERR_UNKNOWN;
    *(const char **)state->input = argument;
    return 0;
}

static error_t parse_required_cameras(int key, char *argument, struct argp_state *state) {
    if (key == ARGP_KEY_SUCCESS && !*(const char **)state->input)
        argp_error(state, "--cameras FILE is required");
    return parse_optional_cameras(key, argument, state);
}

static const struct argp_option options[] = {
    {"cameras", KEY_CAMERAS, "FILE", 0,
     "One JSON object per line, such as {\"eye\": [0, 2, 0], \"target\": [5, 2, 0]}; - is standard "
     "input",
     0},
    {}};
const struct argp cameras_argp = {.options = options, .parser = parse_required_cameras};
const struct argp optional_cameras_argp = {.options = options, .parser = parse_optional_cameras};

camera_file open_camera_file(const char *path, vc_axis up) {
    bool is_stdin = strcmp(path, "-") == 0;
    camera_file file = {.stream = is_stdin ? stdin : fopen(path, "rb"),
                        .name = is_stdin ? "standard input" : path,
                        .up = up};
    struct stat info;
    if (!file.stream || fstat(fileno(file.stream), &info))
        exit_with_error("%s: %s", file.name, strerror(errno));
    register_input(is_stdin ? "/dev/stdin" : path);
    file.is_interactive = !S_ISREG(info.st_mode);
    return file;
}

// Unlike getline, it stops just past the limit, where the parser will refuse the line.
static bool read_line(camera_file *file) {
    file->line_buffer.count = 0;
    for (int character = 0; character != '\n' && file->line_buffer.count <= VC_MAX_LINE_BYTES;) {
        if ((character = getc_unlocked(file->stream)) == EOF) break;
        PUSH_OR_EXIT(file->line_buffer, (char)character);
    }
    if (ferror(file->stream)) exit_with_error("%s: %s", file->name, strerror(errno));
    return file->line_buffer.count;
}

bool read_next_camera(camera_file *file, camera_record *camera) {
    while (read_line(file)) {
        *camera = (camera_record){.file_name = file->name, .line_number = ++file->line_count};
        CHECK_LINE_OR_EXIT(camera,
                           vc_camera_line_parse(file->line_buffer.items, file->line_buffer.count,
                                                file->up, nullptr, &camera->line, &error));
        if (camera->line) return true;
    }
    if (file->stream != stdin) fclose(file->stream); // /dev/stdin is a registered input
    ARRAY_FREE(&default_allocator, file->line_buffer);
    return false;
}

camera_list read_camera_list(camera_file file) {
    camera_list cameras = {};
    for (camera_record camera; read_next_camera(&file, &camera);) PUSH_OR_EXIT(cameras, camera);
    return cameras;
}

void release_camera_list(camera_list *cameras) {
    for (uint32_t i = 0; i < cameras->count; i++) vc_camera_line_destroy(cameras->items[i].line);
    ARRAY_FREE(&default_allocator, *cameras);
}
