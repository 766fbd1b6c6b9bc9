// Casts lines of sight, and records which entities they reach.
#include "conform/reference/reference.h"

#include "common/base/random.h"

// The number of rays that each view divides among the entities in its volume.
constexpr int AIMED_RAY_BUDGET = 4000;
// The maximum number of rays that are aimed at one entity, or tried for one sweep ray.
constexpr int MAX_ATTEMPTS = 8;
// The number of rays of each view that go through apertures or along the screen's border, and are
// tested against every unseen entity.
constexpr int SWEEP_RAY_COUNT = 96;

// The rounding error of doubles, as a fraction of the margin. It keeps an entity visible that lies
// in an occluder's plane.
constexpr double COINCIDENCE_TOLERANCE = 1e-6;

// A ray, and the cached results of tracing it.
typedef struct sight_line {
    sight_ray ray;
    ray_span in_volume;
    bool is_traced;
    double hit_distance, room_hit_distance; // The second is NaN until it is needed.
    leaf_path path;
} sight_line;

static bool make_sight_line(const reference_state *reference, vec3 point, sight_line *line) {
    line->is_traced = false;
    line->in_volume = vci_reference_make_ray(reference, point, &line->ray);
    return !is_span_empty(line->in_volume);
}

// Returns whether `line` sees the entity with `id`, which it intersects in `entity_span`.
static bool is_span_visible(const reference_state *reference, sight_line *line, uint32_t id,
                            ray_span entity_span) {
    const entity_state *entity = &reference->entities[id];
    entity_span = (ray_span){fmax(entity_span.from, line->in_volume.from),
                             fmin(entity_span.to, line->in_volume.to)};
    if (is_span_empty(entity_span)) return false;
    if (!line->is_traced) {
        line->is_traced = true;
        line->room_hit_distance = NAN;
        double bsp_distance = vci_reference_trace_bsp(reference, &line->ray, &line->path);
        ray_hit hit = vci_occluder_bvh_trace(reference->occluders, &line->ray,
                                             reference->view_volume.view->layers, bsp_distance);
        line->hit_distance = hit.distance + COINCIDENCE_TOLERANCE * reference->margin;
    }
    entity_span.to = fmin(entity_span.to, line->hit_distance);
    if (is_span_empty(entity_span)) return false;
    if (isnan(line->room_hit_distance))
        line->room_hit_distance = vci_reference_trace_rooms(reference, &line->ray) +
                                  COINCIDENCE_TOLERANCE * reference->margin;
    if (entity_span.from > line->room_hit_distance &&
        !vci_reference_is_outside_rooms(reference, entity))
        return false;
    if (entity->is_listed && entity->is_original &&
        !vci_reference_is_listed_on_path(reference, &line->path, id, entity_span))
        return false;
    return vci_reference_regions_allow_ray(reference, &line->ray, entity) &&
           vci_reference_groups_allow_ray(reference, &line->ray, entity);
}

static bool is_face_drawn(const entity_state *entity, vec3 normal, const sight_ray *ray) {
    double facing = vec3_dot(normal, ray->direction);
    return facing < 0 || (facing > 0 && entity->description.flags & VC_ENTITY_TWO_SIDED);
}

// An entity with triangles counts as seen only where one of them is.
static bool is_entity_visible_on_line(const reference_state *reference, sight_line *line,
                                      uint32_t id) {
    const entity_state *entity = &reference->entities[id];
    ray_span in_box = vci_clip_span_to_box(line->in_volume, &line->ray, entity->min, entity->max);
    uint32_t triangle_count = entity->triangle_count;
    if (is_span_empty(in_box) || (line->is_traced && in_box.from > line->hit_distance))
        return false;
    if (!triangle_count) return is_span_visible(reference, line, id, in_box);
    for (uint32_t i = 0; i < triangle_count; i++) {
        vec3 corners[3];
        vci_get_world_triangle(entity, i, corners);
        vec3 normal = get_polygon_normal(corners, 3);
        if (!is_face_drawn(entity, normal, &line->ray)) continue;
        double hit = vec3_dot(normal, vec3_sub(corners[0], line->ray.origin)) /
                     vec3_dot(normal, line->ray.direction);
        bool is_inside = true;
        for (int k = 0; k < 3 && is_inside; k++)
            is_inside =
                vec3_dot(normal, vec3_cross(vec3_sub(corners[(k + 1) % 3], corners[k]),
                                            vec3_sub(get_ray_point(&line->ray, hit), corners[k]))) >
                0;
        if (is_inside && is_span_visible(reference, line, id, (ray_span){hit, hit})) return true;
    }
    return false;
}

