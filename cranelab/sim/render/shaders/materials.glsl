// What each material looks like at a point of its quad, `at_m` from the centre.

uniform sampler2D grime, atlas;
uniform vec4 block_m;  // centre and half size

struct Surface {
    vec3 albedo;
    vec2 slope;  // of the normal, along the quad's two axes
    float gloss;
    float sky;
};

const vec3 RUST = vec3(0.14, 0.058, 0.026), SCALE = vec3(0.045, 0.025, 0.018);
const vec3 DUST = vec3(0.17, 0.15, 0.125);
const mat2 SLANT = mat2(0.96, 0.28, -0.28, 0.96);  // so that the tile does not repeat along a roof

// `exposure` adds rust where steel gets knocked; `hollow` gathers dirt.
Surface painted(vec4 noise, float exposure, float hollow) {
    float blotch = noise.r - 0.5, grain = noise.b - 0.5;
    vec3 albedo = paint * (1.0 + (0.3 + wear.y) * (0.9 * blotch + 0.5 * grain));
    float soil = 0.12 + 0.3 * hollow - 1.5 * blotch + 0.8 * grain + 0.7 * (noise.g - 0.5);
    albedo = mix(albedo, DUST * (0.75 + grain), wear.y * saturate(soil));
    float corrosion = noise.g + 0.3 * blotch + 0.36 * wear.x + exposure - 0.98;
    float rusted = max(saturate(16.0 * corrosion), noise.a * saturate(1.6 * wear.x));
    albedo = mix(albedo, RUST * 1.2, 0.75 * wear.x * saturate(3.5 * corrosion - 0.8 * blotch + 0.9));
    albedo = mix(albedo, mix(RUST, SCALE, saturate(3.5 * corrosion + 2.0 * grain)), rusted);
    return Surface(albedo, vec2(blotch, noise.g - 0.5) * 0.08, 1.0 - 0.8 * rusted, 1.0);
}

// Rounds the rim of a quad, and returns how near to it this point is.
float round_rim(vec2 at_m, float pixel_m, out vec2 slope) {
    vec2 inside_m = half_m - abs(at_m);
    float width_m = 0.007 + pixel_m;
    slope = sign(at_m) * max(1.0 - inside_m / width_m, 0.0) * (0.008 / width_m);
    return saturate(1.0 - min(inside_m.x, inside_m.y) / 0.025);
}

// Trapezoid ribs: their slope, and how far down in a trough this is. Both fade when too fine.
vec2 ribs(float along_m) {
    float phase = fract(along_m / shape.x) - 0.5, blur = fwidth(along_m) / shape.x + 0.02;
    float from_flank = abs(phase) - 0.25;
    float flank = saturate((0.085 - abs(from_flank)) / blur + 0.5);
    vec2 sharp = vec2(shape.y * sign(phase) * flank, clamp(from_flank / 0.085, -1.0, 1.0));
    return sharp * saturate(1.6 - 3.0 * blur) * vec2(1.0, 0.5) + vec2(0.0, 0.5);
}

#if defined(PLATE) || defined(CASTING)
Surface surface(vec2 at_m, float pixel_m) {
    vec2 slope;
    float rim = round_rim(at_m, pixel_m, slope);
#ifdef CASTING
    Surface steel = painted(texture(grime, at_m / 1.1 + wear.zw), 0.02 + 0.12 * rim, 1.0);
#else
    Surface steel = painted(texture(grime, at_m * SLANT / 2.2 + wear.zw), 0.16 * rim * wear.x, rim);
#endif
    steel.slope += slope;
    return steel;
}
#endif

#ifdef ROOF
Surface surface(vec2 at_m, float pixel_m) {
    vec2 rib = ribs(at_m.y);
    // Each rib runs out into the flat sheet, with a rounded nose, before the side rail.
    float to_nose = (half_m.x - shape.z * (1.0 - 0.45 * (1.0 - rib.y)) - abs(at_m.x)) / (0.035 + pixel_m);
    float pressed = saturate(to_nose);
    float hollow = mix(1.0, rib.y, pressed);
    Surface steel = painted(texture(grime, at_m * SLANT / 3.6 + wear.zw), 0.03 * hollow, hollow);
    steel.slope += vec2(sign(at_m.x) * 2.2 * pressed * (1.0 - pressed) * (1.0 - rib.y), rib.x * pressed);
    steel.sky = 1.0 - 0.14 * hollow * pressed;
    return steel;
}
#endif

#ifdef WALL
Surface surface(vec2 at_m, float pixel_m) {
    vec2 rib = ribs(at_m.x);
    // Rain draws the grime out downward.
    Surface steel = painted(texture(grime, at_m / vec2(5.0, 16.0) + wear.zw), -0.08, 0.4 * rib.y);
    steel.slope.x += rib.x;
    steel.sky = 1.0 - 0.25 * rib.y;
    return steel;
}
#endif

