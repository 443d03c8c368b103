/* A rendered room, seen through a model of the Kinect's noise, that knows its own ground truth. Pixels, stamp
 * and truth are functions of the variant and the frame number alone. Frames are numbered from 0. */
#pragma once

#include "sources/source.h"

enum { SIMULATOR_HZ = 30, SIMULATOR_MAX_THINGS = 64 };

struct mesh;

/* An object or a piece of furniture of which something is in view. */
struct simulator_thing {
    int id; /* from 1; one for each label, the same in every frame and variant */
    bool is_furniture;
    bool is_symmetric;                  /* some turn leaves its shape as it was */
    const struct mesh *mesh;            /* in its own frame: z up, x to the front, origin under its middle */
    struct kinectd_detection detection; /* label, box2d, box3d and pose */
};

struct simulator_truth {
    int count;
    struct simulator_thing things[SIMULATOR_MAX_THINGS];
    const uint8_t *owners; /* for each pixel, 1 + the index of the thing that it shows, or 0 */
};

/* `variant` is the text after "simulator:", or empty or NULL: a scene (room, still, turntable, clutter,
 * wall, arm, wrist), a size such as 320x240, or both with a comma between. It has no end unless
 * options->end_s gives one. */
int simulator_open(const char *variant, const struct source_options *options, struct source **source,
                   struct error *error);

/* The truth of the frame that `source` gave last, valid until its next one; NULL if it is no simulator. */
const struct simulator_truth *simulator_truth(struct source *source);
