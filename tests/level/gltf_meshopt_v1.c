// glTF: version 1 of the meshopt attribute codec, and the color filter.
#include "level/formats/mesh/gltf/meshopt_v1.h"
#include "tests/level/gltf_builder.h"

// Six 4-byte elements, with one byte plane in each control mode.
// clang-format off
static const uint8_t control_stream[] = {
    0xA1, 0xE4,                                                       // Control modes 0, 1, 2, 3.
    0x01, 0x22, 0x00, 0x04, 0x01,                                     // 1 bit: 0 2 0 0 0 -1.
    0x02, 0x17, 0x5F, 0xF0, 0xBC, 0x77, 0xA9, 0x21, 0x00, 0x34, 0xB5, // 4 bits: -1 -4 -3 26 -91 0.
    2, 2, 2, 1, 1, 1,                                                 // Literals: 1 1 1 -1 -1 -1.
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,          // Padding.
    10, 100, 7, 254, 0};                                              // Baseline and channel mode.
// clang-format on

TEST(meshopt_v1_decodes_each_control_mode) {
    static const uint8_t expected[6][4] = {{10, 99, 7, 255}, {12, 95, 7, 0},   {12, 92, 7, 1},
                                           {12, 118, 7, 0},  {12, 27, 7, 255}, {11, 27, 7, 254}};
    uint8_t actual[6][4];
    ck_assert_int_eq(
        vci_meshopt_decode_v1_attributes(actual, 6, 4, control_stream, sizeof control_stream), 0);
    ck_assert_mem_eq(actual, expected, sizeof expected);
}

TEST(meshopt_v1_rejects_stream_when_size_or_channel_mode_is_wrong) {
    uint8_t actual[6][4];
    for (size_t size = 1; size <= sizeof control_stream + 1; size++) {
        if (size == sizeof control_stream) continue;
        // The tail stays valid, and the allocation lets a sanitizer see a read past the end.
        uint8_t *stream = calloc(size, 1);
        memcpy(stream, control_stream, size < 24 ? size : 24);
        stream[size - 1] = 0;
        ck_assert_int_eq(vci_meshopt_decode_v1_attributes(actual, 6, 4, stream, size), -1);
        free(stream);
    }
    static const uint8_t invalid_modes[] = {0x03, 0x10, 0x11, 0xFF};
    for (size_t i = 0; i < countof(invalid_modes); i++) {
        uint8_t stream[sizeof control_stream];
        memcpy(stream, control_stream, sizeof stream);
        stream[sizeof stream - 1] = invalid_modes[i];
        ck_assert_int_eq(vci_meshopt_decode_v1_attributes(actual, 6, 4, stream, sizeof stream), -1);
    }
}

static uint32_t encode_delta(uint32_t previous, uint32_t value, uint8_t mode) {
    if (mode > 1) return (uint32_t)((value ^ previous) * 0x1'0000'0001ULL << mode / 16 >> 32);
    const int64_t modulus = mode == 0 ? 256 : 65536;
    int64_t delta = 0;
    for (int64_t weight = 1; weight <= UINT32_MAX; weight *= modulus) {
        const int64_t difference = (value / weight - previous / weight) & (modulus - 1);
        delta +=
            weight * (difference < modulus / 2 ? 2 * difference : 2 * (modulus - difference) - 1);
    }
    return (uint32_t)delta;
}

// The positions span three blocks, and each axis has another channel mode. Deltas are literals.
TEST(gltf_positions_are_decoded_from_meshopt_v1_in_each_channel_mode) {
    constexpr size_t VERTEX_COUNT = 600;
    static const uint8_t modes[3] = {0x00, 0x01, 0x52};
    union {
        float position[3];
        uint32_t bits[3];
    } vertices[1 + VERTEX_COUNT]; // The first is the baseline.
    uint64_t seed = 1;
    for (size_t i = 0; i < 3 * countof(vertices); i++)
        vertices[i / 3].position[i % 3] = rng_between(&seed, -9, 9);
    uint8_t stream[7400] = {0xA1}, *cursor = stream + 1;
    for (size_t first = 0; first < VERTEX_COUNT; first += 256) {
        cursor = (uint8_t *)memset(cursor, 0xFF, 3) + 3;
        for (size_t byte = 0; byte < 12; byte++)
            for (size_t i = first; i < first + 256 && i < VERTEX_COUNT; i++)
                *cursor++ =
                    (uint8_t)(encode_delta(vertices[i].bits[byte / 4],
                                           vertices[i + 1].bits[byte / 4], modes[byte / 4]) >>
                              8 * (byte % 4));
    }
    memcpy(cursor + 9, vertices, 12);
    memcpy(cursor + 21, modes, 3);
    const size_t size = (size_t)(cursor + 24 - stream);

    gltf_builder builder = {};
    add_buffer_view(&builder, stream, size, "");
    vci_append_format(builder.views, sizeof builder.views,
                      ",{'buffer': 1, 'byteLength': 7200, 'extensions': {'KHR_meshopt_compression':"
                      "{'buffer': 0, 'byteLength': %zu, 'byteStride': 12, 'count': 600,"
                      "'mode': 'ATTRIBUTES'}}}",
                      size);
    add_accessor(&builder, "'bufferView': 1, 'componentType': 5126, 'count': 600, 'type': 'VEC3'");
    vc_level *level = load_level(
        write_built_gltf(&builder, "0", "'nodes': [{'mesh': 0}]," TRIANGLE_MESH), nullptr);
    ck_assert_uint_eq(level->entities->triangle_count, VERTEX_COUNT / 3);
    ck_assert_mem_eq(level->entities->triangles, vertices + 1, 12 * VERTEX_COUNT);
    vc_level_destroy(level);
}

TEST(meshopt_color_filter_converts_ycocg_at_each_component_size) {
    // With 8 bits of precision, with 4, and with no precision marker.
    uint8_t narrow[3][4] = {{100, 50, (uint8_t)-20, 0xFF}, {7, (uint8_t)-3, 2, 0x0A}, {}};
    static const uint8_t expected_narrow[3][4] = {{170, 80, 70, 255}, {34, 153, 136, 68}, {}};
    vci_meshopt_decode_color_filter(narrow, 3, 4);
    ck_assert_mem_eq(narrow, expected_narrow, sizeof narrow);

    uint16_t wide[4] = {100, (uint16_t)-50, 20, 0x81};
    static const uint16_t expected_wide[4] = {30 * 257, 120 * 257, 130 * 257, 3 * 257};
    vci_meshopt_decode_color_filter(wide, 1, 8);
    ck_assert_mem_eq(wide, expected_wide, sizeof wide);
}
