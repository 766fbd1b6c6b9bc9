// The base colours and base colour textures of a glTF, as a vc_art. A texture or an attribute that
// cannot be read is logged and left out, since culling does not depend on it.
#include "level/formats/mesh/gltf/buffers.h"
#include "level/formats/mesh/gltf/materials.h"
#include "level/formats/mesh/gltf/meshes.h"

#include <math.h>

// Fully transmissive glass keeps this alpha, so that it can still be seen.
constexpr float GLASS_ALPHA = 0.25F;
constexpr double SAMPLER_CLAMP_TO_EDGE = 33071;
constexpr double SAMPLER_MIRRORED_REPEAT = 33648;

typedef struct art_image {
    bool attempted;
    const char *name;
    byte_span data; // In the level's arena.
} art_image;

// How a material turns vertex attributes into a vc_art_vertex.
typedef struct vertex_shading {
    uint32_t texcoord_set;
    double uv_transform[2][3];
    float color[4];
} vertex_shading;

typedef struct art_builder {
    gltf_document *document;
    memory_arena *arena;
    art_image *images;
    vc_material *materials;
    vc_material_sampling *sampling;
    vertex_shading *shading;
    uint32_t invisible_material; // The last, after the default material.
} art_builder;

// Passes on only VC_ERROR_MEMORY.
static vc_status downgrade_to_warning(const gltf_document *document, vc_status status,
                                      uint32_t material_index) {
    if (status == VC_OK || status == VC_ERROR_MEMORY) return status;
    vci_log(&document->scene->files->desc->logger, VC_LOG_WARNING,
            "%s: material %u is not drawn in full: %s", document->scene->file->path, material_index,
            document->error->message);
    return VC_OK;
}

static vc_status read_image(art_builder *builder, uint32_t index) {
    gltf_document *document = builder->document;
    const json_t *source = gltf_get_item(document, "images", index);
    const char *uri = gltf_get_string(source, "uri");
    byte_span data = {};
    if (*uri) {
        RETURN_IF_ERROR(vci_gltf_read_uri(document, uri, &data));
    } else {
        uint32_t view = 0;
        RETURN_IF_ERROR(vci_gltf_read_index(document, source, "bufferView", "bufferViews", &view));
        RETURN_IF_ERROR(vci_gltf_read_buffer_view(document, view, &data));
    }
    // Many images may name the same bytes, and each is a copy.
    RETURN_IF_ERROR(vci_gltf_count_elements(document, data.size / sizeof(float[4])));
    char name[256];
    if (*uri && !strchr(uri, ':')) snprintf(name, sizeof name, "%s", uri);
    else snprintf(name, sizeof name, "images[%u]", index);
    builder->images[index].name = vci_arena_copy_string(builder->arena, name);
    builder->images[index].data =
        (byte_span){vci_arena_copy(builder->arena, data.bytes, data.size, 1), data.size};
    return builder->arena->failed ? vci_set_memory_error(document->error) : VC_OK;
}

static vc_wrap_mode get_wrap_mode(const json_t *sampler, const char *key) {
    double mode = gltf_get_number(sampler, key, 0);
    if (mode == SAMPLER_CLAMP_TO_EDGE) return VC_WRAP_CLAMP_TO_EDGE;
    return mode == SAMPLER_MIRRORED_REPEAT ? VC_WRAP_MIRRORED_REPEAT : VC_WRAP_REPEAT;
}

static vc_status read_uv_mapping(const gltf_document *document, const json_t *texture_info,
                                 vertex_shading *shading) {
    const json_t *transform = gltf_get_extension(texture_info, "KHR_texture_transform");
    uint32_t set = 0;
    RETURN_IF_ERROR(vci_gltf_read_integer(document, texture_info, "texCoord", 0, &set));
    RETURN_IF_ERROR(
        vci_gltf_read_integer(document, transform, "texCoord", set, &shading->texcoord_set));
    double offset[2] = {}, scale[2] = {1, 1}, angle = gltf_get_number(transform, "rotation", 0);
    RETURN_IF_ERROR(vci_gltf_read_numbers(document, transform, "offset", 2, offset));
    RETURN_IF_ERROR(vci_gltf_read_numbers(document, transform, "scale", 2, scale));
    const double rows[2][3] = {{cos(angle) * scale[0], sin(angle) * scale[1], offset[0]},
                               {-sin(angle) * scale[0], cos(angle) * scale[1], offset[1]}};
    memcpy(shading->uv_transform, rows, sizeof rows);
    return VC_OK;
}

