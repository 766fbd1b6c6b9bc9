// Creates a scene from the user's level, which is loaded in a separate Stage.
#include "conform/generators/generator.h"

#include <stdlib.h>
#include <string.h>

// An entity whose coordinates are this many times the median, such as a sky box, does not enlarge
// the scene's bounds.
constexpr int OUTLIER_RATIO = 1000;

static void import_aperture(scene_generator *generator, vc_box *bounds, const float *points,
                            uint32_t count) {
    vci_generator_add_aperture(generator, points, count);
    add_points_to_box(bounds, points, count);
}

static const void *get_data_if_read(const scene_generator *generator, const char *data_type) {
    return vci_profile_reads_data_type(generator->profile, data_type)
               ? vc_stage_data(generator->scene->level->stage, data_type)
               : nullptr;
}

// Occluders and solid leaves always block sight. Other data does so only if the plugin reads it.
static void import_level_data(scene_generator *generator, vc_box *bounds) {
    conform_scene *scene = generator->scene;
    const void *data = vc_stage_data(scene->level->stage, VC_DATA_OCCLUDERS);
    if (data) scene->occluders = *(const vc_occluders *)data;
    if ((data = vc_stage_data(scene->level->stage, VC_DATA_BSP)))
        scene->bsp = *(const vc_bsp *)data;
    if (!get_data_if_read(generator, VC_DATA_BSP)) scene->bsp.pvs = nullptr;
    if ((data = get_data_if_read(generator, VC_DATA_BSP_PORTALS)))
        scene->bsp_portals = *(const vc_bsp_portals *)data;
    if ((data = get_data_if_read(generator, VC_DATA_ROOMS))) scene->rooms = *(const vc_rooms *)data;
    if ((data = get_data_if_read(generator, VC_DATA_GROUPS)))
        scene->groups = *(const vc_groups *)data;
    if ((data = get_data_if_read(generator, VC_DATA_REGIONS)))
        scene->regions = *(const vc_regions *)data;

    add_points_to_box(bounds, scene->occluders.points, scene->occluders.point_count);
    for (uint32_t i = 0; i < scene->bsp_portals.portal_count; i++) {
        const vc_bsp_portal *portal = &scene->bsp_portals.portals[i];
        import_aperture(generator, bounds, scene->bsp_portals.points + 3 * portal->first_point,
                        portal->point_count);
    }
    for (uint32_t i = 0; i < scene->rooms.portal_count; i++)
        import_aperture(generator, bounds, scene->rooms.portals[i].points,
                        scene->rooms.portals[i].point_count);
    for (uint32_t i = 0; i < scene->groups.group_count; i++)
        add_box_to_box(bounds, &scene->groups.groups[i].box);
    for (uint32_t i = 0; i < scene->regions.region_count; i++) {
        const vc_region *region = &scene->regions.regions[i];
        for (uint32_t k = 0; k < region->opening_count; k++)
            import_aperture(generator, bounds, region->openings[k].points,
                            region->openings[k].point_count);
    }
}

// The reference cannot know what a door blocks in third-party data, so all doors then stay open.
static void import_doors(scene_generator *generator) {
    for (uint32_t i = 0; i < generator->profile->data_type_count; i++)
        if (is_third_party_data_type(generator->profile->data_types[i])) return;
    const vc_stage *level = generator->scene->level->stage;
    for (uint32_t door = 0; door < vc_door_count(level); door++)
        require_allocation(generator, vci_name_table_insert(&generator->scene->doors, nullptr,
                                                            vc_door_name(level, door)) != VC_NONE);
}

static int compare_max_abs_coordinates(const void *a, const void *b) {
    return (get_max_abs_coordinate(a) > get_max_abs_coordinate(b)) -
           (get_max_abs_coordinate(a) < get_max_abs_coordinate(b));
}

static void import_entities(scene_generator *generator, vc_box *bounds) {
    const vc_stage *level = generator->scene->level->stage;
    uint32_t count = vc_stage_id_limit(level);
    vc_box *boxes = vci_generator_allocate(generator, count, sizeof *boxes);
    for (uint32_t id = 0; id < count; id++) {
        vc_entity_info info = {.flags = VC_ENTITY_HIDDEN, .layers = 1};
        // For an unused id this fails, and `info` remains a hidden placeholder.
        (void)vc_entity_describe(level, vc_stage_entity(level, id), &info, nullptr);
        scene_step step = {.flags = info.flags, .layers = info.layers, .model = info.model};
        step.bounds = info.bounds;
        memcpy(step.transform, info.transform, sizeof step.transform);
        for (int i = 0; i < 16 && info.kind; i++)
            step.has_transform |= info.transform[i] != (float)(i % 5 == 0);
        vci_generator_add_entity(generator, step);
        boxes[id] = info.world_bounds;
        if (info.flags & VC_ENTITY_OCCLUDER) add_box_to_box(bounds, &info.world_bounds);
    }
    qsort(boxes, count, sizeof *boxes, compare_max_abs_coordinates);
    for (uint32_t i = 0; i < count && get_max_abs_coordinate(&boxes[i]) / OUTLIER_RATIO <=
                                          get_max_abs_coordinate(&boxes[count / 2]);
         i++)
        add_box_to_box(bounds, &boxes[i]);
}

void vci_generate_level_scene(scene_generator *generator) {
    vc_box bounds = make_empty_box();
    import_level_data(generator, &bounds);
    import_doors(generator);
    import_entities(generator, &bounds);
    if (bounds.min[0] > bounds.max[0]) bounds = (vc_box){};
    vci_generator_set_bounds(generator, &bounds);
    double size = get_box_diagonal(&bounds);
    generator->unit_length = size > 0 ? fmax(size / 80, 100 * generator->scene->margin) : 1;
    for (int k = 0; k < 3; k++) generator->axes[k] = (vec3){k == 0, k == 1, k == 2};
    generator->scene->margin = fmax(generator->scene->margin, 2 * generator->scene->bsp.tolerance);
}
