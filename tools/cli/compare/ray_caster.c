// Casts a grid of rays for each camera with Embree, and counts the hits on each entity.
#include "tools/cli/compare/ray_caster.h"

#include "common/base/bitset.h"
#include "common/base/random.h"
#include "tools/common/camera_rays.h"
#include "tools/common/map_visibility.h"
#include "tools/common/program.h"
#include "tools/common/ray_geometry.h"

#include <float.h>
#include <stdatomic.h>
#include <string.h>

#if EMBREE_MAJOR == 3
#include <embree3/rtcore.h>
typedef struct RTCIntersectContext ray_context;
#define init_context rtcInitIntersectContext
#define intersect(scene, context, ray) rtcIntersect1(scene, context, ray)
#else
#include <embree4/rtcore.h>
typedef struct RTCRayQueryContext ray_context;
#define init_context rtcInitRayQueryContext
static void intersect(RTCScene scene, ray_context *context, struct RTCRayHit *ray) {
    struct RTCIntersectArguments arguments;
    rtcInitIntersectArguments(&arguments);
    arguments.context = context;
    rtcIntersect1(scene, ray, &arguments);
}
#endif

// The number of hits that make an entity visible. A single ray may pass through a crack that is
// only a rounding error.
constexpr unsigned MIN_HIT_COUNT = 2;

// How far rounding may move a hit, relative to the largest coordinate. A surface that near to a
// blocker or to the near plane may be on either side of it, and is not counted.
constexpr double RELATIVE_HIT_TOLERANCE = 64 * FLT_EPSILON;

// Embree accepts no coordinate beyond about this.
constexpr float MAX_COORDINATE = 1e18F;

typedef struct geometry_set {
    ray_geometry geometry;
    RTCScene blockers, non_blockers;
} geometry_set;

enum { STATIC_SET, MOVING_SET, SET_COUNT };

struct ray_caster {
    const vc_level *level;
    const vc_stage *stage;
    const uint64_t *moving_ids;
    uint64_t *undrawn_ids;
    const vc_bsp *map_tree;
    bool is_solid_opaque;
    RTCDevice device;
    vc_pool *pool;
    geometry_set sets[SET_COUNT];
    // The frustum-only entities again, all as non-blockers: a ray reaches them through any wall.
    geometry_set frustum_only_set;

    // For the current camera.
    camera_rays rays;
    const clipped_walls *clipped_walls;
    uint32_t layers;
    bool has_from;
    map_visibility visibility;
    atomic_uchar *hit_counts; // by id
};

typedef struct pixel_ray_query {
    ray_context base;
    const ray_caster *caster;
    ray_segment ray;
    double solid_distance; // where the ray first enters a map's solid, or INFINITY
    bool is_opaque_search; // the nearest opaque non-blocker ends the ray, and nothing is counted
    bool ignores_walls;    // the map's own visibility does not cull a hit
} pixel_ray_query;

static double get_hit_tolerance(const ray_segment *ray, double distance) {
    const dvec3 origin = dvec3_abs(ray->origin);
    return RELATIVE_HIT_TOLERANCE * (fmax(origin.x, fmax(origin.y, origin.z)) + distance);
}

static void count_hit(const pixel_ray_query *query, uint32_t id, double distance) {
    if (id == VC_NONE || query->caster->level->entities[id].flags & VC_ENTITY_UNDRAWN) return;
    atomic_uchar *hit_count = &query->caster->hit_counts[id];
    if (atomic_load_explicit(hit_count, memory_order_relaxed) >= MIN_HIT_COUNT) return;
    distance -= get_hit_tolerance(&query->ray, distance);
    const dvec3 point = dvec3_add_scaled(query->ray.origin, query->ray.direction, distance);
    if (query->ignores_walls ||
        !is_culled_by_map(&query->caster->visibility, point, distance > query->solid_distance))
        ++*hit_count;
}

// Returns NULL if the camera does not draw the triangle. Rays are cast singly, so a callback gets
// one.
static const ray_triangle *get_drawn_triangle(const struct RTCFilterFunctionNArguments *call) {
    const pixel_ray_query *query = (const pixel_ray_query *)call->context;
    const struct RTCHit *hit = (const struct RTCHit *)call->hit;
    const ray_triangle *triangle = (const ray_triangle *)call->geometryUserPtr + hit->primID;
    if (!(triangle->layers & query->caster->layers)) return nullptr;
    if (triangle->door != VC_NONE && vc_door_is_open(query->caster->stage, triangle->door))
        return nullptr;
    const dvec3 normal = {hit->Ng_x, hit->Ng_y, hit->Ng_z};
    return triangle->two_sided || dvec3_dot(normal, query->ray.direction) < 0 ? triangle : nullptr;
}

