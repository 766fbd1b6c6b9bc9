// Finds the casters whose shadow can fall on given receivers. It clips the receivers to the view
// and the cascade, builds their masks (receiver_mask.h), runs a range query of the caster volume,
// and filters the result by the masks. It does not run the chain, which would cost as much as a
// camera's query for each shadow map. All maps of a light can instead share one result of the
// chain, as their candidates.
#include "core/world/view/caster_query.h"

#include "common/base/arguments.h"
#include "common/base/message.h"
#include "common/geometry/aabb.h"
#include "common/geometry/vector.h"
#include "common/geometry/volume.h"
#include "core/internal.h"
#include "core/world/id_list.h"
#include "core/world/light_observer.h"
#include "core/world/view/caster_volume.h"
#include "core/world/view/receiver_mask.h"
#include "core/world/visible_set.h"

#include <viscell/render.h>

// The default filter radius, relative to half the width of a typical shadow map. It is four texels
// of a map of 1024 by 1024.
constexpr double DEFAULT_RELATIVE_FILTER_RADIUS = 1.0 / 128;

// A plane does not clip along an axis on which its normal is smaller than this. It would gain
// little, and the reciprocal could overflow.
constexpr float MIN_CLIP_NORMAL = 1e-3F;

struct vc_caster_query {
    const vc_stage *stage;
    vc_allocator allocator; // A copy, because the query may outlive its Stage.
    vc_query *range_query;
    uint32_array receiver_ids, receiver_coordinates, result;
    DYNAMIC_ARRAY(receiver_mask) masks;
    uint64_array candidate_bitset; // All zero between runs.
};

// The arguments of one run, and the values derived from them.
typedef struct caster_request {
    const vc_shadow *shadow;
    const vc_observer *const *views;
    uint32_t view_count;
    vc_entity_info light;
    vc_observer light_range; // The light's volume, as a range query.
    float filter_radius;
    const vc_ids *candidates; // May be null.
} caster_request;

vc_status vc_caster_query_create(const vc_stage *stage, vc_caster_query **query, vc_error *error) {
    REQUIRE_NON_NULL(error, stage, query);
    vc_caster_query *self = vci_allocate(&stage->allocator, 1, sizeof *self);
    if (!self) return vci_set_memory_error(error);
    *self = (vc_caster_query){.stage = stage, .allocator = stage->allocator};
    vc_status status = vc_query_create(stage, &self->range_query, error);
    if (status == VC_OK) *query = self;
    else vc_caster_query_destroy(self);
    return status;
}

void vc_caster_query_destroy(vc_caster_query *query) {
    if (!query) return;
    vc_allocator allocator = query->allocator;
    vc_query_destroy(query->range_query);
    ARRAY_FREE(&allocator, query->receiver_ids);
    ARRAY_FREE(&allocator, query->receiver_coordinates);
    ARRAY_FREE(&allocator, query->result);
    ARRAY_FREE(&allocator, query->masks);
    ARRAY_FREE(&allocator, query->candidate_bitset);
    vci_free(&allocator, query);
}

static bool is_directional(const caster_request *request) {
    return request->light.light.type == VC_LIGHT_DIRECTIONAL;
}

static float compute_default_filter_radius(const caster_request *request) {
    float z_far = request->shadow->z_far;
    // A directional light's near_size is the radius of the Stage's content.
    double half_width = !is_directional(request)       ? request->light.light.range
                        : z_far > 0 && isfinite(z_far) ? z_far
                                                       : request->light_range.near_size;
    return (float)(half_width * DEFAULT_RELATIVE_FILTER_RADIUS);
}