static vc_status read_texture(art_builder *builder, uint32_t material_index) {
    gltf_document *document = builder->document;
    const json_t *texture_info = document->materials[material_index].texture;
    uint32_t texture_index = 0, sampler_index = VC_NONE, image_index = VC_NONE;
    RETURN_IF_ERROR(
        vci_gltf_read_index(document, texture_info, "index", "textures", &texture_index));
    const json_t *texture = gltf_get_item(document, "textures", texture_index);
    RETURN_IF_ERROR(
        vci_gltf_read_optional_index(document, texture, "sampler", "samplers", &sampler_index));
    RETURN_IF_ERROR(
        vci_gltf_read_optional_index(document, texture, "source", "images", &image_index));
    if (image_index == VC_NONE)
        return vci_set_error(document->error, VC_ERROR_UNSUPPORTED,
                             "texture %u has no PNG or JPEG image", texture_index);
    RETURN_IF_ERROR(read_uv_mapping(document, texture_info, &builder->shading[material_index]));
    const json_t *sampler = gltf_get_item(document, "samplers", sampler_index);
    builder->sampling[material_index].wrap[0] = get_wrap_mode(sampler, "wrapS");
    builder->sampling[material_index].wrap[1] = get_wrap_mode(sampler, "wrapT");
    art_image *image = &builder->images[image_index];
    if (!image->attempted) {
        image->attempted = true;
        RETURN_IF_ERROR(vci_add_error_context(document->error, read_image(builder, image_index),
                                              "image %u", image_index));
    }
    vc_material *material = &builder->materials[material_index];
    material->image = image->name;
    material->image_bytes = image->data.bytes;
    material->image_size = image->data.size;
    return VC_OK;
}

static vc_status create_material(art_builder *builder, uint32_t index) {
    gltf_document *document = builder->document;
    const json_t *source = gltf_get_item(document, "materials", index);
    const gltf_material *properties = &document->materials[index];
    const char *alpha_mode = gltf_get_string(source, "alphaMode");
    bool blends = strcmp(alpha_mode, "BLEND") == 0, masks = strcmp(alpha_mode, "MASK") == 0;
    builder->materials[index] = (vc_material){
        vci_arena_copy_string(builder->arena, source ? gltf_get_string(source, "name") : "default"),
        .blend = blends || properties->transmission > 0 ? VC_BLEND_ALPHA : VC_BLEND_OPAQUE,
        .alpha_test = masks, .two_sided = properties->two_sided,
        .unlit = gltf_get_extension(source, "KHR_materials_unlit")};

    float *color = builder->shading[index].color;
    memcpy(color, properties->color, sizeof properties->color);
    float transmission_alpha = 1 - properties->transmission * (1 - GLASS_ALPHA);
    color[3] = (blends || masks ? color[3] : 1) * transmission_alpha;
    builder->sampling[index].alpha_cutoff =
        (float)gltf_get_number(source, "alphaCutoff", 0.5) * transmission_alpha;
    if (!properties->texture) return VC_OK;
    return downgrade_to_warning(document, read_texture(builder, index), index);
}

static uint8_t quantize_unit(float value) {
    return (uint8_t)(fminf(fmaxf(value, 0), 1) * 255 + 0.5F);
}

static void encode_color(const float linear[4], uint8_t encoded[4]) {
    for (int k = 0; k < 3; k++)
        encoded[k] =
            quantize_unit(linear[k] <= 0.0031308F ? 12.92F * linear[k]
                                                  : 1.055F * powf(linear[k], 1 / 2.4F) - 0.055F);
    encoded[3] = quantize_unit(linear[3]);
}

// Leaves `array` empty unless the attribute is valid.
static vc_status read_shading_attribute(gltf_document *document, const gltf_primitive *primitive,
                                        const char *name, bool is_color, gltf_float_array *array) {
    vc_status status = vci_gltf_read_attribute(document, primitive, name, array);
    uint32_t component_count = !is_color ? 2 : array->component_count == 3 ? 3 : 4;
    if (status == VC_OK)
        status =
            vci_gltf_check_shape(document, array, name, component_count, primitive->vertex_count);
    if (status != VC_OK) *array = (gltf_float_array){};
    return downgrade_to_warning(document, status, primitive->material_index);
}

