// Reference-counted models, created from a triangle array or from an indexed mesh.
#include "common/base/arguments.h"
#include "common/base/memory.h"
#include "common/geometry/bounds_fit.h"
#include "common/geometry/signature.h"
#include "core/stage/model_cache.h"
#include "core/stage/signatures.h"

#include <stdatomic.h>
#include <stdckdint.h>
#include <string.h>

constexpr size_t POSITION_SIZE = sizeof(float[3]);

// A node of a lock-free list that only grows. The key is stored after the data.
typedef struct cache_entry {
    struct cache_entry *next;
    const char *key;
    alignas(64) char data[];
} cache_entry;

struct vc_model {
    atomic_size_t reference_count;
    _Atomic uint64_t hash; // 0 until it is computed.
    cache_entry *_Atomic cache;
    vc_model_desc desc;
    vc_box triangle_bounds;
    uint32_t opaque_triangle_count;
    float triangles[]; // The opaque triangles come first.
};

// Returns a model with one reference and uninitialized triangles, or nullptr if allocation fails.
static vc_model *allocate_model(const vc_model_desc *desc) {
    vc_model *model = vci_reallocate(&desc->allocator, nullptr,
                                     sizeof *model + 3 * POSITION_SIZE * desc->triangle_count);
    if (model == nullptr) return nullptr;
    atomic_init(&model->reference_count, 1);
    atomic_init(&model->hash, 0);
    atomic_init(&model->cache, nullptr);
    model->desc = *desc;
    model->desc.triangles = desc->triangle_count > 0 ? model->triangles : nullptr;
    model->opaque_triangle_count = desc->triangle_count;
    return model;
}

// Expands the bounds to contain the triangles. All-zero bounds mean that none were given.
static void compute_bounds(vc_model *model) {
    vc_model_desc *desc = &model->desc;
    model->triangle_bounds = aabb_make_empty();
    aabb_expand_to_points(&model->triangle_bounds, model->triangles,
                          3 * (size_t)desc->triangle_count);
    if (desc->triangle_count > 0 && aabb_contains(&(vc_box){}, &desc->bounds))
        desc->bounds = aabb_make_empty();
    aabb_expand(&desc->bounds, &model->triangle_bounds);
}

vc_status vc_model_create(const vc_model_desc *desc, vc_model **model, vc_error *error) {
    REQUIRE_NON_NULL(error, desc, model);
    REQUIRE_ARRAY(error, desc->triangles, desc->triangle_count);
    RETURN_IF_ERROR(vci_validate_aabb(&desc->bounds, error));
    const size_t coordinate_count = 9 * (size_t)desc->triangle_count;
    for (size_t i = 0; i < coordinate_count; i++)
        if (!isfinite(desc->triangles[i]))
            return vci_set_error(error, VC_ERROR_BOUNDS, "triangle %zu is not finite", i / 9);
    vc_model *created = allocate_model(desc);
    if (created == nullptr) return vci_set_memory_error(error);
    if (coordinate_count > 0)
        memcpy(created->triangles, desc->triangles, coordinate_count * sizeof(float));
    compute_bounds(created);
    *model = created;
    return VC_OK;
}

static uint32_t get_index_count(const vc_mesh_desc *mesh) {
    return mesh->indices != nullptr ? mesh->index_count : mesh->vertex_count;
}

// The buffers may be unaligned, so they are read with memcpy.
static uint32_t read_index(const vc_mesh_desc *mesh, uint32_t offset) {
    const char *bytes = mesh->indices;
    if (bytes == nullptr) return offset;
    if (mesh->index_type == VC_INDEX_UINT16) {
        uint16_t index;
        memcpy(&index, bytes + offset * sizeof index, sizeof index);
        return index;
    }
    uint32_t index;
    memcpy(&index, bytes + offset * sizeof index, sizeof index);
    return index;
}