// Copies the models among `receivers` to query->receiver_ids. Sets `*has_unbounded` if the light
// lights an always-visible one, which may be drawn outside its bounds.
static vc_status collect_receivers(vc_caster_query *query, vc_ids receivers, uint32_t light_layers,
                                   bool *has_unbounded, vc_error *error) {
    const entity_table *table = &query->stage->table;
    if (!ARRAY_RESERVE(&query->allocator, query->receiver_ids, receivers.count))
        return vci_set_memory_error(error);
    // A free id has the hidden flag.
    constexpr uint32_t NON_RECEIVER_FLAGS =
        VC_ENTITY_HIDDEN | ENTITY_FLAG_LIGHT | ENTITY_FLAG_CAMERA;
    const uint8_t *flags = table->flags;
    const uint32_t id_limit = table->id_limit;
    uint32_t *out = query->receiver_ids.items, count = 0;
    for (uint32_t i = 0; i < receivers.count; i++) {
        uint32_t id = receivers.ids[i];
        if (id >= id_limit)
            return vci_set_error(error, VC_ERROR_HANDLE,
                                 "receivers.ids[%u] is %u, but the Stage's id limit is %u", i, id,
                                 id_limit);
        if (flags[id] & NON_RECEIVER_FLAGS) continue;
        // A frustum-only entity has the same internal flag as an always-visible one.
        if (!(flags[id] & VC_ENTITY_ALWAYS_VISIBLE) ||
            !(entity_table_get_public_flags(table, id) & VC_ENTITY_ALWAYS_VISIBLE))
            out[count++] = id;
        else if (entity_table_get_layers(table, id) & light_layers) *has_unbounded = true;
    }
    query->receiver_ids.count = count;
    return VC_OK;
}

// Intersects `bounds` with `box`, rounded outward, unless `box` has overflowed.
static void intersect_bounds(vc_box *bounds, vc_box box) {
    if (!aabb_is_valid(&box)) return;
    for (int k = 0; k < 3; k++) {
        bounds->min[k] = max_float(bounds->min[k], nextafterf(box.min[k], -FLT_MAX));
        bounds->max[k] = min_float(bounds->max[k], nextafterf(box.max[k], FLT_MAX));
    }
}

static receiver_clip make_receiver_clip(const caster_request *request, const vc_observer *view) {
    receiver_clip clip = {.bounds = {{-FLT_MAX, -FLT_MAX, -FLT_MAX}, {FLT_MAX, FLT_MAX, FLT_MAX}},
                          .margin = request->filter_radius};
    if (!is_directional(request)) intersect_bounds(&clip.bounds, request->light.world_bounds);
    if (!view) return clip;
    if (request->shadow->z_far > 0)
        intersect_bounds(&clip.bounds, vci_compute_cascade_bounds(view, request->shadow->z_far));
    receiver_volume volume = vci_make_receiver_volume(view, request->shadow, /*margin=*/0);
    for (uint32_t i = 0; i < volume.count; i++) {
        const double *plane = volume.planes[i];
        double scale = 0.25 / dvec3_length(dvec3_load(plane));
        // Omitting a plane only enlarges the receivers.
        if (!(fabs(plane[3] * scale) < MAX_MASK_COORDINATE)) continue;
        receiver_clip_plane *out = &clip.planes[clip.plane_count++];
        for (int k = 0; k < 4; k++) out->coefficients[k] = (float)(plane[k] * scale);
        for (int k = 0; k < 3; k++)
            if (fabsf(out->coefficients[k]) > MIN_CLIP_NORMAL)
                out->reciprocals[k] = 1 / out->coefficients[k];
    }
    return clip;
}

// Returns the shear that makes the mask coordinate `index` (u or v) constant along `direction`.
static double compute_shear(const float direction[3], int depth_axis, int index) {
    return (double)direction[(depth_axis + 1 + index) % 3] / direction[depth_axis];
}

// Writes one projection for a directional light, or one for each cube face of a local light.
// Returns their count, which is 0 if the light has no direction or is too far from the origin.
static uint32_t make_projections(const caster_request *request,
                                 light_projection projections[CUBE_MAP_FACE_COUNT]) {
    const float *to_light = request->light.transform + 8, *position = request->light.transform + 12;
    if (is_directional(request)) {
        int axis = fabsf(to_light[1]) > fabsf(to_light[0]);
        if (fabsf(to_light[2]) > fabsf(to_light[axis])) axis = 2;
        if (to_light[axis] == 0) return 0;
        projections[0] = (light_projection){.axis = axis, .sign = to_light[axis] > 0 ? -1 : 1};
        for (int k = 0; k < 2; k++)
            projections[0].shear[k] = (float)compute_shear(to_light, axis, k);
        return 1;
    }
    if (dvec3_length(dvec3_load_floats(position)) > MAX_MASK_COORDINATE) return 0;
    for (int face = 0; face < (int)CUBE_MAP_FACE_COUNT; face++)
        projections[face] = (light_projection){.is_perspective = true,
                                               .axis = face / 2,
                                               .sign = face % 2 ? -1 : 1,
                                               .origin = {position[0], position[1], position[2]}};
    return CUBE_MAP_FACE_COUNT;
}

