// The reference: a ray caster in doubles that models a renderer. It clips at the near plane, culls
// back faces, and is blocked only by opaque triangles in the observer's layers and by what the
// level data declares. It shares no geometry code with the core or any plugin.
//
// It is conservative: an entity is seen only if a ray reaches it and clears every wall and edge by
// the scene's margin. What it sees is therefore visible under any rounding, but it may miss some
// visible entities.
#ifndef CONFORM_REFERENCE_REFERENCE_H
#define CONFORM_REFERENCE_REFERENCE_H

#include "conform/scene.h"

// The state of one entity id, after the steps so far.
typedef struct entity_state {
    // Whether the id is in use, and whether it ever was.
    bool exists, was_used;
    bool is_original; // As VC_ENTITY_ORIGINAL.
    bool is_listed;   // Whether a BSP leaf lists this id.
    // The STEP_ADD that would create it in its current state.
    scene_step description;
    double min[3], max[3];                          // World bounds.
    uint32_t triangle_count, opaque_triangle_count; // The opaque triangles come first.
} entity_state;

// A camera's line of sight starts on its near plane, and a light's at its position.
typedef struct sight_ray {
    vec3 origin, direction; // `direction` has length 1.
} sight_ray;

typedef struct ray_hit {
    double distance;
    uint32_t entity; // The occluder that was hit, as scene_step.entity; or VC_NONE.
} ray_hit;

// An interval of distances along a ray; empty if from > to.
typedef struct ray_span {
    double from, to;
} ray_span;

// A convex polygon, as its plane and an inward-facing plane through each edge.
typedef struct bounded_plane {
    double plane[4], (*edge_planes)[4];
    uint32_t count; // The number of edge planes; 0 if the polygon has no area.
    vec3 center;
    double radius; // Of the bounding sphere around `center`.
} bounded_plane;

// An observer's volume, computed from a scene_view independently of vc_observer.
typedef struct view_volume {
    const scene_view *view;
    bool has_projection, is_orthographic, is_range_query;
    bool is_eye_in_level; // It is neither a mirror nor orthographic.
    vec3 eye, forward;
    double rows[3][4]; // The x, y and w rows of the clip matrix.
    double planes[6][4];
    uint32_t plane_count; // The near plane is the first.
} view_volume;

// A ray that crosses more open leaves counts as blocked, which is conservative.
constexpr int MAX_PATH_LEAF_COUNT = 256;

// The BSP leaves that a ray passes through.
typedef struct leaf_path {
    struct leaf_span {
        uint32_t leaf;
        ray_span span;
    } spans[MAX_PATH_LEAF_COUNT]; // The open leaves, in order.
    uint32_t count;
    uint32_t solid_leaf; // The leaf that ended it, or VC_NONE.
    double end;          // The distance at which it enters that leaf, or infinity.
} leaf_path;

// The reference's copy of a scene's state, and the current view.
typedef struct reference_state {
    const conform_scene *scene;
    double margin;
    memory_arena arena;
    entity_state *entities; // By id.
    uint32_t entity_limit;
    struct room_set *room_set;
    struct portal_lists *portal_lists;
    const occluder_bvh *occluders; // Reset to nullptr when an occluder is edited.
    occluder_bvh *own_occluders;   // Owns `occluders`, unless the user's level does.
    bounded_plane **openings;      // By region.
    view_volume view_volume;
    uint8_t *visibility; // By id: the entity_visibility in the last view.
} reference_state;

// AT_VOLUME_EDGE is within rounding of the volume's surface. SEEN is reached by a line of sight.
typedef enum entity_visibility : uint8_t {
    OUT_OF_VOLUME,
    AT_VOLUME_EDGE,
    IN_VOLUME,
    SEEN
} entity_visibility;

// reference.c. Each function that returns bool returns false if allocation fails.
bool vci_reference_create(reference_state *reference, const conform_scene *scene);
// Call it after the scene's rooms or regions have changed.
bool vci_reference_reload_authored_data(reference_state *reference);
void vci_reference_destroy(reference_state *reference);
void vci_reference_apply_edit(reference_state *reference, uint32_t id, const scene_step *step);
// Makes `view` the observer of the calls below. Call it again after an edit.
bool vci_reference_set_view(reference_state *reference, const scene_view *view);
// Writes one of the entity's triangles, in the world, counter-clockwise from its front.
void vci_get_world_triangle(const entity_state *entity, uint32_t index, vec3 corners[3]);

// sight_lines.c. These ignore the flags and layers of the entity that is looked at.

// Fills in `visibility`. Returns false if memory runs out.
bool vci_reference_classify_entities(reference_state *reference);
// Whether the line of sight through `point` reaches the entity.
bool vci_reference_sees_entity_through(const reference_state *reference, uint32_t id, vec3 point);
// Finds the first surface that blocks the ray. Groups and regions do not count.
ray_hit vci_reference_cast_ray(const reference_state *reference, const sight_ray *ray,
                               double max_distance);

