// The baker, in libviscell-level: it computes cells, portals and a PVS for any level. See
// docs/baking.md.
//
// Threads: any number of these calls may run at once, also on one level.
#ifndef VISCELL_BAKE_H
#define VISCELL_BAKE_H

#include "level.h"

// The progress of a bake.
typedef struct vc_bake_progress {
    const char *step;    // "cells", "portals" or "PVS".
    double done;         // The completed fraction of that step, from 0 to 1.
    double seconds_left; // The estimate for that step; negative until there is one.
} vc_bake_progress;

// The parameters of a bake. Cells and portals are always completed; the PVS is tightened until
// `effort` or `seconds` is spent.
typedef struct vc_bake_desc {
    vc_jobs jobs; // The result is the same for any number of workers.

    // A multiple of the default work budget, which does not depend on machine speed.
    double effort;
    // A timeout, from the start of the call. Without `effort`, the work then has no budget.
    double seconds;
    // Bakes no PVS: `portal` needs none, but `bsp` then culls by the frustum alone.
    bool skip_pvs;

    // Called often, by one thread at a time. Return false to cancel the bake. May be NULL.
    bool (*progress)(void *user, const vc_bake_progress *progress);
    void *user; // Passed to `progress`.

    vc_allocator allocator; // For the work and the result.
    vc_logger logger;       // Receives warnings about the level.
} vc_bake_desc;

// Creates a copy of `level` with VC_DATA_BSP and VC_DATA_BSP_PORTALS. A Quake 3 map keeps its tree
// and gets a new PVS; any other level gets cells from its occluders' opaque triangles. `desc` may
// be NULL. The caller owns `*baked`, which has the same entity ids and other data, but no render
// data.
//
// On another Stage, the data applies to each entity that has the same id, triangles, bounds and
// transform. Any other entity is culled by its bounds.
// Errors: VC_ERROR_CANCELLED; VC_ERROR_ARGUMENT for a negative `effort` or `seconds`;
// VC_ERROR_DATA, VC_ERROR_BOUNDS or VC_ERROR_LIMIT for a level that cannot be baked.
VC_API vc_status vc_level_bake(const vc_level *level, const vc_bake_desc *desc, vc_level **baked,
                               vc_error *error);

// Writes `level` to `path` as a .vcb, which records the files that the level was loaded from. An
// existing file is replaced only on success.
// Errors: those of vc_level_check_save; VC_ERROR_FILE if `path` leads to a source of the level
// other than the .vcb that it was loaded from.
VC_API vc_status vc_level_save(const vc_level *level, const char *path, vc_error *error);

// Checks, before a long bake, that vc_level_save can write to `path`.
// Errors: VC_ERROR_ARGUMENT unless it ends in ".vcb"; VC_ERROR_FILE if it is read-only or cannot be
// created; VC_ERROR_UNSUPPORTED in a build without zstd.
VC_API vc_status vc_level_check_save(const char *path, vc_error *error);

// The state of the files that a .vcb was baked from.
typedef enum vc_source_state {
    VC_SOURCE_NONE,    // The level is not from a .vcb, or that was not baked from a file.
    VC_SOURCE_SAME,    // All are unchanged.
    VC_SOURCE_CHANGED, // One has other content.
    VC_SOURCE_MISSING, // One cannot be read.
} vc_source_state;

// Reads the source files of `level`, which is from vc_level_load, and returns their state. With
// NULL `data_folder`, files in archives are missing. `path` is NULL, or receives the file that the
// result is about, which the level owns.
VC_API vc_source_state vc_level_check_sources(const vc_level *level, const char *data_folder,
                                              const char **path);

// A path between two points through the gaps of a level, with every door closed.
typedef struct vc_leak {
    // `point_count` world positions: the start, one in each gap, and the end.
    float *points;
    uint32_t point_count; // 0 if there is no path.
    // The index of the point in the smallest gap, which is the likely leak.
    uint32_t narrowest;
    vc_allocator allocator; // Set it, or zero it, before vc_level_trace_leak.
} vc_leak;

// Writes to `leak` the path from `from` to `to` whose narrowest gap is the widest. `level` need not
// be baked. Free the result with vc_leak_release.
// Errors: VC_ERROR_ARGUMENT for a point that is not finite; those of vc_level_bake.
VC_API vc_status vc_level_trace_leak(const vc_level *level, const float from[3], const float to[3],
                                     vc_leak *leak, vc_error *error);

// Frees the points of `leak`, which may be NULL.
VC_API void vc_leak_release(vc_leak *leak);

#endif
