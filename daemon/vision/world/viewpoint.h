/* What is known of the camera at one frame. It is found once, and serves every detector. */
#pragma once

#include "protocol/message.h"
#include "vision/sensor/ground.h"

/* Where the camera's motion is to come from. */
enum odometry_choice { ODOMETRY_AUTO, ODOMETRY_SOURCE, ODOMETRY_DEPTH, ODOMETRY_NONE };

struct viewpoint {
    struct ground ground;        /* of this frame alone */
    struct ground steady_ground; /* smoothed, for publishing */
    double ground_ms, odometry_ms;

    bool has_world; /* false for a still, and then the rest is unset */
    enum kinectd_odometry odometry;
    struct pose camera_to_world; /* while odometry is lost, the last good one */
    uint32_t epoch;              /* changes when nothing that came before holds any longer */
};
