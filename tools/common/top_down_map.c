// Rasterizes a level's triangles from above into an id buffer, and colors that buffer.
#include "tools/common/top_down_map.h"

#include "common/geometry/aabb.h"
#include "tools/common/program.h"
#include "tools/common/segment.h"

const rgb_color OUTCOME_COLORS[OUTCOME_COUNT] = {
    {78, 88, 110}, {232, 160, 56}, {92, 200, 130}, {255, 40, 70}};
const rgb_color MAP_BACKGROUND_COLOR = {18, 21, 28};
constexpr rgb_color OBSERVER_COLOR = {255, 255, 255};

// A triangle is a wall, and is drawn as a line, if the up component of its unit normal is smaller
// than this in magnitude.
constexpr double MAX_WALL_NORMAL_UP = 0.2;

static int compare_floats(const void *a, const void *b) {
    float x = *(const float *)a, y = *(const float *)b;
    return (x > y) - (x < y);
}

vc_box get_top_down_bounds(const scene_stats *stats) {
    constexpr int MAX_SAMPLE_COUNT = 4096;
    // The outermost 1/N of the entities on each side are outliers.
    constexpr int OUTLIER_DIVISOR = 400;
    vc_box bounds = stats->bounds;
    for (int k = 0; k < 3 && stats->entity_count; k++) {
        float minima[MAX_SAMPLE_COUNT], maxima[MAX_SAMPLE_COUNT];
        uint32_t count = 0;
        for (uint32_t i = 0; i < stats->entity_count;
             i += stats->entity_count / MAX_SAMPLE_COUNT + 1) {
            minima[count] = stats->boxes[i].min[k];
            maxima[count++] = stats->boxes[i].max[k];
        }
        qsort(minima, count, sizeof *minima, compare_floats);
        qsort(maxima, count, sizeof *maxima, compare_floats);
        float low = minima[count / OUTLIER_DIVISOR],
              high = maxima[count - 1 - count / OUTLIER_DIVISOR];
        float margin = high / 16 - low / 16;
        bounds.min[k] = max_float(bounds.min[k], low - margin);
        bounds.max[k] = min_float(bounds.max[k], high + margin);
    }
    return bounds;
}

// Returns x and y in pixels, and the point's height as z.
static dvec3 project_to_map(const top_down_map *map, dvec3 point) {
    dvec3 offset = dvec3_scale(dvec3_sub(point, map->origin), map->pixels_per_unit);
    return (dvec3){dvec3_dot(offset, map->right), dvec3_dot(offset, map->down),
                   dvec3_dot(point, map->up)};
}

// Writes a pixel if it passes the depth test. Surfaces below the cut have priority, the highest
// first; then surfaces above it, the lowest first.
static void write_pixel(top_down_map *map, int pixel, uint32_t id, double height, bool is_wall) {
    float depth = (float)(height <= map->cut_height ? -1 / (map->cut_height - height + FLT_MIN)
                                                    : height - map->cut_height);
    if (depth >= map->depths[pixel]) return;
    map->depths[pixel] = depth;
    map->ids[pixel] = id;
    map->is_wall[pixel] = is_wall;
}

// Visits the pixels of the part of a line that is inside the map.
typedef struct line_iterator {
    ray_segment line;
    double step;
} line_iterator;

static line_iterator make_line_iterator(const top_down_map *map, dvec3 from, dvec3 to) {
    vc_box map_bounds = {{0, 0, -FLT_MAX},
                         {(float)map->width - 0.5F, (float)map->height - 0.5F, FLT_MAX}};
    line_iterator iterator = {{from, dvec3_sub(to, from), 0, 1}, 0};
    if (!clip_segment_to_box(&iterator.line, &map_bounds)) iterator.line.from = INFINITY;
    double length = fmax(fabs(iterator.line.direction.x), fabs(iterator.line.direction.y));
    iterator.step = fmax(1 / (length + 1),
                         (iterator.line.to - iterator.line.from) / (map->width + map->height));
    return iterator;
}

static bool get_next_line_pixel(const top_down_map *map, line_iterator *iterator, int *x, int *y) {
    if (!(iterator->line.from <= iterator->line.to)) return false;
    dvec3 point =
        dvec3_add_scaled(iterator->line.origin, iterator->line.direction, iterator->line.from);
    iterator->line.from = nextafter(iterator->line.from + iterator->step, INFINITY);
    *x = (int)fmin(fmax(point.x, 0), map->width - 1);
    *y = (int)fmin(fmax(point.y, 0), map->height - 1);
    return true;
}