static void filter_blocker(const struct RTCFilterFunctionNArguments *call) {
    if (!get_drawn_triangle(call)) *call->valid = 0;
}

static void filter_non_blocker(const struct RTCFilterFunctionNArguments *call) {
    const pixel_ray_query *query = (const pixel_ray_query *)call->context;
    const ray_triangle *triangle = get_drawn_triangle(call);
    if (triangle && query->is_opaque_search && triangle->is_opaque) return;
    if (triangle && !query->is_opaque_search)
        count_hit(query, triangle->entity, ((const struct RTCRay *)call->ray)->tfar);
    *call->valid = 0;
}

static void intersect_box(const struct RTCIntersectFunctionNArguments *call) {
    const pixel_ray_query *query = (const pixel_ray_query *)call->context;
    const box_entity *box = (const box_entity *)call->geometryUserPtr + call->primID;
    ray_segment ray = query->ray;
    if (!query->is_opaque_search && box->layers & query->caster->layers &&
        clip_segment_to_box(&ray, &box->box))
        count_hit(query, box->entity, ray.from);
}

static float clamp_coordinate(float x) { return fminf(fmaxf(x, -MAX_COORDINATE), MAX_COORDINATE); }

static void get_box_bounds(const struct RTCBoundsFunctionArguments *call) {
    vc_box box = ((const box_entity *)call->geometryUserPtr)[call->primID].box;
    for (int k = 0; k < 3; k++) {
        box.min[k] = clamp_coordinate(box.min[k]);
        box.max[k] = clamp_coordinate(box.max[k]);
    }
    *call->bounds_o = (struct RTCBounds){box.min[0], box.min[1], box.min[2], 0,
                                         box.max[0], box.max[1], box.max[2], 0};
}

static void attach_geometry(RTCScene scene, RTCGeometry geometry, void *items) {
    rtcSetGeometryUserData(geometry, items);
    rtcCommitGeometry(geometry);
    rtcAttachGeometry(scene, geometry);
    rtcReleaseGeometry(geometry);
}

static RTCScene create_scene(RTCDevice device, const ray_triangle_array *triangles,
                             RTCFilterFunctionN filter) {
    RTCScene scene = rtcNewScene(device);
    rtcSetSceneFlags(scene, RTC_SCENE_FLAG_ROBUST);
    if (!triangles->count) return scene;
    RTCGeometry mesh = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    float *points = rtcSetNewGeometryBuffer(mesh, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3,
                                            3 * sizeof *points, 3 * (size_t)triangles->count);
    unsigned *indices = rtcSetNewGeometryBuffer(mesh, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3,
                                                3 * sizeof *indices, triangles->count);
    for (size_t i = 0; i < triangles->count; i++)
        memcpy(points + 9 * i, triangles->items[i].corners, sizeof triangles->items->corners);
    for (unsigned i = 0; i < 3 * triangles->count; i++) indices[i] = i;
    rtcSetGeometryIntersectFilterFunction(mesh, filter);
    attach_geometry(scene, mesh, triangles->items);
    return scene;
}

static void release_geometry_set(geometry_set *set) {
    if (set->blockers) rtcReleaseScene(set->blockers);
    if (set->non_blockers) rtcReleaseScene(set->non_blockers);
    release_ray_geometry(&set->geometry);
}

// A map's surface that has no triangles is never drawn.
static uint64_t *find_undrawn_ids(const vc_level *level, const vc_bsp *map_tree) {
    uint64_t *ids = allocate_zeroed(bitset_word_count(level->entity_count), sizeof *ids);
    for (uint32_t i = 0; map_tree && i < map_tree->leaf_entity_count; i++) {
        const uint32_t id = map_tree->leaf_entities[i];
        if (id < level->entity_count && !level->entities[id].triangle_count) bitset_insert(ids, id);
    }
    return ids;
}

static void create_scenes(const ray_caster *caster, geometry_set *set) {
    const ray_geometry *geometry = &set->geometry;
    set->blockers = create_scene(caster->device, &geometry->blockers, filter_blocker);
    set->non_blockers = create_scene(caster->device, &geometry->non_blockers, filter_non_blocker);
    if (geometry->box_entities.count) {
        RTCGeometry boxes = rtcNewGeometry(caster->device, RTC_GEOMETRY_TYPE_USER);
        rtcSetGeometryUserPrimitiveCount(boxes, geometry->box_entities.count);
        rtcSetGeometryBoundsFunction(boxes, get_box_bounds, nullptr);
        rtcSetGeometryIntersectFunction(boxes, intersect_box);
        attach_geometry(set->non_blockers, boxes, geometry->box_entities.items);
    }
    rtcCommitScene(set->blockers);
    rtcCommitScene(set->non_blockers);
}

