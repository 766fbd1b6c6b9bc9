// Generates a scene with a BSP tree: rectangular rooms, solid walls with doorways, and the tree's
// portals, areas and PVS.
#include "conform/generators/generator.h"
#include "conform/reference/reference.h"

#include <string.h>

// The interior is split into at most 2^MAX_SPLIT_DEPTH rooms.
constexpr int MAX_SPLIT_DEPTH = 4;
// The splits above this depth separate areas.
constexpr int AREA_DEPTH = 2;
constexpr int AREA_COUNT = 1 << AREA_DEPTH;
constexpr int MAX_NODE_COUNT = 8 << MAX_SPLIT_DEPTH;
constexpr int MAX_PORTAL_COUNT = 16 * MAX_NODE_COUNT;
// Enough for a square that is clipped by the bounds and by three paths down the tree.
constexpr int MAX_WINDING_POINT_COUNT = 48;
// The number of rays from which the PVS is sampled.
constexpr int PVS_RAY_COUNT = 1500;

// The arrays that the scene's BSP data points to, and the state of the portal search.
typedef struct bsp_storage {
    vc_bsp_node nodes[MAX_NODE_COUNT];
    vc_bsp_leaf leaves[MAX_NODE_COUNT + 1];
    vc_bsp_portal portals[MAX_PORTAL_COUNT];
    float points[8 * MAX_PORTAL_COUNT][3];
    vc_occluder faces[MAX_PORTAL_COUNT];
    float face_points[8 * MAX_PORTAL_COUNT][3];
    vc_area_portal area_portals[AREA_COUNT * AREA_COUNT];
    const char *doors[AREA_COUNT * AREA_COUNT];
    // Of the node being visited; they face inward.
    double bounding_planes[MAX_WINDING_POINT_COUNT][4];
    const double *plane; // The splitting plane of that node.
    bool has_one_way;
} bsp_storage;

// A convex polygon.
typedef struct bsp_winding {
    vec3 points[MAX_WINDING_POINT_COUNT];
    uint32_t count;
} bsp_winding;

// Adds a leaf, which is solid if `area` is negative, and returns it as a node's child.
static int32_t add_leaf(scene_generator *generator, bsp_storage *storage, int32_t area) {
    vc_bsp *bsp = &generator->scene->bsp;
    if (area >= 0 && (!bsp->cluster_count || !random_one_in(generator, 5))) bsp->cluster_count++;
    storage->leaves[bsp->leaf_count] =
        (vc_bsp_leaf){area < 0 ? -1 : (int32_t)bsp->cluster_count - 1, .area = area};
    return ~(int32_t)bsp->leaf_count++;
}

// Adds a node whose plane is given in layout space, stores its index in `*link`, and returns its
// children.
static int32_t *add_node(scene_generator *generator, bsp_storage *storage, int32_t *link,
                         vec3 normal, vec3 point) {
    *link = (int32_t)generator->scene->bsp.node_count++;
    vec3 world_normal =
        vec3_normalize(vec3_sub(vci_transform_layout_point(generator, normal), generator->origin));
    if (generator->is_axis_aligned && vec3_dot(vec3_abs(normal), (vec3){1, 1, 1}) == 1)
        world_normal = (vec3){round(world_normal.x), round(world_normal.y), round(world_normal.z)};
    make_plane(storage->nodes[*link].plane, world_normal,
               vci_transform_layout_point(generator, point));
    return storage->nodes[*link].children;
}

// Adds a node in the plane of `face`, whose front is outside `box`.
static int32_t *add_box_face_node(scene_generator *generator, bsp_storage *storage, int32_t *link,
                                  const vc_box *box, uint32_t face) {
    double normal[3] = {};
    normal[face / 2] = face % 2 ? 1 : -1;
    return add_node(generator, storage, link, vec3_load(normal),
                    vec3_load_floats(face % 2 ? box->max : box->min));
}

// Fills a wall across `axis` with solid leaves, around a random doorway within `doorway`.
static void add_wall(scene_generator *generator, bsp_storage *storage, int32_t *link,
                     vc_box doorway, uint32_t axis, int32_t area) {
    uint32_t width_axis = 2 - axis;
    float length = doorway.max[width_axis] - doorway.min[width_axis];
    doorway.min[width_axis] += length * (float)random_between(generator, 0.05, 0.6);
    doorway.max[width_axis] =
        doorway.min[width_axis] + length * (float)random_log_between(generator, 0.05, 0.35);
    doorway.max[1] *= (float)random_between(generator, 0.4, 0.9);
    const uint32_t faces[] = {2 * width_axis, 2 * width_axis + 1, 3};
    for (size_t i = 0; i < countof(faces); i++) {
        int32_t *children = add_box_face_node(generator, storage, link, &doorway, faces[i]);
        children[0] = add_leaf(generator, storage, -1);
        link = &children[1];
    }
    *link = add_leaf(generator, storage, area);
}

