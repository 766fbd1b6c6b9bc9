// Creates the render targets of the Views, updates them for each frame, and captures screenshots.
#include "demo/render/frame_renderer.h"

#include "common/base/clock.h"

constexpr vec3s SKY_COLOR = {{0.22F, 0.42F, 0.85F}};
constexpr vec3s FROZEN_BACKGROUND_COLOR = {{0.006F, 0.008F, 0.014F}};

// The time between updates of the insets.
constexpr uint64_t INSET_UPDATE_NS = 100000000;

void frame_renderer_init(frame_renderer *self) {
    self->views = add_view_cameras(self->scene);
    init_logo(&self->logo);
    self->hovered_id = VC_NONE;
}

void frame_renderer_release(frame_renderer *self) { release_logo(&self->logo); }

static void resize_target(render_target *target, int width, int height) {
    if (target->width == width && target->height == height) return;
    release_render_target(target);
    *target = create_render_target(target->type, width, height);
}

vc_status frame_renderer_start(frame_renderer *self, vc_renderer *renderer, vc_error *error) {
    constexpr int MONITOR_WIDTH = 640;
    constexpr int MONITOR_HEIGHT = 360;
    int size_divisor = self->is_software && self->samples_per_axis == 1 ? 2 : 1,
        shadow_map_size = 4096 / size_divisor / size_divisor;
    gl_backend_start(&self->backend, shadow_map_size);
    self->meshes = create_meshes(self->scene, self->loads_all_groups);
    void *targets[VIEW_COUNT];
    for (int kind = 0; kind < VIEW_COUNT; kind++) {
        targets[kind] = &self->view_targets[kind];
        self->view_targets[kind] = (view_target){
            .target = create_render_target(
                kind == VIEW_CHROME ? GL_TEXTURE_CUBE_MAP : GL_TEXTURE_2D, 1, 1),
            .scene = self->scene,
            .meshes = self->meshes,
            .background = SKY_COLOR,
            .shadow_map_size = kind == VIEW_MAIN ? shadow_map_size : shadow_map_size / 2,
            .nested_views = kind == VIEW_MAIN ? &self->views : nullptr};
    }
    resize_target(&self->view_targets[VIEW_MONITOR].target, MONITOR_WIDTH / size_divisor,
                  MONITOR_HEIGHT / size_divisor);
    self->logo_target =
        (view_target){.target = create_render_target(GL_TEXTURE_2D, 2 * LOGO_SIZE / size_divisor,
                                                     2 * LOGO_SIZE / size_divisor),
                      .scene = &self->logo.scene,
                      .meshes = create_meshes(&self->logo.scene, true)};
    glGenVertexArrays(1, &self->empty_vertex_array);
    glGenBuffers(1, &self->pointer_buffer);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, self->pointer_buffer);
    glBufferData(GL_PIXEL_PACK_BUFFER, sizeof(GLuint), &(GLuint){}, GL_STREAM_READ);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
    for (int i = 0; i < INSET_COUNT; i++)
        self->insets[i].texture = create_texture(GL_TEXTURE_2D, GL_LINEAR);

    RETURN_IF_ERROR(create_views(&self->views, renderer, targets, error));
    self->controls.pass_per_light = true;
    vc_view_desc logo_desc = {.name = "logo",
                              .stage = self->logo.scene.stage,
                              .camera = self->logo.camera,
                              .target = &self->logo_target};
    RETURN_IF_ERROR(vc_view_create(renderer, &logo_desc, &self->logo_view, error));
    RETURN_IF_ERROR(vc_query_create(self->scene->stage, &self->query, error));
    vc_query_set_timing(self->query, true);
    return VC_OK;
}

void frame_renderer_stop(frame_renderer *self) {
    vc_query_destroy(self->query);
    glDeleteBuffers(1, &self->pointer_buffer);
    for (int kind = 0; kind < VIEW_COUNT; kind++)
        release_render_target(&self->view_targets[kind].target);
    for (int i = 0; i < INSET_COUNT; i++) glDeleteTextures(1, &self->insets[i].texture);
    release_render_target(&self->logo_target.target);
    destroy_meshes(self->logo_target.meshes);
    destroy_meshes(self->meshes);
    overlay_release(&self->overlay);
    release_top_down_map(&self->map);
    gl_backend_stop(&self->backend);
}

