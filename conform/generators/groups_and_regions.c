// Generates scenes with groups or regions, whose boxes are disjoint, overlapping or nested.
#include "conform/generators/generator.h"

constexpr int BOX_COUNT = 8;
constexpr int MAX_GROUP_DOOR_COUNT = 2;
constexpr int MAX_OPENING_COUNT = 4;

// Chooses the layout transform and `boxes`, in layout space, and adds entities in and around them.
static void generate_boxes(scene_generator *generator, vc_box boxes[BOX_COUNT]) {
    const vc_box layout_bounds = {{0, 0, 0}, {32, 8, 32}};
    vci_generate_layout_transform(generator, vec3_load_floats(layout_bounds.max), false);
    for (uint32_t i = 0; i < BOX_COUNT; i++) {
        bool is_nested = i && random_one_in(generator, 4);
        const vc_box *outer = is_nested ? &boxes[random_below(generator, i)] : &layout_bounds;
        for (int k = 0; k < 3; k++) {
            double outer_size = outer->max[k] - outer->min[k];
            double size = outer_size * (is_nested || k == 1 ? random_between(generator, 0.3, 0.8)
                                                            : random_between(generator, 0.1, 0.4));
            boxes[i].min[k] =
                outer->min[k] + (random_one_in(generator, 6)
                                     ? 0
                                     : (float)random_between(generator, 0, outer_size - size));
            boxes[i].max[k] = boxes[i].min[k] + (float)size;
        }
        vc_box world_box = vci_transform_layout_box(generator, &boxes[i]);
        vci_scatter_entities(generator, &world_box, 14);
        if (random_one_in(generator, 2))
            vci_generator_add_entity(generator, (scene_step){.bounds = world_box});
    }
    vci_scatter_entities(generator, &generator->bounds, 50);
}

void vci_generate_group_scene(scene_generator *generator) {
    vc_box boxes[BOX_COUNT];
    generate_boxes(generator, boxes);
    vc_group *groups = vci_generator_allocate(generator, BOX_COUNT, sizeof *groups);
    generator->scene->groups = (vc_groups){groups, BOX_COUNT};
    for (uint32_t i = 0; i < BOX_COUNT; i++) {
        vc_group *group = &groups[i];
        const char **doors = vci_generator_allocate(generator, MAX_GROUP_DOOR_COUNT, sizeof *doors);
        *group = (vc_group){vci_generate_name(generator, "group", i),
                            vci_transform_layout_box(generator, &boxes[i]), .doors = doors};
        group->walls = random_one_in(generator, 4) ? 0 : random_below(generator, 64);
        group->door_count = random_below(generator, MAX_GROUP_DOOR_COUNT + 1);
        for (uint32_t k = 0; k < group->door_count; k++) doors[k] = vci_generate_door(generator);
        if (random_one_in(generator, 3))
            group->distance = (float)(generator->unit_length * random_between(generator, 2, 20));

        vec3 face[4];
        vci_get_layout_box_face(&boxes[i], random_below(generator, 6), face);
        vci_generator_add_aperture(generator, vci_transform_layout_points(generator, face, 4), 4);
        group->has_inside = random_one_in(generator, 2);
        for (int k = 0; k < 3; k++) boxes[i].max[k] += (float)random_between(generator, 0, 4);
        if (group->has_inside) group->inside = vci_transform_layout_box(generator, &boxes[i]);
    }
}

void vci_generate_region_scene(scene_generator *generator) {
    vc_box boxes[BOX_COUNT];
    generate_boxes(generator, boxes);
    uint32_t count = 2 + random_below(generator, BOX_COUNT - 1);
    vc_region *regions = vci_generator_allocate(generator, count, sizeof *regions);
    generator->scene->regions = (vc_regions){regions, count};
    for (uint32_t i = 0; i < count; i++) {
        vc_opening *openings =
            vci_generator_allocate(generator, MAX_OPENING_COUNT, sizeof *openings);
        regions[i] = (vc_region){vci_generate_name(generator, "region", i),
                                 vci_transform_layout_box(generator, &boxes[i]), openings,
                                 random_below(generator, MAX_OPENING_COUNT + 1)};
        for (uint32_t k = 0; k < regions[i].opening_count; k++) {
            scene_aperture aperture =
                vci_generate_opening(generator, &boxes[i], random_below(generator, 6));
            openings[k] =
                (vc_opening){aperture.points, aperture.count,
                             random_one_in(generator, 3) ? vci_generate_door(generator) : nullptr};
            if (openings[k].door)
                vci_generator_add_flat_entity(generator, aperture.points, aperture.count);
        }
    }
}
