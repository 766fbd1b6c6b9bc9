// The doors of a Stage: their names, and whether each is open.
#include "common/base/arguments.h"
#include "common/base/message.h"
#include "core/stage/stage.h"

vc_status vci_commit_or_rollback_doors(vc_stage *stage, vc_status status, vc_error *error) {
    if (status == VC_OK &&
        !ARRAY_RESERVE(&stage->allocator, stage->closed, stage->doors.list.count))
        status = vci_set_memory_error(error);
    if (status != VC_OK)
        vci_name_table_truncate(&stage->doors, &stage->allocator, stage->closed.count);
    while (stage->closed.count < stage->doors.list.count)
        stage->closed.items[stage->closed.count++] = false;
    stage->world.closed = stage->closed.items;
    return status;
}

vc_status vc_door_add(vc_stage *stage, const char *name, uint32_t *door, vc_error *error) {
    REQUIRE_NON_NULL(error, stage, name);
    uint32_t index = vci_name_table_insert(&stage->doors, &stage->allocator, name);
    RETURN_IF_ERROR(vci_commit_or_rollback_doors(
        stage, index == VC_NONE ? vci_set_memory_error(error) : VC_OK, error));
    if (door) *door = index;
    return VC_OK;
}

uint32_t vc_door_count(const vc_stage *stage) {
    if (stage == nullptr) return 0;
    return stage->closed.count;
}

const char *vc_door_name(const vc_stage *stage, uint32_t door) {
    if (stage == nullptr) return nullptr;
    return door < stage->closed.count ? stage->doors.list.items[door] : nullptr;
}

vc_status vc_door_find(const vc_stage *stage, const char *name, uint32_t *door, vc_error *error) {
    REQUIRE_NON_NULL(error, stage, name, door);
    uint32_t index = vci_name_table_find(&stage->doors, name);
    if (index == VC_NONE) return vci_name_table_set_error(&stage->doors, "door", name, error);
    *door = index;
    return VC_OK;
}

bool vc_door_is_open(const vc_stage *stage, uint32_t door) {
    if (stage == nullptr) return true;
    return door >= stage->closed.count || !stage->closed.items[door];
}

vc_status vc_door_set(vc_stage *stage, uint32_t door, bool open, vc_error *error) {
    REQUIRE_NON_NULL(error, stage);
    if (door >= stage->closed.count)
        return vci_set_error(error, VC_ERROR_UNKNOWN, "unknown door %u; the Stage has %u", door,
                             stage->closed.count);
    stage->world.door_revision += stage->closed.items[door] == open;
    stage->closed.items[door] = !open;
    return VC_OK;
}

vc_status vc_door_set_named(vc_stage *stage, const char *name, bool open, vc_error *error) {
    REQUIRE_NON_NULL(error, stage, name);
    uint32_t door = VC_NONE;
    RETURN_IF_ERROR(vc_door_find(stage, name, &door, error));
    return vc_door_set(stage, door, open, error);
}
