// Streaming. Each scheme classifies its named Cells for an omnidirectional observer at the
// position, and at probe points that the position may soon reach. Stream cells are identified by
// name, so their state survives a change of chain.
#include "common/base/arguments.h"
#include "common/base/invariant.h"
#include "common/base/message.h"
#include "common/base/name_table.h"
#include "common/geometry/aabb.h"
#include "common/geometry/vector.h"
#include "core/internal.h"
#include "core/world/id_list.h"
#include "core/world/radix_sort.h"

#include <viscell/inspect.h>
#include <viscell/stream.h>

// The maximum number of probes in nearby cells, for each scheme. More would only prefetch further
// ahead.
constexpr uint32_t MAX_NEAR_PROBES = 32;

// A probe is this fraction of a cell's size inside it, because a point on the boundary might be in
// no room.
constexpr float PROBE_INSET = 0.02F;

// The state of one stream cell. Several Cells may share its name.
typedef struct stream_cell_record {
    vc_place description;
    bool is_present, is_required; // In the current update.
    bool loaded;
    float last_required_position[3];
} stream_cell_record;

// A Cell of some scheme that has a name and bounds.
typedef struct named_cell {
    uint32_t cell, record_index;
    vc_box bounds;
} named_cell;

struct vc_stream {
    const vc_stage *stage;
    vc_allocator allocator;
    vc_stream_desc desc;
    vc_query *query;
    name_table names;
    DYNAMIC_ARRAY(stream_cell_record) records; // Indexed as `names`.
    DYNAMIC_ARRAY(named_cell) named_cells;
    uint32_t scheme_offsets[VC_MAX_SCHEMES + 1];
    vc_box bounds[VC_MAX_SCHEMES]; // Of each scheme's named Cells.
    uint64_array sort_pairs;
    DYNAMIC_ARRAY(vc_place) result_storage;
};

vc_status vc_stream_create(const vc_stage *stage, const vc_stream_desc *desc, vc_stream **stream,
                           vc_error *error) {
    REQUIRE_NON_NULL(error, stage, stream);
    vc_stream_desc resolved = desc ? *desc : (vc_stream_desc){};
    if (!(resolved.lead >= 0) || resolved.lead > FLT_MAX)
        return vci_set_error(error, VC_ERROR_ARGUMENT,
                             "lead is %g, but must be finite and at least 0", resolved.lead);
    if (!(resolved.slack >= 0))
        return vci_set_error(error, VC_ERROR_ARGUMENT, "slack is %g, minimum 0", resolved.slack);
    if (!(resolved.range >= 0))
        return vci_set_error(error, VC_ERROR_ARGUMENT, "range is %g, minimum 0", resolved.range);
    vc_stream *self = vci_allocate(&stage->allocator, 1, sizeof *self);
    if (!self) return vci_set_memory_error(error);
    *self = (vc_stream){.stage = stage, .allocator = stage->allocator, .desc = resolved};
    vc_status status = vc_query_create(stage, &self->query, error);
    if (status == VC_OK) *stream = self;
    else vc_stream_destroy(self);
    return status;
}

void vc_stream_destroy(vc_stream *stream) {
    if (!stream) return;
    vc_allocator allocator = stream->allocator;
    vc_query_destroy(stream->query);
    vci_name_table_free(&stream->names, &allocator);
    ARRAY_FREE(&allocator, stream->records);
    ARRAY_FREE(&allocator, stream->named_cells);
    ARRAY_FREE(&allocator, stream->sort_pairs);
    ARRAY_FREE(&allocator, stream->result_storage);
    vci_free(&allocator, stream);
}

static float compute_distance(const vc_box *box, const float point[3]) {
    return (float)point_aabb_distance(dvec3_load_floats(point), box);
}

// The array still holds the previous update's cells, which rarely differ, so most hash lookups are
// skipped.
static bool add_named_cell(vc_stream *self, uint32_t cell, const vc_cell *info,
                           uint32_t previous_count) {
    if (!ARRAY_RESERVE(&self->allocator, self->records, self->records.count + 1)) return false;
    uint32_t name_index = self->named_cells.count < previous_count
                              ? self->named_cells.items[self->named_cells.count].record_index
                              : VC_NONE;
    if (name_index == VC_NONE || strcmp(self->names.list.items[name_index], info->name) != 0)
        name_index = vci_name_table_insert(&self->names, &self->allocator, info->name);
    if (name_index == VC_NONE) return false;
    ASSERT_INVARIANT(name_index <= self->records.count);
    stream_cell_record *entry = &self->records.items[name_index];
    if (name_index == self->records.count) {
        *entry = (stream_cell_record){.description.name = self->names.list.items[name_index]};
        self->records.count++;
    }
    if (!entry->is_present) entry->description.bounds = info->bounds;
    aabb_expand(&entry->description.bounds, &info->bounds);
    entry->is_present = true;
    return ARRAY_PUSH(&self->allocator, self->named_cells,
                      (named_cell){cell, name_index, info->bounds});
}