// geometry.c
static inline vec3 get_ray_point(const sight_ray *ray, double distance) {
    return vec3_add_scaled(ray->origin, ray->direction, distance);
}
static inline bool is_span_empty(ray_span span) { return !(span.from <= span.to); }
#define WHOLE_LINE ((ray_span){-INFINITY, INFINITY})
// These return the part of `span` that is at least `inset` in front of each plane, or in the box.
ray_span vci_clip_span_to_planes(ray_span span, const sight_ray *ray, const double *planes,
                                 uint32_t count, double inset);
ray_span vci_clip_span_to_box(ray_span span, const sight_ray *ray, const double min[3],
                              const double max[3]);
// These return the distance by which `point` is inside, which is negative if it is outside.
double vci_get_depth_in_planes(const double *planes, uint32_t count, vec3 point);
double vci_get_depth_in_box(const vc_box *box, vec3 point);
// Writes the inward-facing planes of `box`.
void vci_make_box_planes(const vc_box *box, double planes[6][4]);
// These write to `polygon`. `arena` records an allocation failure.
void vci_make_bounded_plane(memory_arena *arena, const vec3 *points, uint32_t count,
                            bounded_plane *polygon);
void vci_make_bounded_plane_from_floats(memory_arena *arena, const float *points, uint32_t count,
                                        bounded_plane *polygon);
// Returns the span in which `ray` is within `depth` of the plane of `polygon`.
ray_span vci_intersect_ray_with_slab(const sight_ray *ray, const bounded_plane *polygon,
                                     double depth);
// Returns whether `ray` stays `margin` inside the edges of `polygon` throughout the span `slab`.
bool vci_passes_through_polygon(const sight_ray *ray, const bounded_plane *polygon, ray_span slab,
                                double margin);
// Returns the signed distance to `plane` along `ray`, or -INFINITY if they are parallel.
double vci_intersect_ray_with_plane(const sight_ray *ray, const double plane[4]);
// Returns a random point of a convex polygon, often near an edge or a corner.
vec3 vci_sample_polygon(const float *points, uint32_t count, uint64_t *random_state);

// view_volume.c
void vci_init_view_volume(const scene_view *view, view_volume *volume);
entity_visibility vci_reference_classify_bounds(const reference_state *reference,
                                                const entity_state *entity);
// Writes to `ray` the line of sight through `point`, and returns its span in the view volume.
ray_span vci_reference_make_ray(const reference_state *reference, vec3 point, sight_ray *ray);
// Returns the point of the near plane at the screen coordinates `x` and `y`, each from -1 to 1.
vec3 vci_unproject_screen_point(const view_volume *volume, double x, double y);

// vci_reference_trace_rooms and vci_reference_trace_bsp return the distance at which their data
// blocks the ray. It is -INFINITY if the reference cannot decide, so that the ray sees nothing.

// rooms.c
void vci_reference_prepare_rooms(reference_state *reference);
double vci_reference_trace_rooms(const reference_state *reference, const sight_ray *ray);
// Returns whether `entity` is so far from all rooms that they cannot cull it.
bool vci_reference_is_outside_rooms(const reference_state *reference, const entity_state *entity);

// bsp.c
void vci_reference_prepare_bsp(reference_state *reference);
const vc_bsp_leaf *vci_reference_find_bsp_leaf(const vc_bsp *bsp, vec3 point);
// Writes to `path` the leaves within `margin` of `ray`, inside the tree's bounds.
void vci_reference_trace_bsp_leaves(const vc_bsp *bsp, const sight_ray *ray, double margin,
                                    leaf_path *path);
double vci_reference_trace_bsp(const reference_state *reference, const sight_ray *ray,
                               leaf_path *path);
// Returns whether `entity_span` of `path` overlaps a leaf that lists the entity with `id`.
bool vci_reference_is_listed_on_path(const reference_state *reference, const leaf_path *path,
                                     uint32_t id, ray_span entity_span);

// occluders.c
// Returns nullptr if memory runs out.
occluder_bvh *vci_occluder_bvh_create(const reference_state *reference);
void vci_occluder_bvh_destroy(occluder_bvh *bvh);
// `layers` is as in vc_observer.
ray_hit vci_occluder_bvh_trace(const occluder_bvh *bvh, const sight_ray *ray, uint32_t layers,
                               double max_distance);

// groups_and_regions.c
void vci_reference_prepare_regions(reference_state *reference);
bool vci_reference_regions_allow_ray(const reference_state *reference, const sight_ray *ray,
                                     const entity_state *entity);
bool vci_reference_groups_allow_ray(const reference_state *reference, const sight_ray *ray,
                                    const entity_state *entity);

#endif
