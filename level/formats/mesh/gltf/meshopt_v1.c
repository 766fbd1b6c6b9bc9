// Decodes version 1 of the meshopt attribute codec and the color filter, as appendices A and B of
// the KHR_meshopt_compression specification define them.
//
// A stream is a header byte, blocks of elements, and a tail. A block stores one byte plane for each
// byte of the element: that byte's deltas, in groups of 16. A channel is 4 adjacent byte planes.
// The tail has the element that the first deltas apply to, and each channel's mode.
#include "level/formats/mesh/gltf/meshopt_v1.h"

#include <math.h>
#include <string.h>

constexpr size_t GROUP_SIZE = 16;
constexpr size_t CHANNEL_SIZE = 4;
constexpr size_t MAX_BLOCK_BYTES = 8192;
constexpr size_t MAX_BLOCK_ELEMENTS = 256;
constexpr size_t MIN_TAIL_SIZE = 24;

// How a byte plane is stored.
typedef enum control_mode : uint8_t {
    CONTROL_NARROW_GROUPS, // Each group has 0, 1, 2 or 4 bits per delta.
    CONTROL_WIDE_GROUPS,   // Each group has 1, 2, 4 or 8 bits per delta.
    CONTROL_ZEROS,
    CONTROL_LITERALS,
} control_mode;

// The low 4 bits of a channel's mode byte. The high 4 bits are the rotation of CHANNEL_XOR_32.
typedef enum channel_mode : uint8_t {
    CHANNEL_DELTA_8,
    CHANNEL_DELTA_16,
    CHANNEL_XOR_32,
} channel_mode;

typedef struct byte_reader {
    const uint8_t *cursor;
    size_t remaining_size;
} byte_reader;

// Returns nullptr if fewer than `size` bytes remain.
static const uint8_t *read_bytes(byte_reader *reader, size_t size) {
    if (size > reader->remaining_size) return nullptr;
    const uint8_t *bytes = reader->cursor;
    *reader = (byte_reader){bytes + size, reader->remaining_size - size};
    return bytes;
}

static unsigned get_two_bit_field(const uint8_t *bytes, size_t index) {
    return bytes[index / 4] >> (2 * (index % 4)) & 3;
}

static uint32_t load_unsigned(const uint8_t *bytes, size_t size) {
    uint32_t value = 0;
    for (size_t i = 0; i < size; i++) value |= (uint32_t)bytes[i] << (8 * i);
    return value;
}

static void store_unsigned(uint8_t *bytes, size_t size, uint32_t value) {
    for (size_t i = 0; i < size; i++) bytes[i] = (uint8_t)(value >> (8 * i));
}

// With 1, 2 or 4 bits per delta, a value of all ones means that a whole byte follows the group.
static bool read_group(byte_reader *reader, unsigned bit_count, uint8_t deltas[GROUP_SIZE]) {
    if (bit_count == 0) {
        memset(deltas, 0, GROUP_SIZE);
        return true;
    }
    const uint8_t *packed = read_bytes(reader, GROUP_SIZE * bit_count / 8);
    if (!packed) return false;
    const unsigned sentinel = (1U << bit_count) - 1;
    for (unsigned i = 0; i < GROUP_SIZE; i++) {
        // Only 1-bit deltas start at the least significant bit.
        const unsigned offset = i * bit_count % 8;
        const unsigned shift = bit_count == 1 ? offset : 8 - bit_count - offset;
        deltas[i] = (uint8_t)(packed[i * bit_count / 8] >> shift & sentinel);
        if (bit_count == 8 || deltas[i] != sentinel) continue;
        const uint8_t *literal = read_bytes(reader, 1);
        if (!literal) return false;
        deltas[i] = *literal;
    }
    return true;
}

static bool read_byte_plane(byte_reader *reader, control_mode control, size_t element_count,
                            uint8_t deltas[MAX_BLOCK_ELEMENTS]) {
    if (control == CONTROL_ZEROS) {
        memset(deltas, 0, element_count);
        return true;
    }
    if (control == CONTROL_LITERALS) {
        const uint8_t *literals = read_bytes(reader, element_count);
        if (literals) memcpy(deltas, literals, element_count);
        return literals != nullptr;
    }
    static const uint8_t bit_counts[2][4] = {[CONTROL_NARROW_GROUPS] = {0, 1, 2, 4},
                                             [CONTROL_WIDE_GROUPS] = {1, 2, 4, 8}};
    const size_t group_count = (element_count + GROUP_SIZE - 1) / GROUP_SIZE;
    const uint8_t *header = read_bytes(reader, (group_count + 3) / 4);
    if (!header) return false;
    for (size_t i = 0; i < group_count; i++)
        if (!read_group(reader, bit_counts[control][get_two_bit_field(header, i)],
                        deltas + i * GROUP_SIZE))
            return false;
    return true;
}

