// The field tables of the built-in types of level data. A table's keys are those of a level file,
// and its order is the order in a .vcb file, so a change to either changes a stored format.
#include "common/data/data_types.h"

#define STRUCT_ARRAY(owner, member, count, item_schema)                                            \
    FIELD_STRUCT, COUNTED_ARRAY(owner, member, count, 1), .schema = &(item_schema)
#define POINT_ARRAY(owner) FIELD_COORDINATE, COUNTED_ARRAY(owner, points, point_count, 3)

const char *const vci_box_face_names[] = {"-x", "+x", "-y", "+y", "-z", "+z", nullptr};

static const data_field ROOM_FIELDS[] = {
    {"name", FIELD_STRING, MEMBER(vc_room, name), .presence = KEY_REQUIRED},
    BOX_FIELDS(vc_room, box, KEY_ALWAYS_WRITTEN),
    {"points", POINT_ARRAY(vc_room)},
    {},
};
const data_schema vci_room_schema = {"room", sizeof(vc_room), ROOM_FIELDS};

static const data_field PORTAL_FIELDS[] = {
    {"name", FIELD_STRING, MEMBER(vc_portal, name)},
    {"rooms", FIELD_STRING, INLINE_ARRAY(vc_portal, rooms, 2), .presence = KEY_REQUIRED},
    {"points", POINT_ARRAY(vc_portal), .presence = KEY_REQUIRED},
    {"one_way", FIELD_BOOL, MEMBER(vc_portal, one_way)},
    {"door", FIELD_DOOR, MEMBER(vc_portal, door)},
    {},
};
const data_schema vci_portal_schema = {"portal", sizeof(vc_portal), PORTAL_FIELDS};

static const data_field ROOMS_FIELDS[] = {
    {"rooms", STRUCT_ARRAY(vc_rooms, rooms, room_count, vci_room_schema)},
    {"portals", STRUCT_ARRAY(vc_rooms, portals, portal_count, vci_portal_schema)},
    {},
};

static const data_field AABB_FIELDS[] = {
    {"min", FIELD_COORDINATE, INLINE_ARRAY(vc_box, min, 3), .presence = KEY_REQUIRED},
    {"max", FIELD_COORDINATE, INLINE_ARRAY(vc_box, max, 3), .presence = KEY_REQUIRED},
    {},
};
static const data_schema AABB_SCHEMA = {"box", sizeof(vc_box), AABB_FIELDS};

static const data_field GROUP_FIELDS[] = {
    {"name", FIELD_STRING, MEMBER(vc_group, name)},
    BOX_FIELDS(vc_group, box, KEY_REQUIRED),
    {"walls", FIELD_ENUM_SET, MEMBER(vc_group, walls), .choices = vci_box_face_names},
    {"doors", FIELD_DOOR, COUNTED_ARRAY(vc_group, doors, door_count, 1)},
    {"distance", FIELD_FLOAT, MEMBER(vc_group, distance)},
    {"inside", FIELD_STRUCT, OPTIONAL_MEMBER(vc_group, inside, has_inside), .schema = &AABB_SCHEMA},
    {},
};
const data_schema vci_group_schema = {"group", sizeof(vc_group), GROUP_FIELDS};

static const data_field GROUPS_FIELDS[] = {
    {"groups", STRUCT_ARRAY(vc_groups, groups, group_count, vci_group_schema)},
    {},
};

static const data_field OPENING_FIELDS[] = {
    {"points", POINT_ARRAY(vc_opening), .presence = KEY_REQUIRED},
    {"door", FIELD_DOOR, MEMBER(vc_opening, door)},
    {"name", FIELD_CUSTOM}, // Only for messages about a level file.
    {},
};
static const data_schema OPENING_SCHEMA = {"opening", sizeof(vc_opening), OPENING_FIELDS};

static const data_field REGION_FIELDS[] = {
    {"name", FIELD_STRING, MEMBER(vc_region, name)},
    BOX_FIELDS(vc_region, box, KEY_REQUIRED),
    {"openings", STRUCT_ARRAY(vc_region, openings, opening_count, OPENING_SCHEMA)},
    {},
};
const data_schema vci_region_schema = {"region", sizeof(vc_region), REGION_FIELDS};

static const data_field REGIONS_FIELDS[] = {
    {"regions", STRUCT_ARRAY(vc_regions, regions, region_count, vci_region_schema)},
    {},
};

static const data_field OCCLUDER_FIELDS[] = {
    {"first", FIELD_UINT32, MEMBER(vc_occluder, first_point)},
    {"count", FIELD_UINT32, MEMBER(vc_occluder, point_count)},
    {},
};
static const data_schema OCCLUDER_SCHEMA = {"occluder", sizeof(vc_occluder), OCCLUDER_FIELDS};

static const data_field OCCLUDERS_FIELDS[] = {
    {"occluders", STRUCT_ARRAY(vc_occluders, occluders, occluder_count, OCCLUDER_SCHEMA)},
    {"points", POINT_ARRAY(vc_occluders)},
    {},
};

static const data_field NODE_FIELDS[] = {
    {"plane", FIELD_DOUBLE, INLINE_ARRAY(vc_bsp_node, plane, 4)},
    {"children", FIELD_INT32, INLINE_ARRAY(vc_bsp_node, children, 2)},
    {},
};
static const data_schema NODE_SCHEMA = {"node", sizeof(vc_bsp_node), NODE_FIELDS};

