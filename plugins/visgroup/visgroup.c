// The `visgroup` plugin: each group is a box that decides the visibility of all of its entities.
//
// Each group is a Cell directly under the root, even if it lies in another, because only an
// entity's own group applies to it. The core then culls the entities of the visible Cells.
#include "common/base/bitset.h"
#include "common/base/message.h"
#include "common/rooms/changed_indices.h"
#include "common/rooms/containment_index.h"
#include "plugins/visgroup/group_pretest.h"

// A transform widens an entity's box, so one that stands on a group's floor protrudes by up to this
// multiple of the rounding error.
constexpr double CONTAINMENT_MARGIN_FACTOR = 4;
constexpr uint32_t ALL_FACES = 2 * VC_FACE_MAX_Z - 1;

typedef struct visgroup_scheme {
    containment_index index; // It must be the first member.
    const group_pretest_kernels *kernels;
    const vc_groups *data;
    DYNAMIC_ARRAY(packed_group) groups; // By Cell id.
    DYNAMIC_ARRAY(uint32_array) doors;  // The door indices, by Cell id.
} visgroup_scheme;

static const vc_group *get_group(const visgroup_scheme *scheme, uint32_t cell) {
    return &scheme->data->groups[cell - 1];
}

static bool update_group(visgroup_scheme *scheme, uint32_t cell, const vc_change *change) {
    const vc_box empty_box = aabb_make_empty();
    const vc_host *host = scheme->index.host;
    // It was added and removed between two commits.
    if (cell >= scheme->groups.count) return true;
    if (cell >= scheme->index.cell_count)
        return vci_containment_set_cell(&scheme->index, cell, &empty_box, &empty_box, change);
    const vc_group *group = get_group(scheme, cell);
    const vc_box *box = &group->box, *inside = group->has_inside ? &group->inside : box;
    scheme->groups.items[cell] =
        (packed_group){vci_aabb_add_margin(box, vci_aabb_get_rounding_error(box)), group->distance,
                       (float)(~group->walls & ALL_FACES),
                       vci_aabb_add_margin(inside, vci_aabb_get_rounding_error(inside)),
                       .door_count = (float)group->door_count};
    uint32_array *doors = &scheme->doors.items[cell];
    if (!ARRAY_RESERVE(&scheme->index.allocator, *doors, group->door_count)) return false;
    for (doors->count = 0; doors->count < group->door_count; doors->count++)
        doors->items[doors->count] = host->door(host, group->doors[doors->count]);
    const vc_box expanded_box =
        vci_aabb_add_margin(box, CONTAINMENT_MARGIN_FACTOR * vci_aabb_get_rounding_error(box));
    return vci_containment_set_cell(&scheme->index, cell, box, &expanded_box, change);
}

static bool update_data(void *self, const vc_change *change) {
    visgroup_scheme *scheme = self;
    scheme->data = scheme->index.host->data(scheme->index.host, VC_DATA_GROUPS);
    uint32_t count = scheme->data ? scheme->data->group_count : 0;
    vc_edits changed_indices = GET_CHANGED_INDICES(change, groups, count);
    bool succeeded = vci_containment_resize(&scheme->index, count) &&
                     ARRAY_EXTEND(&scheme->index.allocator, scheme->groups, count + 1) &&
                     ARRAY_EXTEND(&scheme->index.allocator, scheme->doors, count + 1);
    for (uint32_t i = 0; succeeded && i < changed_indices.count; i++)
        succeeded = update_group(scheme, get_changed_index(changed_indices, i) + 1, change);
    return succeeded;
}

static vc_status create_scheme(const vc_host *host, const vc_setting *, void **self) {
    visgroup_scheme *scheme = *self = host->resize(host, nullptr, sizeof *scheme);
    if (scheme)
        *scheme = (visgroup_scheme){make_containment_index(host),
                                    .kernels = SIMD_SELECT(host->simd, vci_group_pretest_kernels)};
    return scheme && update_data(scheme, nullptr) ? VC_OK : VC_ERROR_MEMORY;
}

static void destroy_scheme(void *self) {
    visgroup_scheme *scheme = self;
    while (scheme->doors.count)
        vci_free(&scheme->index.allocator, scheme->doors.items[--scheme->doors.count].items);
    ARRAY_FREE(&scheme->index.allocator, scheme->doors);
    ARRAY_FREE(&scheme->index.allocator, scheme->groups);
    vci_containment_free(&scheme->index);
    scheme->index.host->resize(scheme->index.host, scheme, 0);
}

