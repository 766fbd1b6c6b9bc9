// Grows clusters breadth first over a mesh's adjacency, which keeps their borders short.
#include "plugins/occlusion/cluster_mesh.h"

#include "common/base/scratch_allocator.h"
#include "plugins/occlusion/adjacency.h"
#include "plugins/occlusion/tuning.h"

// A triangle that is a cluster of its own takes this many bytes, and none takes more.
constexpr size_t MAX_BYTES_PER_TRIANGLE = 2 * CACHE_LINE_SIZE;
// Triangles past this many are left out, so that every offset fits in a leaf.
constexpr uint32_t MAX_TRIANGLE_COUNT = (1U << (LEAF_SIZE_SHIFT - 1)) - 1;
// Each triangle after a cluster's first shares an edge with it, and so adds at most one vertex.
constexpr uint32_t MAX_CLUSTER_VERTICES = NO_NEIGHBOR + 2;
constexpr uint8_t NO_VERTEX = UINT8_MAX;

typedef struct mesh_builder {
    cluster_options options;
    mesh_adjacency adjacency;
    cluster_mesh *mesh;
    uint32_t *cluster_indices; // by triangle; VC_NONE until it is assigned
    uint8_t *local_triangles;  // by triangle: its index in its cluster
    uint8_t *local_vertices;   // by vertex: its index in the current cluster, or NO_VERTEX
    uint32_t *seeds, seed_count;
    bvh_entry *leaves;
    kd_centroid *centroids;
} mesh_builder;

typedef struct cluster_members {
    uint32_t triangles[NO_NEIGHBOR], triangle_count;
    uint32_t vertices[MAX_CLUSTER_VERTICES], vertex_count;
} cluster_members;

static size_t round_up_to_line(size_t size) {
    return (size + CACHE_LINE_SIZE - 1) / CACHE_LINE_SIZE * CACHE_LINE_SIZE;
}

// Returns the workspace's size.
static size_t lay_out_workspace(mesh_builder *builder, char *workspace, uint32_t triangle_count) {
    const size_t count = triangle_count < MAX_TRIANGLE_COUNT ? triangle_count : MAX_TRIANGLE_COUNT;
    const size_t node_size = (vci_bvh_count_nodes((uint32_t)count) + 1) * sizeof(occluder_bvh_node);
    scratch_allocator scratch = {workspace};
    builder->adjacency.triangle_count = (uint32_t)count;
    builder->mesh = scratch_allocate(
        &scratch, sizeof(cluster_mesh) + count * MAX_BYTES_PER_TRIANGLE + node_size, 1);
    builder->adjacency.faces = scratch_allocate(&scratch, count, sizeof(triangle_face));
    builder->adjacency.vertices = scratch_allocate(&scratch, count, sizeof(uint32_t[3]));
    builder->adjacency.twins = scratch_allocate(&scratch, count, sizeof(uint32_t[3]));
    builder->cluster_indices = scratch_allocate(&scratch, count, sizeof(uint32_t));
    builder->local_triangles = scratch_allocate(&scratch, count, sizeof(uint8_t));
    builder->local_vertices = scratch_allocate(&scratch, count, sizeof(uint8_t[3]));
    builder->seeds = scratch_allocate(&scratch, 3 * count + 1, sizeof(uint32_t));
    builder->leaves = scratch_allocate(&scratch, count, sizeof(bvh_entry));
    builder->centroids = scratch_allocate(&scratch, count * (2 * sizeof(kd_centroid) + 1) + 1, 1);
    return scratch.used;
}

size_t vci_get_cluster_workspace_size(uint32_t triangle_count) {
    return lay_out_workspace(&(mesh_builder){}, nullptr, triangle_count);
}

