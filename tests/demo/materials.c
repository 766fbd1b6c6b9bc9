// Tests of how the demo draws materials, checked by reading screenshots.
#include "tests/tools/shell.h"

#include <stb_image.h>
#include <stb_image_write.h>

constexpr int IMAGE_SIZE = 64;
enum { RED = 1, GREEN = 2, BLUE = 4, ANY = -1 };

// The quadrants of a square that fills the middle of the screen, in reading order. Each value has
// the bit of every color channel that is bright there.
static void expect_quadrants(const char *level_name, const int expected[4]) {
    const shell_result run = run_shell("viscell-demo %s --cells octree --size %dx%d --keys hm "
                                       "--camera 0,0,2:0,0,0 --screenshot quadrants.png",
                                       level_name, IMAGE_SIZE, IMAGE_SIZE);
    EXPECT_EXIT(run, 0);
    int width, height;
    uint8_t *pixels = stbi_load(test_get_temp_path("quadrants.png"), &width, &height, nullptr, 3);
    EXPECT(pixels && width == IMAGE_SIZE && height == IMAGE_SIZE, "no screenshot of that size");
    for (int i = 0; i < 4; i++) {
        const int x = (i % 2 ? 45 : 18), y = (i / 2 ? 45 : 18);
        const uint8_t *pixel = pixels + 3 * (y * width + x);
        const int channels =
            (pixel[0] > 50) * RED + (pixel[1] > 50) * GREEN + (pixel[2] > 50) * BLUE;
        EXPECT(expected[i] == ANY || channels == expected[i],
               "quadrant %d is %d,%d,%d; expected the channel mask %d", i, pixel[0], pixel[1],
               pixel[2], expected[i]);
    }
    stbi_image_free(pixels);
}

// Node 0 is a blue backdrop. Node 1 is a square before it, with `node_keys`; its upper left
// triangle has material 1 and its lower right triangle material 2, which are `materials`. The
// texture is red at the upper left, transparent green at the lower right, and green elsewhere.
static void write_gltf(const char *node_keys, const char *materials) {
    static const struct {
        float positions[4][3], uvs[4][2];
        uint16_t indices[6];
    } buffer = {{{-1, 1, 0}, {1, 1, 0}, {-1, -1, 0}, {1, -1, 0}},
                {{0, 0}, {1, 0}, {0, 1}, {1, 1}},
                {0, 2, 1, 1, 2, 3}};
    test_write_temp_file("square.bin", &buffer, sizeof buffer);
    uint8_t texels[16][16][4];
    for (int y = 0; y < 16; y++)
        for (int x = 0; x < 16; x++) {
            const bool is_red = x < 8 && y < 8, is_transparent = x >= 8 && y >= 8;
            memcpy(texels[y][x],
                   (uint8_t[]){is_red ? 255 : 0, is_red ? 0 : 255, 0, is_transparent ? 0 : 255}, 4);
        }
    ck_assert(stbi_write_png(test_get_temp_path("texture.png"), 16, 16, 4, texels, 0));
    char text[4096];
    snprintf(
        text, sizeof text,
        "{'asset': {'version': '2.0'}, 'scene': 0, 'scenes': [{'nodes': [0, 1]}],"
        "'nodes': [{'mesh': 0, 'translation': [0, 0, -1], 'scale': [3, 3, 3]}, {'mesh': 1 %s}],"
        "'meshes': [{'primitives': [{'attributes': {'POSITION': 0}, 'indices': 2, 'material': 0}]},"
        "{'primitives': ["
        "{'attributes': {'POSITION': 0, 'TEXCOORD_0': 1}, 'indices': 3, 'material': 1},"
        "{'attributes': {'POSITION': 0, 'TEXCOORD_0': 1}, 'indices': 4, 'material': 2}]}],"
        "'materials': [{'pbrMetallicRoughness': {'baseColorFactor': [0, 0, 1, 1]}}, %s],"
        "'textures': [{'source': 0}], 'images': [{'uri': 'texture.png'}],"
        "'buffers': [{'uri': 'square.bin', 'byteLength': 92}],"
        "'bufferViews': [{'buffer': 0, 'byteLength': 48},"
        "{'buffer': 0, 'byteOffset': 48, 'byteLength': 32},"
        "{'buffer': 0, 'byteOffset': 80, 'byteLength': 12}],"
        "'accessors': [{'bufferView': 0, 'componentType': 5126, 'count': 4, 'type': 'VEC3',"
        "'min': [-1, -1, 0], 'max': [1, 1, 0]},"
        "{'bufferView': 1, 'componentType': 5126, 'count': 4, 'type': 'VEC2'},"
        "{'bufferView': 2, 'componentType': 5123, 'count': 6, 'type': 'SCALAR'},"
        "{'bufferView': 2, 'componentType': 5123, 'count': 3, 'type': 'SCALAR'},"
        "{'bufferView': 2, 'byteOffset': 6, 'componentType': 5123, 'count': 3, 'type': 'SCALAR'}]}",
        node_keys, materials);
    write_json("square.gltf", text);
}

