// libviscell-conform: the conformance test that every plugin must pass. `viscell conform` is a thin
// wrapper. See docs/conformance.md.
#ifndef VISCELL_CONFORM_H
#define VISCELL_CONFORM_H

#include "builder.h"

#include <stdio.h>

// Each check, with its name in reports and the property that it tests.
#define VC_CHECKS(X)                                                                               \
    X(VC_CHECK_CRASH, "crash", "it does not crash or exit")                                        \
    X(VC_CHECK_HANG, "hang", "every call returns")                                                 \
    X(VC_CHECK_CALLS, "calls", "valid edits and queries succeed")                                  \
    X(VC_CHECK_TREE, "tree", "the Cells have one root and no cycle")                               \
    X(VC_CHECK_PLACEMENT, "placement", "each entity is in one Cell, the lowest that accepts it")   \
    X(VC_CHECK_RULE_1, "rule-1", "all in a fully visible Cell is visible")                         \
    X(VC_CHECK_RULE_2, "rule-2", "all in an invisible Cell is invisible")                          \
    X(VC_CHECK_LOST, "lost", "nothing that the reference sees or a new scheme keeps is culled")    \
    X(VC_CHECK_STRAY, "stray", "answers have no repeats, and nothing hidden or outside the view")  \
    X(VC_CHECK_FAST_PATHS, "fast-paths", "gather and narrow agree with the verdicts")              \
    X(VC_CHECK_SIMD, "simd", "every SIMD set gives the same answer")                               \
    X(VC_CHECK_EXPLAIN, "explain", "explanations agree with answers, and drawings are finite")     \
    X(VC_CHECK_PURE, "pure", "a query changes nothing and, once warm, allocates nothing")          \
    X(VC_CHECK_THREADS, "threads", "concurrent queries agree")                                     \
    X(VC_CHECK_MEMORY, "memory", "it recovers from a failed allocation")                           \
    X(VC_CHECK_LEAKS, "leaks", "it frees what it allocates")                                       \
    X(VC_CHECK_EXERCISED, "exercised", "it was given the data that it reads")

#define VC_CHECK_CODE(code, name, rule) code,
typedef enum vc_check { VC_CHECKS(VC_CHECK_CODE) VC_CHECK_COUNT } vc_check;
#undef VC_CHECK_CODE

struct vc_level;
struct vc_camera_line;

// The parameters of a test run.
typedef struct vc_conform_desc {
    const char *plugin;              // One name or path, with any options. Required.
    const char *plugin_path;         // As in vc_stage_desc.
    const vc_plugin *const *plugins; // As in vc_stage_desc.
    // Tests on this level, instead of generated level data. May be NULL.
    const vc_builder *level;
    uint64_t seed;        // The same seed generates the same scenes.
    uint32_t scenes;      // How many scenes to run; 64 by default.
    double seconds;       // The timeout of one plugin call; 10 by default.
    bool stop_at_failure; // Runs no more scenes after one has failed.
    // Does not fork, for debuggers; always so on Windows. A crash or hang is then the caller's.
    bool in_process;

    // Set this and the next to vc_level_write and vc_camera_line_write, for reports that include
    // their shrunken scenes. Both may be NULL.
    vc_status (*write_level)(const struct vc_level *level, FILE *file, vc_error *error);
    vc_status (*write_line)(const struct vc_camera_line *line, FILE *file, vc_error *error);
} vc_conform_desc;

// The result of one check.
typedef struct vc_conform_result {
    const char *name, *rule; // From VC_CHECKS.
    bool ran, failed;        // Whether it applied to the plugin, and whether it failed.
    char message[512];       // What went wrong, in the shrunken scene.

    // That scene's level; NULL if there is none, or if it is vc_conform_desc.level.
    const struct vc_level *level;
    const struct vc_camera_line *lines; // Its `line_count` replay frames.
    uint32_t line_count;
    // Lines of text for the steps that those cannot hold, such as a removal or a light.
    const char *rest;
} vc_conform_result;

// How much the plugin culled: sums over the queries with sight, in the scenes that have its data if
// it reads any.
typedef struct vc_conform_culling {
    // All entities; those in the volume; those returned; those that the reference sees.
    uint64_t entities, in_volume, kept, seen;
    // Non-empty Cells, by vc_verdict; see vc_query_verdicts.
    uint64_t verdicts[3], own[3];
} vc_conform_culling;

// The result of a test run. It owns all that it points to.
typedef struct vc_conform_report {
    char plugin[64];          // The plugin's name.
    uint64_t seed;            // From vc_conform_desc.
    uint32_t scenes, queries; // How many were run.
    // The number of failed checks; 0 means that the plugin conforms.
    uint32_t failures;
    vc_conform_result results[VC_CHECK_COUNT]; // Indexed by vc_check.
    vc_conform_culling culling;                // Statistics, which no check depends on.
} vc_conform_report;

// Runs the test, with each scene in a forked child process. The caller owns `*report`. A plugin
// that breaks a rule still gives VC_OK.
// Errors: those of vc_stage_build, as when the plugin is not found; VC_ERROR_ARGUMENT for an
// invalid field of `desc`.
VC_API vc_status vc_conform_run(const vc_conform_desc *desc, vc_conform_report **report,
                                vc_error *error);

// Frees `report`, which may be NULL.
VC_API void vc_conform_destroy(vc_conform_report *report);

// The format of a written report: plain text, the Test Anything Protocol, or JUnit XML.
typedef enum vc_conform_format {
    VC_CONFORM_TEXT,
    VC_CONFORM_TAP,
    VC_CONFORM_JUNIT
} vc_conform_format;

// Writes `report` to the file `to`, in `format`.
VC_API void vc_conform_write(const vc_conform_report *report, vc_conform_format format, FILE *to);

#endif
