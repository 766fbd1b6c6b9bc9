// Draws into RGB images with stb_easy_font, and encodes them with stb_image_write.
#include "tools/common/rgb_image.h"

#include "common/base/invariant.h"
#include "tools/common/output.h"
#include "tools/common/program.h"

#include <stb_easy_font.h>
#include <stb_image_write.h>
#include <string.h>

rgb_image create_image(int width, int height, rgb_color color) {
    rgb_image image = {allocate_zeroed((size_t)width * (size_t)height, sizeof(rgb_color)), width,
                       height, width};
    fill_image(image, color);
    return image;
}

static int clamp_int(int value, int min, int max) {
    return value < min ? min : value > max ? max : value;
}

rgb_image get_subimage(rgb_image image, int x, int y, int width, int height) {
    int left = clamp_int(x, 0, image.width), top = clamp_int(y, 0, image.height);
    rgb_image subimage = {image.pixels, clamp_int(x + width, left, image.width) - left,
                          clamp_int(y + height, top, image.height) - top, image.stride};
    ASSERT_INVARIANT(subimage.width <= subimage.stride && top + subimage.height <= image.height);
    if (subimage.width && subimage.height) subimage.pixels += top * image.stride + left;
    return subimage;
}

void fill_image(rgb_image image, rgb_color color) {
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++) image.pixels[y * image.stride + x] = color;
}

static char to_printable(char character) {
    return character >= ' ' && character <= '~' ? character : '?';
}

int measure_text_width(const char *text, int length) {
    int width = 0;
    for (int i = 0; i < length; i++)
        width += stb_easy_font_width((char[]){to_printable(text[i]), 0});
    return width;
}

int draw_text(rgb_image image, int x, int y, int text_scale, rgb_color color, const char *text) {
    // The header defines these static functions, which would otherwise be reported as unused.
    (void)stb_easy_font_spacing, (void)stb_easy_font_height;
    for (; *text && x < image.width; x += text_scale * measure_text_width(text++, 1)) {
        struct {
            float x, y, z;
            uint8_t color[4];
        } quads[32][4];
        int quad_count = stb_easy_font_print(0, 0, (char[]){to_printable(*text), 0}, nullptr, quads,
                                             sizeof quads);
        for (int i = 0; i < quad_count; i++) {
            int left = (int)quads[i][0].x, top = (int)quads[i][0].y;
            int right = (int)quads[i][2].x, bottom = (int)quads[i][2].y;
            fill_image(get_subimage(image, x + text_scale * left, y + text_scale * top,
                                    text_scale * (right - left), text_scale * (bottom - top)),
                       color);
        }
    }
    return x;
}

static void write_bytes(void *file, void *bytes, int size) { fwrite(bytes, 1, (size_t)size, file); }

void save_png(rgb_image image, const char *path) {
    output_file output;
    open_output(&output);
    if (!stbi_write_png_to_func(write_bytes, output.stream, image.width, image.height, 3,
                                image.pixels, image.stride * (int)sizeof(rgb_color)))
        exit_with_error("out of memory");
    commit_output(&output, path);
}
