// Camera poses, biased toward those at which schemes fail: in doorways, against walls and doors,
// and at the end of long lines of sight.
#include "conform/generators/generator.h"

constexpr int MAX_WALL_SEARCH_ATTEMPTS = 8;
// The maximum number of hill-climbing steps in the search for a long line.
constexpr int MAX_CLIMB_STEPS = 32;

static vec3 sample_aperture(scene_generator *generator) {
    scene_aperture aperture =
        generator->scene->apertures
            .items[random_below(generator, generator->scene->apertures.count)];
    return vci_sample_polygon(aperture.points, aperture.count, &generator->random_state);
}

static vec3 sample_entity_bounds(scene_generator *generator) {
    if (generator->initial_entity_count) {
        const scene_step *step =
            &generator->scene->steps
                 .items[random_below(generator, generator->initial_entity_count)];
        vec3 point = vci_random_point_in_box(generator, &step->bounds);
        if (step->has_transform) point = transform_point(step->transform, point);
        if (vci_get_depth_in_box(&generator->bounds, point) >= 0) return point;
    }
    return vci_random_point_in_box(generator, &generator->bounds);
}

// Returns `point` moved in a random direction. The distances are in layout units.
static vec3 jitter_point(scene_generator *generator, vec3 point, double min_distance,
                         double max_distance) {
    double distance =
        generator->unit_length * random_log_between(generator, min_distance, max_distance);
    return vec3_add_scaled(point, vci_random_direction(generator), distance);
}

static vec3 sample_eye(scene_generator *generator) {
    uint32_t choice = random_below(generator, 12);
    if (choice == 0)
        return jitter_point(generator, vci_random_point_in_box(generator, &generator->bounds), 5,
                            20);
    if (choice < 4 || (choice < 7 && !generator->scene->apertures.count))
        return jitter_point(generator, sample_entity_bounds(generator), 0.1, 2);
    if (choice >= 9 || !generator->scene->apertures.count)
        return vci_random_point_in_box(generator, &generator->bounds);
    if (choice == 4) return sample_aperture(generator);
    return choice < 7 ? jitter_point(generator, sample_aperture(generator), 0.001, 0.3)
                      : jitter_point(generator, sample_aperture(generator), 0.5, 4);
}

// Returns a ray that rarely starts in a solid leaf, toward an entity or an aperture, or along an
// axis.
static sight_ray sample_view_ray(scene_generator *generator) {
    const vc_bsp *bsp = &generator->scene->bsp;
    vec3 eye = sample_eye(generator);
    while (bsp->leaf_count && vci_reference_find_bsp_leaf(bsp, eye)->cluster < 0 &&
           !random_one_in(generator, 60))
        eye = sample_eye(generator);
    vec3 target = generator->scene->apertures.count && random_one_in(generator, 2)
                      ? sample_aperture(generator)
                      : sample_entity_bounds(generator);
    vec3 forward = vec3_normalize(vec3_sub(jitter_point(generator, target, 0.01, 2), eye));
    if (random_one_in(generator, 5) || vec3_length(forward) == 0) {
        vec3 axis = vec3_normalize(generator->axes[random_below(generator, 3)]);
        forward = vec3_scale(axis, random_one_in(generator, 2) ? 1 : -1);
    }
    return (sight_ray){eye, forward};
}

vec3 vci_perturb_direction(scene_generator *generator, vec3 direction) {
    double length = random_log_between(generator, 0.02, 0.7);
    return vec3_normalize(vec3_add_scaled(direction, vci_random_direction(generator), length));
}

double vci_get_exit_distance(const scene_generator *generator, const sight_ray *ray) {
    double min[3], max[3], border = 4 * generator->unit_length;
    for (int k = 0; k < 3; k++) {
        min[k] = generator->bounds.min[k] - border;
        max[k] = generator->bounds.max[k] + border;
    }
    ray_span inside = vci_clip_span_to_box((ray_span){0, INFINITY}, ray, min, max);
    return is_span_empty(inside) ? 0 : inside.to;
}

// Returns the smaller of `distance` and the distance at which `ray` first crosses the surface of
// `box`.
static double clip_to_box_surface(const sight_ray *ray, const vc_box *box, double distance) {
    double planes[6][4];
    vci_make_box_planes(box, planes);
    ray_span inside = vci_clip_span_to_planes(WHOLE_LINE, ray, (double *)planes, 6, 0);
    if (is_span_empty(inside) || inside.to <= 0) return distance;
    return fmin(distance, inside.from > 0 ? inside.from : inside.to);
}

// Finds a ray that ends on a wall or a closed door, and returns its length; or 0.
static double find_wall(scene_generator *generator, sight_ray *ray) {
    const conform_scene *scene = generator->scene;
    for (int attempt = 0; attempt < MAX_WALL_SEARCH_ATTEMPTS; attempt++) {
        *ray = sample_view_ray(generator);
        double exit_distance = vci_get_exit_distance(generator, ray);
        double distance =
            vci_reference_cast_ray(&generator->reference, ray, exit_distance).distance;
        for (uint32_t i = 0; i < scene->groups.group_count; i++)
            distance = clip_to_box_surface(ray, &scene->groups.groups[i].box, distance);
        for (uint32_t i = 0; i < scene->regions.region_count; i++)
            distance = clip_to_box_surface(ray, &scene->regions.regions[i].box, distance);
        if (distance > 0 && distance < exit_distance) return distance;
    }
    return 0;
}