// Returns the channel's value after `previous`. `mode_byte` has been validated.
static uint32_t apply_delta(uint32_t previous, uint32_t delta, uint8_t mode_byte) {
    if (mode_byte % 16 == CHANNEL_XOR_32) {
        const unsigned rotation = mode_byte / 16U; // The encoder rotated left.
        return previous ^ (delta >> rotation | delta << (32 - rotation) % 32);
    }
    const unsigned bit_count = mode_byte == CHANNEL_DELTA_8 ? 8 : 16;
    const uint32_t mask = (1U << bit_count) - 1;
    uint32_t value = 0;
    for (unsigned shift = 0; shift < 32; shift += bit_count) {
        const uint32_t zigzag = delta >> shift & mask;
        const uint32_t difference = zigzag & 1 ? ~(zigzag >> 1) : zigzag >> 1;
        value |= (((previous >> shift) + difference) & mask) << shift;
    }
    return value;
}

// `previous` is the element before the block's first.
static bool decode_block(byte_reader *reader, const uint8_t *channel_modes, const uint8_t *previous,
                         size_t element_count, size_t stride, uint8_t *output) {
    const uint8_t *controls = read_bytes(reader, stride / CHANNEL_SIZE);
    if (!controls) return false;
    for (size_t offset = 0; offset < stride; offset += CHANNEL_SIZE) {
        uint8_t planes[CHANNEL_SIZE][MAX_BLOCK_ELEMENTS];
        for (size_t k = 0; k < CHANNEL_SIZE; k++)
            if (!read_byte_plane(reader, (control_mode)get_two_bit_field(controls, offset + k),
                                 element_count, planes[k]))
                return false;
        uint32_t value = load_unsigned(previous + offset, CHANNEL_SIZE);
        for (size_t i = 0; i < element_count; i++) {
            uint32_t delta = 0;
            for (size_t k = 0; k < CHANNEL_SIZE; k++) delta |= (uint32_t)planes[k][i] << (8 * k);
            value = apply_delta(value, delta, channel_modes[offset / CHANNEL_SIZE]);
            store_unsigned(output + i * stride + offset, CHANNEL_SIZE, value);
        }
    }
    return true;
}

int vci_meshopt_decode_v1_attributes(void *output, size_t count, size_t stride,
                                     const uint8_t *input, size_t size) {
    const size_t channel_count = stride / CHANNEL_SIZE, tail_size = stride + channel_count;
    const size_t padded_tail_size = tail_size < MIN_TAIL_SIZE ? MIN_TAIL_SIZE : tail_size;
    if (size < 1 + padded_tail_size || input[0] != MESHOPT_V1_HEADER) return -1;
    const uint8_t *previous = input + size - tail_size, *channel_modes = previous + stride;
    for (size_t i = 0; i < channel_count; i++)
        if (channel_modes[i] > CHANNEL_DELTA_16 && channel_modes[i] % 16 != CHANNEL_XOR_32)
            return -1;

    size_t block_capacity = MAX_BLOCK_BYTES / stride / GROUP_SIZE * GROUP_SIZE;
    if (block_capacity > MAX_BLOCK_ELEMENTS) block_capacity = MAX_BLOCK_ELEMENTS;
    byte_reader reader = {input + 1, size - 1 - padded_tail_size};
    for (size_t first = 0; first < count; first += block_capacity) {
        const size_t element_count =
            count - first < block_capacity ? count - first : block_capacity;
        uint8_t *block = (uint8_t *)output + first * stride;
        if (!decode_block(&reader, channel_modes, previous, element_count, stride, block))
            return -1;
        previous = block + (element_count - 1) * stride;
    }
    return reader.remaining_size == 0 ? 0 : -1;
}

void vci_meshopt_decode_color_filter(void *data, size_t count, size_t stride) {
    const size_t component_size = stride / 4;
    const int32_t max_output = component_size == 1 ? UINT8_MAX : UINT16_MAX;
    for (uint8_t *color = data; count > 0; count--, color += stride) {
        int32_t stored[4];
        for (size_t k = 0; k < 4; k++)
            stored[k] = (int32_t)load_unsigned(color + k * component_size, component_size);
        for (size_t k = 1; k <= 2; k++) // Co and Cg are signed.
            if (stored[k] > max_output / 2) stored[k] -= max_output + 1;
        // The highest set bit of the stored alpha marks the precision of all four components.
        const int32_t max_input = (int32_t)(UINT32_MAX >> __builtin_clz((uint32_t)stored[3] | 1));
        const int32_t y = stored[0], co = stored[1], cg = stored[2];
        const int32_t alpha = stored[3] & (max_input >> 1);
        const int32_t rgba[4] = {y + co - cg, y + cg, y - co - cg, 2 * alpha + alpha % 2};
        const float scale = (float)max_output / (float)max_input;
        for (size_t k = 0; k < 4; k++) {
            const float value = fminf(fmaxf((float)rgba[k] * scale, 0), (float)max_output);
            store_unsigned(color + k * component_size, component_size, (uint32_t)roundf(value));
        }
    }
}
