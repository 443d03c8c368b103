/* The ranges are meant to cover other rooms and other cameras, not to fit any one. */
#include <string.h>

#include "base/memory.h"
#include "tools/verifier/shot.h"
#include "tools/verifier/things.h"

static const float OTHER_TABLE_SHARE = 0.18F, BLUR_SHARE = 0.2F, SHIFT_SHARE = 0.35F, SMOOTH_SHARE = 0.4F,
                   FATTEN_SHARE = 0.3F;
enum {
    MOST_SHIFT_PX = 4,
    MOST_SMOOTHING_PX = 4,
    MOST_SMOOTHED_STEP_MM = 60,
    MOST_HOLES = 9,
    LEAST_HOLE_PX = 16,
    MOST_HOLE_PX = 56,
    LEAST_EDGE_MM = 20,
    FIXED_ONE = 256
};

static void recolour_table(struct shot *shot, struct random *random)
{
    float level = random_between(random, 0.35F, 1.25F), gains[3];
    for (int channel = 0; channel < 3; channel++)
        gains[channel] = level * random_between(random, 0.7F, 1.3F);
    for (size_t i = 0; i < camera_pixels(&shot->frame->camera); i++)
        for (int channel = 0; channel < 3 && shot->owners[i] == NO_OWNER; channel++)
            shot->frame->rgb[3 * i + channel] =
                (uint8_t)min_float(gains[channel] * (float)shot->frame->rgb[3 * i + channel], UINT8_MAX);
}

static void change_light(struct frame *frame, bool is_harsh, struct random *random)
{
    float spread = is_harsh ? 1 : 0.15F, warmth = 0.17F * spread * random_normal(random);
    float exposure = expf(spread * random_between(random, -0.7F, 0.35F)),
          gamma = expf(0.16F * spread * random_normal(random));
    int saturation = (int)(FIXED_ONE * expf(0.2F * spread * random_normal(random)));
    uint8_t curves[3][UINT8_MAX + 1];
    for (int channel = 0; channel < 3; channel++) {
        float gain = exposure * expf(warmth * (float)(1 - channel) + 0.04F * spread * random_normal(random));
        for (int value = 0; value <= UINT8_MAX; value++)
            curves[channel][value] =
                (uint8_t)min_float(gain * UINT8_MAX * powf((float)value / UINT8_MAX, gamma), UINT8_MAX);
    }
    for (uint8_t *rgb = frame->rgb; rgb < frame->rgb + 3 * camera_pixels(&frame->camera); rgb += 3) {
        int grey = (rgb[0] + rgb[1] + rgb[2]) / 3;
        for (int channel = 0; channel < 3; channel++)
            rgb[channel] = curves[channel][clamp_int(grey + (rgb[channel] - grey) * saturation / FIXED_ONE, 0,
                                                     UINT8_MAX)];
    }
}

static void blur_colour(struct frame *frame, int stride)
{
    int bytes = 3 * (int)camera_pixels(&frame->camera);
    uint8_t *before = memory_copy(frame->rgb, bytes, 1), *after = frame->rgb;
    for (int i = stride; i < bytes - stride; i++)
        after[i] = (before[i - stride] + before[i] + before[i + stride]) / 3;
    free(before);
}

/* Depth moves, so that the labels stay on the colour. */
static void misregister(struct frame *frame, struct random *random)
{
    int pixels = (int)camera_pixels(&frame->camera);
    int shift = (int)random_below(random, 2 * MOST_SHIFT_PX + 1) - MOST_SHIFT_PX +
                frame->camera.width * ((int)random_below(random, MOST_SHIFT_PX + 1) - MOST_SHIFT_PX / 2);
    memmove(frame->depth_mm + max_int(shift, 0), frame->depth_mm + max_int(-shift, 0),
            (pixels - abs(shift)) * sizeof *frame->depth_mm);
}

