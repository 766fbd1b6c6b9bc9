#include "levels/school/furniture.h"

#include "common/base/random.h"

/* Everything keeps a centimetre from the walls and slabs, and stands on a floor covering whose top
   is at FLOOR_TOP. No two faces that can be seen share a plane, so none flickers. */
constexpr int FLOOR_TOP = 2;
constexpr int WOOD = 0xC99A5B;
constexpr int DARK_WOOD = 0x7A5230;
constexpr int STEEL = 0x4A4F57;
constexpr int PAPER = 0xF2EFE6;

static int random_int(school_builder *builder, int low, int high) {
    return low + (int)rng_below(&builder->rng_state, (uint32_t)(high - low + 1));
}

static uint32_t random_bright_color(school_builder *builder) {
    static const uint32_t colors[] = {0xC8402F, 0xE08A2B, 0xE6C53C, 0x4F9D4A,
                                      0x2F8F9D, 0x3563B5, 0x7C4FA3, 0xD0608E};
    return colors[rng_below(&builder->rng_state, countof(colors))];
}

static uint32_t get_storey_color(int storey) {
    static const uint32_t colors[] = {0x3F74B8, 0x4C9A62, 0xD9803A};
    return colors[storey % 3];
}

/* A top on four legs, each an entity. */
static void add_table(school_builder *builder, const char *name_prefix, uint32_t color,
                      vc_box top) {
    char leg[32];
    (void)snprintf(leg, sizeof leg, "%s-leg", name_prefix);
    add_prop(builder, name_prefix, color, top);
    for (int i = 0; i < 4; i++) {
        float x = i & 1 ? top.max[0] - 5 : top.min[0] + 2;
        float z = i & 2 ? top.max[2] - 5 : top.min[2] + 2;
        add_prop(builder, leg, STEEL, BOX(x, x + 3, FLOOR_TOP, top.min[1], z, z + 3));
    }
}

static void add_lamp(school_builder *builder, int x, int z) {
    add_prop(builder, "lamp", 0xFFF8E0,
             BOX(x - 60, x + 60, ROOM_HEIGHT - 9, ROOM_HEIGHT - 1, z - 12, z + 12));
}

// A desk and a chair, facing -x.
static void add_pupil_desk(school_builder *builder, uint32_t chair_color) {
    add_table(builder, "desk", WOOD, BOX(0, 50, 72, 75, 0, 70));
    add_prop(builder, "tray", STEEL, BOX(6, 44, 60, 61, 5, 65));
    int x = random_int(builder, 46, 56), z = random_int(builder, 10, 20);
    add_table(builder, "chair", chair_color, BOX(x, x + 40, 42, 45, z, z + 40));
    add_prop(builder, "chair-back", chair_color, BOX(x + 37, x + 40, 45, 85, z, z + 40));
    x = random_int(builder, 4, 18);
    z = random_int(builder, 4, 14);
    add_prop(builder, "book", random_bright_color(builder), BOX(x, x + 28, 75, 78, z, z + 20));
    add_prop(builder, "notebook", PAPER, BOX(x + 3, x + 24, 78, 79, z + 2, z + 17));
    add_prop(builder, "pencil", 0xE6B422, BOX(x, x + 17, 75, 76, z + 30, z + 31));
    add_prop(builder, "eraser", 0xE79AA6, BOX(x + 4, x + 8, 75, 76.5, z + 40, z + 42));
    add_prop(builder, "bag", random_bright_color(builder),
             BOX(10, 40, FLOOR_TOP, random_int(builder, 32, 42), 72, 86));
}

/* A low bookcase that runs along z. */
static void add_bookcase(school_builder *builder, int length) {
    add_prop(builder, "bookcase", DARK_WOOD, BOX(30, 32, FLOOR_TOP, 104, 2, length - 2));
    add_prop(builder, "bookcase", DARK_WOOD, BOX(0, 32, FLOOR_TOP, 104, 0, 2));
    add_prop(builder, "bookcase", DARK_WOOD, BOX(0, 32, FLOOR_TOP, 104, length - 2, length));
    for (int y = FLOOR_TOP + 3; y <= 104; y += 33) {
        add_prop(builder, "shelf", DARK_WOOD, BOX(0, 30, y - 3, y, 2, length - 2));
        for (int z = 4; y < 104 && z + 10 < length; z += 10) {
            int front = random_int(builder, 3, 9), top = y + random_int(builder, 18, 28),
                end = z + random_int(builder, 6, 9);
            add_prop(builder, "book", random_bright_color(builder), BOX(front, 28, y, top, z, end));
        }
    }
}

