/* What is known of the camera at one frame. It is found once, and serves every detector. */
#pragma once

#include "protocol/message.h"
#include "vision/sensor/ground.h"

/* Where the camera's motion is to come from. */
enum odometry_choice { ODOMETRY_AUTO, ODOMETRY_SOURCE, ODOMETRY_DEPTH, ODOMETRY_NONE };

struct viewpoint {
    bool is_found;               /* false if no detector needed it, and then the rest is unset */
    struct ground ground;        /* fitted to this frame */
    struct ground steady_ground; /* smoothed, for publishing */
    double ground_ms, odometry_ms;

    bool has_world; /* false for a still, and then the rest is unset */
    char world_frame_id[FRAME_ID_BYTES];
    enum kinectd_odometry odometry;
    struct pose camera_to_world; /* while odometry is lost, the last good one */
    uint32_t epoch;              /* changes when nothing that came before holds any longer */
    /* The share of the picture that has changed from frame to frame, summed over all frames so far, so that a
     * lane that skips frames misses none of it. */
    double change;
    uint32_t patches;   /* counts the frames in which one spot changed, as when a thing is put down */
    bool is_continuous; /* the frames look like a video, and this one follows from the last */
};

/* Finds the viewpoints of a stream of frames. One thread at a time. */
struct locator;

struct locator *locator_create(enum cpu_level level);
void locator_destroy(struct locator *locator);

/* `mount_up` is roughly up, in the optical frame, or zero. */
struct viewpoint locator_update(struct locator *locator, const struct frame *frame,
                                enum odometry_choice choice, struct vec3 mount_up);

/* The next frame begins a new epoch. */
void locator_interrupt(struct locator *locator);

/* Of a frame that is taken alone. Any thread. */
struct viewpoint viewpoint_of_still(const struct frame *frame, struct vec3 mount_up, enum cpu_level level);
