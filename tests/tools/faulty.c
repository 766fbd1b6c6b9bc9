// A plugin that culls a box when one occluder triangle covers it, with a choice of faults that the
// checks must report. With fault=none it is correct for perspective cameras and unmoved walls.
#include "common/geometry/vector.h"

#include <viscell/cell.h>

typedef enum injected_fault {
    FAULT_NONE,
    FAULT_NEAR_PLANE,
    FAULT_LAYERS,
    FAULT_BACK_FACES
} injected_fault;

typedef struct faulty_scheme {
    const vc_host *host;
    injected_fault fault;
} faulty_scheme;

static vc_status create_scheme(const vc_host *host, const vc_setting *settings, void **self) {
    faulty_scheme *scheme = *self = host->resize(host, nullptr, sizeof *scheme);
    if (!scheme) return host->fail(host, VC_ERROR_MEMORY, "out of memory");
    *scheme = (faulty_scheme){host, (injected_fault)settings[0].number};
    return VC_OK;
}

static void destroy_scheme(void *self) {
    const faulty_scheme *scheme = self;
    scheme->host->resize(scheme->host, self, 0);
}

static bool covers_point(const faulty_scheme *scheme, const vc_observer *observer,
                         const float *triangle, bool two_sided, dvec3 point) {
    const dvec3 eye = dvec3_load(observer->eye), direction = dvec3_sub(point, eye);
    dvec3 corners[3];
    for (size_t i = 0; i < 3; i++) corners[i] = dvec3_sub(dvec3_load_floats(triangle + 3 * i), eye);
    const dvec3 normal =
        dvec3_cross(dvec3_sub(corners[1], corners[0]), dvec3_sub(corners[2], corners[0]));
    const double rate = dvec3_dot(normal, direction), t = dvec3_dot(normal, corners[0]) / rate;
    if (!(t > 0 && t < 0.999)) return false;
    if (rate > 0 && !two_sided && scheme->fault != FAULT_BACK_FACES) return false;
    for (int i = 0; i < 3; i++)
        if (rate * dvec3_dot(dvec3_cross(corners[i], corners[(i + 1) % 3]), direction) < 0)
            return false;
    return scheme->fault == FAULT_NEAR_PLANE ||
           plane_signed_distance(observer->near_plane, dvec3_add_scaled(eye, direction, t)) > 0;
}

static bool is_covered(const faulty_scheme *scheme, const vc_observer *observer,
                       const vc_box *box) {
    const vc_world *world = scheme->host->world;
    for (uint32_t id = 0; id < world->id_limit; id++) {
        if (!(world->flags[id] & VC_ENTITY_OCCLUDER)) continue;
        const uint32_t layers = world->layers ? world->layers[id] : 1;
        if (observer->layers && !(observer->layers & layers) && scheme->fault != FAULT_LAYERS)
            continue;
        vc_shape shape;
        scheme->host->shape(scheme->host, id, &shape);
        for (size_t i = 0; i < shape.triangle_count; i++) {
            int corner = 0;
            while (corner < 8 &&
                   covers_point(scheme, observer, shape.triangles + 9 * i,
                                world->flags[id] & VC_ENTITY_TWO_SIDED, aabb_corner(box, corner)))
                corner++;
            if (corner == 8) return true;
        }
    }
    return false;
}

static uint32_t narrow_ids(const void *self, const vc_pass *pass, uint32_t *ids, uint32_t count) {
    const faulty_scheme *scheme = self;
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (!is_covered(scheme, pass->observer, &scheme->host->world->boxes[ids[i]]))
            ids[kept_count++] = ids[i];
    return kept_count;
}

static const vc_option options[] = {{.name = "fault", .choices = "none|near|layers|back"}, {}};

VC_PLUGIN(faulty) = {VC_PLUGIN_HEAD,
                     .name = "faulty",
                     .summary = "Culls behind single triangles, with a fault of your choice",
                     .flags = VC_PLUGIN_READS_SHAPES,
                     .options = options,
                     .create = create_scheme,
                     .destroy = destroy_scheme,
                     .narrow = narrow_ids};
