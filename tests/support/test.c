// Implements test.h: the test runner, the counting allocator and the paths.
#include "tests/support/test.h"

#include <ftw.h>
#include <stdio.h>

constexpr uint32_t TEST_TIMEOUT_SECONDS = 300;
constexpr uint32_t PATH_BUFFER_COUNT = 16;
constexpr uint32_t PATH_SIZE = 1024;

static Suite *suite;
static char temp_directory[] = "/tmp/viscell-test-XXXXXX";

void test_register(const char *name, const TTest *test, int iteration_count) {
    if (!suite) suite = suite_create("viscell");
    if (!iteration_count) {
        printf("not run: %s\n", name);
        return;
    }
    TCase *tcase = tcase_create(name);
    tcase_set_timeout(tcase, TEST_TIMEOUT_SECONDS);
    tcase_add_loop_test(tcase, test, 0, iteration_count);
    suite_add_tcase(suite, tcase);
}

static void *reallocate_counted(void *user, void *memory, size_t old_size, size_t size) {
    test_heap *heap = user;
    if (size && ++heap->requests == heap->fail_at) return nullptr;
    heap->bytes += size - old_size;
    if (size) return realloc(memory, size);
    free(memory);
    return nullptr;
}

vc_allocator test_make_allocator(test_heap *heap) {
    return (vc_allocator){reallocate_counted, heap};
}

bool test_contains_id(vc_ids list, uint32_t id) {
    for (uint32_t i = 0; i < list.count; i++)
        if (list.ids[i] == id) return true;
    return false;
}

static const char *join_path(const char *directory, const char *name) {
    static char paths[PATH_BUFFER_COUNT][PATH_SIZE];
    static unsigned next;
    char *path = paths[next++ % PATH_BUFFER_COUNT];
    EXPECT(directory, "VISCELL_BUILD is not set; `make check` sets it");
    snprintf(path, PATH_SIZE, "%s/%s", directory, name);
    return path;
}

const char *test_get_build_path(const char *name) {
    return join_path(getenv("VISCELL_BUILD"), name);
}
const char *test_get_temp_path(const char *name) { return join_path(temp_directory, name); }

const char *test_write_temp_file(const char *name, const void *bytes, size_t size) {
    const char *path = test_get_temp_path(name);
    FILE *file = fopen(path, "wb");
    EXPECT(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0, "cannot write %s",
           path);
    return path;
}

const char *test_get_maps_directory() {
    const char *directory = getenv("VISCELL_MAPS");
    return directory && *directory ? directory : nullptr;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

int main() {
    if (!mkdtemp(temp_directory)) return EXIT_FAILURE;
    fflush(stdout);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failure_count = srunner_ntests_failed(runner);
    srunner_free(runner);
    nftw(temp_directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return failure_count ? EXIT_FAILURE : EXIT_SUCCESS;
}
