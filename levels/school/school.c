/* The plan of a house: two wings of classrooms and two halls with stairs, round a yard. Corridors
   face the yard and classrooms face outward. High sills and louvres keep any eye outdoors, even one
   in the air, from looking down at the desks. */
#include "levels/school/school.h"

#include "levels/school/furniture.h"

constexpr int STOREY_COUNT = 3;
constexpr int BAY_COUNT = 5;
constexpr int /* classrooms in a row */
    STOREY_HEIGHT = ROOM_HEIGHT + WALL_THICKNESS;
constexpr int BAY_LENGTH = CLASS_LENGTH + WALL_THICKNESS;
constexpr int HALL_OUTER_WIDTH = HALL_WIDTH + 2 * WALL_THICKNESS;
constexpr int CORRIDOR_START = CLASS_DEPTH + 2 * WALL_THICKNESS;
constexpr int WING_DEPTH = CORRIDOR_START + CORRIDOR_WIDTH + WALL_THICKNESS;
constexpr int YARD_LENGTH = BAY_COUNT * BAY_LENGTH - WALL_THICKNESS;
constexpr int YARD_DEPTH = 2000;
constexpr int BUILDING_LENGTH = YARD_LENGTH + 2 * HALL_OUTER_WIDTH;
constexpr int BUILDING_DEPTH = YARD_DEPTH + 2 * WING_DEPTH;
constexpr int LAWN_WIDTH = 1200;
constexpr int DOOR_HEIGHT = 210;
constexpr int SILL_HEIGHT = 180;
constexpr int SHED_SIZE = 400;
static_assert(SILL_HEIGHT - CLASS_DEPTH / WALL_THICKNESS > FLOOR_GROUP_HEIGHT,
              "sight through a louvre ends above the desks");
constexpr int PLASTER = 0xE9E1CF;
constexpr int BRICK = 0xC98F6B;
constexpr int CONCRETE = 0xE4E4E0;
constexpr int GRASS = 0x6FA152;

// The building and storey that are being generated.
typedef struct building_state {
    const char *name_prefix;
    const char *yard;
    int storey;
    uint32_t first_portal; // The building's first portal index.
} building_state;

static const char *format_corridor_name(school_builder *builder, const building_state *building,
                                        int wing) {
    return format_name(builder, "%scorridor-%d-%s", building->name_prefix, building->storey + 1,
                       wing ? "south" : "north");
}

static const char *format_hall_name(school_builder *builder, const building_state *building,
                                    int storey, int end) {
    return format_name(builder, "%shall-%d-%s", building->name_prefix, storey + 1,
                       end ? "east" : "west");
}

/* Mirrors the frame about the middle of the house. */
static void mirror_frame(school_builder *builder, int axis) {
    translate_frame(builder, axis == 0 ? BUILDING_LENGTH : 0, 0, axis == 2 ? BUILDING_DEPTH : 0);
    builder->local_frame.mirrored[axis] = true;
}

static void add_slab(school_builder *builder, const building_state *building, vc_box box,
                     const wall_opening *stairwell) {
    add_wall(builder, "slab", CONCRETE, box, stairwell, stairwell != nullptr);
    box.min[1] += STOREY_HEIGHT;
    box.max[1] += STOREY_HEIGHT;
    if (building->storey == STOREY_COUNT - 1) add_wall(builder, "roof", CONCRETE, box, nullptr, 0);
}

static void add_classroom_groups(school_builder *builder, const char *name,
                                 const char *const doors[2]) {
    uint32_t window_side = builder->local_frame.mirrored[2] ? VC_FACE_MAX_Z : VC_FACE_MIN_Z;
    uint32_t ends = VC_FACE_MIN_X | VC_FACE_MAX_X;
    /* The doorways and the window ledges count as inside. */
    vc_box inside = box_to_world(builder, BOX(0, CLASS_LENGTH, 0, ROOM_HEIGHT, 0, CORRIDOR_START));
    BUILDER_PUSH(
        builder, groups,
        (vc_group){.name = format_name(builder, "%s-floor", name),
                   .box = box_to_world(builder, BOX(0, CLASS_LENGTH, 0, FLOOR_GROUP_HEIGHT,
                                                    WALL_THICKNESS, WALL_THICKNESS + CLASS_DEPTH)),
                   .walls = ends | window_side | VC_FACE_MIN_Y,
                   .doors = vci_arena_copy(builder->arena, doors, 2, sizeof *doors),
                   .door_count = 2,
                   .has_inside = true,
                   .inside = inside});
    BUILDER_PUSH(builder, groups,
                 (vc_group){.name = format_name(builder, "%s-window", name),
                            .box = box_to_world(builder, BOX(0, CLASS_LENGTH, FLOOR_GROUP_HEIGHT,
                                                             ROOM_HEIGHT, WALL_THICKNESS,
                                                             WALL_THICKNESS + CLASS_DEPTH)),
                            .walls = ends | VC_FACE_MAX_Y,
                            .has_inside = true,
                            .inside = inside});
}

