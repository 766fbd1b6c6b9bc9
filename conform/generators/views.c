// Generates observers of every type, with their layer masks and door states.
#include "conform/generators/generator.h"

static double get_scene_size(const scene_generator *generator) {
    return get_box_diagonal(&generator->bounds) + generator->unit_length;
}

static void make_look(scene_generator *generator, const observer_pose *pose, vc_look *look) {
    vec3_store(look->eye, pose->eye);
    vec3_store(look->target, vec3_add_scaled(pose->eye, pose->forward, get_scene_size(generator)));
    vec3_store(look->up, pose->up);
    look->fovy = random_between(generator, 15, 130);
    look->aspect = random_log_between(generator, 0.5, 2.5);
    look->z_near = pose->z_near;
    look->z_far =
        random_one_in(generator, 2)
            ? 0
            : look->z_near + get_scene_size(generator) * random_log_between(generator, 0.2, 2);
}

// Makes a camera with the whole scene in view, since only then are large Cells fully visible.
static void make_overview(scene_generator *generator, observer_pose *pose, vc_look *look) {
    pose->eye = vec3_add_scaled(get_box_center(&generator->bounds), pose->forward,
                                -get_scene_size(generator));
    make_look(generator, pose, look);
    look->fovy = 130;
    look->z_far = 0;
}

// Sets the matrices of `view`, in a random handedness and depth convention. `rows` give clip-space
// x, y, depth (0 to w) and w from the eye-space vector (right, up, forward, 1).
static void set_matrices(scene_generator *generator, const observer_pose *pose, double rows[4][4],
                         scene_view *view) {
    double handedness = random_one_in(generator, 3) ? 1 : -1;
    vec3 axes[3] = {pose->right, pose->up, vec3_scale(pose->forward, handedness)};
    for (int row = 0; row < 3; row++) {
        for (int k = 0; k < 3; k++) view->matrix[4 * k + row] = (float)vec3_get(axes[row], k);
        view->matrix[12 + row] = (float)-vec3_dot(axes[row], pose->eye);
    }
    view->matrix[15] = 1;
    view->type = VIEW_MATRICES;
    view->depth = (vc_depth)random_below(generator, 3);
    for (int k = 0; k < 4; k++) {
        if (view->depth == VC_DEPTH_MINUS_ONE_TO_ONE) rows[2][k] = 2 * rows[2][k] - rows[3][k];
        if (view->depth == VC_DEPTH_ONE_TO_ZERO) rows[2][k] = rows[3][k] - rows[2][k];
        for (int row = 0; row < 4; row++)
            view->projection[4 * k + row] = (float)(rows[row][k] * (k == 2 ? handedness : 1));
    }
}

static void make_perspective(scene_generator *generator, observer_pose *pose, bool is_mirror,
                             scene_view *view) {
    double rows[4][4] = {[3] = {0, 0, 1, 0}};
    for (int k = 0; k < 2; k++) {
        rows[k][k] = random_log_between(generator, 0.6, 4);
        // Off-center.
        if (random_one_in(generator, 3)) rows[k][2] = random_between(generator, -1.2, 1.2);
    }
    double z_near = pose->z_near;
    double depth_scale =
        random_one_in(generator, 2)
            ? 1
            : 1 + z_near / (get_scene_size(generator) * random_log_between(generator, 0.2, 2));
    vec3 normal = {0, 0, 1};
    if (is_mirror) { // An oblique mirror is at the pose, and the eye moves behind it.
        view->has_from = true;
        vec3_store_floats(view->from,
                          vec3_add_scaled(pose->eye, pose->forward, 0.05 * generator->unit_length));
        z_near = generator->unit_length * random_log_between(generator, 0.5, 30);
        // A small mirror's near face stays in the room of `from`, wherever the eye is.
        double zoom =
            random_one_in(generator, 2) ? fmax(4 * z_near / generator->unit_length, 1) : 1;
        for (int k = 0; k < 2; k++) rows[k][k] *= zoom;
        pose->eye = vec3_add_scaled(pose->eye, pose->forward, -z_near);
        normal = vec3_normalize(vec3_add_scaled(normal, vci_random_direction(generator), 0.25));
        depth_scale = 0.5;
    }
    make_plane(rows[2], vec3_scale(normal, depth_scale), (vec3){0, 0, z_near});
    set_matrices(generator, pose, rows, view);
}

