#include "levels/school/builder.h"

#include "common/rooms/box_face.h"

#include <string.h>

constexpr int DOOR_THICKNESS = 4;
constexpr int GLASS_THICKNESS = 1;
constexpr int DOOR_COLOR = 0x9C5A2E;
constexpr int GLASS_COLOR = 0xA8D4EC;
constexpr float GLASS_ALPHA = 0.2F;

const char *format_name(school_builder *builder, const char *format, ...) {
    char text[64];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const char *copy = vci_arena_copy_string(builder->arena, text);
    return copy ? copy : "";
}

local_frame translate_frame(school_builder *builder, int x, int y, int z) {
    local_frame previous = builder->local_frame;
    const int offset[3] = {x, y, z};
    for (int k = 0; k < 3; k++)
        builder->local_frame.origin[k] += (float)(previous.mirrored[k] ? -offset[k] : offset[k]);
    return previous;
}

vc_box box_to_world(const school_builder *builder, vc_box box) {
    vc_box world_box;
    for (int k = 0; k < 3; k++) {
        bool mirrored = builder->local_frame.mirrored[k];
        world_box.min[k] =
            (builder->local_frame.origin[k] + (mirrored ? -box.max[k] : box.min[k])) / 100;
        world_box.max[k] =
            (builder->local_frame.origin[k] + (mirrored ? -box.min[k] : box.max[k])) / 100;
    }
    return world_box;
}

static vc_level_entity make_entity(school_builder *builder, const char *name_prefix, uint32_t color,
                                   vc_box box) {
    vc_level_entity entity = {.bounds = box_to_world(builder, box), .color[3] = 1};
    for (int k = 0; k < 3; k++)
        entity.color[k] = roundf((float)(color >> (16 - 8 * k) & 255) / 2.55F) / 100;
    uint32_t prefix_index =
        vci_name_table_insert(&builder->name_prefixes, &builder->arena->allocator, name_prefix);
    if (prefix_index == builder->prefix_counts.count) BUILDER_PUSH(builder, prefix_counts, 0);
    builder->failed |= prefix_index == VC_NONE;
    if (!builder->failed)
        entity.name = format_name(builder, "%s-%u", name_prefix,
                                  ++builder->prefix_counts.items[prefix_index]);
    return entity;
}

void add_prop(school_builder *builder, const char *name_prefix, uint32_t color, vc_box box) {
    BUILDER_PUSH(builder, entities, make_entity(builder, name_prefix, color, box));
}

void add_movable_prop(school_builder *builder, const char *name_prefix, uint32_t color,
                      vc_box box) {
    vc_level_entity entity = make_entity(builder, name_prefix, color, box);
    entity.movable = true;
    BUILDER_PUSH(builder, entities, entity);
}

static int find_thinnest_axis(const vc_box *box) {
    int axis = 0;
    for (int k = 1; k < 3; k++)
        if (aabb_half_extent(box, k) < aabb_half_extent(box, axis)) axis = k;
    return axis;
}

static float *write_quad(float *out, float quad[4][3]) {
    memcpy(out, quad, sizeof(float[3][3]));
    memcpy(out + 9, quad[2], sizeof(float[2][3]));
    memcpy(out + 15, quad[0], sizeof(float[3]));
    return out + 18;
}

/* Gives the entity the faces of these boxes of the world. */
static void add_triangles(school_builder *builder, vc_level_entity *entity, const vc_box *boxes,
                          uint32_t count) {
    float *out = vci_arena_allocate(builder->arena, count, sizeof(float[12][9]));
    if (!out) return;
    entity->triangles = out;
    entity->triangle_count = 12 * count;
    for (uint32_t i = 0; i < count; i++)
        for (int face = 0; face < 6; face++) {
            float quad[4][3];
            aabb_get_face_quad(&boxes[i], face, quad);
            out = write_quad(out, quad);
        }
}

static vc_box with_axis_range(vc_box box, int axis, float from, float to) {
    box.min[axis] = from;
    box.max[axis] = to;
    return box;
}

static void add_opening(school_builder *builder, const wall_opening *opening, int axis,
                        float center) {
    add_portal(builder, opening->rooms[0], opening->rooms[1],
               with_axis_range(opening->box, axis, center, center), opening->door);
    if (!opening->door && !opening->has_glass) return;
    float half_thickness = (opening->door ? DOOR_THICKNESS : GLASS_THICKNESS) / 2.0F;
    vc_box box =
        with_axis_range(opening->box, axis, center - half_thickness, center + half_thickness);
    vc_level_entity entity = opening->door ? make_entity(builder, "door", DOOR_COLOR, box)
                                           : make_entity(builder, "glass", GLASS_COLOR, box);
    entity.door = opening->door;
    if (opening->door) add_triangles(builder, &entity, &entity.bounds, 1);
    else entity.color[3] = GLASS_ALPHA;
    BUILDER_PUSH(builder, entities, entity);
}

