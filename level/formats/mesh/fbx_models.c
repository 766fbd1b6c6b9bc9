// Reads the properties of an FBX model, and composes its transform.
#include "level/formats/mesh/fbx_models.h"

#include "level/formats/mesh/matrix.h"

typedef enum model_property {
    TRANSLATION,
    ROTATION,
    SCALING,
    ROTATION_OFFSET,
    ROTATION_PIVOT,
    SCALING_OFFSET,
    SCALING_PIVOT,
    PRE_ROTATION,
    POST_ROTATION,
    GEOMETRIC_TRANSLATION,
    GEOMETRIC_ROTATION,
    GEOMETRIC_SCALING,
    ROTATION_ORDER,
    ROTATION_ACTIVE,
    ROTATION_SPACE_FOR_LIMIT_ONLY,
    INHERIT_TYPE,
    VISIBILITY,
    SHOW,
    UNUSED_PROPERTY,
} model_property;
static_assert(UNUSED_PROPERTY == FBX_MODEL_PROPERTY_COUNT);

static const struct {
    const char *name;
    double default_value;
} model_properties[] = {
    [TRANSLATION] = {"Lcl Translation"},
    [ROTATION] = {"Lcl Rotation"},
    [SCALING] = {"Lcl Scaling", 1},
    [ROTATION_OFFSET] = {"RotationOffset"},
    [ROTATION_PIVOT] = {"RotationPivot"},
    [SCALING_OFFSET] = {"ScalingOffset"},
    [SCALING_PIVOT] = {"ScalingPivot"},
    [PRE_ROTATION] = {"PreRotation"},
    [POST_ROTATION] = {"PostRotation"},
    [GEOMETRIC_TRANSLATION] = {"GeometricTranslation"},
    [GEOMETRIC_ROTATION] = {"GeometricRotation"},
    [GEOMETRIC_SCALING] = {"GeometricScaling", 1},
    [ROTATION_ORDER] = {"RotationOrder"},
    [ROTATION_ACTIVE] = {"RotationActive", 1},
    [ROTATION_SPACE_FOR_LIMIT_ONLY] = {"RotationSpaceForLimitOnly"},
    [INHERIT_TYPE] = {"InheritType", FBX_INHERIT_MATRIX},
    [VISIBILITY] = {"Visibility", 1},
    [SHOW] = {"Show", 1},
};

static model_property find_model_property(const char *name) {
    model_property property = TRANSLATION;
    while (property < UNUSED_PROPERTY && strcmp(name, model_properties[property].name) != 0)
        property++;
    return property;
}

static void override_properties(const fbx_record *owner, fbx_model_properties *properties) {
    for (const fbx_record *record = get_first_fbx_property(owner); record; record = record->next) {
        model_property property = find_model_property(vci_get_fbx_string(record, 0));
        if (property == UNUSED_PROPERTY) continue;
        dvec3 *value = &properties->values[property];
        *value = (dvec3){vci_get_fbx_number(record, FBX_PROPERTY_VALUE, value->x),
                         vci_get_fbx_number(record, FBX_PROPERTY_VALUE + 1, value->y),
                         vci_get_fbx_number(record, FBX_PROPERTY_VALUE + 2, value->z)};
    }
}

fbx_model_properties vci_read_fbx_model_defaults(const fbx_document *document) {
    fbx_model_properties defaults;
    for (size_t i = 0; i < FBX_MODEL_PROPERTY_COUNT; i++)
        defaults.values[i] = dvec3_scale((dvec3){1, 1, 1}, model_properties[i].default_value);
    override_properties(vci_find_fbx_template(document, "Model"), &defaults);
    return defaults;
}

static dvec3 multiply_components(dvec3 a, dvec3 b) {
    return (dvec3){a.x * b.x, a.y * b.y, a.z * b.z};
}

// Multiplies `matrix` on the right. Quarter turns are exact, so that aligned walls stay aligned.
static void append_rotation(double matrix[16], int axis, double degrees) {
    double sine = sin(degrees * MATH_PI / 180), cosine = cos(degrees * MATH_PI / 180);
    if (fmod(degrees, 90) == 0) {
        sine = round(sine);
        cosine = round(cosine);
    }
    double *u = matrix + 4 * ((axis + 1) % 3), *v = matrix + 4 * ((axis + 2) % 3);
    dvec3 old_u = dvec3_load(u), old_v = dvec3_load(v);
    dvec3_store(u, dvec3_add_scaled(dvec3_scale(old_u, cosine), old_v, sine));
    dvec3_store(v, dvec3_add_scaled(dvec3_scale(old_v, cosine), old_u, -sine));
}

// `order` names the axes in the order in which they apply to a point.
static void append_euler_rotation(double matrix[16], dvec3 degrees, const char *order) {
    for (int i = 2; i >= 0; i--)
        append_rotation(matrix, order[i] - 'X', dvec3_component(degrees, order[i] - 'X'));
}

static void append_scale(double matrix[16], dvec3 scale) {
    for (int k = 0; k < 3; k++)
        dvec3_store(matrix + 4 * k,
                    dvec3_scale(dvec3_load(matrix + 4 * k), dvec3_component(scale, k)));
}

