// Collects a frame's statistics, and draws the panel, the text lines and the top-down map.
#include "demo/app/panel.h"

#include <inttypes.h>

constexpr int TEXT_SCALE = 2;
constexpr int ROW_HEIGHT = TEXT_SCALE * LINE_HEIGHT;

// In units of scene_stats.unit_length. The map is rasterized again when the camera's height has
// changed by less than the first since the last call, and differs from the map's by more than the
// second.
constexpr double MAX_RESTING_CLIMB = 0.05;
constexpr double MIN_FLOOR_DISTANCE = 2;

constexpr rgb_color VALUE_COLOR = {238, 241, 247};
constexpr rgb_color LABEL_COLOR = {150, 160, 180};
constexpr rgb_color ACCENT_COLOR = {245, 180, 80};

vc_status measure_frame(const view_set *views, vc_query *query, frame_stats *stats,
                        vc_error *error) {
    const vc_frame *frame = vc_view_frame(views->views[VIEW_MAIN]);
    *stats = (frame_stats){.entity_count = frame->models.count, .light_count = frame->lights.count};
    entity_mesh entity;
    for (uint32_t i = 0; i < frame->models.count; i++)
        if (get_entity_mesh(views->scene->level, frame->stage, frame->models.ids[i], &entity))
            stats->triangle_count += entity.triangle_count;
    for (int kind = 0; kind < VIEW_COUNT; kind++) {
        const vc_frame *drawn = vc_view_frame(views->views[kind]);
        if (drawn)
            vci_append_format(stats->view_names, sizeof stats->view_names, "%s%s", kind ? ", " : "",
                              drawn->name);
    }
    vc_observer observer = frame->eyes->observer;
    observer.kinds = VC_KIND_MODEL;
    for (int run = 0; run < 2; run++) // the first run warms the caches after drawing
        RETURN_IF_ERROR(vc_query_run(query, &observer, &(vc_ids){}, error));
    stats->scheme_count = vc_query_counters(query, stats->schemes);
    return VC_OK;
}

// The position of the next row of the panel. A row has a label and a value.
typedef struct row_cursor {
    rgb_image image;
    int y;
} row_cursor;

PRINTF_FORMAT(4, 5)
static void draw_row(row_cursor *cursor, const char *label, rgb_color color, const char *format,
                     ...) {
    constexpr int VALUE_X = 132;
    char text[160];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    draw_text(get_subimage(cursor->image, 0, 0, VALUE_X - 4, cursor->image.height), PANEL_MARGIN,
              cursor->y, TEXT_SCALE, color, label);
    draw_text(cursor->image, VALUE_X, cursor->y, TEXT_SCALE, VALUE_COLOR, text);
    cursor->y += ROW_HEIGHT;
}

static void draw_key_help(row_cursor *cursor, const control_state *controls) {
    static const char *const overlays[] = {"none", "portals", "Cells", "both"};
    draw_row(cursor, "WASD QZ", ACCENT_COLOR, "fly; drag to look");
    draw_row(cursor, "C, X", ACCENT_COLOR, "next, previous chain");
    draw_row(cursor, "E", ACCENT_COLOR, "nearest door");
    draw_row(cursor, "F", ACCENT_COLOR, "%s the culling camera",
             controls->is_frozen ? "free" : "freeze");
    draw_row(cursor, "O", ACCENT_COLOR, "overlay: %s", overlays[controls->overlay]);
    draw_row(cursor, "L", ACCENT_COLOR, "%s",
             controls->pass_per_light ? "one pass per light" : "several lights per pass");
    draw_row(cursor, "M, H, P", ACCENT_COLOR, "map, panel, screenshot");
}

