// The blocks that plugins derive from a model and cache on it. See vc_host.add_model_cache.
#ifndef CORE_STAGE_MODEL_CACHE_H
#define CORE_STAGE_MODEL_CACHE_H

#include <viscell/model.h>

const void *vci_model_find_cache(const vc_model *model, const char *key);
const void *vci_model_add_cache(const vc_model *model, const char *key, const void *data,
                                size_t size);

#endif
