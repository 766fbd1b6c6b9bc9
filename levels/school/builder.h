// Builds the entities and level data of the school. Arguments are centimeters in the current local
// frame; what is stored is meters in the world, with y up.
#ifndef LEVELS_SCHOOL_BUILDER_H
#define LEVELS_SCHOOL_BUILDER_H

#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/base/name_table.h"

#include <viscell/level.h>

#define BOX(x0, x1, y0, y1, z0, z1)                                                                \
    ((vc_box){{(float)(x0), (float)(y0), (float)(z0)}, {(float)(x1), (float)(y1), (float)(z1)}})

constexpr int WALL_THICKNESS = 20;
constexpr int ROOM_HEIGHT = 340;
constexpr int CLASS_LENGTH = 900;
constexpr int CLASS_DEPTH = 700;
constexpr int CORRIDOR_WIDTH = 300;
constexpr int HALL_WIDTH = 600;
constexpr int FLOOR_GROUP_HEIGHT = 110;

// A translation and mirroring, by which one description of a bay serves all of them.
typedef struct local_frame {
    float origin[3];
    bool mirrored[3];
} local_frame;

typedef struct school_builder {
    memory_arena *arena;
    bool failed;
    uint64_t rng_state;
    local_frame local_frame;
    name_table name_prefixes;
    uint32_array prefix_counts;
    DYNAMIC_ARRAY(vc_level_entity) entities;
    DYNAMIC_ARRAY(vc_room) rooms;
    DYNAMIC_ARRAY(vc_portal) portals;
    DYNAMIC_ARRAY(vc_group) groups;
    DYNAMIC_ARRAY(vc_region) regions;
} school_builder;

#define BUILDER_PUSH(builder, array, ...)                                                          \
    ((builder)->failed |= !ARRAY_PUSH(&(builder)->arena->allocator, (builder)->array, __VA_ARGS__))

// An opening in a wall: a doorway if it names a door, a window if it has glass, or else an archway.
typedef struct wall_opening {
    vc_box box; /* its extent through the wall is ignored */
    const char *rooms[2];
    const char *door;
    bool has_glass;
} wall_opening;

PRINTF_FORMAT(2, 3) const char *format_name(school_builder *builder, const char *format, ...);
// Translates the frame's origin, and returns the previous frame.
local_frame translate_frame(school_builder *builder, int x, int y, int z);
vc_box box_to_world(const school_builder *builder, vc_box box);

/* A box that hides nothing, named after its kind: desk-14. `color` is 0xRRGGBB. */
void add_prop(school_builder *builder, const char *name_prefix, uint32_t color, vc_box box);
void add_movable_prop(school_builder *builder, const char *name_prefix, uint32_t color, vc_box box);
/* An occluder, with a portal and any door panel or glass in the middle of each opening. The
   openings are in order along z, or along x in a wall that is thin in z. */
void add_wall(school_builder *builder, const char *name_prefix, uint32_t color, vc_box box,
              const wall_opening *openings, uint32_t opening_count);

/* Slats across a window in a wall that is thin in z, with the outdoors at its minimum z. They slope
   so that no line of sight passes inward and falls by more than 1 across the wall. */
void add_louver(school_builder *builder, vc_box window);

void add_room(school_builder *builder, const char *name, vc_box box);
/* `rectangle` is a box with no thickness. */
void add_portal(school_builder *builder, const char *first, const char *second, vc_box rectangle,
                const char *door);
/* A region that reaches to the middle of the walls around `inner`. Its openings are the portals of
   `room`, from index `first_portal` on. */
void add_region(school_builder *builder, const char *name, vc_box inner, const char *room,
                uint32_t first_portal);

#endif
