// The properties that shader scripts give to the shaders of one map.
#ifndef LEVEL_FORMATS_QUAKE3_SHADERS_H
#define LEVEL_FORMATS_QUAKE3_SHADERS_H

#include "common/base/name_table.h"

#include <viscell/art.h>

// A shader that no script defines is its image: opaque and motionless. Scripts often define a
// shader twice, and engines differ in which they use, so the fields that affect culling cover every
// definition.
typedef struct shader_properties {
    bool is_transparent; // Also if it moves, is not drawn, or has a damaged definition.
    bool is_decal;       // It is drawn with a depth offset, so it is no occluder even if opaque.
    bool has_one_sided_definition; // Some definition is not drawn from behind.
    bool has_two_sided_definition; // Some definition is drawn from behind.
    bool is_billboard;             // Each quad rotates about its center to face the viewer.
    float max_normal_offset;       // How far a vertex may move along its normal.
    float max_axis_offset[3];      // How far a vertex may move along each axis.
    bool has_material;             // A definition has set `material`.
    vc_material material; // Of the definition that the game uses. `image` has no extension, and is
                          // not loaded.
} shader_properties;

// Set `arena.allocator`, and leave the rest zero.
typedef struct shader_table {
    memory_arena arena;
    name_table names;
    DYNAMIC_ARRAY(shader_properties) properties; // Has the same indices as `names`.
    bool has_scripts;
} shader_table;

// Registers a shader of the map, before any script is parsed. Returns its index, or VC_NONE if
// allocation fails.
uint32_t vci_shader_table_add_name(shader_table *table, const char *name, size_t length);
// Merges the script's definitions of the registered shaders. No text is an error. Returns false if
// allocation fails.
bool vci_shader_table_parse_script(shader_table *table, const char *text, size_t size);
void vci_shader_table_free(shader_table *table);

#endif
