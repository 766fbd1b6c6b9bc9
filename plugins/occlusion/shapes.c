// Testing an entity by its triangles.
#include "common/base/bitset.h"
#include "common/geometry/aabb.h"
#include "plugins/occlusion/scheme.h"

// The first few triangles of so many static shapes are tested together. Most have no more.
constexpr uint32_t BATCH_SIZE = 32;
constexpr uint32_t FIRST_TRIANGLE_COUNT = 4;

// On any axis, a map's curved surface bulges past its triangles by less than this fraction of their
// size.
constexpr float MAX_BULGE_FRACTION = 1.0F / 32;

bool vci_init_surface_ids(occlusion *scheme) {
    const level_solid *solid = &scheme->solid;
    if (solid->surface_limit == 0) return true;
    scheme->surface_ids =
        vci_allocate(&scheme->cells.allocator, bitset_word_count(solid->surface_limit),
                     sizeof *scheme->surface_ids);
    if (scheme->surface_ids == nullptr) return false;
    for (uint32_t i = 0; i < solid->bsp->leaf_entity_count; i++)
        bitset_insert(scheme->surface_ids, solid->bsp->leaf_entities[i]);
    return true;
}

static bool is_surface(const occlusion *scheme, uint32_t id) {
    return id < scheme->solid.surface_limit && bitset_contains(scheme->surface_ids, id) &&
           scheme->cells.host->world->flags[id] & VC_ENTITY_ORIGINAL;
}

// Only an occluder and a map's surface must say whether they have backs. Anything else may be a
// leaf or a pane, drawn from both sides.
static bool has_back_faces(const occlusion *scheme, uint32_t id) {
    uint32_t flags = scheme->cells.host->world->flags[id];
    return flags & VC_ENTITY_TWO_SIDED || !(flags & VC_ENTITY_OCCLUDER || is_surface(scheme, id));
}

// Bounds that stand clear of the triangles say that the entity sways or has other parts. A bulge is
// allowed on one side of each axis: what sways has room on both.
static bool is_only_its_triangles(const occlusion *scheme, uint32_t id, const vc_shape *shape,
                                  const vc_box *local) {
    const vc_box *entity = &scheme->cells.host->world->boxes[id];
    vc_box triangles = vci_transform_aabb(local, shape->transform);
    float error = PLACEMENT_ERROR * aabb_max_abs_coordinate(entity),
          bulge = is_surface(scheme, id) ? MAX_BULGE_FRACTION : 0;
    for (int k = 0; k < 3; k++) {
        float below = triangles.min[k] - entity->min[k], above = entity->max[k] - triangles.max[k];
        if (min_float(below, above) > error ||
            max_float(below, above) > error + 2 * bulge * aabb_half_extent(&triangles, k))
            return false;
    }
    return true;
}

// False if the entity has no triangles that the kernels can take.
static bool get_shape(const occlusion *scheme, uint32_t id, vc_shape *shape) {
    const vc_host *host = scheme->cells.host;
    host->shape(host, id, shape);
    return shape->triangle_count &&
           aabb_max_abs_coordinate(&host->world->boxes[id]) <= MAX_COORDINATE;
}

static static_shape make_static_shape(const occlusion *scheme, uint32_t id) {
    vc_shape shape;
    if (!(scheme->cells.host->world->flags[id] & VC_ENTITY_ORIGINAL) ||
        !get_shape(scheme, id, &shape) || !is_identity(shape.transform))
        return (static_shape){};
    vc_box local = aabb_make_empty();
    aabb_expand_to_points(&local, shape.triangles, 3 * (size_t)shape.triangle_count);
    if (!is_only_its_triangles(scheme, id, &shape, &local)) return (static_shape){};
    return (static_shape){shape.triangles, shape.triangle_count, has_back_faces(scheme, id)};
}

bool vci_update_static_shapes(occlusion *scheme, const uint32_t *ids, uint32_t count) {
    if (!ARRAY_RESERVE(&scheme->cells.allocator, scheme->static_shapes,
                       scheme->cells.host->world->id_limit))
        return false;
    for (uint32_t i = 0; i < count; i++)
        scheme->static_shapes.items[ids[i]] = make_static_shape(scheme, ids[i]);
    return true;
}

