// OBJ and MTL files, and the triangulation of their faces.
#include "common/geometry/vector.h"
#include "tests/level/bake/query_fixture.h"
#include "tests/level/support.h"

#define VERTICES "v 0 0 0\nv 1 0 0\nv 1 1 0\n"

static const struct {
    const char *statements;
    bool is_opaque;
} materials[] = {
    {"", true},
    {"d 1\nTr 0\nTf 1 1 1\nillum 2", true},
    {"d 1,0 # opaque\nTf 0", true},
    {"d 0.3\nTr 0", false},
    {"Tr 0.5\nd 1", false},
    {"d 0.3\nd 1", false},
    {"d 0,3", false},
    {"d .3", false},
    {"d -halo 0.3", false},
    {"d none", false},
    {"Tf 0.9 1 0.9", false},
    {"Tf 0.5", false},
    {"Tf spectral glass.rfl", false},
    {"Kt 1 1 1", false},
    {"illum 7\nillum 2", false},
    {"map_d -imfchan m leaf.png", false},
    {"map_opacity leaf.png", false},
    {"d 0.3\nnewmtl other\nnewmtl m\nd 1", false},
};

TEST_EACH(mtl_material_is_opaque_only_if_no_statement_says_otherwise, countof(materials)) {
    char text[128];
    snprintf(text, sizeof text, "newmtl m\n%s\nnewmtl next\nd 0\n", materials[_i].statements);
    write_text("m.mtl", text);
    vc_level *level =
        load_level(write_text("a.obj", "mtllib m.mtl\n" VERTICES "usemtl m\nf 1 2 3\n"), nullptr);
    ck_assert_uint_eq(level->entities[0].flags, materials[_i].is_opaque ? VC_ENTITY_OCCLUDER : 0);
    vc_level_destroy(level);
}

TEST_EACH(mtllib_finds_its_files_by_whole_name_by_word_or_by_the_obj_name, 3) {
    static const char *const names[][2] = {
        {"my walls.mtl", "my walls.mtl"}, {"missing.mtl b.mtl", "b.mtl"}, {"old.mtl", "new.mtl"}};
    char text[128];
    write_text(names[_i][1], "newmtl m\n");
    snprintf(text, sizeof text, "mtllib %s\n" VERTICES "usemtl m\nf 1 2 3\n", names[_i][0]);
    vc_level *level = load_level(write_text("new.obj", text), nullptr);
    ck_assert(level->entities[0].flags == VC_ENTITY_OCCLUDER && level->source_count == 2);
    vc_level_destroy(level);
}

TEST(obj_wall_still_occludes_when_joined_with_glass) {
    write_text("m.mtl", "newmtl glass\nd 0.5\nnewmtl brick\n");
    vc_level *level =
        load_level(write_text("a.obj", "mtllib m.mtl\n" VERTICES "usemtl glass\nf 3 2 1\n"
                                       "usemtl brick\nf 1/1/1 2//1 3/1\n"),
                   nullptr);
    const vc_level_entity *wall = level->entities;
    ck_assert(wall->flags == VC_ENTITY_OCCLUDER && wall->triangle_count == 2);
    ck_assert(wall->transparent_triangle_count == 1 && wall->triangles[0] == 0);
    vc_level_destroy(level);
}

TEST(obj_group_does_not_occlude_when_its_object_is_a_level_of_detail) {
    vc_level *level =
        load_level(write_text("a.obj", VERTICES "o a\nf 1 2 3\no tower_LOD0\ng base\nf 1 2 3\n"
                                                "g roof\nf 1 2 3\no b\nf 1 2 3\n"),
                   nullptr);
    ck_assert_uint_eq(level->entity_count, 4);
    for (uint32_t id = 0; id < 4; id++)
        ck_assert_uint_eq(level->entities[id].flags, id % 3 ? 0 : VC_ENTITY_OCCLUDER);
    vc_level_destroy(level);
}

TEST(mtl_material_applies_when_its_name_is_empty) {
    write_text("m.mtl", "newmtl \nd 0.5\n");
    vc_level *level =
        load_level(write_text("a.obj", "mtllib m.mtl\n" VERTICES "usemtl \nf 1 2 3\n"), nullptr);
    ck_assert_uint_eq(level->entities[0].flags, 0);
    vc_level_destroy(level);
}

// The fence's line crosses a closed cube, from a triangle on one side of it to one on the other.
static const char FENCE_SCENE[] =
    "o cube\nv -2 -2 -2\nv 2 -2 -2\nv 2 2 -2\nv -2 2 -2\nv -2 -2 2\nv 2 -2 2\nv 2 2 2\nv -2 2 2\n"
    "f 1 2 3 4\nf 8 7 6 5\nf 5 6 2 1\nf 4 3 7 8\nf 1 4 8 5\nf 6 7 3 2\n"
    "o fence\nv -3 0 -1\nv -3 1 -1\nv -3 0 1\nv 3 0 -1\nv 3 1 -1\nv 3 0 1\n"
    "f 9 10 11\nf 12 13 14\nl 9 12\n";

