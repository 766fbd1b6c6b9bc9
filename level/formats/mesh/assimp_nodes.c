// Converts Assimp's node hierarchy to imported nodes.
#include "common/base/message.h"
#include "level/formats/mesh/assimp_import.h"

static vc_status convert_subtree(assimp_converter *converter, const struct aiNode *source,
                                 uint32_t parent, uint32_t depth) {
    mesh_scene *scene = converter->scene;
    if (depth > MAX_NODE_DEPTH)
        return vci_set_error(scene->error, VC_ERROR_LIMIT, "nodes are nested deeper than %u",
                             MAX_NODE_DEPTH);
    const char *name = source->mName.data;
    imported_node node = {vci_arena_copy_string(&scene->scratch, name), parent,
                          .animated =
                              vci_name_table_find(&converter->animated_names, name) != VC_NONE};
    float row_major[4][4];
    static_assert(sizeof source->mTransformation == sizeof row_major);
    memcpy(row_major, &source->mTransformation, sizeof row_major);
    for (int k = 0; k < 16; k++) node.local[k] = row_major[k % 4][k / 4];
    if (source->mNumMeshes)
        RETURN_IF_ERROR(vci_add_error_context(
            scene->error, vci_assimp_convert_mesh(converter, source, &node.mesh), "node \"%.100s\"",
            name));
    uint32_t index = scene->imported_nodes.count;
    if (scene->scratch.failed ||
        !ARRAY_PUSH(&scene->scratch.allocator, scene->imported_nodes, node))
        return vci_set_memory_error(scene->error);
    for (unsigned i = 0; i < source->mNumChildren; i++)
        RETURN_IF_ERROR(convert_subtree(converter, source->mChildren[i], index, depth + 1));
    return VC_OK;
}

static vc_status collect_animated_names(assimp_converter *converter) {
    for (unsigned i = 0; i < converter->source->mNumAnimations; i++) {
        const struct aiAnimation *animation = converter->source->mAnimations[i];
        for (unsigned k = 0; k < animation->mNumChannels; k++)
            if (vci_name_table_insert(&converter->animated_names,
                                      &converter->scene->scratch.allocator,
                                      animation->mChannels[k]->mNodeName.data) == VC_NONE)
                return vci_set_memory_error(converter->scene->error);
    }
    return VC_OK;
}

vc_status vci_assimp_convert_scene(mesh_scene *scene, const struct aiScene *source) {
    assimp_converter converter = {scene, source};
    vc_status status = collect_animated_names(&converter);
    if (status == VC_OK) status = vci_assimp_prepare_meshes(&converter);
    if (status == VC_OK) status = convert_subtree(&converter, source->mRootNode, VC_NONE, 0);
    vci_name_table_free(&converter.animated_names, &scene->scratch.allocator);
    return status;
}