static bool is_shape_visible(const occlusion *scheme, const screen *view, uint32_t id) {
    owned_triangles list = {.two_sided_owners = has_back_faces(scheme, id)};
    vc_box local;
    return !get_shape(scheme, id, &list.shape) ||
           scheme->kernels->test_triangles(view, &list, &local) ||
           !is_only_its_triangles(scheme, id, &list.shape, &local);
}

static vc_shape make_world_shape(const float *triangles, uint32_t count) {
    return (vc_shape){nullptr, triangles, count, {[0] = 1, [5] = 1, [10] = 1, [15] = 1}};
}

// Returns a bit for each entity that is visible, and in `undecided` one for each with more to test.
static uint32_t test_first_triangles(const occlusion *scheme, const screen *view,
                                     const uint32_t *ids, uint32_t count, uint32_t *undecided) {
    float triangles[BATCH_SIZE * FIRST_TRIANGLE_COUNT][9];
    uint32_t owners[BATCH_SIZE * FIRST_TRIANGLE_COUNT + VC_LANES], total = 0, two_sided = 0;
    *undecided = 0;
    for (uint32_t i = 0; i < count; i++) {
        const static_shape *cached = &scheme->static_shapes.items[ids[i]];
        __builtin_prefetch(cached->triangles);
        if (cached->count) __builtin_prefetch(cached->triangles + (cached->count > 1 ? 17 : 8));
    }
    for (uint32_t i = 0; i < count; i++) {
        const static_shape *cached = &scheme->static_shapes.items[ids[i]];
        *undecided |= (uint32_t)(!cached->count || cached->count > FIRST_TRIANGLE_COUNT) << i;
        if (!cached->count) continue;
        two_sided |= (uint32_t)cached->is_two_sided << i;
#pragma GCC unroll 4
        for (size_t k = 0; k < FIRST_TRIANGLE_COUNT;
             k++) { // always as many, so that no branch is guessed wrong
            memcpy(triangles[total + k], cached->triangles + 9 * k * (k < cached->count),
                   sizeof *triangles);
            owners[total + k] = 1U << i;
        }
        total += cached->count < FIRST_TRIANGLE_COUNT ? cached->count : FIRST_TRIANGLE_COUNT;
    }
    memset(owners + total, 0, VC_LANES * sizeof *owners);
    owned_triangles list = {make_world_shape((const float *)triangles, total), owners, two_sided};
    return scheme->kernels->test_triangles(view, &list, nullptr);
}

static bool test_remaining_triangles(const occlusion *scheme, const screen *view, uint32_t id) {
    const static_shape *cached = &scheme->static_shapes.items[id];
    if (!cached->count) return is_shape_visible(scheme, view, id);
    owned_triangles list = {make_world_shape(cached->triangles + 9 * (size_t)FIRST_TRIANGLE_COUNT,
                                             cached->count - FIRST_TRIANGLE_COUNT),
                            nullptr, cached->is_two_sided};
    return scheme->kernels->test_triangles(view, &list, nullptr);
}

uint32_t vci_filter_by_triangles(const occlusion *scheme, const screen *view, uint32_t *ids,
                                 uint32_t count) {
    uint32_t kept = 0;
    for (uint32_t first = 0; first < count; first += BATCH_SIZE) {
        uint32_t size = count - first < BATCH_SIZE ? count - first : BATCH_SIZE, undecided;
        uint32_t visible = test_first_triangles(scheme, view, ids + first, size, &undecided);
        for (undecided &= ~visible; undecided; undecided &= undecided - 1) {
            uint32_t i = (uint32_t)__builtin_ctz(undecided);
            visible |= (uint32_t)test_remaining_triangles(scheme, view, ids[first + i]) << i;
        }
        for (uint32_t i = 0; i < size; i++) {
            ids[kept] = ids[first + i];
            kept += visible >> i & 1;
        }
    }
    return kept;
}
