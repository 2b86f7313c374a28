// How much of the source and of the sky a point sees, and what it sends to the eye.

float saturate(float value) { return clamp(value, 0.0, 1.0); }

#if SLAB_ROWS > 0
float slab(int index) {
#ifdef ROWS_PASSED
    if (index / 4 < ROWS_PASSED) return slabs[index / 4][index % 4];
#endif
    return u_slabs[index / 4][index % 4];
}

// How deeply a ray cuts a box, against the width of the penumbra at that distance.
float cut(int box, vec3 start, float pixel_m) {
    vec3 enters = vec3(slab(6 * box), slab(6 * box + 1), slab(6 * box + 2)) - start;
    vec3 leaves = vec3(slab(6 * box + 3), slab(6 * box + 4), slab(6 * box + 5)) - start;
    float from = max(max(enters.x, enters.y), max(enters.z, 0.03));
    float to = min(min(leaves.x, leaves.y), leaves.z);
    return (to - from) / (0.018 * from + 2.0 * pixel_m);
}
#endif

float source_seen(float pixel_m) {
    vec3 in_block = (position + 0.035 * normal) * block_per_ray;
    vec3 in_spreader = from_spreader * spreader_per_ray;
    float deepest = 0.0;
#define TRACE(box) deepest = max(deepest, cut(box, box < STACKS ? in_block : in_spreader, pixel_m));
    TRACE_EACH_BOX  // written out, because Mesa would not unroll a loop this long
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