// Fills query->masks from query->receiver_ids, omitting empty masks. Sets `*has_unbounded` if the
// receivers or the light cannot be projected.
static vc_status build_masks(vc_caster_query *query, const caster_request *request,
                             bool *has_unbounded, vc_error *error) {
    const receiver_mask_kernels *kernels =
        SIMD_SELECT(query->stage->simd, vci_receiver_mask_kernels);
    light_projection projections[CUBE_MAP_FACE_COUNT];
    uint32_t projection_count = make_projections(request, projections);
    receiver_boxes boxes = {};
    size_t stride = (size_t)query->receiver_ids.count * request->view_count + VC_LANES;
    if (!ARRAY_RESERVE(&query->allocator, query->masks, projection_count) ||
        !ARRAY_EXTEND(&query->allocator, query->receiver_coordinates,
                      countof(boxes.coordinates) * stride))
        return vci_set_memory_error(error);
    for (size_t k = 0; k < countof(boxes.coordinates); k++)
        boxes.coordinates[k] = query->receiver_coordinates.items + k * stride;

    *has_unbounded = projection_count == 0;
    for (uint32_t i = 0; i < request->view_count && !*has_unbounded; i++) {
        receiver_clip clip = make_receiver_clip(request, request->views[i]);
        *has_unbounded = !kernels->clip_receivers(query->stage->table.boxes,
                                                  ARRAY_AS_IDS(query->receiver_ids), &clip, &boxes);
    }
    query->masks.count = 0;
    for (uint32_t i = 0; i < projection_count && !*has_unbounded; i++) {
        receiver_mask *mask = &query->masks.items[query->masks.count];
        mask->projection = projections[i];
        query->masks.count += kernels->build_mask(&boxes, mask);
    }
    return VC_OK;
}

// Limits a directional light's `observer` to the prism between the mask's receivers and the light.
static void add_mask_planes(vc_observer *observer, const receiver_mask *mask,
                            const float to_light[3]) {
    int axis = mask->projection.axis;
    for (int k = 0; k < 2; k++)
        for (int sign = -1; sign <= 1; sign += 2) {
            double plane[4] = {[3] = sign > 0 ? -mask->min[k] : mask->max[k]};
            plane[(axis + 1 + k) % 3] = sign;
            plane[axis] = -sign * compute_shear(to_light, axis, k);
            vci_volume_add_plane(&observer->volume, plane, observer);
        }
    double depth_plane[4] = {[3] = mask->max_depth};
    depth_plane[axis] = -mask->projection.sign;
    vci_volume_add_plane(&observer->volume, depth_plane, observer);
}

static vc_status run_union_query(vc_query *query, const vc_observer *observers, uint32_t count,
                                 vc_ids *result, vc_error *error) {
    return count == 1 ? vc_query_run(query, observers, result, error)
                      : vc_query_run_any(query, observers, count, result, error);
}

// Limits `*models` to `candidates`. The new list is stored in query->result, which has capacity for
// it.
static vc_status keep_candidates(vc_caster_query *query, vc_ids candidates, vc_ids *models,
                                 vc_error *error) {
    for (uint32_t i = 0; i < candidates.count; i++)
        if (candidates.ids[i] >= query->stage->table.id_limit)
            return vci_set_error(error, VC_ERROR_HANDLE,
                                 "candidates->ids[%u] is %u, but the Stage's id limit is %u", i,
                                 candidates.ids[i], query->stage->table.id_limit);
    if (!vci_grow_id_bitset(&query->candidate_bitset, query->stage))
        return vci_set_memory_error(error);
    uint64_t *bitset = query->candidate_bitset.items;
    id_list_insert_into_bitset(candidates, bitset);
    *models = (vc_ids){query->result.items,
                       id_list_filter_by_bitset(*models, bitset, query->result.items)};
    bitset_clear_sparse(bitset, candidates.ids, candidates.count);
    return VC_OK;
}

