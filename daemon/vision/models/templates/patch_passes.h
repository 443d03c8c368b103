/* Reads the patch round a seed. As in a comparison, the scattered reads have a loop to themselves. */
#pragma once

#include "vision/models/templates/patch.h"

static const float HEIGHT_COST_PER_M = 700;
static const float TILT_COST = 26;
static const float SHADE_COST = 0.25F;
static const float CHROMA_COST = 0.6F;
static const float OCCLUDER_HEIGHT_M = 0.012F;
enum { MISMATCH_COST = 72, OVERRUN_COST = 60, CLEAR_COST = 28 };

#define COS_1 0.92387953F
#define COS_2 0.70710678F
#define COS_3 0.38268343F
#define HALF_TURN(sign)                                                                                      \
    sign 1, sign COS_1, sign COS_2, sign COS_3, 0, -(sign COS_3), -(sign COS_2), -(sign COS_1)
#define TURN HALF_TURN(+), HALF_TURN(-)
#define RING(value)                                                                                          \
    value, value, value, value, value, value, value, value, value, value, value, value, value, value, value, \
        value

/* By sample. A sine is the cosine three quarters of a turn later. */
static const float COSINES[PATCH_SAMPLES + PATCH_ROLLS] = {TURN, TURN, TURN, TURN, TURN};
static const float *const SINES = COSINES + 3 * PATCH_ROLLS / 4;
static const float RADII_M[PATCH_SAMPLES] = {RING(0.014F), RING(0.029F), RING(0.049F), RING(PATCH_RADIUS_M)};

struct patch_reads {
    float plane_depth_m[PATCH_SAMPLES], depth_m[PATCH_SAMPLES];
    float normal_x[PATCH_SAMPLES], normal_y[PATCH_SAMPLES], normal_z[PATCH_SAMPLES];
    int32_t ids[PATCH_SAMPLES], gradients[PATCH_SAMPLES];
    struct tint tints[PATCH_SAMPLES];
};

/* Averaging steadies the normal, whose error tips the outer ring by centimetres. */
static inline struct pose tangent_frame(const struct surface *surface, const int32_t *segment_ids, int cell)
{
    struct vec3 sum = {0};
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            int other = cell + y * surface->grid.width + x;
            sum = vec3_sub(
                sum, vec3_scale(surface_normal(surface, other), segment_ids[other] == segment_ids[cell]));
        }
    }
    return (struct pose){mat3_rotation_between(vec3(0, 0, 1), vec3_unit(sum)), surface_point(surface, cell)};
}

static inline void locate_samples(const struct camera grid, struct patch_site *restrict site,
                                  struct patch_reads *restrict reads)
{
    const struct pose frame = site->frame;
    for (int i = 0; i < PATCH_SAMPLES; i++) {
        struct vec3 point = pose_apply(&frame, vec3(RADII_M[i] * COSINES[i], RADII_M[i] * SINES[i], 0));
        site->cells[i] = grid_cell_at(&grid, point);
        reads->plane_depth_m[i] = point.z;
    }
}

static inline void read_samples(const struct surface *surface, const int32_t *segment_ids,
                                const int32_t *cells, struct patch_reads *restrict reads,
                                uint8_t *restrict hues)
{
    for (int i = 0; i < PATCH_SAMPLES; i++) {
        int cell = cells[i];
        reads->depth_m[i] = surface->depth_m[cell];
        reads->normal_x[i] = surface->normal_x[cell];
        reads->normal_y[i] = surface->normal_y[cell];
        reads->normal_z[i] = surface->normal_z[cell];
        reads->ids[i] = segment_ids[cell];
        reads->tints[i] = surface->tints[cell];
        reads->gradients[i] = surface->spread_gradients[cell];
        hues[i] = surface->spread_hues[cell];
    }
}

static inline uint8_t to_value(float cost)
{
    return (uint8_t)(int)clamp_float(cost + (PATCH_MIDDLE + 0.5F), 0, UINT8_MAX);
}

static inline void describe_shape(const struct patch_reads *reads, int id, struct patch_site *restrict site,
                                  struct patch *restrict patch)
{
    const struct mat3 axes = mat3_transpose(site->frame.rotation);
    const float plane_m = -vec3_dot(axes.row[2], site->frame.position);
    for (int i = 0; i < PATCH_SAMPLES; i++) {
        struct vec3 normal = vec3(reads->normal_x[i], reads->normal_y[i], reads->normal_z[i]);
        float x = vec3_dot(normal, axes.row[0]), y = vec3_dot(normal, axes.row[1]);
        float height_m = plane_m * (reads->depth_m[i] / reads->plane_depth_m[i] - 1);
        int own = reads->ids[i] == id;
        int hidden = (site->cells[i] == OUTSIDE_CELL) |
                     (~own & (reads->depth_m[i] > 0) & (height_m > OCCLUDER_HEIGHT_M));
        patch->values[VALUE_HEIGHT][i] = to_value(HEIGHT_COST_PER_M * height_m);
        patch->values[VALUE_TILT_OUT][i] = to_value(TILT_COST * (x * COSINES[i] + y * SINES[i]));
        patch->values[VALUE_TILT_ROUND][i] = to_value(TILT_COST * (y * COSINES[i] - x * SINES[i]));
        patch->on_limit[i] = MISMATCH_COST + hidden * (UNKNOWN_COST - MISMATCH_COST);
        patch->off_cost[i] = CLEAR_COST + own * (OVERRUN_COST - CLEAR_COST);
        site->own[i] = own;
    }
}

static inline void describe_colour(const struct patch_reads *reads, struct patch *restrict patch)
{
    for (int i = 0; i < PATCH_SAMPLES; i++) {
        int tint = (int)tint_bits(&reads->tints[i]);
        patch->values[VALUE_SHADE][i] = to_value(SHADE_COST * (float)((tint & UINT8_MAX) - TINT_GREY));
        patch->values[VALUE_RED_GREEN][i] =
            to_value(CHROMA_COST * (float)((tint >> 8 & UINT8_MAX) - TINT_GREY));
        patch->values[VALUE_YELLOW_BLUE][i] =
            to_value(CHROMA_COST * (float)((tint >> 16 & UINT8_MAX) - TINT_GREY));
        patch->bits[BITS_GRADIENT][i] = patch_turn_gradient(reads->gradients[i], i);
    }
}

static inline void patch_read(const struct surface *surface, const int32_t *segment_ids, int cell,
                              struct patch_site *site, struct patch *patch)
{
    _Alignas(PATCH_SAMPLES) struct patch_reads reads;
    site->frame = tangent_frame(surface, segment_ids, cell);
    locate_samples(surface->grid, site, &reads);
    read_samples(surface, segment_ids, site->cells, &reads, patch->bits[BITS_HUE]);
    describe_shape(&reads, segment_ids[cell], site, patch);
    describe_colour(&reads, patch);
}