// Assigns triangles from `seed` outward. Those that do not fit become seeds of later clusters.
static void grow_cluster(mesh_builder *builder, uint32_t seed, cluster_members *members) {
    uint32_t queue[3 * NO_NEIGHBOR + 1], queue_length = 1;
    queue[0] = seed;
    members->triangle_count = members->vertex_count = 0;
    for (uint32_t next = 0; next < queue_length; next++) {
        const uint32_t triangle = queue[next];
        if (builder->cluster_indices[triangle] != VC_NONE) continue;
        const uint32_t *vertices = builder->adjacency.vertices + 3 * (size_t)triangle;
        bool adds_vertex = false;
        for (int k = 0; k < 3; k++)
            adds_vertex |= builder->local_vertices[vertices[k]] == NO_VERTEX;
        if (members->triangle_count >=
            (adds_vertex ? builder->options.triangle_count : NO_NEIGHBOR)) {
            builder->seeds[builder->seed_count++] = triangle;
            continue;
        }
        builder->cluster_indices[triangle] = builder->mesh->cluster_count;
        builder->local_triangles[triangle] = (uint8_t)members->triangle_count;
        members->triangles[members->triangle_count++] = triangle;
        for (uint32_t k = 0; k < 3; k++) {
            if (builder->local_vertices[vertices[k]] == NO_VERTEX) {
                builder->local_vertices[vertices[k]] = (uint8_t)members->vertex_count;
                members->vertices[members->vertex_count++] = vertices[k];
            }
            const uint32_t twin = builder->adjacency.twins[3 * triangle + k];
            if (twin != VC_NONE && builder->cluster_indices[twin / 3] == VC_NONE)
                queue[queue_length++] = twin / 3;
        }
    }
}

// Gives the cluster the slab along the unit `direction`, if that is thinner than the one it has.
static void fit_slab(cluster *c, dvec3 direction) {
    float normal[3];
    dvec3_store_floats(normal, direction);
    if (dot_floats(normal, normal) < 0.5F) return;
    double min_offset = DBL_MAX, max_offset = -DBL_MAX;
    for (size_t i = 0; i < c->vertex_count; i++) {
        const double offset = dvec3_dot(dvec3_load_floats(normal),
                                        dvec3_load_floats(get_cluster_positions(c) + 3 * i));
        min_offset = offset < min_offset ? offset : min_offset;
        max_offset = offset > max_offset ? offset : max_offset;
    }
    if (max_offset - min_offset >= c->slab.max_offset - c->slab.min_offset) return;
    memcpy(c->slab.normal, normal, sizeof normal);
    c->slab.min_offset = (float)min_offset;
    c->slab.max_offset = (float)max_offset;
}

// Writes triangle `index` of the cluster.
static void write_triangle(const mesh_builder *builder, uint32_t triangle, cluster *c,
                           size_t index) {
    const mesh_adjacency *adjacency = &builder->adjacency;
    const float *normal = adjacency->faces[triangle].normal;
    uint32_t neighbors = 0, corners = 0;
    for (uint32_t k = 0; k < 3; k++) {
        const uint32_t twin = adjacency->twins[3 * triangle + k];
        const bool is_inside = twin != VC_NONE && builder->cluster_indices[twin / 3] ==
                                                      builder->cluster_indices[triangle];
        neighbors |= (is_inside ? builder->local_triangles[twin / 3] : NO_NEIGHBOR) << 8 * k;
        corners |= (uint32_t)builder->local_vertices[adjacency->vertices[3 * triangle + k]]
                   << 8 * k;
        c->data[k * c->triangle_count + index] = normal[k];
    }
    c->data[3 * c->triangle_count + index] =
        dot_floats(normal, adjacency->positions + 9 * (size_t)triangle);
    ((uint32_t *)get_cluster_neighbors(c))[index] = neighbors;
    ((uint32_t *)get_cluster_corners(c))[index] = corners | corners << 24;
}