static void rasterize_wall(top_down_map *map, uint32_t id, const dvec3 corners[3]) {
    double low = fmin(corners[0].z, fmin(corners[1].z, corners[2].z)),
           high = fmax(corners[0].z, fmax(corners[1].z, corners[2].z));
    double height = low > map->cut_height ? low : fmin(high, map->cut_height);
    for (int i = 0, x, y; i < 2; i++)
        for (line_iterator iterator = make_line_iterator(map, corners[i], corners[i + 1]);
             get_next_line_pixel(map, &iterator, &x, &y);)
            write_pixel(map, y * map->width + x, id, height, high >= map->cut_height);
}

static int clamp_pixel(double coordinate, int limit) {
    return (int)fmin(fmax(coordinate, 0), limit);
}

static void rasterize_floor(top_down_map *map, uint32_t id, const dvec3 corners[3]) {
    int left = clamp_pixel(fmin(corners[0].x, fmin(corners[1].x, corners[2].x)), map->width);
    int right = clamp_pixel(fmax(corners[0].x, fmax(corners[1].x, corners[2].x)) + 1, map->width);
    int top = clamp_pixel(fmin(corners[0].y, fmin(corners[1].y, corners[2].y)), map->height);
    int bottom = clamp_pixel(fmax(corners[0].y, fmax(corners[1].y, corners[2].y)) + 1, map->height);
    double doubled_area =
        dvec3_cross(dvec3_sub(corners[1], corners[0]), dvec3_sub(corners[2], corners[0])).z;
    for (int y = top; y < bottom; y++)
        for (int x = left; x < right; x++) {
            dvec3 point = {x + 0.5, y + 0.5, 0};
            double weight0 =
                dvec3_cross(dvec3_sub(corners[1], point), dvec3_sub(corners[2], point)).z /
                doubled_area;
            double weight1 =
                dvec3_cross(dvec3_sub(corners[2], point), dvec3_sub(corners[0], point)).z /
                doubled_area;
            if (weight0 >= 0 && weight1 >= 0 && weight0 + weight1 <= 1)
                write_pixel(map, y * map->width + x, id,
                            corners[2].z + weight0 * (corners[0].z - corners[2].z) +
                                weight1 * (corners[1].z - corners[2].z),
                            false);
        }
}

static void rasterize_entity(top_down_map *map, uint32_t id, const entity_mesh *entity) {
    for (uint32_t triangle_index = 0; triangle_index < entity->triangle_count; triangle_index++) {
        dvec3 corners[3];
        get_world_triangle(entity, triangle_index, corners);
        dvec3 normal = dvec3_normalize(
            dvec3_cross(dvec3_sub(corners[1], corners[0]), dvec3_sub(corners[2], corners[0])));
        double normal_up = dvec3_dot(normal, map->up);
        for (int i = 0; i < 3; i++) corners[i] = project_to_map(map, corners[i]);
        if (fabs(normal_up) < MAX_WALL_NORMAL_UP) rasterize_wall(map, id, corners);
        else if (normal_up > 0 || entity->info.flags & VC_ENTITY_TWO_SIDED)
            rasterize_floor(map, id, corners);
    }
}

