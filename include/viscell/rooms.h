// Authored level data: rooms and portals, vis groups, and regions with openings.
//
// Points are world positions, as x, y, z. A door is given by its name, or NULL for none. The
// structs are frozen; see data.h.
#ifndef VISCELL_ROOMS_H
#define VISCELL_ROOMS_H

#include "stage.h"

// The maximum point count of a room, portal or opening. Data past it gives VC_ERROR_LIMIT.
#define VC_MAX_POINTS 16384U

// Likewise, the maximum number of rooms, portals, groups, regions, or openings of one region.
#define VC_MAX_AUTHORED (1U << 20)

// The name of the data type vc_rooms, which the `portal` scheme reads.
#define VC_DATA_ROOMS "viscell.rooms/1"

// The room name of all space that is in no room.
#define VC_OUTSIDE "outside"

// One convex part of a room. A room that has a portal and lies wholly inside another is nested: its
// space is not the outer room's.
typedef struct vc_room {
    const char *name; // Parts with the same name form one room.
    vc_box box;       // The part's shape, if it has no points.
    // NULL, or `point_count` points whose convex hull is the shape.
    const float *points;
    uint32_t point_count;
} vc_room;

// A polygon through which sight passes between two rooms.
typedef struct vc_portal {
    const char *rooms[2]; // The rooms' names; one may be VC_OUTSIDE.
    const float *points;  // `point_count` vertices, in either winding.
    uint32_t point_count;
    bool one_way;     // Sight passes only from the first room to the second.
    const char *door; // It blocks sight while this door is closed.
    const char *name; // For vc_portal_find and messages. May be NULL.
} vc_portal;

// All the rooms and portals of a level.
typedef struct vc_rooms {
    const vc_room *rooms; // An array of `room_count` parts.
    uint32_t room_count;
    const vc_portal *portals; // An array of `portal_count` portals.
    uint32_t portal_count;
} vc_rooms;

// The name of the data type vc_groups, which the `visgroup` scheme reads.
#define VC_DATA_GROUPS "viscell.groups/1"

// The faces of a box, as bits of a mask.
enum {
    VC_FACE_MIN_X = 1,
    VC_FACE_MAX_X = 2,
    VC_FACE_MIN_Y = 4,
    VC_FACE_MAX_Y = 8,
    VC_FACE_MIN_Z = 16,
    VC_FACE_MAX_Z = 32,
};

// A vis group: a box whose entities are culled together. An entity belongs to the smallest group
// that contains it.
typedef struct vc_group {
    const char *name; // Unique among the groups.
    vc_box box;       // The group's world bounds.
    uint32_t walls;   // The VC_FACE_ bits of the opaque faces.
    // `door_count` names. The group is hidden while all are closed.
    const char *const *doors;
    uint32_t door_count;
    float distance;  // The maximum draw distance to `box`; 0 means no limit.
    bool has_inside; // Whether `inside` is set.
    vc_box inside;   // An eye in this box skips the group's tests; `box` by default.
} vc_group;

// All the vis groups of a level.
typedef struct vc_groups {
    const vc_group *groups; // An array of `group_count` groups.
    uint32_t group_count;
} vc_groups;

// The name of the data type vc_regions, which the `absportal` scheme reads.
#define VC_DATA_REGIONS "viscell.regions/1"

// A polygon through which sight passes into and out of a region.
typedef struct vc_opening {
    const float *points; // `point_count` vertices.
    uint32_t point_count;
    const char *door; // It blocks sight while this door is closed.
} vc_opening;

// A box whose surface is opaque except at its openings.
typedef struct vc_region {
    const char *name;           // Unique among the regions.
    vc_box box;                 // The region's world bounds.
    const vc_opening *openings; // An array of `opening_count` openings.
    uint32_t opening_count;
} vc_region;

// All the regions of a level.
typedef struct vc_regions {
    const vc_region *regions; // An array of `region_count` regions.
    uint32_t region_count;
} vc_regions;

