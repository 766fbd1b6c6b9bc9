// Composes the window from the player's View and the insets over it, and finds the entity under the
// pointer.
#include "demo/render/frame_renderer.h"
#include "tools/common/segment.h"

typedef struct screen_rect {
    int x, y, width, height; // from the top left corner
} screen_rect;

// Below a scale of 0.5 the letters lose strokes, so a small window keeps that scale for as long as
// the insets fit.
static double get_ui_scale(const control_state *controls) {
    double fitting_scale = fmin(controls->height / 600.0, controls->width / 1200.0);
    return fmax(fmin(controls->height / 1080.0, controls->width / 1440.0),
                fmin(fitting_scale, 0.5));
}

// Each inset is placed in a corner of the window. A disabled one has a height of 0.
static screen_rect get_inset_rect(const frame_renderer *self, int inset_index) {
    const control_state *controls = &self->controls;
    const inset_texture *inset = &self->insets[inset_index];
    double ui_scale = get_ui_scale(controls);
    int gap = (int)(PANEL_MARGIN * ui_scale);
    if (inset_index == INSET_DEPTH && inset->width) ui_scale *= (double)MAP_SIZE / inset->width;
    screen_rect rect = {gap, gap, (int)(inset->width * ui_scale), (int)(inset->height * ui_scale)};
    if (inset_index == INSET_MAP || inset_index == INSET_DEPTH)
        rect.x = controls->width - gap - rect.width;
    if (inset_index == INSET_MAP || inset_index == INSET_TEXT)
        rect.y = controls->height - gap - rect.height;
    return rect;
}

static void draw_quad(const frame_renderer *self, screen_rect rect) {
    glViewport(rect.x, self->controls.height - rect.y - rect.height, rect.width, rect.height);
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
}

static void draw_view_target(frame_renderer *self, const view_target *source, screen_rect rect) {
    GLuint program = use_shader(&self->backend.shaders, SHADER_VIEW);
    bind_texture_uniform(program, "image", 0, GL_TEXTURE_2D, source->target.color);
    bind_texture_uniform(program, "depths", 1, GL_TEXTURE_2D, source->target.depth);
    set_int_uniform(program, "is_linear", !source->scene->has_lightmaps);
    set_int_uniform(program, "uses_alpha", source == &self->logo_target);
    draw_quad(self, rect);
}

void frame_renderer_present(frame_renderer *self) {
    glDisable(GL_DEPTH_TEST);
    glDisable(GL_CULL_FACE);
    glEnable(GL_BLEND);
    glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
    glBindVertexArray(self->empty_vertex_array);
    draw_view_target(self, &self->view_targets[VIEW_MAIN],
                     (screen_rect){0, 0, self->controls.width, self->controls.height});
    for (int i = 0; i < INSET_COUNT; i++) {
        if (!self->insets[i].height) continue;
        GLuint program = use_shader(&self->backend.shaders, SHADER_PANEL);
        rgb_color background = MAP_BACKGROUND_COLOR;
        set_vector_uniform(
            program, "background_color",
            glms_vec3_divs((vec3s){{background.red, background.green, background.blue}}, 255));
        bind_texture_uniform(program, "image", 0, GL_TEXTURE_2D, self->insets[i].texture);
        draw_quad(self, get_inset_rect(self, i));
    }
    if (!self->insets[INSET_PANEL].height) return;
    screen_rect panel = get_inset_rect(self, INSET_PANEL);
    int size = (int)(LOGO_SIZE * get_ui_scale(&self->controls));
    draw_view_target(self, &self->logo_target,
                     (screen_rect){panel.x + panel.width - size, panel.y, size, size});
}

static void upload_inset(inset_texture *inset, rgb_image source) {
    inset->width = source.width;
    inset->height = source.width ? source.height : 0;
    if (!inset->height) return;
    glBindTexture(GL_TEXTURE_2D, inset->texture);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, source.stride);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGB8, source.width, source.height, 0, GL_RGB,
                 GL_UNSIGNED_BYTE, source.pixels);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, 0);
}

static void upload_and_free_image(inset_texture *inset, rgb_image source) {
    upload_inset(inset, source);
    free(source.pixels);
}