// Appends the cluster and its leaf, and returns its area.
static float append_cluster(mesh_builder *builder, const cluster_members *members) {
    cluster_mesh *mesh = builder->mesh;
    const size_t source_size =
        builder->options.stores_source_corners ? members->vertex_count * sizeof(uint32_t) : 0;
    const size_t size = round_up_to_line(
        sizeof(cluster) + sizeof(float[3]) * (2 * members->triangle_count + members->vertex_count) +
        source_size);
    cluster *c = memset((char *)mesh + mesh->size, 0, size);
    *c = (cluster){.bounds = aabb_make_empty(),
                   .slab.max_offset = FLT_MAX,
                   .triangle_count = (uint16_t)members->triangle_count,
                   .vertex_count = (uint16_t)members->vertex_count};
    dvec3 normal_sum = {};
    triangle_face largest = {};
    float area = 0;
    for (uint32_t i = 0; i < members->triangle_count; i++) {
        const triangle_face *face = &builder->adjacency.faces[members->triangles[i]];
        write_triangle(builder, members->triangles[i], c, i);
        normal_sum = dvec3_add_scaled(normal_sum, dvec3_load_floats(face->normal), face->area);
        area += face->area;
        if (face->area > largest.area) largest = *face;
    }
    float *positions = (float *)get_cluster_positions(c);
    for (size_t i = 0; i < members->vertex_count; i++) {
        const size_t vertex = members->vertices[i];
        memcpy(positions + 3 * i, builder->adjacency.positions + 3 * vertex, sizeof(float[3]));
        builder->local_vertices[vertex] = NO_VERTEX;
    }
    memcpy((uint32_t *)get_cluster_source_corners(c), members->vertices, source_size);
    aabb_expand_to_points(&c->bounds, positions, c->vertex_count);
    fit_slab(c, dvec3_load_floats(largest.normal));
    fit_slab(c, dvec3_normalize(normal_sum));
    if (c->slab.max_offset == FLT_MAX) fit_slab(c, (dvec3){1, 0, 0});

    // A small remainder between full clusters ranks with them, or it would leave a hole.
    const float fill =
        min_float((float)c->triangle_count / (float)builder->options.triangle_count, 1);
    const size_t leaf = mesh->size / CACHE_LINE_SIZE | (size / CACHE_LINE_SIZE + 1) / 2
                                                           << LEAF_SIZE_SHIFT;
    builder->leaves[mesh->cluster_count++] =
        (bvh_entry){c->bounds, area / fill, BVH_LEAF | (uint32_t)leaf};
    mesh->triangle_count += c->triangle_count;
    mesh->size += size;
    return area;
}

static void append_component(mesh_builder *builder, uint32_t first_triangle) {
    const uint32_t first_cluster = builder->mesh->cluster_count;
    float area = 0;
    builder->seeds[0] = first_triangle;
    builder->seed_count = 1;
    for (uint32_t i = 0; i < builder->seed_count; i++) {
        if (builder->cluster_indices[builder->seeds[i]] != VC_NONE) continue;
        cluster_members members;
        grow_cluster(builder, builder->seeds[i], &members);
        area += append_cluster(builder, &members);
    }
    for (uint32_t i = first_cluster; i < builder->mesh->cluster_count; i++)
        builder->leaves[i].area = max_float(
            FLT_MIN, builder->options.area_weight *
                         min_float(builder->leaves[i].area, area * MAX_COMPONENT_AREA_FACTOR));
}

const cluster_mesh *vci_build_cluster_mesh(void *workspace, const float *triangles,
                                           uint32_t triangle_count, cluster_options options) {
    mesh_builder builder = {.options = options, .adjacency.positions = triangles};
    lay_out_workspace(&builder, workspace, triangle_count);
    const size_t count = builder.adjacency.triangle_count;
    cluster_mesh *mesh = builder.mesh;
    vci_compute_adjacency(&builder.adjacency, workspace);
    *mesh = (cluster_mesh){.size = sizeof *mesh};
    memset(builder.cluster_indices, UINT8_MAX, count * sizeof *builder.cluster_indices);
    memset(builder.local_vertices, NO_VERTEX, 3 * count);
    for (uint32_t triangle = 0; triangle < count; triangle++)
        if (builder.cluster_indices[triangle] == VC_NONE &&
            builder.adjacency.faces[triangle].area > 0)
            append_component(&builder, triangle);

    mesh->node_offset = mesh->size;
    occluder_bvh_node *nodes = (occluder_bvh_node *)get_mesh_nodes(mesh);
    if (mesh->cluster_count > 1) {
        const uint32_t root = vci_bvh_count_nodes(mesh->cluster_count) - 1;
        vci_bvh_build(nodes, builder.leaves, mesh->cluster_count, builder.centroids);
        mesh->root = vci_bvh_summarize_node(&nodes[root], root);
        mesh->size += (root + 1) * sizeof *nodes;
    } else {
        if (mesh->cluster_count == 1) mesh->root = builder.leaves[0];
        memset(nodes, 0, CACHE_LINE_SIZE);
        mesh->size += CACHE_LINE_SIZE;
    }
    return mesh;
}
