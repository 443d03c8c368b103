/* A tracked thing's point cloud as it was last seen, and whether a later frame still shows that. It
 * needs no model, so it follows an object to sides that were never taught, and tells an empty place from a
 * miss. */
#pragma once

#include "vision/world/solid.h"
#include "vision/world/surfels.h"

enum { CLOUD_MOST_SURFELS = 192 };

enum cloud_kind {
    CLOUD_NONE,      /* too little was measured */
    CLOUD_RAISED,    /* an object that stands out from its backdrop: known by shape and colour */
    CLOUD_FLAT,      /* one that does not: known by colour alone */
    CLOUD_FURNITURE, /* known by shape, from several sides */
};

/* Start from zero. */
struct cloud {
    enum cloud_kind kind;
    int count;
    struct surfel surfels[CLOUD_MOST_SURFELS]; /* in the frame of the thing's box */
    bool has_colour;
    uint8_t colours[CLOUD_MOST_SURFELS][3];
};

/* In all three, boxes are in the optical frame. */
void cloud_capture_object(struct cloud *cloud, const struct frame *frame, struct solid box);

/* The z axis of each box is up. What the frame cannot show is kept, if `earlier` gives the pose of the box as
 * it was. The tops of larger pieces among `others` are left out, so a chair does not take in its table. */
void cloud_capture_furniture(struct cloud *cloud, const struct frame *frame, struct solid box,
                             const struct pose *earlier, const struct solid *others, int other_count);

struct cloud_match {
    enum sight sight; /* of the thing as a whole */
    bool is_plain;    /* its place is in the picture, with little in front of it */
    bool has_moved;   /* from where it was expected */
    bool has_changed; /* it is present, but shows enough of a new side to be captured again */
    struct pose pose; /* the rest is set only if it is present */
    struct kinectd_box2d box2d;
    float visible, residual_m;
};

/* Looks for it near the expected box; `slack_m` is how far off that may be. */
struct cloud_match cloud_find(const struct cloud *cloud, const struct frame *frame, struct solid expected,
                              float slack_m);
