// Tests of vc_level_bake's arguments, progress and failures, and of the .vcb file.
#include "tests/level/bake/query_fixture.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <viscell/replay.h>
#include <xxhash.h>
#include <zstd.h>

constexpr size_t HEADER_SIZE = 24;

static const char full_level[] =
    "{\"viscell\": 1, \"up\": \"z\", \"cells\": [\"visgroup\", \"portal\"], \"entities\": ["
    " {\"name\": \"desk\", \"min\": [1, 0, 1], \"max\": [2, 1, 2], \"color\": [1, 0.5, 0, 1],"
    "  \"transform\": [1,0,0,0, 0,1,0,0, 0,0,1,0, 3,0,0,1]},"
    " {\"name\": \"wall\", \"triangles\": [0,0,0, 4,0,0, 4,3,0], \"occluder\": true},"
    " {\"min\": [8, 0, 2], \"max\": [8, 2, 3], \"door\": \"front\"}],"
    " \"rooms\": [{\"name\": \"class\", \"min\": [0, 0, 0], \"max\": [8, 3, 6]}],"
    " \"portals\": [{\"rooms\": [\"class\", \"outside\"], \"one_way\": true, \"door\": \"front\","
    "  \"points\": [[8,0,2], [8,0,3], [8,2,3]]}],"
    " \"groups\": [{\"name\": \"floor\", \"min\": [0, 0, 0], \"max\": [8, 1, 6], \"walls\": "
    "[\"-x\"],"
    "  \"doors\": [\"front\"], \"distance\": 30, \"inside\": {\"min\": [0,0,0], \"max\": "
    "[8,3,6]}}],"
    " \"regions\": [{\"name\": \"wing\", \"min\": [0, 0, 0], \"max\": [8, 3, 6],"
    "  \"openings\": [{\"points\": [[8,0,2], [8,0,3], [8,2,3]], \"door\": \"back\"}]}],"
    " \"data\": {\"acme.grid/1\": {\"size\": [1, 2.5, null, true], \"label\": \"caf\\u00e9\"}}}";

typedef struct file_contents {
    char *bytes;
    size_t size;
} file_contents;

static void copy_file_contents(void *user, const void *bytes, size_t size) {
    *(file_contents *)user = (file_contents){memcpy(malloc(size + 1), bytes, size + 1), size};
}

static file_contents read_file(const char *path) {
    file_contents file = {};
    ASSERT_OK(
        vc_level_read_file(&(vc_level_desc){.path = path}, copy_file_contents, &file, &error));
    return file;
}

static file_contents write_json(const vc_level *level) {
    file_contents text = {};
    FILE *stream = open_memstream(&text.bytes, &text.size);
    ASSERT_OK(vc_level_write(level, stream, &error));
    fclose(stream);
    return text;
}

// Returns true if `a` and `b` are equal, and frees both.
static bool compare_and_free(file_contents a, file_contents b) {
    bool equal = a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
    free(a.bytes);
    free(b.bytes);
    return equal;
}

static vc_level *load_level_file(const char *path) {
    vc_level *level = nullptr;
    ASSERT_OK(vc_level_load(&(vc_level_desc){.path = path}, &level, &error));
    return level;
}

static void bake_to_file(const vc_level *level, const vc_bake_desc *desc, const char *name) {
    vc_level *baked = nullptr;
    ASSERT_OK(vc_level_bake(level, desc, &baked, &error));
    ASSERT_OK(vc_level_save(baked, test_get_temp_path(name), &error));
    vc_level_destroy(baked);
}

// Bakes full.json to full.vcb, and returns the source level.
static vc_level *bake_full_level() {
    vc_level *level =
        load_level_file(test_write_temp_file("full.json", full_level, sizeof full_level - 1));
    bake_to_file(level, nullptr, "full.vcb");
    return level;
}

TEST(baked_file_preserves_all_level_data) {
    vc_level *level = bake_full_level(), *baked = load_level_file(test_get_temp_path("full.vcb"));
    ck_assert_uint_eq(baked->data_count, level->data_count + 2);
    ck_assert_ptr_nonnull(((const vc_bsp *)vc_level_find(baked, VC_DATA_BSP))->pvs);
    vc_level without_cells = *baked;
    without_cells.data_count -= 2;
    ck_assert(compare_and_free(write_json(level), write_json(&without_cells)));
    vc_level_destroy(baked);
    vc_level_destroy(level);
}

