// FBX blend shapes at their default weights, and skins in their bones' default pose.
#include "common/base/message.h"
#include "level/formats/mesh/fbx_models.h"
#include "level/formats/mesh/matrix.h"

static bool has_subtype(const fbx_connection *source, const char *subtype) {
    return strcmp(source->object->subtype, subtype) == 0;
}

// Decodes a deformer's vertex indices, and the array `name`, which has `stride` values for each.
// Returns in `count` how many have both.
static vc_status decode_sparse_values(fbx_importer *importer, const fbx_record *record,
                                      const char *name, uint32_t stride, uint32_t *count) {
    RETURN_IF_ERROR(
        vci_decode_fbx_array(&importer->document, record, "Indexes", &importer->indices));
    RETURN_IF_ERROR(vci_decode_fbx_array(&importer->document, record, name, &importer->values));
    *count = importer->values.count / stride;
    if (importer->indices.count < *count) *count = importer->indices.count;
    return VC_OK;
}

// VC_NONE for a vertex that does not exist, which exporters leave after the mesh is edited.
static uint32_t get_deformed_vertex(const fbx_importer *importer, uint32_t position) {
    double index = importer->indices.items[position];
    uint32_t vertex_count = importer->vertices.count / 3;
    return index >= 0 && index < vertex_count ? (uint32_t)index : VC_NONE;
}

// `vertex_percentages` is null, or scales each of the shape's offsets.
static vc_status add_shape(fbx_importer *importer, const fbx_record *shape, double weight,
                           const fbx_array *vertex_percentages) {
    uint32_t count = 0;
    if (weight != 0) RETURN_IF_ERROR(decode_sparse_values(importer, shape, "Vertices", 3, &count));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t vertex = get_deformed_vertex(importer, i);
        bool is_masked = vertex_percentages && vertex_percentages->count == count;
        double scale = is_masked ? weight * vertex_percentages->items[i] / 100 : weight;
        for (uint32_t k = 0; k < 3 && vertex != VC_NONE; k++)
            importer->vertices.items[3 * vertex + k] += scale * importer->values.items[3 * i + k];
    }
    return VC_OK;
}

typedef struct shape_key {
    const fbx_record *shape; // Null for the base mesh.
    double percent;
} shape_key;

// FullWeights holds the percentage at which each of a channel's shapes applies in full, ascending.
// The base mesh stands at 0. The two that bracket `percent` are interpolated, and beyond either end
// the last two are extrapolated.
static vc_status apply_channel(fbx_importer *importer, const fbx_object *channel) {
    double percent = vci_get_fbx_number(vci_find_fbx_child(channel->record, "DeformPercent"), 0, 0);
    percent = vci_get_fbx_number(vci_find_fbx_property(channel->record, "DeformPercent"),
                                 FBX_PROPERTY_VALUE, percent);
    if (percent == 0) return VC_OK;
    const fbx_array *full_weights = &importer->attributes;
    RETURN_IF_ERROR(vci_decode_fbx_array(&importer->document, channel->record, "FullWeights",
                                         &importer->attributes));
    // Blender writes one shape for a channel, and in FullWeights a percentage for each vertex.
    const fbx_connection *first = channel->sources;
    while (first && !has_subtype(first, "Shape")) first = first->next;
    const fbx_connection *second = first ? first->next : nullptr;
    while (second && !has_subtype(second, "Shape")) second = second->next;
    if (first && !second && full_weights->count > 1)
        return add_shape(importer, first->object->record, percent / 100, full_weights);
    shape_key previous = {}, below = {}, above = {nullptr, INFINITY};
    // Negative percentages are mirrored, so that the search runs away from the base mesh.
    double sign = percent < 0 && full_weights->count && full_weights->items[0] < 0 ? -1 : 1;
    uint32_t shape_index = 0;
    for (const fbx_connection *source = channel->sources; source; source = source->next) {
        if (!has_subtype(source, "Shape")) continue;
        double full = shape_index < full_weights->count ? full_weights->items[shape_index] : 100;
        shape_key key = {source->object->record, sign * full};
        shape_index++;
        if (!(key.percent > 0)) continue;
        if (key.percent >= sign * percent) {
            if (key.percent < above.percent) above = key;
        } else if (key.percent > below.percent) {
            previous = below;
            below = key;
        } else if (key.percent > previous.percent && key.percent < below.percent) {
            previous = key;
        }
    }
    if (!above.shape) {
        above = below;
        below = previous;
    }
    if (!above.shape) return VC_OK;
    double fraction = (sign * percent - below.percent) / (above.percent - below.percent);
    RETURN_IF_ERROR(add_shape(importer, below.shape, 1 - fraction, nullptr));
    return add_shape(importer, above.shape, fraction, nullptr);
}

