// Reads the depth buffer of the first scheme in the chain that has one.
#include "common/base/arguments.h"
#include "core/query/query.h"

#include <viscell/depth_buffer.h>

vc_status vc_query_read_depth_buffer(vc_query *query, const vc_observer *observer,
                                     vc_depth_buffer *buffer, vc_error *error) {
    REQUIRE_NON_NULL(error, query, observer, buffer);
    RETURN_IF_ERROR(vci_query_prepare(query, observer, error));
    if (observer->sight != VC_SIGHT_POINT && observer->sight != VC_SIGHT_PARALLEL)
        return vci_set_error(
            error, VC_ERROR_CAMERA,
            "the observer is a range query or a point light, which has no projection");
    for (uint32_t index = 0; index < query->stage->scheme_count; index++) {
        const scheme_instance *scheme = query->stage->schemes[index];
        if (scheme->plugin.get_depth_buffer == nullptr) continue;
        const vc_pass *pass = vci_query_begin_scheme(query, index, observer, false);
        scheme->plugin.get_depth_buffer(scheme->self, pass, buffer);
        return VC_OK;
    }
    return vci_set_error(error, VC_ERROR_STATE,
                         "no scheme in the chain has a depth buffer; add \"occlusion\" to it");
}