TEST(obj_line_is_visible_when_the_triangles_of_its_mesh_are_hidden) {
    vc_level *level = load_level(write_text("a.obj", FENCE_SCENE), nullptr);
    query_fixture fixtures[] = {create_query_fixture(level, "occlusion:shapes=1"),
                                create_baked_fixture(level, "portal"),
                                create_baked_fixture(level, "bsp")};
    for (size_t i = 0; i < countof(fixtures); i++) {
        EXPECT(is_entity_visible(&fixtures[i], (dvec3){0, 0, 1}, (dvec3){0, 0, -1}, 0, 1),
               "chain %zu culls the line", i);
        destroy_query_fixture(&fixtures[i]);
    }
    vc_level_destroy(level);
}

TEST(level_file_entity_contains_the_lines_of_its_mesh) {
    write_text("a.obj", "o post\n" VERTICES "f 1 2 3\no wire\nv 5 1 0\nl 3 4\n");
    vc_level *level = load_level(
        write_text("a.json", "{'viscell': 1, 'entities': [{'mesh': 'a.obj'}, {'mesh': 'a.obj'}]}"),
        nullptr);
    for (uint32_t id = 0; id < 2; id++) {
        const vc_box *bounds = &level->entities[id].bounds;
        ck_assert(bounds->min[0] < 0 && bounds->max[0] > 5 && bounds->max[0] < 5.001F);
    }
    vc_level_destroy(level);
}

TEST_EACH(obj_error_names_the_line_and_the_value, 5) {
    static const char *const cases[][2] = {
        {VERTICES "f 1 2 4\n", "line 4: the vertex index 4 is out of range; there are 3"},
        {VERTICES "f 1 2 -4\nv 0 0 0\n", "line 4: the vertex index -4 is out of range"},
        {VERTICES "f 0 1 2\n", "line 4: the vertex index \"0\""},
        {VERTICES "\nf 1 2 3x\n", "line 5: the vertex index \"3x\""},
        {"v 0 x 0\n", "line 1: the coordinate \"x\""}};
    ASSERT_FAILS(VC_ERROR_DATA, cases[_i][1],
                 try_load_level(write_text("a.obj", cases[_i][0]), nullptr, &error));
}

typedef struct test_polygon {
    double points[4096][2];
    uint32_t count;
} test_polygon;

static void add_corner(test_polygon *polygon, double x, double y) {
    polygon->points[polygon->count][0] = x;
    polygon->points[polygon->count++][1] = y;
}

static bool contains_point(const double (*points)[2], uint32_t count, double x, double y) {
    bool is_inside = false;
    for (uint32_t i = 0; i < count; i++) {
        const double *a = points[i], *b = points[(i + 1) % count];
        is_inside ^=
            (a[1] > y) != (b[1] > y) && x < a[0] + (y - a[1]) / (b[1] - a[1]) * (b[0] - a[0]);
    }
    return is_inside;
}

// Loads the polygon, from `first_corner`, in a tilted plane or on a slightly curved surface. Its
// triangles must be counter-clockwise and cover each point of its interior once, within `size`.
static void check_triangulation(const test_polygon *polygon, uint32_t first_corner, int variant,
                                double size) {
    double angle = variant % 3 ? 0.1 + variant : 0, curvature = variant % 3 == 2 ? 1e-6 : 0;
    dvec3 u = {cos(angle), sin(angle), 0}, v = {-0.6 * sin(angle), 0.6 * cos(angle), 0.8};
    if (variant % 3 == 0) v = (dvec3){0, 0, 1};
    FILE *file = fopen(test_get_temp_path("face.obj"), "w");
    for (uint32_t i = 0; i < polygon->count; i++) {
        const double *p = polygon->points[(first_corner + i) % polygon->count];
        dvec3 point = dvec3_add_scaled(dvec3_add_scaled(dvec3_scale(u, p[0]), v, p[1]),
                                       dvec3_cross(u, v), curvature * p[0] * p[1]);
        fprintf(file, "v %.9g %.9g %.9g\n", point.x, point.y, point.z);
    }
    fputc('f', file);
    for (uint32_t i = 0; i < polygon->count; i++) fprintf(file, " %u", i + 1);
    ck_assert_int_eq(fclose(file), 0);
    vc_level *level = load_level(test_get_temp_path("face.obj"), nullptr);
    const vc_level_entity *face = level->entities;
    ck_assert_uint_eq(face->triangle_count, polygon->count - 2);
    ck_assert_uint_eq(face->transparent_triangle_count, 0);
    static double corners[4096][3][2];
    for (size_t i = 0; i < face->triangle_count; i++) {
        double (*c)[2] = corners[i];
        for (size_t k = 0; k < 3; k++) {
            c[k][0] = dvec3_dot(dvec3_load_floats(face->triangles + 9 * i + 3 * k), u);
            c[k][1] = dvec3_dot(dvec3_load_floats(face->triangles + 9 * i + 3 * k), v);
        }
        EXPECT((c[1][0] - c[0][0]) * (c[2][1] - c[0][1]) -
                       (c[1][1] - c[0][1]) * (c[2][0] - c[0][0]) >
                   -1e-6 * size * size,
               "triangle %zu is clockwise", i);
    }
    uint64_t seed = (uint64_t)variant;
    for (int sample = 0; sample < 200; sample++) {
        double x = size * rng_between(&seed, 0, 1), y = size * rng_between(&seed, 0, 1);
        int cover_count = 0;
        for (uint32_t i = 0; i < face->triangle_count; i++)
            cover_count += contains_point(corners[i], 3, x, y);
        EXPECT(cover_count == contains_point(polygon->points, polygon->count, x, y),
               "(%g, %g) is in %d triangles", x, y, cover_count);
    }
    vc_level_destroy(level);
}

