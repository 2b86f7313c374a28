// What the vertex shader hands to the fragment shader. PASSED is `out` in one and `in` in the other.
// Mesa reads a flat input several times faster than a uniform, so the uniforms travel this way too.

PASSED vec3 position, from_spreader;
PASSED vec2 corner;  // -1 to 1 across the quad
#ifdef ROUNDED
PASSED vec3 normal;
PASSED vec2 cloth_m;
#else
flat PASSED vec3 normal;
#endif
flat PASSED vec3 tangent, paint;
flat PASSED vec2 half_m, canyon_m;
flat PASSED vec4 wear, shape;  // wear: rust, dirt, and where in the grime this quad lies
#ifdef CASTING
flat PASSED vec2 fill;  // water, debris
#endif

// Light is a share of the brightest.
flat PASSED vec3 eye, toward_source, source_light, sky_light, airlight;
flat PASSED vec3 block_per_ray, spreader_per_ray;
flat PASSED vec2 spreader_half_m;
flat PASSED float per_reach_m2, extinction_per_m, pixel_rad, wetness;

// Six numbers for each box that casts a shadow, the stacks' first: where a ray enters and leaves.
#define SLAB_ROWS ((6 * (STACKS + SPREADER_BOXES) + 3) / 4)
#if SLAB_ROWS > 0
uniform vec4 u_slabs[SLAB_ROWS];
#endif
#if SOFTWARE && SLAB_ROWS > 0
#define ROWS_PASSED min(SLAB_ROWS, 14)  // there is room for no more
flat PASSED vec4 slabs[ROWS_PASSED];
#endif
