// Shades one batch: ambient light, the sun with its shadow map, and point lights.
#ifdef FRAGMENT
out vec4 result;
uniform ivec3 batch; // its point light count, 1 if it has the sun, and 1 if it is additive
uniform float tile_size;
uniform vec4 point_lights[2 * LIGHTS_PER_PASS]; // for each: position and range, then color
uniform vec3 sun_direction, sun_color;
uniform vec3 shadow_texel; // a texel's size in world units and in uv; the fraction of the map used
uniform mat4 shadow_matrix;
uniform sampler2DShadow shadows;

// Half floats add these steps exactly, so the image is the same however lights share passes.
vec3 quantize_light(vec3 light) { return floor(light * 1024 + 0.5) / 1024; }

// A checker pattern on floors and ceilings, which fades with distance to avoid aliasing.
float get_checker_factor() {
    vec2 coordinates = vec2(dot(point, up.yzx), dot(point, up.zxy)) / tile_size;
    vec2 square_wave =
        clamp((abs(fract(coordinates / 2) - 0.5) * 4 - 1) / fwidth(coordinates) / 2, -1, 1);
    float facing_up = dot(get_facing_normal(), up);
    float strength = normal.w > -0.5 || material.y > 0 || abs(facing_up) < 0.9 ? 0
                     : facing_up > 0                                           ? 0.1
                                                                               : 0.025;
    return 1 + strength * square_wave.x * square_wave.y;
}

float sample_shadow_map(vec3 unit_normal) {
    vec3 coordinates =
        (shadow_matrix * vec4(point + 1.5 * shadow_texel.x * unit_normal, 1)).xyz * 0.5 + 0.5;
    float sum = 0;
    for (int i = 0; i < 4; i++) {
        vec2 texel_offset = (vec2(i & 1, i >> 1) - 0.5) * shadow_texel.y;
        sum += textureLod(shadows,
                          vec3(coordinates.xy * shadow_texel.z + texel_offset, coordinates.z), 0);
    }
    return any(greaterThan(abs(coordinates - 0.5), vec3(0.5))) ? 1.0 : sum / 4;
}

void main() {
    vec3 unit_normal = get_facing_normal();
    vec3 surface_color = get_albedo() * get_checker_factor(), sum = vec3(0);
    if (is_hidden_by_id_pass()) discard;
    if (material.z > 0) {
        result = vec4(batch.z == 0 ? quantize_light(surface_color) : vec3(0), 1);
        return;
    }
    if (batch.z == 0) {
        vec3 ambient =
            mix(vec3(0.24, 0.22, 0.21), vec3(0.24, 0.29, 0.39), 0.5 + 0.5 * dot(unit_normal, up));
        ambient *= 1 + 0.15 * dot(unit_normal, up.zxy) - 0.06 * dot(unit_normal, up.yzx);
        sum = quantize_light(surface_color * (ambient + 2 * max(normal.w, 0)));
    }
    if (batch.y != 0)
        sum += quantize_light(surface_color * sun_color * max(dot(unit_normal, sun_direction), 0) *
                              sample_shadow_map(unit_normal));
    for (int i = 0; i < batch.x; i++) {
        vec3 to_light = (point_lights[2 * i].xyz - point) / point_lights[2 * i].w;
        float attenuation = max(1 - length(to_light), 0);
        float wrapped_diffuse = max(0.75 * dot(unit_normal, normalize(to_light)) + 0.25, 0);
        sum += quantize_light(surface_color * point_lights[2 * i + 1].rgb * attenuation *
                              attenuation * wrapped_diffuse);
    }
    result = vec4(sum, 1);
}
#endif
