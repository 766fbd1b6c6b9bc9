// Baked modular buildings against rays in double precision. The ray caster shares no code with the
// baker or the plugins.
#include "tests/level/bake/kit.h"
#include "tests/level/bake/query_fixture.h"
#include "tests/support/ray_caster.h"

#include <float.h>
#include <math.h>

// Nine consecutive seeds have every rotation at every distance. Several of these have lines of
// sight that are lost if the PVS rejects a portal that is within its epsilon of a plane.
constexpr int FIRST_SEED = 11;
constexpr int SEED_COUNT = SANITIZED ? 3 : 9;
constexpr uint32_t RAY_COUNT = 12000;
constexpr uint32_t SAMPLES_PER_RAY = 12;
constexpr double RAY_LENGTH = 30;

// Relative to the largest coordinate. An occluder may cover 3 * FLT_EPSILON past each edge, which
// closes cracks. A ray that passes within the first margin of an edge, or within the second of a
// face, counts as blocked.
constexpr double EDGE_MARGIN = 6 * FLT_EPSILON;
constexpr double FACE_MARGIN = FLT_EPSILON / 2;

// The planes point outward: three through the edges, then the front and the back.
typedef struct kit_ray_triangle {
    double vertices[3][3];
    double planes[5][4];
} kit_ray_triangle;

typedef struct kit_ray_entity {
    kit_ray_triangle triangles[KIT_MAX_MESH_TRIANGLES];
    double box_planes[6][4];
} kit_ray_entity;

typedef struct kit_ray {
    double origin[3], direction[3];
} kit_ray;

typedef struct kit_ray_hit {
    uint32_t id;           // The entity that the ray certainly hits, or VC_NONE.
    double clear_distance; // Nothing can block the ray before this distance.
} kit_ray_hit;

static double compute_dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

// The plane through `point` whose normal is along u x v.
static void set_plane(double plane[4], const double u[3], const double v[3],
                      const double point[3]) {
    for (int k = 0; k < 3; k++)
        plane[k] = u[(k + 1) % 3] * v[(k + 2) % 3] - u[(k + 2) % 3] * v[(k + 1) % 3];
    const double length = sqrt(compute_dot(plane, plane));
    for (int k = 0; k < 3; k++) plane[k] /= length;
    plane[3] = -compute_dot(plane, point);
}

static void set_triangle_planes(kit_ray_triangle *triangle) {
    double edges[3][3];
    for (int i = 0; i < 3; i++)
        for (int k = 0; k < 3; k++)
            edges[i][k] = triangle->vertices[(i + 1) % 3][k] - triangle->vertices[i][k];
    set_plane(triangle->planes[3], edges[0], edges[1], triangle->vertices[0]);
    set_plane(triangle->planes[4], edges[1], edges[0], triangle->vertices[0]);
    for (int i = 0; i < 3; i++)
        set_plane(triangle->planes[i], edges[i], triangle->planes[3], triangle->vertices[i]);
}

static void build_ray_entity(const vc_level_entity *entity, kit_ray_entity *result) {
    double matrix[4][3], axis_plane[4];
    for (int i = 0; i < 12; i++) matrix[i / 3][i % 3] = entity->transform[i / 3 * 4 + i % 3];
    set_plane(axis_plane, matrix[0], matrix[1], matrix[3]);
    const bool is_mirrored = compute_dot(axis_plane, matrix[2]) < 0;
    for (int face = 0; face < 6; face++) {
        result->box_planes[face][face / 2] = face % 2 == 1 ? 1 : -1;
        result->box_planes[face][3] = INFINITY;
    }
    for (size_t i = 0; i < entity->triangle_count; i++) {
        for (size_t corner = 0; corner < 3; corner++) {
            const float *local =
                entity->triangles + 9 * i + 3 * (is_mirrored ? 2 - corner : corner);
            double *world = result->triangles[i].vertices[corner];
            for (int k = 0; k < 3; k++)
                world[k] = matrix[0][k] * local[0] + matrix[1][k] * local[1] +
                           matrix[2][k] * local[2] + matrix[3][k];
            for (int face = 0; face < 6; face++) {
                double *plane = result->box_planes[face];
                plane[3] = fmin(plane[3], -compute_dot(plane, world));
            }
        }
        set_triangle_planes(&result->triangles[i]);
    }
}

// Narrows `range` to the distances at which the ray is at most `margin` in front of each plane.
// Returns false if none is left.
static bool clip_ray(const kit_ray *line, const double *planes, int plane_count, double margin,
                     double range[2]) {
    test_ray ray = {dvec3_load(line->origin), dvec3_load(line->direction), range[0], range[1]};
    for (int i = 0; i < plane_count; i++, planes += 4)
        if (!clip_ray_to_half_space(&ray, dvec3_load(planes), margin - planes[3])) return false;
    range[0] = ray.t_min;
    range[1] = ray.t_max;
    return true;
}