static void build_geometry_set(ray_caster *caster, int set_index) {
    geometry_set *set = &caster->sets[set_index];
    ray_geometry *geometry = &set->geometry;
    release_geometry_set(set);
    for (uint32_t id = 0; id < caster->level->entity_count; id++)
        if (bitset_contains(caster->moving_ids, id) == (set_index == MOVING_SET) &&
            !bitset_contains(caster->undrawn_ids, id))
            add_entity_geometry(geometry, caster->level, caster->stage, id);
    if (set_index == STATIC_SET) add_declared_blockers(geometry, caster->level, caster->stage);
    create_scenes(caster, set);
}

static void build_frustum_only_set(ray_caster *caster) {
    ray_geometry *geometry = &caster->frustum_only_set.geometry;
    release_geometry_set(&caster->frustum_only_set);
    for (uint32_t id = 0; id < caster->level->entity_count; id++)
        if (caster->level->entities[id].flags & VC_ENTITY_FRUSTUM_ONLY)
            add_entity_geometry(geometry, caster->level, caster->stage, id);
    while (geometry->blockers.count > 0) {
        const ray_triangle triangle = geometry->blockers.items[--geometry->blockers.count];
        PUSH_OR_EXIT(geometry->non_blockers, triangle);
    }
    create_scenes(caster, &caster->frustum_only_set);
}

static void report_embree_error(void *, enum RTCError, const char *message) {
    exit_with_error("Embree: %s", message);
}

ray_caster *create_ray_caster(const vc_level *level, const vc_stage *stage,
                              const uint64_t *moving_ids) {
    ray_caster *caster = allocate_zeroed(1, sizeof *caster);
    caster->level = level;
    caster->stage = stage;
    caster->moving_ids = moving_ids;
    caster->map_tree = find_map_tree(level);
    caster->is_solid_opaque = is_solid_opaque(level);
    caster->undrawn_ids = find_undrawn_ids(level, caster->map_tree);
    caster->hit_counts = allocate_zeroed(level->entity_count, sizeof *caster->hit_counts);
    if (!(caster->device = rtcNewDevice(nullptr)))
        exit_with_error("cannot create an Embree device: error %d",
                        (int)rtcGetDeviceError(nullptr));
    rtcSetDeviceErrorFunction(caster->device, report_embree_error, nullptr);
    CHECK_OR_EXIT(vc_pool_create(0, nullptr, &caster->pool, &error));
    for (int i = 0; i < SET_COUNT; i++) build_geometry_set(caster, i);
    build_frustum_only_set(caster);
    return caster;
}

void destroy_ray_caster(ray_caster *caster) {
    for (int i = 0; i < SET_COUNT; i++) release_geometry_set(&caster->sets[i]);
    release_geometry_set(&caster->frustum_only_set);
    rtcReleaseDevice(caster->device);
    vc_pool_destroy(caster->pool);
    free(caster->hit_counts);
    free(caster->undrawn_ids);
    free(caster);
}

static bool has_non_blockers(const geometry_set *set) {
    return set->geometry.non_blockers.count > 0 || set->geometry.box_entities.count > 0;
}

void update_moving_geometry(ray_caster *caster) {
    build_geometry_set(caster, MOVING_SET);
    if (has_non_blockers(&caster->frustum_only_set)) build_frustum_only_set(caster);
}

// Shortens the query's ray to the nearest accepted hit, and returns its triangle's index or
// VC_NONE.
static uint32_t cast_ray(RTCScene scene, pixel_ray_query *query) {
    ray_segment *ray = &query->ray;
    struct RTCRayHit result = {.ray = {.org_x = (float)ray->origin.x,
                                       .org_y = (float)ray->origin.y,
                                       .org_z = (float)ray->origin.z,
                                       .tnear = (float)ray->from,
                                       .dir_x = (float)ray->direction.x,
                                       .dir_y = (float)ray->direction.y,
                                       .dir_z = (float)ray->direction.z,
                                       .tfar = (float)ray->to,
                                       .mask = UINT32_MAX},
                               .hit.geomID = RTC_INVALID_GEOMETRY_ID};
    init_context(&query->base);
    intersect(scene, &query->base, &result);
    if (result.hit.geomID == RTC_INVALID_GEOMETRY_ID) return VC_NONE;
    ray->to = result.ray.tfar;
    return result.hit.primID;
}

static void cast_at_non_blockers(pixel_ray_query *query) {
    for (int i = 0; i < SET_COUNT; i++) {
        const geometry_set *set = &query->caster->sets[i];
        if (has_non_blockers(set)) cast_ray(set->non_blockers, query);
    }
}

