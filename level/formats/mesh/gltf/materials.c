// Reads glTF materials, and decides whether a primitive is opaque in all its variants.
#include "level/formats/mesh/gltf/materials.h"

#include <math.h>

static float clamp_to_unit(double value) { return (float)fmin(fmax(value, 0), 1); }

static bool has_custom_transparency(const json_t *source) {
    static const char *const extensions[] = {"ADOBE_materials_thin_transparency", "EXT_blend",
                                             "KHR_blend", "KHR_techniques_webgl"};
    for (size_t i = 0; i < countof(extensions); i++)
        if (gltf_get_extension(source, extensions[i])) return true;
    return false;
}

// A `source` of nullptr gives the default material.
static vc_status read_material(const gltf_document *document, const json_t *source,
                               gltf_material *material) {
    const json_t *metallic = json_object_get(source, "pbrMetallicRoughness");
    const json_t *specular = gltf_get_extension(source, "KHR_materials_pbrSpecularGlossiness");
    double color[4] = {1, 1, 1, 1};
    RETURN_IF_ERROR(vci_gltf_read_numbers(document, metallic, "baseColorFactor", 4, color));
    double metallic_alpha = color[3];
    RETURN_IF_ERROR(vci_gltf_read_numbers(document, specular, "diffuseFactor", 4, color));
    for (int k = 0; k < 4; k++) material->color[k] = clamp_to_unit(color[k]);
    material->texture = json_object_get(specular, "diffuseTexture");
    if (!material->texture) material->texture = json_object_get(metallic, "baseColorTexture");
    material->transmission = clamp_to_unit(gltf_get_number(
        gltf_get_extension(source, "KHR_materials_transmission"), "transmissionFactor", 0));
    material->two_sided = json_is_true(json_object_get(source, "doubleSided"));
    // The mode OPAQUE ignores alpha by the specification, but not in every renderer.
    const char *alpha_mode = gltf_get_string(source, "alphaMode");
    material->opaque = (!*alpha_mode || strcmp(alpha_mode, "OPAQUE") == 0) && color[3] >= 1 &&
                       metallic_alpha >= 1 && material->transmission == 0 &&
                       !has_custom_transparency(source) && !document->unknown_required_extension;
    return VC_OK;
}

vc_status vci_gltf_read_materials(gltf_document *document) {
    uint32_t count = gltf_get_count(document, "materials");
    document->materials =
        vci_arena_allocate(document->scratch, (size_t)count + 1, sizeof *document->materials);
    if (!document->materials) return vci_set_memory_error(document->error);
    for (uint32_t i = 0; i <= count; i++) {
        vc_status status = read_material(document, gltf_get_item(document, "materials", i),
                                         &document->materials[i]);
        RETURN_IF_ERROR(vci_add_error_context(document->error, status, "material %u", i));
    }
    return VC_OK;
}

// If the alternatives disagree on back faces, those are visible at times but block no sight.
static void merge_material(const gltf_material *material, imported_primitive *primitive) {
    primitive->opaque &=
        material->opaque && !material->animated && material->two_sided == primitive->two_sided;
    primitive->two_sided |= material->two_sided;
}

static vc_status merge_material_with_lods(gltf_document *document, uint32_t index,
                                          imported_primitive *primitive) {
    merge_material(&document->materials[index], primitive);
    const json_t *source = gltf_get_item(document, "materials", index);
    const json_t *lods = json_object_get(gltf_get_extension(source, "MSFT_lod"), "ids");
    RETURN_IF_ERROR(vci_gltf_count_elements(document, json_array_size(lods)));
    for (size_t i = 0; i < json_array_size(lods); i++) {
        uint32_t lod_index = 0;
        RETURN_IF_ERROR(vci_gltf_check_index(document, json_array_get(lods, i), "MSFT_lod.ids",
                                             "materials", &lod_index));
        merge_material(&document->materials[lod_index], primitive);
    }
    return VC_OK;
}

vc_status vci_gltf_apply_material(gltf_document *document, const json_t *source,
                                  uint32_t *material_index, imported_primitive *primitive) {
    RETURN_IF_ERROR(
        vci_gltf_read_optional_index(document, source, "material", "materials", material_index));
    if (*material_index == VC_NONE) *material_index = gltf_get_count(document, "materials");
    const gltf_material *material = &document->materials[*material_index];
    memcpy(primitive->color, material->color, sizeof primitive->color);
    primitive->opaque = true;
    primitive->two_sided = material->two_sided;
    RETURN_IF_ERROR(merge_material_with_lods(document, *material_index, primitive));
    const json_t *mappings =
        json_object_get(gltf_get_extension(source, "KHR_materials_variants"), "mappings");
    for (size_t i = 0; i < json_array_size(mappings); i++) {
        uint32_t index = 0;
        vc_status status = vci_gltf_read_index(document, json_array_get(mappings, i), "material",
                                               "materials", &index);
        RETURN_IF_ERROR(vci_add_error_context(document->error, status,
                                              "KHR_materials_variants: mapping %zu", i));
        RETURN_IF_ERROR(merge_material_with_lods(document, index, primitive));
    }
    return VC_OK;
}