static const data_field LEAF_FIELDS[] = {
    {"cluster", FIELD_INT32, MEMBER(vc_bsp_leaf, cluster)},
    {"area", FIELD_INT32, MEMBER(vc_bsp_leaf, area)},
    {"first", FIELD_UINT32, MEMBER(vc_bsp_leaf, first_entity)},
    {"count", FIELD_UINT32, MEMBER(vc_bsp_leaf, entity_count)},
    {},
};
static const data_schema LEAF_SCHEMA = {"leaf", sizeof(vc_bsp_leaf), LEAF_FIELDS};

static const data_field AREA_PORTAL_FIELDS[] = {
    {"areas", FIELD_INT32, INLINE_ARRAY(vc_area_portal, areas, 2)},
    {"door", FIELD_DOOR, MEMBER(vc_area_portal, door)},
    BOX_FIELDS(vc_area_portal, bounds, KEY_OMITTED_IF_ZERO),
    {},
};
static const data_schema AREA_PORTAL_SCHEMA = {"area portal", sizeof(vc_area_portal),
                                               AREA_PORTAL_FIELDS};

static uint64_t count_box_floats(uint32_t box_count) { return 6 * (uint64_t)box_count; }

static uint64_t count_pvs_bytes(uint32_t cluster_count) {
    return ((uint64_t)cluster_count + 7) / 8 * cluster_count;
}

static const data_field BSP_FIELDS[] = {
    {"nodes", STRUCT_ARRAY(vc_bsp, nodes, node_count, NODE_SCHEMA)},
    {"leaves", STRUCT_ARRAY(vc_bsp, leaves, leaf_count, LEAF_SCHEMA)},
    {"entities", FIELD_UINT32, COUNTED_ARRAY(vc_bsp, leaf_entities, leaf_entity_count, 1)},
    {"parts", FIELD_FLOAT,
     DERIVED_ARRAY(vc_bsp, leaf_entity_parts, leaf_entity_count, count_box_floats)},
    {"clusters", FIELD_UINT32, MEMBER(vc_bsp, cluster_count)},
    {"pvs", FIELD_UINT8, DERIVED_ARRAY(vc_bsp, pvs, cluster_count, count_pvs_bytes)},
    {"areas", FIELD_UINT32, MEMBER(vc_bsp, area_count)},
    {"area_portals", STRUCT_ARRAY(vc_bsp, area_portals, area_portal_count, AREA_PORTAL_SCHEMA)},
    BOX_FIELDS(vc_bsp, bounds, KEY_REQUIRED),
    {"tolerance", FIELD_FLOAT, MEMBER(vc_bsp, tolerance)},
    {},
};

static const data_field BSP_PORTAL_FIELDS[] = {
    {"leaves", FIELD_UINT32, INLINE_ARRAY(vc_bsp_portal, leaves, 2)},
    {"first", FIELD_UINT32, MEMBER(vc_bsp_portal, first_point)},
    {"count", FIELD_UINT32, MEMBER(vc_bsp_portal, point_count)},
    // Signed, so that VC_NONE is written as -1.
    {"door", FIELD_INT32, MEMBER(vc_bsp_portal, door), .presence = KEY_REQUIRED},
    {"one_way", FIELD_BOOL, MEMBER(vc_bsp_portal, one_way)},
    {"plane", FIELD_FLOAT, INLINE_ARRAY(vc_bsp_portal, plane, 4)},
    {},
};
static const data_schema BSP_PORTAL_SCHEMA = {"portal", sizeof(vc_bsp_portal), BSP_PORTAL_FIELDS};

static const data_field BSP_PORTALS_FIELDS[] = {
    {"portals", STRUCT_ARRAY(vc_bsp_portals, portals, portal_count, BSP_PORTAL_SCHEMA)},
    {"points", POINT_ARRAY(vc_bsp_portals)},
    {"doors", FIELD_DOOR, COUNTED_ARRAY(vc_bsp_portals, doors, door_count, 1)},
    {},
};

const builtin_type vci_builtin_types[BUILTIN_TYPE_COUNT] = {
    {VC_DATA_ROOMS, BUILTIN_ROOMS, {"rooms", sizeof(vc_rooms), ROOMS_FIELDS}},
    {VC_DATA_GROUPS, BUILTIN_GROUPS, {"groups", sizeof(vc_groups), GROUPS_FIELDS}},
    {VC_DATA_REGIONS, BUILTIN_REGIONS, {"regions", sizeof(vc_regions), REGIONS_FIELDS}},
    {VC_DATA_OCCLUDERS, BUILTIN_OCCLUDERS, {"occluders", sizeof(vc_occluders), OCCLUDERS_FIELDS}},
    {VC_DATA_BSP, BUILTIN_BSP, {"tree", sizeof(vc_bsp), BSP_FIELDS}},
    {VC_DATA_BSP_PORTALS,
     BUILTIN_BSP_PORTALS,
     {"portals", sizeof(vc_bsp_portals), BSP_PORTALS_FIELDS}},
};

const builtin_type *vci_find_builtin_type(const char *name) {
    for (size_t i = 0; i < countof(vci_builtin_types); i++)
        if (strcmp(name, vci_builtin_types[i].name) == 0) return &vci_builtin_types[i];
    return nullptr;
}
