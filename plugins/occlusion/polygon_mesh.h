// Convex occluder polygons in world space, in packets of sixteen that lie near each other.
#ifndef PLUGINS_OCCLUSION_POLYGON_MESH_H
#define PLUGINS_OCCLUSION_POLYGON_MESH_H

#include "common/base/memory.h"
#include "common/geometry/aabb.h"
#include "common/geometry/vector.h"

constexpr uint32_t MAX_POLYGON_POINTS = 12;

typedef struct occluder_polygon {
    double plane[4]; // with a unit normal, to the front
    vc_box bounds;
    float area;
    float thickness; // how far from the plane the real surface, or a decal on it, may lie
    uint32_t first_point, point_count;
    uint32_t source_index; // in the level's occluders
    bool is_two_sided;
} occluder_polygon;

// Lane i of packet p is polygon 16 p + i.
typedef struct polygon_packet {
    alignas(64) vc_block boxes;
    float planes[4][VC_LANES], areas[VC_LANES];
    uint16_t two_sided_lanes;
} polygon_packet;

typedef struct packet_summary {
    vc_box bounds;
    float area;     // of its largest polygon
    uint32_t lanes; // a bit for each polygon
} packet_summary;

// All zero is an empty mesh.
typedef struct polygon_mesh {
    DYNAMIC_ARRAY(occluder_polygon) polygons;
    DYNAMIC_ARRAY(dvec3) points;
    polygon_packet *packets;
    packet_summary *summaries;
    vc_block *blocks; // the packets' bounds
    uint32_t packet_count;
    // nullptr, or for each cluster of a PVS, the lanes of each packet that may be visible from it.
    uint16_t *lanes_by_cluster;
} polygon_mesh;

static inline const dvec3 *get_polygon_points(const polygon_mesh *mesh,
                                              const occluder_polygon *polygon) {
    return mesh->points.items + polygon->first_point;
}

// The functions that return a bool return false if allocation fails.

// Adds a polygon: as several if it has many points, or none if it has no area. `properties` gives
// its source, its sides and a thickness to add.
[[nodiscard]] bool vci_add_polygon(polygon_mesh *mesh, const vc_allocator *allocator,
                                   const dvec3 *points, uint32_t count,
                                   const occluder_polygon *properties);
// Comes last, because it reorders the polygons.
[[nodiscard]] bool vci_pack_polygons(polygon_mesh *mesh, const vc_allocator *allocator);
void vci_free_polygon_mesh(polygon_mesh *mesh, const vc_allocator *allocator);

#endif
