// The framework of every test program. test.c has main(), which runs each TEST as a Check case of
// the same name, so CK_RUN_CASE=name selects one.
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include "common/base/memory.h"
#include "common/base/random.h"

#include <check.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <viscell/viscell.h>

#undef fail // A deprecated macro of Check that collides with vc_host.fail.

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED 1
#elif defined(__has_feature)
#define SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define SANITIZED 0
#endif

void test_register(const char *name, const TTest *test, int iteration_count);

// TEST_EACH runs its body `iteration_count` times, with `_i` counting from 0.
#define TEST_EACH(name, iteration_count)                                                           \
    static void name##_body(int _i);                                                               \
    START_TEST(name) { name##_body(_i); }                                                          \
    END_TEST                                                                                       \
    [[gnu::constructor]] static void name##_register() {                                           \
        test_register(#name, name, iteration_count);                                               \
    }                                                                                              \
    static void name##_body([[maybe_unused]] int _i)
#define TEST(name) TEST_EACH(name, 1)

// Unlike ck_assert, these cost nothing when they pass. ASSERT_OK and ASSERT_FAILS declare `error`
// for the call, as in ASSERT_OK(vc_stage_commit(stage, &error)). ASSERT_FAILS requires
// `expected_status`, and a message that contains `expected_text`.
#define EXPECT(condition, ...)                                                                     \
    do {                                                                                           \
        if (!(condition)) ck_abort_msg(__VA_ARGS__);                                               \
    } while (0)
#define ASSERT_OK(...)                                                                             \
    do {                                                                                           \
        vc_error error;                                                                            \
        error.message[0] = 0;                                                                      \
        EXPECT((__VA_ARGS__) == VC_OK, "%s: %s", #__VA_ARGS__, error.message);                     \
    } while (0)
#define ASSERT_FAILS(expected_status, expected_text, ...)                                          \
    do {                                                                                           \
        vc_error error = {};                                                                       \
        vc_status actual_status = (__VA_ARGS__);                                                   \
        EXPECT(actual_status == (expected_status) && error.code == actual_status &&                \
                   strstr(error.message, expected_text),                                           \
               "%s returned \"%s\": %s", #__VA_ARGS__, vc_status_text(actual_status),              \
               error.message);                                                                     \
    } while (0)

// The state of an allocator that counts live `bytes` and allocation `requests`. If `fail_at` is n,
// the nth request fails.
typedef struct test_heap {
    atomic_size_t bytes, requests;
    size_t fail_at;
} test_heap;

vc_allocator test_make_allocator(test_heap *heap);

bool test_contains_id(vc_ids list, uint32_t id);

// These return the path of `name` in the build tree, or in a temporary directory that is removed
// when the program ends. A result stays valid for the next 15 calls.
const char *test_get_build_path(const char *name);
const char *test_get_temp_path(const char *name);
// Writes the file `name` in the temporary directory, and returns its path.
const char *test_write_temp_file(const char *name, const void *bytes, size_t size);

// Returns the directory of OpenArena's archives, or nullptr, in which case a TEST_MAPS is skipped.
const char *test_get_maps_directory();
#define TEST_MAPS(name, iteration_count)                                                           \
    TEST_EACH(name, test_get_maps_directory() ? (iteration_count) : 0)

#endif