rgb_image draw_panel(const demo_scene *scene, const control_state *controls,
                     const frame_stats *stats) {
    row_cursor cursor = {create_image(PANEL_WIDTH, 32 * ROW_HEIGHT, MAP_BACKGROUND_COLOR),
                         PANEL_MARGIN};
    draw_text(cursor.image, PANEL_MARGIN, cursor.y, 2 * TEXT_SCALE, VALUE_COLOR, "viscell");
    draw_text(cursor.image, PANEL_MARGIN, cursor.y + 2 * ROW_HEIGHT + 4, TEXT_SCALE, ACCENT_COLOR,
              controls->chain);
    cursor.y += LOGO_SIZE - PANEL_MARGIN;
    draw_row(&cursor, "entities", LABEL_COLOR, "%u of %u", stats->entity_count,
             scene->level->entity_count);
    draw_row(&cursor, "triangles", LABEL_COLOR, "%" PRIu64, stats->triangle_count);
    for (const vc_counters *counter = stats->schemes;
         counter < stats->schemes + stats->scheme_count; counter++)
        draw_row(&cursor, counter->scheme, LABEL_COLOR, "%.1f us, keeps %u",
                 (double)counter->nanoseconds / 1000, counter->kept);
    draw_row(&cursor, "lights", LABEL_COLOR, "%u", stats->light_count);
    draw_row(&cursor, "Views", LABEL_COLOR, "%s", stats->view_names);
    if (controls->group_count)
        draw_row(&cursor, "groups", LABEL_COLOR, "%u of %u loaded", controls->loaded_group_count,
                 controls->group_count);
    if (stats->frames_per_second > 0)
        draw_row(&cursor, "frames", LABEL_COLOR, "%.0f per second", stats->frames_per_second);
    cursor.y += ROW_HEIGHT / 2;
    draw_key_help(&cursor, controls);
    cursor.image.height = cursor.y + PANEL_MARGIN / 2;
    return cursor.image;
}

// Returns how many bytes of `text` fit in `width` pixels, ending at a space if there is one.
static int get_wrapped_length(const char *text, int width) {
    int length = 0, last_space = 0;
    for (; text[length]; length++) {
        if (text[length] == ' ') last_space = length + 1;
        width -= TEXT_SCALE * measure_text_width(text + length, 1);
        if (width < 0 && length) return last_space ? last_space : length;
    }
    return length;
}

rgb_image draw_text_lines(const char *const *texts, int count, int width) {
    constexpr int MAX_ROW_COUNT = 6;
    rgb_image image =
        create_image(width, MAX_ROW_COUNT * ROW_HEIGHT + PANEL_MARGIN, MAP_BACKGROUND_COLOR);
    int row_count = 0, right = 0;
    for (int i = 0; i < count; i++)
        for (const char *remaining = texts[i]; *remaining && row_count < MAX_ROW_COUNT;
             row_count++) {
            int length = get_wrapped_length(remaining, width - 2 * PANEL_MARGIN);
            char *line = format_string("%.*s", length, remaining);
            int end = draw_text(image, PANEL_MARGIN, row_count * ROW_HEIGHT + 10, TEXT_SCALE,
                                i ? VALUE_COLOR : ACCENT_COLOR, line);
            right = end > right ? end : right;
            free(line);
            remaining += length;
        }
    return get_subimage(image, 0, 0, right + PANEL_MARGIN,
                        row_count ? row_count * ROW_HEIGHT + PANEL_MARGIN : 0);
}

rgb_image draw_map(top_down_map *map, double *last_eye_height, const demo_scene *scene,
                   const vc_frame *frame) {
    const vc_observer *observer = &frame->eyes->observer;
    double height = observer->eye[scene->stats.axes.up];
    bool is_height_steady =
        fabs(height - *last_eye_height) < MAX_RESTING_CLIMB * scene->stats.unit_length;
    *last_eye_height = height;
    if (!map->ids || (is_height_steady && fabs(map->cut_height - height) >
                                              MIN_FLOOR_DISTANCE * scene->stats.unit_length)) {
        vc_box bounds = get_top_down_bounds(&scene->stats);
        release_top_down_map(map);
        *map = rasterize_top_down_map(&scene->stats, &bounds, height, MAP_SIZE);
    }
    uint8_t *outcomes = allocate_zeroed(scene->level->entity_count, sizeof *outcomes);
    for (uint32_t i = 0; i < frame->models.count; i++)
        outcomes[frame->models.ids[i]] = OUTCOME_KEPT;
    rgb_image image = create_image(map->width, map->height, MAP_BACKGROUND_COLOR);
    draw_top_down_map(map, outcomes, observer, image);
    free(outcomes);
    return image;
}
