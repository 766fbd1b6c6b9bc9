// Shades glass (GLASS), and surfaces that show another View: a cube map (CHROME), or a mirror or
// monitor (SCREEN).
#ifdef FRAGMENT
out vec4 result;
uniform sampler2D view;
uniform vec3 sun_direction;
uniform samplerCube environment_map;
uniform vec3 center, u_axis, v_axis, tint; // each axis is divided by its squared length

void main() {
    vec3 view_direction = normalize(point - eye);
#if defined(GLASS)
    float fresnel = pow(1 - abs(dot(view_direction, normal.xyz)), 4);
    result = vec4(mix(get_albedo(), vec3(0.9), fresnel), mix(0.6 * color.a, 0.8, fresnel));
    // A blended material has its own alpha, and is lit without shadows.
    float light =
        material.z > 0 ? 1 : 0.35 + 0.65 * max(dot(get_facing_normal(), sun_direction), 0);
    if (material.x > 0) result = vec4(get_albedo() * light, get_base_color().a);
#elif defined(CHROME)
    if (is_hidden_by_id_pass()) discard;
    vec3 sampled_color =
        texture(environment_map, reflect(view_direction, normalize(point - center))).rgb;
    result = vec4(min(sampled_color, 2) * mix(get_albedo(), vec3(1), 0.6), 1);
#else
    vec2 coordinates = vec2(dot(point - center, u_axis), dot(point - center, v_axis));
    if (is_hidden_by_id_pass() || max(abs(coordinates.x), abs(coordinates.y)) > 0.48) discard;
    result = vec4(min(texture(view, coordinates + 0.5).rgb, 2) * tint, 1);
#endif
}
#endif