void add_wall(school_builder *builder, const char *name_prefix, uint32_t color, vc_box box,
              const wall_opening *openings, uint32_t opening_count) {
    int axis = find_thinnest_axis(&box), length_axis = axis == 2 ? 0 : 2,
        height_axis = 3 - axis - length_axis;
    vc_box *pieces = vci_arena_allocate(builder->arena, 3 * opening_count + 1, sizeof *pieces);
    if (!pieces) return;
    uint32_t count = 0;
    float start = box.min[length_axis];
    for (const wall_opening *opening = openings; opening && opening < openings + opening_count;
         opening++) {
        vc_box strip = with_axis_range(box, length_axis, opening->box.min[length_axis],
                                       opening->box.max[length_axis]);
        pieces[count++] = with_axis_range(box, length_axis, start, strip.min[length_axis]);
        if (opening->box.min[height_axis] > box.min[height_axis])
            pieces[count++] = with_axis_range(strip, height_axis, box.min[height_axis],
                                              opening->box.min[height_axis]);
        pieces[count++] = with_axis_range(strip, height_axis, opening->box.max[height_axis],
                                          box.max[height_axis]);
        start = strip.max[length_axis];
        add_opening(builder, opening, axis, aabb_center(&box, axis));
    }
    pieces[count++] = with_axis_range(box, length_axis, start, box.max[length_axis]);
    for (uint32_t i = 0; i < count; i++) pieces[i] = box_to_world(builder, pieces[i]);

    /* Two-sided, so that an eye that flies into a wall sees no further than the wall. */
    vc_level_entity entity = make_entity(builder, name_prefix, color, box);
    entity.flags = VC_ENTITY_OCCLUDER | VC_ENTITY_TWO_SIDED;
    add_triangles(builder, &entity, pieces, count);
    BUILDER_PUSH(builder, entities, entity);
}

void add_louver(school_builder *builder, vc_box window) {
    constexpr int SLAT_COUNT = 10;
    constexpr int SLAT_COLOR = 0xD9DEE3;
    float *out = vci_arena_allocate(builder->arena, SLAT_COUNT, sizeof(float[2][9]));
    if (!out) return;
    vc_level_entity entity = make_entity(builder, "louvre", SLAT_COLOR, window);
    entity.flags = VC_ENTITY_OCCLUDER | VC_ENTITY_TWO_SIDED;
    entity.triangles = out;
    entity.triangle_count = 2 * SLAT_COUNT;
    float pitch = (window.max[1] - window.min[1]) / SLAT_COUNT;
    for (int slat = 0; slat < SLAT_COUNT; slat++) {
        float quad[4][3], bottom = window.min[1] + pitch * (float)slat;
        for (int i = 0; i < 4; i++) {
            float x = i == 1 || i == 2 ? window.max[0] : window.min[0];
            float y = bottom + (i < 2 ? 1 : pitch), z = i < 2 ? window.min[2] : window.max[2];
            vc_box corner = box_to_world(builder, BOX(x, x, y, y, z, z));
            memcpy(quad[i], corner.min, sizeof corner.min);
        }
        out = write_quad(out, quad);
    }
    BUILDER_PUSH(builder, entities, entity);
}

void add_room(school_builder *builder, const char *name, vc_box box) {
    BUILDER_PUSH(builder, rooms, (vc_room){.name = name, .box = box_to_world(builder, box)});
}

void add_portal(school_builder *builder, const char *first, const char *second, vc_box rectangle,
                const char *door) {
    float quad[4][3];
    rectangle = box_to_world(builder, rectangle);
    aabb_get_face_quad(&rectangle, 2 * find_thinnest_axis(&rectangle), quad);
    const float *points = vci_arena_copy(builder->arena, quad, 1, sizeof quad);
    BUILDER_PUSH(builder, portals, (vc_portal){{first, second}, points, 4, .door = door});
}

void add_region(school_builder *builder, const char *name, vc_box inner, const char *room,
                uint32_t first_portal) {
    DYNAMIC_ARRAY(vc_opening) openings = {};
    for (uint32_t i = first_portal; i < builder->portals.count; i++) {
        const vc_portal *portal = &builder->portals.items[i];
        if (!strcmp(portal->rooms[0], room) || !strcmp(portal->rooms[1], room))
            builder->failed |= !ARRAY_PUSH(&builder->arena->allocator, openings,
                                           (vc_opening){portal->points, 4, portal->door});
    }
    for (int k = 0; k < 3; k++)
        inner = with_axis_range(inner, k, inner.min[k] - WALL_THICKNESS / 2.0F,
                                inner.max[k] + WALL_THICKNESS / 2.0F);
    const vc_opening *stored_openings =
        vci_arena_copy(builder->arena, openings.items, openings.count, sizeof(vc_opening));
    BUILDER_PUSH(builder, regions,
                 (vc_region){name, box_to_world(builder, inner), stored_openings, openings.count});
    ARRAY_FREE(&builder->arena->allocator, openings);
}
