// Reads and writes the lines of a camera file. Each is a JSON object with a camera, closed doors
// and entity moves.
#include "common/base/arguments.h"
#include "common/base/message.h"
#include "level/entity_geometry.h"
#include "level/formats/json/level_schemas.h"
#include "level/formats/json/output.h"

#include <math.h>
#include <string.h>
#include <viscell/replay.h>

// A parsed line, and the memory that it points to.
typedef struct owned_line {
    vc_camera_line line;
    memory_arena arena;
} owned_line;

static vc_status complete_move(const json_reader *reader, json_t *object, void *item) {
    vc_move *move = item;
    RETURN_IF_ERROR(vci_add_entity_error_context(
        reader->error,
        vci_json_validate_box(object, &move->bounds, &move->has_bounds, reader->error), move->id,
        nullptr));
    move->has_transform = vci_json_find_member(object, "transform");
    if (move->has_transform)
        return vci_add_entity_error_context(
            reader->error, vci_validate_affine_transform(move->transform, reader->error), move->id,
            nullptr);
    if (move->has_bounds) return VC_OK;
    return vci_set_error(reader->error, VC_ERROR_DATA,
                         "give \"min\" and \"max\", or a \"transform\"");
}

static bool remove_unused_move_keys(const void *item, json_t *object) {
    const vc_move *move = item;
    if (!move->has_transform) json_object_del(object, "transform");
    if (!move->has_bounds) remove_box_keys(object);
    return true;
}

static const data_field MOVE_FIELDS[] = {
    {"entity", FIELD_UINT32, MEMBER(vc_move, id), .presence = KEY_REQUIRED},
    BOX_FIELDS(vc_move, bounds, KEY_ALWAYS_WRITTEN),
    {"transform", FIELD_FLOAT, INLINE_ARRAY(vc_move, transform, 16)},
    {}};
static const data_schema MOVE_SCHEMA = {"move", sizeof(vc_move), MOVE_FIELDS};
static const json_hooks MOVE_HOOKS = {complete_move, remove_unused_move_keys};

// The two ways to give a camera. In each, the first two keys are required.
static const char *const LOOK_AT_KEYS[] = {"eye",    "target", "up",  "fovy",
                                           "aspect", "near",   "far", nullptr};
static const char *const MATRIX_KEYS[] = {"view", "projection", "depth", nullptr};

static const char *find_first_present_key(json_t *object, const char *const *keys) {
    while (*keys && !vci_json_find_member(object, *keys)) keys++;
    return *keys;
}

static vc_status validate_camera_keys(json_t *object, vc_error *error) {
    const char *look_key = find_first_present_key(object, LOOK_AT_KEYS);
    const char *matrix_key = find_first_present_key(object, MATRIX_KEYS);
    if (look_key && matrix_key)
        return vci_set_error(
            error, VC_ERROR_CAMERA,
            "\"%s\" does not go with \"%s\": a camera has either an eye and a target, "
            "or a view and a projection",
            look_key, matrix_key);
    const char *const *keys = matrix_key ? MATRIX_KEYS : LOOK_AT_KEYS;
    for (int i = 0; i < 2; i++)
        if (!vci_json_find_member(object, keys[i]))
            return vci_set_error(error, VC_ERROR_CAMERA, "\"%s\" is missing", keys[i]);
    for (const char *const *key = LOOK_AT_KEYS; *key;
         key++) { // In vc_look, 0 would mean the default.
        json_t *value = vci_json_find_member(object, *key);
        if (json_is_number(value) && json_number_value(value) <= 0)
            return vci_set_error(error, VC_ERROR_CAMERA, "\"%s\" is %g, and must be above 0", *key,
                                 json_number_value(value));
    }
    return VC_OK;
}

static vc_status complete_line(const json_reader *reader, json_t *object, void *item) {
    vc_camera_line *line = item;
    RETURN_IF_ERROR(validate_camera_keys(object, reader->error));
    const double *up = line->look.up;
    if (up[0] == 0 && up[1] == 0 && up[2] == 0)
        return vci_set_error(reader->error, VC_ERROR_CAMERA, "\"up\" has no direction");
    if (!line->layers && vci_json_find_member(object, "layers"))
        return vci_set_error(reader->error, VC_ERROR_CAMERA,
                             "\"layers\" is 0, but needs at least one bit");
    line->look.from = line->camera.from;
    RETURN_IF_ERROR(line->camera.view
                        ? vc_observer_camera(&line->observer, &line->camera, reader->error)
                        : vc_observer_look(&line->observer, &line->look, reader->error));
    line->observer.layers = line->layers;
    return VC_OK;
}

static bool remove_unused_camera_keys(const void *item, json_t *object) {
    const vc_camera_line *line = item;
    for (const char *const *key = line->camera.view ? LOOK_AT_KEYS : MATRIX_KEYS; *key; key++)
        json_object_del(object, *key);
    return true;
}

