/* What a lesson by showing holds, and the steps that lie in files of their own. */
#pragma once

#include "vision/teach/showing/thumbnail.h"

enum { MOST_SUPPORTS = 3 };

struct showing {
    enum cpu_level level;
    bool has_box;
    struct kinectd_box2d box;

    int thumbnail_count; /* one for each view that was kept; the object is followed from the first on */
    struct thumbnail *thumbnails;
    struct piece first, last;

    /* Of the frame in hand. */
    const struct frame *frame;
    struct scene scene;
    struct pieces pieces;
    uint8_t *mask; /* the pixels that are allowed, and then the object's */
    bool is_found;
};

struct support_choice {
    struct plane plane;
    float distance_m;
    int cells; /* round the place of interest */
    bool is_widest;
};

/* Lists the surfaces that the object at `place` may stand on, in the order to try them. */
int showing_find_supports(const struct showing *showing, struct kinectd_box2d place,
                          struct support_choice supports[MOST_SUPPORTS + 1]);

/* Marks in the mask the box's pixels and a margin, but for those of neighbours that reach into it. */
void showing_allow_box(struct showing *showing, const struct plane *plane);

/* The id of the piece that is the object, or -ENOENT if another surface is worth a try. Without `takes_flat`,
 * a piece must rise from the surface. */
int showing_choose(const struct showing *showing, bool takes_flat, struct error *error);
