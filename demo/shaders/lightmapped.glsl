// Shades a Quake 3 surface: its texture, multiplied by its lightmap or its vertex color.
#ifdef FRAGMENT
out vec4 result;
uniform sampler2D image;
uniform sampler2DArray lightmaps;
uniform bool is_sky, is_unlit, is_alpha_tested;

void main() {
    vec3 view_direction = normalize(point - eye);
    vec4 texel =
        texture(image, is_sky ? 0.4 * view_direction.xy / (abs(view_direction.z) + 0.35) : uv);
    if (is_alpha_tested && texel.a < 0.5) discard;
    vec3 light = 4 * (lightmap_uv.z < 0 ? color.rgb : texture(lightmaps, lightmap_uv).rgb);
    light /= max(1, max(light.r, max(light.g, light.b)) / 2);
    result = vec4(texel.rgb * (is_unlit ? vec3(1) : light), texel.a);
}
#endif
