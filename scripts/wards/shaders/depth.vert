#version 330
uniform mat4 to_clip;
in vec3 point;

void main() {
    gl_Position = to_clip * vec4(point, 1);
}
