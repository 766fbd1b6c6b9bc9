// Draws the debug overlay's lines. `is_hidden` selects the fainter pass for lines behind surfaces.
VARYING vec4 color;

#ifdef VERTEX
layout(location = 0) in vec3 in_position;
layout(location = 1) in vec4 in_color;
uniform mat4 view_projection;

void main() {
    color = in_color;
    gl_Position = view_projection * vec4(in_position, 1);
    gl_Position.z -= 0.0002; // in front of the surface that it outlines
}
#else
out vec4 result;
uniform bool is_hidden;

void main() { result = vec4(color.rgb, color.a * (is_hidden ? 0.55 : 1)); }
#endif