// version1.vcb is version1.json as viscell 0.1.0 baked it.
TEST(baked_file_opens_whole_when_version_is_1) {
    static const unsigned char vcb[] = {
#embed "version1.vcb"
    };
    static const unsigned char json[] = {
#embed "version1.json"
    };
    ck_assert_int_eq(vcb[8], 1);
    vc_level *source = load_level_file(test_write_temp_file("version1.json", json, sizeof json));
    vc_level *baked = load_level_file(test_write_temp_file("version1.vcb", vcb, sizeof vcb));
    vc_level without_cells = *baked;
    without_cells.data_count -= 2;
    without_cells.chain = source->chain;
    without_cells.chain_is_default = source->chain_is_default;
    ck_assert(compare_and_free(write_json(source), write_json(&without_cells)));

    // Entity 1 is behind the wall and entity 2 is in front of it, until they exchange their ids.
    const vc_level_entity *entities = baked->entities;
    vc_level exchanged = *baked;
    exchanged.entities = (vc_level_entity[]){entities[0], entities[2], entities[1], entities[3]};
    for (uint32_t is_exchanged = 0; is_exchanged < 2; is_exchanged++) {
        query_fixture fixture = create_query_fixture(is_exchanged ? &exchanged : baked, "portal");
        ck_assert(is_entity_visible(&fixture, (dvec3){0, 0, 8}, (dvec3){}, 20, 2 - is_exchanged));
        ck_assert(!is_entity_visible(&fixture, (dvec3){0, 0, 8}, (dvec3){}, 20, 1 + is_exchanged));
        destroy_query_fixture(&fixture);
    }
    vc_level_destroy(baked);
    vc_level_destroy(source);
}

TEST(baked_file_keeps_transparent_triangle_count_of_each_instance) {
    const float triangles[18] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 1, 0, 1, 0, 1, 1};
    vc_level_entity entities[3];
    for (uint32_t id = 0; id < 3; id++)
        entities[id] = (vc_level_entity){
            .triangles = triangles, .triangle_count = 2, .transparent_triangle_count = 2 - id};
    bake_to_file(&(vc_level){.entities = entities, .entity_count = 3}, nullptr, "glass.vcb");
    vc_level *baked = load_level_file(test_get_temp_path("glass.vcb"));
    for (uint32_t id = 0; id < 3; id++)
        ck_assert_uint_eq(baked->entities[id].transparent_triangle_count, 2 - id);
    vc_level_destroy(baked);
}

TEST(baked_file_is_identical_for_any_thread_count) {
    test_building rooms = {.random = 5};
    add_room_grid(&rooms, (room_grid_desc){3, .detail = 4, .doorway_probability = 0.5,
                                           .flaw_probability = 0.02});
    vc_pool *pool = nullptr;
    ASSERT_OK(vc_pool_create(3, nullptr, &pool, &error));
    bake_to_file(&rooms.level, &(vc_bake_desc){.effort = TEST_PVS_EFFORT}, "one.vcb");
    bake_to_file(&rooms.level,
                 &(vc_bake_desc){.jobs = vc_pool_jobs(pool), .effort = TEST_PVS_EFFORT},
                 "three.vcb");
    ck_assert(compare_and_free(read_file(test_get_temp_path("one.vcb")),
                               read_file(test_get_temp_path("three.vcb"))));
    vc_pool_destroy(pool);
    free_building(&rooms);
}

TEST(bake_sets_portal_chain_when_level_is_empty) {
    bake_to_file(&(vc_level){}, nullptr, "empty.vcb");
    vc_level *baked = load_level_file(test_get_temp_path("empty.vcb"));
    ck_assert_str_eq(baked->chain, "portal");
    query_fixture fixture = create_query_fixture(baked, nullptr);
    ck_assert(!is_entity_visible(&fixture, (dvec3){}, (dvec3){1, 0, 0}, 60, 0));
    destroy_query_fixture(&fixture);
    vc_level_destroy(baked);
}

TEST(bake_error_names_entity_or_field_when_input_is_invalid) {
    float triangle[9] = {0, 0, 0, 1, 0, 0, 0, NAN, 0};
    vc_level_entity entities[2] = {
        [1] = {.triangles = triangle, .triangle_count = 1, .flags = VC_ENTITY_OCCLUDER}};
    vc_level level = {.entities = entities, .entity_count = 2}, *baked = nullptr;
    ASSERT_FAILS(VC_ERROR_BOUNDS, "entity 1: a triangle",
                 vc_level_bake(&level, nullptr, &baked, &error));
    triangle[7] = 3e38F;
    ASSERT_FAILS(VC_ERROR_LIMIT, "entity 1", vc_level_bake(&level, nullptr, &baked, &error));
    ASSERT_FAILS(VC_ERROR_ARGUMENT, "seconds",
                 vc_level_bake(&level, &(vc_bake_desc){.seconds = -1}, &baked, &error));
    ASSERT_FAILS(VC_ERROR_ARGUMENT, "effort is -2",
                 vc_level_bake(&level, &(vc_bake_desc){.effort = -2}, &baked, &error));
    ck_assert_ptr_null(baked);
}

