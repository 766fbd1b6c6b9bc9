// RGB images in memory: filled rectangles, text, and PNG output.
#ifndef TOOLS_COMMON_RGB_IMAGE_H
#define TOOLS_COMMON_RGB_IMAGE_H

#include <stdint.h>

typedef struct rgb_color {
    uint8_t red, green, blue;
} rgb_color;

// The top row is first. `stride` is in pixels.
typedef struct rgb_image {
    rgb_color *pixels;
    int width, height, stride;
} rgb_image;

// Returns an image filled with `color`. Free its pixels with free().
rgb_image create_image(int width, int height, rgb_color color);
// Returns a rectangle of `image`, clipped to its size, that shares its pixels.
rgb_image get_subimage(rgb_image image, int x, int y, int width, int height);
void fill_image(rgb_image image, rgb_color color);

// The height of a line of text in pixels, at a scale of 1.
constexpr int LINE_HEIGHT = 12;

// Draws one line of text with its top left corner at (x, y), and returns the x at which it ends.
// Bytes outside printable ASCII are drawn as '?'.
int draw_text(rgb_image image, int x, int y, int text_scale, rgb_color color, const char *text);
// Returns the width in pixels of the first `length` bytes of `text`, at a scale of 1.
int measure_text_width(const char *text, int length);

// Exits with EXIT_BAD_INPUT if the file cannot be written.
void save_png(rgb_image image, const char *path);

#endif
