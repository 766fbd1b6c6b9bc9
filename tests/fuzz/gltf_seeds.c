#include "tests/fuzz/gltf_seeds.h"

#include <string.h>

// It uses each feature of the importer except Draco, whose decoder is not instrumented.
static const char seed_json[] =
    "{'asset':{'version':'2.0'},'scene':0,'scenes':[{'nodes':[0,2,3]}],"
    "'nodes':[{'name':'hut-group','children':[1],'rotation':[0,1,0,1],'extras':{'walls':['-x']}},"
    "{'mesh':0,'extensions':{'EXT_mesh_gpu_instancing':{'attributes':{'TRANSLATION':0}}}},"
    "{'mesh':1,'skin':0,'weights':[0.5],'extensions':{'MSFT_lod':{'ids':[3]}}},"
    "{'mesh':0,'matrix':[1,0,0,0,0,1,0,0,0,0,1,0,8,0,0,1],"
    "'extensions':{'KHR_node_visibility':{'visible':false}}}],"
    "'skins':[{'joints':[0,1,2,3],'inverseBindMatrices':5}],"
    "'animations':[{'channels':[{'target':{'node':2,'path':'scale'}},{'target':{'extensions':"
    "{'KHR_animation_pointer':{'pointer':'/materials/1/alphaCutoff'}}}}]}],"
    "'meshes':[{'primitives':[{'attributes':{'POSITION':0,'TEXCOORD_0':4,'COLOR_0':3},'indices':1,"
    "'material':0},{'attributes':{'POSITION':2},'mode':5,'material':1,"
    "'extensions':{'KHR_materials_variants':{'mappings':[{'material':0}]}}}]},"
    "{'primitives':[{'attributes':{'POSITION':0,'JOINTS_0':6,'WEIGHTS_0':3},'mode':6,"
    "'targets':[{'POSITION':2}]}]}],"
    "'materials':[{'pbrMetallicRoughness':{'baseColorTexture':{'index':0,"
    "'extensions':{'KHR_texture_transform':{'scale':[2,2]}}}}},"
    "{'alphaMode':'MASK','doubleSided':true}],"
    "'textures':[{'source':0}],'images':[{'uri':'data:image/png;base64,%41AAA'}],"
    "'accessors':[{'bufferView':0,'componentType':5126,'count':4,'type':'VEC3'},"
    "{'bufferView':2,'componentType':5123,'count':3,'type':'SCALAR'},"
    "{'bufferView':1,'componentType':5120,'count':4,'type':'VEC3','sparse':{'count':2,"
    "'indices':{'bufferView':1,'componentType':5121},'values':{'bufferView':1,'byteOffset':4}}},"
    "{'bufferView':1,'componentType':5121,'normalized':true,'count':4,'type':'VEC4'},"
    "{'bufferView':1,'componentType':5122,'normalized':true,'count':4,'type':'VEC2'},"
    "{'bufferView':0,'componentType':5126,'count':4,'type':'MAT4'},"
    "{'bufferView':1,'componentType':5121,'count':4,'type':'VEC4'}],"
    "'bufferViews':[{'buffer':0,'byteLength':256},"
    "{'buffer':0,'byteOffset':256,'byteLength':16,'byteStride':4},"
    "{'buffer':1,'byteLength':6,'extensions':{'EXT_meshopt_compression':{'buffer':0,"
    "'byteOffset':272,'byteLength':8,'byteStride':2,'count':3,'mode':'INDICES'}}}],"
    "'buffers':[{'byteLength':280},{'byteLength':6}]}";

void fuzz_seed_gltf(fuzz_seed_callback *add_seed, void *user) {
    constexpr uint32_t json_size = sizeof seed_json / 4 * 4 + 4;
    struct {
        uint32_t header[5];
        char json[json_size];
        uint32_t chunk_header[2];
        float floats[64];
        uint8_t integers[16], meshopt_indices[8];
        uint8_t padding[8];
    } file = {{0x46546C67, 2, sizeof file, json_size, 0x4E4F534A},
              .chunk_header = {280, 0x004E4942},
              .floats = {0, 0, 0, 4, 0, 0, 4, 3, 0, 0, 3, 1},
              .integers = {0, 1, 2, 3, 3, 2, 1, 0, 1, 1, 0, 0, 2, 0, 0, 3},
              .meshopt_indices = {0xD1, 0, 4, 4}};
    memset(file.json, ' ', json_size);
    for (size_t i = 0; seed_json[i]; i++) file.json[i] = seed_json[i] == '\'' ? '"' : seed_json[i];
    // The size selects the chain.
    for (size_t i = 0; i < sizeof file.padding; i++) add_seed(user, &file, sizeof file - i);
}