static void make_orthographic(scene_generator *generator, const observer_pose *pose,
                              scene_view *view) {
    double rows[4][4] = {[3] = {0, 0, 0, 1}};
    for (int k = 0; k < 2; k++)
        rows[k][k] = 1 / (get_scene_size(generator) * random_log_between(generator, 0.02, 0.6));
    // An oblique projection.
    if (random_one_in(generator, 4)) rows[0][2] = rows[0][0] * random_between(generator, -0.7, 0.7);
    rows[2][2] = 1 / (get_scene_size(generator) * random_log_between(generator, 0.3, 2));
    set_matrices(generator, pose, rows, view);
}

// Usually returns 0, for all layers; otherwise a mask that is likely to exclude occluders.
static uint32_t choose_layers(scene_generator *generator) {
    if (!random_one_in(generator, 6) || !generator->initial_entity_count) return 0;
    uint32_t layers =
        generator->scene->steps.items[random_below(generator, generator->initial_entity_count)]
            .layers;
    switch (random_below(generator, 4)) {
    case 0: return layers;
    case 1: return ~layers;
    case 2: return 1U << random_below(generator, 3);
    default: return ~(1U << random_below(generator, 3));
    }
}

scene_view *vci_generate_view(scene_generator *generator) {
    scene_view *view = vci_generator_allocate(generator, 1, sizeof *view);
    view->type = VIEW_POINT_LIGHT; // Until it has a pose.
    view->layers = choose_layers(generator);
    if (random_one_in(generator, 2))
        view->closed_doors =
            random_one_in(generator, 4) ? UINT64_MAX : rng_next(&generator->random_state);
    view->seed = rng_next(&generator->random_state);
    require_allocation(generator, vci_reference_set_view(&generator->reference, view));
    observer_pose pose = vci_generate_pose(generator);
    view->type = VIEW_LOOK;
    vec3_store_floats(view->position, pose.eye);
    vec3_store_floats(view->direction, pose.forward);
    view->range = (float)(get_scene_size(generator) * random_log_between(generator, 0.1, 1));
    view->angle = (float)random_log_between(generator, 10, 180);
    for (int k = 0; k < 3; k++) {
        view->box.min[k] = view->position[k] - view->range / 2;
        view->box.max[k] = view->position[k] + view->range / 3;
    }

    if (pose.is_on_long_line && generator->scene->script == SCRIPT_SIGHT_LINES &&
        !random_one_in(generator, 3)) {
        // A wide view with no wall at its near plane gives a traversal many routes to one Cell.
        view->range = (float)get_scene_size(generator);
        make_look(generator, &pose, &view->look);
        view->look.fovy = random_between(generator, 90, 150);
        view->look.z_near = generator->unit_length / 100;
        view->look.z_far = 0;
        if (random_one_in(generator, 2)) view->type = VIEW_POINT_LIGHT;
        return view;
    }

    // Nothing blocks a range query, so only the edit script has those.
    uint32_t choice = random_below(generator, generator->scene->script == SCRIPT_EDITS ? 24 : 23);
    if (choice < (generator->scene->script == SCRIPT_EDITS ? 2 : 1))
        make_overview(generator, &pose, &view->look);
    else if (choice < 9) make_look(generator, &pose, &view->look);
    else if (choice < 16) make_perspective(generator, &pose, choice >= 13, view);
    else if (choice < 19) make_orthographic(generator, &pose, view);
    else if (choice < 23) view->type = choice < 21 ? VIEW_POINT_LIGHT : VIEW_SPOT_LIGHT;
    else view->type = random_one_in(generator, 2) ? VIEW_SPHERE : VIEW_BOX;

    return view;
}
