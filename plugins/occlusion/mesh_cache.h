// Builds cluster meshes on the job system, and caches them on their models.
#ifndef PLUGINS_OCCLUSION_MESH_CACHE_H
#define PLUGINS_OCCLUSION_MESH_CACHE_H

#include "plugins/occlusion/cluster_mesh.h"

// Ensures that the occluder model of each of these entities has a mesh under CLUSTER_MESH_KEY.
// Returns false if allocation fails.
[[nodiscard]] bool vci_cache_cluster_meshes(const vc_host *host, const vc_allocator *allocator,
                                            const uint32_t *ids, uint32_t count);

// Returns a mesh that the caller frees, or nullptr if allocation fails.
cluster_mesh *vci_create_cluster_mesh(const vc_allocator *allocator, const float *triangles,
                                      uint32_t triangle_count, cluster_options options);

#endif
