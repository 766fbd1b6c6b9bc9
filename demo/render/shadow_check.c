// Compares shadows with and without caster culling. The culled casters are a subset of all models,
// so they add no shadow. They lose none if they include the model nearest to the light in each
// texel that shadows a pixel, so only the unculled map is drawn.
#include "demo/render/shadow_check.h"

#include "common/base/bitset.h"
#include "tools/common/camera_rays.h"

// Half the width of the shadow map, which is centered on the eye, in multiples of
// scene_stats.unit_length.
constexpr double SHADOW_MAP_HALF_WIDTH = 25;
// In the same units. A surface must be this far behind a texel's depth to be in shadow.
constexpr double SHADOW_DEPTH_BIAS = 1.0 / 64;

vc_entity add_shadow_check_light(const demo_scene *scene) {
    const viewer_pose direction = {.forward = compose_vector(scene->stats.axes, -0.7, 0.25, -0.66)};
    const mat4s transform = make_pose_transform(direction, scene->up);
    const vc_entity_desc desc = {.light = &(vc_light){.type = VC_LIGHT_DIRECTIONAL},
                                 .layers = UINT32_MAX,
                                 .transform = AS_FLOATS(transform)};
    vc_entity light;
    CHECK_OR_EXIT(vc_entity_add(scene->stage, &desc, &light, &error));
    return light;
}

static float get_half_width(const id_renderer *renderer) {
    return (float)(SHADOW_MAP_HALF_WIDTH * renderer->scene->stats.unit_length);
}

// Returns the ids and the window depths of all the level's opaque surfaces under `world_to_clip`.
static id_images draw_shadow_map(id_renderer *renderer, mat4s world_to_clip) {
    const vc_stage *stage = renderer->scene->stage;
    uint32_array ids = {};
    for (uint32_t id = 0; id < renderer->scene->level->entity_count; id++) {
        vc_entity_info info;
        CHECK_OR_EXIT(vc_entity_describe(stage, vc_stage_entity(stage, id), &info, &error));
        if (info.kind == VC_KIND_MODEL && info.layers && !(info.flags & VC_ENTITY_HIDDEN))
            PUSH_OR_EXIT(ids, id);
    }
    begin_id_pass(&renderer->target);
    const GLuint program = use_shader(&renderer->shaders, SHADER_IDS);
    set_matrix_uniform(program, "view_projection", world_to_clip);
    draw_meshes(renderer->meshes, program, (vc_ids){ids.items, ids.count},
                DRAW_OPAQUE | DRAW_UNMERGED);
    ARRAY_FREE(&default_allocator, ids);

    const int width = renderer->target.width, height = renderer->target.height;
    id_images map = {.pixel_count = (size_t)width * (size_t)height};
    map.ids = allocate_zeroed(map.pixel_count, sizeof *map.ids);
    map.depths = allocate_zeroed(map.pixel_count, sizeof *map.depths);
    glReadPixels(0, 0, width, height, GL_RED_INTEGER, GL_UNSIGNED_INT, map.ids);
    glReadPixels(0, 0, width, height, GL_DEPTH_COMPONENT, GL_FLOAT, map.depths);
    return map;
}

void find_pixel_casters(id_renderer *renderer, vc_entity light, const vc_eye *eye,
                        id_images *images) {
    const vc_box *bounds = &renderer->scene->stats.bounds;
    const float half_width = get_half_width(renderer);
    const dvec3 center = dvec3_load(eye->observer.eye);
    const float half_depth =
        (float)(point_aabb_distance(center, bounds) + dvec3_length(get_box_size(bounds))) +
        half_width;
    vc_entity_info info;
    CHECK_OR_EXIT(vc_entity_describe(renderer->scene->stage, light, &info, &error));
    dvec3_store_floats(info.transform + 12, center);
    const mat4s world_to_clip = glms_mat4_mul(
        glms_ortho(-half_width, half_width, -half_width, half_width, -half_depth, half_depth),
        glms_mat4_inv(load_matrix(info.transform)));
    id_images map = draw_shadow_map(renderer, world_to_clip);

    const double depth_bias = SHADOW_DEPTH_BIAS * renderer->scene->stats.unit_length / half_depth;
    const camera_rays rays =
        make_rays_from_matrices(&(vc_camera){.view = eye->view, .projection = eye->projection});
    const size_t width = (size_t)renderer->target.width, height = (size_t)renderer->target.height;
    images->caster_ids = allocate_zeroed(images->pixel_count, sizeof *images->caster_ids);
    for (size_t i = 0; i < images->pixel_count; i++) {
        const size_t column = i % width, row = i / width;
        ray_segment ray;
        if (!images->ids[i] || !get_pixel_ray(&rays, (double)(2 * column + 1) / (double)width - 1,
                                              (double)(2 * row + 1) / (double)height - 1, &ray))
            continue;
        const double distance =
            images->depths[i] / dvec3_dot(dvec3_load(rays.w_row), ray.direction);
        const dvec3 clip = dvec3_transform(AS_FLOATS(world_to_clip),
                                           dvec3_add_scaled(ray.origin, ray.direction, distance));
        if (!(distance < 2 * half_width && fabs(clip.x) < 1 && fabs(clip.y) < 1)) continue;
        const size_t texel = (size_t)((clip.y + 1) / 2 * (double)height) * width +
                             (size_t)((clip.x + 1) / 2 * (double)width);
        if (2 * map.depths[texel] - 1 < clip.z - depth_bias) images->caster_ids[i] = map.ids[texel];
    }
    release_id_images(&map);
}

uint64_t count_lost_shadow_pixels(const id_renderer *renderer, vc_entity light,
                                  const vc_frame *frame, const id_images *expected,
                                  uint32_t *lost_id) {
    const float map_width = 2 * get_half_width(renderer);
    const vc_shadow shadow = {light, .z_far = map_width};
    // A pixel samples the nearest texel's center, which is well within a texel's diagonal.
    const vc_caster_options options = {.filter_radius =
                                           hypotf(map_width / (float)renderer->target.width,
                                                  map_width / (float)renderer->target.height)};
    vc_ids casters;
    CHECK_OR_EXIT(vc_frame_find_casters(frame, &shadow, &options, &casters, &error));
    uint64_t *caster_set =
        allocate_zeroed(bitset_word_count(vc_stage_id_limit(frame->stage)), sizeof *caster_set);
    for (uint32_t i = 0; i < casters.count; i++) bitset_insert(caster_set, casters.ids[i]);
    uint64_t lost_count = 0;
    for (size_t i = 0; i < expected->pixel_count; i++) {
        if (!expected->caster_ids[i] || bitset_contains(caster_set, expected->caster_ids[i] - 1) ||
            !vc_frame_shows(frame, 0, expected->ids[i] - 1))
            continue;
        *lost_id = expected->caster_ids[i] - 1;
        lost_count++;
    }
    free(caster_set);
    return lost_count;
}
