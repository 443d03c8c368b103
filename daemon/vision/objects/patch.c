#include "vision/objects/patch.h"

#include <string.h>

#include "base/memory.h"

static const float RING_RADII_M[PATCH_RINGS] = {0.014F, 0.029F, 0.049F, PATCH_RADIUS_M};

static const float COSINES[PATCH_ROLLS] = {
    1,  0.92387953F,  0.70710678F,  0.38268343F,  0, -0.38268343F, -0.70710678F, -0.92387953F,
    -1, -0.92387953F, -0.70710678F, -0.38268343F, 0, 0.38268343F,  0.70710678F,  0.92387953F};

static const float HEIGHT_COST_PER_M = 700;
static const float TILT_COST = 26;
static const float SHADE_COST = 0.25F;
static const float CHROMA_COST = 0.6F;
static const float OCCLUDER_HEIGHT_M = 0.012F;
static const float MISMATCH_COST = 72;
static const float OVERRUN_COST = 64;
static const float CLEAR_COST = 20;

static const float KEY_OWN = 50;
static const float KEY_HARMONIC = 70;
static const float KEY_TILT = 2.0F;
static const float KEY_HEIGHT = 1.0F;
static const float KEY_MEAN = 1.3F;
static const float KEY_SPREAD = 1.6F;

enum { KEY_MIDDLE = 64 };

static float sine(int roll)
{
    return COSINES[(roll + 3 * PATCH_ROLLS / 4) % PATCH_ROLLS];
}

/* Averaging steadies the normal, whose error tips the outer ring by centimetres. */
static struct vec3 steady_normal(const struct surface *surface, const int32_t *segment_ids, int cell)
{
    struct vec3 sum = {0};
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            int other = cell + y * surface->grid.width + x;
            if (segment_ids[other] == segment_ids[cell])
                sum = vec3_add(sum, surface_normal(surface, other));
        }
    }
    return vec3_unit(sum);
}

void patch_locate(const struct surface *surface, const int32_t *segment_ids, int cell,
                  struct patch_site *site)
{
    struct vec3 centre = surface_point(surface, cell), normal = steady_normal(surface, segment_ids, cell);
    struct mat3 frame = mat3_rotation_between(vec3(0, 0, 1), vec3_scale(normal, -1));
    float plane_m = vec3_dot(normal, centre);
    site->frame = (struct pose){frame, centre};
    for (int roll = 0; roll < PATCH_ROLLS; roll++) {
        struct vec3 outwards = mat3_apply(&frame, vec3(COSINES[roll], sine(roll), 0));
        for (int ring = 0, i = roll; ring < PATCH_RINGS; ring++, i += PATCH_ROLLS) {
            struct vec3 point = vec3_add(centre, vec3_scale(outwards, RING_RADII_M[ring]));
            int there = surface_cell_at(surface, point);
            site->cells[i] = there;
            site->height_m[i] = plane_m * (surface->depth_m[there] / point.z - 1);
            site->own[i] = segment_ids[there] == segment_ids[cell];
        }
    }
}

static uint8_t to_value(float cost)
{
    return (uint8_t)clamp_float(cost + PATCH_MIDDLE + 0.5F, 0, UINT8_MAX);
}

static void read_values(const struct surface *surface, const struct patch_site *site,
                        uint8_t (*values)[PATCH_SAMPLES])
{
    struct mat3 axes = mat3_transpose(site->frame.rotation);
    for (int i = 0; i < PATCH_SAMPLES; i++) {
        int cell = site->cells[i], roll = i % PATCH_ROLLS;
        struct vec3 normal = surface_normal(surface, cell);
        float x = vec3_dot(normal, axes.row[0]), y = vec3_dot(normal, axes.row[1]);
        struct tint tint = surface->tints[cell];
        values[VALUE_HEIGHT][i] = to_value(HEIGHT_COST_PER_M * site->height_m[i]);
        values[VALUE_TILT_OUT][i] = to_value(TILT_COST * (x * COSINES[roll] + y * sine(roll)));
        values[VALUE_TILT_ROUND][i] = to_value(TILT_COST * (y * COSINES[roll] - x * sine(roll)));
        values[VALUE_SHADE][i] = to_value(SHADE_COST * (float)(tint.shade - PATCH_MIDDLE));
        values[VALUE_RED_GREEN][i] = to_value(CHROMA_COST * (float)(tint.red_green - PATCH_MIDDLE));
        values[VALUE_YELLOW_BLUE][i] = to_value(CHROMA_COST * (float)(tint.yellow_blue - PATCH_MIDDLE));
    }
}

/* An orientation bin is as wide as one roll. */
static void read_bits(const struct patch_site *site, const uint8_t *gradients, const uint8_t *hues,
                      uint8_t (*bits)[PATCH_SAMPLES])
{
    for (int i = 0; i < PATCH_SAMPLES; i++) {
        unsigned twice = gradients[site->cells[i]] * 0x101U;
        bits[BITS_GRADIENT][i] = (uint8_t)(twice >> i % 8);
        bits[BITS_HUE][i] = hues[site->cells[i]];
    }
}

static bool is_hidden(const struct surface *surface, const struct patch_site *site, int i)
{
    return site->cells[i] == NO_CELL ||
           (!site->own[i] && surface->depth_m[site->cells[i]] > 0 && site->height_m[i] > OCCLUDER_HEIGHT_M);
}

