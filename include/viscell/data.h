// Level data: plain structs that a game or a loader gives to vc_stage_set_data, and that plugins
// read. Each data type (a "kind") has a name with a revision. The structs are frozen: a changed
// struct gets a new revision.
#ifndef VISCELL_DATA_H
#define VISCELL_DATA_H

#include "bsp.h"
#include "rooms.h"

// The name of the data type vc_occluders.
#define VC_DATA_OCCLUDERS "viscell.occluders/1"

// A convex polygon that blocks sight from the side on which its points are counter-clockwise.
typedef struct vc_occluder {
    // Its range in vc_occluders.points; at least 3 points.
    uint32_t first_point, point_count;
} vc_occluder;

// Occluder polygons that belong to no entity, such as the faces of a map's solid volume.
typedef struct vc_occluders {
    const vc_occluder *occluders; // An array of `occluder_count` polygons.
    uint32_t occluder_count;
    const float *points; // `point_count` world positions, as x, y, z.
    uint32_t point_count;
} vc_occluders;

// A data type whose name does not start with "viscell." is a third party's, and its data is a tree
// of vc_value. This is the tree's maximum depth.
#define VC_MAX_VALUE_DEPTH 64

// The types of JSON. TEXT is a string, and LIST is an array.
typedef enum vc_value_type {
    VC_VALUE_NULL,
    VC_VALUE_BOOL,
    VC_VALUE_NUMBER,
    VC_VALUE_TEXT,
    VC_VALUE_LIST,
    VC_VALUE_OBJECT,
} vc_value_type;

// One node of a tree of values.
typedef struct vc_value {
    vc_value_type type;           // Selects which of the fields below are valid.
    uint32_t count;               // The number of `items`.
    const char *key;              // The member's name, if the parent is an object.
    double number;                // The number; 0 or 1 for a bool.
    const char *text;             // The string, in UTF-8.
    const struct vc_value *items; // The children of an array or an object.
} vc_value;

#endif
