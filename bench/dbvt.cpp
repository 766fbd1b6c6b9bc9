#include "bench/dbvt.h"

#ifndef __clang__ /* it cannot see that Bullet's switch over eight corners has no other case */
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <BulletCollision/BroadphaseCollision/btDbvt.h>
#include <vector>

struct bench_dbvt {
    btDbvt tree;
    btNodeStack stack;
    std::vector<btDbvtNode *> leaves;
};

namespace {

btVector3 to_vector(const float *p) { return {p[0], p[1], p[2]}; }
btDbvtVolume to_volume(const vc_box &box) {
    return btDbvtVolume::FromMM(to_vector(box.min), to_vector(box.max));
}

struct Collector : btDbvt::ICollide {
    uint32_t *end = nullptr;
    using btDbvt::ICollide::Process;
    void Process(const btDbvtNode *leaf) override {
        *end++ = static_cast<uint32_t>(leaf->dataAsInt);
    }
};

struct SphereCollector final : Collector {
    btVector3 center;
    float radius = 0;
    using Collector::Process;
    void Process(const btDbvtNode *leaf) override {
        btVector3 nearest = center;
        nearest.setMax(leaf->volume.Mins());
        nearest.setMin(leaf->volume.Maxs());
        if (nearest.distance2(center) <= radius * radius) Collector::Process(leaf);
    }
};

} // namespace

bench_dbvt *bench_dbvt_create(const vc_box *boxes, uint32_t count) {
    auto *tree = new bench_dbvt;
    tree->leaves.resize(count);
    for (uint32_t id = 0; id < count; id++) {
        tree->leaves[id] = tree->tree.insert(to_volume(boxes[id]), nullptr);
        tree->leaves[id]->dataAsInt = static_cast<int>(id);
    }
    return tree;
}

void bench_dbvt_optimize(bench_dbvt *tree) { tree->tree.optimizeTopDown(8); }
void bench_dbvt_destroy(bench_dbvt *tree) { delete tree; }

void bench_dbvt_move(bench_dbvt *tree, const uint32_t *ids, const vc_box *boxes, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        btDbvtVolume volume = to_volume(boxes[i]);
        tree->tree.update(tree->leaves[ids[i]], volume);
    }
}

void bench_dbvt_remove(bench_dbvt *tree, uint32_t id) { tree->tree.remove(tree->leaves[id]); }

uint32_t bench_dbvt_query_planes(const bench_dbvt *tree, const vc_volume *volume, uint32_t *out) {
    btVector3 normals[VC_MAX_PLANES];
    btScalar offsets[VC_MAX_PLANES];
    for (uint32_t i = 0; i < volume->plane_count; i++) {
        normals[i] = to_vector(volume->planes[i]);
        offsets[i] = volume->planes[i][3];
    }
    Collector collector;
    collector.end = out;
    btDbvt::collideKDOP(tree->tree.m_root, normals, offsets, static_cast<int>(volume->plane_count),
                        collector);
    return static_cast<uint32_t>(collector.end - out);
}

uint32_t bench_dbvt_query_sphere(bench_dbvt *tree, const float center[3], float radius,
                                 uint32_t *out) {
    SphereCollector collector;
    collector.end = out;
    collector.center = to_vector(center);
    collector.radius = radius;
    tree->tree.collideTVNoStackAlloc(
        tree->tree.m_root, btDbvtVolume::FromCR(collector.center, radius), tree->stack, collector);
    return static_cast<uint32_t>(collector.end - out);
}