static vc_status shade_run(art_builder *builder, const gltf_mesh *mesh, triangle_run run,
                           vc_art_vertex *output) {
    const gltf_primitive *source = &mesh->sources[run.primitive_index];
    const imported_primitive *primitive = &mesh->imported.primitives[run.primitive_index];
    const vertex_shading *shading = &builder->shading[source->material_index];
    gltf_float_array uvs = {}, colors = {};
    char uv_name[32];
    snprintf(uv_name, sizeof uv_name, "TEXCOORD_%u", shading->texcoord_set);
    if (builder->materials[source->material_index].image)
        RETURN_IF_ERROR(read_shading_attribute(builder->document, source, uv_name, false, &uvs));
    RETURN_IF_ERROR(read_shading_attribute(builder->document, source, "COLOR_0", true, &colors));
    vc_art_vertex vertex = {};
    encode_color(shading->color, vertex.color);
    for (size_t corner = 0; corner < 3 * (size_t)primitive->triangle_count; corner++) {
        size_t index = get_corner_vertex(primitive, run.reversed, corner);
        for (int k = 0; uvs.values && k < 2; k++) {
            const double *row = shading->uv_transform[k];
            vertex.uv[k] = (float)(row[0] * uvs.values[2 * index] +
                                   row[1] * uvs.values[2 * index + 1] + row[2]);
        }
        if (colors.values) {
            float color[4];
            memcpy(color, shading->color, sizeof color);
            for (size_t k = 0; k < colors.component_count; k++)
                color[k] *= colors.values[index * colors.component_count + k];
            encode_color(color, vertex.color);
        }
        output[corner] = vertex;
    }
    return VC_OK;
}

static vc_status shade_mesh(art_builder *builder, gltf_mesh *mesh) {
    const mesh_geometry *geometry = mesh->imported.geometry;
    uint32_t triangle_count = geometry->entity.triangle_count;
    vc_art_vertex *vertices =
        vci_arena_allocate(builder->arena, triangle_count, 3 * sizeof *vertices);
    uint32_t *materials = vci_arena_allocate(builder->arena, triangle_count, sizeof *materials);
    if (!vertices || !materials) return vci_set_memory_error(builder->document->error);
    mesh->art_vertices = vertices;
    mesh->triangle_materials = materials;
    for (uint32_t i = 0; i < geometry->run_count; i++) {
        triangle_run run = geometry->runs[i];
        RETURN_IF_ERROR(shade_run(builder, mesh, run, vertices));
        size_t count = mesh->imported.primitives[run.primitive_index].triangle_count;
        vertices += 3 * count;
        uint32_t material = mesh->sources[run.primitive_index].material_index;
        // The two-sided material already draws the back faces, which would be blended twice.
        if (run.reversed && builder->materials[material].blend != VC_BLEND_OPAQUE)
            material = builder->invisible_material;
        for (size_t k = 0; k < count; k++) *materials++ = material;
    }
    return VC_OK;
}

static vc_status build_art(gltf_document *document) {
    mesh_scene *scene = document->scene;
    memory_arena *arena = scene->arena;
    uint32_t material_count = gltf_get_count(document, "materials") + 2;
    uint32_t entity_count = scene->level->entity_count;
    art_builder builder = {
        document,
        arena,
        vci_arena_allocate(document->scratch, gltf_get_count(document, "images"),
                           sizeof(art_image)),
        vci_arena_allocate(arena, material_count, sizeof(vc_material)),
        vci_arena_allocate(arena, material_count, sizeof(vc_material_sampling)),
        vci_arena_allocate(document->scratch, material_count, sizeof(vertex_shading)),
        material_count - 1};
    vc_art *art = vci_arena_allocate(arena, 1, sizeof *art);
    vc_art_surface *surfaces = vci_arena_allocate(arena, entity_count, sizeof *surfaces);
    const uint32_t **triangle_materials =
        vci_arena_allocate(arena, entity_count, sizeof *triangle_materials);
    if (arena->failed || document->scratch->failed) return vci_set_memory_error(document->error);

    for (uint32_t i = 0; i < builder.invisible_material; i++)
        RETURN_IF_ERROR(create_material(&builder, i));
    builder.materials[builder.invisible_material] =
        (vc_material){"back faces", .blend = VC_BLEND_INVISIBLE};
    for (uint32_t i = 0, id = 0; i < scene->imported_nodes.count; i++) {
        gltf_mesh *mesh = (gltf_mesh *)scene->imported_nodes.items[i].mesh;
        if (!mesh) continue;
        if (!mesh->art_vertices) RETURN_IF_ERROR(shade_mesh(&builder, mesh));
        surfaces[id] =
            (vc_art_surface){mesh->sources[0].material_index, VC_NONE, mesh->art_vertices};
        triangle_materials[id++] = mesh->triangle_materials;
    }
    *art = (vc_art){surfaces,
                    entity_count,
                    builder.materials,
                    material_count,
                    .has_base_colors = true,
                    .triangle_materials = triangle_materials,
                    .material_sampling = builder.sampling};
    scene->level->art = art;
    return arena->failed ? vci_set_memory_error(document->error) : VC_OK;
}

vc_status vci_gltf_create_art(gltf_document *document) {
    // The warnings need the messages, also when the caller passes no vc_error.
    mesh_scene *scene = document->scene;
    vc_error *caller_error = scene->error, error = {};
    document->error = scene->error = &error;
    vc_status status = build_art(document);
    document->error = scene->error = caller_error;
    if (status != VC_OK && caller_error) *caller_error = error;
    return status;
}
