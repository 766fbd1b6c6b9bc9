// Generates a scene's entities, the scripts that edit them, and scenes without level data.
#include "conform/generators/generator.h"

constexpr int ROUND_COUNT = 4;
constexpr int QUERIES_PER_ROUND = 6;

void vci_generator_add_entity(scene_generator *generator, scene_step step) {
    step.type = STEP_ADD;
    step.entity = generator->scene->entity_count++;
    if (!step.layers) step.layers = random_one_in(generator, 12) ? 2 : 1;
    push_step(generator, step);
}

void vci_generator_add_flat_entity(scene_generator *generator, const float *points,
                                   uint32_t count) {
    scene_step step = {.bounds = make_empty_box()};
    add_points_to_box(&step.bounds, points, count);
    vci_generator_add_entity(generator, step);
}

void vci_generator_add_mesh_entity(scene_generator *generator, const float *triangles,
                                   uint32_t count, uint32_t opaque_count, uint32_t flags) {
    conform_scene *scene = generator->scene;
    vc_model *model = nullptr;
    vc_mesh_desc mesh = {.positions = triangles, .vertex_count = 3 * count};
    mesh.opaque_ranges = &(vc_index_range){0, 3 * opaque_count};
    mesh.opaque_range_count = opaque_count > 0;
    require_allocation(generator, ARRAY_RESERVE(nullptr, scene->models, scene->models.count + 1));
    require_allocation(generator, vc_model_create_from_mesh(&mesh, &model, nullptr) == VC_OK);
    scene->models.items[scene->models.count++] = model;
    vci_generator_add_entity(generator, (scene_step){
                                            .flags = flags,
                                            .model = model,
                                            .bounds = vc_model_describe(model)->bounds,
                                        });
}

// Returns a box around `center`. Most are small; some are points, flat, long, or as large as
// several rooms.
static vc_box generate_box(scene_generator *generator, vec3 center) {
    double size = generator->unit_length * (random_one_in(generator, 8)
                                                ? random_log_between(generator, 1, 12)
                                                : random_log_between(generator, 0.03, 0.8));
    if (random_one_in(generator, 30)) size = 0;
    vc_box box;
    for (int k = 0; k < 3; k++) {
        double half_extent =
            random_one_in(generator, 16) ? 0 : size * random_log_between(generator, 0.1, 1);
        box.min[k] = (float)(vec3_get(center, k) - half_extent);
        box.max[k] = (float)(vec3_get(center, k) + half_extent);
    }
    return box;
}

// Gives `step` a transform that maps `from` to `to`, with or without a rotation.
static void generate_transform(scene_generator *generator, scene_step *step, vec3 from, vec3 to) {
    vec3 axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    if (random_one_in(generator, 2)) {
        axes[0] = vci_random_direction(generator);
        axes[1] = get_perpendicular(axes[0]);
        axes[2] = vec3_cross(axes[0], axes[1]);
    }
    for (int k = 0; k < 3; k++) {
        vec3_store_floats(step->transform + 4 * k, axes[k]);
        to = vec3_add_scaled(to, axes[k], -vec3_get(from, k));
    }
    vec3_store_floats(step->transform + 12, to);
    step->transform[15] = 1;
    step->has_transform = true;
}

// Returns a point in `box` or, occasionally, outside it.
static vec3 generate_position(scene_generator *generator, const vc_box *box) {
    vec3 point = vci_random_point_in_box(generator, box);
    if (!random_one_in(generator, 10)) return point;
    bool is_unbounded = generator->scene->type == SCENE_OPEN && generator->scene->number % 2;
    double distance =
        generator->unit_length * random_log_between(generator, 1, is_unbounded ? 1e5 : 20);
    return vec3_add_scaled(point, vci_random_direction(generator), distance);
}

void vci_scatter_entities(scene_generator *generator, const vc_box *box, uint32_t count) {
    while (count--) {
        vec3 center = generate_position(generator, box);
        scene_step step = {};
        if (random_one_in(generator, 6)) generate_transform(generator, &step, (vec3){}, center);
        step.bounds = generate_box(generator, step.has_transform ? (vec3){} : center);
        if (random_one_in(generator, 40)) step.flags = VC_ENTITY_HIDDEN;
        vci_generator_add_entity(generator, step);
    }
}

// Appends a random edit of the entity that `add_step` added. A move may go anywhere in `target`.
static void generate_edit(scene_generator *generator, scene_step add_step, const vc_box *target) {
    scene_step step = {.entity = add_step.entity};
    vec3 local_center = get_box_center(&add_step.bounds);
    vec3 world_center =
        add_step.has_transform ? transform_point(add_step.transform, local_center) : local_center;
    vec3 to = random_one_in(generator, 2)
                  ? generate_position(generator, target)
                  : vec3_add_scaled(world_center, vci_random_direction(generator),
                                    generator->unit_length / 2);
    uint32_t choice = random_below(generator, 10);
    if (choice < 6 && (choice < 2 || add_step.model || add_step.has_transform)) {
        step.type = STEP_MOVE;
        generate_transform(generator, &step, local_center, to);
    } else if (choice < 6) {
        step.type = STEP_RESIZE;
        step.bounds = generate_box(generator, to);
    } else if (choice < 8) {
        step.type = random_one_in(generator, 2) ? STEP_SET_FLAGS : STEP_CLEAR_FLAGS;
        step.flags = random_one_in(generator, 4) ? VC_ENTITY_ALWAYS_VISIBLE : VC_ENTITY_HIDDEN;
    } else {
        step.type = STEP_REMOVE;
    }
    push_step(generator, step);
}

