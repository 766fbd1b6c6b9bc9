// Draws a comparison as an image: a top-down map for each chain, at the first camera.
#include "tools/cli/compare/comparison.h"

// Sizes are in pixels.
constexpr int MAP_SIZE = 560;
constexpr int TITLE_SCALE = 2;
constexpr int MARGIN = 12;
constexpr int CAPTION_HEIGHT = TITLE_SCALE * LINE_HEIGHT + LINE_HEIGHT + 4;

constexpr rgb_color TITLE_COLOR = {235, 238, 245};
constexpr rgb_color TEXT_COLOR = {150, 158, 175};

static void draw_caption(rgb_image panel, const chain_result *result, uint32_t entity_count) {
    uint32_t counts[OUTCOME_COUNT] = {};
    for (uint32_t id = 0; id < entity_count; id++) counts[result->outcomes[id]]++;
    draw_text(panel, 0, 0, TITLE_SCALE, TITLE_COLOR, result->chain);
    char text[96] = "";
    vci_append_format(text, sizeof text, "keeps %u of %u entities",
                      counts[OUTCOME_KEPT] + counts[OUTCOME_SEEN], entity_count);
    if (HAS_RAY_CASTER) vci_append_format(text, sizeof text, ", misses %u", counts[OUTCOME_MISSED]);
    draw_text(panel, 0, TITLE_SCALE * LINE_HEIGHT, 1, TEXT_COLOR, text);
}

static void draw_legend(rgb_image image) {
    static const char *const names[OUTCOME_COUNT] = {"culled", "kept", "kept and seen", "missed"};
    for (int i = 0, x = 0; i < (HAS_RAY_CASTER ? OUTCOME_COUNT : OUTCOME_SEEN); i++) {
        fill_image(get_subimage(image, x, 0, MARGIN, MARGIN), OUTCOME_COLORS[i]);
        x = draw_text(image, x + MARGIN + 4, 2, 1, TEXT_COLOR, names[i]) + 2 * MARGIN;
    }
}

static top_down_map rasterize_first_camera_map(const chain_comparison *comparison) {
    camera_replayer replayer = open_replayer(comparison->level, comparison->path, "");
    apply_camera(&replayer, comparison->cameras.items);
    scene_stats stats = compute_scene_stats(comparison->level, replayer.stage);
    vc_box bounds = get_top_down_bounds(&stats);
    top_down_map map = rasterize_top_down_map(
        &stats, &bounds, comparison->cameras.items->line->observer.from[stats.axes.up], MAP_SIZE);
    release_scene_stats(&stats);
    close_replayer(&replayer);
    return map;
}

void write_map_image(const chain_comparison *comparison, const char *path) {
    top_down_map map = rasterize_first_camera_map(comparison);
    int count = (int)comparison->results.count, column_count = 1;
    int panel_width = (map.width > MAP_SIZE * 3 / 5 ? map.width : MAP_SIZE * 3 / 5) + MARGIN;
    int panel_height = CAPTION_HEIGHT + map.height + MARGIN;
    while (column_count < count && column_count * column_count * panel_width < count * panel_height)
        column_count++;
    int row_count = (count + column_count - 1) / column_count;
    rgb_image image = create_image(column_count * panel_width + MARGIN,
                                   row_count * panel_height + 3 * MARGIN, MAP_BACKGROUND_COLOR);
    for (int i = 0; i < count; i++) {
        const chain_result *result = &comparison->results.items[i];
        rgb_image panel = get_subimage(image, MARGIN + i % column_count * panel_width,
                                       MARGIN + i / column_count * panel_height,
                                       panel_width - MARGIN, panel_height);
        draw_caption(panel, result, comparison->level->entity_count);
        draw_top_down_map(&map, result->outcomes, &comparison->cameras.items->line->observer,
                          get_subimage(panel, 0, CAPTION_HEIGHT, map.width, map.height));
    }
    draw_legend(get_subimage(image, MARGIN, image.height - 2 * MARGIN, image.width, 2 * MARGIN));
    save_png(image, path);
    free(image.pixels);
    release_top_down_map(&map);
}
