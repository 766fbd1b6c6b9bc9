// libviscell-level: replay frames (the lines of a camera file, in JSON Lines), and the recording of
// a Stage as files that `viscell query` replays. docs/levels.md has the formats.
#ifndef VISCELL_REPLAY_H
#define VISCELL_REPLAY_H

#include "level.h"

#include <stdio.h>

// The maximum size of one line.
#define VC_MAX_LINE_BYTES (1U << 28)

// A change of one entity's bounds, its transform, or both.
typedef struct vc_move {
    uint32_t id;                    // The entity's id.
    bool has_bounds, has_transform; // Which of the next two fields are set.
    vc_box bounds;                  // The new local bounds.
    float transform[16];            // The new local-to-world matrix.
} vc_move;

// One replay frame: a camera, the door states and entity moves.
typedef struct vc_camera_line {
    vc_camera camera;          // The camera, if `camera.view` is set.
    vc_look look;              // The camera otherwise.
    uint32_t layers;           // The layers that it sees; 0 means all.
    const char *const *closed; // The names of the `closed_count` closed doors.
    uint32_t closed_count;
    const vc_move *moves; // An array of `move_count` moves.
    uint32_t move_count;
    vc_observer observer; // Set by the parser, from the camera. The writer ignores it.
} vc_camera_line;

// Parses the `size` bytes at `text`: one line, with or without its line ending. `up` is the level's
// up axis, and `allocator` may be NULL. The caller owns `*line`, which is NULL for a blank line.
// Errors: VC_ERROR_DATA, VC_ERROR_UNKNOWN, VC_ERROR_BOUNDS or VC_ERROR_CAMERA for invalid content;
// VC_ERROR_LIMIT. The caller adds the file and line number to the message.
VC_API vc_status vc_camera_line_parse(const char *text, size_t size, vc_axis up,
                                      const vc_allocator *allocator, vc_camera_line **line,
                                      vc_error *error);

// Frees a `line` from vc_camera_line_parse. It may be NULL.
VC_API void vc_camera_line_destroy(vc_camera_line *line);

// Closes the doors that `line` names, opens all others, applies its moves, and commits `stage`.
// Errors: VC_ERROR_UNKNOWN or VC_ERROR_HANDLE for an unknown door or entity, which changes nothing.
// After any other failure, apply the line again.
VC_API vc_status vc_camera_line_apply(const vc_camera_line *line, vc_stage *stage, vc_error *error);

// Writes `line` to `file`, with a newline.
// Errors: VC_ERROR_FILE; VC_ERROR_DATA for a name that is not UTF-8 or a number that is not finite.
VC_API vc_status vc_camera_line_write(const vc_camera_line *line, FILE *file, vc_error *error);

// Writes `level` to `file` as a level file that needs no other file.
// Errors: those of vc_camera_line_write.
VC_API vc_status vc_level_write(const vc_level *level, FILE *file, vc_error *error);

// Writes `stage` to `level_file` as a level with the same ids, and a line for each of the
// `camera_count` elements of `cameras` to `camera_file`, with the current door states. Only
// `camera`, `look` and `layers` of each element are read.
// Errors: those of vc_camera_line_write.
VC_API vc_status vc_stage_record(const vc_stage *stage, const vc_camera_line *cameras,
                                 uint32_t camera_count, FILE *level_file, FILE *camera_file,
                                 vc_error *error);

#endif
