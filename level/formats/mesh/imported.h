// The format-independent scene that an importer produces. It lives in mesh_scene.scratch.
#ifndef LEVEL_FORMATS_MESH_IMPORTED_H
#define LEVEL_FORMATS_MESH_IMPORTED_H

#include <viscell/level.h>

// An array of strings is one string with commas between its elements. A boolean is 0 or 1.
typedef struct imported_property {
    const char *key;
    const char *string; // nullptr unless the value is a string or an array of strings.
    double number;      // NaN unless the value is a number or a boolean.
} imported_property;

// Geometry with one material. The importer triangulates polygons, and checks that each index is
// less than vertex_count and that each position is finite.
typedef struct imported_primitive {
    const float *positions; // Three floats for each vertex.
    uint32_t vertex_count;
    const uint32_t *triangle_indices; // Three for each triangle, counter-clockwise.
    uint32_t triangle_count;
    const uint32_t *point_indices; // Vertices of points and lines, which only extend the bounds.
    uint32_t point_count;
    bool opaque; // At every point, at all times, and in every variant of its material.
    bool two_sided;
    float color[4]; // Linear RGBA in [0, 1]; all zero if the file gives none.
} imported_primitive;

// `corner` is three times a triangle's index, plus 0, 1 or 2.
static inline size_t get_corner_vertex(const imported_primitive *primitive, bool reversed,
                                       size_t corner) {
    return primitive->triangle_indices[reversed ? corner + 2 - 2 * (corner % 3) : corner];
}

// All the triangles of one primitive, within an entity's triangles.
typedef struct triangle_run {
    uint32_t primitive_index;
    bool reversed; // These are the back faces.
} triangle_run;

// What the instances of a mesh have in common.
typedef struct mesh_geometry {
    vc_level_entity entity;
    const triangle_run *runs; // In the order of entity.triangles.
    uint32_t run_count;
    bool has_points; // It has points or lines.
} mesh_geometry;

// Nodes that point to the same mesh share their triangles. An instance with other materials needs a
// mesh of its own, whose primitives may point to the same arrays.
typedef struct imported_mesh {
    const imported_primitive *primitives;
    uint32_t primitive_count;
    bool deforms;            // It is skinned or has morph targets.
    bool in_world_space;     // A skin has placed its vertices, so no node's transform applies.
    mesh_geometry *geometry; // Set by vci_create_scene_entities, not by the importer.
} imported_mesh;

typedef struct imported_node {
    const char *name;
    uint32_t parent;               // Index in mesh_scene.imported_nodes; VC_NONE for a root.
    double local[16];              // Column-major, relative to the parent.
    bool ignores_parent_transform; // `local` is then relative to the world.
    const imported_property *properties;
    uint32_t property_count;
    imported_mesh *mesh; // nullptr if it has none.

    // GPU instancing: each instance is a child with its parent's name, properties and mesh.
    bool has_instances, is_instance;

    // These apply to the descendants too.
    bool hidden;      // The file says that it is not drawn.
    bool animated;    // Its transform changes.
    bool conditional; // It is drawn only at times, as a level of detail is.
} imported_node;

#endif