static vc_status validate_mesh(const vc_mesh_desc *mesh, vc_error *error) {
    const uint32_t index_count = get_index_count(mesh);
    if (mesh->position_stride != 0 && mesh->position_stride < POSITION_SIZE)
        return vci_set_error(error, VC_ERROR_ARGUMENT, "position_stride is %u, minimum %zu",
                             mesh->position_stride, POSITION_SIZE);
    if ((unsigned)mesh->index_type > VC_INDEX_UINT16)
        return vci_set_error(error, VC_ERROR_ARGUMENT,
                             "index_type is %d, which is not a vc_index_type",
                             (int)mesh->index_type);
    if (index_count % 3 != 0)
        return vci_set_error(error, VC_ERROR_ARGUMENT, "%s is %u, which is not a multiple of 3",
                             mesh->indices != nullptr ? "index_count" : "vertex_count",
                             index_count);
    uint64_t end = 0;
    for (uint32_t i = 0; i < mesh->opaque_range_count; i++) {
        const vc_index_range range = mesh->opaque_ranges[i];
        if (range.first_index % 3 != 0 || range.index_count % 3 != 0)
            return vci_set_error(
                error, VC_ERROR_ARGUMENT,
                "opaque_ranges[%u]: first_index %u and index_count %u must be multiples of 3", i,
                range.first_index, range.index_count);
        if (range.first_index < end)
            return vci_set_error(
                error, VC_ERROR_ARGUMENT,
                "opaque_ranges[%u].first_index is %u, but the previous range ends at %u", i,
                range.first_index, (uint32_t)end);
        end = (uint64_t)range.first_index + range.index_count;
        if (end > index_count)
            return vci_set_error(error, VC_ERROR_ARGUMENT,
                                 "opaque_ranges[%u]: first_index %u + index_count %u exceeds %u", i,
                                 range.first_index, range.index_count, index_count);
    }
    return vci_validate_aabb(&mesh->bounds, error);
}

// Writes the positions of the indices from `first` to before `end` at `*output`, and advances it.
static vc_status copy_positions(const vc_mesh_desc *mesh, uint32_t first, uint32_t end,
                                float **output, vc_error *error) {
    const size_t stride = mesh->position_stride != 0 ? mesh->position_stride : POSITION_SIZE;
    float *position = *output;
    for (uint32_t offset = first; offset < end; offset++, position += 3) {
        const uint32_t vertex = read_index(mesh, offset);
        if (vertex >= mesh->vertex_count)
            return vci_set_error(error, VC_ERROR_ARGUMENT,
                                 "indices[%u] is %u, but vertex_count is %u", offset, vertex,
                                 mesh->vertex_count);
        memcpy(position, (const char *)mesh->positions + vertex * stride, POSITION_SIZE);
        if (!isfinite(position[0]) || !isfinite(position[1]) || !isfinite(position[2]))
            return vci_set_error(error, VC_ERROR_BOUNDS, "vertex %u, of triangle %u, is not finite",
                                 vertex, offset / 3);
    }
    *output = position;
    return VC_OK;
}

// Copies the opaque ranges, and then the triangles between them.
static vc_status copy_triangles(const vc_mesh_desc *mesh, vc_model *model, vc_error *error) {
    const vc_index_range *ranges = mesh->opaque_ranges;
    float *output = model->triangles;
    for (uint32_t i = 0; i < mesh->opaque_range_count; i++)
        RETURN_IF_ERROR(copy_positions(mesh, ranges[i].first_index,
                                       ranges[i].first_index + ranges[i].index_count, &output,
                                       error));
    if (ranges != nullptr)
        model->opaque_triangle_count = (uint32_t)((output - model->triangles) / 9);
    uint32_t first = 0;
    for (uint32_t i = 0; i < mesh->opaque_range_count; i++) {
        RETURN_IF_ERROR(copy_positions(mesh, first, ranges[i].first_index, &output, error));
        first = ranges[i].first_index + ranges[i].index_count;
    }
    return copy_positions(mesh, first, get_index_count(mesh), &output, error);
}

// Copies the opaque triangles of the separate occluder, and then all those of the mesh itself.
static vc_status copy_triangles_with_occluder(const vc_mesh_desc *mesh, vc_model *model,
                                              vc_error *error) {
    model->opaque_triangle_count = mesh->occluder->opaque_triangle_count;
    const size_t coordinate_count = 9 * (size_t)model->opaque_triangle_count;
    memcpy(model->triangles, mesh->occluder->triangles, coordinate_count * sizeof(float));
    float *output = model->triangles + coordinate_count;
    return copy_positions(mesh, 0, get_index_count(mesh), &output, error);
}

