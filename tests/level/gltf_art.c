// glTF: materials, vertex colours and textures in vc_level.art.
#include "tests/level/gltf_builder.h"

static void count_warnings(void *count, vc_log_level level, const char *) {
    *(int *)count += level == VC_LOG_WARNING;
}

static vc_level *load_with_art(const char *path, int expected_warning_count) {
    int warning_count = 0;
    vc_level *level = nullptr;
    vc_level_desc desc = {path, .art = true, .logger = {count_warnings, &warning_count}};
    ck_assert_int_eq(vc_level_load(&desc, &level, nullptr), VC_OK);
    ck_assert_int_eq(warning_count, expected_warning_count);
    return level;
}

// A two-sided pane of glass and a textured wall in one mesh, which two nodes use.
static const char *write_window_scene(const char *image) {
    gltf_builder builder = {};
    add_unit_triangle(&builder);
    add_float_accessor(&builder, "VEC2", 3, (float[]){0, 0, 1, 0, 0, 1});
    add_float_accessor(&builder, "VEC3", 3, (float[]){1, 1, 1, 0, 1, 1, 1, 1, 0});
    add_buffer_view(&builder, "pixels", 6, "");
    char members[2048];
    snprintf(
        members, sizeof members,
        "'nodes': [{'mesh': 0}, {'mesh': 0}], 'images': [{%s}],"
        "'samplers': [{'wrapT': 33071}], 'textures': [{'source': 0, 'sampler': 0}],"
        "'materials': [{'name': 'glass', 'doubleSided': true,"
        "'extensions': {'KHR_materials_transmission': {'transmissionFactor': 1}}},"
        "{'name': 'wall', 'pbrMetallicRoughness': {'baseColorFactor': [1, 0.5, 1, 1],"
        "'baseColorTexture': {'index': 0, 'texCoord': 1, 'extensions':"
        "{'KHR_texture_transform': {'offset': [3, 0], 'scale': [2, 4], 'rotation': 1.5707963}}}}},"
        "{'alphaMode': 'MASK', 'alphaCutoff': 0.25}],"
        "'meshes': [{'primitives': [{'attributes': {'POSITION': 0}, 'material': 0},"
        "{'attributes': {'POSITION': 0, 'TEXCOORD_1': 1, 'COLOR_0': 2}, 'material': 1}]}]",
        image);
    return write_built_gltf(&builder, "0, 1", members);
}

TEST(gltf_art_follows_the_order_of_the_entity_triangles) {
    vc_level *level = load_with_art(write_window_scene("'bufferView': 3"), 0);
    const vc_art *art = level->art;
    ck_assert(art->has_base_colors && art->surface_count == 2);
    ck_assert_ptr_eq(art->surfaces[0].vertices, art->surfaces[1].vertices);
    const uint32_t *materials = art->triangle_materials[1];
    const vc_material *wall = &art->materials[materials[0]], *glass = &art->materials[materials[1]];
    ck_assert_str_eq(wall->name, "wall");
    ck_assert(wall->blend == VC_BLEND_OPAQUE && glass->blend == VC_BLEND_ALPHA && glass->two_sided);
    ck_assert_int_eq(art->materials[materials[2]].blend, VC_BLEND_INVISIBLE);
    ck_assert(art->material_sampling[1].wrap[0] == VC_WRAP_REPEAT &&
              art->material_sampling[1].wrap[1] == VC_WRAP_CLAMP_TO_EDGE);
    ck_assert(art->materials[2].alpha_test && art->material_sampling[2].alpha_cutoff == 0.25F);

    const vc_art_vertex *vertices = art->surfaces->vertices;
    const float expected_uvs[3][2] = {{3, 0}, {3, -2}, {7, 0}};
    const uint8_t expected_colors[4][4] = {
        {255, 188, 255, 255}, {0, 188, 255, 255}, {255, 188, 0, 255}, {255, 255, 255, 64}};
    for (int i = 0; i < 4; i++) ck_assert_mem_eq(vertices[i].color, expected_colors[i], 4);
    for (int i = 0; i < 6; i++)
        ck_assert_float_eq_tol(vertices[i / 2].uv[i % 2], expected_uvs[i / 2][i % 2], 1e-5F);
    vc_level_destroy(level);
}

TEST_EACH(gltf_image_is_read_from_a_view_a_file_or_a_data_uri, 3) {
    static const char *const images[] = {"'bufferView': 3", "'uri': 'red%20brick.png'",
                                         "'uri': 'data:image/png;base64,cGl4ZWxz'"};
    write_text("red brick.png", "pixels");
    const char *path = write_window_scene(images[_i]);
    vc_level *level = load_with_art(path, 0);
    const vc_material *wall = &level->art->materials[1];
    ck_assert(wall->image && wall->image_size == 6);
    ck_assert_mem_eq(wall->image_bytes, "pixels", 6);
    vc_level_destroy(level);
    inject_load_allocation_failures((vc_level_desc){path, .art = true});
}

TEST(gltf_missing_image_is_a_warning_and_only_with_art) {
    const char *path = write_window_scene("'uri': 'absent.png'");
    vc_level *level = load_with_art(path, 1);
    ck_assert(!level->art->materials[1].image && !level->art->materials[1].image_bytes);
    vc_level_destroy(level);
    level = load_level(path, nullptr);
    ck_assert_ptr_null(level->art);
    vc_level_destroy(level);
}
