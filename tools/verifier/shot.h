/* A frame whose pixels are labelled. */
#pragma once

#include "base/frame.h"
#include "base/random.h"

enum { MOST_INSTANCES = 96, MOST_UNSURE = 4, NO_OWNER = 0 };

struct shot_instance {
    int identity;     /* the same for every copy of an object */
    struct pose pose; /* of a staged mesh */
    int whole_pixels; /* that it would cover if nothing hid it */
};

struct shot {
    struct frame *frame;
    uint8_t *owners;                                /* by pixel */
    int count;                                      /* with NO_OWNER */
    struct shot_instance instances[MOST_INSTANCES]; /* by owner */

    /* Things that have no mask, though they may be among those of their scene that are taught. */
    int unsure_count, first_identity;
    struct kinectd_box2d unsure[MOST_UNSURE];
};

struct shot shot_copy(const struct shot *shot, struct frame_pool *pool);
void shot_clear(struct shot *shot);

/* Gives a scene that was never photographed: mirrored, or with its colour channels in another order. */
void shot_disguise(struct shot *shot, bool mirrors, int channel_order);

/* Copies one instance of another shot, where it is the nearer. */
void shot_paste(struct shot *shot, const struct shot *from, int owner);

/* Counts the owner's pixels, and bounds them. */
int shot_bound(const struct shot *shot, int owner, struct kinectd_box2d *box);

/* Changes the light, the table's colour, the focus, the registration and the depth's quality, each at times.
 * `harshness` is the chance that the camera is quite unlike the one that taught. */
void shot_degrade(struct shot *shot, float harshness, struct random *random);

/* Loses depth where nothing stands: in shadows, and in patches, as of glare. */
void shot_add_holes(struct shot *shot, struct random *random);

/* Smooth noise from about -1 to 1, with a new value every `period_px`. */
float value_noise(uint64_t seed, int x, int y, int period_px);