vc_status vc_model_create_from_mesh(const vc_mesh_desc *desc, vc_model **model, vc_error *error) {
    REQUIRE_NON_NULL(error, desc, model);
    REQUIRE_ARRAY(error, desc->positions, desc->vertex_count);
    REQUIRE_ARRAY(error, desc->indices, desc->index_count);
    REQUIRE_ARRAY(error, desc->opaque_ranges, desc->opaque_range_count);
    RETURN_IF_ERROR(validate_mesh(desc, error));
    const uint32_t occluder_triangle_count = vc_model_get_opaque_triangle_count(desc->occluder);
    uint32_t triangle_count;
    if (ckd_add(&triangle_count, get_index_count(desc) / 3, occluder_triangle_count))
        return vci_set_error(error, VC_ERROR_LIMIT,
                             "the mesh's %u triangles + the occluder's %u exceed %u",
                             get_index_count(desc) / 3, occluder_triangle_count, UINT32_MAX);
    vc_model *created = allocate_model(&(vc_model_desc){.bounds = desc->bounds,
                                                        .triangle_count = triangle_count,
                                                        .handle = desc->handle,
                                                        .release = desc->release,
                                                        .allocator = desc->allocator});
    if (created == nullptr) return vci_set_memory_error(error);
    const vc_status status = desc->occluder != nullptr
                                 ? copy_triangles_with_occluder(desc, created, error)
                                 : copy_triangles(desc, created, error);
    if (status != VC_OK) {
        vci_free(&desc->allocator, created);
        return status;
    }
    compute_bounds(created);
    *model = created;
    return VC_OK;
}

vc_model *vc_model_retain(vc_model *model) {
    if (model) atomic_fetch_add_explicit(&model->reference_count, 1, memory_order_relaxed);
    return model;
}

void vc_model_release(vc_model *model) {
    if (!model || atomic_fetch_sub_explicit(&model->reference_count, 1, memory_order_acq_rel) > 1)
        return;
    vc_model_desc desc = model->desc;
    if (desc.release) desc.release(desc.handle);
    for (cache_entry *entry = model->cache, *next; entry != nullptr; entry = next) {
        next = entry->next;
        vci_free(&desc.allocator, entry);
    }
    vci_free(&desc.allocator, model);
}

const void *vci_model_find_cache(const vc_model *model, const char *key) {
    for (const cache_entry *entry = model->cache; entry != nullptr; entry = entry->next)
        if (strcmp(entry->key, key) == 0) return entry->data;
    return nullptr;
}

const void *vci_model_add_cache(const vc_model *model, const char *key, const void *data,
                                size_t size) {
    const size_t key_size = strlen(key) + 1;
    cache_entry *entry =
        vci_reallocate(&model->desc.allocator, nullptr, sizeof *entry + size + key_size);
    if (entry == nullptr) return nullptr;
    memcpy(entry->data, data, size);
    entry->key = memcpy(entry->data + size, key, key_size);
    entry->next = model->cache;
    do {
        const void *existing = vci_model_find_cache(model, key);
        if (existing != nullptr) {
            vci_free(&model->desc.allocator, entry);
            return existing;
        }
    } while (!atomic_compare_exchange_weak(&((vc_model *)model)->cache, &entry->next, entry));
    return entry->data;
}

const vc_model_desc *vc_model_describe(const vc_model *model) {
    return model ? &model->desc : nullptr;
}

uint32_t vc_model_get_opaque_triangle_count(const vc_model *model) {
    return model ? model->opaque_triangle_count : 0;
}

bool vc_model_fits_bounds(const vc_model *model, const vc_box *bounds) {
    return model != nullptr && bounds != nullptr && fits_bounds(&model->triangle_bounds, bounds);
}

uint64_t vci_model_get_hash(vc_model *model) {
    uint64_t hash = atomic_load_explicit(&model->hash, memory_order_relaxed);
    if (hash != 0) return hash;
    hash = vci_hash_triangles(model->triangles, model->desc.triangle_count,
                              model->opaque_triangle_count);
    atomic_store_explicit(&model->hash, hash, memory_order_relaxed);
    return hash;
}
