// Data directories: the search order, archives, shader scripts and art.
#include "tests/level/support.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define TEXT_ENTRY(name, text) {name, text, .size = strlen(text)}

static const char *write_game_directory(const char *scripts) {
    sample_map map;
    init_sample_map(&map);
    write_zip("game/pak0.pk3", (zip_entry[]){{"Maps/Two.bsp", &map, .size = sizeof map},
                                             TEXT_ENTRY("scripts/all.shader", scripts),
                                             TEXT_ENTRY("textures/cloth.JPG", "woven"),
                                             TEXT_ENTRY("textures/stone.tga", "hewn"),
                                             {}});
    return test_get_temp_path("game");
}

TEST(surface_occludes_only_if_opaque_static_flat_and_in_world) {
    vc_level *level = load_level("maps/two.bsp", write_game_directory(sample_scripts));
    static const uint32_t flags[SAMPLE_SURFACE_COUNT] = {[WEST_FLOOR] = VC_ENTITY_OCCLUDER,
                                                         [EAST_FLOOR] = VC_ENTITY_OCCLUDER,
                                                         [GLASS] = VC_ENTITY_TWO_SIDED,
                                                         [BANNER] = VC_ENTITY_OCCLUDER |
                                                                    VC_ENTITY_TWO_SIDED};
    for (uint32_t id = 0; id < SAMPLE_SURFACE_COUNT; id++)
        EXPECT(level->entities[id].flags == flags[id], "surface %u", id);
    EXPECT_BOX_EQ(level->entities[WATER].bounds, {30, 32, 12}, {66, 64, 20});
    ck_assert(level->sources[0].in_data_folder && !level->art);
    vc_level_destroy(level);
}

#define STONE_SHADER(body) "textures/stone\n{\n" body "\n}\n"
#define OPAQUE_STAGE "{\nmap a.tga\n}"