// Returns the distance at which the ray comes within the margins of the triangle, or INFINITY.
static double intersect_triangle(const kit_ray *line, const kit_ray_triangle *triangle,
                                 double edge_margin, double face_margin) {
    double range[2] = {0, RAY_LENGTH};
    const double *planes = (const double *)triangle->planes;
    const bool is_hit = clip_ray(line, planes + 12, 2, face_margin, range) &&
                        clip_ray(line, planes, 3, edge_margin, range);
    return is_hit ? range[0] : INFINITY;
}

static kit_ray_hit cast_ray(const kit_building *kit, const kit_ray_entity *entities,
                            const kit_ray *line) {
    const double edge_margin = EDGE_MARGIN * kit->max_coordinate;
    const double face_margin = FACE_MARGIN * kit->max_coordinate;
    const kit_ray_triangle *blocker = nullptr;
    uint32_t blocker_id = VC_NONE, prop_id = VC_NONE;
    double nearest = RAY_LENGTH, nearest_other = RAY_LENGTH; // The second is of another entity.
    for (uint32_t id = 0; id < kit->level.entity_count; id++) {
        if (!clip_ray(line, (const double *)entities[id].box_planes, 6, 2 * edge_margin,
                      (double[]){0, nearest_other}))
            continue;
        const uint32_t flags = kit->entities[id].flags;
        for (uint32_t i = 0; i < kit->entities[id].triangle_count; i++) {
            const kit_ray_triangle *triangle = &entities[id].triangles[i];
            if (id >= kit->first_prop_id) {
                if (intersect_triangle(line, triangle, 0, 1e-9) < nearest) prop_id = id;
                continue;
            }
            const double height =
                compute_dot(triangle->planes[3], line->origin) + triangle->planes[3][3];
            if (height < -edge_margin && !(flags & VC_ENTITY_TWO_SIDED)) continue;
            const double distance = intersect_triangle(line, triangle, edge_margin, face_margin);
            if (id != blocker_id) nearest_other = fmin(nearest_other, fmax(nearest, distance));
            if (distance >= nearest) continue;
            nearest = distance;
            blocker = triangle;
            blocker_id = id;
        }
    }
    if (prop_id != VC_NONE || blocker == nullptr) return (kit_ray_hit){prop_id, nearest};
    const bool is_certain = intersect_triangle(line, blocker, -edge_margin, 1e-9) < nearest_other;
    return (kit_ray_hit){is_certain ? blocker_id : VC_NONE, nearest};
}

static void draw_point_in_building(kit_building *kit, float padding, double world[3]) {
    double local[3];
    for (int k = 0; k < 3; k++)
        local[k] = rng_between(&kit->random, -padding, (float)kit->size[k] + padding);
    transform_kit_point(kit, local, world);
}

// The point is near an edge on a logarithmic scale, and on either side of it. That finds the lines
// of sight through slits, past corners and to the tips of props.
static void draw_point_near_edge(kit_building *kit, const kit_ray_entity *entities,
                                 double world[3]) {
    uint64_t *random = &kit->random;
    const uint32_t id = rng_below(random, kit->level.entity_count);
    const kit_ray_triangle *triangle =
        &entities[id].triangles[rng_below(random, kit->entities[id].triangle_count)];
    const uint32_t edge = rng_below(random, 3);
    const double along = rng_between(random, 0, 1);
    double offset = FACE_MARGIN * kit->max_coordinate * exp2f(rng_between(random, -1, 8));
    if (id >= kit->first_prop_id) offset = -offset;
    for (int k = 0; k < 3; k++)
        world[k] = along * triangle->vertices[edge][k] +
                   (1 - along) * triangle->vertices[(edge + 1) % 3][k] +
                   offset * triangle->planes[edge][k];
}

static kit_ray draw_ray(kit_building *kit, const kit_ray_entity *entities, uint32_t index) {
    kit_ray line;
    draw_point_in_building(kit, index % 5 == 0 ? 3 : 0, line.origin);
    if (index % 4 == 0) draw_point_in_building(kit, 0, line.direction);
    else draw_point_near_edge(kit, entities, line.direction);
    for (int k = 0; k < 3; k++) line.direction[k] -= line.origin[k];
    const double length = sqrt(compute_dot(line.direction, line.direction));
    for (int k = 0; k < 3; k++) line.direction[k] /= length;
    return line;
}