// Adds `room`. If its name is in use, that room gains a part.
//
// This and the following calls edit single items. Like vc_stage_set_data, each takes effect at the
// next commit. A `move` call translates by `offset`, in world units. When an item is removed, the
// last one of its array takes its index.
// Errors: VC_ERROR_UNKNOWN for a name that does not exist; VC_ERROR_ARGUMENT for an index out of
// range or a duplicate name; VC_ERROR_DATA, VC_ERROR_BOUNDS or VC_ERROR_LIMIT for an invalid item.
VC_API vc_status vc_room_add(vc_stage *stage, const vc_room *room, vc_error *error);

// Replaces a room by the `count` elements of `parts`, which all have its name. Its portals are
// unchanged.
VC_API vc_status vc_room_set(vc_stage *stage, const vc_room *parts, uint32_t count,
                             vc_error *error);

// Translates the room called `name`, with its portals.
VC_API vc_status vc_room_move(vc_stage *stage, const char *name, const float offset[3],
                              vc_error *error);

// Translates the `count` rooms in `names`, with their portals. A portal between two of them moves
// once.
VC_API vc_status vc_room_move_many(vc_stage *stage, const char *const *names, uint32_t count,
                                   const float offset[3], vc_error *error);

// Removes the room called `name`, with its portals.
VC_API vc_status vc_room_remove(vc_stage *stage, const char *name, vc_error *error);

// Adds `portal`, and writes its index in vc_rooms.portals to `number`, which may be NULL.
VC_API vc_status vc_portal_add(vc_stage *stage, const vc_portal *portal, uint32_t *number,
                               vc_error *error);

// Writes the index of the first portal called `name` to `number`.
VC_API vc_status vc_portal_find(const vc_stage *stage, const char *name, uint32_t *number,
                                vc_error *error);

// Replaces the portal at index `number` by `portal`.
VC_API vc_status vc_portal_set(vc_stage *stage, uint32_t number, const vc_portal *portal,
                               vc_error *error);

// Translates the portal at index `number`.
VC_API vc_status vc_portal_move(vc_stage *stage, uint32_t number, const float offset[3],
                                vc_error *error);

// Removes the portal at index `number`.
VC_API vc_status vc_portal_remove(vc_stage *stage, uint32_t number, vc_error *error);

// Adds `group`, whose name must be new.
VC_API vc_status vc_group_add(vc_stage *stage, const vc_group *group, vc_error *error);

// Replaces the group that has the name of `group`.
VC_API vc_status vc_group_set(vc_stage *stage, const vc_group *group, vc_error *error);

// Translates the group called `name`, with its `inside` box.
VC_API vc_status vc_group_move(vc_stage *stage, const char *name, const float offset[3],
                               vc_error *error);

// Removes the group called `name`.
VC_API vc_status vc_group_remove(vc_stage *stage, const char *name, vc_error *error);

// Adds `region`, whose name must be new.
VC_API vc_status vc_region_add(vc_stage *stage, const vc_region *region, vc_error *error);

// Replaces the region that has the name of `region`.
VC_API vc_status vc_region_set(vc_stage *stage, const vc_region *region, vc_error *error);

// Translates the region called `name`, with its openings.
VC_API vc_status vc_region_move(vc_stage *stage, const char *name, const float offset[3],
                                vc_error *error);

// Removes the region called `name`.
VC_API vc_status vc_region_remove(vc_stage *stage, const char *name, vc_error *error);

// A diagnostic about authored data that is valid, but may be a mistake.
typedef struct vc_doubt {
    // VC_LOG_INFO for what is common, such as a gap as thick as a wall.
    vc_log_level level;
    const char *text; // The message, valid during the callback.
    vc_box where;     // The world bounds of what it is about.
} vc_doubt;

// Checks the rooms, groups and regions of `stage` for gaps, overlaps, unreachable rooms and
// misplaced portals. Calls `report` with `user` for each diagnostic, on the calling thread.
VC_API vc_status vc_stage_doubt_rooms(const vc_stage *stage,
                                      void (*report)(void *user, const vc_doubt *doubt), void *user,
                                      vc_error *error);

#endif
