// Generates a sphere or a human figure by revolving a profile about the up axis.
#include "demo/render/lathe_mesh.h"

bool has_lathe_mesh(entity_role role) {
    return role == ROLE_CHROME || role == ROLE_BALL || role == ROLE_WALKER;
}

// Pairs of radius and height, each from 0 to 1, from the bottom up.
static const float walker_profile[LATHE_RING_COUNT + 1][2] = {
    {0, 0},         {0.75F, 0},     {0.7F, 0.04F},   {0.6F, 0.06F},  {0.75F, 0.42F}, {0.95F, 0.44F},
    {0.98F, 0.68F}, {0.85F, 0.75F}, {0.3F, 0.79F},   {0.28F, 0.81F}, {0.52F, 0.83F}, {0.68F, 0.87F},
    {0.72F, 0.9F},  {0.68F, 0.94F}, {0.52F, 0.975F}, {0.3F, 0.995F}, {0, 1}};

void generate_lathe_mesh(entity_role role, const vc_box *box, axis_basis axes, float *triangles) {
    dvec3 size = get_box_size(box);
    for (int i = 0; i < 3 * LATHE_TRIANGLE_COUNT; i++) {
        grid_coordinates vertex = get_grid_vertex(i, LATHE_SIDE_COUNT);
        double azimuth = 2 * MATH_PI * (vertex.side % LATHE_SIDE_COUNT) / LATHE_SIDE_COUNT;
        double polar_angle = MATH_PI * vertex.ring / LATHE_RING_COUNT;
        double radius =
            (role == ROLE_WALKER ? walker_profile[vertex.ring][0] : sin(polar_angle)) / 2;
        double height =
            role == ROLE_WALKER ? walker_profile[vertex.ring][1] - 0.5 : -cos(polar_angle) / 2;
        dvec3 point = compose_vector(axes, radius * cos(azimuth), radius * sin(azimuth), height);
        dvec3_store_floats(triangles + 3 * i, dvec3_add(get_box_center(box),
                                                        (dvec3){point.x * size.x, point.y * size.y,
                                                                point.z * size.z}));
    }
}
