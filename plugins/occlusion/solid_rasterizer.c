#include "plugins/occlusion/solid_rasterizer.h"

#include "plugins/occlusion/tuning.h"

// The packets that the core culls in one call.
constexpr uint32_t CULL_BATCH_SIZE = 256;
constexpr uint32_t SORT_BUCKET_COUNT = 64;
// The first packets are seldom hidden, so they are not tested.
constexpr uint32_t UNTESTED_PACKET_COUNT = 48;

// The polygons that wait to be tested and drawn together.
typedef struct polygon_queue {
    alignas(64) vc_block boxes;
    uint32_t indices[VC_LANES], count;
} polygon_queue;

// Writes the indices of the packets from `first` that the volume keeps, and returns how many.
static uint32_t cull_packets(const solid_rasterizer *rasterizer, const vc_volume *volume,
                             uint32_t first, uint32_t out[CULL_BATCH_SIZE + VC_LANES]) {
    const polygon_mesh *mesh = rasterizer->mesh;
    uint32_t indices[CULL_BATCH_SIZE], block_count = 0;
    uint16_t lanes[CULL_BATCH_SIZE / VC_LANES];
    for (uint32_t index = first; index < mesh->packet_count && index < first + CULL_BATCH_SIZE;
         index += VC_LANES) {
        const uint32_t remaining = mesh->packet_count - index;
        for (uint32_t i = 0; i < VC_LANES; i++) indices[VC_LANES * block_count + i] = index + i;
        lanes[block_count++] =
            (uint16_t)(remaining < VC_LANES ? (1U << remaining) - 1 : UINT16_MAX);
    }
    return rasterizer->host->cull_blocks(rasterizer->host, volume, mesh->blocks + first / VC_LANES,
                                         indices, lanes, block_count, out);
}

static uint32_t collect_candidates(const solid_rasterizer *rasterizer, const vc_volume *volume,
                                   uint32_t pvs_cluster, float min_area, packet_candidate *out) {
    const polygon_mesh *mesh = rasterizer->mesh;
    const uint16_t *visible_lanes =
        mesh->lanes_by_cluster != nullptr
            ? mesh->lanes_by_cluster + (size_t)pvs_cluster * mesh->packet_count
            : nullptr;
    const float *eye = rasterizer->view->eye_high;
    uint32_t count = 0;
    for (uint32_t first = 0; first < mesh->packet_count; first += CULL_BATCH_SIZE) {
        uint32_t indices[CULL_BATCH_SIZE + VC_LANES];
        const uint32_t index_count = cull_packets(rasterizer, volume, first, indices);
        for (const uint32_t *index = indices; index < indices + index_count; index++) {
            const packet_summary *summary = &mesh->summaries[*index];
            const uint32_t lanes =
                summary->lanes & (visible_lanes ? visible_lanes[*index] : UINT16_MAX);
            if (lanes == 0) continue;
            float squared_distance = summary->area / 16; // Nothing is larger than the view.
            for (int k = 0; k < 3; k++) {
                const float gap = max_float(
                    max_float(summary->bounds.min[k] - eye[k], eye[k] - summary->bounds.max[k]), 0);
                squared_distance += gap * gap;
            }
            out[count] = (packet_candidate){summary->area / squared_distance, *index, lanes};
            count += out[count].area >= min_area;
        }
    }
    return count;
}

static uint32_t get_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

// A counting sort on the bits of the areas, which go as their logarithms. The largest come first.
static void sort_candidates(const packet_candidate *from, uint32_t count, packet_candidate *to) {
    uint32_t min = UINT32_MAX, max = 0, starts[SORT_BUCKET_COUNT + 1] = {};
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t bits = get_float_bits(from[i].area);
        min = bits < min ? bits : min;
        max = bits > max ? bits : max;
    }
    const uint64_t scale = ((uint64_t)SORT_BUCKET_COUNT << 32) / ((uint64_t)(max - min) + 1);
    for (uint32_t i = 0; i < count; i++)
        starts[((max - get_float_bits(from[i].area)) * scale >> 32) + 1]++;
    for (uint32_t i = 1; i < SORT_BUCKET_COUNT; i++) starts[i] += starts[i - 1];
    for (uint32_t i = 0; i < count; i++)
        to[starts[(max - get_float_bits(from[i].area)) * scale >> 32]++] = from[i];
}

static bool has_budget(const solid_rasterizer *rasterizer) {
    return rasterizer->drawn_count < rasterizer->drawn_capacity;
}