// A culled entity has no pixels, so this finds it by its bounds.
static uint32_t find_box_under_pointer(const frame_renderer *self, const vc_frame *frame) {
    const control_state *controls = &self->controls;
    const scene_stats *stats = &self->scene->stats;
    vec3s pixel = {
        {(float)controls->pointer_x, (float)(controls->height - controls->pointer_y), 0.9F}};
    vec3s point = glms_unproject(pixel, get_view_projection(frame, 0),
                                 (vec4s){{0, 0, (float)controls->width, (float)controls->height}});
    ray_segment ray = {controls->player.eye,
                       dvec3_sub(dvec3_load_floats(point.raw), controls->player.eye), 0, INFINITY};
    uint32_t nearest_id = VC_NONE;
    for (uint32_t i = 0; i < stats->entity_count; i++) {
        ray_segment inside = ray;
        if (!clip_segment_to_box(&inside, &stats->boxes[i]) || inside.from == 0) continue;
        ray.to = inside.from;
        nearest_id = stats->ids[i];
    }
    return nearest_id;
}

// Returns the id, plus one, that the previous call requested, since reading this frame's pixel
// would stall. In single-frame mode it waits instead.
static GLuint read_pixel_id(const frame_renderer *self, int x, int y) {
    GLuint id_plus_one;
    glBindFramebuffer(GL_READ_FRAMEBUFFER, self->view_targets[VIEW_MAIN].target.id_framebuffer);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, self->pointer_buffer);
    if (!self->is_single_frame)
        glGetBufferSubData(GL_PIXEL_PACK_BUFFER, 0, sizeof id_plus_one, &id_plus_one);
    glReadPixels(x, y, 1, 1, GL_RED_INTEGER, GL_UNSIGNED_INT, nullptr);
    if (self->is_single_frame)
        glGetBufferSubData(GL_PIXEL_PACK_BUFFER, 0, sizeof id_plus_one, &id_plus_one);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
    return id_plus_one;
}

static uint32_t find_entity_under_pointer(const frame_renderer *self, const vc_frame *frame) {
    const control_state *controls = &self->controls;
    int x = controls->pointer_x, y = controls->pointer_y;
    if (x < 0 || y < 0 || x >= controls->width || y >= controls->height) return VC_NONE;
    screen_rect map = get_inset_rect(self, INSET_MAP);
    if (x >= map.x && x < map.x + map.width && y >= map.y && y < map.y + map.height)
        return self->map.ids[(y - map.y) * self->map.height / map.height * self->map.width +
                             (x - map.x) * self->map.width / map.width];
    GLuint id_plus_one = read_pixel_id(self, self->samples_per_axis * x,
                                       self->samples_per_axis * (controls->height - 1 - y));
    return id_plus_one           ? id_plus_one - 1
           : controls->is_frozen ? find_box_under_pointer(self, frame)
                                 : VC_NONE;
}

vc_status frame_renderer_update_insets(frame_renderer *self, double frames_per_second,
                                       vc_error *error) {
    const vc_frame *frame = vc_view_frame(self->views.views[VIEW_MAIN]);
    const control_state *controls = &self->controls;
    upload_inset(&self->insets[INSET_DEPTH], self->overlay.depth_image);
    upload_and_free_image(&self->insets[INSET_MAP],
                          controls->show_map
                              ? draw_map(&self->map, &self->last_eye_height, self->scene, frame)
                              : (rgb_image){});
    self->hovered_id = VC_NONE;
    self->insets[INSET_PANEL].height = self->insets[INSET_TEXT].height = 0;
    if (!controls->show_panel) return VC_OK;

    frame_stats stats;
    RETURN_IF_ERROR(measure_frame(&self->views, self->query, &stats, error));
    stats.frames_per_second = frames_per_second;
    upload_and_free_image(&self->insets[INSET_PANEL], draw_panel(self->scene, controls, &stats));

    vc_explanation explanation;
    char *hovered_text = self->hovered_text;
    entity_name_buffer buffer;
    *hovered_text = 0;
    if ((self->hovered_id = find_entity_under_pointer(self, frame)) != VC_NONE) {
        RETURN_IF_ERROR(vc_query_explain(self->query, &frame->eyes->observer, self->hovered_id,
                                         &explanation, error));
        vci_append_format(hovered_text, sizeof self->hovered_text, "%s: %s",
                          get_entity_name(self->scene->level, self->hovered_id, buffer),
                          explanation.text);
    }
    int width = (int)(controls->width / get_ui_scale(controls)) - MAP_SIZE - 3 * PANEL_MARGIN;
    upload_and_free_image(
        &self->insets[INSET_TEXT],
        draw_text_lines((const char *[]){controls->message, hovered_text}, 2, width));
    return VC_OK;
}
