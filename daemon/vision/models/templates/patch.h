/* The root template: the modalities at 64 places round a seed, on four rings in the surface's tangent plane.
 *
 * The rings have metric radii, so scale comes from depth, and they tilt with the surface, so one template
 * serves a wide cone of viewpoints. What is left of the pose is the roll about the normal, which turns each
 * ring's 16 bytes. Sample i is on ring i / 16, at i % 16 sixteenths of a turn. */
#pragma once

#include "vision/sensor/segments.h"

enum { PATCH_RINGS = 4, PATCH_ROLLS = 16, PATCH_SAMPLES = PATCH_RINGS * PATCH_ROLLS };

#define PATCH_RADIUS_M 0.075F

enum { PATCH_MIDDLE = 128 }; /* the value that stands for zero */

/* Values, scaled so that a difference is its own cost. */
enum patch_value {
    VALUE_HEIGHT,     /* over the tangent plane */
    VALUE_TILT_OUT,   /* depth orientation: the normal's part along the radius */
    VALUE_TILT_ROUND, /* and along the ring */
    SHAPE_VALUE_COUNT,
    VALUE_SHADE = SHAPE_VALUE_COUNT,
    VALUE_RED_GREEN,
    VALUE_YELLOW_BLUE,
    PATCH_VALUE_COUNT,
};

/* Orientation bits. Gradients are relative to the radius, so that they turn with the ring. */
enum patch_bits { BITS_GRADIENT, BITS_HUE, PATCH_BITS_COUNT };

enum sample_place { PLACE_UNKNOWN, PLACE_ON_OBJECT, PLACE_OFF_OBJECT };

/* As taught. */
struct root_template {
    uint8_t values[PATCH_VALUE_COUNT][PATCH_SAMPLES];
    uint8_t bits[PATCH_BITS_COUNT][PATCH_SAMPLES]; /* one bit, or none */
    uint8_t places[PATCH_SAMPLES];
};

/* As seen in a frame. */
struct patch {
    uint8_t values[PATCH_VALUE_COUNT][PATCH_SAMPLES];
    uint8_t bits[PATCH_BITS_COUNT][PATCH_SAMPLES]; /* spread */
    uint8_t on_limit[PATCH_SAMPLES]; /* the most that a sample on the object can cost: less where hidden */
    uint8_t off_cost[PATCH_SAMPLES]; /* of a sample off the object: more where the seed's segment goes on */
};

/* The cost of a sample about which nothing is known. */
enum { UNKNOWN_COST = 34 };

/* What a patch is like whatever its roll: statistics of each ring. Values are below 128. */
enum { KEY_SHAPE_BYTES = 24, KEY_BYTES = 48 };

struct patch_key {
    uint8_t bytes[KEY_BYTES]; /* shape, then colour */
};

/* Where a patch's samples fall. */
struct patch_site {
    struct pose frame; /* x towards sample 0, and z into the surface */
    int32_t cells[PATCH_SAMPLES];
    uint8_t own[PATCH_SAMPLES]; /* 1 in the seed's segment */
};

/* An orientation bin is as wide as one roll. */
static inline uint8_t patch_turn_gradient(int bits, int sample)
{
    return (uint8_t)((bits | bits << 8) >> (sample & 7));
}

/* `on_object` has a byte for each cell. Samples off the object leave the site's own. */
void patch_learn(const struct surface *surface, const uint8_t *on_object, const struct patch *patch,
                 struct patch_site *site, struct root_template *root);

/* The frame of a template that matches at this roll, which may have a fraction. */
struct pose patch_rolled_frame(const struct pose *frame, float roll);

/* A cell has a sound normal if it faces the camera and its neighbours are in its segment. */
static inline bool can_seed(const struct surface *surface, const int32_t *segment_ids, int cell)
{
    const float least_facing = 0.25F;
    int id = segment_ids[cell], width = surface->grid.width;
    int neighbours = (segment_ids[cell - 1] == id) + (segment_ids[cell + 1] == id) +
                     (segment_ids[cell - width] == id) + (segment_ids[cell + width] == id);
    return neighbours == 4 && surface->open[cell] && -surface->normal_z[cell] > least_facing;
}
