// Mutants of the shipped plugins. Each overwrites the Stage's copy of something that the plugin
// reads, while the reference keeps the correct value.
#include "tests/conform/broken.h"

#include <string.h>

#define GET_DATA_OR_RETURN(type, name, data_type)                                                  \
    type *name = (type *)host->data(host, data_type);                                              \
    if (!name) return

static void scale_polygon(const float *polygon, uint32_t count, float factor) {
    float *points = (float *)polygon;
    for (uint32_t k = 0; k < 3; k++) {
        double offset = 0, first = points[k];
        for (uint32_t i = 0; i < count; i++) offset += (points[3 * i + k] - first) / count;
        for (uint32_t i = 0; i < count; i++)
            points[3 * i + k] += (float)((points[3 * i + k] - first - offset) * (factor - 1));
    }
}

static void shrink_portals(const vc_host *host) {
    GET_DATA_OR_RETURN(vc_rooms, level_data, VC_DATA_ROOMS);
    for (uint32_t i = 0; i < level_data->portal_count; i++)
        scale_polygon(level_data->portals[i].points, level_data->portals[i].point_count, 0.9F);
}

static void reverse_one_way(const vc_host *host) {
    GET_DATA_OR_RETURN(vc_rooms, level_data, VC_DATA_ROOMS);
    for (vc_portal *portal = (vc_portal *)level_data->portals;
         portal < level_data->portals + level_data->portal_count; portal++) {
        const char *first = portal->rooms[0];
        portal->rooms[0] = portal->rooms[1];
        portal->rooms[1] = first;
    }
}

static void merge_parallel_portals(const vc_host *host) {
    GET_DATA_OR_RETURN(vc_rooms, level_data, VC_DATA_ROOMS);
    vc_portal *portals = (vc_portal *)level_data->portals;
    for (uint32_t i = 1; i < level_data->portal_count; i++)
        if (!strcmp(portals[i].rooms[0], portals[i - 1].rooms[0]) &&
            !strcmp(portals[i].rooms[1], portals[i - 1].rooms[1]))
            portals[i] = portals[i - 1];
}

static void shrink_tree_portals(const vc_host *host) {
    GET_DATA_OR_RETURN(vc_bsp_portals, level_data, VC_DATA_BSP_PORTALS);
    for (uint32_t i = 0; i < level_data->portal_count; i++)
        scale_polygon(level_data->points + 3 * level_data->portals[i].first_point,
                      level_data->portals[i].point_count, 0.9F);
}

static void clear_pvs_column(const vc_host *host) {
    GET_DATA_OR_RETURN(vc_bsp, bsp, VC_DATA_BSP);
    for (uint32_t row = 8; bsp->pvs && row < bsp->cluster_count; row++)
        ((uint8_t *)bsp->pvs)[row * ((bsp->cluster_count + 7) / 8)] &= 0x7F;
}

static void share_first_door(const vc_host *host) {
    GET_DATA_OR_RETURN(vc_bsp, bsp, VC_DATA_BSP);
    for (uint32_t i = 1; i < bsp->area_portal_count; i++)
        ((vc_area_portal *)bsp->area_portals)[i].door = bsp->area_portals[0].door;
}

#define DEFINE_GROUP_MUTATION(name, change)                                                        \
    static void name(const vc_host *host) {                                                        \
        GET_DATA_OR_RETURN(vc_groups, level_data, VC_DATA_GROUPS);                                 \
        for (vc_group *group = (vc_group *)level_data->groups;                                     \
             group < level_data->groups + level_data->group_count; group++)                        \
            change;                                                                                \
    }
DEFINE_GROUP_MUTATION(keep_first_door_only, group->door_count = group->door_count > 0)
DEFINE_GROUP_MUTATION(shorten_distance, group->distance *= 0.9F)
DEFINE_GROUP_MUTATION(ignore_inside_box, group->inside = group->box)
DEFINE_GROUP_MUTATION(add_floor_wall, group->walls |= VC_FACE_MIN_Y)

static void shrink_openings(const vc_host *host) {
    GET_DATA_OR_RETURN(vc_regions, level_data, VC_DATA_REGIONS);
    for (const vc_region *region = level_data->regions;
         region < level_data->regions + level_data->region_count; region++)
        for (uint32_t i = 0; i < region->opening_count; i++)
            scale_polygon(region->openings[i].points, region->openings[i].point_count, 0.9F);
}

static void close_slits(const vc_host *host) {
    GET_DATA_OR_RETURN(vc_occluders, level_data, VC_DATA_OCCLUDERS);
    for (uint32_t i = 0; i < level_data->occluder_count; i++)
        scale_polygon(level_data->points + 3 * level_data->occluders[i].first_point,
                      level_data->occluders[i].point_count, 1.001F);
}

