// Draws entities and declared blockers into an id buffer, and reads back its ids and depths.
#include "demo/render/id_buffer.h"

// How far a declared blocker is pushed back, so that a surface lying on it wins; in
// scene_stats.unit_length.
constexpr double BLOCKER_DEPTH_OFFSET = 1.0 / 512;

id_renderer create_id_renderer(const demo_scene *scene, int width, int height) {
    id_renderer renderer = {.scene = scene,
                            .meshes = create_meshes(scene, true),
                            .target = create_render_target(GL_TEXTURE_2D, width, height)};
    add_declared_blockers(&renderer.declared, scene->level, scene->stage);
    for (uint32_t i = 0; i < scene->ids_by_role[ROLE_DOOR].count; i++)
        add_entity_geometry(&renderer.declared, scene->level, scene->stage,
                            scene->ids_by_role[ROLE_DOOR].items[i]);
    return renderer;
}

void release_id_renderer(id_renderer *renderer) {
    release_ray_geometry(&renderer->declared);
    release_render_target(&renderer->target);
    destroy_meshes(renderer->meshes);
}

static void draw_declared_blockers(const id_renderer *renderer, GLuint program, uint32_t layers) {
    const ray_triangle_array *blockers = &renderer->declared.blockers;
    float (*corners)[3] = allocate_zeroed(6 * (size_t)blockers->count, sizeof *corners);
    uint32_t corner_count = 0;
    for (uint32_t i = 0; i < blockers->count; i++) {
        const ray_triangle *triangle = &blockers->items[i];
        if (triangle->entity != VC_NONE || !(triangle->layers & layers) ||
            (triangle->door != VC_NONE && vc_door_is_open(renderer->scene->stage, triangle->door)))
            continue;
        for (int k = 0; k < (triangle->two_sided ? 6 : 3); k++)
            memcpy(corners[corner_count++], triangle->corners[k < 3 ? k : 5 - k], sizeof *corners);
    }
    draw_triangles_without_entity(program, *corners, corner_count);
    free(corners);
}

static void read_image(const render_target *source, id_images *images, size_t offset,
                       float max_depth) {
    glReadPixels(0, 0, source->width, source->height, GL_RED_INTEGER, GL_UNSIGNED_INT,
                 images->ids + offset);
    if (!images->depths) return;
    float *depths = images->depths + offset;
    glReadPixels(0, 0, source->width, source->height, GL_DEPTH_COMPONENT, GL_FLOAT, depths);
    for (size_t i = 0; i < images->pixel_count; i++) depths[i] *= max_depth;
}

id_images draw_id_images(id_renderer *renderer, const vc_eye *eye, vc_ids entities,
                         bool reads_depths) {
    const scene_stats *stats = &renderer->scene->stats;
    const vc_observer *observer = &eye->observer;
    const float max_depth =
        (float)(point_aabb_distance(dvec3_load(observer->eye), &stats->bounds) +
                2 * dvec3_length(get_box_size(&stats->bounds)) + stats->unit_length);
    begin_id_pass(&renderer->target);
    const GLuint program = use_shader(&renderer->shaders, SHADER_EXACT_IDS);
    set_matrix_uniform(program, "view_projection",
                       glms_mat4_mul(load_matrix(eye->projection), load_matrix(eye->view)));
    set_vector_uniform(program, "depths",
                       (vec3s){{max_depth, (float)(BLOCKER_DEPTH_OFFSET * stats->unit_length), 0}});
    draw_declared_blockers(renderer, program, observer->layers ? observer->layers : UINT32_MAX);
    set_vector_uniform(program, "depths", (vec3s){{max_depth, 0, 0}});

    const size_t pixel_count = (size_t)renderer->target.width * (size_t)renderer->target.height;
    id_images images = {pixel_count, allocate_zeroed(2 * pixel_count, sizeof *images.ids),
                        reads_depths ? allocate_zeroed(2 * pixel_count, sizeof *images.depths)
                                     : nullptr};
    draw_meshes(renderer->meshes, program, entities, DRAW_OPAQUE | DRAW_UNMERGED);
    read_image(&renderer->target, &images, 0, max_depth);
    draw_meshes(renderer->meshes, program, entities, DRAW_TRANSPARENT | DRAW_UNMERGED);
    read_image(&renderer->target, &images, pixel_count, max_depth);
    return images;
}

void release_id_images(id_images *images) {
    free(images->ids);
    free(images->depths);
    free(images->caster_ids);
}

bool shows_opaque_entity(const id_images *images, uint32_t id) {
    for (size_t i = 0; i < images->pixel_count; i++)
        if (images->ids[i] == id + 1) return true;
    return false;
}
