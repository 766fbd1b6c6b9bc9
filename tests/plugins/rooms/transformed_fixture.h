// A test fixture for a small level that is built and observed under a transform: rotated, mirrored,
// translated or scaled. Tests give untransformed coordinates unless a comment says otherwise.
//
// The fixture has two Stages. Stage 0 has the chain under test, and Stage 1 has an octree before
// that chain, so that each check covers both `gather` and `narrow`.
#ifndef TESTS_PLUGINS_ROOMS_TRANSFORMED_FIXTURE_H
#define TESTS_PLUGINS_ROOMS_TRANSFORMED_FIXTURE_H

#include "common/base/name_table.h"
#include "common/geometry/vector.h"
#include "tests/support/test.h"

constexpr int TRANSFORM_COUNT = 9;
// The leading transforms, which map an AABB to an AABB. Groups and regions can use only these.
constexpr int AXIS_ALIGNED_TRANSFORM_COUNT = 6;

#define AABB(min_x, max_x, min_y, max_y, min_z, max_z)                                             \
    ((vc_box){{(float)(min_x), (float)(min_y), (float)(min_z)},                                    \
              {(float)(max_x), (float)(max_y), (float)(max_z)}})
#define VEC3(x, y, z) ((dvec3){x, y, z})

typedef struct transformed_fixture {
    float matrix[16];
    double scale;
    bool is_axis_aligned;
    vc_stage *stages[2];
    vc_query *queries[2];
    name_table entity_names; // Maps names to entity ids.
    vc_observer observer;
    memory_arena arena;
} transformed_fixture;

transformed_fixture *create_fixture(int transform_index, const char *chain);
void destroy_fixture(transformed_fixture *fixture);

// Returns a transformed copy of `points`, which the fixture owns.
const float *transform_points(transformed_fixture *fixture, const dvec3 *points, uint32_t count);
// Likewise for the four corners of `rectangle`, a box that has no extent on one axis.
const float *transform_quad(transformed_fixture *fixture, vc_box rectangle);

void add_room(transformed_fixture *fixture, const char *name, vc_box box);
// portal.points must be transformed already.
void add_portal(transformed_fixture *fixture, vc_portal portal);
// `door` may be null.
void add_doorway(transformed_fixture *fixture, const char *first_room, const char *second_room,
                 vc_box rectangle, const char *door);
void add_group(transformed_fixture *fixture, vc_group group);
// The points of `openings` must be transformed already.
void add_region(transformed_fixture *fixture, const char *name, vc_box box,
                const vc_opening *openings, uint32_t count);
// Adds the entity called `name`, or sets its bounds if it exists.
void set_entity(transformed_fixture *fixture, const char *name, vc_box box);
// As set_entity, for a cube that is half a unit wide.
void set_cube(transformed_fixture *fixture, const char *name, dvec3 center);
// As set_entity, but the Stage applies the transform, which adds a margin for rounding.
void set_entity_by_transform(transformed_fixture *fixture, const char *name, vc_box box);
void set_door_open(transformed_fixture *fixture, const char *door, bool is_open);

// Each of these four sets fixture->observer.
void look_at(transformed_fixture *fixture, dvec3 eye, dvec3 target);
// `from` may be null.
void set_camera(transformed_fixture *fixture, vc_look look, const dvec3 *from);
// The near face is a square that is centered on `eye`.
void set_orthographic_camera(transformed_fixture *fixture, dvec3 eye, dvec3 forward,
                             double half_size);
void set_point_light(transformed_fixture *fixture, dvec3 position, double range);

// Commits the edits of one Stage, and returns the ids that fixture->observer may see.
vc_ids run_query(transformed_fixture *fixture, int stage_index);
// Checks on both Stages that the entities in `visible_names` are kept, and that those in
// `hidden_names` are in the frustum but culled. Names are separated by spaces.
#define EXPECT_VISIBILITY(fixture, visible_names, hidden_names)                                    \
    expect_visibility_at_line(fixture, visible_names, hidden_names, __LINE__)
void expect_visibility_at_line(transformed_fixture *fixture, const char *visible_names,
                               const char *hidden_names, int line);
void expect_explanation(transformed_fixture *fixture, const char *entity_name,
                        const char *expected_substring);
// Returns the number of polygons that the scheme draws with `ink`.
uint32_t count_drawn_polygons(transformed_fixture *fixture, vc_ink ink);

#endif