static bool get_cell_info(const void *self, uint32_t cell, vc_cell *info) {
    const vc_group *source = cell ? get_group(self, cell) : nullptr;
    *info =
        source ? (vc_cell){VC_ROOT, true, source->box, source->name} : (vc_cell){.parent = VC_NONE};
    return true;
}

static size_t get_scratch_size(const void *) { return sizeof(view_rays); }

static void begin_query(const void *self, const vc_pass *pass) {
    const visgroup_scheme *scheme = self;
    vci_view_rays_init(pass->scratch, pass->observer, &scheme->index.tree);
}

static bool are_all_doors_closed(const visgroup_scheme *scheme, uint32_t cell) {
    const uint32_array *doors = &scheme->doors.items[cell];
    for (uint32_t i = 0; i < doors->count; i++)
        if (!scheme->index.host->world->closed[doors->items[i]]) return false;
    return doors->count > 0;
}

// Measures from the eye or `from`, so that rotating a camera changes no distance. An observer that
// has neither is measured from its near face.
static double get_distance(const view_rays *rays, const vc_box *box) {
    return vci_aabb_get_distance(rays->has_position ? &rays->position : &rays->start_bounds, box);
}

static bool is_face_on_screen(const view_rays *rays, const vc_box *box, int face) {
    inline_polygon polygon;
    vci_inline_polygon_from_face(&polygon, box, face);
    uint32_t clip_mask = 0;
    return vci_view_rays_clip(rays, &polygon, &clip_mask);
}

// The test that decided a group's visibility. Below EYE_INSIDE, it is the index of a visible face.
typedef enum group_test_result : int {
    EYE_INSIDE = 6,      // Rays start in its `inside` box.
    EYE_IN_BOX,          // Rays start in its own box.
    FIRST_HIDDEN_RESULT, // This and the following values mean that it is hidden.
    DOORS_CLOSED = FIRST_HIDDEN_RESULT,
    TOO_FAR,
    OFF_SCREEN,
    ONLY_WALLS_ON_SCREEN,
} group_test_result;

static group_test_result test_group(const visgroup_scheme *scheme, const view_rays *rays,
                                    uint32_t cell) {
    const vc_group *group = get_group(scheme, cell);
    const packed_group *packed = &scheme->groups.items[cell];
    if (may_rays_start_in(rays, &packed->inside)) return EYE_INSIDE;
    if (are_all_doors_closed(scheme, cell)) return DOORS_CLOSED;
    if (group->distance > 0 && !rays->observer->ignore_distance &&
        get_distance(rays, &packed->box) > group->distance * (1.0 + FLT_EPSILON))
        return TOO_FAR;
    for (uint32_t open_faces = ~group->walls & get_entry_faces(rays, &group->box); open_faces;
         open_faces &= open_faces - 1)
        if (is_face_on_screen(rays, &group->box, __builtin_ctz(open_faces)))
            return (group_test_result)__builtin_ctz(open_faces);
    // This test is last for speed, since the core tests each entity against the frustum anyway.
    if (vci_volume_culls_box(&rays->observer->volume, &packed->box)) return OFF_SCREEN;
    return may_rays_start_in(rays, &packed->box) ? EYE_IN_BOX : ONLY_WALLS_ON_SCREEN;
}

// Returns a bit for each of `count` groups, at most VC_LANES, that is possibly visible.
static uint32_t test_group_block(const visgroup_scheme *scheme, const view_rays *rays,
                                 const uint32_t *cells, uint32_t count) {
    uint32_t visible_mask = 0, undecided_mask = (1U << count) - 1;
    if (count > 1 && !rays->has_virtual_eye && !rays->is_start_unknown) {
        group_pretest_masks pretest =
            scheme->kernels->pretest_groups(rays, scheme->groups.items, cells, count);
        uint32_t near_face_lanes = undecided_mask & pretest.overlaps_start & ~pretest.contains_eye;
        undecided_mask &= ~pretest.contains_eye & ~pretest.too_far;
        for (uint64_t remaining_mask = undecided_mask & pretest.has_doors; remaining_mask;) {
            uint32_t i = pop_lowest_bit(&remaining_mask);
            undecided_mask ^= (uint32_t)are_all_doors_closed(scheme, cells[i]) << i;
        }
        visible_mask = pretest.contains_eye | (undecided_mask & pretest.has_visible_face);
        undecided_mask = (undecided_mask & ~pretest.has_visible_face) | near_face_lanes;
    }
    for (uint64_t remaining_mask = undecided_mask; remaining_mask;) {
        uint32_t i = pop_lowest_bit(&remaining_mask);
        visible_mask |= (uint32_t)(cells[i] == VC_ROOT ||
                                   test_group(scheme, rays, cells[i]) < FIRST_HIDDEN_RESULT)
                        << i;
    }
    return visible_mask;
}

