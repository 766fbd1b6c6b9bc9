// Creates a scene from its description, and has the helpers that all generators share.
#include "conform/generators/generator.h"

#include <stdio.h>

// The scene's margin, in ULPs of the largest coordinate: twice what a BSP tree's tolerance needs.
constexpr int MARGIN_ULPS = 16;

void *vci_generator_allocate(scene_generator *generator, size_t count, size_t size) {
    void *memory = vci_arena_allocate(&generator->scene->arena, count, size);
    require_allocation(generator, memory);
    return memory;
}

const char *vci_generate_name(scene_generator *generator, const char *prefix, uint32_t number) {
    constexpr int NAME_SIZE = 32;
    char *name = vci_generator_allocate(generator, NAME_SIZE, 1);
    snprintf(name, NAME_SIZE, "%s-%u", prefix, (unsigned)number);
    return name;
}

const char *vci_generate_door(scene_generator *generator) {
    const char *name = vci_generate_name(generator, "door", generator->scene->doors.list.count);
    require_allocation(generator,
                       vci_name_table_insert(&generator->scene->doors, nullptr, name) != VC_NONE);
    return name;
}

vec3 vci_random_direction(scene_generator *generator) {
    double y = random_between(generator, -1, 1), angle = random_between(generator, 0, 2 * PI),
           radius = sqrt(1 - y * y);
    return (vec3){radius * cos(angle), y, radius * sin(angle)};
}

vec3 vci_random_point_in_box(scene_generator *generator, const vc_box *box) {
    double coordinates[3];
    for (int k = 0; k < 3; k++)
        coordinates[k] = random_between(generator, box->min[k], box->max[k]);
    return vec3_load(coordinates);
}

void vci_generator_set_bounds(scene_generator *generator, const vc_box *bounds) {
    double max_coordinate = FLT_MIN;
    for (int k = 0; k < 3; k++) {
        double size = (double)bounds->max[k] - bounds->min[k]; // Eyes may be this far outside.
        max_coordinate = fmax(max_coordinate, fmaxf(-bounds->min[k], bounds->max[k]) + size);
    }
    generator->bounds = *bounds;
    generator->scene->margin = MARGIN_ULPS * FLT_EPSILON * max_coordinate;
}

void vci_generate_layout_transform(scene_generator *generator, vec3 size, bool allows_rotation) {
    static const double scales[] = {1, 64, 1.0 / 64, 0.37};
    bool is_identity = generator->scene->number == 0;
    uint32_t up = is_identity ? 1 : random_below(generator, 3);
    generator->scene->up = (vc_axis)(VC_AXIS_X + up);
    generator->unit_length = is_identity ? 1 : scales[random_below(generator, countof(scales))];
    generator->is_axis_aligned = is_identity || !allows_rotation || random_one_in(generator, 2);
    generator->is_mirrored = !is_identity && random_one_in(generator, 2);

    vec3 y = {up == 0, up == 1, up == 2}, x = {y.y, y.z, y.x};
    if (!generator->is_axis_aligned) {
        if (random_one_in(generator, 2)) y = vci_random_direction(generator);
        x = vec3_normalize(vec3_cross(y, vci_random_direction(generator)));
    }
    generator->axes[0] =
        vec3_scale(x, generator->is_mirrored ? -generator->unit_length : generator->unit_length);
    generator->axes[1] = vec3_scale(y, generator->unit_length);
    generator->axes[2] = vec3_scale(vec3_cross(x, y), generator->unit_length);
    if (!is_identity && random_one_in(generator, 2)) {
        double distance = random_log_between(generator, 10, 2000) * generator->unit_length;
        generator->origin = vec3_scale(vci_random_direction(generator), distance);
    }
    vc_box layout_bounds = {};
    vec3_store_floats(layout_bounds.max, size);
    vc_box bounds = vci_transform_layout_box(generator, &layout_bounds);
    vci_generator_set_bounds(generator, &bounds);
}

vec3 vci_transform_layout_point(const scene_generator *generator, vec3 point) {
    vec3 transformed = generator->origin;
    for (int k = 0; k < 3; k++)
        transformed = vec3_add_scaled(transformed, generator->axes[k], vec3_get(point, k));
    return transformed;
}

const float *vci_transform_layout_points(scene_generator *generator, const vec3 *points,
                                         uint32_t count) {
    float *transformed = vci_generator_allocate(generator, count, 3 * sizeof *transformed);
    for (uint32_t i = 0; i < count; i++)
        vec3_store_floats(transformed + 3 * i, vci_transform_layout_point(generator, points[i]));
    return transformed;
}

const float *vci_transform_layout_corners(scene_generator *generator, const vc_box *box) {
    vec3 corners[8];
    vci_get_layout_box_face(box, 0, corners);
    vci_get_layout_box_face(box, 1, corners + 4);
    return vci_transform_layout_points(generator, corners, 8);
}

