// Implements the vc_backend callbacks: shadow maps, the id pass, lit batches, and the final passes.
#include "demo/render/gl_backend.h"

constexpr int ID_TEXTURE_UNIT = 1;
constexpr int SHADOW_TEXTURE_UNIT = 2;
constexpr int CUBE_TEXTURE_UNIT = 4;

// In units of scene_stats.unit_length: the distance from the eye within which shadows are drawn,
// and the side of a floor tile.
constexpr double SHADOW_DISTANCE = 100;
constexpr double TILE_SIZE = 1.5;

constexpr vec3s MIRROR_TINT = {{0.85F, 0.9F, 0.9F}};
constexpr vec3s MONITOR_TINT = {{0.75F, 1.15F, 1.0F}};

void gl_backend_start(gl_backend *backend, int shadow_map_size) {
    backend->shadow_map_size = shadow_map_size;
    backend->shadow_map = create_texture(GL_TEXTURE_2D, GL_LINEAR);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH_COMPONENT24, shadow_map_size, shadow_map_size, 0,
                 GL_DEPTH_COMPONENT, GL_FLOAT, nullptr);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
    glGenFramebuffers(1, &backend->shadow_framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, backend->shadow_framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_TEXTURE_2D, backend->shadow_map,
                           0);
    glDrawBuffer(GL_NONE);
    glReadBuffer(GL_NONE);
    glEnable(GL_POLYGON_OFFSET_FILL);
}

void gl_backend_stop(gl_backend *backend) {
    glDeleteFramebuffers(1, &backend->shadow_framebuffer);
    glDeleteTextures(1, &backend->shadow_map);
    ARRAY_FREE(&default_allocator, backend->drawn_ids);
    ARRAY_FREE(&default_allocator, backend->lights);
}

// Returns the sun's view-projection matrix for a square around the eye. It moves by whole texels,
// so that shadow edges do not flicker.
static mat4s fit_shadow_map(gl_backend *backend, const vc_frame *frame, mat4s sun) {
    const view_target *target = frame->target;
    const scene_stats *stats = &target->scene->stats;
    float scene_size = (float)(dvec3_length(get_box_size(&stats->bounds)) + stats->unit_length);
    float half_extent = fminf((float)(SHADOW_DISTANCE * stats->unit_length), scene_size);
    float texel = 2 * half_extent / (float)target->shadow_map_size;
    mat4s view = glms_mat4_inv(sun);
    vec3s eye = glms_mat4_mulv3(view, to_vec3s(dvec3_load(frame->eyes->observer.from)), 1);
    float x = texel * floorf(eye.x / texel), y = texel * floorf(eye.y / texel);
    float z = -glms_mat4_mulv3(view, to_vec3s(get_box_center(&stats->bounds)), 1).z;
    mat4s view_projection =
        glms_mat4_mul(glms_ortho(x - half_extent, x + half_extent, y - half_extent, y + half_extent,
                                 z - scene_size / 2, z + scene_size / 2),
                      view);
    backend->shadow_matrix = view_projection;
    backend->shadow_texel =
        (vec3s){{texel, 1 / (float)backend->shadow_map_size,
                 (float)target->shadow_map_size / (float)backend->shadow_map_size}};
    return view_projection;
}

static vc_status draw_shadows(gl_backend *backend, const vc_frame *frame, vc_entity sun,
                              mat4s transform, vc_error *error) {
    const view_target *target = frame->target;
    vc_ids casters;
    vc_shadow shadow = {sun,
                        .z_far = (float)(2 * SHADOW_DISTANCE * target->scene->stats.unit_length)};
    RETURN_IF_ERROR(vc_frame_casters(frame, &shadow, &casters, error));
    begin_depth_pass(backend->shadow_framebuffer, target->shadow_map_size, target->shadow_map_size);
    glEnable(GL_SCISSOR_TEST);
    glScissor(0, 0, target->shadow_map_size + 1,
              target->shadow_map_size + 1); // one more, for the filter
    glClear(GL_DEPTH_BUFFER_BIT);
    glDisable(GL_SCISSOR_TEST);
    glPolygonOffset(1.5F, 4);
    GLuint program = use_shader(&backend->shaders, SHADER_IDS);
    set_matrix_uniform(program, "view_projection", fit_shadow_map(backend, frame, transform));
    draw_meshes(target->meshes, program, casters, DRAW_OPAQUE);
    return VC_OK;
}