void furnish_classroom(school_builder *builder) {
    add_prop(builder, "flooring", 0xB9A583,
             BOX(1, CLASS_LENGTH - 1, 1, FLOOR_TOP, 1, CLASS_DEPTH - 1));
    uint32_t chair_color = random_bright_color(builder);
    for (int i = 0; i < 30; i++) {
        local_frame room_frame =
            translate_frame(builder, 220 + 105 * (i / 5), 0, 40 + 110 * (i % 5));
        add_pupil_desk(builder, chair_color);
        builder->local_frame = room_frame;
    }
    add_table(builder, "lectern", DARK_WOOD, BOX(90, 160, 74, 78, 60, 210));
    local_frame room_frame = translate_frame(builder, CLASS_LENGTH - 34, 0, 60);
    add_bookcase(builder, 500);
    builder->local_frame = room_frame;

    add_prop(builder, "board", 0x23443A, BOX(1, 5, 118, 240, 130, 530));
    add_prop(builder, "chalk-rail", WOOD, BOX(1, 12, 114, 118, 130, 530));
    add_prop(builder, "clock", PAPER, BOX(1, 6, 265, 300, 312, 347));
    add_prop(builder, "shelf", WOOD, BOX(CLASS_LENGTH - 41, CLASS_LENGTH - 1, 160, 163, 200, 420));
    add_prop(builder, "globe", 0x3F86C9,
             BOX(CLASS_LENGTH - 38, CLASS_LENGTH - 4, 163, 197, 230, 264));
    add_movable_prop(builder, "fan", STEEL, BOX(390, 510, 305, 308, 343, 357));
    add_prop(builder, "rod", STEEL, BOX(448, 452, 308, ROOM_HEIGHT - 1, 348, 352));
    for (int i = 0; i < 5; i++) {
        int x = 200 + 105 * i, y = random_int(builder, 135, 155);
        add_prop(builder, "poster", random_bright_color(builder),
                 BOX(x, x + 70, y, y + 90, CLASS_DEPTH - 2, CLASS_DEPTH - 1));
    }
    for (int i = 0; i < 4; i++) add_lamp(builder, i & 1 ? 670 : 230, i & 2 ? 510 : 190);
}

void furnish_corridor(school_builder *builder, int storey, int length) {
    int gap = length > CLASS_LENGTH ? 0 : 1; /* the last stretch ends at a wall */
    add_prop(builder, "flooring", 0x8E9A9C,
             BOX(1, length - gap, 1, FLOOR_TOP, 1, CORRIDOR_WIDTH - 1));
    for (int x = 250; x < 650; x += 40) {
        add_prop(builder, "locker", get_storey_color(storey),
                 BOX(x, x + 38, FLOOR_TOP, 180, 1, 42));
        add_prop(builder, "handle", 0xD8DADC, BOX(x + 30, x + 33, 95, 110, 42, 44));
    }
    add_table(builder, "bench", WOOD,
              BOX(370, 530, 40, 45, CORRIDOR_WIDTH - 40, CORRIDOR_WIDTH - 3));
    add_prop(builder, "notice", random_bright_color(builder), BOX(675, 735, 120, 200, 1, 2));
    add_prop(builder, "sign", PAPER, BOX(70, 110, 225, 245, 1, 2));
    add_lamp(builder, 230, CORRIDOR_WIDTH / 2);
    add_lamp(builder, 690, CORRIDOR_WIDTH / 2);
    if (random_int(builder, 0, 2)) return;
    int x = random_int(builder, 200, 700);
    add_movable_prop(builder, "pupil", random_bright_color(builder),
                     BOX(x, x + 30, FLOOR_TOP, random_int(builder, 130, 160), 190, 225));
}

static void add_stairs(school_builder *builder) {
    const int rise = (ROOM_HEIGHT + WALL_THICKNESS) / STAIR_STEPS;
    for (int i = 0; i < STAIR_STEPS; i++) {
        int top = rise * (i + 1), z = STAIR_START - WALL_THICKNESS + STAIR_TREAD * i;
        add_prop(builder, "step", 0xA9A49A,
                 BOX(2, STAIR_WIDTH - 2, top - rise + FLOOR_TOP, top, z + 1, z + STAIR_TREAD - 1));
        add_prop(builder, "baluster", STEEL,
                 BOX(STAIR_WIDTH - 9, STAIR_WIDTH - 5, top, top + 90, z + 13, z + 17));
    }
}

