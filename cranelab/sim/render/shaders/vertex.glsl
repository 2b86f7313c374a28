uniform mat4 to_block;
uniform mat4 to_clip;
uniform mat4 to_spreader;

in vec3 in_position, in_normal, in_tangent, in_paint;
in vec2 in_corner, in_half_m, in_canyon;
in vec4 in_wear, in_shape;

out vec3 position;
out vec3 from_spreader;
out vec2 corner;
flat out vec3 normal, tangent, paint;
flat out vec2 half_m, canyon_m;
flat out vec4 wear, shape;

void main() {
    vec4 in_block = to_block * vec4(in_position, 1.0);
    gl_Position = to_clip * in_block;
    position = in_block.xyz;
    from_spreader = (to_spreader * in_block).xyz;
    normal = normalize(mat3(to_block) * in_normal);
    tangent = normalize(mat3(to_block) * in_tangent);
    corner = in_corner;
    paint = in_paint;
    half_m = in_half_m;
    canyon_m = in_canyon;
    wear = in_wear;
    shape = in_shape;
}
