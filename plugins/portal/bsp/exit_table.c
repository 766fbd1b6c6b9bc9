// Builds the exit table: splits each portal into quads, and sorts those by the space they leave.
#include "common/base/invariant.h"
#include "plugins/portal/bsp/scheme.h"

// A quad makes up to two exits, and the kernels index those with signed 32-bit lanes.
constexpr uint32_t MAX_QUAD_COUNT = INT32_MAX / 2;

typedef struct exit_table_builder {
    portal_bsp_scheme *scheme;
    uint32_t *exit_counts; // By space.
    uint64_t quad_count;
} exit_table_builder;

// Returns the number of directions in which sight can cross `portal`.
static uint32_t count_directions(const vc_bsp *bsp, const vc_bsp_portal *portal) {
    const bool connects_zones = portal->leaves[0] >= bsp->leaf_count;
    if (!connects_zones && !is_portal_passable(bsp, portal)) return 0;
    return portal->one_way ? 1 : 2;
}

static void count_exits(exit_table_builder *builder, const vc_bsp_portals *portals) {
    for (uint32_t i = 0; i < portals->portal_count; i++) {
        const vc_bsp_portal *portal = &portals->portals[i];
        const uint32_t direction_count = count_directions(builder->scheme->leaves.bsp, portal);
        builder->quad_count += get_portal_quad_count(portal);
        for (uint32_t side = 0; side < direction_count; side++)
            builder->exit_counts[portal->leaves[side]] += get_portal_quad_count(portal);
    }
}

// Adds the current quad as an exit of the space on `side` of `portal`.
static void add_exit(const exit_table_builder *builder, const vc_bsp_portal *portal,
                     uint32_t side) {
    const portal_bsp_scheme *scheme = builder->scheme;
    const exit_table *exits = &scheme->exits;
    exit_range *range = &exits->ranges[portal->leaves[side]];
    const size_t offset = builder->exit_counts[portal->leaves[side]]++;
    const size_t index = range->first + offset;
    ASSERT_INVARIANT(offset < range->count);
    for (size_t row = 0; row < 4; row++)
        exits->planes[4 * (size_t)range->first + row * range->count + offset] =
            side ? -portal->plane[row] : portal->plane[row];
    exits->quad_indices[index] = (uint32_t)builder->quad_count;
    exits->targets[index] = portal->leaves[!side];
    exits->doors[index] = portal->door == VC_NONE ? VC_NONE : scheme->stage_doors[portal->door];
    if (portal->door != VC_NONE) range->has_door = true;
}

static void add_quads(exit_table_builder *builder, const vc_bsp_portals *portals) {
    for (uint32_t i = 0; i < portals->portal_count; i++) {
        const vc_bsp_portal *portal = &portals->portals[i];
        const float *points = portals->points + 3 * (size_t)portal->first_point;
        const uint32_t direction_count = count_directions(builder->scheme->leaves.bsp, portal);
        for (uint32_t k = 0; k < get_portal_quad_count(portal); k++, builder->quad_count++) {
            bsp_portal_quad *quad = &builder->scheme->exits.quads[builder->quad_count];
            for (size_t corner = 0; corner < 4; corner++)
                for (size_t axis = 0; axis < 3; axis++)
                    quad->corners[axis][corner] =
                        points[3 * get_quad_point_index(portal, k, corner) + axis];
            for (uint32_t side = 0; side < direction_count; side++) add_exit(builder, portal, side);
        }
    }
}

// A counting sort of the exits by space.
static vc_status fill_exit_table(portal_bsp_scheme *scheme, const vc_bsp_portals *zone_portals,
                                 memory_arena *temporary) {
    const vc_host *host = scheme->leaves.host;
    memory_arena *arena = &scheme->leaves.arena;
    exit_table *exits = &scheme->exits;
    const uint32_t space_count = scheme->zones.space_count;
    exit_table_builder builder = {.scheme = scheme,
                                  .exit_counts =
                                      vci_arena_allocate(temporary, space_count, sizeof(uint32_t))};
    exits->ranges = vci_arena_allocate(arena, space_count, sizeof *exits->ranges);
    if (builder.exit_counts == nullptr || exits->ranges == nullptr) return VC_ERROR_MEMORY;
    count_exits(&builder, scheme->portals);
    count_exits(&builder, zone_portals);
    if (builder.quad_count > MAX_QUAD_COUNT)
        return host->fail(host, VC_ERROR_LIMIT, "the portals make %.0f quadrilaterals, maximum %u",
                          (double)builder.quad_count, MAX_QUAD_COUNT);
    for (uint32_t space = 0; space < space_count; space++) {
        exits->ranges[space] =
            (exit_range){.first = exits->count, .count = builder.exit_counts[space]};
        exits->count += builder.exit_counts[space];
        builder.exit_counts[space] = 0;
    }
    const size_t capacity = (size_t)exits->count + VC_LANES;
    exits->planes = vci_arena_allocate(arena, capacity, sizeof(float[4]));
    exits->quad_indices = vci_arena_allocate(arena, capacity, sizeof(uint32_t));
    exits->targets = vci_arena_allocate(arena, capacity, sizeof(uint32_t));
    exits->doors = vci_arena_allocate(arena, capacity, sizeof(uint32_t));
    exits->quads = vci_arena_allocate(arena, (size_t)builder.quad_count, sizeof *exits->quads);
    if (arena->failed) return VC_ERROR_MEMORY;
    builder.quad_count = 0;
    add_quads(&builder, scheme->portals);
    add_quads(&builder, zone_portals);
    return VC_OK;
}

vc_status vci_build_exit_table(portal_bsp_scheme *scheme) {
    memory_arena temporary = {.allocator = scheme->leaves.arena.allocator};
    vc_bsp_portals zone_portals;
    vc_status status = VC_ERROR_MEMORY;
    if (vci_build_zone_portals(&scheme->zones, scheme->leaves.bsp, scheme->portals, &temporary,
                               &zone_portals))
        status = fill_exit_table(scheme, &zone_portals, &temporary);
    vci_arena_free(&temporary);
    return status;
}
