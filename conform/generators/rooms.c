// Generates a scene with rooms on a grid. Rooms abut, overlap or have walls between them; some have
// several volumes, and one may contain a nested room. The portals are as imprecise as hand-placed
// ones.
#include "conform/generators/generator.h"

constexpr int MAX_GRID_SIZE = 4;
constexpr int MAX_FLOOR_COUNT = 2;
constexpr int MAX_TILE_COUNT = MAX_GRID_SIZE * MAX_GRID_SIZE * MAX_FLOOR_COUNT;

// A 3D grid of tiles, and the arrays that the scene's VC_DATA_ROOMS points to.
typedef struct room_layout {
    uint32_t size[3]; // In tiles.
    float grid_lines[3][MAX_GRID_SIZE + 1];
    float half_wall_thickness; // If it is negative, rooms overlap.
    bool has_outside;
    const char *names[MAX_TILE_COUNT]; // By tile: the name of its room, or nullptr.
    vc_room rooms[MAX_TILE_COUNT + 1];
    vc_portal portals[12 * MAX_TILE_COUNT + 1];
} room_layout;

static void get_tile_coordinates(const room_layout *layout, uint32_t tile,
                                 uint32_t coordinates[3]) {
    for (int k = 0; k < 3; tile /= layout->size[k++]) coordinates[k] = tile % layout->size[k];
}

// Returns the name of the room beyond `face` of `tile`, or nullptr.
static const char *get_neighbor_room(const room_layout *layout, uint32_t tile, uint32_t face) {
    uint32_t coordinates[3], axis = face / 2;
    get_tile_coordinates(layout, tile, coordinates);
    coordinates[axis] += face % 2 ? 1 : UINT32_MAX;
    if (coordinates[axis] >= layout->size[axis]) return nullptr;
    return layout->names[coordinates[0] +
                         layout->size[0] * (coordinates[1] + layout->size[1] * coordinates[2])];
}

// Returns the box of `tile`, with `inset` removed from each face beyond which its room does not
// continue.
static vc_box get_tile_box(const room_layout *layout, uint32_t tile, float inset) {
    uint32_t coordinates[3];
    get_tile_coordinates(layout, tile, coordinates);
    vc_box box;
    for (uint32_t k = 0; k < 3; k++) {
        const char *name = layout->names[tile];
        box.min[k] = layout->grid_lines[k][coordinates[k]] +
                     (get_neighbor_room(layout, tile, 2 * k) == name ? 0 : inset);
        box.max[k] = layout->grid_lines[k][coordinates[k] + 1] -
                     (get_neighbor_room(layout, tile, 2 * k + 1) == name ? 0 : inset);
    }
    return box;
}

static void add_room(scene_generator *generator, room_layout *layout, const char *name,
                     const vc_box *box) {
    vc_room room = {name, .box = vci_transform_layout_box(generator, box)};
    vci_scatter_entities(generator, &room.box, 7);
    if (!generator->is_axis_aligned || random_one_in(generator, 6))
        room = (vc_room){name, .points = vci_transform_layout_corners(generator, box),
                         .point_count = 8};
    layout->rooms[generator->scene->rooms.room_count++] = room;
}

static void add_portal(scene_generator *generator, room_layout *layout, const char *first_room,
                       const char *second_room, scene_aperture aperture) {
    bool is_swapped = random_one_in(generator, 2);
    vc_portal portal = {
        {is_swapped ? second_room : first_room, is_swapped ? first_room : second_room},
        aperture.points,
        .point_count = aperture.count};
    portal.one_way = random_one_in(generator, 8);
    portal.door = random_one_in(generator, 3) ? vci_generate_door(generator) : nullptr;
    if (portal.door) vci_generator_add_flat_entity(generator, aperture.points, aperture.count);
    layout->portals[generator->scene->rooms.portal_count++] = portal;
}