typedef struct progress_observer {
    const char *cancel_step;
    vc_bake_progress last;
} progress_observer;

static bool check_progress(void *user, const vc_bake_progress *progress) {
    progress_observer *observer = user;
    bool is_same_step = observer->last.step && strcmp(observer->last.step, progress->step) == 0;
    EXPECT(progress->done >= (is_same_step ? observer->last.done : 0) && progress->done <= 1,
           "%s is %g done after %g", progress->step, progress->done, observer->last.done);
    observer->last = *progress;
    return strcmp(progress->step, observer->cancel_step) != 0;
}

TEST_EACH(bake_progress_is_monotonic_and_cancels_in_each_step, 3) {
    test_building rooms = {};
    add_room_grid(&rooms, (room_grid_desc){2, .detail = 4, .doorway_probability = 1});
    test_heap heap = {};
    progress_observer observer = {.cancel_step = (const char *[]){"cells", "portals", "PVS"}[_i]};
    vc_bake_desc desc = {
        .progress = check_progress, .user = &observer, .allocator = test_make_allocator(&heap)};
    vc_level *baked = nullptr;
    ASSERT_FAILS(VC_ERROR_CANCELLED, "cancel", vc_level_bake(&rooms.level, &desc, &baked, &error));
    ck_assert_str_eq(observer.last.step, observer.cancel_step);
    ck_assert_uint_eq(heap.bytes, 0);
    free_building(&rooms);
}

TEST(bake_is_conservative_when_time_limit_expires) {
    test_building rooms = {};
    add_room_grid(&rooms, (room_grid_desc){3, .doorway_probability = 1});
    uint32_t marker = add_marker(&rooms, get_room_center(2, 0));
    vc_level *baked = nullptr;
    ASSERT_OK(vc_level_bake(&rooms.level, &(vc_bake_desc){.seconds = 1e-9}, &baked, &error));
    query_fixture fixture = create_query_fixture(baked, "bsp");
    ck_assert(
        is_entity_visible(&fixture, get_room_center(0, 0), get_room_center(2, 0), 60, marker));
    destroy_query_fixture(&fixture);
    vc_level_destroy(baked);
    free_building(&rooms);
}

TEST_EACH(bake_load_and_trace_leak_nothing_when_allocation_fails, 3) {
    vc_level *level = bake_full_level();
    vc_status status = VC_ERROR_MEMORY;
    for (size_t failing_request = 1; status != VC_OK; failing_request++) {
        test_heap heap = {.fail_at = failing_request};
        vc_leak leak = {.allocator = test_make_allocator(&heap)};
        vc_level_desc file = {.path = test_get_temp_path("full.vcb"), .allocator = leak.allocator};
        vc_level *result = nullptr;
        status = _i == 0   ? vc_level_bake(level, &(vc_bake_desc){.allocator = leak.allocator},
                                           &result, nullptr)
                 : _i == 1 ? vc_level_load(&file, &result, nullptr)
                           : vc_level_trace_leak(level, (float[]){3, 1, 1}, (float[]){3, 1, -1},
                                                 &leak, nullptr);
        EXPECT(status == (heap.requests < failing_request ? VC_OK : VC_ERROR_MEMORY),
               "request %zu: %s", failing_request, vc_status_text(status));
        vc_level_destroy(result);
        vc_leak_release(&leak);
        EXPECT(heap.bytes == 0, "request %zu: memory is lost", failing_request);
    }
    vc_level_destroy(level);
}

static void copy_warning(void *user, vc_log_level level, const char *message) {
    if (level == VC_LOG_WARNING) snprintf(user, 512, "%s", message);
}

static vc_source_state get_source_state(const char *name, char warning[512]) {
    vc_level *baked = nullptr;
    vc_level_desc desc = {.path = test_get_temp_path(name), .logger = {copy_warning, warning}};
    ASSERT_OK(vc_level_load(&desc, &baked, &error));
    const char *path = nullptr;
    vc_source_state state = vc_level_check_sources(baked, nullptr, &path);
    EXPECT(path && strstr(path, "level.json"), "the source is %s", path);
    vc_level_destroy(baked);
    return state;
}

