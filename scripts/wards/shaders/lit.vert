#version 330
uniform mat4 to_clip;
in vec3 point, normal, colour, pattern_colour, pattern;
in vec2 texture_point;
in float label;
out vec3 v_point, v_normal, v_colour, v_pattern_colour;
out vec2 v_texture_point;
flat out vec3 v_pattern;  // its number, its repeats in a metre, and the glow
flat out float v_label;

void main() {
    gl_Position = to_clip * vec4(point, 1);
    v_point = point;
    v_normal = normal;
    v_colour = colour;
    v_pattern_colour = pattern_colour;
    v_texture_point = texture_point;
    v_pattern = pattern;
    v_label = label;
}
