#include "plugins/occlusion/occluders.h"

#include "plugins/occlusion/mesh_cache.h"
#include "plugins/occlusion/rounding.h"
#include "plugins/occlusion/tuning.h"

#include <stdlib.h>

// The properties that the members of a batch have in common.
typedef struct batch_key {
    uint32_t layers;
    bool is_two_sided;
} batch_key;

typedef struct batch_candidate {
    batch_key key;
    uint32_t order, id;
} batch_candidate;

static batch_key get_batch_key(const vc_world *world, uint32_t id) {
    return (batch_key){world->layers != nullptr ? world->layers[id] : 1,
                       world->flags[id] & VC_ENTITY_TWO_SIDED};
}

static bool is_same_key(batch_key a, batch_key b) {
    return a.layers == b.layers && a.is_two_sided == b.is_two_sided;
}

// Returns VC_NONE if the entity has no instance.
static uint32_t find_instance(const occluder_set *set, uint32_t id) {
    return id < set->entities.count ? set->entities.items[id].instance - 1 : VC_NONE;
}

// Returns VC_NONE if allocation fails.
static uint32_t create_instance(occluder_set *set) {
    if (set->free_instances.count > 0)
        return set->free_instances.items[--set->free_instances.count];
    const uint32_t count = set->instances.count + 1;
    const bool is_allocated = ARRAY_RESERVE(set->allocator, set->free_instances, count) &&
                              ARRAY_RESERVE(set->allocator, set->dirty_batches, count) &&
                              ARRAY_EXTEND(set->allocator, set->instances, count);
    return is_allocated ? count - 1 : VC_NONE;
}

static void remove_from_tree(occluder_set *set, uint32_t index) {
    occluder_instance *instance = &set->instances.items[index];
    if (!instance->is_in_tree) return;
    vci_tree_remove(&set->tree, index);
    set->cluster_count -= instance->cluster_count;
    set->triangle_count -= instance->triangle_count;
    instance->is_in_tree = false;
}

static void free_batch(const occluder_set *set, const occluder_instance *instance) {
    if (instance->batch == nullptr) return;
    vci_free(set->allocator, instance->mesh);
    ARRAY_FREE(set->allocator, instance->batch->corner_errors);
    vci_free(set->allocator, instance->batch);
}

static void destroy_instance(occluder_set *set, uint32_t index) {
    occluder_instance *instance = &set->instances.items[index];
    remove_from_tree(set, index);
    free_batch(set, instance);
    *instance = (occluder_instance){};
    set->free_instances.items[set->free_instances.count++] = index;
}

// Gives the instance its mesh, and updates its leaf or queues a new one. `transform` may be
// nullptr.
static bool set_instance_mesh(occluder_set *set, uint32_t index, const cluster_mesh *mesh,
                              const float *transform) {
    occluder_instance *instance = &set->instances.items[index];
    bvh_entry leaf = {mesh->root.bounds, mesh->root.area, BVH_LEAF | index};
    if (transform != nullptr && leaf.area > 0) {
        leaf.bounds = vci_transform_aabb(&leaf.bounds, transform);
        leaf.area *= get_area_scale(transform);
    }
    const bool is_usable =
        leaf.area > 0 && aabb_max_abs_coordinate(&leaf.bounds) < MAX_OCCLUDER_COORDINATE;
    const bool is_updated =
        is_usable && instance->is_in_tree && instance->cluster_count == mesh->cluster_count &&
        instance->triangle_count == mesh->triangle_count && vci_tree_try_update(&set->tree, &leaf);
    if (!is_updated) remove_from_tree(set, index);
    instance->mesh = mesh;
    instance->root = mesh->root.child;
    instance->cluster_count = mesh->cluster_count;
    instance->triangle_count = mesh->triangle_count;
    instance->has_transform = transform != nullptr;
    return is_updated || !is_usable || ARRAY_PUSH(set->allocator, set->new_leaves, leaf);
}

static bool insert_new_leaves(occluder_set *set) {
    const uint32_t count = set->new_leaves.count;
    for (uint32_t i = 0; i < count; i++) {
        occluder_instance *instance =
            &set->instances.items[set->new_leaves.items[i].child & ~BVH_LEAF];
        instance->is_in_tree = true;
        set->cluster_count += instance->cluster_count;
        set->triangle_count += instance->triangle_count;
    }
    set->new_leaves.count = 0;
    return vci_tree_insert(&set->tree, set->allocator, set->new_leaves.items, count);
}

