#version 330
uniform sampler2DArray patterns;
uniform sampler2DShadow shadow_map;
uniform mat4 to_lamp;
uniform vec3 eye, lamp;
uniform float ambient, infrared;
in vec3 v_point, v_normal, v_colour, v_pattern_colour;
in vec2 v_texture_point;
flat in vec3 v_pattern;
flat in float v_label;
layout(location = 0) out vec4 picture;
layout(location = 1) out vec4 marks;  // the label, and the depth in steps of 5 cm

float lit_share(vec3 point) {
    vec4 clip = to_lamp * vec4(point, 1);
    vec3 place = clip.xyz / clip.w * 0.5 + 0.5;
    if (clip.w < 0 || any(greaterThan(abs(place.xy - 0.5), vec2(0.5)))) return 1.0;
    vec3 blur = vec3(0.0015, 0.001, 0);
    return (texture(shadow_map, place + blur) + texture(shadow_map, place - blur)) / 2;
}

void main() {
    vec3 to_eye = normalize(eye - v_point);
    vec3 normal = faceforward(normalize(v_normal), -to_eye, v_normal);
    vec3 to_light = normalize(lamp - v_point);
    float metres = distance(lamp, v_point);

    vec3 colour = mix(v_colour, v_pattern_colour, texture(patterns, vec3(v_texture_point * v_pattern.y, v_pattern.x)).r);
    colour = mix(colour, vec3(0.35 + 0.6 * colour.r), infrared);

    float direct = lit_share(v_point + 0.04 * (normal + to_light)) / (0.7 + mix(0.03, 0.09, infrared) * metres * metres);
    float diffuse = max(dot(normal, to_light), 0) * direct;
    float gloss = 0.12 * pow(max(dot(normal, normalize(to_light + to_eye)), 0), 30) * direct;
    float scattered = ambient * (0.65 + 0.2 * normal.z + 0.1 * normal.x + 0.35 * dot(normal, to_eye));
    float light = mix(scattered + (1.1 - ambient) * diffuse, 1, v_pattern.z);

    picture = vec4(colour * pow(light, 0.8) + gloss, 1);
    marks = vec4(v_label, 20 * distance(eye, v_point), 0, 255) / 255;
}