top_down_map rasterize_top_down_map(const scene_stats *stats, const vc_box *bounds,
                                    double cut_height, int size) {
    constexpr int BORDER_PIXELS = 4;
    axis_basis axes = stats->axes;
    bool is_rotated = aabb_half_extent(bounds, axes.north) > aabb_half_extent(bounds, axes.east);
    top_down_map map = {.right = compose_vector(axes, !is_rotated, is_rotated, 0),
                        .up = compose_vector(axes, 0, 0, 1),
                        .cut_height = cut_height};
    map.down = dvec3_cross(map.right, map.up);
    double world_width = fabs(dvec3_dot(get_box_size(bounds), map.right)),
           world_height = fabs(dvec3_dot(get_box_size(bounds), map.down));
    double pixels_per_unit = map.pixels_per_unit =
        (size - 2 * BORDER_PIXELS) / fmax(world_width, stats->unit_length);
    map.width = (int)lround(world_width * pixels_per_unit) + 2 * BORDER_PIXELS;
    map.height = (int)lround(world_height * pixels_per_unit) + 2 * BORDER_PIXELS;
    map.origin =
        dvec3_add_scaled(get_box_center(bounds), map.right, -map.width / pixels_per_unit / 2);
    map.origin = dvec3_add_scaled(map.origin, map.down, -map.height / pixels_per_unit / 2);
    size_t pixel_count = (size_t)map.width * (size_t)map.height;
    map.ids = allocate_zeroed(pixel_count, sizeof *map.ids);
    map.depths = allocate_zeroed(pixel_count, sizeof *map.depths);
    map.is_wall = allocate_zeroed(pixel_count, sizeof *map.is_wall);
    for (size_t i = 0; i < pixel_count; i++) {
        map.ids[i] = VC_NONE;
        map.depths[i] = INFINITY;
    }
    entity_mesh entity;
    for (uint32_t i = 0; i < stats->entity_count; i++)
        if (get_entity_mesh(stats->level, stats->stage, stats->ids[i], &entity))
            rasterize_entity(&map, stats->ids[i], &entity);
    return map;
}

void release_top_down_map(top_down_map *map) {
    free(map->ids);
    free(map->depths);
    free(map->is_wall);
    *map = (top_down_map){};
}

static rgb_color scale_brightness(rgb_color color, int percent) {
    uint8_t *channels[] = {&color.red, &color.green, &color.blue};
    for (int i = 0; i < 3; i++) {
        int value = *channels[i] * percent / 100;
        *channels[i] = (uint8_t)(value > 255 ? 255 : value);
    }
    return color;
}

static void draw_observer(const top_down_map *map, const vc_observer *observer, rgb_image image) {
    constexpr int DOT_RADIUS = 3;
    dvec3 eye = project_to_map(map, dvec3_load(observer->eye));
    dvec3 forward = dvec3_load(observer->forward), clip_x_row = dvec3_load(observer->screen[0]);
    int x, y;
    for (int side = -1; side <= 1; side += 2) {
        dvec3 edge =
            dvec3_add_scaled(forward, clip_x_row, side / dvec3_dot(clip_x_row, clip_x_row));
        if (observer->sight != VC_SIGHT_POINT) edge = forward;
        double line_length = (map->width + map->height) / 16.0 / map->pixels_per_unit;
        dvec3 end = project_to_map(
            map, dvec3_add_scaled(dvec3_load(observer->eye), dvec3_normalize(edge), line_length));
        for (line_iterator iterator = make_line_iterator(map, eye, end);
             get_next_line_pixel(map, &iterator, &x, &y);)
            image.pixels[y * image.stride + x] = OBSERVER_COLOR;
    }
    for (int row = -DOT_RADIUS; row <= DOT_RADIUS; row++) {
        double half_width = sqrt(DOT_RADIUS * DOT_RADIUS - row * row + 1);
        dvec3 left = {eye.x - half_width, eye.y + row, 0},
              right = {eye.x + half_width, eye.y + row, 0};
        for (line_iterator iterator = make_line_iterator(map, left, right);
             get_next_line_pixel(map, &iterator, &x, &y);)
            image.pixels[y * image.stride + x] = OBSERVER_COLOR;
    }
}

// In percent. A step is a change of both entity and height between two pixels.
constexpr int WALL_BRIGHTNESS = 115;
constexpr int STEP_BRIGHTNESS = 95;
constexpr int FLOOR_BRIGHTNESS = 48;

void draw_top_down_map(const top_down_map *map, const uint8_t *outcomes,
                       const vc_observer *observer, rgb_image image) {

    for (int y = 0; y < map->height; y++)
        for (int x = 0; x < map->width; x++) {
            int index = y * map->width + x,
                neighbor_index = x && y ? index - map->width - 1 : index;
            uint32_t id = map->ids[index];
            bool is_step =
                id != map->ids[neighbor_index] && map->depths[index] != map->depths[neighbor_index];
            int brightness = map->is_wall[index] ? WALL_BRIGHTNESS
                             : is_step           ? STEP_BRIGHTNESS
                                                 : FLOOR_BRIGHTNESS;
            image.pixels[y * image.stride + x] =
                id == VC_NONE ? MAP_BACKGROUND_COLOR
                              : scale_brightness(OUTCOME_COLORS[outcomes[id]], brightness);
        }
    draw_observer(map, observer, image);
}
