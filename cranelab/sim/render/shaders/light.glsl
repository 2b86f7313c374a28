// How much of the source and of the sky a point sees. Light is a share of the brightest.

uniform vec3 eye, toward_source, source_light, sky_light, airlight;
uniform float per_reach_m2, extinction_per_m;
#if STACKS > 0
uniform vec3 stack_slabs[2 * STACKS];
#endif
#if SPREADER_BOXES > 0
uniform vec3 spreader_slabs[2 * SPREADER_BOXES];
#endif
uniform vec3 block_per_ray, spreader_per_ray;
uniform vec2 spreader_half_m;

in vec3 position;
in vec3 from_spreader;
in vec2 corner;  // -1 to 1 across the quad
flat in vec3 normal, tangent, paint;
flat in vec2 half_m, canyon_m;
flat in vec4 wear, shape;  // wear: rust, dirt, and where in the grime this quad lies

float saturate(float value) { return clamp(value, 0.0, 1.0); }

// How deeply a ray cuts a box, against the width of the penumbra at that distance.
float cut(vec3 enters, vec3 leaves, float pixel_m) {
    float from = max(max(enters.x, enters.y), max(enters.z, 0.03));
    float to = min(min(leaves.x, leaves.y), leaves.z);
    return (to - from) / (0.018 * from + 2.0 * pixel_m);
}

float source_seen(float pixel_m) {
    float deepest = 0.0;
#if STACKS > 0
    vec3 lifted = (position + 0.035 * normal) * block_per_ray;
    for (int i = 0; i < 2 * STACKS; i += 2)
        deepest = max(deepest, cut(stack_slabs[i] - lifted, stack_slabs[i + 1] - lifted, pixel_m));
#endif
#if SPREADER_BOXES > 0
    vec3 start = from_spreader * spreader_per_ray;
    for (int i = 0; i < 2 * SPREADER_BOXES; i += 2)
        deepest = max(deepest, cut(spreader_slabs[i] - start, spreader_slabs[i + 1] - start, pixel_m));
#endif
    return saturate(1.0 - deepest) / (1.0 + per_reach_m2 * dot(position.xy, position.xy));
}

float sky_seen() {
    float canyon = canyon_m.x / (canyon_m.x + 0.9 * max(canyon_m.y - position.z, 0.0));
    // The spreader's end beam hides the sky from what lies close under it.
    vec3 to_beam_m = vec3(
        max(abs(from_spreader.x) - spreader_half_m.x, 0.0),
        abs(from_spreader.y) - spreader_half_m.y + 0.16,
        from_spreader.z - 0.2);
    return canyon * (1.0 - 0.07 / (0.1 + dot(to_beam_m, to_beam_m)));
}

// Matt, with the light that the yard throws back onto upright faces.
vec3 diffuse(vec3 facing, float source, float sky) {
    vec3 bounced = 0.1 * (1.0 - facing.z) * toward_source.z * source_light;
    return source * max(dot(facing, toward_source), 0.0) * source_light
        + sky * ((0.6 + 0.4 * facing.z) * sky_light + bounced);
}

vec3 sheen(vec3 facing, vec3 toward_eye, float source, float sky) {
    float peak = max(dot(facing, normalize(toward_eye + toward_source)), 0.0);
    peak *= peak; peak *= peak; peak *= peak; peak *= peak; peak *= peak;
    return 0.12 * peak * source * source_light + 0.03 * sky * sky_light;
}
