/* The daemon's status as a ROS diagnostic. */
#pragma once

#include "protocol/json.h"
#include "ros2/messages.h"

/* `qualities` are those of each detector's last message. The result points into `status`. */
struct diagnostic diagnose_status(const cJSON *status,
                                  const enum kinectd_quality qualities[KINECTD_DETECTOR_COUNT]);
