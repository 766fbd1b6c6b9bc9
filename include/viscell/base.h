// Types that every part of viscell shares: statuses, boxes, and the callbacks that a host program
// supplies.
//
// These conventions hold in every header, unless a comment says otherwise.
//
// Errors: a call that can fail returns a vc_status and, on failure, changes nothing and fills in
// `error`, which may be NULL. Any such call can return VC_ERROR_MEMORY, and VC_ERROR_ARGUMENT for a
// NULL pointer. Each comment lists the call's other errors.
//
// NULL: a pointer may be NULL only where its comment says so, and an array only if its count is 0.
// Given NULL, a call without a status does nothing, and returns what it would for an empty object.
//
// Ownership: a call copies what it needs from its arguments, and keeps no pointer to them.
// Allocators, loggers, job systems and other callbacks must outlive the objects that they are given
// to.
//
// Descriptors: in a `_desc` struct, zero means the default.
//
// Units: lengths are in the game's own world units, and angles in degrees. A matrix is 16 floats in
// column-major order.
//
// Threads: a call that takes no Stage or other viscell object may run on any thread. See stage.h
// for the rest.
#ifndef VISCELL_BASE_H
#define VISCELL_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The version of these headers, as "major.minor.patch".
#define VC_VERSION "0.1.0"

#ifdef __cplusplus
#define VC_EXTERN extern "C"
#else
#define VC_EXTERN extern
#endif

// Of the Windows compilers, only Clang for MinGW supports symbol visibility.
#if defined(_WIN32) && !(defined(__MINGW32__) && defined(__clang__))
#define VC_API VC_EXTERN
#else
#define VC_API VC_EXTERN __attribute__((visibility("default")))
#endif

// The id, index or number that stands for no entity, Cell or door.
#define VC_NONE UINT32_MAX

// Each status with its short description. docs/api.md has the causes.
#define VC_STATUSES(X)                                                                             \
    X(VC_OK, "done")                                                                               \
    X(VC_ERROR_MEMORY, "out of memory")                                                            \
    X(VC_ERROR_ARGUMENT, "bad argument")                                                           \
    X(VC_ERROR_BOUNDS, "bad bounds or transform")                                                  \
    X(VC_ERROR_CAMERA, "unusable camera")                                                          \
    X(VC_ERROR_HANDLE, "stale handle")                                                             \
    X(VC_ERROR_UNKNOWN, "unknown name")                                                            \
    X(VC_ERROR_PLUGIN, "unusable plugin")                                                          \
    X(VC_ERROR_DATA, "bad level data")                                                             \
    X(VC_ERROR_FILE, "cannot read or write a file")                                                \
    X(VC_ERROR_LIMIT, "past a limit")                                                              \
    X(VC_ERROR_STATE, "not possible in this state")                                                \
    X(VC_ERROR_CYCLE, "a cycle")                                                                   \
    X(VC_ERROR_CANCELLED, "cancelled")                                                             \
    X(VC_ERROR_UNSUPPORTED, "not in this build or on this machine")

// A C23 or C++17 program can define VC_NODISCARD as [[nodiscard]], so that the compiler warns of
// each ignored status.
#ifndef VC_NODISCARD
#define VC_NODISCARD
#endif

#define VC_STATUS_CODE(code, text) code,
typedef enum VC_NODISCARD vc_status { VC_STATUSES(VC_STATUS_CODE) } vc_status;
#undef VC_STATUS_CODE

// The details of a failure. A call that succeeds does not write to it.
typedef struct vc_error {
    vc_status code;    // The status that the call returned.
    char message[508]; // The location and the cause, null-terminated.
} vc_error;

// Returns the short description of `status`, as a static string.
VC_API const char *vc_status_text(vc_status status);

// An axis-aligned bounding box (AABB). It is valid if it is finite, with min <= max on each axis,
// so it may be flat or a point.
typedef struct vc_box {
    float min[3], max[3]; // The corners, as x, y, z.
} vc_box;

// A world axis, such as the one that points up.
typedef enum vc_axis { VC_AXIS_DEFAULT, VC_AXIS_X, VC_AXIS_Y, VC_AXIS_Z } vc_axis;

// A memory allocator. All zero means the C library's.
typedef struct vc_allocator {
    // As realloc, with `old_size` given, in bytes: it allocates if `memory` is NULL, and frees if
    // `size` is 0. It returns NULL on failure, and then leaves `memory` valid. Every thread that
    // uses the library may call it.
    void *(*resize)(void *user, void *memory, size_t old_size, size_t size);
    void *user; // Passed to `resize`.
} vc_allocator;

// The severity of a log message.
typedef enum vc_log_level { VC_LOG_INFO, VC_LOG_WARNING } vc_log_level;

// A destination for log messages. All zero discards them.
typedef struct vc_logger {
    // Receives one line without its newline. `message` is valid during the call.
    void (*write)(void *user, vc_log_level level, const char *message);
    void *user; // Passed to `write`.
} vc_logger;

// A SIMD instruction set. BEST is the widest one that the processor has. BASE is SSE2 on x86-64 and
// NEON on AArch64. Every set gives the same results.
typedef enum vc_simd { VC_SIMD_BEST, VC_SIMD_BASE, VC_SIMD_AVX2, VC_SIMD_AVX512 } vc_simd;

// Returns the widest instruction set that this processor supports; it also supports every narrower
// one.
VC_API vc_simd vc_simd_best(void);

// Returns the name of `simd`, such as "AVX2", as a static string.
VC_API const char *vc_simd_name(vc_simd simd);

#endif