/* A classroom and the corridor beside it. The origin is on the facade, where the room starts. */
static void add_bay(school_builder *builder, const building_state *building, const char *name,
                    const char *corridor, int length) {
    const char *const doors[2] = {format_name(builder, "%s-front", name),
                                  format_name(builder, "%s-back", name)};
    uint32_t first_portal = builder->portals.count;
    wall_opening windows[3], doorways[2], yard_windows[2];
    for (int i = 0; i < 3; i++) {
        windows[i] =
            (wall_opening){BOX(60 + 280 * i, 280 + 280 * i, SILL_HEIGHT, 310, 0, WALL_THICKNESS),
                           {name, VC_OUTSIDE},
                           .has_glass = true};
        add_louver(builder, windows[i].box);
    }
    for (int i = 0; i < 2; i++) {
        doorways[i] = (wall_opening){BOX(40 + 720 * i, 140 + 720 * i, 0, DOOR_HEIGHT, 0, 0),
                                     {corridor, name},
                                     .door = doors[i]};
        yard_windows[i] = (wall_opening){BOX(90 + 460 * i, 350 + 460 * i, 100, 270, 0, 0),
                                         {corridor, building->yard},
                                         .has_glass = true};
    }
    add_wall(builder, "wall", BRICK, BOX(0, length, 0, ROOM_HEIGHT, 0, WALL_THICKNESS), windows, 3);
    add_wall(builder, "wall", PLASTER,
             BOX(0, length, 0, ROOM_HEIGHT, CORRIDOR_START - WALL_THICKNESS, CORRIDOR_START),
             doorways, 2);
    add_wall(builder, "wall", BRICK,
             BOX(0, length, 0, ROOM_HEIGHT, WING_DEPTH - WALL_THICKNESS, WING_DEPTH), yard_windows,
             2);
    if (length > CLASS_LENGTH)
        add_wall(
            builder, "wall", PLASTER,
            BOX(CLASS_LENGTH, length, 0, ROOM_HEIGHT, WALL_THICKNESS, WALL_THICKNESS + CLASS_DEPTH),
            nullptr, 0);
    add_slab(builder, building,
             BOX(0, length, -WALL_THICKNESS, 0, 0, CORRIDOR_START - WALL_THICKNESS / 2.0), nullptr);
    add_slab(builder, building,
             BOX(0, length, -WALL_THICKNESS, 0, CORRIDOR_START - WALL_THICKNESS / 2.0, WING_DEPTH),
             nullptr);

    vc_box room =
        BOX(0, CLASS_LENGTH, 0, ROOM_HEIGHT, WALL_THICKNESS, WALL_THICKNESS + CLASS_DEPTH);
    add_room(builder, name, room);
    add_region(builder, name, room, name, first_portal);
    add_classroom_groups(builder, name, doors);
    translate_frame(builder, 0, 0, WALL_THICKNESS);
    furnish_classroom(builder);
    translate_frame(builder, 0, 0, CLASS_DEPTH + WALL_THICKNESS);
    furnish_corridor(builder, building->storey, length);
}

/* After the halls, whose walls hold the corridor's archways. */
static void add_wing(school_builder *builder, const building_state *building, int side) {
    const char *corridor = format_corridor_name(builder, building, side);
    if (side) mirror_frame(builder, 2);
    translate_frame(builder, HALL_OUTER_WIDTH, 0, 0);
    for (int i = 0; i < BAY_COUNT; i++) {
        local_frame start = translate_frame(builder, i * BAY_LENGTH, 0, 0);
        add_bay(builder, building,
                format_name(builder, "%s%d%c", building->name_prefix, building->storey + 1,
                            'A' + BAY_COUNT * side + i),
                corridor, i < BAY_COUNT - 1 ? BAY_LENGTH : CLASS_LENGTH);
        builder->local_frame = start;
    }
    vc_box room = BOX(0, YARD_LENGTH, 0, ROOM_HEIGHT, CORRIDOR_START, WING_DEPTH - WALL_THICKNESS);
    add_room(builder, corridor, room);
    add_region(builder, corridor, room, corridor, building->first_portal);
    BUILDER_PUSH(builder, groups,
                 (vc_group){.name = corridor,
                            .box = box_to_world(builder, room),
                            .walls = VC_FACE_MIN_Y | VC_FACE_MAX_Y});
}