TEST(baked_file_detects_source_change_when_both_are_moved) {
    ck_assert(!mkdir(test_get_temp_path("old"), 0700) &&
              !mkdir(test_get_temp_path("old/out"), 0700));
    vc_level *level =
        load_level_file(test_write_temp_file("old/level.json", full_level, sizeof full_level - 1));
    ck_assert_int_eq(vc_level_check_sources(level, nullptr, nullptr), VC_SOURCE_NONE);
    bake_to_file(level, nullptr, "old/out/level.vcb");
    vc_level_destroy(level);
    level =
        load_level_file(test_get_temp_path("old/out/level.vcb")); // A second bake keeps the source.
    bake_to_file(level, nullptr, "old/out/level.vcb");
    vc_level_destroy(level);
    ck_assert(!rename(test_get_temp_path("old"), test_get_temp_path("new")));

    char warning[512] = "";
    ck_assert_int_eq(get_source_state("new/out/level.vcb", warning), VC_SOURCE_SAME);
    ck_assert(!remove(test_get_temp_path("new/level.json")));
    ck_assert_int_eq(get_source_state("new/out/level.vcb", warning), VC_SOURCE_MISSING);
    ck_assert_str_eq(warning, "");
    test_write_temp_file("new/level.json", "{}", 2);
    ck_assert_int_eq(get_source_state("new/out/level.vcb", warning), VC_SOURCE_CHANGED);
    ck_assert_ptr_nonnull(strstr(warning, "level.json has changed"));
}

TEST(save_keeps_existing_file_when_disk_is_full) {
    vc_level *level = bake_full_level();
    ck_assert(!mkdir(test_get_temp_path("disk"), 0700));
    const char *path = test_write_temp_file("disk/old.vcb", "older", 5);
    struct rlimit original_limit;
    getrlimit(RLIMIT_FSIZE, &original_limit);
    signal(SIGXFSZ, SIG_IGN);
    vc_error save_error = {};
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, original_limit.rlim_max});
    vc_status status = vc_level_save(level, path, &save_error);
    setrlimit(RLIMIT_FSIZE, &original_limit);
    EXPECT(status == VC_ERROR_FILE && strstr(save_error.message, "old.vcb: "), "%s",
           save_error.message);
    ck_assert(compare_and_free(read_file(path), (file_contents){strdup("older"), 5}));
    ck_assert(!remove(path) && !rmdir(test_get_temp_path("disk")));

    ASSERT_FAILS(VC_ERROR_FILE, "directory", vc_level_save(level, path, &error));
    ASSERT_FAILS(VC_ERROR_ARGUMENT, "ends in .vcb",
                 vc_level_save(level, test_get_temp_path("full.json"), &error));
    vc_level_destroy(level);
}

static vc_status load_bytes(const char *bytes, size_t size, vc_error *error) {
    vc_level *level = nullptr;
    vc_level_desc desc = {.path = test_write_temp_file("changed.vcb", bytes, size)};
    vc_status status = vc_level_load(&desc, &level, error);
    vc_stage *stage = nullptr;
    vc_builder builder = vc_builder_level(level ? level : &(vc_level){});
    if (level) (void)vc_stage_build(&builder, &(vc_stage_desc){.chain = "bsp"}, &stage, nullptr);
    vc_stage_destroy(stage);
    vc_level_destroy(level);
    return status;
}

TEST(baked_file_error_names_cause_when_file_is_corrupt) {
    vc_level_destroy(bake_full_level());
    file_contents file = read_file(test_get_temp_path("full.vcb"));
    ASSERT_FAILS(VC_ERROR_DATA, "not a baked level", load_bytes("", 0, &error));
    ASSERT_FAILS(VC_ERROR_DATA, "cut short", load_bytes(file.bytes, 10, &error));
    ASSERT_FAILS(VC_ERROR_DATA, "cut short", load_bytes(file.bytes, file.size - 1, &error));
    file.bytes[file.size / 2] ^= 1;
    ASSERT_FAILS(VC_ERROR_DATA, "checksum", load_bytes(file.bytes, file.size, &error));
    file.bytes[8] = 3;
    ASSERT_FAILS(VC_ERROR_UNSUPPORTED, "version 3", load_bytes(file.bytes, file.size, &error));
    file.bytes[4] = '\n';
    ASSERT_FAILS(VC_ERROR_DATA, "line endings", load_bytes(file.bytes, file.size, &error));
    free(file.bytes);
}

