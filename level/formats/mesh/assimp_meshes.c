// Converts Assimp's meshes and materials to imported meshes. No primitive is opaque, since the
// shaders of a glTF 1 material may discard any fragment.
#include "common/base/message.h"
#include "level/formats/mesh/assimp_import.h"

#include <math.h>

struct assimp_mesh_cache_entry {
    const struct aiNode *first_node;
    imported_mesh *mesh;
};

static float get_material_number(const struct aiMaterial *material, const char *key, unsigned type,
                                 unsigned index, float fallback) {
    aiGetMaterialFloatArray(material, key, type, index, &fallback, nullptr);
    return fallback;
}

// Some importers store a bool and some an int.
static bool is_two_sided(const struct aiMaterial *material) {
    const struct aiMaterialProperty *property = nullptr;
    aiGetMaterialProperty(material, AI_MATKEY_TWOSIDED, &property);
    return property && property->mDataLength && property->mData[0];
}

static void get_material_color(const struct aiMaterial *material, float color[4]) {
    struct aiColor4D diffuse = {};
    if (aiGetMaterialColor(material, AI_MATKEY_COLOR_DIFFUSE, &diffuse) != aiReturn_SUCCESS) return;
    float opacity = get_material_number(material, AI_MATKEY_OPACITY, 1);
    const float read[4] = {diffuse.r, diffuse.g, diffuse.b, opacity};
    for (int k = 0; k < 4; k++) color[k] = fminf(fmaxf(read[k], 0), 1);
}

static vc_status convert_faces(mesh_scene *scene, const struct aiMesh *mesh,
                               imported_primitive *primitive) {
    size_t triangle_count = 0, point_count = mesh->mNumFaces ? 0 : mesh->mNumVertices;
    for (unsigned i = 0; i < mesh->mNumFaces; i++) {
        if (mesh->mFaces[i].mNumIndices == 3) triangle_count++;
        else point_count += mesh->mFaces[i].mNumIndices;
    }
    uint32_t *triangles =
        vci_arena_allocate(&scene->scratch, triangle_count, 3 * sizeof *triangles);
    uint32_t *points = vci_arena_allocate(&scene->scratch, point_count, sizeof *points);
    if (!triangles || !points) return vci_set_memory_error(scene->error);
    primitive->triangle_indices = triangles;
    primitive->triangle_count = (uint32_t)triangle_count;
    primitive->point_indices = points;
    primitive->point_count = (uint32_t)point_count;
    for (uint32_t i = 0; !mesh->mNumFaces && i < point_count; i++) points[i] = i;
    for (unsigned i = 0; i < mesh->mNumFaces; i++) {
        const struct aiFace *face = &mesh->mFaces[i];
        for (size_t k = 0; k < face->mNumIndices; k++) {
            if (face->mIndices[k] >= mesh->mNumVertices)
                return vci_set_error(scene->error, VC_ERROR_DATA,
                                     "its face %u names vertex %u of %u", i, face->mIndices[k],
                                     mesh->mNumVertices);
            *(face->mNumIndices == 3 ? triangles++ : points++) = face->mIndices[k];
        }
    }
    return VC_OK;
}

static vc_status convert_primitive(const assimp_converter *converter, const struct aiMesh *mesh,
                                   imported_primitive *primitive) {
    mesh_scene *scene = converter->scene;
    const struct aiMaterial *material = converter->source->mMaterials[mesh->mMaterialIndex];
    static_assert(sizeof *mesh->mVertices == 3 * sizeof(float));
    *primitive = (imported_primitive){
        vci_arena_copy(&scene->scratch, mesh->mVertices, mesh->mNumVertices, 3 * sizeof(float)),
        mesh->mNumVertices, .two_sided = is_two_sided(material)};
    if (!primitive->positions) return vci_set_memory_error(scene->error);
    get_material_color(material, primitive->color);
    for (size_t i = 0; i < 3 * (size_t)mesh->mNumVertices; i++)
        if (!isfinite(primitive->positions[i]))
            return vci_set_error(scene->error, VC_ERROR_BOUNDS, "its vertex %zu is not finite",
                                 i / 3);
    return convert_faces(scene, mesh, primitive);
}

static bool has_same_meshes(const struct aiNode *a, const struct aiNode *b) {
    return a && a->mNumMeshes == b->mNumMeshes &&
           memcmp(a->mMeshes, b->mMeshes, a->mNumMeshes * sizeof *a->mMeshes) == 0;
}

static vc_status check_indices(const assimp_converter *converter, const struct aiNode *node) {
    const struct aiScene *source = converter->source;
    for (unsigned i = 0; i < node->mNumMeshes; i++) {
        const struct aiMesh *mesh =
            node->mMeshes[i] < source->mNumMeshes ? source->mMeshes[node->mMeshes[i]] : nullptr;
        if (!mesh || !mesh->mVertices || mesh->mMaterialIndex >= source->mNumMaterials)
            return vci_set_error(converter->scene->error, VC_ERROR_DATA,
                                 "its mesh, vertices or material are missing");
    }
    return VC_OK;
}

vc_status vci_assimp_convert_mesh(assimp_converter *converter, const struct aiNode *node,
                                  imported_mesh **mesh) {
    RETURN_IF_ERROR(check_indices(converter, node));
    struct assimp_mesh_cache_entry *cached = &converter->mesh_cache[node->mMeshes[0]];
    if (has_same_meshes(cached->first_node, node)) {
        *mesh = cached->mesh;
        return VC_OK;
    }
    memory_arena *scratch = &converter->scene->scratch;
    imported_primitive *primitives =
        vci_arena_allocate(scratch, node->mNumMeshes, sizeof *primitives);
    *mesh = vci_arena_allocate(scratch, 1, sizeof **mesh);
    if (!primitives || !*mesh) return vci_set_memory_error(converter->scene->error);
    **mesh = (imported_mesh){primitives, node->mNumMeshes};
    *cached = (struct assimp_mesh_cache_entry){node, *mesh};
    for (unsigned i = 0; i < node->mNumMeshes; i++) {
        const struct aiMesh *source = converter->source->mMeshes[node->mMeshes[i]];
        imported_primitive *primitive = &converter->primitives[node->mMeshes[i]];
        if (!primitive->positions) RETURN_IF_ERROR(convert_primitive(converter, source, primitive));
        primitives[i] = *primitive;
        (*mesh)->deforms |= source->mNumBones || source->mNumAnimMeshes;
    }
    return VC_OK;
}

vc_status vci_assimp_prepare_meshes(assimp_converter *converter) {
    const struct aiScene *source = converter->source;
    memory_arena *scratch = &converter->scene->scratch;
    converter->primitives =
        vci_arena_allocate(scratch, source->mNumMeshes, sizeof *converter->primitives);
    converter->mesh_cache =
        vci_arena_allocate(scratch, source->mNumMeshes, sizeof *converter->mesh_cache);
    if (scratch->failed) return vci_set_memory_error(converter->scene->error);
    return VC_OK;
}