// Each step is taken for all before the next, so that the processor overlaps them.
static void flush_polygons(solid_rasterizer *rasterizer, polygon_queue *queue) {
    const polygon_mesh *mesh = rasterizer->mesh;
    screen_rects rects;
    screen_polygon projected[VC_LANES];
    uint32_t lanes = rasterizer->kernels->test_rects(rasterizer->view, &queue->boxes,
                                                     (1U << queue->count) - 1, &rects);
    uint32_t drawn_lanes = 0;
    queue->count = 0;
    for (; lanes && has_budget(rasterizer); lanes &= lanes - 1) {
        const uint32_t lane = (uint32_t)__builtin_ctz(lanes), index = queue->indices[lane];
        if (!vci_project_occluder(rasterizer->view, mesh, &mesh->polygons.items[index],
                                  &projected[lane]))
            continue;
        drawn_lanes |= 1U << lane;
        rasterizer->drawn[rasterizer->drawn_count++] = index;
    }
    rasterizer->kernels->fill_polygons(rasterizer->view, projected, &rects, drawn_lanes);
}

static void queue_packet(solid_rasterizer *rasterizer, polygon_queue *queue,
                         packet_candidate *candidate, float min_area) {
    const polygon_packet *packet = &rasterizer->mesh->packets[candidate->index];
    uint32_t lanes =
        rasterizer->kernels->select_polygons(rasterizer->view->eye_high, packet, &candidate->lanes,
                                             min_area, BACK_FACE_AREA_FACTOR * min_area);
    for (candidate->lanes &= ~lanes; lanes; lanes &= lanes - 1) {
        const uint32_t lane = (uint32_t)__builtin_ctz(lanes);
        const vc_box box = block_get_aabb(&packet->boxes, lane);
        block_set_aabb(&queue->boxes, queue->count, &box);
        queue->indices[queue->count++] = VC_LANES * candidate->index + lane;
        if (queue->count == VC_LANES) flush_polygons(rasterizer, queue);
    }
}

// Empties the hidden ones among up to sixteen candidates.
static void drop_hidden_packets(const solid_rasterizer *rasterizer, packet_candidate *candidates,
                                uint32_t count) {
    alignas(64) vc_block boxes;
    screen_rects rects;
    for (uint32_t i = 0; i < VC_LANES; i++)
        block_set_aabb(&boxes, i,
                       &rasterizer->mesh->summaries[candidates[i < count ? i : 0].index].bounds);
    uint32_t lanes = 0;
    for (uint32_t i = 0; i < count; i++) lanes |= (uint32_t)(candidates[i].lanes != 0) << i;
    lanes = rasterizer->kernels->test_rects(rasterizer->view, &boxes, lanes, &rects);
    for (uint32_t i = 0; i < count; i++) candidates[i].lanes *= lanes >> i & 1;
}

// Draws the polygons of at least `pass_area`. `min_area` rises with the number drawn.
static void draw_pass(solid_rasterizer *rasterizer, uint32_t count, float pass_area,
                      float min_area) {
    packet_candidate *candidates = rasterizer->candidates;
    polygon_queue queue = {};
    for (uint32_t i = 0; i < count && has_budget(rasterizer) && candidates[i].area >= pass_area;
         i++) {
        if (i >= UNTESTED_PACKET_COUNT && i % VC_LANES == 0)
            drop_hidden_packets(rasterizer, candidates + i,
                                count - i < VC_LANES ? count - i : VC_LANES);
        if (candidates[i].lanes == 0) continue;
        const float ratio = (float)rasterizer->drawn_count / rasterizer->count_threshold;
        queue_packet(rasterizer, &queue, &candidates[i],
                     max_float(pass_area, min_area * max_float(ratio * ratio, 1)));
    }
    flush_polygons(rasterizer, &queue);
}

void vci_draw_solid(solid_rasterizer *rasterizer, const vc_volume *volume, uint32_t pvs_cluster) {
    const screen *view = rasterizer->view;
    const float pixel_area = get_pixel_area(view), min_area = MIN_POLYGON_PIXELS * pixel_area;
    packet_candidate *unsorted = rasterizer->candidates + rasterizer->mesh->packet_count;
    const uint32_t count = collect_candidates(rasterizer, volume, pvs_cluster, min_area, unsorted);
    sort_candidates(unsorted, count, rasterizer->candidates);
    // After the large polygons, most of the others prove hidden.
    draw_pass(rasterizer, count,
              rasterizer->large_fraction * pixel_area * (float)(view->width * view->height),
              min_area);
    draw_pass(rasterizer, count, 0, min_area);
}
