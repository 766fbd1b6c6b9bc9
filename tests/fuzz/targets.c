// The fuzz targets of the file parsers, and their seeds.
#include "tests/fuzz/targets.h"

#include "common/base/memory.h"
#include "common/geometry/aabb.h"
#include "tests/fuzz/calls.h"
#include "tests/fuzz/gltf_seeds.h"
#include "tests/level/samples.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <viscell/bake.h>
#include <viscell/replay.h>
#include <viscell/viscell.h>

#ifdef HAVE_VCB
#include <xxhash.h>
#include <zstd.h>
#endif

constexpr size_t PATH_SIZE = 512;
constexpr size_t MAX_HEAP_SIZE = 256 << 20;

static const char *const chains[] = {"octree", "quadtree",           "bsp",
                                     "portal", "visgroup,absportal", "occlusion:shapes=1"};

static const char *scratch_directory;
// These keep the plugins loaded, since libFuzzer cannot track one that is unloaded.
static vc_stage *plugin_holders[countof(chains)];
static size_t bytes_in_use;

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: check failed: %s\n", __FILE__, __LINE__, #condition);          \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

static void *resize_capped(void *, void *memory, size_t old_size, size_t size) {
    if (size && bytes_in_use - old_size + size > MAX_HEAP_SIZE) return nullptr;
    bytes_in_use += size - old_size;
    if (size) return realloc(memory, size);
    free(memory);
    return nullptr;
}

static const vc_allocator capped_allocator = {.resize = resize_capped};

static const char *get_scratch_path(const char *name) {
    static char path[PATH_SIZE];
    snprintf(path, sizeof path, "%s/%s", scratch_directory, name);
    return path;
}

static FILE *create_scratch_file(const char *name) {
    remove(get_scratch_path(name)); // On ext4, rewriting a truncated file forces a flush.
    return fopen(get_scratch_path(name), "wb");
}