/* Where a hall meets one wing: the archway to the corridor, and an entrance or a window. */
static void add_hall_end(school_builder *builder, const building_state *building, const char *name,
                         int side) {
    local_frame start = builder->local_frame;
    if (side) mirror_frame(builder, 2);
    wall_opening archway = {
        BOX(0, 0, 0, 280, CORRIDOR_START + 30, WING_DEPTH - WALL_THICKNESS - 30),
        .rooms = {name, format_corridor_name(builder, building, side)}};
    add_wall(
        builder, "wall", PLASTER,
        BOX(HALL_OUTER_WIDTH - WALL_THICKNESS, HALL_OUTER_WIDTH, 0, ROOM_HEIGHT, 0, WING_DEPTH),
        &archway, 1);
    wall_opening opening = {BOX(170, 470, 100, 280, 0, 0), {name, VC_OUTSIDE}, .has_glass = true};
    if (!building->storey)
        opening =
            (wall_opening){BOX(250, 390, 0, 240, 0, 0),
                           {name, VC_OUTSIDE},
                           .door = format_name(builder, "%s-%s", name, side ? "south" : "north")};
    add_wall(
        builder, "wall", BRICK,
        BOX(WALL_THICKNESS, HALL_OUTER_WIDTH - WALL_THICKNESS, 0, ROOM_HEIGHT, 0, WALL_THICKNESS),
        &opening, 1);
    builder->local_frame = start;
}

static void add_hall(school_builder *builder, const building_state *building, int end) {
    const char *name = format_hall_name(builder, building, building->storey, end);
    if (end) mirror_frame(builder, 0);
    add_wall(builder, "wall", PLASTER, BOX(0, WALL_THICKNESS, 0, ROOM_HEIGHT, 0, BUILDING_DEPTH),
             nullptr, 0);
    for (int side = 0; side < 2; side++) add_hall_end(builder, building, name, side);
    wall_opening openings[3];
    for (int i = 0; i < 3; i++)
        openings[i] = (wall_opening){
            BOX(0, 0, 100, 270, WING_DEPTH + 200 + 650 * i, WING_DEPTH + 500 + 650 * i),
            {name, building->yard},
            .has_glass = true};
    if (!building->storey)
        openings[1] =
            (wall_opening){BOX(0, 0, 0, 240, BUILDING_DEPTH / 2.0 - 70, BUILDING_DEPTH / 2.0 + 70),
                           {name, building->yard},
                           .door = format_name(builder, "%s-yard", name)};
    add_wall(builder, "wall", BRICK,
             BOX(HALL_OUTER_WIDTH - WALL_THICKNESS, HALL_OUTER_WIDTH, 0, ROOM_HEIGHT, WING_DEPTH,
                 BUILDING_DEPTH - WING_DEPTH),
             openings, 3);
    wall_opening stairwell = {
        BOX(WALL_THICKNESS, WALL_THICKNESS + STAIR_WIDTH, 0, 0, STAIR_START,
            STAIR_START + STAIR_STEPS * STAIR_TREAD),
        .rooms = {format_hall_name(builder, building, building->storey - 1, end), name}};
    add_slab(builder, building, BOX(0, HALL_OUTER_WIDTH, -WALL_THICKNESS, 0, 0, BUILDING_DEPTH),
             building->storey ? &stairwell : nullptr);
    add_room(builder, name,
             BOX(WALL_THICKNESS, HALL_OUTER_WIDTH - WALL_THICKNESS, 0, ROOM_HEIGHT, WALL_THICKNESS,
                 BUILDING_DEPTH - WALL_THICKNESS));
    translate_frame(builder, WALL_THICKNESS, 0, WALL_THICKNESS);
    furnish_hall(builder, building->storey, BUILDING_DEPTH - 2 * WALL_THICKNESS,
                 building->storey < STOREY_COUNT - 1);
}

