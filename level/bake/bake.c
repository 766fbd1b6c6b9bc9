// vc_level_bake: copies a level, and adds its tree, portals, entity signatures and PVS.
#include "common/base/arguments.h"
#include "common/base/clock.h"
#include "common/base/message.h"
#include "level/bake/cells/cells.h"
#include "level/bake/pruned_pvs.h"
#include "level/bsp/hole_pvs.h"
#include "level/bsp/tree.h"
#include "level/entity_geometry.h"
#include "level/entity_signatures.h"
#include "level/formats/vcb/codec.h"
#include "level/level_storage.h"

#include <float.h>

// Computing a PVS takes about 1 KB of memory for each portal.
constexpr uint32_t MAX_PVS_PORTAL_COUNT = 1'500'000;

// Makes a deep copy, by encoding `level` and decoding it into `copy`.
static vc_status copy_level(const vc_level *level, vc_level *copy, vc_error *error) {
    const vc_allocator *allocator = &vci_level_get_arena(copy)->allocator;
    const vc_level_source *sources = nullptr;
    uint32_t source_count = 0;
    vcb_buffer bytes = {};
    vc_status status = vci_encode_level(level, allocator, &bytes, error);
    if (status == VC_OK)
        status = vci_decode_level(bytes.items, bytes.count, VCB_VERSION, copy, &sources,
                                  &source_count, error);
    ARRAY_FREE(allocator, bytes);
    for (uint32_t i = 0; status == VC_OK && i < source_count; i++)
        status = vci_level_add_source(copy, &sources[i], error);
    return status;
}

// Gives `level` a tree and its portals, and keeps either that it already has.
static vc_status ensure_tree_and_portals(bake_context *context, vc_level *level, vc_error *error) {
    memory_arena *arena = vci_level_get_arena(level);
    vc_bsp *existing_tree = (vc_bsp *)vc_level_find(level, VC_DATA_BSP);
    if (existing_tree && vc_level_find(level, VC_DATA_BSP_PORTALS)) return VC_OK;
    vc_bsp *bsp = existing_tree ? existing_tree : vci_arena_allocate(arena, 1, sizeof *bsp);
    vc_bsp_portals *portals = vci_arena_allocate(arena, 1, sizeof *portals);
    if (!bsp || !portals) return vci_set_memory_error(error);
    if (existing_tree) {
        RETURN_IF_ERROR(vci_bsp_build_portals(bsp, arena, portals, &(vc_occluders){}, error));
    } else {
        RETURN_IF_ERROR(vci_validate_bake_occluders(level, error));
        if (!vci_bake_cells(context, level, arena, bsp, portals))
            return vci_bake_set_step_error(context, error);
    }
    RETURN_IF_ERROR(vci_level_set_data(level, VC_DATA_BSP, bsp, error));
    return vci_level_set_data(level, VC_DATA_BSP_PORTALS, portals, error);
}

static bool report_pvs_progress(void *context, double done_fraction) {
    return vci_bake_report_progress(context, done_fraction);
}

static vc_status bake_pvs(bake_context *context, vc_level *level, uint64_t start_ns,
                          vc_error *error) {
    vc_bsp *bsp = (vc_bsp *)vc_level_find(level, VC_DATA_BSP);
    if (bsp->cluster_count > MAX_BAKED_CLUSTER_COUNT) {
        vci_log(&context->desc->logger, VC_LOG_WARNING,
                "%u clusters are more than the %u of a PVS, so none is computed",
                bsp->cluster_count, MAX_BAKED_CLUSTER_COUNT);
        return VC_OK;
    }
    uint8_t *rows = vci_arena_allocate(vci_level_get_arena(level), bsp->cluster_count,
                                       (bsp->cluster_count + 7) / 8);
    if (!rows) return vci_set_memory_error(error);
    double remaining_seconds =
        context->desc->seconds - (double)(vci_get_time_ns() - start_ns) * 1e-9;
    const vc_bsp_portals *portals = vc_level_find(level, VC_DATA_BSP_PORTALS);
    vc_bsp_portals open_portals = *portals;
    open_portals.portal_count = vci_bsp_count_open_portals(bsp, portals);
    pvs_desc desc = {.bsp = bsp,
                     .portals = &open_portals,
                     .jobs = context->desc->jobs,
                     .allocator = *context->allocator,
                     .effort = context->desc->effort,
                     .seconds = context->desc->seconds > 0 ? fmax(remaining_seconds, DBL_MIN) : 0,
                     .progress = report_pvs_progress,
                     .user = context};
    vci_bake_begin_step(context, "PVS", 0, 1);
    RETURN_IF_ERROR(vci_compute_pruned_pvs(desc, MAX_PVS_PORTAL_COUNT, rows, error));
    if (!vci_bsp_add_hole_visibility(bsp, portals, context->allocator, rows))
        return vci_set_memory_error(error);
    bsp->pvs = rows;
    return VC_OK;
}

vc_status vc_level_bake(const vc_level *level, const vc_bake_desc *desc, vc_level **baked,
                        vc_error *error) {
    REQUIRE_NON_NULL(error, level, baked);
    RETURN_IF_ERROR(vci_validate_level(level, error));
    static const vc_bake_desc defaults = {};
    if (!desc) desc = &defaults;
    if (!(desc->seconds >= 0))
        return vci_set_error(error, VC_ERROR_ARGUMENT, "vc_level_bake: seconds is %g, minimum 0",
                             desc->seconds);
    if (!(desc->effort >= 0))
        return vci_set_error(error, VC_ERROR_ARGUMENT, "vc_level_bake: effort is %g, minimum 0",
                             desc->effort);
    uint64_t start_ns = vci_get_time_ns();
    bake_context context = {.desc = desc, .allocator = &desc->allocator};
    vc_level *result = nullptr;
    RETURN_IF_ERROR(vci_level_create(&desc->allocator, &result, error));
    vc_status status = copy_level(level, result, error);
    if (status == VC_OK) status = ensure_tree_and_portals(&context, result, error);
    if (status == VC_OK) status = vci_add_entity_signatures(result, error);
    if (status == VC_OK && !desc->skip_pvs) status = bake_pvs(&context, result, start_ns, error);
    if (status == VC_OK && context.cancelled) status = vci_bake_set_step_error(&context, error);
    if (status != VC_OK) {
        vc_level_destroy(result);
        return status;
    }
    if (!vci_level_has_explicit_chain(level) || !*level->chain)
        result->chain = "portal"; // It replaces the default chain of an unbaked level.
    *baked = result;
    return VC_OK;
}