static bool collect_named_cells(vc_stream *self) {
    for (uint32_t i = 0; i < self->records.count; i++) {
        stream_cell_record *entry = &self->records.items[i];
        entry->is_present = entry->is_required = entry->description.visible = false;
    }
    uint32_t previous_count = self->named_cells.count;
    self->named_cells.count = 0;
    for (uint32_t scheme = 0; scheme < vc_scheme_count(self->stage); scheme++) {
        self->bounds[scheme] = aabb_make_empty();
        for (uint32_t cell = 0, limit = vc_scheme_cell_limit(self->stage, scheme); cell < limit;
             cell++) {
            vc_cell info;
            if (!vc_scheme_cell(self->stage, scheme, cell, &info) || !info.name || !info.has_bounds)
                continue;
            if (!add_named_cell(self, cell, &info, previous_count)) return false;
            aabb_expand(&self->bounds[scheme], &info.bounds);
        }
        self->scheme_offsets[scheme + 1] = self->named_cells.count;
    }
    return true;
}

// A cell's width is its median extent, since a corridor's length is unrelated to the speed of
// movement. The mean is geometric, so that one huge cell does not dominate it.
static float compute_typical_half_width(const vc_stream *self) {
    double sum = 0, count = 0;
    for (uint32_t i = 0; i < self->named_cells.count; i++) {
        const vc_box *box = &self->named_cells.items[i].bounds;
        float x = aabb_half_extent(box, 0), y = aabb_half_extent(box, 1);
        float size =
            max_float(min_float(x, y), min_float(max_float(x, y), aabb_half_extent(box, 2)));
        if (size > 0) sum += logf(size), count++;
    }
    return count > 0 ? (float)exp(sum / count) : 0;
}

// Marks the cells that `observer` sees as required and, if `is_at_position`, as visible. Classifies
// only the cells that are not marked yet.
static void require_visible_cells(vc_stream *self, uint32_t scheme, const vc_observer *observer,
                                  bool is_at_position) {
    constexpr uint32_t CELL_BATCH_SIZE = 256;
    const scheme_instance *instance = self->stage->schemes[scheme];
    const vc_pass *pass = nullptr;
    for (uint32_t next = self->scheme_offsets[scheme], end = self->scheme_offsets[scheme + 1];
         next < end;) {
        const named_cell *undecided[CELL_BATCH_SIZE];
        uint32_t cells[CELL_BATCH_SIZE], count = 0;
        uint8_t visibility[CELL_BATCH_SIZE];
        for (; next < end && count < CELL_BATCH_SIZE; next++) {
            const named_cell *candidate = undecided[count] = &self->named_cells.items[next];
            const stream_cell_record *entry = &self->records.items[candidate->record_index];
            cells[count] = candidate->cell;
            count += !(is_at_position ? entry->description.visible : entry->is_required);
        }
        memset(visibility, VC_PARTLY_VISIBLE, count);
        if (count && instance->plugin.verdicts) {
            if (!pass) pass = vci_query_begin_scheme(self->query, scheme, observer, true);
            instance->plugin.verdicts(instance->self, pass, cells, count, visibility);
        }
        for (uint32_t i = 0; i < count; i++) {
            const vc_volume *volume = &observer->volume;
            if (visibility[i] == VC_INVISIBLE ||
                compute_distance(&undecided[i]->bounds, volume->center) > volume->radius)
                continue;
            self->records.items[undecided[i]->record_index].is_required = true;
            self->records.items[undecided[i]->record_index].description.visible |= is_at_position;
        }
    }
}

// Marks the scheme's cells that are visible from `point` in any direction.
static vc_status require_cells_around(vc_stream *self, uint32_t scheme, const float point[3],
                                      bool is_at_position, vc_error *error) {
    vc_box bounds = self->bounds[scheme];
    aabb_expand_to_points(&bounds, point, 1);
    double diagonal =
        dvec3_length(dvec3_sub(dvec3_load_floats(bounds.max), dvec3_load_floats(bounds.min)));
    float range = (float)fmin(fmax(2 * diagonal, FLT_MIN), FLT_MAX);
    if (self->desc.range > 0) range = min_float(range, self->desc.range);

    vc_observer observer;
    RETURN_IF_ERROR(vc_observer_point_light(&observer, point, range, error));
    observer.ignore_distance = false;
    RETURN_IF_ERROR(vci_query_prepare(self->query, &observer, error));
    for (uint32_t face_index = 0; face_index < query_get_face_count(self->query, &observer);
         face_index++) {
        vc_observer face;
        require_visible_cells(self, scheme,
                              vci_query_get_face(self->query, &observer, face_index, &face),
                              is_at_position);
    }
    return VC_OK;
}

static void clamp_to_inset_box(float point[3], const vc_box *box) {
    for (int k = 0; k < 3; k++) {
        float inset = 2 * PROBE_INSET * aabb_half_extent(box, k);
        point[k] = min_float(max_float(point[k], box->min[k] + inset), box->max[k] - inset);
    }
}

