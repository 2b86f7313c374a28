uniform mat4 to_block, to_clip, to_spreader;
uniform vec3 u_eye, u_toward_source, u_source_light, u_sky_light, u_airlight;
uniform vec3 u_block_per_ray, u_spreader_per_ray;
uniform vec2 u_spreader_half_m;
uniform float u_per_reach_m2, u_extinction_per_m, u_pixel_rad, u_wetness;

in vec3 in_position, in_normal, in_tangent, in_paint;
in vec2 in_corner, in_half_m, in_canyon, in_fill;
in vec4 in_wear, in_shape;

#if defined(ROUNDED) || defined(SHADOW)
uniform mat4 bones[BONES];
#endif

void main() {
#if defined(ROUNDED) || defined(SHADOW)
    mat4 placed = to_block * bones[int(in_fill.x)];
#else
    mat4 placed = to_block;
#endif
    vec4 in_block = placed * vec4(in_position, 1.0);
    normal = normalize(mat3(placed) * in_normal);
#ifdef ROUNDED
    cloth_m = vec2(in_position.x + 0.8 * in_position.y, 0.6 * in_position.z);
#endif
#ifdef SHADOW
    // Each layer lies a little under the last, so that where they overlap only the first is drawn.
    float floor_m = to_block[3].z;
    in_block.xy -= u_toward_source.xy / u_toward_source.z * (in_block.z - floor_m);
    in_block.z = floor_m + 0.03 - 0.001 * in_fill.y;
    normal = vec3(0.0, 0.0, 1.0);
#endif
#ifdef PUFF
    vec3 ahead = normalize(to_block[3].xyz - u_eye), right = normalize(vec3(ahead.y, -ahead.x, 0.0));
    in_block.xyz = to_block[3].xyz + to_block[0].x * (in_corner.x * right + in_corner.y * cross(right, ahead));
#endif
    gl_Position = to_clip * in_block;
    position = in_block.xyz;
    from_spreader = (to_spreader * in_block).xyz;
    tangent = normalize(mat3(to_block) * in_tangent);
    corner = in_corner;
    paint = in_paint;
    half_m = in_half_m;
    canyon_m = in_canyon;
    wear = in_wear;
    shape = in_shape;
#ifdef CASTING
    fill = in_fill;
#endif

    float one = in_block.w;  // the linker would turn a plain copy back into a uniform
    eye = one * u_eye;
    toward_source = one * u_toward_source;
    source_light = one * u_source_light;
    sky_light = one * u_sky_light;
    airlight = one * u_airlight;
    block_per_ray = one * u_block_per_ray;
    spreader_per_ray = one * u_spreader_per_ray;
    spreader_half_m = one * u_spreader_half_m;
    per_reach_m2 = one * u_per_reach_m2;
    extinction_per_m = one * u_extinction_per_m;
    pixel_rad = one * u_pixel_rad;
    wetness = one * u_wetness;
#ifdef ROWS_PASSED
    for (int row = 0; row < ROWS_PASSED; row++) slabs[row] = one * u_slabs[row];
#endif
}
