// The common start of every program that draws entities: the vertex shader, and the helper
// functions of the fragment shaders.
VARYING vec3 point;
VARYING vec2 uv;
VARYING vec3 lightmap_uv;
VARYING vec4 color;
VARYING float view_depth;
flat VARYING vec4 normal; // w is 1 if the surface is emissive, and -1 if it is checkered
flat VARYING uvec2 id;    // the entity id plus one, and a number that identifies the triangle

uniform vec3 eye, up;

#ifdef VERTEX
layout(location = 0) in vec3 in_position;
layout(location = 1) in vec4 in_normal;
layout(location = 2) in vec4 in_color;
layout(location = 3) in uint in_id;
layout(location = 4) in vec2 in_uv;
layout(location = 5) in vec3 in_lightmap_uv;
uniform mat4 model, view_projection;
invariant gl_Position;

void main() {
    point = (model * vec4(in_position, 1)).xyz;
    uv = in_uv;
    lightmap_uv = in_lightmap_uv;
    color = in_color;
    normal = vec4(normalize(mat3(model) * in_normal.xyz), in_normal.w);
    id = uvec2(in_id, gl_VertexID);
    gl_Position = view_projection * vec4(point, 1);
    view_depth = gl_Position.w;
}
#else
uniform usampler2D ids;
uniform sampler2D base_texture;
// x is 1 if there is a material, y if it is textured, and z if it is unlit; w is its alpha cutoff.
uniform vec4 material;

vec4 get_base_color() { return material.y > 0 ? color * texture(base_texture, uv) : color; }
bool is_masked() { return material.w > 0 && get_base_color().a < material.w; }

// Of triangles that tie in depth, only the one that won the id pass is shaded.
bool is_hidden_by_id_pass() { return texelFetch(ids, ivec2(gl_FragCoord.xy), 0).rg != id; }
vec3 get_facing_normal() { return gl_FrontFacing ? normal.xyz : -normal.xyz; }

// A square approximates the decoding of sRGB.
vec3 get_albedo() {
    vec3 encoded = get_base_color().rgb;
    return encoded * encoded;
}
#endif
