/* kinectd-ros2's three jobs, each with a thread: results out, images out, and topics in. Each is created
 * before the node is announced, runs until `stopping`, and waits for the daemon whenever that is away. */
#pragma once

#include <stdatomic.h>

#include "clients/library/kinectd.h"
#include "ros2/messages.h"

/* How long a job may sleep before it looks at `stopping`. */
enum { BRIDGE_WAKE_MS = 100 };

struct bridge {
    struct kinectd_address daemon;
    const char *link_frame;  /* the camera's body */
    const char *world_frame; /* the frame of TF that gives the camera's pose, or NULL */
    const char *depth_topic, *colour_topic, *depth_info_topic, *colour_info_topic; /* each may be NULL */
    struct camera intrinsics; /* overrides CameraInfo where fx is not 0 */
    bool images, points;

    struct ros2_node *node;
    atomic_bool stopping;
};

struct bridge_job {
    const char *name; /* of the thread */
    void *(*create)(struct bridge *bridge);
    void *(*run)(void *job);
    void (*destroy)(void *job);
};

extern const struct bridge_job RESULTS_JOB, IMAGES_JOB, INPUTS_JOB;