static const struct {
    const char *script;
    uint32_t flags;
} shader_cases[] = {
    {STONE_SHADER(OPAQUE_STAGE), VC_ENTITY_OCCLUDER},
    {STONE_SHADER("{ map a.tga blendFunc GL_ONE GL_ZERO }\n{ map b.tga blendFunc add }"),
     VC_ENTITY_OCCLUDER},
    {STONE_SHADER("// surfaceparm trans\n/* cull none\n*/ sort opaque\n" OPAQUE_STAGE),
     VC_ENTITY_OCCLUDER},
    {"other\n{\nqer_editorimage textures/stone\n{ blendFunc add }\n}\n" STONE_SHADER(OPAQUE_STAGE),
     VC_ENTITY_OCCLUDER},
    {STONE_SHADER("cull twosided\n" OPAQUE_STAGE), VC_ENTITY_OCCLUDER | VC_ENTITY_TWO_SIDED},
    {STONE_SHADER("cull none\n" OPAQUE_STAGE) STONE_SHADER(OPAQUE_STAGE), VC_ENTITY_TWO_SIDED},
    {STONE_SHADER("cull back\n" OPAQUE_STAGE), VC_ENTITY_TWO_SIDED},
    {STONE_SHADER("deformVertexes autosprite\n" OPAQUE_STAGE), VC_ENTITY_TWO_SIDED},
    {STONE_SHADER("{ map a.tga\nblendFunc GL_DST_COLOR GL_ZERO }"), 0},
    {STONE_SHADER("{ map a.tga\nalphaFunc GE128 }"), 0},
    {STONE_SHADER(OPAQUE_STAGE "\n{ map b.tga\nalphaFunc GE128 }"), VC_ENTITY_OCCLUDER},
    {STONE_SHADER("{ map $lightmap }\n{ map b.tga\nalphaFunc GE128 }"), 0},
    {STONE_SHADER("{ map a.tga\ndepthFunc equal }"), 0},
    {STONE_SHADER("{ map a.tga\ndetail }"), 0},
    {STONE_SHADER("q3map_material portal\n" OPAQUE_STAGE), VC_ENTITY_OCCLUDER},
    {STONE_SHADER("surfaceparm trans\n" OPAQUE_STAGE), 0},
    {STONE_SHADER("deformVertexes normal 1 1\n" OPAQUE_STAGE), 0},
    {STONE_SHADER("polygonOffset\n" OPAQUE_STAGE), 0},
    {STONE_SHADER("sort additive\n" OPAQUE_STAGE), 0},
    {STONE_SHADER("portal\n" OPAQUE_STAGE), 0},
    {STONE_SHADER("skyParms - 512 -\n" OPAQUE_STAGE), 0},
    {STONE_SHADER("surfaceparm nomarks"), 0},
    {STONE_SHADER("{ blendFunc add }") STONE_SHADER(OPAQUE_STAGE), 0},
    {"\xEF\xBB\xBFTextures\\STONE.tga{\r\n{MAP a.tga\r\nBLENDFUNC Blend}}", 0},
    {"textures/stone\n{\n" OPAQUE_STAGE, 0},
    {"textures/banner\n{\n{\n" STONE_SHADER("{ blendFunc add }"), 0},
    {STONE_SHADER("{\n}"), 0},
    {STONE_SHADER("{ videoMap intro.roq }"), 0},
    {STONE_SHADER("{ map a{b}.tga }"), VC_ENTITY_OCCLUDER},
    {STONE_SHADER("{ map a.tga rgbGen wave sin 0 1 0 1 blendFunc add }"), 0},
    {STONE_SHADER("{ map a.tga rgbGen const ( 1 1 1 ) alphaGen const 1 }"), VC_ENTITY_OCCLUDER},
    {STONE_SHADER("{ map a.tga// }\n}"), VC_ENTITY_OCCLUDER},
    {STONE_SHADER("cull none\ncull front\n" OPAQUE_STAGE),
     VC_ENTITY_OCCLUDER | VC_ENTITY_TWO_SIDED},
    {"textures/{fence\n{\n}\n" STONE_SHADER("cull none\n" OPAQUE_STAGE),
     VC_ENTITY_OCCLUDER | VC_ENTITY_TWO_SIDED},
    // The game draws each of these as its default shader, which does not block from behind.
    {STONE_SHADER("cull none\nunknown\n" OPAQUE_STAGE), VC_ENTITY_TWO_SIDED},
    {STONE_SHADER("cull none\n{ map a.tga\ntcMod scroll 1 1 }"), VC_ENTITY_TWO_SIDED},
    {STONE_SHADER("cull none\n" OPAQUE_STAGE) "unclosed\n{\n", VC_ENTITY_TWO_SIDED},
    {"textures/stone.tga\n{\ncull none\n" OPAQUE_STAGE "\n}", VC_ENTITY_TWO_SIDED},
    {"stray }\n}\n" STONE_SHADER("{ blendFunc add }"), 0},
};

TEST_EACH(shader_occludes_only_if_every_definition_is_opaque_and_static, countof(shader_cases)) {
    vc_level *level = load_level("maps/two.bsp", write_game_directory(shader_cases[_i].script));
    ck_assert_uint_eq(level->entities[WEST_FLOOR].flags, shader_cases[_i].flags);
    vc_level_destroy(level);
}

TEST(render_data_is_loaded_on_request) {
    vc_level *level = nullptr;
    vc_level_desc desc = {"maps/two.bsp", write_game_directory(sample_scripts), .art = true};
    ASSERT_OK(vc_level_load(&desc, &level, &error));
    const vc_art *art = level->art;
    const vc_material *banner = &art->materials[art->surfaces[BANNER].material];
    ck_assert_str_eq(banner->image, "textures/cloth.jpg");
    ck_assert(banner->image_size == 5 && memcmp(banner->image_bytes, "woven", 5) == 0);
    ck_assert(banner->two_sided && !banner->unlit && banner->scroll[0] == 0.5F && !banner->blend);
    const vc_material *glass = &art->materials[art->surfaces[GLASS].material];
    ck_assert(glass->blend == VC_BLEND_ALPHA && glass->unlit && !glass->image);
    const vc_art_surface *floor = &art->surfaces[WEST_FLOOR];
    ck_assert_str_eq(art->materials[floor->material].image, "textures/stone.tga");
    ck_assert(floor->lightmap == VC_NONE && art->surfaces[ARCH].vertices);
    for (size_t i = 0; i < 6; i++)
        ck_assert(floor->vertices[i].uv[0] * 248 == level->entities[WEST_FLOOR].triangles[3 * i]);
    vc_level_destroy(level);
    inject_load_allocation_failures(desc);
}

