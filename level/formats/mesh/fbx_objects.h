// The objects of an FBX file, their connections and their properties.
#ifndef LEVEL_FORMATS_MESH_FBX_OBJECTS_H
#define LEVEL_FORMATS_MESH_FBX_OBJECTS_H

#include "level/formats/mesh/face_list.h"
#include "level/formats/mesh/fbx_records.h"

typedef struct fbx_connection {
    struct fbx_object *object; // The other end.
    const char *property;      // Of the destination; "" for the object as a whole.
    const struct fbx_connection *next;
} fbx_connection;

typedef struct fbx_object {
    uint64_t id;
    const fbx_record *record;
    const char *type, *subtype;                   // Such as "Geometry" and "Mesh".
    const fbx_connection *sources, *destinations; // In the file's order.

    // Each is computed on first use, for an object of the matching type.
    const struct fbx_model *model;
    const double *world; // Of a model's first instance.
    uint32_t first_node_index;
    const struct fbx_geometry *geometry;
    const surface_material *material;
} fbx_object;

typedef struct fbx_importer {
    mesh_scene *scene;
    fbx_document document;
    fbx_object *objects; // Sorted by id; the first is the root, whose id is 0.
    uint32_t object_count;
    const fbx_record *material_template;

    face_list faces;
    fbx_array vertices, indices, values, attributes;   // Reused for decoding.
    DYNAMIC_ARRAY(const surface_material *) materials; // Of the current model.
    DYNAMIC_ARRAY(char) mesh_key;
    name_table mesh_keys; // A mesh's geometries, and which of its materials are opaque.
    DYNAMIC_ARRAY(imported_mesh *) meshes;
    uint64_t primitive_count;
} fbx_importer;

vc_status vci_link_fbx_objects(fbx_importer *importer);

static inline bool is_fbx_type(const fbx_object *object, const char *type) {
    return strcmp(object->type, type) == 0;
}

// Whether `source` is an animation curve node that has a curve.
bool vci_is_fbx_animation(const fbx_object *source);

// A property's record holds its name, two type names and its flags, and then its value.
constexpr uint32_t FBX_PROPERTY_VALUE = 4;

// `owner` is an object's record, a template or null.
static inline const fbx_record *get_first_fbx_property(const fbx_record *owner) {
    return get_first_fbx_child(vci_find_fbx_child(owner, "Properties70"));
}

// Null if `owner` does not have it.
const fbx_record *vci_find_fbx_property(const fbx_record *owner, const char *name);
// The owner of the default properties for objects of `type`, or null.
const fbx_record *vci_find_fbx_template(const fbx_document *document, const char *type);

// Null when memory runs out.
const surface_material *vci_get_fbx_material(fbx_importer *importer, fbx_object *object);

// The model's mesh with the model's materials, or null if it has no faces. `geometry_to_world` is
// the transform of its vertices. Every model's `world` must be set.
vc_status vci_get_fbx_mesh(fbx_importer *importer, const fbx_object *model,
                           const double geometry_to_world[16], imported_mesh **mesh);

// Applies the blend shapes and skins of `geometry`, in the file's default pose, to
// `importer->vertices`, which stay in the model's geometry space.
vc_status vci_deform_fbx_vertices(fbx_importer *importer, const fbx_object *geometry,
                                  const fbx_object *model, const double geometry_to_world[16]);

// Converts an element of a decoded array to an index less than `limit`.
vc_status vci_convert_fbx_index(const fbx_importer *importer, double value, uint32_t limit,
                                uint32_t *index);

#endif