// By Cramer's rule. Not finite if `matrix` is singular.
static dvec3 transform_point_inversely(const double matrix[16], dvec3 point) {
    dvec3 x = dvec3_load(matrix), y = dvec3_load(matrix + 4), z = dvec3_load(matrix + 8);
    point = dvec3_sub(point, dvec3_load(matrix + 12));
    return dvec3_scale((dvec3){dvec3_dot(point, dvec3_cross(y, z)),
                               dvec3_dot(point, dvec3_cross(z, x)),
                               dvec3_dot(point, dvec3_cross(x, y))},
                       1 / dvec3_dot(x, dvec3_cross(y, z)));
}

typedef struct weighted_sum {
    dvec3 position; // In the world.
    double weight;
} weighted_sum;

// A cluster's Transform takes the model's space to its bone's.
static vc_status add_cluster(fbx_importer *importer, const fbx_object *cluster,
                             const double geometry_to_model[16], weighted_sum *sums) {
    const fbx_connection *bone = cluster->sources;
    while (bone && !bone->object->world) bone = bone->next;
    RETURN_IF_ERROR(vci_decode_fbx_array(&importer->document, cluster->record, "Transform",
                                         &importer->attributes));
    if (!bone || importer->attributes.count < 16) return VC_OK;
    double geometry_to_bone[16], geometry_to_world[16];
    multiply_matrices(importer->attributes.items, geometry_to_model, geometry_to_bone);
    multiply_matrices(bone->object->world, geometry_to_bone, geometry_to_world);
    uint32_t count = 0;
    RETURN_IF_ERROR(decode_sparse_values(importer, cluster->record, "Weights", 1, &count));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t vertex = get_deformed_vertex(importer, i);
        if (vertex == VC_NONE) continue;
        dvec3 position = dvec3_load(importer->vertices.items + 3 * (size_t)vertex);
        double weight = importer->values.items[i];
        sums[vertex].position = dvec3_add_scaled(
            sums[vertex].position, transform_point(geometry_to_world, position), weight);
        sums[vertex].weight += weight;
    }
    return VC_OK;
}

// Linear blend skinning.
static vc_status apply_skin(fbx_importer *importer, const fbx_object *skin, const fbx_object *model,
                            const double geometry_to_world[16]) {
    const vc_allocator *allocator = &importer->scene->scratch.allocator;
    size_t vertex_count = importer->vertices.count / 3;
    weighted_sum *sums = vci_allocate(allocator, vertex_count, sizeof *sums);
    if (!sums) return vci_set_memory_error(importer->scene->error);
    vc_status status = VC_OK;
    for (const fbx_connection *source = skin->sources; source && status == VC_OK;
         source = source->next)
        if (has_subtype(source, "Cluster"))
            status = add_cluster(importer, source->object, model->model->geometry_to_model, sums);
    for (size_t i = 0; i < vertex_count; i++) {
        if (!(sums[i].weight > 0)) continue;
        dvec3 position = transform_point_inversely(
            geometry_to_world, dvec3_scale(sums[i].position, 1 / sums[i].weight));
        if (isfinite(dvec3_length(position)))
            dvec3_store(importer->vertices.items + 3 * i, position);
    }
    vci_free(allocator, sums);
    return status;
}

vc_status vci_deform_fbx_vertices(fbx_importer *importer, const fbx_object *geometry,
                                  const fbx_object *model, const double geometry_to_world[16]) {
    const fbx_object *skin = nullptr;
    for (const fbx_connection *source = geometry->sources; source; source = source->next) {
        if (!skin && has_subtype(source, "Skin")) skin = source->object;
        if (!has_subtype(source, "BlendShape")) continue;
        for (const fbx_connection *channel = source->object->sources; channel;
             channel = channel->next)
            if (has_subtype(channel, "BlendShapeChannel"))
                RETURN_IF_ERROR(apply_channel(importer, channel->object));
    }
    return skin ? apply_skin(importer, skin, model, geometry_to_world) : VC_OK;
}