static void copy_to_string(void *user, const void *bytes, size_t size) {
    snprintf(user, 64, "%.*s", (int)size, (const char *)bytes);
}

static void expect_file_content(const char *directory, const char *name, const char *expected) {
    char content[64] = "";
    ASSERT_OK(vc_level_read_file(&(vc_level_desc){name, .data_folder = directory}, copy_to_string,
                                 content, &error));
    ck_assert_str_eq(content, expected);
}

TEST(search_order_is_loose_files_then_packages_from_the_last_name) {
    write_text("order/t/loose", "loose");
    write_zip("order/pak0.pk3", (zip_entry[]){TEXT_ENTRY("t/loose", "pak0"),
                                              TEXT_ENTRY("t/a", "pak0"),
                                              TEXT_ENTRY("t/b", "pak0"),
                                              TEXT_ENTRY("t/c", "pak0"),
                                              {}});
    write_zip("elsewhere.zip",
              (zip_entry[]){TEXT_ENTRY("T\\B", "pak1"), TEXT_ENTRY("t/c", "pak1"), {}});
    ck_assert(symlink(test_get_temp_path("elsewhere.zip"), test_get_temp_path("order/PAK1.PK3")) ==
              0);
    write_text("order/pak2.pk3dir/t/c", "pak2");
    write_text("order/pak2.pk3dir/t/d", "pak2");
    write_zip("order/pakz.pk3",
              (zip_entry[]){TEXT_ENTRY("t/d", "pakz"), TEXT_ENTRY("t/e", "pakz"), {}});
    write_zip("order/pak_.pk3", (zip_entry[]){TEXT_ENTRY("t/e", "pak_"), {}});
    static const char *const expected[][2] = {{"T\\LOOSE", "loose"}, {"t/a", "pak0"},
                                              {"t/b", "pak1"},       {"t/c", "pak2"},
                                              {"t/d", "pakz"},       {"t/e", "pak_"}};
    for (size_t i = 0; i < countof(expected); i++)
        expect_file_content(test_get_temp_path("order"), expected[i][0], expected[i][1]);
}

TEST(archive_yields_the_last_of_duplicate_entries) {
    write_zip("twice/pak0.pk3", (zip_entry[]){TEXT_ENTRY("t/a", "first"),
                                              TEXT_ENTRY("t/a", "second"),
                                              TEXT_ENTRY("c:b", ""),
                                              {}});
    expect_file_content(test_get_temp_path("twice"), "t/a", "second");
}

// A self-extracting archive has a program before it, which its offsets do not count.
TEST(archive_is_read_if_bytes_precede_it) {
    FILE *file =
        fopen(write_zip("plain.zip", (zip_entry[]){TEXT_ENTRY("t/a", "content"), {}}), "rb");
    constexpr size_t PREFIX_SIZE = 100;
    char bytes[512] = "#!/bin/sh";
    const size_t size = fread(bytes + PREFIX_SIZE, 1, sizeof bytes - PREFIX_SIZE, file);
    fclose(file);
    write_text("prefixed/pak0.pk3", "");
    test_write_temp_file("prefixed/pak0.pk3", bytes, PREFIX_SIZE + size);
    expect_file_content(test_get_temp_path("prefixed"), "t/a", "content");
}

static void count_warning(void *count, vc_log_level level, const char *) {
    *(int *)count += level == VC_LOG_WARNING;
}

TEST(archive_is_skipped_with_a_warning_if_it_cannot_be_opened) {
    write_zip("broken/pak0.pk3", (zip_entry[]){TEXT_ENTRY("t/a", "intact"), {}});
    write_text("broken/pak1.pk3", "PK\3\4 and no more");
    write_text("broken/._pak0.pk3", "metadata from macOS");
    ck_assert(symlink("missing", test_get_temp_path("broken/pak2.pk3")) == 0);
    ck_assert(mkfifo(test_get_temp_path("broken/pak3.pk3"), 0600) == 0);
    int warning_count = 0;
    char content[64] = "";
    const vc_level_desc desc = {"t/a", test_get_temp_path("broken"),
                                .logger = {count_warning, &warning_count}};
    ASSERT_OK(vc_level_read_file(&desc, copy_to_string, content, &error));
    ck_assert_str_eq(content, "intact");
    ck_assert_int_eq(warning_count, 2);
}