static vc_status prepare_lights(void *user, const vc_frame *frame, vc_error *error) {
    gl_backend *backend = user;
    if (!ARRAY_RESERVE(&default_allocator, backend->lights, vc_stage_id_limit(frame->stage)))
        exit_with_error("out of memory");
    for (uint32_t i = 0; i < frame->lights.count; i++) {
        vc_entity entity = vc_stage_entity(frame->stage, frame->lights.ids[i]);
        vc_entity_info info;
        RETURN_IF_ERROR(vc_entity_describe(frame->stage, entity, &info, error));
        const float *position = info.transform + 12;
        vec3s color = decode_light_color(info.user);
        backend->lights.items[entity.id] = (light_uniform){
            {position[0], position[1], position[2]}, info.light.range, {color.r, color.g, color.b}};
        if (info.light.type != VC_LIGHT_DIRECTIONAL || !frame->lit[i].count) continue;
        mat4s transform = load_matrix(info.transform);
        backend->sun_direction = glms_vec3(transform.col[2]);
        backend->sun_color = color;
        RETURN_IF_ERROR(draw_shadows(backend, frame, entity, transform, error));
    }
    return VC_OK;
}

mat4s get_view_projection(const vc_frame *frame, uint32_t eye) {
    const view_target *target = frame->target;
    mat4s view = target->has_spectator ? make_view_matrix(target->spectator, target->scene->up)
                                       : load_matrix(frame->eyes[eye].view);
    return glms_mat4_mul(load_matrix(frame->eyes[eye].projection), view);
}

static GLuint use_entity_shader(gl_backend *backend, const view_target *target, shader_id shader) {
    GLuint program = use_shader(&backend->shaders, shader);
    set_matrix_uniform(program, "view_projection", backend->view_projection);
    set_vector_uniform(program, "eye", to_vec3s(backend->eye));
    set_vector_uniform(program, "up", to_vec3s(target->scene->up));
    if (shader != SHADER_IDS)
        bind_texture_uniform(program, "ids", ID_TEXTURE_UNIT, GL_TEXTURE_2D, target->target.ids);
    return program;
}

static vc_ids get_drawn_ids(const gl_backend *backend) {
    return (vc_ids){backend->drawn_ids.items, backend->drawn_ids.count};
}

// Returns true for a ceiling between the culling camera and a spectator above it. It is not drawn,
// so that the spectator can see in.
static bool is_cutaway_ceiling(const vc_frame *frame, uint32_t id) {
    const view_target *target = frame->target;
    if (!target->has_spectator || target->scene->has_lightmaps) return false;
    int up = target->scene->stats.axes.up;
    vc_box box = get_world_bounds(frame->stage, id);
    return is_floor_or_ceiling(target->scene, &box) &&
           box.min[up] > frame->eyes->observer.eye[up] &&
           box.max[up] < dvec3_component(target->spectator.eye, up);
}

static void begin_batches(gl_backend *backend, const view_target *target) {
    GLuint program = backend->lit_program = use_entity_shader(backend, target, SHADER_LIT);
    bind_texture_uniform(program, "shadows", SHADOW_TEXTURE_UNIT, GL_TEXTURE_2D,
                         backend->shadow_map);
    set_vector_uniform(program, "sun_direction", backend->sun_direction);
    set_vector_uniform(program, "sun_color", backend->sun_color);
    set_vector_uniform(program, "shadow_texel", backend->shadow_texel);
    set_matrix_uniform(program, "shadow_matrix", backend->shadow_matrix);
    glUniform1f(glGetUniformLocation(program, "tile_size"),
                (float)(TILE_SIZE * target->scene->stats.unit_length));
    backend->batch_uniform = glGetUniformLocation(program, "batch");
    backend->lights_uniform = glGetUniformLocation(program, "point_lights");
    glBlendFunc(GL_ONE, GL_ZERO);
    backend->is_additive = false;
    draw_meshes(target->meshes, program, (vc_ids){}, 0); // resets the cached state
}

static void begin_eye(void *user, const vc_frame *frame, uint32_t eye) {
    gl_backend *backend = user;
    const view_target *target = frame->target;
    backend->view_projection = get_view_projection(frame, eye);
    backend->eye =
        target->has_spectator ? target->spectator.eye : dvec3_load(frame->eyes[eye].observer.eye);
    backend->drawn_ids.count = 0;
    for (uint32_t i = 0; i < frame->models.count; i++)
        if ((frame->eye_count == 1 || vc_frame_shows(frame, eye, frame->models.ids[i])) &&
            !is_cutaway_ceiling(frame, frame->models.ids[i]))
            PUSH_OR_EXIT(backend->drawn_ids, frame->models.ids[i]);

    glPolygonOffset(0, 0);
    begin_id_pass(&target->target);
    draw_meshes(target->meshes, use_entity_shader(backend, target, SHADER_IDS),
                get_drawn_ids(backend), DRAW_OPAQUE);
    begin_color_pass(&target->target, eye, target->background);
    glEnable(GL_BLEND);
    glPolygonOffset(0, REDRAW_DEPTH_OFFSET);
    begin_batches(backend, target);
}

