// Fills and clears the visible sets of visible_set.h.
#include "core/world/visible_set.h"

#include "common/geometry/vector.h"
#include "core/internal.h"

// Returns whether the light's sphere, or a spot light's sector of it, is entirely behind a plane of
// `volume`. `unit_extent` is the light's extent along the plane's normal, for a range of 1.
static bool is_light_outside_volume(const vc_light *light, const float transform[16],
                                    const vc_volume *volume) {
    dvec3 position = dvec3_load_floats(transform + 12);
    for (uint32_t i = 0; i < volume->plane_count; i++) {
        dvec3 normal = dvec3_load_floats(volume->planes[i]);
        double distance = dvec3_dot(normal, position) + volume->planes[i][3];
        if (distance >= 0) continue;
        double unit_extent = dvec3_length(normal);
        if (light->type == VC_LIGHT_SPOT) {
            dvec3 axis = dvec3_normalize(dvec3_scale(dvec3_load_floats(transform + 8), -1));
            double axial = dvec3_dot(normal, axis), rim_cos = cos(light->angle * MATH_PI / 180);
            double radial = dvec3_length(dvec3_cross(normal, axis));
            // The extreme point is on the cone's rim or at its apex.
            if (dvec3_dot(axis, axis) > 0 && axial < rim_cos * unit_extent)
                unit_extent = fmax(0, axial * rim_cos + radial * sqrt(1 - rim_cos * rim_cos));
        }
        if (distance + unit_extent * light->range < 0) return true;
    }
    return false;
}

static bool is_light_in_any_view(const entity_table *table, uint32_t id, const vc_observer *eyes,
                                 uint32_t eye_count) {
    if (table->components[id].light->type == VC_LIGHT_DIRECTIONAL ||
        entity_table_get_public_flags(table, id) & VC_ENTITY_ALWAYS_VISIBLE)
        return true;
    float transform[16];
    vci_entity_table_get_transform(table, id, transform);
    for (uint32_t eye = 0; eye < eye_count; eye++)
        if (!is_light_outside_volume(table->components[id].light, transform, &eyes[eye].volume))
            return true;
    return false;
}

bool vci_visible_set_fill_lists(visible_set *set, const vc_stage *stage, vc_ids result,
                                const vc_observer *eyes, uint32_t eye_count) {
    set->lights.count = 0;
    if (!id_list_copy(&stage->allocator, &set->models, result)) return false;
    if (!stage->table.light_count) return true;
    uint32_t *models = set->models.items;
    for (uint32_t i = result.count; i--;) {
        uint32_t id = models[i];
        if (!(stage->table.flags[id] & ENTITY_FLAG_LIGHT)) continue;
        models[i] = models[--set->models.count];
        if (is_light_in_any_view(&stage->table, id, eyes, eye_count) &&
            !ARRAY_PUSH(&stage->allocator, set->lights, id))
            return false;
    }
    return true;
}

bool vci_grow_id_bitset(uint64_array *set, const vc_stage *stage) {
    size_t word_count = bitset_word_count(vc_stage_id_limit(stage));
    return ARRAY_EXTEND(&stage->allocator, *set, word_count);
}

bool vci_visible_set_clear(visible_set *set, const vc_stage *stage) {
    if (is_sparse_in_bitset(4 * visible_set_get_count(set), &set->bitset)) {
        bitset_clear_sparse(set->bitset.items, set->models.items, set->models.count);
        bitset_clear_sparse(set->bitset.items, set->lights.items, set->lights.count);
    } else {
        set->bitset.count = 0;
    }
    set->models.count = set->lights.count = 0;
    return vci_grow_id_bitset(&set->bitset, stage);
}

void vci_visible_set_fill_bitset(visible_set *set) {
    id_list_insert_into_bitset(ARRAY_AS_IDS(set->models), set->bitset.items);
    id_list_insert_into_bitset(ARRAY_AS_IDS(set->lights), set->bitset.items);
}

void vci_visible_set_free(visible_set *set, const vc_allocator *allocator) {
    ARRAY_FREE(allocator, set->models);
    ARRAY_FREE(allocator, set->lights);
    ARRAY_FREE(allocator, set->bitset);
}