static bool is_stone_occluder(const char *data_directory) {
    sample_map map;
    init_sample_map(&map);
    vc_level *level = load_level(test_write_temp_file("two.bsp", &map, sizeof map), data_directory);
    const bool is_occluder = level->entities[WEST_FLOOR].flags & VC_ENTITY_OCCLUDER;
    vc_level_destroy(level);
    return is_occluder;
}

TEST(scripts_are_found_through_links_and_in_subdirectories_of_archives) {
    const char *blended = STONE_SHADER("{ map a.tga blendFunc add }");
    write_text("linked/scripts/other.shader", "");
    ck_assert(is_stone_occluder(test_get_temp_path("linked")));
    write_text("target.txt", blended);
    ck_assert(symlink("../../target.txt", test_get_temp_path("linked/scripts/A.SHADER")) == 0);
    ck_assert(!is_stone_occluder(test_get_temp_path("linked")));

    write_text("nested/scripts/other.shader", "");
    write_zip("nested/pak0.pk3", (zip_entry[]){TEXT_ENTRY("scripts/a/b/c.shader", blended), {}});
    ck_assert(is_stone_occluder(test_get_temp_path("nested")));
    write_zip("nested/pak0.pk3", (zip_entry[]){TEXT_ENTRY("scripts\\a\\c.shader", blended), {}});
    ck_assert(!is_stone_occluder(test_get_temp_path("nested")));
}

TEST(material_comes_from_the_first_definition_in_the_last_script_of_the_search_order) {
    const char *directory = write_game_directory(STONE_SHADER("{ map a.tga blendFunc add }")
                                                     STONE_SHADER(OPAQUE_STAGE));
    write_zip("game/pak1.pk3",
              (zip_entry[]){TEXT_ENTRY("scripts/z.shader", STONE_SHADER(OPAQUE_STAGE)), {}});
    vc_level *level = nullptr;
    ASSERT_OK(
        vc_level_load(&(vc_level_desc){"maps/two.bsp", directory, .art = true}, &level, &error));
    ck_assert(level->art->materials[level->art->surfaces[WEST_FLOOR].material].blend ==
              VC_BLEND_ADD);
    vc_level_destroy(level);
    ck_assert(unlink(test_get_temp_path("game/pak1.pk3")) == 0);
}

TEST(data_directory_loads_with_more_archives_than_file_descriptors) {
    constexpr int MAX_OPEN_FILES = 32;
    for (int i = 0; i < 2 * MAX_OPEN_FILES; i++) {
        char archive[32], name[16];
        snprintf(archive, sizeof archive, "many/%d.pk3", i);
        snprintf(name, sizeof name, "t/%d", i);
        write_zip(archive, (zip_entry[]){TEXT_ENTRY(name, archive), {}});
    }
    struct rlimit original_limit;
    ck_assert(getrlimit(RLIMIT_NOFILE, &original_limit) == 0);
    ck_assert(setrlimit(RLIMIT_NOFILE, &(struct rlimit){MAX_OPEN_FILES, original_limit.rlim_max}) ==
              0);
    expect_file_content(test_get_temp_path("many"), "t/50", "many/50.pk3");
    ck_assert(setrlimit(RLIMIT_NOFILE, &original_limit) == 0);
}

// An allocator that replaces an archive during its request number `trigger_request`.
typedef struct archive_replacer {
    size_t request_count, trigger_request;
} archive_replacer;

static void *reallocate_and_replace_archive(void *user, void *memory, size_t, size_t size) {
    archive_replacer *replacer = user;
    if (++replacer->request_count == replacer->trigger_request)
        ck_assert(rename(test_get_temp_path("update.zip"), test_get_temp_path("live/pak0.pk3")) ==
                  0);
    if (size) return realloc(memory, size);
    free(memory);
    return nullptr;
}

