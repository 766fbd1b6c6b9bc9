// Creates the portals. The openings between two cells in one plane are enclosed in a few quads.
#include "level/bake/cells/bounding_quad.h"
#include "level/bake/cells/cells.h"
#include "level/bake/cells/faces.h"

#include <stdlib.h>
#include <string.h>

// A portal's area may be this many times that of its openings, plus a spare area.
constexpr double MAX_AREA_GROWTH = 1.3;
// The spare area, as a fraction of the smaller cell's surface.
constexpr double SPARE_SURFACE_FRACTION = 0.01;
// The spare area is about this many times larger for sight out of a cell behind the occluders, and
// as many times smaller for sight into one.
constexpr float EXTERIOR_FACTOR = 30;

// An open fragment between the cells `from` and `to`, in the coordinates of its node's plane.
typedef struct planar_opening {
    uint32_t from, to, side, door;
    uint32_t first_point, point_count;
    double area;
    plane_point center;
} planar_opening;

typedef struct quad_portal {
    vc_bsp_portal portal;
    float points[4][3];
} quad_portal;

typedef struct portal_builder {
    bake_context *context;
    const space_partition *partition;
    const cell_graph *graph;
    uint32_t node;
    dvec3 origin, u, v; // The basis of the node's plane.
    DYNAMIC_ARRAY(planar_opening) openings;
    DYNAMIC_ARRAY(plane_point) points, scratch;
    DYNAMIC_ARRAY(quad_portal) portals;
} portal_builder;

static int compare_connections(const planar_opening *a, const planar_opening *b) {
    if (a->from != b->from) return THREE_WAY_COMPARE(a->from, b->from);
    if (a->to != b->to) return THREE_WAY_COMPARE(a->to, b->to);
    return a->side != b->side ? THREE_WAY_COMPARE(a->side, b->side)
                              : THREE_WAY_COMPARE(a->door, b->door);
}

static int compare_openings(const void *left, const void *right) {
    const planar_opening *a = left, *b = right;
    int order = compare_connections(a, b);
    return order ? order : THREE_WAY_COMPARE(a->first_point, b->first_point);
}

static bool add_portal(portal_builder *builder, const planar_opening *opening,
                       const bounding_quad *quad) {
    quad_portal created = {.portal = {.leaves = {opening->from, opening->to},
                                      .point_count = quad->count,
                                      .door = opening->door}};
    created.portal.one_way = true;
    double plane[4];
    orient_plane(builder->partition->nodes.items[builder->node].plane, (int)opening->side, plane);
    for (int k = 0; k < 4; k++) created.portal.plane[k] = (float)plane[k];
    for (uint32_t i = 0; i < quad->count; i++) {
        plane_point projected = quad->corners[opening->side ? quad->count - 1 - i : i];
        dvec3 point = dvec3_add_scaled(dvec3_add_scaled(builder->origin, builder->u, projected.x),
                                       builder->v, projected.y);
        dvec3_store_floats(created.points[i], point);
    }
    return ARRAY_PUSH(builder->context->allocator, builder->portals, created);
}

// Returns the occluded area that a portal may include, to avoid a second portal.
static double compute_spare_area(const portal_builder *builder, const planar_opening *opening) {
    const cell_surface *from = &builder->graph->surfaces[opening->from];
    const cell_surface *to = &builder->graph->surfaces[opening->to];
    double area = fminf(from->area, to->area) * builder->partition->size * builder->partition->size;
    return area * SPARE_SURFACE_FRACTION * (1 + EXTERIOR_FACTOR * (1 - from->interior_weight)) /
           (1 + EXTERIOR_FACTOR * (1 - to->interior_weight));
}

// Moves to the front the openings in the lower half of their longer extent, and returns their
// count.
static uint32_t partition_openings(planar_opening *openings, uint32_t count) {
    plane_point low = openings[0].center, high = low;
    for (uint32_t i = 1; i < count; i++) {
        low = (plane_point){fmin(low.x, openings[i].center.x), fmin(low.y, openings[i].center.y)};
        high =
            (plane_point){fmax(high.x, openings[i].center.x), fmax(high.y, openings[i].center.y)};
    }
    bool split_on_x = high.x - low.x > high.y - low.y;
    uint32_t lower_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        planar_opening next = openings[i];
        if (split_on_x ? 2 * next.center.x > low.x + high.x : 2 * next.center.y > low.y + high.y)
            continue;
        openings[i] = openings[lower_count];
        openings[lower_count++] = next;
    }
    return lower_count;
}