/* A room inside a room. */
static void add_shed(school_builder *builder, const building_state *building) {
    constexpr int SHED_HEIGHT = 250;
    constexpr int WOOD_COLOR = 0x8A4B36;
    const char *name = format_name(builder, "%sshed", building->name_prefix);
    wall_opening door = {BOX(150, 250, 0, DOOR_HEIGHT, 0, 0), {building->yard, name}, .door = name};
    wall_opening window = {
        BOX(0, 0, 110, 190, 130, 270), {building->yard, name}, .has_glass = true};
    add_wall(builder, "wall", WOOD_COLOR,
             BOX(-WALL_THICKNESS, SHED_SIZE + WALL_THICKNESS, 0, SHED_HEIGHT, -WALL_THICKNESS, 0),
             &door, 1);
    add_wall(builder, "wall", WOOD_COLOR,
             BOX(-WALL_THICKNESS, SHED_SIZE + WALL_THICKNESS, 0, SHED_HEIGHT, SHED_SIZE,
                 SHED_SIZE + WALL_THICKNESS),
             nullptr, 0);
    add_wall(builder, "wall", WOOD_COLOR, BOX(-WALL_THICKNESS, 0, 0, SHED_HEIGHT, 0, SHED_SIZE),
             &window, 1);
    add_wall(builder, "wall", WOOD_COLOR,
             BOX(SHED_SIZE, SHED_SIZE + WALL_THICKNESS, 0, SHED_HEIGHT, 0, SHED_SIZE), nullptr, 0);
    add_wall(
        builder, "roof", 0x4A4F57,
        BOX(-40, SHED_SIZE + 40, SHED_HEIGHT, SHED_HEIGHT + WALL_THICKNESS, -40, SHED_SIZE + 40),
        nullptr, 0);
    add_room(builder, name, BOX(0, SHED_SIZE, 0, SHED_HEIGHT, 0, SHED_SIZE));
    add_region(builder, name, BOX(0, SHED_SIZE, 0, SHED_HEIGHT, 0, SHED_SIZE), name,
               building->first_portal);
    furnish_shed(builder, SHED_SIZE);
}

static void add_grounds(school_builder *builder, const building_state *building) {
    local_frame start = builder->local_frame;
    for (int side = 0; side < 2; side++) {
        if (side) mirror_frame(builder, 0);
        add_wall(builder, "lawn", GRASS, BOX(-LAWN_WIDTH, 0, -WALL_THICKNESS, 0, 0, BUILDING_DEPTH),
                 nullptr, 0);
        builder->local_frame = start;
        if (side) mirror_frame(builder, 2);
        add_wall(builder, "lawn", GRASS,
                 BOX(-LAWN_WIDTH, BUILDING_LENGTH + LAWN_WIDTH, -WALL_THICKNESS, 0, -LAWN_WIDTH, 0),
                 nullptr, 0);
        translate_frame(builder, 0, 0, -800);
        furnish_avenue(builder, BUILDING_LENGTH);
        builder->local_frame = start;
    }
    const int sky = STOREY_COUNT * STOREY_HEIGHT - WALL_THICKNESS / 2;
    translate_frame(builder, HALL_OUTER_WIDTH, 0, WING_DEPTH);
    add_wall(builder, "paving", 0x9D9A92, BOX(0, YARD_LENGTH, -WALL_THICKNESS, 0, 0, YARD_DEPTH),
             nullptr, 0);
    add_room(builder, building->yard, BOX(0, YARD_LENGTH, 0, sky, 0, YARD_DEPTH));
    add_portal(builder, building->yard, VC_OUTSIDE, BOX(0, YARD_LENGTH, sky, sky, 0, YARD_DEPTH),
               nullptr);
    furnish_yard(builder, YARD_LENGTH, YARD_DEPTH);
    translate_frame(builder, 2800, 0, 800);
    add_shed(builder, building);
    builder->local_frame = start;
}