vc_box vci_transform_layout_box(const scene_generator *generator, const vc_box *box) {
    vc_box transformed = make_empty_box();
    vec3 corners[8];
    vci_get_layout_box_face(box, 0, corners);
    vci_get_layout_box_face(box, 1, corners + 4);
    for (int i = 0; i < 8; i++) {
        float point[3];
        vec3_store_floats(point, vci_transform_layout_point(generator, corners[i]));
        add_points_to_box(&transformed, point, 1);
    }
    return transformed;
}

void vci_get_layout_box_face(const vc_box *box, uint32_t face, vec3 corners[4]) {
    uint32_t axis = face / 2, u = (axis + 2 - face % 2) % 3, v = 3 - axis - u;
    for (int i = 0; i < 4; i++) {
        double coordinates[3];
        coordinates[axis] = face % 2 ? box->max[axis] : box->min[axis];
        coordinates[u] = i == 1 || i == 2 ? box->max[u] : box->min[u];
        coordinates[v] = i >= 2 ? box->max[v] : box->min[v];
        corners[i] = vec3_load(coordinates);
    }
}

void vci_generator_add_aperture(scene_generator *generator, const float *points, uint32_t count) {
    require_allocation(generator, ARRAY_PUSH(nullptr, generator->scene->apertures,
                                             (scene_aperture){points, count}));
}

scene_aperture vci_generate_opening(scene_generator *generator, const vc_box *box, uint32_t face) {
    constexpr int MAX_POINT_COUNT = 9;
    vc_box hole = *box;
    bool fills_face = random_one_in(generator, 8);
    for (uint32_t k = 0; k < 3 && !fills_face; k++) {
        if (k == face / 2) continue;
        double size = box->max[k] - box->min[k],
               width = size * random_log_between(generator, 0.08, 0.8);
        hole.min[k] +=
            random_one_in(generator, 4) ? 0 : (float)random_between(generator, 0, size - width);
        hole.max[k] = hole.min[k] + (float)width;
    }
    vec3 quad[4], points[MAX_POINT_COUNT];
    vci_get_layout_box_face(&hole, face, quad);
    uint32_t count =
        random_one_in(generator, 4) ? 3 + random_below(generator, MAX_POINT_COUNT - 2) : 4;
    bool is_reversed = random_one_in(generator, 2);
    for (uint32_t i = 0; i < count; i++) {
        double angle = 2 * PI * i / count;
        vec3 ellipse_point =
            vec3_add_scaled(quad[0], vec3_sub(quad[1], quad[0]), 0.5 + 0.5 * cos(angle));
        ellipse_point =
            vec3_add_scaled(ellipse_point, vec3_sub(quad[3], quad[0]), 0.5 + 0.5 * sin(angle));
        points[is_reversed ? count - 1 - i : i] = count == 4 ? quad[i] : ellipse_point;
    }
    scene_aperture aperture = {vci_transform_layout_points(generator, points, count), count};
    vci_generator_add_aperture(generator, aperture.points, count);
    return aperture;
}

static void prepare_reference(scene_generator *generator) {
    const conform_scene *scene = generator->scene;
    generator->initial_entity_count = scene->entity_count;
    require_allocation(generator, vci_reference_create(&generator->reference, scene));
    for (uint32_t id = 0; id < scene->entity_count; id++)
        vci_reference_apply_edit(&generator->reference, id, &scene->steps.items[id]);
}

// Returns false if allocation fails.
static bool generate_scene(scene_generator *generator) {
    static void (*const scene_generators[])(scene_generator *) = {
        vci_generate_open_scene,   vci_generate_room_scene, vci_generate_group_scene,
        vci_generate_region_scene, vci_generate_bsp_scene,  vci_generate_occluder_scene,
        vci_generate_level_scene,
    };
    static void (*const script_generators[])(scene_generator *) = {
        vci_generate_edit_script, vci_generate_sight_line_script, vci_generate_data_update_script};
    if (setjmp(*generator->out_of_memory)) return false;
    scene_generators[generator->scene->type](generator);
    prepare_reference(generator);
    script_generators[generator->scene->script](generator);
    return true;
}

conform_scene *vci_scene_create(const plugin_profile *profile, const scene_desc *desc) {
    conform_scene *scene = vci_allocate(nullptr, 1, sizeof *scene);
    if (!scene) return nullptr;
    *scene = (conform_scene){.type = desc->type, .script = desc->script, .number = desc->number};
    if (desc->type == SCENE_LEVEL) {
        scene->level = desc->level;
        scene->up = vc_stage_up(scene->level->stage);
    }
    jmp_buf out_of_memory;
    uint64_t seed = desc->seed;
    seed = rng_next(&seed) ^
           ((uint64_t)scene->script << 40 | (uint64_t)scene->type << 32 | scene->number);
    scene_generator generator = {scene, profile, rng_next(&seed), .out_of_memory = &out_of_memory};
    bool succeeded = generate_scene(&generator);
    vci_reference_destroy(&generator.reference);
    if (succeeded) return scene;
    vci_scene_destroy(scene);
    return nullptr;
}
