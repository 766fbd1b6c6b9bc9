// The kernel of group_pretest.h, compiled for the instruction set of the including file.

// A comparison of squared distances is certain if they differ by this factor, which is far above
// their rounding error.
constexpr float SQUARED_DISTANCE_MARGIN = 1 + 0x1p-10F;

constexpr uint32_t FLOATS_PER_GROUP = sizeof(packed_group) / sizeof(float);

// Tests the groups of the first SIMD_WIDTH `cells`.
SIMD_INLINE group_pretest_masks pretest_vector(const view_rays *rays, const packed_group *groups,
                                               const uint32_t *cells) {
    // The first and the last eight floats of packed_group, transposed.
    vf box[8], inside[8];
    for (int row = 0; row < 2; row++) {
        vf_gather4((const float *)groups + 4 * row, FLOATS_PER_GROUP, cells, box + 4 * row);
        vf_gather4((const float *)groups + 8 + 4 * row, FLOATS_PER_GROUP, cells, inside + 4 * row);
    }
    const vc_box *eye = &rays->position, *start_bounds = &rays->start_bounds;
    vi excludes_eye = {}, is_start_disjoint = {}, open_faces = __builtin_convertvector(box[7], vi);
    vf center[3], center_to_face[3];
    // For each axis: the lanes in which an open face is facing the eye.
    uint32_t visible_face_masks[3];
    vf squared_distance = {}, zero = {}, squared_max_distance = box[6] * box[6];
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        vf gap_below = box[axis] - eye->max[axis], gap_above = eye->min[axis] - box[3 + axis];
        vf gap = vf_max(vf_max(gap_below, gap_above), zero);
        squared_distance += gap * gap;
        vi facing_faces = ((gap_below > 0) & VC_FACE_MIN_X) | ((gap_above > 0) & VC_FACE_MAX_X);
        visible_face_masks[axis] = vi_sign_mask((facing_faces & open_faces) != 0);
        open_faces >>= 2;
        center[axis] = 0.5F * box[axis] + 0.5F * box[3 + axis];
        center_to_face[axis] = vf_select(gap_below > 0, box[axis], box[3 + axis]) - center[axis];
        excludes_eye |= (inside[axis] > eye->max[axis]) | (inside[3 + axis] < eye->min[axis]);
        is_start_disjoint |=
            (inside[axis] > start_bounds->max[axis]) | (inside[3 + axis] < start_bounds->min[axis]);
    }
    for (uint32_t i = 0; i < rays->extended_volume.plane_count; i++) {
        const float *plane = rays->extended_volume.planes[i];
        vf center_distance = plane[0] * center[0] + plane[1] * center[1] + plane[2] * center[2];
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++)
            visible_face_masks[axis] &= vf_less_mask(
                vf_splat(-plane[3]), center_distance + plane[axis] * center_to_face[axis]);
    }
    uint32_t has_max_distance = rays->observer->ignore_distance ? 0 : vf_less_mask(zero, box[6]);
    uint32_t has_visible_face =
        (visible_face_masks[0] | visible_face_masks[1] | visible_face_masks[2]) &
        (~has_max_distance |
         vf_less_mask(squared_distance * SQUARED_DISTANCE_MARGIN, squared_max_distance));
    return (group_pretest_masks){
        SIMD_FULL_MASK & ~vi_sign_mask(excludes_eye),
        has_max_distance & vf_less_mask(squared_max_distance * SQUARED_DISTANCE_MARGIN + FLT_MIN,
                                        squared_distance),
        vf_less_mask(zero, inside[6]), SIMD_FULL_MASK & ~vi_sign_mask(is_start_disjoint),
        has_visible_face};
}

static group_pretest_masks pretest_groups(const view_rays *rays, const packed_group *groups,
                                          const uint32_t *cells, uint32_t count) {
    group_pretest_masks masks = {};
    uint32_t padded_cells[VC_LANES];
    for (uint32_t i = 0; i < VC_LANES; i++) padded_cells[i] = cells[i < count ? i : 0];
    for (uint32_t first_lane = 0; first_lane < count; first_lane += SIMD_WIDTH) {
        group_pretest_masks vector_masks = pretest_vector(rays, groups, padded_cells + first_lane);
        masks.contains_eye |= vector_masks.contains_eye << first_lane;
        masks.too_far |= vector_masks.too_far << first_lane;
        masks.has_doors |= vector_masks.has_doors << first_lane;
        masks.overlaps_start |= vector_masks.overlaps_start << first_lane;
        masks.has_visible_face |= vector_masks.has_visible_face << first_lane;
    }
    return masks;
}

const group_pretest_kernels SIMD_NAME(vci_group_pretest_kernels) = {pretest_groups};
