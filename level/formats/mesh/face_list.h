// Converts the polygonal faces of a mesh into primitives of triangles.
#ifndef LEVEL_FORMATS_MESH_FACE_LIST_H
#define LEVEL_FORMATS_MESH_FACE_LIST_H

#include "level/formats/mesh/scene.h"
#include "level/formats/mesh/triangulate.h"

#include <math.h>

typedef struct surface_material {
    bool is_opaque;
    float color[4];
} surface_material;

// For faces that name no material.
static const surface_material default_material = {true, {0.6F, 0.6F, 0.6F, 1}};

// Consecutive faces with one material.
typedef struct face_batch {
    imported_primitive primitive;
    uint32_t material_index;
    bool never_occludes; // Whatever its material.
} face_batch;

static inline imported_primitive apply_material(const face_batch *batch,
                                                const surface_material *material) {
    imported_primitive primitive = batch->primitive;
    primitive.opaque = material->is_opaque && !batch->never_occludes;
    for (int k = 0; k < 4; k++) primitive.color[k] = fminf(fmaxf(material->color[k], 0), 1);
    return primitive;
}

typedef enum face_type {
    FACE_POLYGON,
    FACE_HOLE,   // A polygon that some renderers omit.
    FACE_POINTS, // Points or a polyline, which only extend the bounds.
} face_type;

typedef struct face_list {
    mesh_scene *scene;
    const float *positions; // Must outlive the primitives.
    uint32_t vertex_count;
    uint32_array corners; // The vertex indices of the next face, each less than vertex_count.

    uint32_t triangle_count; // Of all meshes so far.
    triangulator triangulator;
    uint32_array triangle_indices, point_indices;
    DYNAMIC_ARRAY(face_batch) batches;
} face_list;

static inline face_list create_face_list(mesh_scene *scene) {
    return (face_list){scene, .triangulator.allocator = &scene->scratch.allocator};
}

// Adds `corners` as a face, and empties it.
vc_status vci_add_face(face_list *faces, face_type type, uint32_t material_index);
// Moves the faces added since the last call into the scene's scratch arena.
vc_status vci_finish_batches(face_list *faces, const face_batch **batches, uint32_t *batch_count);
void vci_release_face_list(face_list *faces);

#endif