static const char *const DEPTH_NAMES[] = {"-1..1", "0..1", "1..0", nullptr};
static const data_field LINE_FIELDS[] = {
    {"eye", FIELD_DOUBLE, INLINE_ARRAY(vc_camera_line, look.eye, 3),
     .presence = KEY_ALWAYS_WRITTEN},
    {"target", FIELD_DOUBLE, INLINE_ARRAY(vc_camera_line, look.target, 3),
     .presence = KEY_ALWAYS_WRITTEN},
    {"up", FIELD_DOUBLE, INLINE_ARRAY(vc_camera_line, look.up, 3), .presence = KEY_ALWAYS_WRITTEN},
    {"fovy", FIELD_DOUBLE, MEMBER(vc_camera_line, look.fovy)},
    {"aspect", FIELD_DOUBLE, MEMBER(vc_camera_line, look.aspect)},
    {"near", FIELD_DOUBLE, MEMBER(vc_camera_line, look.z_near)},
    {"far", FIELD_DOUBLE, MEMBER(vc_camera_line, look.z_far)},
    {"view", FIELD_FLOAT, FIXED_POINTER(vc_camera_line, camera.view, 16)},
    {"projection", FIELD_FLOAT, FIXED_POINTER(vc_camera_line, camera.projection, 16)},
    {"depth", FIELD_ENUM, MEMBER(vc_camera_line, camera.depth), .choices = DEPTH_NAMES},
    {"from", FIELD_FLOAT, FIXED_POINTER(vc_camera_line, camera.from, 3)},
    {"layers", FIELD_UINT32, MEMBER(vc_camera_line, layers)},
    {"closed", FIELD_STRING, COUNTED_ARRAY(vc_camera_line, closed, closed_count, 1)},
    {"move", FIELD_STRUCT, COUNTED_ARRAY(vc_camera_line, moves, move_count, 1),
     .schema = &MOVE_SCHEMA, .json_hooks = &MOVE_HOOKS},
    {}};
static const data_schema LINE_SCHEMA = {"camera", sizeof(vc_camera_line), LINE_FIELDS};
static const json_hooks LINE_HOOKS = {complete_line, remove_unused_camera_keys};

// A byte order mark and the DOS end-of-file character count as blank.
static bool is_blank(const char *text, size_t size) {
    size_t offset = vci_get_utf8_bom_size(text, size);
    while (offset < size && text[offset] && strchr(" \t\r\n\x1A", text[offset])) offset++;
    return offset == size;
}

vc_status vc_camera_line_parse(const char *text, size_t size, vc_axis up,
                               const vc_allocator *allocator, vc_camera_line **line,
                               vc_error *error) {
    REQUIRE_NON_NULL(error, text, line);
    if ((unsigned)up > VC_AXIS_Z)
        return vci_set_error(error, VC_ERROR_ARGUMENT, "up is %d, which is not a vc_axis", (int)up);
    if (size > VC_MAX_LINE_BYTES)
        return vci_set_error(error, VC_ERROR_LIMIT, "the line is longer than the limit of %u MiB",
                             VC_MAX_LINE_BYTES >> 20);
    *line = nullptr;
    if (is_blank(text, size)) return VC_OK;
    while (text[size - 1] == '\n' || text[size - 1] == '\r') size--;
    json_t *object = nullptr;
    RETURN_IF_ERROR(vci_json_parse(text, size, true, &object, error));
    owned_line *owned = vci_allocate(allocator, 1, sizeof *owned);
    vc_status status = owned ? VC_OK : vci_set_memory_error(error);
    if (owned) {
        if (allocator) owned->arena.allocator = *allocator;
        owned->line.look.up[(up ? up : VC_AXIS_Y) - VC_AXIS_X] = 1;
        status = vci_json_read_struct(&(json_reader){&owned->arena, error}, &LINE_SCHEMA,
                                      &LINE_HOOKS, object, owned);
        if (status == VC_OK) *line = &owned->line;
        else vc_camera_line_destroy(&owned->line);
    }
    json_decref(object);
    return status;
}

void vc_camera_line_destroy(vc_camera_line *line) {
    if (!line) return;
    owned_line *owned = (owned_line *)line;
    vc_allocator allocator = owned->arena.allocator;
    vci_arena_free(&owned->arena);
    vci_free(&allocator, owned);
}

vc_status vc_camera_line_write(const vc_camera_line *line, FILE *file, vc_error *error) {
    REQUIRE_NON_NULL(error, line, file);
    vc_camera_line copy = *line;
    double *up = copy.look.up;
    if (!copy.camera.view) copy.camera.from = copy.look.from;
    if (up[0] == 0 && up[1] == 0 && up[2] == 0)
        up[1] = 1; // In a file, the default would be the level's up axis.
    if (isinf(copy.look.z_far)) copy.look.z_far = 0;
    int digits = copy.camera.view ? FLOAT_ROUND_TRIP_DIGITS : DOUBLE_ROUND_TRIP_DIGITS;
    RETURN_IF_ERROR(vci_json_print(vci_json_write_struct(&LINE_SCHEMA, &LINE_HOOKS, &copy), digits,
                                   file, error));
    return fputc('\n', file) == EOF ? vci_set_write_error(error) : VC_OK;
}