static void mark_dirty(occluder_set *set, uint32_t index) {
    occluder_batch *batch = set->instances.items[index].batch;
    if (!batch->is_dirty) set->dirty_batches.items[set->dirty_batches.count++] = index;
    batch->is_dirty = true;
}

static batch_member *find_member(occluder_batch *batch, uint32_t id) {
    batch_member *member = batch->members;
    while (member->id != id) member++;
    return member;
}

static void remove_entity(occluder_set *set, uint32_t id) {
    const uint32_t index = find_instance(set, id);
    if (index == VC_NONE) return;
    set->entities.items[id].instance = 0;
    occluder_batch *batch = set->instances.items[index].batch;
    if (batch == nullptr) destroy_instance(set, index);
    else {
        batch_member *member = find_member(batch, id);
        *member = batch->members[--batch->member_count];
        mark_dirty(set, index);
    }
}

void vci_occluders_remove(occluder_set *set, const uint32_t *ids, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (ids[i] >= set->entities.count) continue;
        set->entities.items[ids[i]].needs_update = false;
        remove_entity(set, ids[i]);
    }
}

bool vci_occluders_update(occluder_set *set, const uint32_t *ids, uint32_t count) {
    for (const uint32_t *id = ids; id < ids + count; id++) {
        if (!(set->host->world->flags[*id] & VC_ENTITY_OCCLUDER)) {
            vci_occluders_remove(set, id, 1);
            continue;
        }
        if (!ARRAY_EXTEND(set->allocator, set->entities, *id + 1)) return false;
        entity_record *record = &set->entities.items[*id];
        if (!record->is_listed && !ARRAY_PUSH(set->allocator, set->changed_ids, *id)) return false;
        record->is_listed = record->needs_update = true;
    }
    return true;
}

// Decides whether the occluder is an instance or is in a batch, and queues the work for that.
static bool classify_occluder(occluder_set *set, uint32_t id) {
    const vc_world *world = set->host->world;
    vc_shape shape;
    set->host->get_occluder_mesh(set->host, id, &shape);
    const bool is_batched =
        shape.triangle_count > 0 && world->flags[id] & VC_ENTITY_ORIGINAL &&
        (shape.triangle_count <= MAX_BATCHED_TRIANGLES || id < set->solid->surface_limit);
    const uint32_t index = find_instance(set, id);
    const occluder_instance *old = index != VC_NONE ? &set->instances.items[index] : nullptr;
    const bool was_batched = old != nullptr && old->batch != nullptr;
    if (is_batched && was_batched && find_member(old->batch, id)->model == shape.model &&
        is_same_key(get_batch_key(world, id), (batch_key){old->layers, old->is_two_sided})) {
        // The model may be a new one at the same address.
        if (old->batch->model_revision != world->model_revision) mark_dirty(set, index);
        return true;
    }
    if (is_batched || was_batched || shape.triangle_count == 0) remove_entity(set, id);
    if (shape.triangle_count == 0) return true;
    uint32_array *queue = is_batched ? &set->batched_ids : &set->instanced_ids;
    return ARRAY_PUSH(set->allocator, *queue, id);
}

static bool update_entity_instance(occluder_set *set, uint32_t id) {
    uint32_t index = find_instance(set, id);
    if (index == VC_NONE && (index = create_instance(set)) == VC_NONE) return false;
    set->entities.items[id].instance = index + 1;
    occluder_instance *instance = &set->instances.items[index];
    const batch_key key = get_batch_key(set->host->world, id);
    instance->entity = id;
    instance->layers = key.layers;
    instance->is_two_sided = key.is_two_sided;
    vc_shape shape;
    set->host->get_occluder_mesh(set->host, id, &shape);
    return set_instance_mesh(set, index, set->host->find_model_cache(shape.model, CLUSTER_MESH_KEY),
                             is_identity(shape.transform) ? nullptr : shape.transform);
}

static bool update_changed_entities(occluder_set *set) {
    set->instanced_ids.count = 0;
    for (uint32_t i = 0; i < set->changed_ids.count; i++) {
        entity_record *record = &set->entities.items[set->changed_ids.items[i]];
        if (record->needs_update && !classify_occluder(set, set->changed_ids.items[i]))
            return false;
        record->is_listed = record->needs_update = false;
    }
    set->changed_ids.count = 0;
    if (!vci_cache_cluster_meshes(set->host, set->allocator, set->instanced_ids.items,
                                  set->instanced_ids.count))
        return false;
    for (uint32_t i = 0; i < set->instanced_ids.count; i++)
        if (!update_entity_instance(set, set->instanced_ids.items[i])) return false;
    return true;
}