static void classify_cells(const void *self, const vc_pass *pass, const uint32_t *cells,
                           uint32_t count, uint8_t *out) {
    const visgroup_scheme *scheme = self;
    for (uint32_t i = 0, visible_mask = 0; i < count; i++, visible_mask >>= 1) {
        if (i % VC_LANES == 0)
            visible_mask = test_group_block(scheme, pass->scratch, cells + i,
                                            count - i < VC_LANES ? count - i : VC_LANES);
        out[i] = visible_mask & 1 ? VC_FULLY_VISIBLE : VC_INVISIBLE;
        if (cells[i] == VC_ROOT)
            out[i] = scheme->index.cell_count > 1 ? VC_PARTLY_VISIBLE : VC_FULLY_VISIBLE;
    }
}

static void explain_entity(const void *self, const vc_pass *pass, uint32_t id, char *text,
                           size_t size) {
    const visgroup_scheme *scheme = self;
    uint32_t cell = scheme->index.entity_cells.items[id];
    if (cell == VC_ROOT) {
        vci_append_format(text, size, "it is in no group");
        return;
    }
    const vc_group *source = get_group(scheme, cell);
    const int result = test_group(scheme, pass->scratch, cell);
    vci_append_format(text, size, "group %s ", source->name);
    switch (result) {
    case EYE_INSIDE: vci_append_format(text, size, "has the eye inside"); break;
    case EYE_IN_BOX: vci_append_format(text, size, "has sight start in its box"); break;
    case DOORS_CLOSED:
        vci_append_format(text, size, "is shut (door%s", source->door_count > 1 ? "s" : "");
        for (uint32_t i = 0; i < source->door_count; i++)
            vci_append_format(text, size, "%s %s", i ? "," : "", source->doors[i]);
        vci_append_format(text, size, ")");
        break;
    case TOO_FAR:
        vci_append_format(text, size, "is too far (%g away, and its distance is %g)",
                          get_distance(pass->scratch, &scheme->groups.items[cell].box),
                          (double)source->distance);
        break;
    case OFF_SCREEN: vci_append_format(text, size, "is outside the frustum"); break;
    case ONLY_WALLS_ON_SCREEN: vci_append_format(text, size, "shows only walls on screen"); break;
    default:
        vci_append_format(text, size, "shows its %c%c face", result % 2 ? '+' : '-',
                          'x' + result / 2);
    }
}

static void draw_faces(const void *self, const vc_pass *pass, const vc_canvas *canvas) {
    const visgroup_scheme *scheme = self;
    for (uint32_t cell = 1; cell < scheme->index.cell_count; cell++) {
        const vc_group *group = get_group(scheme, cell);
        const int result = test_group(scheme, pass->scratch, cell);
        for (int face = 0; face < 6; face++) {
            if (group->walls >> face & 1) continue;
            bool is_crossed = result < EYE_INSIDE &&
                              get_entry_faces(pass->scratch, &group->box) >> face & 1 &&
                              is_face_on_screen(pass->scratch, &group->box, face);
            inline_polygon polygon;
            vci_inline_polygon_from_face(&polygon, &group->box, face);
            vci_inline_polygon_draw(&polygon,
                                    result == DOORS_CLOSED ? VC_INK_PORTAL_CLOSED
                                    : is_crossed           ? VC_INK_PORTAL_PASSED
                                                           : VC_INK_PORTAL_UNSEEN,
                                    canvas);
        }
    }
}

static const char *const data_types[] = {VC_DATA_GROUPS, nullptr};

// A closed group may have windows that a directional light enters from above.
static uint32_t get_traits(const void *, const vc_host *host) {
    return host->data(host, VC_DATA_GROUPS)
               ? 0
               : VC_TRAIT_BLOCKS_DIRECTIONAL_LIGHT | VC_TRAIT_ENTITY_OCCLUDERS_ONLY;
}

VC_PLUGIN(visgroup) = {
    VC_PLUGIN_HEAD,
    .name = "visgroup",
    .summary = "boxes with walls, doors and a distance, each deciding for many entities",
    .reads = data_types,
    .create = create_scheme,
    .destroy = destroy_scheme,
    .place = vci_containment_assign_cells,
    .retake = update_data,
    .cell_limit = vci_containment_get_cell_limit,
    .cell = get_cell_info,
    .accepts = vci_containment_accepts_entity,
    .scratch_size = get_scratch_size,
    .begin = begin_query,
    .verdicts = classify_cells,
    .explain = explain_entity,
    .draw = draw_faces,
    .get_traits = get_traits,
};
