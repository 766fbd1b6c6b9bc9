// The internal state behind a public vc_conform_report.
#ifndef CONFORM_REPORT_H
#define CONFORM_REPORT_H

#include "conform/scene.h"

#include <viscell/conform.h>

typedef struct full_report {
    vc_conform_report report; // First, so that the two structs have the same address.
    vc_conform_desc desc;
    plugin_profile profile;
    test_level level;
    // By vc_check: the shrunken scene of a failure, or nullptr.
    conform_scene *scenes[VC_CHECK_COUNT];
} full_report;

// replay.c. Sets the level, the camera lines and `rest` of `result`, in memory that `scene` owns.
// Returns false if allocation fails.
bool vci_scene_make_replay(conform_scene *scene, const plugin_profile *profile,
                           vc_conform_result *result);

#endif