static void mark_original(uint8_t *flags) { *flags |= VC_ENTITY_ORIGINAL; }
static void mark_two_sided(uint8_t *flags) { *flags |= VC_ENTITY_TWO_SIDED; }

// Moves the near plane of a perspective camera back to its eye.
static void ignore_near_plane(vc_observer *observer) {
    if (observer->sight == VC_SIGHT_POINT && !observer->has_from)
        memcpy(observer->near_plane, observer->screen[2], sizeof observer->near_plane);
}

// Starts a mirror's sight at its eye.
static void ignore_from(vc_observer *observer) {
    if (!observer->has_from) return;
    observer->has_from = false;
    memcpy(observer->from, observer->eye, sizeof observer->from);
    ignore_near_plane(observer);
}

static void ignore_layers(vc_observer *observer) { observer->layers = 0; }

const plugin_mutant mutants[MUTANT_COUNT] = {
    {"small-portals", "portal", .misread_data = shrink_portals},
    {"wrong-way", "portal", .misread_data = reverse_one_way},
    {"one-way-in", "portal", .misread_data = merge_parallel_portals},
    {"small-tree-portals", "portal", .misread_data = shrink_tree_portals},
    {"short-pvs", "bsp", .misread_data = clear_pvs_column},
    {"wrong-door", "bsp", .misread_data = share_first_door},
    {"stale-lists", "bsp", .misread_entity = mark_original},
    {"any-door-shuts", "visgroup", .misread_data = keep_first_door_only},
    {"short-sighted", "visgroup", .misread_data = shorten_distance},
    {"no-inside", "visgroup", .misread_data = ignore_inside_box},
    {"floored", "visgroup", .misread_data = add_floor_wall},
    {"small-openings", "absportal", .misread_data = shrink_openings},
    {"no-mirrors", "absportal", .misread_observer = ignore_from},
    {"portal-near-plane", "portal", .misread_observer = ignore_near_plane},
    {"bsp-near-plane", "bsp", .misread_observer = ignore_near_plane},
    {"visgroup-near-plane", "visgroup", .misread_observer = ignore_near_plane},
    {"absportal-near-plane", "absportal", .misread_observer = ignore_near_plane},
    {"closes-slits", "occlusion", .misread_data = close_slits},
    {"two-sided", "occlusion", .misread_entity = mark_two_sided},
    {"no-layers", "occlusion", .misread_observer = ignore_layers},
};

static const plugin_mutant *current_mutant;
static const vc_plugin *shipped_plugin;

constexpr int MAX_STAGE_COUNT = 64;

// One record for each Stage, so that its data is mutated only once, and so that a scheme's
// callbacks can find its vc_world.
static struct stage_record {
    const void *self;
    const vc_world *world;
} stage_records[MAX_STAGE_COUNT];

static vc_status create(const vc_host *host, const vc_setting *settings, void **self) {
    struct stage_record *entry = stage_records;
    while (entry->world && entry->world != host->world) entry++;
    if (current_mutant->misread_data && !entry->world) current_mutant->misread_data(host);
    vc_status status = shipped_plugin->create(host, settings, self);
    for (struct stage_record *old = stage_records; old->world; old++)
        if (old->self == *self) old->self = nullptr;
    *entry = (struct stage_record){*self, host->world};
    return status;
}

static void mutate_entity_flags(const void *self, const uint32_t *ids, uint32_t count) {
    for (const struct stage_record *entry = stage_records; entry->world; entry++)
        for (uint32_t i = 0; entry->self == self && i < count; i++)
            current_mutant->misread_entity((uint8_t *)&entry->world->flags[ids[i]]);
}

static vc_status assign_cells(void *self, const uint32_t *ids, uint32_t count, uint32_t *cells) {
    mutate_entity_flags(self, ids, count);
    return shipped_plugin->place(self, ids, count, cells);
}

static vc_status rebuild_subtree(void *self, uint32_t cell, const uint32_t *ids, uint32_t count) {
    mutate_entity_flags(self, ids, count);
    return shipped_plugin->divide(self, cell, ids, count);
}

static void begin_query(const void *self, const vc_pass *pass) {
    static thread_local vc_observer observer;
    observer = *pass->observer;
    current_mutant->misread_observer(&observer);
    ((vc_pass *)pass)->observer = &observer;
    if (shipped_plugin->begin) shipped_plugin->begin(self, pass);
}

vc_plugin make_mutant_plugin(const plugin_mutant *mutant, const vc_plugin *shipped) {
    current_mutant = mutant;
    shipped_plugin = shipped;
    vc_plugin plugin = *shipped;
    plugin.name = mutant->name;
    plugin.create = create;
    if (mutant->misread_entity) plugin.place = assign_cells;
    if (mutant->misread_entity && plugin.divide) plugin.divide = rebuild_subtree;
    if (mutant->misread_observer) plugin.begin = begin_query;
    return plugin;
}