// Places a probe in each nearby cell, and one at `prefetch_distance` along each axis, clamped to
// the enclosing cell.
static vc_status require_prefetch_cells(vc_stream *self, uint32_t scheme, const float position[3],
                                        float prefetch_distance, vc_error *error) {
    const vc_box *enclosing_bounds = nullptr;
    uint32_t probe_count = 0;
    for (uint32_t i = self->scheme_offsets[scheme]; i < self->scheme_offsets[scheme + 1]; i++) {
        const named_cell *candidate = &self->named_cells.items[i];
        float distance = compute_distance(&candidate->bounds, position);
        if (distance > prefetch_distance) continue;
        self->records.items[candidate->record_index].is_required = true;
        if (distance == 0 &&
            (!enclosing_bounds || aabb_contains(enclosing_bounds, &candidate->bounds)))
            enclosing_bounds = &candidate->bounds;
        if (distance == 0 || probe_count++ >= MAX_NEAR_PROBES) continue;
        float probe[3] = {position[0], position[1], position[2]};
        clamp_to_inset_box(probe, &candidate->bounds);
        RETURN_IF_ERROR(require_cells_around(self, scheme, probe, false, error));
    }
    for (int direction = 0; direction < 6; direction++) {
        float probe[3] = {position[0], position[1], position[2]};
        probe[direction / 2] += direction % 2 ? prefetch_distance : -prefetch_distance;
        if (enclosing_bounds) clamp_to_inset_box(probe, enclosing_bounds);
        if (isfinite(probe[direction / 2]))
            RETURN_IF_ERROR(require_cells_around(self, scheme, probe, false, error));
    }
    return VC_OK;
}

// Updates each cell's load state, nearest first. `result_storage` has capacity for four lists of
// all the cells.
static void update_load_states(vc_stream *self, const float position[3], float unload_hysteresis,
                               vc_streaming *streaming) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < self->records.count; i++) {
        stream_cell_record *entry = &self->records.items[i];
        if (!entry->is_present) continue;
        entry->description.distance = compute_distance(&entry->description.bounds, position);
        self->sort_pairs.items[count++] =
            pack_sort_pair(float_to_sort_key(entry->description.distance), i);
    }
    uint64_t *sort_pairs = self->sort_pairs.items;
    vci_radix_sort_pairs(sort_pairs, count);
    vc_places *lists[] = {&streaming->absent, &streaming->loaded, &streaming->unload,
                          &streaming->load};
    vc_place *storage = self->result_storage.items;
    for (size_t k = 0; k < countof(lists); k++) *lists[k] = (vc_places){storage + k * count, 0};
    for (uint32_t i = 0; i < count; i++) {
        stream_cell_record *entry = &self->records.items[(uint32_t)sort_pairs[i]];
        if (entry->is_required)
            memcpy(entry->last_required_position, position, sizeof entry->last_required_position);
        dvec3 displacement = dvec3_sub(dvec3_load_floats(position),
                                       dvec3_load_floats(entry->last_required_position));
        bool loaded = entry->is_required ||
                      (entry->loaded && dvec3_length(displacement) <= unload_hysteresis);
        size_t state = loaded, event = 2 + state;
        storage[state * count + lists[state]->count++] = entry->description;
        if (loaded != entry->loaded)
            storage[event * count + lists[event]->count++] = entry->description;
        entry->loaded = loaded;
    }
}

vc_status vc_stream_update(vc_stream *stream, const float position[3], vc_streaming *streaming,
                           vc_error *error) {
    REQUIRE_NON_NULL(error, stream, position, streaming);
    if (!isfinite(position[0]) || !isfinite(position[1]) || !isfinite(position[2]))
        return vci_set_error(error, VC_ERROR_ARGUMENT, "position (%g, %g, %g) is not finite",
                             position[0], position[1], position[2]);
    RETURN_IF_ERROR(vci_validate_query_stage(stream->query, error));
    if (!collect_named_cells(stream) ||
        !ARRAY_RESERVE(&stream->allocator, stream->sort_pairs,
                       2 * (size_t)stream->records.count + 1) ||
        !ARRAY_RESERVE(&stream->allocator, stream->result_storage,
                       4 * (size_t)stream->records.count + 1))
        return vci_set_memory_error(error);
    float prefetch_distance =
        stream->desc.lead > 0 ? stream->desc.lead : compute_typical_half_width(stream);
    for (uint32_t scheme = 0; scheme < vc_scheme_count(stream->stage); scheme++) {
        if (stream->scheme_offsets[scheme] == stream->scheme_offsets[scheme + 1]) continue;
        RETURN_IF_ERROR(require_cells_around(stream, scheme, position, true, error));
        RETURN_IF_ERROR(require_prefetch_cells(stream, scheme, position, prefetch_distance, error));
    }
    update_load_states(stream, position,
                       stream->desc.slack > 0 ? stream->desc.slack : prefetch_distance, streaming);
    return VC_OK;
}