// Returns the distance past which a ray that enters a map's solid sees nothing. It continues only
// through a face that is transparent or undrawn, with nothing opaque, such as a patch, in front of
// it.
static double get_solid_limit(pixel_ray_query query) {
    if (query.caster->is_solid_opaque) return find_solid_entry(query.caster->map_tree, query.ray);
    query.is_opaque_search = true;
    cast_at_non_blockers(&query);
    return fmax(query.solid_distance,
                query.ray.to + 2 * get_hit_tolerance(&query.ray, query.ray.to));
}

static void trace_pixel(const ray_caster *caster, ray_segment ray) {
    if (!(dvec3_length(ray.origin) < MAX_COORDINATE)) return;
    if (has_non_blockers(&caster->frustum_only_set)) {
        pixel_ray_query unblocked = {.caster = caster, .ray = ray, .ignores_walls = true};
        unblocked.ray.from += get_hit_tolerance(&ray, ray.from);
        cast_ray(caster->frustum_only_set.non_blockers, &unblocked);
    }
    if (caster->clipped_walls)
        ray.to = fmin(ray.to, get_declared_wall_distance(caster->clipped_walls, ray));
    const double near_tolerance = get_hit_tolerance(&ray, ray.from);
    pixel_ray_query query = {.caster = caster, .ray = ray};
    query.ray.from = fmax(ray.from - near_tolerance, 0);
    uint32_t blocker_id = VC_NONE;
    for (int i = 0; i < SET_COUNT; i++) {
        const ray_triangle_array *blockers = &caster->sets[i].geometry.blockers;
        const uint32_t index =
            blockers->count ? cast_ray(caster->sets[i].blockers, &query) : VC_NONE;
        if (index != VC_NONE) blocker_id = blockers->items[index].entity;
    }
    const double blocker_distance = query.ray.to;
    const double tolerance = get_hit_tolerance(&ray, blocker_distance);
    double end = blocker_distance - tolerance;
    query.solid_distance =
        find_solid_entry(caster->map_tree, (ray_segment){ray.origin, ray.direction,
                                                         caster->has_from ? ray.from : 0, end});
    if (query.solid_distance < end) {
        const double limit = get_solid_limit(query);
        if (limit < end) {
            blocker_id = VC_NONE;
            end = limit - get_hit_tolerance(&ray, limit);
        }
    }
    query.ray.from = ray.from + near_tolerance;
    query.ray.to = end;
    if (query.ray.from >= end) return;
    count_hit(&query, blocker_id, blocker_distance);
    cast_at_non_blockers(&query);
}

// Each ray is jittered within its pixel, so that none runs along a seam.
static void trace_row(void *argument, uint32_t row, uint32_t) {
    const ray_caster *caster = argument;
    uint64_t rng_state = row;
    for (int column = 0; column < RAY_COLUMN_COUNT; column++) {
        const double x = (column + (double)rng_between(&rng_state, 0, 1)) / RAY_COLUMN_COUNT;
        const double y = (row + (double)rng_between(&rng_state, 0, 1)) / RAY_ROW_COUNT;
        ray_segment ray;
        if (get_pixel_ray(&caster->rays, 2 * x - 1, 2 * y - 1, &ray)) trace_pixel(caster, ray);
    }
}

uint32_array find_visible_entities(ray_caster *caster, const vc_camera_line *line,
                                   const clipped_walls *walls) {
    caster->clipped_walls = walls;
    caster->rays = make_rays_from_line(line);
    caster->layers = line->layers ? line->layers : UINT32_MAX;
    caster->has_from = line->observer.has_from;
    caster->visibility =
        create_map_visibility(caster->map_tree, caster->stage, dvec3_load(line->observer.from));
    const vc_jobs jobs = vc_pool_jobs(caster->pool);
    vc_jobs_run(&jobs, trace_row, caster, RAY_ROW_COUNT);
    release_map_visibility(&caster->visibility);

    uint32_array visible_ids = {};
    for (uint32_t id = 0; id < caster->level->entity_count; id++) {
        if (!caster->hit_counts[id]) continue;
        if (caster->hit_counts[id] >= MIN_HIT_COUNT) PUSH_OR_EXIT(visible_ids, id);
        caster->hit_counts[id] = 0;
    }
    return visible_ids;
}

void add_blocking_doors(const ray_caster *caster, uint64_t *doors) {
    const ray_triangle_array *blockers = &caster->sets[STATIC_SET].geometry.blockers;
    for (uint32_t i = 0; i < blockers->count; i++)
        if (blockers->items[i].door != VC_NONE) bitset_insert(doors, blockers->items[i].door);
    for (uint32_t id = 0; id < caster->level->entity_count; id++) {
        const char *name = caster->level->entities[id].door;
        uint32_t door;
        if (name && vc_door_find(caster->stage, name, &door, nullptr) == VC_OK)
            bitset_insert(doors, door);
    }
}
