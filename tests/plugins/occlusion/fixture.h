/* Scenes of triangles for the occlusion tests, and exact lines of sight through them. */
#ifndef TESTS_PLUGINS_OCCLUSION_FIXTURE_H
#define TESTS_PLUGINS_OCCLUSION_FIXTURE_H

#include "common/geometry/vector.h"
#include "tests/support/test.h"

enum { WALL = VC_ENTITY_OCCLUDER, TWO_SIDED_WALL = VC_ENTITY_OCCLUDER | VC_ENTITY_TWO_SIDED };

/* Tests describe a scene about the origin; it stands in the world turned, scaled and shifted. */
typedef struct fixture {
    vc_stage *stage;
    vc_query *query;
    dvec3 axes[3], origin;
    DYNAMIC_ARRAY(float) corners; /* of the entity being made, in the world */
} fixture;

/* With a NULL `seed`, the scene stands as it is described. */
fixture fixture_create(const vc_stage_desc *desc, uint64_t *seed);
void fixture_destroy(fixture *s);

double random_between(uint64_t *seed, double low, double high);
dvec3 random_point(uint64_t *seed, double size);

dvec3 fixture_to_world(const fixture *s, dvec3 point);
/* Counter-clockwise from the front. */
void fixture_add_triangle(fixture *s, dvec3 a, dvec3 b, dvec3 c);
/* Its front is towards u x v. */
void fixture_add_rectangle(fixture *s, dvec3 corner, dvec3 u, dvec3 v);
/* Makes an entity of the triangles given since the last one. */
uint32_t fixture_add_entity(fixture *s, uint32_t flags);
uint32_t fixture_add_box(fixture *s, dvec3 center, double half_size);
/* Moves an entity to where it is, so that it no longer counts as unmoved. */
void fixture_mark_moved(const fixture *s, uint32_t id);

vc_observer fixture_look_at(const fixture *s, dvec3 eye, dvec3 target, double fovy);
typedef enum camera_type {
    CAMERA_PERSPECTIVE,
    CAMERA_ORTHOGRAPHIC,
    CAMERA_OBLIQUE,
    CAMERA_TYPE_COUNT
} camera_type;
/* A random camera near (0, 0, 10) that looks down -z. Half of them are mirrored. */
vc_observer fixture_make_camera(const fixture *s, uint64_t *seed, camera_type type);
/* Commits first. */
vc_ids fixture_query(const fixture *s, const vc_observer *observer);

/* Whether a point in the world is well within the view, and no occluder is on the line of sight to
   it or within rounding of that line. Worked out from the Stage's triangles, in doubles. */
bool fixture_is_point_visible(const fixture *s, const vc_observer *observer, dvec3 point);

#endif
