// Surfaces of revolution for entities that a level gives only as boxes. Each stays within its box.
#ifndef DEMO_RENDER_LATHE_MESH_H
#define DEMO_RENDER_LATHE_MESH_H

#include "demo/app/scene.h"

constexpr int LATHE_RING_COUNT = 16;
constexpr int LATHE_SIDE_COUNT = 24;
constexpr int LATHE_TRIANGLE_COUNT = 2 * LATHE_RING_COUNT * LATHE_SIDE_COUNT;

bool has_lathe_mesh(entity_role role);

// Writes LATHE_TRIANGLE_COUNT triangles, nine floats each: a figure for ROLE_WALKER, and otherwise
// a sphere.
void generate_lathe_mesh(entity_role role, const vc_box *box, axis_basis axes, float *triangles);

#endif
