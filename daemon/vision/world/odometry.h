/* The camera's pose from its frames, against a bounded store of keyframes. One thread at a time. */
#pragma once

#include "vision/world/surfels.h"

struct odometry;

/* A frame, and its brightness or NULL. */
struct odometry_input {
    const struct frame *frame;
    const struct brightness *brightness;
};

enum odometry_outcome {
    ODOMETRY_LOCATED,
    ODOMETRY_AMBIGUOUS,    /* the view is blocked, or leaves a direction free, as a blank wall does */
    ODOMETRY_CONTRADICTED, /* the camera is somewhere else */
};

struct odometry *odometry_create(void);
void odometry_destroy(struct odometry *odometry);
void odometry_forget(struct odometry *odometry);

/* Tracking, and all else that compares a frame, needs a keyframe. */
bool odometry_is_empty(const struct odometry *odometry);

/* Refines a guess of camera_to_world, which changes only if the camera is located. */
enum odometry_outcome odometry_track(struct odometry *odometry, const struct odometry_input *input,
                                     struct pose *camera_to_world);

/* How much better the second pose fits the keyframe in use than the first does, as a share. */
float odometry_gain(const struct odometry *odometry, const struct odometry_input *input, struct pose first,
                    struct pose second);

/* With no guess. Each call tries the next few keyframes. */
bool odometry_relocalise(struct odometry *odometry, const struct odometry_input *input,
                         struct pose *camera_to_world);

/* Whether, from this pose, the camera sees through what the keyframe in use shows. */
bool odometry_contradicts(const struct odometry *odometry, const struct odometry_input *input,
                          struct pose camera_to_world);

/* Whether no keyframe serves this pose. */
bool odometry_wants_keyframe(struct odometry *odometry, struct pose camera_to_world);

/* False, and nothing is added, if the view is too plain to be located by. */
bool odometry_add_keyframe(struct odometry *odometry, const struct odometry_input *input,
                           struct pose camera_to_world);