// Casts one ray at a random point of the entity with `id`, and returns whether it sees the entity.
static bool sample_entity(const reference_state *reference, uint32_t id, sight_line *line,
                          uint64_t *random_state) {
    const entity_state *entity = &reference->entities[id];
    uint32_t triangle_count = entity->triangle_count;
    vec3 point, corners[3];
    if (triangle_count) {
        vci_get_world_triangle(entity, rng_below(random_state, triangle_count), corners);
        double u = rng_between(random_state, 0.01F, 0.99F), v = rng_between(random_state, 0, 1);
        point = vec3_add_scaled(corners[0], vec3_sub(corners[1], corners[0]), u);
        point = vec3_add_scaled(point, vec3_sub(corners[2], corners[0]), (1 - u) * v);
    } else { // Mostly corners and edges, which become visible first.
        double coordinates[3];
        for (int k = 0; k < 3; k++) {
            double fraction = fmin(fmax(rng_between(random_state, -1, 2), 0), 1);
            coordinates[k] = entity->min[k] + fraction * (entity->max[k] - entity->min[k]);
        }
        point = vec3_load(coordinates);
    }
    // At such a distance, doubles cannot locate where an orthographic ray crosses the near plane.
    if (vec3_length(point) * DBL_EPSILON > COINCIDENCE_TOLERANCE * reference->margin &&
        reference->view_volume.is_orthographic)
        return false;
    if (!make_sight_line(reference, point, line)) return false;
    if (triangle_count && !is_face_drawn(entity, get_polygon_normal(corners, 3), &line->ray))
        return false;
    double distance = vec3_dot(vec3_sub(point, line->ray.origin), line->ray.direction);
    ray_span entity_span = {distance, distance};
    ray_span in_box = vci_clip_span_to_box(WHOLE_LINE, &line->ray, entity->min, entity->max);
    return is_span_visible(reference, line, id,
                           triangle_count || is_span_empty(in_box) ? entity_span : in_box);
}

static vec3 choose_sweep_target(const reference_state *reference, int ray_index,
                                uint64_t *random_state) {
    const conform_scene *scene = reference->scene;
    if (scene->apertures.count && (ray_index % 4 || !reference->view_volume.has_projection)) {
        vec3 point = {};
        sight_ray ray;
        for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
            scene_aperture aperture =
                scene->apertures.items[rng_below(random_state, scene->apertures.count)];
            point = vci_sample_polygon(aperture.points, aperture.count, random_state);
            if (!is_span_empty(vci_reference_make_ray(reference, point, &ray))) break;
        }
        return point;
    }
    double coordinates[3];
    for (int k = 0; k < 3; k++)
        coordinates[k] = fmin(fmax(rng_between(random_state, -2, 2), -0.999), 0.999);
    if (reference->view_volume.has_projection)
        return vci_unproject_screen_point(&reference->view_volume, coordinates[0], coordinates[1]);
    return vec3_add_scaled(reference->view_volume.eye, vec3_load(coordinates),
                           reference->view_volume.view->range);
}

ray_hit vci_reference_cast_ray(const reference_state *reference, const sight_ray *ray,
                               double max_distance) {
    leaf_path path;
    max_distance = fmin(max_distance, vci_reference_trace_bsp(reference, ray, &path));
    max_distance = fmin(max_distance, vci_reference_trace_rooms(reference, ray));
    return vci_occluder_bvh_trace(reference->occluders, ray, reference->view_volume.view->layers,
                                  fmax(max_distance, 0));
}

bool vci_reference_sees_entity_through(const reference_state *reference, uint32_t id, vec3 point) {
    sight_line line;
    return vci_reference_classify_bounds(reference, &reference->entities[id]) == IN_VOLUME &&
           make_sight_line(reference, point, &line) &&
           is_entity_visible_on_line(reference, &line, id);
}

bool vci_reference_classify_entities(reference_state *reference) {
    const scene_view *view = reference->view_volume.view;
    uint32_t *unseen = vci_allocate(nullptr, reference->entity_limit, sizeof *unseen), count = 0;
    if (!unseen) return false;
    for (uint32_t id = 0; id < reference->entity_limit; id++) {
        const entity_state *entity = &reference->entities[id];
        reference->visibility[id] =
            entity->exists ? vci_reference_classify_bounds(reference, entity) : OUT_OF_VOLUME;
        if (reference->visibility[id] == IN_VOLUME) unseen[count++] = id;
    }

    sight_line line;
    uint32_t attempt_count = 1 + AIMED_RAY_BUDGET / (count + AIMED_RAY_BUDGET / MAX_ATTEMPTS),
             unseen_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        // Each entity has its own random sequence, so that removing another does not change its
        // rays.
        uint64_t random_state = view->seed + reference->entities[unseen[i]].description.entity;
        bool is_seen = false;
        for (uint32_t k = 0; k < attempt_count && !is_seen; k++)
            is_seen = sample_entity(reference, unseen[i], &line, &random_state);
        if (is_seen) reference->visibility[unseen[i]] = SEEN;
        else unseen[unseen_count++] = unseen[i];
    }
    uint64_t random_state = ~view->seed;
    for (int ray_index = 0; ray_index < SWEEP_RAY_COUNT && unseen_count; ray_index++) {
        if (!make_sight_line(reference, choose_sweep_target(reference, ray_index, &random_state),
                             &line))
            continue;
        for (uint32_t i = unseen_count; i-- > 0;) {
            if (!is_entity_visible_on_line(reference, &line, unseen[i])) continue;
            reference->visibility[unseen[i]] = SEEN;
            unseen[i] = unseen[--unseen_count];
        }
    }
    vci_free(nullptr, unseen);
    return true;
}
