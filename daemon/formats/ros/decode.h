/* Reads the ROS 2 messages that frames are made of. Spans point into the message. */
#pragma once

#include "formats/images/lens.h"
#include "formats/ros/cdr.h"
#include "formats/ros/encode.h"

/* Of any message that begins with a header. */
struct ros_origin {
    int64_t stamp_ns;
    struct span frame_id; /* without the leading slash of older drivers */
};

struct ros_origin ros_take_header(struct cdr_reader *cdr);
struct ros_origin ros_take_origin(struct span message);

struct ros_calibration {
    struct ros_origin origin;
    struct camera raw, rectified; /* of the region of interest; fx is 0 if the camera is not calibrated */
    struct lens lens;             /* of the raw image */
    bool is_cropped;
};

bool ros_take_camera_info(struct span message, struct ros_calibration *calibration);

/* In units of standard gravity. */
bool ros_take_acceleration(struct span message, struct vec3 *acceleration_g);

/* Release with free(). NULL if the message is damaged. */
char *ros_take_string(struct span message);

struct ros_transform {
    int64_t stamp_ns;
    struct span parent, child;
    struct kinectd_pose pose; /* takes points in the child's frame to the parent's */
};

typedef void ros_transform_handler(void *context, const struct ros_transform *transform);
void ros_take_transforms(struct span message, ros_transform_handler *handler, void *context);
