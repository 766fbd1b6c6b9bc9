// Generates SCRIPT_SIGHT_LINES, which does not depend on where the scene's entities are: for each
// of many observers, it finds long lines of sight and moves probe entities onto them.
#include "conform/generators/generator.h"

// Each line of sight has one probe entity.
constexpr int LINES_PER_VIEW = 6;
// The number of rays in the search for one long line.
constexpr int RAYS_PER_LINE = 5;
constexpr int VIEWS_PER_COMMIT = 64;
constexpr int PROBE_COUNT = VIEWS_PER_COMMIT * LINES_PER_VIEW;
// A generated scene is one of many; a user's level is all that there is to test on.
constexpr int GENERATED_COMMIT_COUNT = 3;
constexpr int LEVEL_COMMIT_COUNT = 16;

// A ray, and the span of it that is in view and not blocked.
typedef struct visible_line {
    sight_ray ray;
    ray_span span;
    uint32_t occluder; // As ray_hit.entity.
} visible_line;

static double get_line_length(const visible_line *line) { return line->span.to - line->span.from; }

// Replaces `longest` if the line of sight through `point` is longer.
static void try_line(const scene_generator *generator, vec3 point, visible_line *longest) {
    visible_line line;
    line.span = vci_reference_make_ray(&generator->reference, point, &line.ray);
    if (is_span_empty(line.span)) return;
    double max_distance = fmin(line.span.to, vci_get_exit_distance(generator, &line.ray));
    ray_hit hit = vci_reference_cast_ray(&generator->reference, &line.ray, max_distance);
    line.span.to = hit.distance;
    line.occluder = hit.entity;
    if (get_line_length(&line) > get_line_length(longest)) *longest = line;
}

// Returns a point in the view, often at the border of the screen.
static vec3 sample_view_point(scene_generator *generator) {
    const view_volume *volume = &generator->reference.view_volume;
    if (!volume->has_projection)
        return vec3_add_scaled(volume->eye, vci_random_direction(generator),
                               generator->unit_length);
    double screen[2];
    for (int k = 0; k < 2; k++)
        screen[k] = fmin(fmax(random_between(generator, -1.2, 1.2), -0.99), 0.99);
    return vci_unproject_screen_point(volume, screen[0], screen[1]);
}

// Hill climbing from the line through `point`. The result has the length 0 if all are blocked.
static visible_line find_long_line(scene_generator *generator, vec3 point) {
    visible_line longest = {};
    try_line(generator, point, &longest);
    for (int i = 1; i < RAYS_PER_LINE; i++) {
        if (get_line_length(&longest) > 0 && random_one_in(generator, 2))
            point = vec3_add_scaled(longest.ray.origin,
                                    vci_perturb_direction(generator, longest.ray.direction),
                                    longest.span.to);
        else point = sample_view_point(generator);
        try_line(generator, point, &longest);
    }
    return longest;
}

// Returns a small box around `point`. Some extend far from it, so that only one end is in sight.
static vc_box make_probe_bounds(scene_generator *generator, vec3 point) {
    double half_extent = fmax(generator->unit_length * random_log_between(generator, 0.002, 0.1),
                              generator->scene->margin);
    vc_box box;
    vec3_store_floats(box.min, vec3_add_scaled(point, (vec3){1, 1, 1}, -half_extent));
    vec3_store_floats(box.max, vec3_add_scaled(point, (vec3){1, 1, 1}, half_extent));
    while (random_one_in(generator, 4)) {
        uint32_t axis = random_below(generator, 3);
        float length = (float)(get_box_diagonal(&generator->bounds) *
                               random_log_between(generator, 0.01, 0.5));
        if (random_one_in(generator, 2)) box.min[axis] = (float)vec3_get(point, (int)axis) - length;
        else box.max[axis] = (float)vec3_get(point, (int)axis) + length;
    }
    return box;
}

// The targets are the probes from `first_probe` on, and the occluders at which their lines end.
static const scene_view *generate_probed_view(scene_generator *generator, uint32_t first_probe) {
    scene_view *view = vci_generate_view(generator);
    sight_target *targets = vci_generator_allocate(generator, LINES_PER_VIEW, 2 * sizeof *targets);
    view->targets = targets;
    require_allocation(generator, vci_reference_set_view(&generator->reference, view));
    vec3 ahead = vec3_add_scaled(vec3_load_floats(view->position),
                                 vec3_load_floats(view->direction), view->range);
    for (uint32_t i = 0; i < LINES_PER_VIEW; i++) {
        visible_line line = find_long_line(generator, i ? sample_view_point(generator) : ahead);
        if (get_line_length(&line) <= 0) continue;
        double fraction = random_one_in(generator, 4) ? random_between(generator, 0, 1)
                                                      : random_log_between(generator, 0.001, 0.1);
        vec3 point = get_ray_point(&line.ray, line.span.to - fraction * get_line_length(&line));
        push_step(generator, (scene_step){STEP_RESIZE, first_probe + i,
                                          .bounds = make_probe_bounds(generator, point)});
        targets[view->target_count++] = (sight_target){first_probe + i, point};
        if (line.occluder != VC_NONE)
            targets[view->target_count++] = (sight_target){line.occluder, point};
    }
    return view;
}

void vci_generate_sight_line_script(scene_generator *generator) {
    uint32_t first_probe = generator->scene->entity_count;
    for (uint32_t i = 0; i < PROBE_COUNT; i++)
        vci_generator_add_entity(generator,
                                 (scene_step){.bounds = generator->bounds, .layers = UINT32_MAX});
    int commit_count = generator->scene->level ? LEVEL_COMMIT_COUNT : GENERATED_COMMIT_COUNT;
    for (int commit = 0; commit < commit_count; commit++) {
        const scene_view *views[VIEWS_PER_COMMIT];
        for (uint32_t i = 0; i < VIEWS_PER_COMMIT; i++)
            views[i] = generate_probed_view(generator, first_probe + i * LINES_PER_VIEW);
        for (uint32_t i = 0; i < VIEWS_PER_COMMIT; i++)
            push_step(generator, (scene_step){.type = STEP_QUERY, .view = views[i]});
    }
}