static void draw_batch(void *user, const vc_frame *frame, const vc_batch *batch) {
    gl_backend *backend = user;
    const view_target *target = frame->target;
    light_uniform lights[LIGHTS_PER_PASS];
    int count = 0;
    for (uint32_t i = 0; i < batch->lights.count; i++) {
        lights[count] = backend->lights.items[batch->lights.ids[i]];
        count += lights[count].range > 0;
    }
    glUniform3i(backend->batch_uniform, count, (uint32_t)count < batch->lights.count,
                batch->additive);
    if (count) glUniform4fv(backend->lights_uniform, 2 * count, AS_FLOATS(lights));
    if (batch->additive != backend->is_additive)
        glBlendFunc(GL_ONE, batch->additive ? GL_ONE : GL_ZERO);
    backend->is_additive = batch->additive;
    draw_meshes(target->meshes, backend->lit_program, batch->models, DRAW_LIT | DRAW_KEEP_STATE);
}

static vec3s divide_by_squared_length(dvec3 vector) {
    return to_vec3s(dvec3_scale(vector, 1 / dvec3_dot(vector, vector)));
}

// Draws the image of the View `kind` on entity `id`, if that View was drawn in this frame.
static void draw_view_surface(gl_backend *backend, const vc_frame *frame, view_kind kind,
                              uint32_t id) {
    const view_target *target = frame->target;
    const vc_frame *source = vc_view_frame(target->nested_views->views[kind]);
    if (!source || id == VC_NONE || !vc_frame_shows(frame, 0, id)) return;
    GLuint texture = ((const view_target *)source->target)->target.color;
    GLuint program =
        use_entity_shader(backend, target, kind == VIEW_CHROME ? SHADER_CHROME : SHADER_SCREEN);
    if (kind == VIEW_CHROME) {
        bind_texture_uniform(program, "environment_map", CUBE_TEXTURE_UNIT, GL_TEXTURE_CUBE_MAP,
                             texture);
        set_vector_uniform(program, "center", to_vec3s(dvec3_load(source->eyes->observer.eye)));
    } else {
        flat_face face = get_face_toward(target->scene, id, dvec3_load(frame->eyes->observer.eye));
        bind_texture_uniform(program, "view", 0, GL_TEXTURE_2D, texture);
        set_vector_uniform(program, "center", to_vec3s(face.center));
        set_vector_uniform(
            program, "u_axis",
            divide_by_squared_length(dvec3_scale(face.width_vector, kind == VIEW_MIRROR ? -1 : 1)));
        set_vector_uniform(program, "v_axis", divide_by_squared_length(face.height_vector));
        set_vector_uniform(program, "tint", kind == VIEW_MIRROR ? MIRROR_TINT : MONITOR_TINT);
    }
    draw_meshes(target->meshes, program, (vc_ids){&id, 1}, DRAW_LIT);
}

static void end_eye(void *user, const vc_frame *frame, uint32_t) {
    gl_backend *backend = user;
    const view_target *target = frame->target;
    glBlendFunc(GL_ONE, GL_ZERO);
    if (target->nested_views) {
        const uint32_array *monitors = &target->scene->ids_by_role[ROLE_MONITOR];
        for (uint32_t i = 0; i < monitors->count; i++)
            draw_view_surface(backend, frame, VIEW_MONITOR, monitors->items[i]);
        draw_view_surface(backend, frame, VIEW_MIRROR,
                          target->nested_views->surface_ids[VIEW_MIRROR]);
        draw_view_surface(backend, frame, VIEW_CHROME,
                          target->nested_views->surface_ids[VIEW_CHROME]);
    }
    if (target->scene->has_lightmaps) {
        GLuint program = use_entity_shader(backend, target, SHADER_LIGHTMAPPED);
        draw_meshes(target->meshes, program, get_drawn_ids(backend),
                    DRAW_LIGHTMAPPED | DRAW_WITH_MAP_MATERIALS);
        draw_meshes(target->meshes, program, get_drawn_ids(backend),
                    DRAW_LIGHTMAPPED_TRANSPARENT | DRAW_WITH_MAP_MATERIALS);
    }
    glDepthMask(GL_FALSE);
    glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
    GLuint program = use_entity_shader(backend, target, SHADER_GLASS);
    set_vector_uniform(program, "sun_direction", backend->sun_direction);
    draw_glass_back_to_front(target->meshes, program, get_drawn_ids(backend), backend->eye);
}

vc_backend gl_backend_get_callbacks(gl_backend *backend) {
    return (vc_backend){prepare_lights, begin_eye, draw_batch, end_eye, backend};
}
