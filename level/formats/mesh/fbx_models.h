// An FBX model's transform, and what can change it or hide the model.
#ifndef LEVEL_FORMATS_MESH_FBX_MODELS_H
#define LEVEL_FORMATS_MESH_FBX_MODELS_H

#include "common/geometry/vector.h"
#include "level/formats/mesh/fbx_objects.h"

// The values of the property InheritType.
typedef enum fbx_inherit_type {
    FBX_INHERIT_SCALE_AFTER_ROTATION, // RrSs: the parent scales along the child's axes.
    FBX_INHERIT_MATRIX,               // RSrs: the plain product of matrices.
    FBX_INHERIT_NO_SCALE,             // Rrs: the parent's own scale does not apply.
} fbx_inherit_type;

typedef struct fbx_model {
    dvec3 translation, scale; // The translation includes the effect of pivots and offsets.
    double rotation[16];
    fbx_inherit_type inherit_type;
    double geometry_to_model[16]; // Applies to its own geometry, and not to its children.
    bool is_animated;
    bool is_conditional; // Hidden, hidden at times, or a group of levels of detail.
} fbx_model;

// What a model's children inherit.
typedef struct fbx_pose {
    double world[16], unscaled_world[16];
    dvec3 scale;        // Its own, times `parent_scale`.
    dvec3 parent_scale; // The part of its ancestors' scale that is not in `unscaled_world`.
} fbx_pose;

// The properties that define a model: three numbers for each.
constexpr size_t FBX_MODEL_PROPERTY_COUNT = 18;
typedef struct fbx_model_properties {
    dvec3 values[FBX_MODEL_PROPERTY_COUNT];
} fbx_model_properties;

fbx_model_properties vci_read_fbx_model_defaults(const fbx_document *document);
fbx_model vci_read_fbx_model(const fbx_object *object, const fbx_model_properties *defaults);
// `parent` is null for a child of the root.
fbx_pose vci_compute_fbx_pose(const fbx_model *model, const fbx_pose *parent);

#endif