static void subdivide_box(scene_generator *generator, bsp_storage *storage, int32_t *link,
                          vc_box box, int depth, int32_t area) {
    if (depth == MAX_SPLIT_DEPTH || (depth > AREA_DEPTH && random_one_in(generator, 4))) {
        if (random_one_in(generator, 2)) { // An oblique split, whose front may be solid.
            vec3 normal = vci_random_direction(generator);
            int32_t *children = add_node(generator, storage, link, normal,
                                         vci_random_point_in_box(generator, &box));
            children[0] = add_leaf(generator, storage, random_one_in(generator, 3) ? -1 : area);
            link = &children[1];
        }
        *link = add_leaf(generator, storage, area);
        return;
    }
    uint32_t axis = get_box_half_extent(&box, 0) > get_box_half_extent(&box, 2) ? 0 : 2;
    vc_box low = box, high = box;
    low.max[axis] = high.min[axis] = box.min[axis] + get_box_half_extent(&box, (int)axis) *
                                                         (float)random_between(generator, 0.7, 1.3);
    int32_t *children = add_box_face_node(generator, storage, link, &low, 2 * axis + 1),
            *far_link = &children[0];
    if (!random_one_in(generator, 4)) {
        high.min[axis] += 0.4F;
        int32_t *wall_children = add_box_face_node(generator, storage, far_link, &high, 2 * axis);
        add_wall(generator, storage, &wall_children[0], box, axis, area);
        far_link = &wall_children[1];
    }
    subdivide_box(generator, storage, far_link, high, depth + 1,
                  depth < AREA_DEPTH ? area | 1 << depth : area);
    subdivide_box(generator, storage, &children[1], low, depth + 1, area);
}

// Returns the part of `winding` in front of `plane` if `side` is 0, and behind it if `side` is 1.
static bsp_winding clip_winding(const bsp_winding *winding, const double plane[4], int side) {
    bsp_winding part = {};
    for (uint32_t i = 0; i < winding->count; i++) {
        vec3 from = winding->points[i], to = winding->points[(i + 1) % winding->count];
        double start = get_plane_distance(plane, from), end = get_plane_distance(plane, to);
        if (side ? start <= 0 : start >= 0) part.points[part.count++] = from;
        if (start * end < 0)
            part.points[part.count++] =
                vec3_add_scaled(from, vec3_sub(to, from), start / (start - end));
    }
    return part;
}

// Returns the index of the area portal between areas `a` and `b`, and adds it if it is new. Returns
// VC_NONE if they are the same area.
static uint32_t get_area_portal(scene_generator *generator, bsp_storage *storage, int32_t a,
                                int32_t b) {
    if (a == b) return VC_NONE;
    uint32_t *count = &generator->scene->bsp.area_portal_count;
    vc_area_portal area_portal = {.areas = {a < b ? a : b, a < b ? b : a}};
    for (uint32_t i = 0; i < *count; i++)
        if (!memcmp(storage->area_portals[i].areas, area_portal.areas, sizeof area_portal.areas))
            return i;
    area_portal.door = storage->doors[*count] = vci_generate_door(generator);
    storage->area_portals[*count] = area_portal;
    return (*count)++;
}

static void add_solid_face(scene_generator *generator, bsp_storage *storage,
                           const bsp_winding *winding, bool reversed) {
    vc_occluders *occluder_data = &generator->scene->occluders;
    if (occluder_data->occluder_count == MAX_PORTAL_COUNT ||
        occluder_data->point_count + winding->count > countof(storage->face_points))
        return;
    storage->faces[occluder_data->occluder_count++] =
        (vc_occluder){occluder_data->point_count, winding->count};
    for (uint32_t i = 0; i < winding->count; i++)
        vec3_store_floats(storage->face_points[occluder_data->point_count++],
                          winding->points[reversed ? winding->count - 1 - i : i]);
}