// Loads a file with this `body` and a correct checksum, in the layout of docs/baking.md.
static vc_status load_body(const char *body, size_t size, uint32_t claimed_size, vc_error *error) {
    char *bytes = malloc(HEADER_SIZE + ZSTD_compressBound(size));
    size_t packed_size =
        ZSTD_compress(bytes + HEADER_SIZE, ZSTD_compressBound(size), body, size, -5);
    uint64_t checksum = XXH3_64bits_withSeed(bytes + HEADER_SIZE, packed_size, claimed_size);
    static const char signature[12] = "\x89VCB\r\n\x1a\n\2";
    memcpy(bytes, signature, sizeof signature);
    memcpy(bytes + 12, &claimed_size, 4);
    memcpy(bytes + 16, &checksum, 8);
    vc_status status = load_bytes(bytes, HEADER_SIZE + packed_size, error);
    free(bytes);
    return status;
}

TEST(baked_file_body_is_validated_when_checksum_matches) {
    vc_level_destroy(bake_full_level());
    file_contents file = read_file(test_get_temp_path("full.vcb"));
    static char body[1 << 16];
    uint32_t size = (uint32_t)ZSTD_decompress(body, sizeof body, file.bytes + HEADER_SIZE,
                                              file.size - HEADER_SIZE);
    free(file.bytes);
    ASSERT_OK(load_body(body, size, size, &error));
    ASSERT_FAILS(VC_ERROR_LIMIT, "would unpack", load_body(body, size, 1U << 30, &error));
    ASSERT_FAILS(VC_ERROR_DATA, "does not unpack", load_body(body, size, size - 1, &error));
    ASSERT_FAILS(VC_ERROR_DATA, "after the level's end",
                 load_body(body, size + 1, size + 1, &error));
    ASSERT_FAILS(VC_ERROR_DATA, "count is larger", load_body(body, size - 1, size - 1, &error));
    char *chain = memmem(body, size, "visgroup", 8);
    chain[1] = '/';
    ck_assert_int_ne(load_body(body, size, size, nullptr), VC_OK);
    chain[1] = 'i';

    uint64_t random = 1;
    uint32_t rejected_count = 0;
    for (uint32_t round = 0; round < 1500; round++) {
        char *byte = &body[rng_below(&random, size)], original = *byte;
        *byte = (char)(round % 2 ? 0xff : rng_next(&random));
        rejected_count += load_body(body, size, size, nullptr) != VC_OK;
        *byte = original;
    }
    ck_assert_uint_gt(rejected_count, 150);
}

TEST_MAPS(bake_keeps_tree_and_replaces_pvs_when_level_is_map, 1) {
    vc_level *map = nullptr;
    vc_level_desc desc = {.path = "maps/oa_bases3cl.bsp", .data_folder = test_get_maps_directory()};
    ASSERT_OK(vc_level_load(&desc, &map, &error));
    bake_to_file(map, nullptr, "map.vcb");
    vc_level *baked = load_level_file(test_get_temp_path("map.vcb"));
    const vc_bsp *original_bsp = vc_level_find(map, VC_DATA_BSP),
                 *baked_bsp = vc_level_find(baked, VC_DATA_BSP);
    ck_assert(original_bsp->node_count == baked_bsp->node_count &&
              original_bsp->cluster_count == baked_bsp->cluster_count);
    ck_assert_mem_eq(original_bsp->nodes, baked_bsp->nodes,
                     original_bsp->node_count * sizeof *original_bsp->nodes);
    int bit_counts[2] = {};
    for (size_t i = 0;
         i < (size_t)original_bsp->cluster_count * ((original_bsp->cluster_count + 7) / 8); i++) {
        bit_counts[0] += __builtin_popcount(original_bsp->pvs[i]);
        bit_counts[1] += __builtin_popcount(baked_bsp->pvs[i]);
    }
    EXPECT(bit_counts[1] != bit_counts[0] && abs(bit_counts[1] - bit_counts[0]) < bit_counts[0] / 5,
           "%d for %d", bit_counts[1], bit_counts[0]);
    ck_assert_int_eq(vc_level_check_sources(baked, test_get_maps_directory(), nullptr),
                     VC_SOURCE_SAME);
    vc_level_destroy(baked);
    vc_level_destroy(map);
}