// Returns a view ray so near a wall that the near plane may be before it, intersect it, or be
// beyond it. It may enlarge `*z_near`.
static sight_ray generate_ray_near_wall(scene_generator *generator, double *z_near) {
    sight_ray ray;
    double distance = find_wall(generator, &ray);
    if (random_one_in(generator, 2))
        *z_near = generator->unit_length * random_log_between(generator, 0.3, 5);
    double clearance = fmin(*z_near * random_log_between(generator, 0.05, 1.5), distance);
    ray.origin = get_ray_point(&ray, distance - clearance);
    if (random_one_in(generator, 2))
        ray.direction = vci_perturb_direction(generator, ray.direction);
    return ray;
}

// Moves the ray's origin back to the previous surface, and returns the distance to the next. A line
// that meets no surface shows nothing about occlusion, and has the length 0.
static double extend_line(const scene_generator *generator, sight_ray *ray) {
    sight_ray back = {ray->origin, vec3_scale(ray->direction, -1)};
    double exit_ahead = vci_get_exit_distance(generator, ray),
           exit_behind = vci_get_exit_distance(generator, &back);
    double ahead = vci_reference_cast_ray(&generator->reference, ray, exit_ahead).distance;
    double behind = vci_reference_cast_ray(&generator->reference, &back, exit_behind).distance;
    if (ahead == exit_ahead && behind == exit_behind) return 0;
    ray->origin = get_ray_point(&back, behind);
    return ahead + behind;
}

// A long line passes many Cells and narrow gaps. It is found by hill climbing from a point in front
// of a wall, which is in open space however little of that the level has.
static sight_ray generate_ray_on_long_line(scene_generator *generator) {
    sight_ray best;
    double wall_distance = find_wall(generator, &best), best_length = 0;
    double clearance = generator->unit_length / 4;
    // A two-sided wall does not tell which of its sides is open, so both are tried.
    sight_ray back = {get_ray_point(&best, wall_distance + clearance),
                      vec3_scale(best.direction, -1)};
    bool is_two_sided =
        vci_reference_cast_ray(&generator->reference, &back, INFINITY).distance < 1.01 * clearance;
    if (is_two_sided && !generator->scene->bsp.leaf_count && !random_one_in(generator, 3))
        best.origin = back.origin;
    else best.origin = get_ray_point(&best, wall_distance - fmin(wall_distance / 2, clearance));
    for (uint32_t step = 0, count = 1 + random_below(generator, MAX_CLIMB_STEPS); step < count;
         step++) {
        sight_ray candidate = {
            get_ray_point(&best, best_length * random_between(generator, 0.05, 0.95))};
        candidate.direction = step && !random_one_in(generator, 4)
                                  ? vci_perturb_direction(generator, best.direction)
                                  : vci_random_direction(generator);
        double length = extend_line(generator, &candidate);
        if (length <= best_length) continue;
        best = candidate;
        best_length = length;
    }
    if (random_one_in(generator, 2))
        best = (sight_ray){get_ray_point(&best, best_length), vec3_scale(best.direction, -1)};
    best.origin = get_ray_point(&best, best_length * random_log_between(generator, 0.02, 0.5));
    return best;
}

observer_pose vci_generate_pose(scene_generator *generator) {
    double z_near = generator->unit_length * random_log_between(generator, 0.02, 0.6);
    uint32_t choice =
        generator->scene->type == SCENE_OPEN ? UINT32_MAX : random_below(generator, 8);
    // A user's level may be mostly solid and have no apertures, so it gets more long lines.
    uint32_t long_line_eighths = generator->scene->script != SCRIPT_EDITS ? 5
                                 : generator->scene->level                ? 4
                                                                          : 1;
    bool is_on_long_line = choice >= 2 && choice < 2 + long_line_eighths;
    sight_ray ray = choice < 2        ? generate_ray_near_wall(generator, &z_near)
                    : is_on_long_line ? generate_ray_on_long_line(generator)
                                      : sample_view_ray(generator);
    // A camera that looks along a layout axis gets its other axes from the layout too.
    vec3 side = vci_random_direction(generator);
    for (int k = 0; k < 3; k++)
        if (fabs(vec3_dot(ray.direction, vec3_normalize(generator->axes[k]))) > 1 - FLT_EPSILON)
            side = generator->axes[(k + 1) % 3];
    vec3 right = vec3_normalize(vec3_cross(ray.direction, side));
    return (observer_pose){ray.origin,    right,  vec3_cross(right, ray.direction),
                           ray.direction, z_near, is_on_long_line};
}
