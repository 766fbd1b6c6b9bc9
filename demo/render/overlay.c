// Collects the outlines from vc_query_draw into a line list, and draws it.
#include "demo/render/overlay.h"

#include "common/geometry/aabb.h"

#include <stddef.h>

typedef struct line_style {
    int overlay; // the OVERLAY_ bit that enables it; 0 if it is always drawn
    uint8_t color[4];
} line_style;

static const line_style line_styles[] = {
    [VC_INK_CELL_INVISIBLE] = {OVERLAY_CELLS, {200, 20, 30, 60}},
    [VC_INK_CELL_PARTLY] = {OVERLAY_CELLS, {255, 190, 10, 230}},
    [VC_INK_CELL_FULLY] = {OVERLAY_CELLS, {20, 255, 60, 230}},
    [VC_INK_VOLUME] = {0, {255, 255, 255, 200}},
    [VC_INK_PORTAL_PASSED] = {OVERLAY_PORTALS, {0, 255, 90, 255}},
    [VC_INK_PORTAL_UNSEEN] = {OVERLAY_PORTALS, {60, 80, 140, 70}},
    [VC_INK_PORTAL_CLOSED] = {OVERLAY_PORTALS, {255, 15, 15, 190}},
    [VC_INK_FRUSTUM] = {OVERLAY_PORTALS, {0, 170, 255, 220}},
    [VC_INK_OCCLUDER] = {OVERLAY_PORTALS, {150, 30, 255, 90}},
};

static const uint8_t PATH_COLOR[4] = {255, 0, 200, 255}, BOX_COLOR[4] = {255, 255, 0, 255};

static void add_line(debug_overlay *overlay, const float *from, const float *to,
                     const uint8_t color[4]) {
    for (int i = 0; i < 2; i++) {
        line_vertex vertex;
        memcpy(vertex.position, i ? to : from, sizeof vertex.position);
        memcpy(vertex.color, color, sizeof vertex.color);
        PUSH_OR_EXIT(overlay->vertices, vertex);
    }
}

static void add_line_loop(debug_overlay *overlay, const float *points, size_t count,
                          const uint8_t color[4]) {
    for (size_t i = count == 2; i < count; i++)
        add_line(overlay, points + 3 * i, points + 3 * ((i + 1) % count), color);
}

static void add_scheme_outline(void *user, vc_ink ink, const float *points, uint32_t count) {
    debug_overlay *overlay = user;
    if ((size_t)ink < countof(line_styles) &&
        !(line_styles[ink].overlay & ~overlay->enabled_overlays))
        add_line_loop(overlay, points, count, line_styles[ink].color);
}

static void store_scheme_image(void *user, const float *pixels, uint32_t width, uint32_t height) {
    debug_overlay *overlay = user;
    free(overlay->depth_image.pixels);
    overlay->depth_image = create_image((int)width, (int)height, (rgb_color){});
    for (uint32_t y = 0; y < height; y++)
        for (uint32_t x = 0; x < width; x++) {
            float proximity = glm_clamp_zo(pixels[(height - 1 - y) * width + x]);
            overlay->depth_image.pixels[y * width + x] =
                (rgb_color){(uint8_t)(255 * proximity * proximity), (uint8_t)(255 * proximity),
                            (uint8_t)(255 * sqrtf(proximity))};
        }
}

vc_status overlay_collect(debug_overlay *overlay, const vc_stage *stage, vc_query *query,
                          const vc_observer *observer, const control_state *controls,
                          vc_error *error) {
    overlay->vertices.count = 0;
    overlay->enabled_overlays = controls->overlay;
    overlay->depth_image.width = 0;
    if (!controls->overlay && !controls->is_frozen) return VC_OK;
    vc_canvas canvas = {add_scheme_outline, store_scheme_image, overlay};
    for (uint32_t i = 0; i < vc_scheme_count(stage); i++)
        RETURN_IF_ERROR(vc_query_draw(query, observer, i, &canvas, error));
    return VC_OK;
}

void overlay_add_path(debug_overlay *overlay, const float *points, uint32_t count) {
    for (size_t i = 1; i < count; i++)
        add_line(overlay, points + 3 * (i - 1), points + 3 * i, PATH_COLOR);
}

static void add_box_outline(void *user, vc_ink, const float *points, uint32_t count) {
    add_line_loop(user, points, count, BOX_COLOR);
}

void overlay_add_box(debug_overlay *overlay, const vc_box *box) {
    vci_draw_aabb(box, VC_INK_VOLUME, &(vc_canvas){.outline = add_box_outline, .user = overlay});
}

void overlay_draw(debug_overlay *overlay, shader_cache *shaders, mat4s view_projection,
                  int thickness) {
    if (!overlay->vertices.count) return;
    if (!overlay->vertex_array) {
        glGenVertexArrays(1, &overlay->vertex_array);
        glGenBuffers(1, &overlay->buffer);
    }
    glBindVertexArray(overlay->vertex_array);
    glBindBuffer(GL_ARRAY_BUFFER, overlay->buffer);
    glBufferData(GL_ARRAY_BUFFER, (GLsizeiptr)(overlay->vertices.count * sizeof(line_vertex)),
                 overlay->vertices.items, GL_STREAM_DRAW);
    glVertexAttribPointer(0, 3, GL_FLOAT, GL_FALSE, VERTEX_FIELD(line_vertex, position));
    glVertexAttribPointer(1, 4, GL_UNSIGNED_BYTE, GL_TRUE, VERTEX_FIELD(line_vertex, color));
    glEnableVertexAttribArray(0);
    glEnableVertexAttribArray(1);
    GLuint program = use_shader(shaders, SHADER_LINES);
    set_matrix_uniform(program, "view_projection", view_projection);
    glLineWidth((float)thickness);
    glEnable(GL_DEPTH_TEST);
    glDepthMask(GL_FALSE);
    glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
    for (int hidden = 0; hidden < 2; hidden++) {
        set_int_uniform(program, "is_hidden", hidden);
        glDepthFunc(hidden ? GL_GREATER : GL_LEQUAL);
        glDrawArrays(GL_LINES, 0, (GLsizei)overlay->vertices.count);
    }
}

void overlay_release(debug_overlay *overlay) {
    glDeleteVertexArrays(1, &overlay->vertex_array);
    glDeleteBuffers(1, &overlay->buffer);
    ARRAY_FREE(&default_allocator, overlay->vertices);
    free(overlay->depth_image.pixels);
}