void furnish_hall(school_builder *builder, int storey, int length, bool has_stairs) {
    const uint32_t tiles = 0xB0826A;
    int start = STAIR_START - WALL_THICKNESS, end = start + STAIR_STEPS * STAIR_TREAD;
    add_prop(builder, "flooring", tiles, BOX(1, HALL_WIDTH - 1, 1, FLOOR_TOP, 1, start));
    add_prop(builder, "flooring", tiles,
             BOX(storey ? STAIR_WIDTH : 1, HALL_WIDTH - 1, 1, FLOOR_TOP, start, end));
    add_prop(builder, "flooring", tiles, BOX(1, HALL_WIDTH - 1, 1, FLOOR_TOP, end, length - 1));
    if (has_stairs) add_stairs(builder);
    for (int z = 340; z < length; z += 680) add_lamp(builder, 380, z);

    /* The mirror faces one corridor, and the monitor the other. */
    add_prop(builder, "mirror", 0xC9DCE4, BOX(1, 2, 40, 240, 740, 1000));
    add_prop(builder, "monitor", 0x15181C, BOX(1, 6, 130, 230, length - 960, length - 780));
    add_table(builder, "showcase", DARK_WOOD, BOX(2, 62, 84, 90, 1120, 1340));
    add_prop(builder, "trophy", 0xE3B93B, BOX(12, 52, 90, 140, 1210, 1250));
    for (int z = 200; z < length; z += length - 560)
        add_table(builder, "bench", WOOD, BOX(3, 43, 40, 45, z, z + 160));
}

static void add_tree(school_builder *builder, int x, int z) {
    int y = random_int(builder, 180, 260);
    add_prop(builder, "tree", 0x6B4A2F, BOX(x - 15, x + 15, 1, y, z - 15, z + 15));
    for (int radius = random_int(builder, 150, 190); radius > 40; radius -= 45, y += 110)
        add_prop(builder, "foliage", 0x2F7030 + 0x060800 * (uint32_t)random_int(builder, 0, 5),
                 BOX(x - radius, x + radius, y, y + 110, z - radius, z + radius));
}

/* Its flowers are too small to matter from afar, which is what a group's distance is for. */
static void add_flower_bed(school_builder *builder) {
    add_prop(builder, "bed", 0x4E3A2A, BOX(0, 400, 1, 20, 0, 100));
    for (int i = 0; i < 24; i++) {
        int x = 15 + 32 * (i / 2), z = 20 + 50 * (i % 2), y = random_int(builder, 36, 52);
        add_prop(builder, "stem", 0x3E8B3A, BOX(x + 4, x + 6, 20, y, z + 4, z + 6));
        add_prop(builder, "flower", random_bright_color(builder),
                 BOX(x, x + 10, y, y + 6, z, z + 10));
    }
    BUILDER_PUSH(builder, groups,
                 (vc_group){.name = format_name(builder, "flowers-%u", builder->groups.count),
                            .box = box_to_world(builder, BOX(0, 400, 19, 60, 0, 100)),
                            .distance = 100});
}

void furnish_yard(school_builder *builder, int length, int depth) {
    for (int i = 0; i < 6; i++) {
        int x = 500 + (length - 1400) / 2 * (i / 2), z = i % 2 ? depth - 400 : 400;
        add_tree(builder, x, z);
        add_table(builder, "bench", WOOD, BOX(x + 80, x + 240, 40, 45, z - 20, z + 20));
        local_frame yard_frame = translate_frame(builder, x + 280, 0, z - 50);
        add_flower_bed(builder);
        builder->local_frame = yard_frame;
        add_movable_prop(builder, "ball", random_bright_color(builder),
                         BOX(x + 300, x + 330, 1, 31, z + 150, z + 180));
    }
}

void furnish_shed(school_builder *builder, int size) {
    add_table(builder, "workbench", WOOD, BOX(20, size - 20, 80, 86, size - 80, size - 10));
    for (int x = 40; x + 60 < size; x += 55) {
        add_prop(builder, "pot", 0xB5603A, BOX(x, x + 25, 86, 110, size - 60, size - 35));
        add_prop(builder, "crate", DARK_WOOD, BOX(x, x + 45, FLOOR_TOP, 45, size - 70, size - 20));
    }
}

void furnish_avenue(school_builder *builder, int length) {
    for (int x = 900; x < length - 600; x += 800) add_tree(builder, x, 0);
}
