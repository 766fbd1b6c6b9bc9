// The lifetime of a scene, and accessors for its level data, doors and observers.
#include "conform/scene.h"

#include "common/base/message.h"

#include <string.h>

void vci_scene_destroy(conform_scene *scene) {
    if (!scene) return;
    for (uint32_t i = 0; i < scene->models.count; i++) vc_model_release(scene->models.items[i]);
    ARRAY_FREE(nullptr, scene->models);
    ARRAY_FREE(nullptr, scene->steps);
    ARRAY_FREE(nullptr, scene->apertures);
    vci_name_table_free(&scene->doors, nullptr);
    vci_arena_free(&scene->arena);
    vci_free(nullptr, scene);
}

const void *vci_scene_get_data(const conform_scene *scene, const char *data_type) {
    const struct {
        const char *name;
        const void *data;
        uint32_t count;
    } entries[] = {
        {VC_DATA_ROOMS, &scene->rooms, scene->rooms.room_count},
        {VC_DATA_GROUPS, &scene->groups, scene->groups.group_count},
        {VC_DATA_REGIONS, &scene->regions, scene->regions.region_count},
        {VC_DATA_BSP, &scene->bsp, scene->bsp.leaf_count},
        {VC_DATA_BSP_PORTALS, &scene->bsp_portals, scene->bsp_portals.portal_count},
        {VC_DATA_OCCLUDERS, &scene->occluders, scene->occluders.occluder_count},
    };
    for (size_t i = 0; i < countof(entries); i++)
        if (entries[i].count && !strcmp(entries[i].name, data_type)) return entries[i].data;
    return scene->level ? vc_stage_data(scene->level->stage, data_type) : nullptr;
}

bool vci_scene_is_door_closed(const conform_scene *scene, const scene_view *view,
                              const char *door) {
    uint32_t door_index =
        door && view->closed_doors ? vci_name_table_find(&scene->doors, door) : VC_NONE;
    return door_index != VC_NONE && view->closed_doors >> door_index % 64 & 1;
}

static vc_status make_observer(const scene_view *view, vc_observer *observer, vc_error *error) {
    vc_camera camera = {view->matrix, view->projection, view->depth,
                        view->has_from ? view->from : nullptr};
    switch (view->type) {
    case VIEW_LOOK: return vc_observer_look(observer, &view->look, error);
    case VIEW_MATRICES: return vc_observer_camera(observer, &camera, error);
    case VIEW_POINT_LIGHT:
        return vc_observer_point_light(observer, view->position, view->range, error);
    case VIEW_SPOT_LIGHT:
        return vc_observer_spot_light(observer, view->position, view->direction, view->angle,
                                      view->range, error);
    case VIEW_SPHERE: return vc_observer_sphere(observer, view->position, view->range, error);
    default: return vc_observer_box(observer, &view->box, error);
    }
}

vc_status vci_scene_make_observer(const scene_view *view, vc_observer *observer, vc_error *error) {
    RETURN_IF_ERROR(make_observer(view, observer, error));
    observer->layers = view->layers;
    return VC_OK;
}
