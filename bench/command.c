/* The viscell command as a whole process: its CPU time on all threads, and its peak memory. A
   number as the argument times only a level file of that many entities. */
#include "bench/harness.h"
#include "common/base/message.h"
#include "common/base/random.h"

#include <fcntl.h>
#include <ftw.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <viscell/level.h>

constexpr int LINE_SIZE = 4096;
constexpr int MAX_ARGUMENT_COUNT = 16;
constexpr int MAP_TARGET_MS = 100;

/* A child starts with its parent's peak, so this program holds no level in memory. */
typedef struct process_cost {
    double nanoseconds, megabytes;
} process_cost;

/* The program itself and not libtool's script for it, which takes longer than a small query. The
   script for this benchmark has put the libraries on the path. */
static char program_path[LINE_SIZE];

static process_cost run_once(const char *text, int expected_status) {
    char copy[LINE_SIZE], *line = copy;
    snprintf(copy, sizeof copy, "%s", text);
    char *command_line[MAX_ARGUMENT_COUNT + 2] = {program_path};
    for (int i = 1; i <= MAX_ARGUMENT_COUNT && (command_line[i] = strsep(&line, " ")); i++)
        continue;
    posix_spawn_file_actions_t redirections;
    posix_spawn_file_actions_init(&redirections);
    posix_spawn_file_actions_addopen(&redirections, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&redirections, STDERR_FILENO, "errors", O_WRONLY | O_CREAT,
                                     0666);
    pid_t child = 0;
    int status = 0;
    struct rusage usage;
    if (posix_spawn(&child, program_path, &redirections, nullptr, command_line, environ) != 0 ||
        wait4(child, &status, 0, &usage) < 0 || !WIFEXITED(status) ||
        WEXITSTATUS(status) != expected_status)
        bench_die("the command failed; see command-*/errors");
    posix_spawn_file_actions_destroy(&redirections);
    return (process_cost){(double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e9 +
                              (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e3,
                          (double)usage.ru_maxrss / 1024};
}

/* The best of three runs, or of fewer if they are long. The line's words hold no blanks. */
PRINTF_FORMAT(2, 3) static process_cost run_command(int expected_status, const char *format, ...) {
    const double time_budget_ns = 0.4e9;
    process_cost best = {INFINITY, 0};
    for (int round = 0; round < 3 && (!round || round * best.nanoseconds < time_budget_ns);
         round++) {
        char line[LINE_SIZE];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(line, sizeof line, format, arguments);
        va_end(arguments);
        process_cost current = run_once(line, expected_status);
        if (current.nanoseconds < best.nanoseconds) best = current;
    }
    return best;
}

static void print_cost(const char *label, process_cost measured) {
    char full_label[LINE_SIZE];
    snprintf(full_label, sizeof full_label, "%s (%.0f MiB)", label, measured.megabytes);
    bench_print_time(full_label, measured.nanoseconds);
}

static FILE *create_file(const char *path) {
    FILE *file = fopen(path, "w");
    if (!file) bench_die("cannot write in the working directory");
    return file;
}

static void write_cameras(const char *path, uint32_t count) {
    FILE *file = create_file(path);
    uint64_t seed = 1;
    for (uint32_t i = 0; i < count; i++) {
        double x = rng_between(&seed, 0, 60), yaw = rng_between(&seed, 0, 7);
        fprintf(file, "{\"eye\": [%.9g, 1.6, 9], \"target\": [%.9g, 1.6, %.9g]}\n", x, x + cos(yaw),
                9 + sin(yaw));
    }
    fclose(file);
}

static void write_boxes(const char *path, uint32_t count) {
    FILE *file = create_file(path);
    uint64_t seed = 1;
    fputs("{\"viscell\": 1, \"entities\": [", file);
    for (uint32_t i = 0; i < count; i++) {
        float position[3];
        for (int k = 0; k < 3; k++) position[k] = rng_between(&seed, -500, 500);
        fprintf(file, "%s\n{\"name\":\"box-%u\",\"min\":[%.2f,%.2f,%.2f],\"max\":[%.2f,%.2f,%.2f]}",
                i ? "," : "", i, position[0], position[1], position[2], position[0] + 1,
                position[1] + 2, position[2] + 1);
    }
    fputs("]}\n", file);
    fclose(file);
}

static void time_boxes(uint32_t count) {
    char label[64];
    write_boxes("boxes.json", count);
    snprintf(label, sizeof label, "query, .json of %u boxes", count);
    print_cost(label, run_command(0, "query boxes.json --cameras one"));
}

static void time_rejection(const char *label, const char *item) {
    constexpr int SIZE = 30000000;
    FILE *file = create_file("junk.json");
    fputs("{\"viscell\": 1, \"entities\": [", file);
    for (size_t size = 0; size < SIZE; size += strlen(item)) fputs(item, file);
    fputs("0]}", file);
    fclose(file);
    print_cost(label, run_command(2, "query junk.json --cameras one"));
}

static void time_level_files() {
    time_boxes(100);
    time_boxes(10000);
    time_boxes(1000000);
    time_boxes(100000);
    print_cost("info, the last", run_command(0, "info boxes.json"));
#ifdef HAVE_VCB
    run_command(0, "bake boxes.json -o boxes.vcb");
    process_cost one_camera = run_command(0, "query boxes.vcb --cameras one --cells octree");
    process_cost many_cameras = run_command(0, "query boxes.vcb --cameras many --cells octree");
    print_cost("query, the same as .vcb", one_camera);
    bench_print_time("each further camera there",
                     (many_cameras.nanoseconds - one_camera.nanoseconds) / 9999);
#endif
    time_rejection("refusing 30 MB of empty lists", "[],");
    time_rejection("refusing 30 MB of zeros", "0,");
}

#ifdef HAVE_MESHES
/* A row of rooms, each with a portal, a door and props. Mesh 0 is a tetrahedron at the origin that
   reaches 1 on each axis, and mesh 1 its face across x. */
static void write_gltf(const char *path, uint32_t rooms) {
    constexpr int PROPS_PER_ROOM = 17;
    constexpr int NODES_PER_ROOM = PROPS_PER_ROOM + 3;
    static const float points[12][3] = {{0, 0, 0}, {0, 0, 1}, {0, 1, 0}, {0, 0, 0},
                                        {1, 0, 0}, {0, 0, 1}, {0, 0, 0}, {0, 1, 0},
                                        {1, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    FILE *file = create_file("points.bin");
    fwrite(points, sizeof points, 1, file);
    fclose(file);
    file = create_file(path);
    fputs("{\"asset\":{\"version\":\"2.0\"},\"scene\":0,\"scenes\":[{\"nodes\":[", file);
    for (uint32_t i = 0; i < rooms * NODES_PER_ROOM; i++) fprintf(file, "%s%u", i ? "," : "", i);
    fputs("]}],\"nodes\":[", file);
    for (uint32_t i = 0; i < rooms * NODES_PER_ROOM; i++) {
        static const char *const node_types[][2] = {{"-room", "\"mesh\":0,\"scale\":[4,4,4]"},
                                                    {"-portal", "\"mesh\":1"},
                                                    {"-door", "\"mesh\":1"},
                                                    {"", "\"mesh\":0"}};
        const char *const *node_type = node_types[i % NODES_PER_ROOM < 3 ? i % NODES_PER_ROOM : 3];
        fprintf(file, "%s\n{\"name\":\"n%u%s\",%s,\"translation\":[%u,0,0]}", i ? "," : "", i,
                node_type[0], node_type[1], i / NODES_PER_ROOM * 4);
    }
    fputs("],\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0}}]},"
          "{\"primitives\":[{\"attributes\":{\"POSITION\":1}}]}],\"accessors\":["
          "{\"bufferView\":0,\"componentType\":5126,\"count\":12,\"type\":\"VEC3\"},"
          "{\"bufferView\":0,\"componentType\":5126,\"count\":3,\"type\":\"VEC3\"}],"
          "\"bufferViews\":[{\"buffer\":0,\"byteLength\":144}],"
          "\"buffers\":[{\"uri\":\"points.bin\",\"byteLength\":144}]}",
          file);
    fclose(file);
}

static void time_scenes() {
    write_gltf("rooms.gltf", 5000);
    print_cost("query, glTF: 100,000 nodes, 5,000 rooms",
               run_command(0, "query rooms.gltf --cameras one"));
    FILE *file = create_file("things.obj");
    for (uint32_t i = 0; i < 100000; i++)
        fprintf(file, "o n%u\nv %u 0 0\nv %u 1 0\nv %u 0 1\ng n%u\nf -3 -2 -1\n", i, i, i, i, i);
    fclose(file);
    print_cost("query, OBJ of 100,000 objects", run_command(0, "query things.obj --cameras one"));

    file = create_file("meshes.json");
    fputs("{\"viscell\": 1, \"entities\": [", file);
    for (uint32_t i = 0; i < 500; i++) {
        char name[32];
        snprintf(name, sizeof name, "%u.obj", i);
        FILE *mesh = create_file(name);
        fprintf(mesh, "v %u 0 0\nv %u 1 0\nv %u 0 1\nf 1 2 3\n", i, i, i);
        fclose(mesh);
        fprintf(file, "%s{\"mesh\": \"%s\"}", i ? "," : "", name);
    }
    fputs("]}", file);
    fclose(file);
    print_cost("query, .json that names 500 OBJ files",
               run_command(0, "query meshes.json --cameras one"));
}
#endif

static void time_school() {
    const char *school = "../levels/school.json";
    process_cost one_camera = run_command(0, "query %s --cameras one", school);
    print_cost("query, the school", one_camera);
    bench_print_time(
        "each further camera there",
        (run_command(0, "query %s --cameras many", school).nanoseconds - one_camera.nanoseconds) /
            9999);
    process_cost explained = run_command(0, "explain %s --cameras many --entity 44", school);
    bench_print_time("explain, for each camera there",
                     (explained.nanoseconds - one_camera.nanoseconds) / 9999);
    print_cost("info, the school", run_command(0, "info %s", school));
    print_cost("compare --no-bake --json --map, the school",
               run_command(0, "compare %s --no-bake --json --map map.png", school));
    print_cost("conform octree", run_command(0, "conform octree"));
    print_cost("conform portal --level, the school",
               run_command(0, "conform portal --level %s", school));
}

typedef struct command_map_times {
    const char *chain;
    double sum, slowest;
    uint32_t count;
    char slowest_name[64];
} command_map_times;

static void time_map(void *user, const char *name) {
    command_map_times *maps = user;
    char line[LINE_SIZE];
    snprintf(line, sizeof line, "query %s --data game --cameras one --cells %s", name, maps->chain);
    double time = run_once(line, 0).nanoseconds;
    if (time > maps->slowest) time = fmin(time, run_command(0, "%s", line).nanoseconds);
    maps->sum += time;
    maps->count++;
    if (time < maps->slowest) return;
    maps->slowest = time;
    snprintf(maps->slowest_name, sizeof maps->slowest_name, "%s", name);
}

static void time_maps(const char *directory, const char *chain) {
    command_map_times maps = {.chain = chain};
    BENCH_OK(
        vc_level_list_maps(&(vc_level_desc){.data_folder = directory}, time_map, &maps, &error));
    if (!maps.count) return;
    char label[64];
    snprintf(label, sizeof label, "query, mean map, %s", chain);
    bench_print_time(label, maps.sum / maps.count);
    char slowest[160];
    snprintf(slowest, sizeof slowest, "%s, %s", maps.slowest_name, maps.chain);
    bench_print_ratio(slowest, maps.slowest, "the limit", MAP_TARGET_MS * 1e6, 1);
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

int main(int argc, char **argv) {
    char directory[] = "command-XXXXXX", *maps = getenv("VISCELL_MAPS");
    maps = maps ? realpath(maps, nullptr) : nullptr;
    if (!realpath(".libs/viscell", program_path) && !realpath("viscell", program_path))
        bench_die("run this in the build directory");
    if (!mkdtemp(directory) || chdir(directory) != 0)
        bench_die("cannot write in the working directory");
    bench_print_section("The command, as a whole process");
    write_cameras("one", 1);
    write_cameras("many", 10000);
    if (argc > 1) {
        time_boxes((uint32_t)strtoul(argv[1], nullptr, 10));
    } else {
        print_cost("--version", run_command(0, "--version"));
        if (maps && symlink(maps, "game") == 0) {
            time_maps(maps, "portal");
            time_maps(maps, "portal,occlusion:shapes=1");
        }
        time_school();
        time_level_files();
#ifdef HAVE_MESHES
        time_scenes();
#endif
    }
    free(maps);
    return chdir("..") != 0 || nftw(directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS) != 0;
}
