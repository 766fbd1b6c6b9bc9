// Parses a chain string, such as "bsp,occlusion:shapes=1".
#ifndef CORE_SCHEME_CHAIN_H
#define CORE_SCHEME_CHAIN_H

#include "core/scheme/scheme.h"

// Creates a stopped scheme for each entry of `chain`. The caller owns the first `*count` of
// `schemes`, even after a failure.
vc_status vci_open_chain(vc_stage *stage, const char *chain,
                         scheme_instance *schemes[VC_MAX_SCHEMES], uint32_t *count,
                         vc_error *error);

#endif