static const char *write_scratch_file(const char *name, const void *bytes, size_t size) {
    FILE *file = create_scratch_file(name);
    REQUIRE(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    return get_scratch_path(name);
}

void fuzz_start(const char *directory) {
    scratch_directory = directory;
    sample_map map;
    init_sample_map(&map);
    write_scratch_file("sample.bsp", &map, sizeof map);
    mkdir(get_scratch_path("scripts"), 0700);
    for (size_t i = 0; i < countof(chains); i++)
        (void)vc_stage_create(&(vc_stage_desc){.chain = chains[i]}, &plugin_holders[i], nullptr);
}

void fuzz_stop() {
    for (size_t i = 0; i < countof(chains); i++) vc_stage_destroy(plugin_holders[i]);
}

static vc_level *load_level_file(const char *path, const char *data_directory) {
    vc_level *level = nullptr;
    vc_error error = {};
    vc_status status =
        vc_level_load(&(vc_level_desc){path, data_directory, true, .allocator = capped_allocator},
                      &level, &error);
    REQUIRE(status == VC_OK || (error.code == status && *error.message && !level));
    return level;
}

static void check_query(const vc_stage *stage, const vc_observer *observer) {
    vc_query *query = nullptr;
    vc_ids visible = {};
    vc_explanation explanation;
    if (vc_query_create(stage, &query, nullptr) != VC_OK) return;
    (void)vc_query_run(query, observer, &visible, nullptr);
    REQUIRE(visible.count <= vc_stage_entity_count(stage));
    for (uint32_t i = 0; i < visible.count; i++)
        REQUIRE(vc_stage_entity(stage, visible.ids[i]).generation);
    (void)vc_query_explain(query, observer, 0, &explanation, nullptr);
    vc_query_destroy(query);
}

// Queries from inside the samples' first room, at both of its scales, and from outside.
static void run_sample_queries(vc_stage *stage) {
    static const vc_look looks[] = {{{4, 2.5, 1}, .target = {20, 2, 1}},
                                    {{64, 128, 50}, .target = {500, 120, 40}},
                                    {{-900, 700, 800}, .target = {}}};
    for (size_t i = 0; i < countof(looks); i++) {
        vc_observer observer;
        REQUIRE(vc_observer_look(&observer, &looks[i], nullptr) == VC_OK);
        check_query(stage, &observer);
        (void)vc_door_set(stage, 0, i % 2, nullptr);
    }
}

static vc_stage *build_fuzzed_stage(const vc_level *level, const char *chain) {
    vc_builder builder = vc_builder_level(level);
    vc_stage *stage = nullptr;
    vc_error error;
    vc_status status = vc_stage_build(
        &builder, &(vc_stage_desc){chain, .allocator = capped_allocator}, &stage, &error);
    if (status != VC_OK && *chain) return build_fuzzed_stage(level, "");
    if (status == VC_OK || status == VC_ERROR_MEMORY) return stage;
    fprintf(stderr, "a level that loaded does not build: %s\n", error.message);
    abort();
}

// Builds, queries and destroys `level`, and returns false if it is nullptr. Each input gets one
// chain, so that its run is quick.
static bool check_and_destroy_level(vc_level *level, size_t chain_index) {
    if (level) {
        for (uint32_t id = 0; id < level->entity_count; id++)
            REQUIRE(aabb_is_valid(&level->entities[id].bounds));
        chain_index %= countof(chains);
        vc_stage *stage =
            build_fuzzed_stage(level, plugin_holders[chain_index] ? chains[chain_index] : "");
        if (stage) run_sample_queries(stage);
        vc_stage_destroy(stage);
        vc_level_destroy(level);
    }
    REQUIRE(bytes_in_use == 0);
    return level;
}

static bool run_map(const uint8_t *bytes, size_t size) {
    return check_and_destroy_level(
        load_level_file(write_scratch_file("input.bsp", bytes, size), nullptr), size);
}

static void seed_map(fuzz_seed_callback *add_seed, void *user) {
    struct {
        sample_map map;
        char padding[countof(chains)];
    } file = {};
    init_sample_map(&file.map);
    for (size_t i = 0; i < countof(chains); i++) add_seed(user, &file, sizeof file.map + i);
}

static void add_text_seeds(const char *text, fuzz_seed_callback *add_seed, void *user) {
    char padded[4096];
    for (int i = 0; i < (int)countof(chains); i++)
        add_seed(user, padded, (size_t)snprintf(padded, sizeof padded, "%s%*s", text, i, ""));
}

#ifdef HAVE_LIBZIP
static bool run_shaders(const uint8_t *bytes, size_t size) {
    write_scratch_file("scripts/input.shader", bytes, size);
    vc_level *level = load_level_file("sample.bsp", scratch_directory);
    REQUIRE(level); // A shader script never causes a map to be rejected.
    return check_and_destroy_level(level, size);
}

static void seed_shaders(fuzz_seed_callback *add_seed, void *user) {
    add_text_seeds(sample_scripts, add_seed, user);
}
#endif

// A level that was read must also survive being written and read again.
static bool run_level(const uint8_t *bytes, size_t size) {
    vc_level *level = load_level_file(write_scratch_file("input.json", bytes, size), nullptr);
    if (level && size % 4 == 0) {
        FILE *file = create_scratch_file("written.json");
        REQUIRE(file && vc_level_write(level, file, nullptr) == VC_OK && fclose(file) == 0);
        vc_level *reloaded = load_level_file(get_scratch_path("written.json"), nullptr);
        REQUIRE(reloaded && reloaded->entity_count == level->entity_count);
        vc_level_destroy(reloaded);
    }
    return check_and_destroy_level(level, size);
}

static void seed_level(fuzz_seed_callback *add_seed, void *user) {
    add_text_seeds(sample_level, add_seed, user);
    add_text_seeds("{\"viscell\": 1, \"map\": \"sample.bsp\"}", add_seed, user);
    vc_level *map = load_level_file(get_scratch_path("sample.bsp"), nullptr);
    char *text = nullptr;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    REQUIRE(map && vc_level_write(map, file, nullptr) == VC_OK);
    vc_level_destroy(map);
    for (size_t i = 0; i < countof(chains); i++) {
        fputc(' ', file);
        fflush(file);
        add_seed(user, text, size);
    }
    fclose(file);
    free(text);
}

static bool run_cameras(const uint8_t *bytes, size_t size) {
    vc_level *level = load_level_file(
        write_scratch_file("cameras.json", sample_level, strlen(sample_level)), nullptr);
    size_t chain_index = size % countof(chains);
    vc_stage *stage =
        build_fuzzed_stage(level, plugin_holders[chain_index] ? chains[chain_index] : "");
    REQUIRE(stage);
    bool accepted = true;
    for (const char *cursor = (const char *)bytes, *end = cursor + size, *next; cursor < end;
         cursor = next) {
        next = memchr(cursor, '\n', (size_t)(end - cursor));
        next = next ? next + 1 : end;
        vc_camera_line *line = nullptr;
        accepted &= !vc_camera_line_parse(cursor, (size_t)(next - cursor), VC_AXIS_Z,
                                          &capped_allocator, &line, nullptr);
        if (line && vc_camera_line_apply(line, stage, nullptr) == VC_OK)
            check_query(stage, &line->observer);
        vc_camera_line_destroy(line);
    }
    vc_stage_destroy(stage);
    vc_level_destroy(level);
    REQUIRE(bytes_in_use == 0);
    return accepted;
}

static void seed_cameras(fuzz_seed_callback *add_seed, void *user) {
    add_text_seeds(sample_cameras, add_seed, user);
}

#ifdef HAVE_VCB
typedef struct fuzz_vcb_header {
    char magic[8];
    uint32_t version, body_size;
    uint64_t checksum;
} fuzz_vcb_header;

static fuzz_vcb_header saved_header;

// The input is the body of the file. It is compressed and given its checksum here.
static bool run_vcb(const uint8_t *bytes, size_t size) {
    char *file = malloc(sizeof(fuzz_vcb_header) + ZSTD_compressBound(size));
    char *packed = file + sizeof(fuzz_vcb_header);
    size_t packed_size = ZSTD_compress(packed, ZSTD_compressBound(size), bytes, size, 1);
    fuzz_vcb_header header = saved_header;
    header.body_size = (uint32_t)size;
    header.checksum = XXH3_64bits_withSeed(packed, packed_size, size);
    memcpy(file, &header, sizeof header);
    const char *path = write_scratch_file("input.vcb", file, sizeof header + packed_size);
    free(file);
    return check_and_destroy_level(load_level_file(path, nullptr), header.checksum);
}

static void add_baked_seed(const char *path, fuzz_seed_callback *add_seed, void *user) {
    static char packed[1 << 16], body[1 << 16];
    vc_level *level = load_level_file(path, nullptr), *baked = nullptr;
    REQUIRE(level && vc_level_bake(level, nullptr, &baked, nullptr) == VC_OK);
    REQUIRE(vc_level_save(baked, get_scratch_path("seed.vcb"), nullptr) == VC_OK);
    vc_level_destroy(baked);
    vc_level_destroy(level);
    FILE *file = fopen(get_scratch_path("seed.vcb"), "rb");
    REQUIRE(file && fread(&saved_header, sizeof saved_header, 1, file) == 1);
    size_t size = ZSTD_decompress(body, sizeof body, packed, fread(packed, 1, sizeof packed, file));
    REQUIRE(!ZSTD_isError(size) && fclose(file) == 0);
    add_seed(user, body, size);
}

static void seed_vcb(fuzz_seed_callback *add_seed, void *user) {
    add_baked_seed(get_scratch_path("sample.bsp"), add_seed, user);
    add_baked_seed(write_scratch_file("seed.json", sample_level, strlen(sample_level)), add_seed,
                   user);
}
#endif

#ifdef HAVE_MESHES
static bool run_gltf(const uint8_t *bytes, size_t size) {
    bool is_binary = size >= 4 && memcmp(bytes, "glTF", 4) == 0;
    return check_and_destroy_level(
        load_level_file(write_scratch_file(is_binary ? "input.glb" : "input.gltf", bytes, size),
                        nullptr),
        size);
}

static bool run_obj(const uint8_t *bytes, size_t size) {
    write_scratch_file("input.mtl", bytes, size);
    return check_and_destroy_level(
        load_level_file(write_scratch_file("input.obj", bytes, size), nullptr), size);
}

// The input is its own material library too.
static void seed_obj(fuzz_seed_callback *add_seed, void *user) {
    static const char text[] =
        "mtllib input.mtl\nnewmtl glass\nd 0.5\nTf 1 1 1\no wall\nv 3 0 0\nv 3 3 0\nv 0 3 0\n"
        "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 2 1 0\nv 2 0 0\nf 1 2 3 4 5 6 7 8\n"
        "o hall-room\nv 1 1 5\nf 1 2 9\nf 3 4 9\no gate-portal\nf 5 8 7 6\n"
        "o gate-door\nf 5/1 8//1 7\nusemtl glass\nf -5 -3 \\\n-4\nl 1 2\n";
    add_seed(user, text, strlen(text));
}

static bool run_fbx(const uint8_t *bytes, size_t size) {
    return check_and_destroy_level(
        load_level_file(write_scratch_file("input.fbx", bytes, size), nullptr), size);
}

static void seed_fbx(fuzz_seed_callback *add_seed, void *user) {
    static const char text[] =
        "FBXHeaderExtension: { FBXVersion: 7400 }\nObjects: {\n"
        "Geometry: 1, \"\", \"Mesh\" { Vertices: *12 { a: 0,0,0,1,0,0,1,1,0,0,1,0 }\n"
        "PolygonVertexIndex: *4 { a: 0,1,2,-4 } }\n"
        "Model: 2, \"Model::wall\", \"Mesh\" { Properties70: {\n"
        "P: \"Lcl Rotation\", \"\", \"\", \"\",0,30,0 } }\n"
        "Deformer: 3, \"\", \"Skin\" { }\nDeformer: 4, \"\", \"Cluster\" { Indexes: *1 { a: 2 }\n"
        "Weights: *1 { a: 1 } Transform: *16 { a: 1,0,0,0,0,1,0,0,0,0,1,0,0,0,1,1 } } }\n"
        "Connections: { C: \"OO\",2,0 C: \"OO\",1,2 C: \"OO\",3,1 C: \"OO\",4,3 C: \"OO\",2,4 }\n";
    add_seed(user, text, strlen(text));
}
#endif

const fuzz_target fuzz_targets[] = {{"map", run_map, seed_map},
#ifdef HAVE_LIBZIP
                                    {"shaders", run_shaders, seed_shaders},
#endif
                                    {"calls", fuzz_run_calls, fuzz_seed_calls},
                                    {"level", run_level, seed_level},
                                    {"cameras", run_cameras, seed_cameras},
#ifdef HAVE_VCB
                                    {"vcb", run_vcb, seed_vcb},
#endif
#ifdef HAVE_MESHES
                                    {"gltf", run_gltf, fuzz_seed_gltf},
                                    {"obj", run_obj, seed_obj},
                                    {"fbx", run_fbx, seed_fbx},
#endif
                                    {0}};
