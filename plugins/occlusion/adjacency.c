#include "plugins/occlusion/adjacency.h"

#include "plugins/occlusion/cluster_mesh.h"

// Searches end after this many steps, so that any input takes linear time. An edge that is left
// without its twin is still matched when it is drawn.
constexpr uint32_t MAX_SEARCH_STEPS = 64;

// A triangle's own reverse is not its neighbor: pairing them would cut a two-sided sheet apart.
constexpr float MIN_NEIGHBOR_COSINE = -0.999F;

static uint32_t get_next_corner(uint32_t corner) {
    return corner % 3 == 2 ? corner - 2 : corner + 1;
}

static uint32_t hash_position(const float position[3]) {
    uint64_t hash = 0;
    for (int axis = 0; axis < 3; axis++) {
        const float coordinate = position[axis] + 0.0F; // -0 becomes 0
        uint32_t bits;
        memcpy(&bits, &coordinate, sizeof bits);
        hash = ((hash ^ hash >> 32) + bits) * UINT64_C(0x9E3779B97F4A7C15);
    }
    return (uint32_t)(hash >> 32);
}

static void weld_vertices(const mesh_adjacency *mesh, uint32_t *table) {
    const uint64_t slot_count = 4 * (uint64_t)mesh->triangle_count;
    memset(table, UINT8_MAX, slot_count * sizeof *table);
    for (uint32_t corner = 0; corner < 3 * mesh->triangle_count; corner++) {
        const float *position = mesh->positions + 3 * (size_t)corner;
        uint64_t slot = hash_position(position) * slot_count >> 32;
        mesh->vertices[corner] = corner;
        for (uint32_t step = 0; step < MAX_SEARCH_STEPS; step++) {
            if (table[slot] == VC_NONE) table[slot] = corner;
            const float *other = mesh->positions + 3 * (size_t)table[slot];
            if (other[0] == position[0] && other[1] == position[1] && other[2] == position[2]) {
                mesh->vertices[corner] = table[slot];
                break;
            }
            slot = slot + 1 < slot_count ? slot + 1 : 0;
        }
    }
}

static triangle_face compute_face(const mesh_adjacency *mesh, size_t triangle) {
    const float *positions = mesh->positions + 9 * triangle;
    const uint32_t *vertices = mesh->vertices + 3 * triangle;
    bool is_usable =
        vertices[0] != vertices[1] && vertices[1] != vertices[2] && vertices[2] != vertices[0];
    for (int i = 0; i < 9; i++) is_usable &= fabsf(positions[i]) < MAX_OCCLUDER_COORDINATE;
    if (!is_usable) return (triangle_face){};
    const dvec3 origin = dvec3_load_floats(positions);
    const dvec3 normal = dvec3_cross(dvec3_sub(dvec3_load_floats(positions + 3), origin),
                                     dvec3_sub(dvec3_load_floats(positions + 6), origin));
    const double length = dvec3_length(normal);
    triangle_face face = {.area = max_float((float)(length / 2), FLT_MIN)};
    if (length > 0) dvec3_store_floats(face.normal, dvec3_scale(normal, 1 / length));
    return face;
}

// Where more than two triangles share an edge, pairs the ones that continue each other best.
static void pair_half_edges(const mesh_adjacency *mesh, uint32_t *scratch) {
    const uint32_t corner_count = 3 * mesh->triangle_count;
    const uint32_t *vertices = mesh->vertices;
    uint32_t *first_outgoing = scratch, *next_outgoing = scratch + corner_count;
    memset(first_outgoing, UINT8_MAX, corner_count * sizeof *first_outgoing);
    memset(mesh->twins, UINT8_MAX, corner_count * sizeof *mesh->twins);
    for (uint32_t corner = corner_count; corner-- > 0;) {
        if (mesh->faces[corner / 3].area == 0) continue;
        next_outgoing[corner] = first_outgoing[vertices[corner]];
        first_outgoing[vertices[corner]] = corner;
    }
    for (uint32_t corner = 0; corner < corner_count; corner++) {
        const triangle_face *face = &mesh->faces[corner / 3];
        if (mesh->twins[corner] != VC_NONE || face->area == 0) continue;
        uint32_t twin = VC_NONE, other = first_outgoing[vertices[get_next_corner(corner)]];
        float max_cosine = MIN_NEIGHBOR_COSINE;
        for (uint32_t step = 0; other != VC_NONE && step < MAX_SEARCH_STEPS;
             step++, other = next_outgoing[other]) {
            if (vertices[get_next_corner(other)] != vertices[corner] ||
                mesh->twins[other] != VC_NONE)
                continue;
            const float cosine = dot_floats(face->normal, mesh->faces[other / 3].normal);
            twin = cosine > max_cosine ? other : twin;
            max_cosine = max_float(max_cosine, cosine);
        }
        mesh->twins[corner] = twin;
        if (twin != VC_NONE) mesh->twins[twin] = corner;
    }
}

void vci_compute_adjacency(const mesh_adjacency *mesh, uint32_t *scratch) {
    weld_vertices(mesh, scratch);
    for (size_t triangle = 0; triangle < mesh->triangle_count; triangle++)
        mesh->faces[triangle] = compute_face(mesh, triangle);
    pair_half_edges(mesh, scratch);
}
