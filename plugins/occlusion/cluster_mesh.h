// An occluder mesh as clusters of connected triangles under a BVH. It is one block of memory with
// no pointers, so that a model can cache it.
#ifndef PLUGINS_OCCLUSION_CLUSTER_MESH_H
#define PLUGINS_OCCLUSION_CLUSTER_MESH_H

#include "common/geometry/vector.h"
#include "plugins/occlusion/bvh.h"

// The key under which models cache a cluster_mesh. Change it with the layout.
#define CLUSTER_MESH_KEY "viscell.occlusion.clusters/1"

// Products of three coordinates below this are finite floats. Anything larger occludes nothing.
constexpr float MAX_OCCLUDER_COORDINATE = 0x1p40F;

// A cluster has fewer triangles than this, so that bit NO_NEIGHBOR of a triangle_set is never set.
constexpr uint32_t NO_NEIGHBOR = 127;

typedef struct triangle_set {
    uint32_t words[4];
} triangle_set;

// The points whose offsets along a unit normal are in a range.
typedef struct cluster_slab {
    float normal[3], min_offset, max_offset;
} cluster_slab;

// Four arrays follow the header; the get_cluster_ functions return them.
typedef struct cluster {
    vc_box bounds;
    cluster_slab slab;
    uint16_t triangle_count, vertex_count;
    float data[];
} cluster;

// The triangles' planes as four arrays: the unit normal's x, y and z, and its offset.
static inline const float *get_cluster_planes(const cluster *c) { return c->data; }

// For each triangle, byte k is the triangle across its edge k, or NO_NEIGHBOR.
static inline const uint32_t *get_cluster_neighbors(const cluster *c) {
    return (const uint32_t *)(c->data + 4 * c->triangle_count);
}

// For each triangle, bytes k and k + 1 are the vertices of its edge k.
static inline const uint32_t *get_cluster_corners(const cluster *c) {
    return get_cluster_neighbors(c) + c->triangle_count;
}

static inline const float *get_cluster_positions(const cluster *c) {
    return c->data + 6 * c->triangle_count;
}

// For each vertex, its index among the corners of the input triangles. Only a mesh that was built
// with `stores_source_corners` has this fifth array.
static inline const uint32_t *get_cluster_source_corners(const cluster *c) {
    return (const uint32_t *)(get_cluster_positions(c) + 3 * (size_t)c->vertex_count);
}

// The header. Clusters and then nodes follow it, so a kernel may read a vector past any array.
typedef struct cluster_mesh {
    alignas(64) bvh_entry root; // its area is 0 if the mesh has no cluster
    uint32_t cluster_count, triangle_count;
    size_t node_offset, size; // in bytes
} cluster_mesh;

// A leaf holds its cluster's offset in cache lines, and above that its size in pairs of lines.
constexpr size_t CACHE_LINE_SIZE = 64;
constexpr uint32_t LEAF_SIZE_SHIFT = 25;

static inline const cluster *get_mesh_cluster(const cluster_mesh *mesh, uint32_t leaf) {
    return (const cluster *)((const char *)mesh + leaf % (1U << LEAF_SIZE_SHIFT) * CACHE_LINE_SIZE);
}

static inline size_t get_leaf_size(uint32_t leaf) {
    return 2 * CACHE_LINE_SIZE * ((leaf & ~BVH_LEAF) >> LEAF_SIZE_SHIFT);
}

static inline const occluder_bvh_node *get_mesh_nodes(const cluster_mesh *mesh) {
    return (const occluder_bvh_node *)((const char *)mesh + mesh->node_offset);
}

static inline float dot_floats(const float a[3], const float b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

typedef struct cluster_options {
    // A cluster grows to this many triangles, and then takes those that add no vertex.
    uint32_t triangle_count;
    float area_weight; // multiplies the areas by which clusters are ranked
    bool stores_source_corners;
} cluster_options;

// The bytes that building a mesh of `triangle_count` triangles needs; a multiple of 64.
size_t vci_get_cluster_workspace_size(uint32_t triangle_count);

// Builds the mesh at the start of `workspace`, which is aligned to 64, and returns it. It allocates
// nothing, so it may run as a job.
const cluster_mesh *vci_build_cluster_mesh(void *workspace, const float *triangles,
                                           uint32_t triangle_count, cluster_options options);

#endif
