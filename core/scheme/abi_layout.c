// The sizes of the frozen structs of ABI 1. Plugins allocate these or index arrays of them, so a
// change of size would break every plugin binary.
#include <viscell/cell.h>

static_assert(sizeof(vc_box) == 24);
static_assert(sizeof(vc_block) == 384);
static_assert(sizeof(vc_volume) == 276);

#if SIZE_MAX == UINT64_MAX
static_assert(sizeof(vc_observer) == 608);
static_assert(sizeof(vc_shape) == 88);
static_assert(sizeof(vc_edits) == 16);
static_assert(sizeof(vc_option) == 56);
static_assert(sizeof(vc_setting) == 16);
static_assert(sizeof(vc_value) == 40);
#endif