#define TEXTURED(keys) "{'pbrMetallicRoughness': {'baseColorTexture': {'index': 0}}" keys "}"
#define COLORED(color, keys) "{'pbrMetallicRoughness': {'baseColorFactor': [" color "]}" keys "}"
#define TWICE(material) material "," material
#define HALF_TURN ", 'rotation': [0, 1, 0, 0]"

// A case with two different materials ignores the quadrants that the diagonal crosses.
static const struct {
    const char *node_keys, *materials;
    int expected[4];
} gltf_cases[] = {
    {"", TWICE(TEXTURED("")), {RED, GREEN, GREEN, GREEN}},
    {"", TWICE(TEXTURED(", 'alphaMode': 'MASK'")), {RED, GREEN, GREEN, BLUE}},
    {"", TWICE(TEXTURED(", 'alphaMode': 'MASK', 'alphaCutoff': 0")), {RED, GREEN, GREEN, GREEN}},
    {"", TWICE(TEXTURED(", 'alphaMode': 'BLEND'")), {RED, GREEN, GREEN, BLUE}},
    {"",
     COLORED("0, 1, 0, 1", "") "," COLORED("1, 0, 0, 0.5", ", 'alphaMode': 'BLEND'"),
     {GREEN, ANY, ANY, RED | BLUE}},
    {", 'scale': [-1, 1, 1]", TWICE(TEXTURED("")), {GREEN, RED, GREEN, GREEN}},
    {HALF_TURN, TWICE(TEXTURED("")), {BLUE, BLUE, BLUE, BLUE}},
    {HALF_TURN, TEXTURED(", 'doubleSided': true") "," TEXTURED(""), {ANY, RED, BLUE, ANY}},
};

TEST_EACH(gltf_material_is_drawn, countof(gltf_cases)) {
    write_gltf(gltf_cases[_i].node_keys, gltf_cases[_i].materials);
    expect_quadrants("square.gltf", gltf_cases[_i].expected);
}

TEST(gltf_material_is_drawn_after_a_bake) {
    write_gltf("", TWICE(TEXTURED("")));
    const shell_result run =
        run_shell("for chain in octree bsp; do viscell-demo square.gltf --cells $chain "
                  "--size 64x64 --keys hm --screenshot $chain.png || exit; done; "
                  "cmp octree.png bsp.png");
    EXPECT_EXIT(run, 0);
}

// A backdrop, and before it one object whose left half is opaque and right half is not.
TEST(obj_transparent_triangles_are_blended) {
    static const char model[] = "mtllib pane.mtl\no backdrop\nusemtl blue\n"
                                "v -3 -3 -1\nv 3 -3 -1\nv 3 3 -1\nv -3 3 -1\nf 1 2 3 4\no pane\n"
                                "v -1 -1 0\nv 0 -1 0\nv 1 -1 0\nv -1 1 0\nv 0 1 0\nv 1 1 0\n"
                                "usemtl red\nf 5 6 9 8\nusemtl glass\nf 6 7 10 9\n";
    static const char materials[] =
        "newmtl blue\nKd 0 0 1\nnewmtl red\nKd 1 0 0\nnewmtl glass\nKd 1 0 0\nd 0.3\n";
    test_write_temp_file("pane.obj", model, strlen(model));
    test_write_temp_file("pane.mtl", materials, strlen(materials));
    expect_quadrants("pane.obj", (int[]){RED, RED | BLUE, RED, RED | BLUE});
}

TEST_EACH(screenshot_is_refused_when_it_is_an_input, 3) {
    static const char *const inputs[] = {"square.gltf", "square.bin", "texture.png"};
    write_gltf("", TWICE(TEXTURED("")));
    const shell_result run = run_shell("viscell-demo square.gltf --screenshot %s", inputs[_i]);
    EXPECT_EXIT(run, 2);
    EXPECT_CONTAINS(run.error_output, "it is the input file");
}
