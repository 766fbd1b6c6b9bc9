// Applies default morph weights and skins to the vertices of a glTF mesh.
#include "level/formats/mesh/gltf/deformation.h"

#include "level/formats/mesh/gltf/transforms.h"
#include "level/formats/mesh/matrix.h"

// One JOINTS_n and WEIGHTS_n pair has four influences for each vertex.
constexpr uint32_t INFLUENCES_PER_SET = 4;
// The memory of a deformed primitive apart from its vertices, as a number of elements.
constexpr uint64_t PRIMITIVE_COPY_COST = 16;

static vc_status read_skin(gltf_document *document, uint32_t index) {
    const json_t *source = gltf_get_item(document, "skins", index);
    const json_t *joints = json_object_get(source, "joints");
    uint32_t joint_count = (uint32_t)json_array_size(joints);
    gltf_float_array inverse_binds = {};
    RETURN_IF_ERROR(
        vci_gltf_read_optional_floats(document, source, "inverseBindMatrices", &inverse_binds));
    // There may be more matrices than joints.
    RETURN_IF_ERROR(
        vci_gltf_check_shape(document, &inverse_binds, "inverseBindMatrices", 16,
                             inverse_binds.count < joint_count ? joint_count : VC_NONE));
    double (*matrices)[16] = vci_arena_allocate(document->scratch, joint_count, sizeof *matrices);
    if (!matrices) return vci_set_memory_error(document->error);
    for (size_t i = 0; i < joint_count; i++) {
        uint32_t node = 0;
        RETURN_IF_ERROR(
            vci_gltf_check_index(document, json_array_get(joints, i), "joints", "nodes", &node));
        RETURN_IF_ERROR(vci_gltf_compute_world_matrix(document, node));
        double inverse_bind[16];
        for (size_t k = 0; k < 16; k++)
            inverse_bind[k] =
                inverse_binds.values ? inverse_binds.values[16 * i + k] : identity_matrix[k];
        multiply_matrices(document->nodes[node].world, inverse_bind, matrices[i]);
    }
    document->skins[index] = (gltf_skin){matrices, joint_count};
    return VC_OK;
}

static vc_status add_morph_target(gltf_document *document, const json_t *target, double weight,
                                  uint32_t vertex_count, float *positions) {
    gltf_float_array offsets = {};
    RETURN_IF_ERROR(vci_gltf_read_optional_floats(document, target, "POSITION", &offsets));
    RETURN_IF_ERROR(vci_gltf_check_shape(document, &offsets, "POSITION", 3, vertex_count));
    RETURN_IF_ERROR(vci_gltf_count_elements(document, offsets.count));
    for (size_t i = 0; i < 3 * (size_t)offsets.count; i++)
        positions[i] = (float)(positions[i] + weight * offsets.values[i]);
    return VC_OK;
}

static vc_status apply_morph_targets(gltf_document *document, const gltf_primitive *primitive,
                                     const json_t *weights, float *positions) {
    const json_t *targets = json_object_get(primitive->source, "targets");
    for (size_t i = 0; i < json_array_size(targets); i++) {
        double weight = json_number_value(json_array_get(weights, i));
        if (weight == 0) continue;
        vc_status status = add_morph_target(document, json_array_get(targets, i), weight,
                                            primitive->vertex_count, positions);
        RETURN_IF_ERROR(vci_add_error_context(document->error, status, "morph target %zu", i));
    }
    return VC_OK;
}

static vc_status read_influence_attribute(gltf_document *document, const gltf_primitive *primitive,
                                          const char *prefix, uint32_t set,
                                          gltf_float_array *array) {
    char name[32];
    snprintf(name, sizeof name, "%s_%u", prefix, set);
    RETURN_IF_ERROR(vci_gltf_read_attribute(document, primitive, name, array));
    return vci_gltf_check_shape(document, array, name, INFLUENCES_PER_SET, primitive->vertex_count);
}

// Adds the weighted positions to `sums`, whose fourth component sums the weights.
static vc_status add_influences(gltf_document *document, const gltf_skin *skin,
                                const gltf_float_array *joints, const gltf_float_array *weights,
                                const float *positions, double (*sums)[4]) {
    RETURN_IF_ERROR(vci_gltf_count_elements(document, joints->count));
    for (size_t i = 0; i < (size_t)joints->count * INFLUENCES_PER_SET; i++) {
        size_t vertex = i / INFLUENCES_PER_SET;
        double joint = joints->values[i], weight = weights->values[i];
        if (weight == 0) continue;
        if (!(joint >= 0 && joint < skin->joint_count))
            return vci_set_error(document->error, VC_ERROR_DATA,
                                 "vertex %zu has the joint index %g, but the skin has %u joints",
                                 vertex, joint, skin->joint_count);
        const double *matrix = skin->joint_matrices[(size_t)joint];
        const float *position = positions + 3 * vertex;
        for (int k = 0; k < 3; k++)
            sums[vertex][k] += weight * (matrix[k] * position[0] + matrix[4 + k] * position[1] +
                                         matrix[8 + k] * position[2] + matrix[12 + k]);
        sums[vertex][3] += weight;
    }
    return VC_OK;
}