/* Along one axis, and not across large steps. */
static void smooth_depth(struct frame *frame, int stride, int most_step_mm)
{
    int pixels = (int)camera_pixels(&frame->camera);
    uint16_t *before = memory_copy(frame->depth_mm, pixels, sizeof *before), *after = frame->depth_mm;
    for (int i = stride; i < pixels - stride; i++) {
        int low = abs(before[i - stride] - before[i]) < most_step_mm ? before[i - stride] : before[i];
        int high = abs(before[i + stride] - before[i]) < most_step_mm ? before[i + stride] : before[i];
        after[i] = (low + 2 * before[i] + high + 2) / 4;
    }
    free(before);
}

/* A sensor that matches blocks of dots gives the pixels beside an edge the nearer depth. */
static void fatten_edges(struct frame *frame, int stride)
{
    int pixels = (int)camera_pixels(&frame->camera);
    uint16_t *before = memory_copy(frame->depth_mm, pixels, sizeof *before), *after = frame->depth_mm;
    for (int i = stride; i < pixels - stride; i++) {
        int nearest = min_int(before[i - stride], before[i + stride]);
        after[i] = nearest != NO_DEPTH && nearest + LEAST_EDGE_MM < before[i] ? nearest : before[i];
    }
    free(before);
}

/* The projector's shadow, to the left of each step towards the camera. */
static void cast_shadows(struct frame *frame)
{
    float parallax = frame->camera.fx * frame->sensor.baseline_m * MM_PER_M;
    for (int y = 0; y < frame->camera.height; y++) {
        uint16_t *row = frame->depth_mm + y * frame->camera.width;
        float leftmost_px = INFINITY;
        for (int x = frame->camera.width - 1; x >= 0; x--) {
            float projector_px = row[x] ? (float)x - parallax / (float)row[x] : INFINITY;
            row[x] = projector_px > leftmost_px + 1 ? NO_DEPTH : row[x];
            leftmost_px = min_float(leftmost_px, projector_px);
        }
    }
}

void shot_add_holes(struct shot *shot, struct random *random)
{
    struct frame *frame = shot->frame;
    cast_shadows(frame);
    for (int count = (int)random_below(random, MOST_HOLES); count > 0; count--) {
        int width = LEAST_HOLE_PX + (int)random_below(random, MOST_HOLE_PX),
            height = LEAST_HOLE_PX + (int)random_below(random, MOST_HOLE_PX);
        int left = (int)random_below(random, frame->camera.width - width),
            top = (int)random_below(random, frame->camera.height - height);
        for (int y = 0; y < height; y++)
            for (int x = 0, i = (top + y) * frame->camera.width + left; x < width; x++, i++)
                if (shot->owners[i] == NO_OWNER &&
                    square(2 * (float)x / (float)width - 1) + square(2 * (float)y / (float)height - 1) < 1.2F)
                    frame->depth_mm[i] = NO_DEPTH;
    }
}

void shot_degrade(struct shot *shot, float harshness, struct random *random)
{
    struct frame *frame = shot->frame;
    if (random_chance(random, OTHER_TABLE_SHARE))
        recolour_table(shot, random);
    change_light(frame, random_chance(random, harshness), random);
    for (int reach_px = random_chance(random, BLUR_SHARE) ? 1 + (int)random_below(random, 2) : 0;
         reach_px > 0; reach_px--) {
        blur_colour(frame, 3 * reach_px);
        blur_colour(frame, 3 * frame->camera.width);
    }
    if (random_chance(random, SHIFT_SHARE))
        misregister(frame, random);
    if (random_chance(random, FATTEN_SHARE)) {
        fatten_edges(frame, 1 + (int)random_below(random, 2));
        fatten_edges(frame, frame->camera.width);
    }
    int most_step_mm = MOST_SMOOTHED_STEP_MM / (1 + (int)random_below(random, 3));
    for (int reach_px = random_chance(random, SMOOTH_SHARE) ? 1 + (int)random_below(random, MOST_SMOOTHING_PX)
                                                            : 0;
         reach_px > 0; reach_px--) {
        smooth_depth(frame, reach_px, most_step_mm);
        smooth_depth(frame, reach_px * frame->camera.width, most_step_mm);
    }
}
