/* A ROS camera's depth, colour and CameraInfo topics, paired by stamp and made into frames. */
#pragma once

#include "formats/ros/transform_buffer.h"
#include "ros2/bridge.h"

struct live_camera;

struct live_camera *live_camera_create(struct bridge *bridge);

/* Accepts NULL. */
void live_camera_destroy(struct live_camera *camera);

/* Takes in what has arrived, and gives the newest frame that is complete, or NULL, for the caller to release.
 * Whatever is amiss, with a frame or without, is written to `fault`, which is otherwise left alone. */
struct frame *live_camera_next(struct live_camera *camera, const struct transform_buffer *transforms,
                               struct error *fault);

/* Whether a depth image waits for its colour or its pose, so that a call is due soon. */
bool live_camera_is_waiting(const struct live_camera *camera);
