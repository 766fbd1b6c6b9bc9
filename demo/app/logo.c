// Builds the logo's mesh, a tube around a trefoil curve, and its Stage.
#include "demo/app/logo.h"

#include "common/geometry/aabb.h"

constexpr int RING_COUNT = 96;
constexpr int SIDE_COUNT = 8;
constexpr int TRIANGLE_COUNT = 2 * RING_COUNT * SIDE_COUNT;

static dvec3 get_trefoil_point(double t) {
    return (dvec3){sin(t) + 2 * sin(2 * t), cos(t) - 2 * cos(2 * t), -sin(3 * t)};
}

static dvec3 get_tube_point(grid_coordinates vertex) {
    double t = 2 * MATH_PI * vertex.ring / RING_COUNT,
           angle = 2 * MATH_PI * vertex.side / SIDE_COUNT, radius = 0.55;
    dvec3 tangent =
        dvec3_normalize(dvec3_sub(get_trefoil_point(t + 0.01), get_trefoil_point(t - 0.01)));
    dvec3 u = dvec3_normalize(dvec3_cross(tangent, (dvec3){0, 0, 1})), v = dvec3_cross(tangent, u);
    return dvec3_add_scaled(dvec3_add_scaled(get_trefoil_point(t), u, radius * cos(angle)), v,
                            radius * sin(angle));
}

void init_logo(demo_logo *logo) {
    logo->triangles = allocate_zeroed(TRIANGLE_COUNT, 9 * sizeof *logo->triangles);
    for (int i = 0; i < 3 * TRIANGLE_COUNT; i++)
        dvec3_store_floats(logo->triangles + 3 * i, get_tube_point(get_grid_vertex(i, SIDE_COUNT)));
    logo->knot = (vc_level_entity){.bounds = aabb_make_empty(),
                                   .triangles = logo->triangles,
                                   .triangle_count = TRIANGLE_COUNT,
                                   .movable = true,
                                   .color = {0.95F, 0.66F, 0.25F, 1}};
    aabb_expand_to_points(&logo->knot.bounds, logo->triangles, 3 * TRIANGLE_COUNT);
    logo->level = (vc_level){.entities = &logo->knot, .entity_count = 1};
    logo->scene = create_scene(&logo->level, "the logo", (vc_jobs){});

    vc_stage *stage = logo->scene.stage;
    add_light(stage, (vc_light){.type = VC_LIGHT_POINT, .range = 30},
              glms_translate_make((vec3s){{-5, 6, 7}}), (vec3s){{2.5F, 2.5F, 2.5F}});
    logo->knot_entity = vc_stage_entity(stage, 0);
    logo->camera = add_camera(stage);
    CHECK_OR_EXIT(aim_camera(stage, logo->camera, glms_translate_make((vec3s){{0, 0, 12}}),
                             make_infinite_perspective(36, 1, 1), nullptr, &error));
}

void release_logo(demo_logo *logo) {
    release_scene(&logo->scene);
    free(logo->triangles);
}

mat4s get_logo_rotation(double seconds) {
    return glms_rotate_make((float)fmod(0.9 * seconds, 2 * MATH_PI), (vec3s){{0.3F, 1, 0.2F}});
}