TEST_EACH(triangulation_covers_exactly_the_face_from_every_first_corner, 3 * 6) {
    // Each corner is two digits, x and y.
    static const char *const outlines[] = {
        "60 66 06 00 20 24 44 40",                // A doorway.
        "00 60 66 06 00 22 24 44 42 22",          // A keyhole.
        "00 30 31 32 22 24 44 42 32 30 60 66 06", // A slit with a corner on one side only.
        "00 00 30 60 60 63 66 33 33 06 00",       // Collinear and repeated corners.
        "00 60 63 83 63 66 36 33 36 06",          // Spikes, outward and inward.
        "00 60 66 30 06",                         // A corner that touches an edge.
    };
    static test_polygon polygon;
    polygon.count = 0;
    for (const char *c = outlines[_i / 3]; c[0]; c += c[2] ? 3 : 2)
        add_corner(&polygon, c[0] - '0', c[1] - '0');
    for (uint32_t first = 0; first < polygon.count; first++)
        check_triangulation(&polygon, first, _i, 6);
}

// The outline of random grid cells. A cell is joined to the rest by one edge, so the outline runs
// twice along every other shared edge, which gives slits, keyholes and collinear corners.
TEST_EACH(triangulation_covers_exactly_the_face_for_random_outlines, 30) {
    enum { SIZE = 12 };
    static test_polygon polygon;
    polygon = (test_polygon){{{5, 5}, {6, 5}, {6, 6}, {5, 6}}, 4};
    bool is_filled[SIZE][SIZE] = {[5][5] = true};
    uint64_t seed = (uint64_t)_i;
    for (int attempt = 0; attempt < 20 + 10 * _i; attempt++) {
        uint32_t i = rng_below(&seed, polygon.count);
        const double *a = polygon.points[i], *b = polygon.points[(i + 1) % polygon.count];
        double dx = b[1] - a[1], dy = a[0] - b[0];
        int x = (int)floor((a[0] + b[0] + dx) / 2), y = (int)floor((a[1] + b[1] + dy) / 2);
        if (x < 0 || y < 0 || x >= SIZE || y >= SIZE || is_filled[x][y]) continue;
        is_filled[x][y] = true;
        const double added[2][2] = {{a[0] + dx, a[1] + dy}, {b[0] + dx, b[1] + dy}};
        memmove(polygon.points + i + 3, polygon.points + i + 1,
                (polygon.count - i - 1) * sizeof *polygon.points);
        memcpy(polygon.points + i + 1, added, sizeof added);
        polygon.count += 2;
    }
    check_triangulation(&polygon, 0, _i, SIZE);
}

TEST_EACH(triangulation_covers_exactly_the_face_for_a_large_random_star, 3) {
    static test_polygon polygon;
    uint64_t seed = (uint64_t)_i;
    for (polygon.count = 0; polygon.count < 2000;) {
        double angle = polygon.count * 2 * MATH_PI / 2000, radius = rng_between(&seed, 1, 5);
        add_corner(&polygon, 5 + radius * cos(angle), 5 + radius * sin(angle));
    }
    check_triangulation(&polygon, 0, _i, 10);
}

TEST_EACH(face_does_not_occlude_when_it_intersects_itself, 2) {
    const char *path = write_text("a.obj", _i ? "v 0 0 0\nv 4 0 0\nv 1 3 0\nv 3 3 0\nf 1 2 3 4"
                                              : "v 0 0 0\nv 4 0 0\nv 0 3 0\nv 4 3 0\nf 1 2 3 4");
    vc_level *level = load_level(path, nullptr);
    ck_assert(level->entities[0].triangle_count == 2 && level->entities[0].flags == 0);
    vc_level_destroy(level);
    inject_load_allocation_failures((vc_level_desc){.path = path});
}