// The local transform is T Roff Rp Rpre R Rpost^-1 Rp^-1 Soff Sp S Sp^-1.
static void compose_transforms(const dvec3 *values, fbx_model *model) {
    static const char *const orders[] = {"XYZ", "XZY", "YZX", "YXZ", "ZXY", "ZYX"};
    memcpy(model->rotation, identity_matrix, sizeof identity_matrix);
    if (values[ROTATION_ACTIVE].x != 0 && values[ROTATION_SPACE_FOR_LIMIT_ONLY].x == 0) {
        double order = values[ROTATION_ORDER].x;
        append_euler_rotation(model->rotation, values[PRE_ROTATION], "XYZ");
        append_euler_rotation(model->rotation, values[ROTATION],
                              orders[order >= 0 && order < 6 ? (int)order : 0]);
        append_euler_rotation(model->rotation, dvec3_scale(values[POST_ROTATION], -1), "ZYX");
    } else {
        append_euler_rotation(model->rotation, values[ROTATION], "XYZ");
    }
    model->scale = values[SCALING];
    dvec3 origin =
        dvec3_sub(values[SCALING_PIVOT], multiply_components(model->scale, values[SCALING_PIVOT]));
    origin = dvec3_sub(dvec3_add(origin, values[SCALING_OFFSET]), values[ROTATION_PIVOT]);
    model->translation =
        dvec3_add(dvec3_add(transform_point(model->rotation, origin), values[ROTATION_PIVOT]),
                  dvec3_add(values[ROTATION_OFFSET], values[TRANSLATION]));

    memcpy(model->geometry_to_model, identity_matrix, sizeof identity_matrix);
    dvec3_store(model->geometry_to_model + 12, values[GEOMETRIC_TRANSLATION]);
    append_euler_rotation(model->geometry_to_model, values[GEOMETRIC_ROTATION], "XYZ");
    append_scale(model->geometry_to_model, values[GEOMETRIC_SCALING]);
}

static void apply_connections(const fbx_object *object, fbx_model *model) {
    for (const fbx_connection *source = object->sources; source; source = source->next) {
        model->is_conditional |= is_fbx_type(source->object, "NodeAttribute") &&
                                 strcmp(source->object->subtype, "LodGroup") == 0;
        model->is_conditional |= is_fbx_type(source->object, "Geometry") &&
                                 vci_is_lod_name(vci_get_fbx_string(source->object->record, 1));
        model->is_animated |= is_fbx_type(source->object, "Constraint");
        if (!vci_is_fbx_animation(source->object)) continue;
        model_property property = find_model_property(source->property);
        model->is_animated |= property < VISIBILITY;
        model->is_conditional |= property == VISIBILITY || property == SHOW;
    }
    for (const fbx_connection *target = object->destinations; target; target = target->next) {
        if (is_fbx_type(target->object, "Constraint"))
            model->is_animated |= strcmp(target->property, "Source") != 0;
        if (strcmp(target->object->subtype, "DisplayLayer") == 0)
            model->is_conditional |=
                vci_get_fbx_number(vci_find_fbx_property(target->object->record, "Show"),
                                   FBX_PROPERTY_VALUE, 1) == 0;
    }
}

fbx_model vci_read_fbx_model(const fbx_object *object, const fbx_model_properties *defaults) {
    fbx_model_properties properties = *defaults;
    override_properties(object->record, &properties);
    const dvec3 *values = properties.values;
    fbx_model model = {.inherit_type = FBX_INHERIT_MATRIX,
                       .is_conditional = !(values[VISIBILITY].x >= 1) || values[SHOW].x == 0 ||
                                         strcmp(object->subtype, "LodGroup") == 0};
    if (values[INHERIT_TYPE].x == 0) model.inherit_type = FBX_INHERIT_SCALE_AFTER_ROTATION;
    if (values[INHERIT_TYPE].x == 2) model.inherit_type = FBX_INHERIT_NO_SCALE;
    compose_transforms(values, &model);
    apply_connections(object, &model);
    return model;
}

// For every inherit type, the parent's whole transform positions the child's origin.
fbx_pose vci_compute_fbx_pose(const fbx_model *model, const fbx_pose *parent) {
    fbx_pose pose = {.parent_scale = {1, 1, 1}};
    const double *parent_world = parent ? parent->world : identity_matrix, *basis = parent_world;
    if (parent && model->inherit_type != FBX_INHERIT_MATRIX) {
        basis = parent->unscaled_world;
        pose.parent_scale =
            model->inherit_type == FBX_INHERIT_NO_SCALE ? parent->parent_scale : parent->scale;
    }
    pose.scale = multiply_components(pose.parent_scale, model->scale);
    multiply_matrices(basis, model->rotation, pose.unscaled_world);
    dvec3_store(pose.unscaled_world + 12, transform_point(parent_world, model->translation));
    memcpy(pose.world, pose.unscaled_world, sizeof pose.world);
    append_scale(pose.world, pose.scale);
    return pose;
}
