// glTF: only what is always present and always opaque is an occluder.
#include "tests/level/gltf_builder.h"

#define POINTER(path)                                                                              \
    "'animations': [{'channels': [{'target': {'path': 'pointer', 'extensions':"                    \
    "{'KHR_animation_pointer': {'pointer': '" path "'}}}}]}],"
#define GRAPH(operation, path)                                                                     \
    "'extensions': {'KHR_interactivity': {'graphs': [{'declarations': [{'op': '" operation "'}],"  \
    "'nodes': [{'declaration': 0, 'configuration': {'pointer': {'value': ['" path "']}}}]}]}},"
#define VARIANT(index)                                                                             \
    "'extensions': {'KHR_materials_variants': {'mappings': [{'material': " #index "}]}},"
#define INVISIBLE "'extensions': {'KHR_node_visibility': {'visible': false}},"

// The entity is node 1, a child of node 0. Material 0 is its own, 1 glass, 2 opaque, 3 two-sided.
static const struct {
    const char *root, *parent, *mesh, *primitive, *material;
    uint32_t flags;
    bool movable;
} cases[] = {
    {.flags = VC_ENTITY_OCCLUDER},
    {.material = "'alphaMode': 'MASK'"},
    {.material = "'alphaMode': 'BLEND'"},
    {.material = "'pbrMetallicRoughness': {'baseColorFactor': [1, 1, 1, 0.5]}"},
    {.material = "'extensions': {'KHR_materials_pbrSpecularGlossiness': {'diffuseFactor': [1, 1, "
                 "1, 0.5]}}"},
    {.material = "'extensions': {'KHR_materials_transmission': {'transmissionFactor': 0.1}}"},
    {.material = "'extensions': {'KHR_materials_transmission': {}}", .flags = VC_ENTITY_OCCLUDER},
    {.material = "'extensions': {'KHR_techniques_webgl': {}}"},
    {.material = "'extensions': {'MSFT_lod': {'ids': [2, 1]}}"},
    {.material = "'extensions': {'MSFT_lod': {'ids': [2]}}", .flags = VC_ENTITY_OCCLUDER},
    {.primitive = VARIANT(1)},
    {.primitive = VARIANT(2), .flags = VC_ENTITY_OCCLUDER},
    {.primitive = VARIANT(3), .flags = VC_ENTITY_TWO_SIDED},
    {.primitive = "'targets': [{'POSITION': 0}],", .movable = true},
    {.parent = INVISIBLE, .flags = VC_ENTITY_HIDDEN},
    {.parent = INVISIBLE, .root = POINTER("/nodes/0/extensions/KHR_node_visibility/visible")},
    {.root = POINTER("/nodes/1/extensions/KHR_node_visibility/visible")},
    {.root = POINTER("/nodes/0/translation"), .movable = true},
    {.root = POINTER("/nodes/2/translation"), .flags = VC_ENTITY_OCCLUDER},
    {.root = POINTER("/materials/0/pbrMetallicRoughness/baseColorFactor")},
    {.root = POINTER("/materials/2/alphaCutoff"), .flags = VC_ENTITY_OCCLUDER},
    {.root = POINTER("/materials/2/alphaCutoff"), .primitive = VARIANT(2)},
    {.root = POINTER("/cameras/0/perspective/yfov"), .flags = VC_ENTITY_OCCLUDER},
    {.root = GRAPH("pointer/set", "/nodes/{target}/scale"), .movable = true},
    {.root = GRAPH("pointer/get", "/nodes/0/scale"), .flags = VC_ENTITY_OCCLUDER},
    {.root = "'extensionsRequired': ['ACME_clipping'],"},
    {.root = "'extensionsRequired': ['KHR_texture_basisu'],", .flags = VC_ENTITY_OCCLUDER},
    {.parent = "'extensions': {'KHR_physics_rigid_bodies': {'motion': {}}},", .movable = true},
    {.parent = "'extensions': {'MSFT_lod': {'ids': [2]}},"},
    {.parent = "'name': 'tower_LOD0',"},
    {.parent = "'name': 'tower.lod_1.001',"},
    {.parent = "'name': 'TowerLOD2-occluder',"},
    {.mesh = "'name': 'tower_LOD0',"},
    {.parent = "'name': 'clod1',", .flags = VC_ENTITY_OCCLUDER},
    {.parent = "'name': 'hunting_lodge2',", .flags = VC_ENTITY_OCCLUDER},
};

static const char *get_fragment(const char *fragment) { return fragment ? fragment : ""; }

TEST_EACH(gltf_entity_occludes_only_if_always_present_and_opaque, countof(cases)) {
    gltf_builder builder = {};
    add_unit_triangle(&builder);
    char members[2048];
    snprintf(members, sizeof members,
             "%s 'nodes': [{%s 'children': [1]}, {'mesh': 0}, {'mesh': 0}],"
             "'meshes': [{%s 'primitives': [{%s 'attributes': {'POSITION': 0}, 'material': 0}]}],"
             "'materials': [{%s}, {'alphaMode': 'BLEND'}, {}, {'doubleSided': true}]",
             get_fragment(cases[_i].root), get_fragment(cases[_i].parent),
             get_fragment(cases[_i].mesh), get_fragment(cases[_i].primitive),
             get_fragment(cases[_i].material));
    vc_level *level = load_level(write_built_gltf(&builder, "0", members), nullptr);
    ck_assert_uint_eq(level->entity_count, 1);
    ck_assert_uint_eq(level->entities->flags, cases[_i].flags);
    ck_assert_int_eq(level->entities->movable, cases[_i].movable);
    vc_level_destroy(level);
}

TEST(gltf_opaque_triangles_come_first_when_a_mesh_has_two_sided_glass) {
    gltf_builder builder = {};
    add_unit_triangle(&builder);
    add_float_accessor(&builder, "VEC3", 3, (float[]){0, 0, 5, 1, 0, 5, 0, 1, 5});
    const char *path = write_built_gltf(
        &builder, "0",
        "'nodes': [{'mesh': 0}], 'materials': [{'alphaMode': 'BLEND', 'doubleSided': true}],"
        "'meshes': [{'primitives': [{'attributes': {'POSITION': 1}, 'material': 0},"
        "{'attributes': {'POSITION': 0}}]}]");
    vc_level *level = load_level(path, nullptr);
    const vc_level_entity *entity = level->entities;
    ck_assert_uint_eq(entity->flags, VC_ENTITY_OCCLUDER);
    ck_assert(entity->triangle_count == 3 && entity->transparent_triangle_count == 2);
    const float expected[3][9] = {
        {0, 0, 0, 1, 0, 0, 0, 1, 0}, {0, 0, 5, 1, 0, 5, 0, 1, 5}, {0, 1, 5, 1, 0, 5, 0, 0, 5}};
    ck_assert_mem_eq(entity->triangles, expected, sizeof expected);
    vc_level_destroy(level);
}