// Adds the boundary between two leaves: a portal if both are open, or an occluder if one is.
static void add_portal(scene_generator *generator, bsp_storage *storage, const bsp_winding *winding,
                       uint32_t front, uint32_t back) {
    vc_bsp_portals *portal_data = &generator->scene->bsp_portals;
    bool front_is_solid = storage->leaves[front].cluster < 0,
         back_is_solid = storage->leaves[back].cluster < 0;
    if (front_is_solid != back_is_solid &&
        vci_profile_reads_data_type(generator->profile, VC_DATA_OCCLUDERS))
        add_solid_face(generator, storage, winding, front_is_solid);
    if (front_is_solid || back_is_solid) return;
    if (portal_data->portal_count + 2 > MAX_PORTAL_COUNT ||
        portal_data->point_count + 2 * winding->count > countof(storage->points))
        return;
    uint32_t door = get_area_portal(generator, storage, storage->leaves[front].area,
                                    storage->leaves[back].area);
    vci_generator_add_aperture(generator, storage->points[portal_data->point_count],
                               winding->count);
    int direction_count = storage->has_one_way && !random_one_in(generator, 8) ? 2 : 1;
    for (int is_reversed = 0; is_reversed < direction_count; is_reversed++) {
        storage->portals[portal_data->portal_count++] =
            (vc_bsp_portal){{is_reversed ? back : front, is_reversed ? front : back},
                            portal_data->point_count,
                            winding->count,
                            door,
                            .one_way = storage->has_one_way};
        for (int k = 0; k < 4; k++)
            storage->portals[portal_data->portal_count - 1].plane[k] =
                (float)(is_reversed ? -storage->plane[k] : storage->plane[k]);
        for (uint32_t i = 0; i < winding->count; i++)
            vec3_store_floats(storage->points[portal_data->point_count++],
                              winding->points[is_reversed ? winding->count - 1 - i : i]);
    }
}

// Cuts a polygon between two subtrees into one piece for each pair of leaves.
static void split_portal(scene_generator *generator, bsp_storage *storage,
                         const bsp_winding *winding, int32_t front, int32_t back) {
    if (winding->count < 3) return;
    if (front < 0 && back < 0) {
        add_portal(generator, storage, winding, (uint32_t)~front, (uint32_t)~back);
        return;
    }
    const vc_bsp_node *node = &storage->nodes[front >= 0 ? front : back];
    for (int side = 0; side < 2; side++) {
        bsp_winding part = clip_winding(winding, node->plane, side);
        int32_t child = node->children[side];
        split_portal(generator, storage, &part, front >= 0 ? child : front,
                     front >= 0 ? back : child);
    }
}

static void find_portals(scene_generator *generator, bsp_storage *storage, int32_t node_index,
                         uint32_t bounding_plane_count) {
    if (node_index < 0) return;
    const vc_bsp_node *node = &storage->nodes[node_index];
    vec3 normal = vec3_load(node->plane),
         u = vec3_scale(get_perpendicular(normal), 200 * generator->unit_length);
    vec3 v = vec3_cross(normal, u);
    vec3 center = vec3_add_scaled(generator->origin, normal,
                                  -get_plane_distance(node->plane, generator->origin));
    bsp_winding winding = {
        {vec3_add(center, u), vec3_add(center, v), vec3_sub(center, u), vec3_sub(center, v)}, 4};
    for (uint32_t i = 0; i < bounding_plane_count; i++)
        winding = clip_winding(&winding, storage->bounding_planes[i], 0);
    storage->plane = node->plane;
    split_portal(generator, storage, &winding, node->children[0], node->children[1]);
    for (int side = 0; side < 2; side++) {
        for (int k = 0; k < 4; k++)
            storage->bounding_planes[bounding_plane_count][k] =
                side ? -node->plane[k] : node->plane[k];
        find_portals(generator, storage, node->children[side], bounding_plane_count + 1);
    }
}

// Builds the PVS from random rays. It misses some visible pairs, but the reference treats the PVS
// as the author's statement.
static void sample_pvs(scene_generator *generator) {
    vc_bsp *bsp = &generator->scene->bsp;
    size_t row_size = (bsp->cluster_count + 7) / 8;
    uint8_t *pvs = vci_generator_allocate(generator, bsp->cluster_count, row_size);
    for (size_t cluster = 0; cluster < bsp->cluster_count; cluster++)
        pvs[cluster * row_size + cluster / 8] |= (uint8_t)(1 << cluster % 8);
    for (int line = 0; line < PVS_RAY_COUNT && generator->scene->apertures.count; line++) {
        vec3 ends[2];
        for (int i = 0; i < 2; i++) {
            scene_aperture aperture =
                generator->scene->apertures
                    .items[random_below(generator, generator->scene->apertures.count)];
            ends[i] = vci_sample_polygon(aperture.points, aperture.count, &generator->random_state);
        }
        sight_ray ray = {.direction = vec3_normalize(vec3_sub(ends[1], ends[0]))};
        ray.origin = vec3_add_scaled(ends[0], ray.direction, -0.1 * generator->unit_length);
        leaf_path path;
        vci_reference_trace_bsp_leaves(bsp, &ray, 0, &path);
        for (uint32_t i = 0; i < path.count; i++)
            for (uint32_t j = 0; j < path.count; j++) {
                size_t cluster = (size_t)bsp->leaves[path.spans[i].leaf].cluster;
                size_t to_cluster = (size_t)bsp->leaves[path.spans[j].leaf].cluster;
                pvs[cluster * row_size + to_cluster / 8] |= (uint8_t)(1 << to_cluster % 8);
            }
    }
    bsp->pvs = pvs;
}