static void add_building(school_builder *builder, uint32_t index) {
    building_state building = {.name_prefix =
                                   index ? format_name(builder, "house%u-", index + 1) : "",
                               .first_portal = builder->portals.count};
    building.yard = format_name(builder, "%syard", building.name_prefix);
    const local_frame corner = {.origin[0] = (float)(index * (BUILDING_LENGTH + 2 * LAWN_WIDTH))};
    for (; building.storey < STOREY_COUNT; building.storey++)
        for (int part = 0; part < 4; part++) {
            builder->local_frame = corner;
            translate_frame(builder, 0, building.storey * STOREY_HEIGHT, 0);
            if (part < 2) add_hall(builder, &building, part);
            else add_wing(builder, &building, part - 2);
        }
    builder->local_frame = corner;
    add_grounds(builder, &building);
    for (int i = 0; i < 2 * STOREY_COUNT; i++) {
        const char *name = format_hall_name(builder, &building, i / 2, i % 2);
        int x = WALL_THICKNESS + i % 2 * (BUILDING_LENGTH - HALL_OUTER_WIDTH),
            y = i / 2 * STOREY_HEIGHT;
        add_region(builder, name,
                   BOX(x, x + HALL_WIDTH, y, y + ROOM_HEIGHT, WALL_THICKNESS,
                       BUILDING_DEPTH - WALL_THICKNESS),
                   name, building.first_portal);
    }
    const char *name = format_name(builder, "house%u", index + 1);
    vc_box whole = BOX(0, BUILDING_LENGTH, -WALL_THICKNESS, STOREY_COUNT * STOREY_HEIGHT, 0,
                       BUILDING_DEPTH),
           between_gables = whole;
    between_gables.min[0] += WALL_THICKNESS / 2.0F;
    between_gables.max[0] -= WALL_THICKNESS / 2.0F;
    BUILDER_PUSH(builder, groups,
                 (vc_group){name, box_to_world(builder, between_gables),
                            VC_FACE_MIN_X | VC_FACE_MAX_X, .has_inside = true,
                            .inside = box_to_world(builder, whole)});
    add_region(builder, name,
               BOX(WALL_THICKNESS, BUILDING_LENGTH - WALL_THICKNESS, 0,
                   STOREY_COUNT * STOREY_HEIGHT - WALL_THICKNESS, WALL_THICKNESS,
                   BUILDING_DEPTH - WALL_THICKNESS),
               VC_OUTSIDE, building.first_portal);
}

static void *move_to_arena(school_builder *builder, void *items, uint32_t count, size_t size) {
    void *copy = vci_arena_copy(builder->arena, items, count, size);
    vci_free(&builder->arena->allocator, items);
    return copy;
}
#define MOVE_TO_ARENA(builder, array)                                                              \
    move_to_arena(builder, (builder)->array.items, (builder)->array.count,                         \
                  sizeof *(builder)->array.items)

const vc_level *school_create(uint32_t building_count, memory_arena *arena) {
    static const vc_spawn spawns[] = {
        {{8, 1.6F, 8.9F}, {1, 0, 0}},   /* a corridor */
        {{7.2F, 1.6F, 4}, {1, 0, 0}},   /* classroom 1A */
        {{9, 1.6F, 20.6F}, {1, 0, 0}},  /* the yard */
        {{4.4F, 5.2F, 12}, {0, 0, 1}},  /* the stairs */
        {{3.2F, 1.6F, -10}, {0, 0, 1}}, /* the entrance */
    };
    school_builder builder = {.arena = arena};
    for (uint32_t i = 0; i < building_count; i++) add_building(&builder, i);
    vci_name_table_free(&builder.name_prefixes, &arena->allocator);
    ARRAY_FREE(&arena->allocator, builder.prefix_counts);

    const vc_rooms rooms = {MOVE_TO_ARENA(&builder, rooms), builder.rooms.count,
                            MOVE_TO_ARENA(&builder, portals), builder.portals.count};
    const vc_groups groups = {MOVE_TO_ARENA(&builder, groups), builder.groups.count};
    const vc_regions regions = {MOVE_TO_ARENA(&builder, regions), builder.regions.count};
    const vc_level_data data[] = {
        {VC_DATA_ROOMS, vci_arena_copy(arena, &rooms, 1, sizeof rooms)},
        {VC_DATA_GROUPS, vci_arena_copy(arena, &groups, 1, sizeof groups)},
        {VC_DATA_REGIONS, vci_arena_copy(arena, &regions, 1, sizeof regions)}};
    const vc_level level = {.up = VC_AXIS_Y,
                            .chain = "portal",
                            .entities = MOVE_TO_ARENA(&builder, entities),
                            .entity_count = builder.entities.count,
                            .data = vci_arena_copy(arena, data, 1, sizeof data),
                            .data_count = countof(data),
                            .spawns = spawns,
                            .spawn_count = countof(spawns)};
    const vc_level *stored_level = vci_arena_copy(arena, &level, 1, sizeof level);
    return builder.failed || arena->failed ? nullptr : stored_level;
}