static bool enclose_openings(portal_builder *builder, planar_opening *openings, uint32_t count,
                             double spare_area) {
    plane_point *points = builder->scratch.items;
    uint32_t point_count = 0;
    double area = 0;
    for (const planar_opening *next = openings; next < openings + count; next++) {
        for (uint32_t k = 0; k < next->point_count; k++)
            points[point_count++] = builder->points.items[next->first_point + k];
        area += next->area;
    }
    bounding_quad quad = vci_compute_bounding_quad(points, point_count, points + point_count,
                                                   builder->partition->precision);
    uint32_t lower_count =
        quad.area <= area * MAX_AREA_GROWTH + spare_area ? 0 : partition_openings(openings, count);
    if (!lower_count || lower_count == count) return add_portal(builder, openings, &quad);
    return enclose_openings(builder, openings, lower_count, spare_area) &&
           enclose_openings(builder, openings + lower_count, count - lower_count, spare_area);
}

static bool flush_node_portals(portal_builder *builder) {
    planar_opening *openings = builder->openings.items;
    uint32_t count = builder->openings.count;
    if (!count) return true;
    if (!ARRAY_RESERVE(builder->context->allocator, builder->scratch,
                       3 * (size_t)builder->points.count))
        return false;
    qsort(openings, count, sizeof *openings, compare_openings);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && !compare_connections(&openings[first], &openings[end])) end++;
        if (!enclose_openings(builder, openings + first, end - first,
                              compute_spare_area(builder, &openings[first])))
            return false;
    }
    builder->openings.count = builder->points.count = 0;
    return true;
}

static bool add_face_openings(void *user, const leaf_face *face) {
    portal_builder *builder = user;
    if (!face->leaves[0] || !face->leaves[1]) return true;
    if (face->node != builder->node) {
        if (!flush_node_portals(builder)) return false;
        const double *plane = builder->partition->nodes.items[face->node].plane;
        builder->node = face->node;
        builder->origin = dvec3_scale(dvec3_load(plane), -plane[3]);
        builder->u = dvec3_perpendicular(dvec3_load(plane));
        builder->v = dvec3_cross(dvec3_load(plane), builder->u);
    }
    for (uint32_t i = 0; i < face->openings.count; i++) {
        const open_fragment *opening = &face->openings.items[i];
        planar_opening next = {
            face->leaves[opening->side], face->leaves[!opening->side], opening->side, opening->door,
            builder->points.count,       opening->point_count,         opening->area, {0, 0}};
        for (uint32_t k = 0; k < opening->point_count; k++) {
            dvec3 point = face->points.items[opening->first_point + k];
            plane_point projected = {dvec3_dot(point, builder->u), dvec3_dot(point, builder->v)};
            next.center.x += projected.x / opening->point_count;
            next.center.y += projected.y / opening->point_count;
            if (!ARRAY_PUSH(builder->context->allocator, builder->points, projected)) return false;
        }
        if (!ARRAY_PUSH(builder->context->allocator, builder->openings, next)) return false;
    }
    return true;
}

static bool build_batch_portals(void *argument, uint32_t batch) {
    portal_builder *builder = (portal_builder *)argument + batch;
    bool ok =
        vci_visit_faces(builder->context, builder->partition, batch, add_face_openings, builder) &&
        flush_node_portals(builder);
    ARRAY_FREE(builder->context->allocator, builder->openings);
    ARRAY_FREE(builder->context->allocator, builder->points);
    ARRAY_FREE(builder->context->allocator, builder->scratch);
    return ok;
}

static bool store_portals(const portal_builder *builders, uint32_t batch_count, memory_arena *arena,
                          vc_bsp_portals *result) {
    size_t portal_count = 0;
    for (uint32_t i = 0; i < batch_count; i++) portal_count += builders[i].portals.count;
    vc_bsp_portal *portals = vci_arena_allocate(arena, portal_count, sizeof *portals);
    float *points = vci_arena_allocate(arena, portal_count, sizeof(float[4][3]));
    if (!portals || !points) return false;
    *result = (vc_bsp_portals){.portals = portals, .points = points};
    for (const portal_builder *builder = builders; builder < builders + batch_count; builder++)
        for (uint32_t i = 0; i < builder->portals.count; i++) {
            const quad_portal *created = &builder->portals.items[i];
            memcpy(points + 3 * (size_t)result->point_count, created->points,
                   sizeof created->points);
            portals[result->portal_count] = created->portal;
            portals[result->portal_count++].first_point = result->point_count;
            result->point_count += created->portal.point_count;
        }
    return true;
}

bool vci_bake_portals(bake_context *context, const space_partition *partition,
                      const cell_graph *graph, memory_arena *arena, vc_bsp_portals *portals) {
    uint32_t batch_count = vci_count_face_batches(partition);
    portal_builder *builders = vci_allocate(context->allocator, batch_count, sizeof *builders);
    if (!builders) return false;
    for (uint32_t i = 0; i < batch_count; i++)
        builders[i] = (portal_builder){
            .context = context, .partition = partition, .graph = graph, .node = VC_NONE};
    bool ok = vci_bake_run_parallel(context, build_batch_portals, builders, batch_count) &&
              store_portals(builders, batch_count, arena, portals);
    for (uint32_t i = 0; i < batch_count; i++) ARRAY_FREE(context->allocator, builders[i].portals);
    vci_free(context->allocator, builders);
    return ok;
}