// The candidates have one key.
static bool create_batch(occluder_set *set, const batch_candidate *candidates, uint32_t count) {
    const uint32_t index = create_instance(set);
    if (index == VC_NONE) return false;
    occluder_batch *batch =
        vci_allocate(set->allocator, 1, sizeof *batch + count * sizeof(batch_member));
    if (batch == nullptr) return false;
    set->instances.items[index] = (occluder_instance){.batch = batch,
                                                      .entity = VC_NONE,
                                                      .layers = candidates->key.layers,
                                                      .is_two_sided = candidates->key.is_two_sided};
    mark_dirty(set, index);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t id = candidates[i].id;
        vc_shape shape;
        set->host->get_occluder_mesh(set->host, id, &shape);
        batch->members[batch->member_count++] = (batch_member){shape.model, id};
        set->entities.items[id].instance = index + 1;
    }
    return true;
}

static int compare_candidates(const void *left, const void *right) {
    const batch_candidate *a = left, *b = right;
    if (a->key.layers != b->key.layers) return a->key.layers < b->key.layers ? -1 : 1;
    if (a->key.is_two_sided != b->key.is_two_sided) return a->key.is_two_sided ? 1 : -1;
    return (a->order > b->order) - (a->order < b->order);
}

static bool create_batches(occluder_set *set) {
    const vc_world *world = set->host->world;
    uint32_t *ids = set->batched_ids.items;
    const uint32_t count = set->batched_ids.count;
    if (count == 0) return true;
    set->batched_ids.count = 0;
    if (!vci_kd_sort_ids(world->boxes, ids, count, set->allocator)) return false;
    batch_candidate *candidates = vci_allocate(set->allocator, count, sizeof *candidates);
    if (candidates == nullptr) return false;
    for (uint32_t i = 0; i < count; i++)
        candidates[i] = (batch_candidate){get_batch_key(world, ids[i]), i, ids[i]};
    qsort(candidates, count, sizeof *candidates, compare_candidates);
    bool is_ok = true;
    for (uint32_t first = 0, end = 0; is_ok && first < count; first = end) {
        while (end < count && end - first < BATCH_ENTITY_COUNT &&
               is_same_key(candidates[end].key, candidates[first].key))
            end++;
        is_ok = create_batch(set, candidates + first, end - first);
    }
    vci_free(set->allocator, candidates);
    return is_ok;
}

static bool rebuild_batch(occluder_set *set, uint32_t index) {
    occluder_instance *instance = &set->instances.items[index];
    if (instance->batch->member_count == 0) {
        destroy_instance(set, index);
        return true;
    }
    const cluster_mesh *mesh = vci_create_batch_mesh(instance->batch, set->host, set->allocator,
                                                     set->solid, instance->vertex_error);
    if (mesh == nullptr) return false;
    vci_free(set->allocator, instance->mesh);
    instance->batch->is_dirty = false;
    instance->batch->model_revision = set->host->world->model_revision;
    return set_instance_mesh(set, index, mesh, nullptr);
}

bool vci_occluders_commit(occluder_set *set) {
    if (!update_changed_entities(set) || !create_batches(set)) return false;
    while (set->dirty_batches.count > 0)
        if (!rebuild_batch(set, set->dirty_batches.items[--set->dirty_batches.count])) return false;
    return insert_new_leaves(set);
}

void vci_occluders_free(occluder_set *set) {
    for (uint32_t i = 0; i < set->instances.count; i++) free_batch(set, &set->instances.items[i]);
    vci_tree_free(&set->tree, set->allocator);
    ARRAY_FREE(set->allocator, set->instances);
    ARRAY_FREE(set->allocator, set->entities);
    ARRAY_FREE(set->allocator, set->changed_ids);
    ARRAY_FREE(set->allocator, set->free_instances);
    ARRAY_FREE(set->allocator, set->dirty_batches);
    ARRAY_FREE(set->allocator, set->instanced_ids);
    ARRAY_FREE(set->allocator, set->batched_ids);
    ARRAY_FREE(set->allocator, set->new_leaves);
}