static vc_status sum_influences(gltf_document *document, const gltf_primitive *primitive,
                                const gltf_skin *skin, const float *positions, double (*sums)[4]) {
    for (uint32_t set = 0;; set++) {
        gltf_float_array joints = {}, weights = {};
        RETURN_IF_ERROR(read_influence_attribute(document, primitive, "JOINTS", set, &joints));
        RETURN_IF_ERROR(read_influence_attribute(document, primitive, "WEIGHTS", set, &weights));
        if (!joints.values || !weights.values) return VC_OK;
        RETURN_IF_ERROR(add_influences(document, skin, &joints, &weights, positions, sums));
    }
}

// Quantized weights do not sum to exactly 1, so they are normalized. A vertex without weights stays
// where it is.
static vc_status apply_skin(gltf_document *document, const gltf_primitive *primitive,
                            const gltf_skin *skin, float *positions) {
    const vc_allocator *allocator = &document->scratch->allocator;
    double (*sums)[4] = vci_allocate(allocator, primitive->vertex_count, sizeof *sums);
    if (!sums) return vci_set_memory_error(document->error);
    vc_status status = sum_influences(document, primitive, skin, positions, sums);
    for (size_t i = 0; i < primitive->vertex_count; i++)
        for (size_t k = 0; k < 3 && sums[i][3] != 0; k++)
            positions[3 * i + k] = (float)(sums[i][k] / sums[i][3]);
    vci_free(allocator, sums);
    return status;
}

// `skin` may be nullptr.
static vc_status deform_primitive(gltf_document *document, const gltf_primitive *source,
                                  const json_t *weights, const gltf_skin *skin,
                                  imported_primitive *primitive) {
    size_t target_count = json_array_size(json_object_get(source->source, "targets"));
    RETURN_IF_ERROR(vci_gltf_count_elements(document, PRIMITIVE_COPY_COST + target_count +
                                                          primitive->vertex_count +
                                                          primitive->point_count));
    float *positions = vci_arena_copy(document->scratch, primitive->positions,
                                      primitive->vertex_count, 3 * sizeof *positions);
    if (!positions) return vci_set_memory_error(document->error);
    primitive->positions = positions;
    RETURN_IF_ERROR(apply_morph_targets(document, source, weights, positions));
    if (skin) RETURN_IF_ERROR(apply_skin(document, source, skin, positions));
    uint32_t vertex = vci_gltf_find_non_finite(positions, primitive->vertex_count, 3);
    return vertex == VC_NONE
               ? VC_OK
               : vci_set_error(document->error, VC_ERROR_BOUNDS,
                               "its vertex %u is not finite in the rest pose", vertex);
}

static vc_status deform_mesh(gltf_document *document, gltf_mesh_cache *cache) {
    const gltf_skin *skin =
        cache->skin_index == VC_NONE ? nullptr : &document->skins[cache->skin_index];
    if (skin && !skin->joint_matrices)
        RETURN_IF_ERROR(vci_add_error_context(
            document->error, read_skin(document, cache->skin_index), "skin %u", cache->skin_index));
    gltf_mesh *mesh = vci_arena_copy(document->scratch, cache->undeformed, 1, sizeof *mesh);
    uint32_t count = cache->undeformed->imported.primitive_count;
    imported_primitive *primitives = vci_arena_copy(
        document->scratch, cache->undeformed->imported.primitives, count, sizeof *primitives);
    if (!mesh || !primitives) return vci_set_memory_error(document->error);
    mesh->imported = (imported_mesh){primitives, count, .deforms = true, .in_world_space = skin};
    cache->deformed = mesh;
    for (uint32_t i = 0; i < count; i++) {
        vc_status status =
            deform_primitive(document, &mesh->sources[i], cache->weights, skin, &primitives[i]);
        RETURN_IF_ERROR(vci_add_error_context(document->error, status, "primitive %u", i));
    }
    return VC_OK;
}

static bool has_nonzero_weight(const json_t *weights) {
    for (size_t i = 0; i < json_array_size(weights); i++)
        if (json_number_value(json_array_get(weights, i)) != 0) return true;
    return false;
}

vc_status vci_gltf_read_posed_mesh(gltf_document *document, const json_t *node, uint32_t mesh_index,
                                   gltf_mesh **mesh) {
    RETURN_IF_ERROR(vci_gltf_read_mesh(document, mesh_index, mesh));
    uint32_t skin_index = VC_NONE;
    RETURN_IF_ERROR(vci_gltf_read_optional_index(document, node, "skin", "skins", &skin_index));
    if (!(*mesh)->has_joints) skin_index = VC_NONE; // Renderers then ignore the skin.
    const json_t *weights = json_object_get(node, "weights");
    if (!weights)
        weights = json_object_get(gltf_get_item(document, "meshes", mesh_index), "weights");
    RETURN_IF_ERROR(vci_gltf_count_elements(document, json_array_size(weights)));
    if (!(*mesh)->imported.deforms || !has_nonzero_weight(weights)) weights = nullptr;
    if (!weights && skin_index == VC_NONE) return VC_OK;

    gltf_mesh_cache *cache = &document->meshes[mesh_index];
    if (!cache->deformed || cache->skin_index != skin_index ||
        (cache->weights != weights && !json_equal(cache->weights, weights))) {
        cache->skin_index = skin_index;
        cache->weights = weights;
        RETURN_IF_ERROR(deform_mesh(document, cache));
    }
    *mesh = cache->deformed;
    return VC_OK;
}