void patch_read(const struct surface *surface, const struct patch_site *site, struct patch *patch)
{
    read_values(surface, site, patch->values);
    read_bits(site, surface->spread_gradients, surface->spread_hues, patch->bits);
    for (int i = 0; i < PATCH_SAMPLES; i++) {
        patch->on_limit[i] = is_hidden(surface, site, i) ? UNKNOWN_COST : MISMATCH_COST;
        patch->off_cost[i] = site->own[i] ? OVERRUN_COST : CLEAR_COST;
    }
}

void patch_learn(const struct surface *surface, const uint8_t *on_object, struct patch_site *site,
                 struct root_template *root)
{
    read_values(surface, site, root->values);
    read_bits(site, surface->gradients, surface->hues, root->bits);
    for (int i = 0; i < PATCH_SAMPLES; i++) {
        bool on = on_object[site->cells[i]];
        site->own[i] &= on;
        root->places[i] = on                            ? PLACE_ON_OBJECT
                          : is_hidden(surface, site, i) ? PLACE_UNKNOWN
                                                        : PLACE_OFF_OBJECT;
    }
}

/* The strength of the wave that goes `turns` times round the ring. */
static float harmonic(const float ring[PATCH_ROLLS], int turns)
{
    float along = 0, across = 0;
    for (int roll = 0; roll < PATCH_ROLLS; roll++) {
        along += ring[roll] * COSINES[roll * turns % PATCH_ROLLS];
        across += ring[roll] * sine(roll * turns % PATCH_ROLLS);
    }
    return 2 * sqrtf(along * along + across * across) / PATCH_ROLLS;
}

struct ring_sums {
    int count, sum, squares;
};

static struct ring_sums sum_ring(const bool *own, const uint8_t *values)
{
    struct ring_sums sums = {0};
    for (int roll = 0; roll < PATCH_ROLLS; roll++) {
        int value = own[roll] * (values[roll] - PATCH_MIDDLE);
        sums.count += own[roll];
        sums.sum += value;
        sums.squares += value * value;
    }
    return sums;
}

static uint8_t to_key(float value)
{
    return (uint8_t)clamp_float(value + 0.5F, 0, INT8_MAX);
}

static void key_shape(const bool *own, const uint8_t *heights, const uint8_t *tilts, uint8_t *key)
{
    float outline[PATCH_ROLLS], bends[PATCH_ROLLS];
    for (int roll = 0; roll < PATCH_ROLLS; roll++) {
        outline[roll] = own[roll];
        bends[roll] = (float)(own[roll] * (tilts[roll] - PATCH_MIDDLE));
    }
    struct ring_sums height = sum_ring(own, heights), tilt = sum_ring(own, tilts);
    key[0] = to_key(KEY_OWN * (float)height.count / PATCH_ROLLS);
    key[1] = to_key(KEY_HARMONIC / 2 * harmonic(outline, 1));
    key[2] = to_key(KEY_HARMONIC / 2 * harmonic(outline, 2));
    key[3] = to_key(KEY_MIDDLE + KEY_HEIGHT * (float)height.sum / PATCH_ROLLS);
    key[4] = to_key(KEY_MIDDLE + KEY_TILT * (float)tilt.sum / PATCH_ROLLS);
    key[5] = to_key(KEY_TILT * harmonic(bends, 2));
}

/* Each ring leans on the one inside it, so that a ring with few samples of its own says nothing new. */
static void key_colour(const bool *own, const uint8_t *values, uint8_t *key)
{
    float mean = 0, mean_square = 0;
    for (int ring = 0; ring < PATCH_RINGS; ring++) {
        struct ring_sums sums = sum_ring(own + ring * PATCH_ROLLS, values + ring * PATCH_ROLLS);
        float inner = ring == 0 ? 0.01F : 4, weight = 1 / ((float)sums.count + inner);
        mean = ((float)sums.sum + inner * mean) * weight;
        mean_square = ((float)sums.squares + inner * mean_square) * weight;
        key[2 * ring] = to_key(KEY_MIDDLE + KEY_MEAN * mean);
        key[2 * ring + 1] = to_key(KEY_SPREAD * sqrtf(max_float(mean_square - mean * mean, 0)));
    }
}

struct patch_key patch_key(const struct patch_site *site, const uint8_t (*values)[PATCH_SAMPLES])
{
    struct patch_key key;
    for (int ring = 0, first = 0; ring < PATCH_RINGS; ring++, first += PATCH_ROLLS)
        key_shape(site->own + first, values[VALUE_HEIGHT] + first, values[VALUE_TILT_OUT] + first,
                  key.bytes + ring * KEY_SHAPE_BYTES / PATCH_RINGS);
    for (int value = SHAPE_VALUE_COUNT; value < PATCH_VALUE_COUNT; value++)
        key_colour(site->own, values[value],
                   key.bytes + KEY_SHAPE_BYTES + (value - SHAPE_VALUE_COUNT) * 2 * PATCH_RINGS);
    return key;
}

struct pose patch_rolled_frame(const struct pose *frame, float roll)
{
    struct mat3 turn = mat3_rotation(vec3(0, 0, roll * 2 * PI_F / PATCH_ROLLS));
    return (struct pose){mat3_multiply(frame->rotation, turn), frame->position};
}
