// Helpers that the tests of the level library share. A `name` is a path in the temporary directory.
#ifndef TESTS_LEVEL_SUPPORT_H
#define TESTS_LEVEL_SUPPORT_H

#include "tests/level/samples.h"
#include "tests/support/test.h"

#include <viscell/replay.h>

#define EXPECT_BOX_EQ(box, ...)                                                                    \
    EXPECT(boxes_equal(&(box), &(vc_box){__VA_ARGS__}), "%s is (%g %g %g) to (%g %g %g)", #box,    \
           (box).min[0], (box).min[1], (box).min[2], (box).max[0], (box).max[1], (box).max[2])
bool boxes_equal(const vc_box *a, const vc_box *b);

// Writes `text` with each ' replaced by ", and creates its directories. Returns its path.
const char *write_text(const char *name, const char *text);

vc_level *load_level(const char *path, const char *data_directory);
// Loads and destroys a level, checks that nothing leaks, and returns the status.
vc_status try_load_level(const char *path, const char *data_directory, vc_error *error);
vc_stage *build_stage(const vc_level *level, const char *chain);

// Returns a bit for each id that a query with `observer` returns.
uint32_t get_visible_mask(const vc_stage *stage, const vc_observer *observer);

// Returns the JSON that vc_level_write writes. The caller frees it.
char *serialize_level(const vc_level *level);

typedef struct zip_entry {
    const char *name;
    const void *bytes;
    size_t size;
    uint32_t claimed_size; // If not 0, the entry claims to be deflated and to have this size.
} zip_entry;

// Writes an uncompressed archive, and returns its path. `entries` ends with one that has no name.
const char *write_zip(const char *name, const zip_entry *entries);

// Writes a glTF scene with these `roots` and `nodes`, and returns its path. Its meshes are: 0, a
// cube from -1 to 1; 1, a square across x from -1 to 1; 2, a glass cube; 3, a cube and a glass
// square; 4, a two-sided square; 5, that square and a cube. `extra_members` are further top-level
// members, each followed by a comma.
const char *write_gltf(const char *name, const char *roots, const char *nodes,
                       const char *extra_members);

// Loads the level and builds a Stage once for each allocation, which is made to fail.
void inject_load_allocation_failures(vc_level_desc desc);

#endif
