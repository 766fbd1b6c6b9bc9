// Replaces vcb.c in a build without zstd or xxHash.
#include "common/base/arguments.h"
#include "common/base/message.h"

#include <viscell/bake.h>

vc_status vc_level_check_save(const char *path, vc_error *error) {
    REQUIRE_NON_NULL(error, path);
    return vci_set_error(error, VC_ERROR_UNSUPPORTED,
                         "%s: this build writes no .vcb files: it was made without zstd and xxHash",
                         path);
}

vc_status vc_level_save(const vc_level *level, const char *path, vc_error *error) {
    REQUIRE_NON_NULL(error, level, path);
    return vc_level_check_save(path, error);
}