static vc_status find_masked_casters(vc_caster_query *query, const caster_request *request,
                                     vc_ids *casters, vc_error *error) {
    vc_observer observers[VC_MAX_EYES];
    for (uint32_t i = 0; i < request->view_count; i++) {
        vc_observer *observer = &observers[i];
        *observer = request->light_range;
        if (request->shadow->face)
            vci_observer_init_cube_face(observer, &request->light_range,
                                        request->shadow->face - VC_CUBE_PLUS_X);
        observer->sight = VC_SIGHT_NONE;
        if (is_directional(request))
            add_mask_planes(observer, query->masks.items, request->light.transform + 8);
        if (!request->views[i]) continue;
        receiver_volume volume =
            vci_make_receiver_volume(request->views[i], request->shadow, request->filter_radius);
        vci_add_hull_planes(observer, &volume, &request->light);
    }
    vc_ids in_volume = {};
    if (query->masks.count > 0)
        RETURN_IF_ERROR(
            run_union_query(query->range_query, observers, request->view_count, &in_volume, error));
    if (!ARRAY_RESERVE(&query->allocator, query->result, (size_t)in_volume.count + VC_LANES))
        return vci_set_memory_error(error);
    if (request->candidates)
        RETURN_IF_ERROR(keep_candidates(query, *request->candidates, &in_volume, error));
    query->result.count =
        SIMD_SELECT(query->stage->simd, vci_receiver_mask_kernels)
            ->filter_casters(query->stage->table.boxes, in_volume, query->masks.items,
                             query->masks.count, query->result.items);
    *casters = ARRAY_AS_IDS(query->result);
    return VC_OK;
}

// Finds the casters for receivers anywhere in the views.
static vc_status find_volume_casters(vc_caster_query *query, const caster_request *request,
                                     vc_ids *casters, vc_error *error) {
    vc_observer observers[VC_MAX_EYES];
    for (uint32_t i = 0; i < request->view_count; i++)
        RETURN_IF_ERROR(vc_observer_casters(&observers[i], query->stage, request->shadow,
                                            request->views[i], error));
    return run_union_query(query->range_query, observers, request->view_count, casters, error);
}

vc_status vci_caster_query_run(vc_caster_query *query, const vc_shadow *shadow,
                               const vc_observer *const *views, uint32_t view_count,
                               vc_ids receivers, const shared_light_result *lit,
                               const vc_caster_options *options, vc_ids *casters, vc_error *error) {
    RETURN_IF_ERROR(vci_validate_query_stage(query->range_query, error));
    caster_request request = {.shadow = shadow, .views = views, .view_count = view_count};
    RETURN_IF_ERROR(vc_entity_describe(query->stage, shadow->light, &request.light, error));
    for (uint32_t i = 0; i < view_count; i++)
        RETURN_IF_ERROR(vci_validate_shadow(&request.light, shadow, views[i], error));
    vc_caster_options resolved = options ? *options : (vc_caster_options){};
    if (!(resolved.filter_radius >= 0 && resolved.filter_radius <= FLT_MAX))
        return vci_set_error(error, VC_ERROR_ARGUMENT,
                             "filter_radius is %g, but must be finite and at least 0",
                             resolved.filter_radius);
    RETURN_IF_ERROR(
        vci_init_light_range_observer(query->stage, shadow->light, &request.light_range, error));
    request.filter_radius = resolved.filter_radius > 0 ? resolved.filter_radius
                                                       : compute_default_filter_radius(&request);
    request.candidates = resolved.candidates;
    if (resolved.candidates)
        REQUIRE_ARRAY(error, options->candidates->ids, options->candidates->count);
    else if (lit && request.filter_radius <= lit->max_filter_radius)
        request.candidates = &lit->models;

    bool has_unbounded = resolved.ignore_receivers;
    if (!has_unbounded)
        RETURN_IF_ERROR(
            collect_receivers(query, receivers, request.light.layers, &has_unbounded, error));
    if (!has_unbounded) RETURN_IF_ERROR(build_masks(query, &request, &has_unbounded, error));
    return has_unbounded ? find_volume_casters(query, &request, casters, error)
                         : find_masked_casters(query, &request, casters, error);
}

vc_status vc_caster_query_run(vc_caster_query *query, const vc_shadow *shadow,
                              const vc_observer *view, vc_ids receivers,
                              const vc_caster_options *options, vc_ids *casters, vc_error *error) {
    REQUIRE_NON_NULL(error, query, shadow, casters);
    REQUIRE_ARRAY(error, receivers.ids, receivers.count);
    return vci_caster_query_run(query, shadow, &view, 1, receivers, /*lit=*/nullptr, options,
                                casters, error);
}