// Adds up to two portals in `face` of `tile`, in the center of the wall or slightly off it.
static void add_face_portals(scene_generator *generator, room_layout *layout, uint32_t tile,
                             uint32_t face) {
    const char *room_name = layout->names[tile],
               *neighbor_name = get_neighbor_room(layout, tile, face);
    if (neighbor_name == room_name || (neighbor_name && face % 2 == 0)) return;
    if (neighbor_name ? random_one_in(generator, 5)
                      : !layout->has_outside || !random_one_in(generator, 4))
        return;
    vc_box box = get_tile_box(layout, tile, fmaxf(layout->half_wall_thickness, 0)),
           grid_box = get_tile_box(layout, tile, 0);
    float offset = random_one_in(generator, 4) ? (float)random_between(generator, -0.03, 0.03) : 0;
    box.min[face / 2] = grid_box.min[face / 2] + offset;
    box.max[face / 2] = grid_box.max[face / 2] + offset;
    scene_aperture aperture = vci_generate_opening(generator, &box, face);
    add_portal(generator, layout, room_name, neighbor_name ? neighbor_name : VC_OUTSIDE, aperture);
    if (!random_one_in(generator, 3)) return;
    // Otherwise the portal is a duplicate.
    if (!random_one_in(generator, 4)) aperture = vci_generate_opening(generator, &box, face);
    add_portal(generator, layout, room_name, neighbor_name ? neighbor_name : VC_OUTSIDE, aperture);
}

static void add_nested_room(scene_generator *generator, room_layout *layout) {
    vc_box nested_box = get_tile_box(layout, 0, 0);
    for (int k = 0; k < 3; k++) {
        float quarter = get_box_half_extent(&nested_box, k) / 2;
        nested_box.min[k] += quarter;
        nested_box.max[k] -= quarter;
    }
    add_room(generator, layout, "nested", &nested_box);
    add_portal(generator, layout, "nested", layout->names[0],
               vci_generate_opening(generator, &nested_box, random_below(generator, 6)));
}

void vci_generate_room_scene(scene_generator *generator) {
    static const float half_wall_thicknesses[] = {0, 0.1F, 0, -0.05F};
    room_layout *layout = vci_generator_allocate(generator, 1, sizeof *layout);
    generator->scene->rooms = (vc_rooms){.rooms = layout->rooms, .portals = layout->portals};
    layout->half_wall_thickness =
        half_wall_thicknesses[generator->scene->number % countof(half_wall_thicknesses)];
    layout->has_outside = !random_one_in(generator, 3);
    double extent[3];
    for (int k = 0; k < 3; k++) {
        layout->size[k] = k == 1 ? 1U + random_one_in(generator, 4)
                                 : 2 + random_below(generator, MAX_GRID_SIZE - 1);
        for (uint32_t i = 1; i <= layout->size[k]; i++)
            layout->grid_lines[k][i] =
                layout->grid_lines[k][i - 1] + (float)(3 + random_below(generator, k == 1 ? 2 : 6));
        extent[k] = layout->grid_lines[k][layout->size[k]];
    }
    vci_generate_layout_transform(generator, vec3_load(extent), true);

    uint32_t tile_count = layout->size[0] * layout->size[1] * layout->size[2];
    for (uint32_t tile = 0; tile < tile_count; tile++) {
        if (tile && random_one_in(generator, 10)) continue;
        if (random_one_in(generator, 4))
            layout->names[tile] = get_neighbor_room(layout, tile, 4 * random_below(generator, 2));
        if (!layout->names[tile]) layout->names[tile] = vci_generate_name(generator, "room", tile);
    }
    for (uint32_t tile = 0; tile < tile_count; tile++) {
        if (!layout->names[tile]) continue;
        vc_box box = get_tile_box(layout, tile, layout->half_wall_thickness);
        add_room(generator, layout, layout->names[tile], &box);
        for (uint32_t face = 0; face < 6; face++) add_face_portals(generator, layout, tile, face);
    }
    if (random_one_in(generator, 3)) add_nested_room(generator, layout);

    vc_box surroundings = {{-6, -1, -6}, {0}};
    vec3_store_floats(surroundings.max, vec3_add(vec3_load(extent), (vec3){6, 2, 6}));
    surroundings = vci_transform_layout_box(generator, &surroundings);
    vci_scatter_entities(generator, &surroundings, 50);
}