TEST(archive_gives_one_version_or_error_if_replaced_during_load) {
    for (int i = 0; i < 32; i++) { // So many that pak0.pk3 is closed, and opened again.
        char name[32];
        snprintf(name, sizeof name, "live/%d.pk3", i);
        write_zip(name, (zip_entry[]){TEXT_ENTRY("t/b", "other"), {}});
    }
    int failure_count = 0;
    for (archive_replacer replacer = {}; replacer.trigger_request <= replacer.request_count;) {
        replacer = (archive_replacer){.trigger_request = replacer.trigger_request + 1};
        write_zip("live/pak0.pk3", (zip_entry[]){TEXT_ENTRY("t/a", "old"), {}});
        write_zip("update.zip",
                  (zip_entry[]){TEXT_ENTRY("t/c", "bad"), TEXT_ENTRY("t/a", "new"), {}});
        vc_level_desc desc = {"t/a", test_get_temp_path("live"),
                              .allocator = {reallocate_and_replace_archive, &replacer}};
        char content[64] = "";
        vc_error error;
        if (vc_level_read_file(&desc, copy_to_string, content, &error) == VC_OK) {
            EXPECT(!strcmp(content, "old") || !strcmp(content, "new"), "it read \"%s\"", content);
        } else {
            EXPECT(strstr(error.message, "pak0.pk3: it changed"), "%s", error.message);
            failure_count++;
        }
    }
    ck_assert_int_gt(failure_count, 0);
}

static void *load_repeatedly(void *directory) {
    for (int i = 0; i < 20; i++) vc_level_destroy(load_level("maps/two.bsp", directory));
    return nullptr;
}

TEST(load_succeeds_on_concurrent_threads) {
    char *directory = strdup(write_game_directory(sample_scripts));
    // libzip calls mktime. Without TZ, glibc then reloads the time zone under a lock that
    // ThreadSanitizer cannot see.
    ck_assert(setenv("TZ", "UTC0", 1) == 0);
    tzset();
    pthread_t other;
    ck_assert(pthread_create(&other, nullptr, load_repeatedly, directory) == 0);
    load_repeatedly(directory);
    ck_assert(pthread_join(other, nullptr) == 0);
    free(directory);
}

TEST(load_error_names_missing_map_or_directory) {
    const char *directory = write_game_directory("");
    ASSERT_FAILS(VC_ERROR_FILE, "did you mean \"maps/two.bsp\"",
                 try_load_level("two.bsp", directory, &error));
    ASSERT_FAILS(VC_ERROR_FILE, "data directory nowhere",
                 try_load_level("two.bsp", "nowhere", &error));
}

TEST(archive_entry_is_rejected_before_extraction_if_too_large) {
    write_zip("bomb/pak0.pk3", (zip_entry[]){{"huge.bsp", "junk", 4, 0xF0000000},
                                             {"dense.json", "junk", 4, 50 << 20},
                                             {"lying.bsp", "junk", 4, 5000},
                                             {}});
    const char *directory = test_get_temp_path("bomb");
    ASSERT_FAILS(VC_ERROR_LIMIT, "in pak0.pk3: it unpacks to 4026531840",
                 try_load_level("huge.bsp", directory, &error));
    ASSERT_FAILS(VC_ERROR_LIMIT, "times the size", try_load_level("dense.json", directory, &error));
    ASSERT_FAILS(VC_ERROR_DATA, "damaged", try_load_level("lying.bsp", directory, &error));
}

TEST(archive_is_rejected_if_entry_name_is_too_long) {
    char name[2001] = "";
    for (size_t i = 0; i < 2000; i++) name[i] = i % 2 ? '/' : 'a';
    write_zip("deep/pak0.pk3", (zip_entry[]){TEXT_ENTRY(name, ""), {}});
    ASSERT_FAILS(VC_ERROR_LIMIT, "pak0.pk3: the name of entry 0 has 2000 bytes",
                 try_load_level("a.bsp", test_get_temp_path("deep"), &error));
}

static void load_every_eighth_map(void *user, const char *name) {
    if ((*(int *)user)++ % 8) return;
    vc_level *level = load_level(name, test_get_maps_directory());
    uint32_t occluder_count = 0;
    for (uint32_t id = 0; id < level->entity_count; id++)
        occluder_count += (level->entities[id].flags & VC_ENTITY_OCCLUDER) != 0;
    EXPECT(occluder_count > level->entity_count / 3 && level->spawn_count, "%s", name);
    vc_stage_destroy(build_stage(level, ""));
    vc_level_destroy(level);
}

TEST_MAPS(real_maps_load_and_build, 1) {
    int count = 0;
    ASSERT_OK(vc_level_list_maps(&(vc_level_desc){.data_folder = test_get_maps_directory()},
                                 load_every_eighth_map, &count, &error));
    ck_assert_int_gt(count, 8);
}
