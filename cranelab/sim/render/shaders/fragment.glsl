out vec4 seen;

// Which way the nearest edge of the quad lies, and how far, if within a pixel. See edges.py.
float edge_code() {
    vec2 dx = dFdx(corner), dy = dFdy(corner);
    vec2 distance_px = (1.0 - abs(corner)) / (max(abs(dx), abs(dy)) + 1e-9);
    vec3 nearest = distance_px.x < distance_px.y
        ? vec3(vec2(dx.x, dy.x) * corner.x, distance_px.x)
        : vec3(vec2(dx.y, dy.y) * corner.y, distance_px.y);
    float direction = abs(nearest.x) > abs(nearest.y) ? (nearest.x > 0.0 ? 1.0 : 2.0) : (nearest.y > 0.0 ? 3.0 : 4.0);
    return nearest.z < 1.0 ? (direction + clamp(nearest.z, 0.001, 0.999)) / 8.0 : 0.0;
}

#if defined(SHADOW)
uniform vec4 floor_m;  // its least and greatest x and y

// Takes away the source's share of the floor's light, and leaves the fog's.
void main() {
    float range_m = length(eye - position);
    float direct = source_seen(range_m * pixel_rad) * toward_source.z * source_light.g;
    bool on_floor = all(greaterThan(position.xy, floor_m.xy)) && all(lessThan(position.xy, floor_m.zw));
    seen.rgb = airlight * (1.0 - exp(-extinction_per_m * range_m));
    seen.a = float(on_floor) * 0.9 * direct / (direct + sky_light.g);
}
#elif defined(PUFF)
void main() {
    vec4 noise = texture(grime, corner / 9.0 + wear.zw + position.xz / 60.0);
    float reach = 1.0 + per_reach_m2 * dot(position.xy, position.xy);
    vec3 light = paint * (sky_light + 0.5 * source_light / reach);
    seen.rgb = mix(airlight, light, exp(-extinction_per_m * length(eye - position)));
    // It thins out toward the ground too, which would otherwise cut it off along a line.
    float dense = saturate(1.0 - dot(corner, corner)) * saturate(2.0 * position.z);
    seen.a = 0.7 * dense * saturate(dense + 3.5 * (noise.r - 0.5));
}
#else
void main() {
    vec3 toward_eye = eye - position;
    float range_m = length(toward_eye), pixel_m = range_m * pixel_rad;
    toward_eye /= range_m;
    vec2 at_m = corner * half_m;
    Surface here = surface(at_m, pixel_m);
    // Water darkens what is matt, and makes it shine in patches.
    here.albedo *= 1.0 - 0.35 * wetness;
    here.gloss *= 1.0 + wetness * saturate(0.5 + 60.0 * here.slope.x * here.slope.y) * 3.0;
    float source = source_seen(pixel_m), sky = sky_seen();

#ifdef GROUND
    vec3 light = here.albedo * (source * toward_source.z * source_light + sky * here.sky * sky_light);
    seen.a = 0.0;
#elif defined(ROUNDED)
    vec3 light = here.albedo * diffuse(normalize(normal), source, sky);
    seen.a = edge_code();
#else
    mat3 axes = mat3(tangent, cross(normal, tangent), normal);
    vec3 facing = normalize(axes * vec3(here.slope, 1.0));
    vec3 light = here.albedo * diffuse(facing, source, sky * here.sky);
#ifndef WALL
    light += here.gloss * sheen(facing, toward_eye, source, sky);
#endif
    seen.a = edge_code();
#endif
#ifdef CASTING
    light = through_aperture(light, here.albedo, at_m - shape.xy, axes, toward_eye, source, sky);
#endif
#ifdef DECAL
    seen.a = texture(atlas, shape.xy + corner * shape.zw * vec2(1.0, -1.0)).r;
#endif

    // Koschmieder's law, along the ray and in linear light.
    seen.rgb = mix(airlight, light, exp(-extinction_per_m * range_m));
}
#endif