#ifdef GROUND
Surface surface(vec2 at_m, float pixel_m) {
    vec4 noise = texture(grime, position.xy * SLANT / 13.0);
    vec2 cell = position.xy / shape.xy;
    cell.y += 0.5 * floor(cell.x);
    vec2 to_joint_m = (0.5 - abs(fract(cell) - 0.5)) * shape.xy;
    float joint = saturate(1.0 - min(to_joint_m.x, to_joint_m.y) / (0.008 + pixel_m));
    vec2 mixed = fract(floor(cell) * vec2(0.3719, 0.6113));
    float tint = fract(mixed.x * mixed.y * 91.7 + mixed.x * 17.3) - 0.5;
    float paving = shape.w * tint * saturate(1.5 - pixel_m / shape.x) - shape.z * joint * 0.012 / (0.008 + pixel_m);
    float oil = saturate(6.0 * (noise.g - noise.r) - 1.7);
    vec3 albedo = paint * (0.25 + 0.85 * noise.r + 0.65 * noise.b + paving) * (1.0 - 0.55 * oil);
    vec2 outside_m = abs(position.xy - block_m.xy) - block_m.zw;
    float clear_m = max(max(outside_m.x, outside_m.y) + 0.4, 0.0);
    return Surface(albedo, vec2(0.0), 0.0, (0.25 + clear_m) / (2.0 + clear_m));
}
#endif

#ifdef ROUNDED
Surface surface(vec2 at_m, float pixel_m) {
    vec4 noise = texture(grime, cloth_m / 1.6 + wear.zw);
    float creases = 0.35 + 0.8 * noise.r + 0.5 * noise.g;
    return Surface(mix(paint, DUST, 0.06) * creases, vec2(0.0), 0.0, 1.0);
}
#endif

#ifdef DECAL
Surface surface(vec2 at_m, float pixel_m) {
    Surface mark = painted(texture(grime, at_m / 2.2 + wear.zw), 0.0, 0.3);
    mark.gloss = 0.1;
    return mark;
}
#endif

#ifdef CASTING
// Signed distance to the aperture's throat: a circle cut by two flats.
float from_throat_m(vec2 at_m) { return max(abs(at_m.x) - shape.z, length(at_m) - shape.w); }

vec2 outward(vec2 at_m) {
    bool on_flat = abs(at_m.x) - shape.z > length(at_m) - shape.w;
    return on_flat ? vec2(sign(at_m.x), 0.0) : normalize(at_m + 1e-6);
}

float beyond(float distance_m) { return saturate(distance_m / (length(vec2(dFdx(distance_m), dFdy(distance_m))) + 1e-6) + 0.5); }

// Follows the eye's ray through the chamfer and the plate to the floor of the hollow casting,
// and the source's ray back out. Traced, its edges fall between pixels exactly where they should.
vec3 through_aperture(vec3 top, vec3 albedo, vec2 at_m, mat3 axes, vec3 toward_eye, float source, float sky) {
    vec3 eye_ray = toward_eye * axes, source_ray = toward_source * axes;
    vec2 run = -eye_ray.xy / max(eye_ray.z, 0.05), source_run = source_ray.xy / max(source_ray.z, 0.05);
    vec4 noise = texture(grime, at_m / 0.9 + wear.wz);
    float chamfer_m = 0.004 + 0.004 * wear.z;  // castings differ, and twistlocks batter them
    float battered_m = 0.004 * (noise.r - 0.5) * (0.3 + wear.x);
    float at_top_m = from_throat_m(at_m) - chamfer_m + 1.5 * battered_m;
    float at_throat_m = from_throat_m(at_m + run * chamfer_m) + battered_m;
    float at_bottom_m = from_throat_m(at_m + run * PLATE_M);
    vec3 bare = mix(albedo, mix(RUST, vec3(0.2, 0.19, 0.18), noise.g), saturate(0.2 + wear.x));

    vec3 chamfer = bare * diffuse(axes * (0.7071 * vec3(-outward(at_m), 1.0)), source, 0.8 * sky);

    float depth_m = mix(chamfer_m, PLATE_M, saturate(at_throat_m / min(at_throat_m - at_bottom_m, -1e-6)));
    vec2 wall_m = at_m + run * depth_m;
    float lit = saturate(0.5 - from_throat_m(wall_m + source_run * (depth_m - chamfer_m + 0.001)) / 0.001);
    vec3 facing = axes * vec3(-outward(wall_m), 0.0);
    vec3 wall = 0.7 * bare * diffuse(facing, source * lit, sky * (0.75 - 14.0 * depth_m));

    // Debris or water raises the floor into the light. Water mirrors the sky, and the rim against it.
    float floor_depth_m = 0.1 - 0.06 * max(fill.x, fill.y);
    vec2 floor_m = at_m + run * floor_depth_m;
    float shaded_m = max(from_throat_m(floor_m + source_run * (floor_depth_m - 0.006)), from_throat_m(floor_m + source_run * (floor_depth_m - PLATE_M)));
    vec4 grit = texture(grime, floor_m / 0.9 + wear.zw);
    vec3 silt = mix(SCALE, DUST, 0.5 * wear.w) * (0.5 + grit.g);
    vec3 litter = mix(vec3(0.42, 0.36, 0.25), vec3(0.12, 0.13, 0.04), wear.w) * max(4.0 * grit.b - 1.0, 0.2);
    silt = mix(silt, litter, saturate(3.0 * fill.y) * saturate(8.0 * grit.g + 4.0 * fill.y - 6.0));
    vec3 hollow = silt * diffuse(normal, source * (0.015 + saturate(-shaded_m / 0.003)), (0.12 + 0.25 * fill.y) * sky);
    float mirrored = saturate(-from_throat_m(floor_m + run * floor_depth_m + 0.02 * (grit.rg - 0.5)) / 0.002);
    hollow = mix(hollow, 0.5 * hollow + (0.004 + 0.06 * mirrored) * sky * sky_light, saturate(3.0 * fill.x));

    vec3 below_top = mix(mix(hollow, wall, beyond(at_bottom_m)), chamfer, beyond(at_throat_m));
    return mix(below_top, top, beyond(at_top_m));
}
#endif