// Sizes a mirror's or a ball's render target and shadow map by its size on screen.
static void fit_target(frame_renderer *self, view_kind kind) {
    constexpr int MIN_TARGET_SIZE = 32;
    constexpr int MAX_TARGET_SIZE = 1024;
    if (self->views.surface_ids[kind] == VC_NONE) return;
    vc_box box = get_world_bounds(self->scene->stage, self->views.surface_ids[kind]);
    double angular_size =
        dvec3_length(get_box_size(&box)) /
        (point_aabb_distance(self->controls.player.eye, &box) + self->scene->z_near);
    double screen_size = angular_size * self->samples_per_axis * self->controls.height /
                         (kind == VIEW_CHROME ? 6 : 2);
    int size = MIN_TARGET_SIZE;
    while (size < screen_size &&
           size < (kind == VIEW_CHROME ? MAX_TARGET_SIZE / 4 : MAX_TARGET_SIZE))
        size *= 2;
    view_target *target = &self->view_targets[kind];
    resize_target(&target->target, size, size);
    target->shadow_map_size = SDL_min(8 * size, self->backend.shadow_map_size / 2);
}

vc_status frame_renderer_begin_frame(frame_renderer *self, const control_state *controls,
                                     vc_error *error) {
    view_target *main_target = &self->view_targets[VIEW_MAIN];
    resize_target(&main_target->target, self->samples_per_axis * controls->width,
                  self->samples_per_axis * controls->height);
    if (controls->pass_per_light != self->controls.pass_per_light)
        RETURN_IF_ERROR(set_view_lighting(&self->views,
                                          controls->pass_per_light
                                              ? vc_strategy_pass_per_light()
                                              : vc_strategy_lights_per_pass(LIGHTS_PER_PASS),
                                          error));
    vc_view_desc logo_desc = *vc_view_describe(self->logo_view);
    logo_desc.paused = !controls->show_panel;
    RETURN_IF_ERROR(vc_view_set(self->logo_view, &logo_desc, error));
    self->controls = *controls;
    main_target->has_spectator = controls->is_frozen;
    main_target->spectator = controls->player;
    main_target->background = controls->is_frozen ? FROZEN_BACKGROUND_COLOR : SKY_COLOR;
    RETURN_IF_ERROR(aim_view_cameras(&self->views, controls->culling_camera,
                                     (double)controls->width / controls->height, controls->seconds,
                                     error));
    fit_target(self, VIEW_MIRROR);
    fit_target(self, VIEW_CHROME);
    return VC_OK;
}

vc_status frame_renderer_end_frame(frame_renderer *self, vc_error *error) {
    const vc_frame *frame = vc_view_frame(self->views.views[VIEW_MAIN]);
    if (!frame) return VC_OK;
    RETURN_IF_ERROR(overlay_collect(&self->overlay, frame->stage, self->query,
                                    &frame->eyes->observer, &self->controls, error));
    uint64_t now_ns = vci_get_time_ns(), elapsed_ns = now_ns - self->frame_count_start_ns;
    self->frame_count++;
    if (self->is_single_frame || elapsed_ns > INSET_UPDATE_NS) {
        double frame_rate = self->frame_count_start_ns && !self->is_single_frame
                                ? 1e9 * (double)self->frame_count / (double)elapsed_ns
                                : 0;
        RETURN_IF_ERROR(frame_renderer_update_insets(self, frame_rate, error));
        self->frame_count_start_ns = now_ns;
        self->frame_count = 0;
    }
    if (self->leak) overlay_add_path(&self->overlay, self->leak->points, self->leak->point_count);
    if (self->hovered_id != VC_NONE && (self->controls.is_frozen || self->controls.overlay)) {
        vc_box box = get_world_bounds(frame->stage, self->hovered_id);
        overlay_add_box(&self->overlay, &box);
    }
    const render_target *target = &self->view_targets[VIEW_MAIN].target;
    glBindFramebuffer(GL_FRAMEBUFFER, target->color_framebuffer);
    glViewport(0, 0, target->width, target->height);
    overlay_draw(&self->overlay, &self->backend.shaders, get_view_projection(frame, 0),
                 self->samples_per_axis);
    return VC_OK;
}

rgb_image capture_screenshot(frame_renderer *self) {
    render_target target =
        create_render_target(GL_TEXTURE_2D, self->controls.width, self->controls.height);
    begin_color_pass(&target, 0, FROZEN_BACKGROUND_COLOR);
    frame_renderer_present(self);
    rgb_image image = read_framebuffer(target.width, target.height);
    release_render_target(&target);
    return image;
}
