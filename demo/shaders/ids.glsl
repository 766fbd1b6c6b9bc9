// Writes each fragment's entity id. With EXACT it also writes linear depth.
#ifdef FRAGMENT
out uvec2 result;
uniform vec3 depths; // x is the maximum view depth, and y an offset to add to the fragment's

void main() {
    if (is_masked()) discard;
    result = id;
#ifdef EXACT
    // Linear depth tells far surfaces apart.
    gl_FragDepth = (view_depth + depths.y) / depths.x;
#endif
}
#endif
