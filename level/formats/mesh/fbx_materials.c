// Whether an FBX material is opaque. Each exporter and shader has its own properties for that, so
// any one of them can remove opacity.
#include "common/base/ascii.h"
#include "level/formats/mesh/fbx_objects.h"

constexpr size_t MAX_KEY_SIZE = 64;

// "3dsMax|Parameters|transmission_weight" gives "transmissionweight".
static void normalize_property_name(const char *name, char key[MAX_KEY_SIZE]) {
    const char *separator = strrchr(name, '|');
    size_t length = 0;
    for (const char *c = separator ? separator + 1 : name; *c && length + 1 < MAX_KEY_SIZE; c++)
        if (ascii_is_alnum(*c)) key[length++] = ascii_to_lower(*c);
    key[length] = 0;
}

// A texture or an animation on any property that concerns transparency.
static bool has_varying_opacity(const fbx_object *material) {
    static const char *const stems[] = {"transparen", "opacity", "alpha",  "cutout",
                                        "transmis",   "refract", "falloff"};
    for (const fbx_connection *input = material->sources; input; input = input->next) {
        if (is_fbx_type(input->object, "AnimationCurveNode") &&
            !vci_is_fbx_animation(input->object))
            continue;
        char key[MAX_KEY_SIZE];
        normalize_property_name(input->property, key);
        for (size_t i = 0; i < countof(stems); i++)
            if (strstr(key, stems[i])) return true;
    }
    return false;
}

static bool has_transparent_shader_property(const fbx_record *material) {
    static const struct {
        const char *key;
        double min, max; // The range in which the material is opaque.
    } ranges[] = {
        {"opacity", 1, INFINITY},
        {"geometryopacity", 1, INFINITY},
        {"cutout", 1, INFINITY},
        {"alpha", 1, INFINITY},
        {"alphamode", 0, 1},
        {"transparency", -INFINITY, 0},
        {"transmission", -INFINITY, 0},
        {"transmissionweight", -INFINITY, 0},
        {"useopacitymap", 0, 0},
    };
    // 3ds Max's glTF material has a transmission of 1 by default, behind this switch.
    const fbx_record *enable =
        vci_find_fbx_property(material, "3dsMax|extension|enableTransmission");
    bool ignores_transmission = vci_get_fbx_number(enable, FBX_PROPERTY_VALUE, 1) == 0;
    for (const fbx_record *property = get_first_fbx_property(material); property;
         property = property->next) {
        char key[MAX_KEY_SIZE];
        normalize_property_name(vci_get_fbx_string(property, 0), key);
        if (ignores_transmission && strcmp(key, "transmission") == 0) continue;
        // A scalar may be followed by its slider's range.
        const char *type = vci_get_fbx_string(property, 1);
        uint32_t component_count = strstr(type, "Vector") || strstr(type, "Color") ? 3 : 1;
        for (size_t i = 0; i < countof(ranges); i++)
            for (uint32_t k = 0; k < component_count && strcmp(key, ranges[i].key) == 0; k++) {
                double value = vci_get_fbx_number(property, FBX_PROPERTY_VALUE + k, NAN);
                if (value < ranges[i].min || value > ranges[i].max) return true;
            }
    }
    return false;
}

static const fbx_record *find_material_property(const fbx_importer *importer,
                                                const fbx_record *material, const char *name) {
    const fbx_record *property = vci_find_fbx_property(material, name);
    return property ? property : vci_find_fbx_property(importer->material_template, name);
}

// Transparency is TransparencyFactor times TransparentColor. Maya varies the color with a factor of
// 1, and 3ds Max and Blender vary the factor, whatever the color.
static double compute_opacity(const fbx_importer *importer, const fbx_record *material) {
    const fbx_record *opacity = find_material_property(importer, material, "Opacity");
    const fbx_record *color = find_material_property(importer, material, "TransparentColor");
    // With no Opacity to contradict it, a color or a factor that stands alone counts in full.
    double factor =
        vci_get_fbx_number(find_material_property(importer, material, "TransparencyFactor"),
                           FBX_PROPERTY_VALUE, color && !opacity ? 1 : 0);
    double max_component = color || opacity ? 0 : 1;
    for (uint32_t k = 0; k < 3; k++)
        max_component = fmax(max_component, vci_get_fbx_number(color, FBX_PROPERTY_VALUE + k, 0));
    return fmin(vci_get_fbx_number(opacity, FBX_PROPERTY_VALUE, 1),
                1 - (factor < 1 ? factor : max_component));
}

const surface_material *vci_get_fbx_material(fbx_importer *importer, fbx_object *object) {
    if (object->material) return object->material;
    double opacity = compute_opacity(importer, object->record);
    surface_material material = {opacity >= 1 && !has_varying_opacity(object) &&
                                 !has_transparent_shader_property(object->record)};
    const fbx_record *diffuse = find_material_property(importer, object->record, "DiffuseColor");
    for (uint32_t k = 0; k < 3; k++)
        material.color[k] =
            (float)vci_get_fbx_number(diffuse, FBX_PROPERTY_VALUE + k, default_material.color[k]);
    material.color[3] = (float)opacity;
    return object->material =
               vci_arena_copy(&importer->scene->scratch, &material, 1, sizeof material);
}
