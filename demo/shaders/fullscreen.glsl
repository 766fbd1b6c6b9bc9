// Fills the viewport with a texture: a View's image, tone-mapped (VIEW), or an inset (PANEL).
VARYING vec2 uv;

#ifdef VERTEX
void main() {
    uv = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    gl_Position = vec4(2 * uv - 1, 0, 1);
}
#else
out vec4 result;
uniform sampler2D image, depths;
uniform bool is_linear, uses_alpha;
uniform vec3 background_color; // an inset is translucent where it has this color

// Screen-space ambient occlusion. Stored depth is linear across a plane, so two opposite samples
// average to a nearer depth only in a concave crease.
float get_ambient_occlusion() {
    vec2 size = textureSize(depths, 0);
    vec2 pixel = (floor(uv * size) + 0.5) / size;
    float center_depth = 1 - texture(depths, pixel).r, occlusion = 0;
    float jitter = fract(dot(gl_FragCoord.xy, vec2(0.7549, 0.5698)));
    for (int i = 0; i < 8; i++) {
        float radius = (i + 0.5 + jitter) / 350;
        vec2 sample_offset = round(vec2(cos(2.4 * i), sin(2.4 * i)) * radius * size.y) / size;
        float depth_a = 1 - texture(depths, pixel + sample_offset).r;
        float depth_b = 1 - texture(depths, pixel - sample_offset).r;
        float concavity = ((depth_a + depth_b) / (2 * center_depth) - 1) / radius;
        bool is_inside = all(lessThan(abs(pixel - 0.5) + abs(sample_offset), vec2(0.5)));
        if (is_inside && center_depth > 0)
            occlusion += smoothstep(0.05, 0.8, concavity) * (1 - smoothstep(2, 8, concavity));
    }
    return 1 - 0.4 * occlusion / 8;
}

void main() {
#ifdef VIEW
    vec4 sampled_color = texture(image, uv);
    vec3 light = min(sampled_color.rgb, 2);
    if (is_linear) {
        light *= 1.35 * get_ambient_occlusion();
        light = sqrt(light / pow(1 + light * light * light, vec3(1.0 / 3)));
    }
    result = vec4(light, uses_alpha ? min(sampled_color.a, 1) : 1);
#else
    vec3 sampled_color = texture(image, vec2(uv.x, 1 - uv.y)).rgb;
    result = vec4(sampled_color, min(0.86 + 2 * distance(sampled_color, background_color), 1));
#endif
}
#endif
