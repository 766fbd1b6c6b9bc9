// The flat loop. The planes stay in registers, each loads only the three coordinates that it needs,
// and one sign test covers all six. Only this file is compiled with fused multiply-adds.
static uint32_t cull_boxes(const vc_volume *volume, const vc_block *blocks, uint32_t count,
                           uint32_t *out) {
    constexpr int PLANE_COUNT = 6;
    vf planes[PLANE_COUNT][4];
    size_t rows[PLANE_COUNT][3];
    for (int p = 0; p < PLANE_COUNT; p++) {
        for (int k = 0; k < 4; k++) planes[p][k] = vf_splat(volume->planes[p][k]);
        for (size_t k = 0; k < 3; k++)
            rows[p][k] = VC_LANES * (k + (volume->planes[p][k] < 0 ? 0 : 3));
    }
    uint32_t *end = out;
    vi ids = vi_lane_indices();
    for (const vc_block *block = blocks; block < blocks + (count + VC_LANES - 1) / VC_LANES;
         block++)
#pragma GCC unroll 4
        for (int first_lane = 0; first_lane < VC_LANES;
             first_lane += SIMD_WIDTH, ids += SIMD_WIDTH) {
            vi signs = {};
#pragma GCC unroll 6
            for (int p = 0; p < PLANE_COUNT; p++) {
                vf distance = planes[p][3];
#pragma GCC unroll 3
                for (int k = 0; k < 3; k++)
                    distance +=
                        planes[p][k] * vf_load((const float *)block + rows[p][k] + first_lane);
                signs |= (vi)distance;
            }
            end += vi_compress(end, ids, ~vi_sign_mask(signs) & SIMD_FULL_MASK);
        }
    return (uint32_t)(end - out);
}

const bench_flat SIMD_NAME(bench_flat) = {cull_boxes};