// Lists every second entity in the leaves that contain a few random points of it.
static void list_entities(scene_generator *generator, bsp_storage *storage) {
    constexpr int POINTS_PER_ENTITY = 3;
    conform_scene *scene = generator->scene;
    uint32_t count = scene->steps.count / 2 * POINTS_PER_ENTITY,
             *ids = vci_generator_allocate(generator, count, sizeof *ids);
    const vc_bsp_leaf **point_leaves =
        vci_generator_allocate(generator, count, sizeof *point_leaves);
    for (uint32_t i = 0; i < count; i++) {
        const scene_step *step = &scene->steps.items[i / POINTS_PER_ENTITY * 2];
        vec3 point = vci_random_point_in_box(generator, &step->bounds);
        if (step->has_transform) point = transform_point(step->transform, point);
        if (vci_get_depth_in_box(&scene->bsp.bounds, point) > 0)
            point_leaves[i] = vci_reference_find_bsp_leaf(&scene->bsp, point);
    }
    uint32_t *listed_count = &scene->bsp.leaf_entity_count;
    for (vc_bsp_leaf *leaf = storage->leaves; leaf < storage->leaves + scene->bsp.leaf_count;
         leaf++) {
        leaf->first_entity = *listed_count;
        for (uint32_t i = 0; i < count && leaf->cluster >= 0; i++) {
            uint32_t id = i / POINTS_PER_ENTITY * 2;
            if (point_leaves[i] != leaf || (leaf->entity_count && ids[*listed_count - 1] == id))
                continue;
            ids[(*listed_count)++] = id;
            leaf->entity_count++;
        }
    }
    scene->bsp.leaf_entities = ids;
}

void vci_generate_bsp_scene(scene_generator *generator) {
    const vc_box interior = {{1, 1, 1}, {31, 6, 31}};
    conform_scene *scene = generator->scene;
    bsp_storage *storage = vci_generator_allocate(generator, 1, sizeof *storage);
    vci_generate_layout_transform(generator, (vec3){32, 7, 32}, true);
    scene->bsp = (vc_bsp){
        .nodes = storage->nodes, .leaves = storage->leaves, .area_portals = storage->area_portals};
    scene->bsp.area_count = AREA_COUNT;
    scene->bsp.bounds = generator->bounds;
    scene->bsp.tolerance = (float)(scene->margin / 4);
    scene->bsp_portals = (vc_bsp_portals){storage->portals, .points = (float *)storage->points,
                                          .doors = storage->doors};
    scene->occluders = (vc_occluders){storage->faces, .points = (float *)storage->face_points};
    storage->has_one_way = random_one_in(generator, 4);

    int32_t root = 0, *link = &root;
    for (uint32_t face = 0; face < 6 && scene->number % 4 != 3; face++) { // Most trees are sealed.
        int32_t *children = add_box_face_node(generator, storage, link, &interior, face);
        children[0] = add_leaf(generator, storage, -1);
        link = &children[1];
    }
    subdivide_box(generator, storage, link, interior, 0, 0);

    vci_make_box_planes(&scene->bsp.bounds, storage->bounding_planes);
    find_portals(generator, storage, root, 6);
    scene->bsp_portals.door_count = scene->bsp.area_portal_count;
    if (!vci_profile_reads_data_type(generator->profile, VC_DATA_BSP_PORTALS) ||
        scene->number % 8 == 6)
        scene->bsp_portals = (vc_bsp_portals){};
    if (scene->number % 3 != 2) sample_pvs(generator);
    vci_scatter_entities(generator, &generator->bounds, generator->is_axis_aligned ? 180 : 300);
    list_entities(generator, storage);
}