// Appends a few edits or, in a scene without level data, so many that a scheme must create and
// destroy Cells.
static void generate_edits(scene_generator *generator) {
    conform_scene *scene = generator->scene;
    bool is_open = scene->type == SCENE_OPEN;
    uint32_t step_count = scene->steps.count,
             max_small_edit_count = scene->entity_count / 4 < 60 ? scene->entity_count / 4 : 60;
    uint32_t edit_count = is_open && random_one_in(generator, 2)
                              ? scene->entity_count
                              : 1 + random_below(generator, max_small_edit_count + 1);
    vc_box target = is_open && random_one_in(generator, 2)
                        ? generate_box(generator, generate_position(generator, &generator->bounds))
                        : generator->bounds;
    for (uint32_t i = 0; i < edit_count; i++) {
        scene_step add_step = scene->steps.items[random_below(generator, step_count)];
        // A level's data may depend on the positions of its occluders.
        bool is_static = scene->level && add_step.flags & VC_ENTITY_OCCLUDER;
        if (add_step.type == STEP_ADD && !is_static) generate_edit(generator, add_step, &target);
    }
    if (is_open && random_one_in(generator, 5)) {
        uint32_t kept_count = random_one_in(generator, 2) ? 0 : scene->entity_count / 10;
        for (uint32_t entity = kept_count; entity < scene->entity_count; entity++)
            push_step(generator, (scene_step){.type = STEP_REMOVE, .entity = entity});
    }
    if (!random_one_in(generator, 4)) vci_scatter_entities(generator, &target, 1 + edit_count / 4);
}

void vci_generate_edit_script(scene_generator *generator) {
    for (int round = 0; round < ROUND_COUNT; round++) {
        if (round && !random_one_in(generator, 5)) generate_edits(generator);
        if (round && generator->scene->type != SCENE_OPEN && random_one_in(generator, 2))
            push_step(generator, (scene_step){.type = STEP_SET_DATA,
                                              .seed = rng_next(&generator->random_state)});
        for (int i = 0; i < QUERIES_PER_ROUND; i++)
            push_step(generator,
                      (scene_step){.type = STEP_QUERY, .view = vci_generate_view(generator)});
    }
}

// The entities do not change, so only the level data can make the two schemes differ.
void vci_generate_data_update_script(scene_generator *generator) {
    constexpr int SCATTERED_COUNT = 800;
    constexpr int UPDATE_COUNT = 24;
    constexpr int QUERIES_PER_UPDATE = 12;
    vci_scatter_entities(generator, &generator->bounds, SCATTERED_COUNT);
    for (int update = 0; update < UPDATE_COUNT; update++) {
        push_step(generator,
                  (scene_step){.type = STEP_SET_DATA, .seed = rng_next(&generator->random_state)});
        for (int i = 0; i < QUERIES_PER_UPDATE; i++)
            push_step(generator,
                      (scene_step){.type = STEP_QUERY, .view = vci_generate_view(generator)});
    }
}

void vci_generate_open_scene(scene_generator *generator) {
    static const uint32_t counts[] = {300, 5000, 40, 0, 1500, 3};
    uint32_t count = counts[generator->scene->number % countof(counts)];
    vci_generate_layout_transform(generator, (vec3){60, random_one_in(generator, 2) ? 60 : 6, 60},
                                  false);
    vci_scatter_entities(generator, &generator->bounds, count / 2);
    for (int cluster = 0; cluster < 3; cluster++) {
        vc_box cluster_bounds =
            generate_box(generator, vci_random_point_in_box(generator, &generator->bounds));
        vci_scatter_entities(generator, &cluster_bounds, count / 6);
    }
    // Identical boxes, which no split separates.
    if (generator->scene->number % countof(counts) == 4) {
        scene_step duplicate = {
            .bounds =
                generate_box(generator, vci_random_point_in_box(generator, &generator->bounds))};
        for (uint32_t i = 0; i < count; i++) vci_generator_add_entity(generator, duplicate);
    }
    if (generator->scene->number % 4 == 1) { // The limits of the float range.
        const float max = FLT_MAX, distant = 1e30F;
        const vc_box extreme_boxes[] = {{{-max, -max, -max}, {max, max, max}},
                                        {{-max, 0, -max}, {max, 0, max}},
                                        {{distant, distant, distant}, {distant, distant, distant}}};
        for (size_t i = 0; i < countof(extreme_boxes); i++)
            vci_generator_add_entity(generator, (scene_step){.bounds = extreme_boxes[i]});
    }
}