static void get_ray_point(const kit_ray *line, double distance, double point[3]) {
    for (int k = 0; k < 3; k++) point[k] = line->origin[k] + distance * line->direction[k];
}

// Returns -1 in solid, outside the tree, and within the tree's tolerance of a plane.
static int32_t find_cluster(const vc_bsp *bsp, const double point[3]) {
    for (int k = 0; k < 3; k++)
        if (point[k] < bsp->bounds.min[k] || point[k] > bsp->bounds.max[k]) return -1;
    int32_t child = 0;
    while (child >= 0) {
        const vc_bsp_node *node = &bsp->nodes[child];
        const double height = compute_dot(node->plane, point) + node->plane[3];
        if (fabs(height) <= bsp->tolerance) return -1;
        child = node->children[height < 0];
    }
    return bsp->leaves[~child].cluster;
}

// Checks the PVS for every ordered pair of sample points on the clear part of the ray. Returns how
// many pairs were in two clusters.
static uint32_t check_pvs_along_ray(const vc_bsp *bsp, const kit_ray *line, double clear_distance,
                                    int seed) {
    int32_t clusters[SAMPLES_PER_RAY];
    uint32_t pair_count = 0;
    for (uint32_t i = 0; i < SAMPLES_PER_RAY; i++) {
        double point[3];
        get_ray_point(line, 0.999 * clear_distance * i / (SAMPLES_PER_RAY - 1), point);
        const int32_t to = clusters[i] = find_cluster(bsp, point);
        for (uint32_t k = 0; to >= 0 && k < i; k++) {
            if (clusters[k] < 0 || clusters[k] == to) continue;
            const uint8_t *row = bsp->pvs + (size_t)clusters[k] * ((bsp->cluster_count + 7) / 8);
            EXPECT(row[to / 8] >> to % 8 & 1, "seed %d: the PVS of cluster %d lacks cluster %d",
                   seed, clusters[k], to);
            pair_count++;
        }
    }
    return pair_count;
}

static bool is_visible_along_ray(const query_fixture *scheme, const kit_ray *line, double fovy,
                                 uint32_t id) {
    double target[3];
    get_ray_point(line, 1, target);
    return is_entity_visible(scheme, dvec3_load(line->origin), dvec3_load(target), fovy, id);
}

TEST_EACH(bake_keeps_what_rays_reach_in_kit_buildings, SEED_COUNT) {
    static const char *const chains[] = {"portal", "bsp"};
    const int seed = FIRST_SEED + _i;
    kit_building *kit = create_kit_building((uint32_t)seed);
    const uint32_t entity_count = kit->level.entity_count;
    kit_ray_entity *entities = calloc(entity_count, sizeof *entities);
    ck_assert_ptr_nonnull(entities);
    for (uint32_t id = 0; id < entity_count; id++)
        build_ray_entity(&kit->entities[id], &entities[id]);
    vc_level *baked = nullptr;
    ASSERT_OK(vc_level_bake(&kit->level, nullptr, &baked, &error));
    const vc_bsp *bsp = vc_level_find(baked, VC_DATA_BSP);
    query_fixture schemes[] = {create_query_fixture(baked, chains[0]),
                               create_query_fixture(baked, chains[1])};

    uint32_t pair_count = 0, hit_count = 0, culled_count = 0;
    for (uint32_t i = 0; i < RAY_COUNT; i++) {
        const kit_ray line = draw_ray(kit, entities, i);
        const kit_ray_hit hit = cast_ray(kit, entities, &line);
        pair_count += check_pvs_along_ray(bsp, &line, hit.clear_distance, seed);
        if (hit.id == VC_NONE || hit.clear_distance < 0.01) continue;
        hit_count++;
        for (int k = 0; k < 2; k++)
            EXPECT(is_visible_along_ray(&schemes[k], &line, i % 3 == 0 ? 60 : 0.1, hit.id),
                   "seed %d, ray %u: %s culled entity %u", seed, i, chains[k], hit.id);
    }
    for (size_t i = 0; i < (size_t)bsp->cluster_count * bsp->cluster_count; i++) {
        const size_t from = i / bsp->cluster_count, to = i % bsp->cluster_count;
        culled_count += !(bsp->pvs[from * ((bsp->cluster_count + 7) / 8) + to / 8] >> to % 8 & 1);
    }
    EXPECT(pair_count > RAY_COUNT && hit_count > RAY_COUNT / 4 && culled_count > 0,
           "seed %d: only %u cluster pairs, %u hits and %u clear PVS bits", seed, pair_count,
           hit_count, culled_count);
    for (int k = 0; k < 2; k++) destroy_query_fixture(&schemes[k]);
    vc_level_destroy(baked);
    free(entities);
    free(kit);
}
