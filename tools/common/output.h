// The files that a program writes, checked against the files that it reads and against each other.
// open_level and open_camera_file register their inputs, so call them before these functions. Each
// function exits with EXIT_BAD_INPUT on failure.
#ifndef TOOLS_COMMON_OUTPUT_H
#define TOOLS_COMMON_OUTPUT_H

#include <stdio.h>
#include <viscell/level.h>

// Records `path` as a file that no output may replace.
void register_input(const char *path);
// Records every file that `level` was read from. `data_directory` may be NULL.
void register_level_inputs(const vc_level *level, const char *data_directory);

// Checks, before any long computation, that `path` is writable and is neither an input nor another
// output. Does nothing if `path` is NULL.
void reserve_output(const char *path);

// An output that is buffered in memory, and replaces its file only when it is complete.
typedef struct output_file {
    FILE *stream;
    char *bytes;
    size_t size;
} output_file;

// Sets `output->stream`. `output` must not move until commit_output.
void open_output(output_file *output);
// Closes the stream, checks `path` against the inputs, writes the file and frees the buffer.
void commit_output(output_file *output, const char *path);
// Closes the stream and frees the buffer, without writing a file.
void discard_output(output_file *output);

#endif
