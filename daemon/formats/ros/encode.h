/* The ROS 2 messages that a recording holds: their schemas, and their CDR, which is appended to a buffer. */
#pragma once

#include "base/frame.h"
#include "formats/mcap/records.h"
#include "protocol/image_codec.h"
#include "protocol/message.h"

#define STANDARD_GRAVITY_M_S2 9.80665

enum ros_type {
    ROS_IMAGE,
    ROS_COMPRESSED_IMAGE,
    ROS_CAMERA_INFO,
    ROS_IMU,
    ROS_TRANSFORMS,
    ROS_STRING,
    ROS_DETECTIONS,
    ROS_MARKERS,
    ROS_TYPE_COUNT
};

struct mcap_schema ros_schema(enum ros_type type);

struct ros_header {
    int64_t stamp_ns;
    const char *frame_id;
};

/* IMAGE_GREY16 becomes 16UC1, and IMAGE_RGB8 rgb8. */
void ros_put_image(struct byte_buffer *buffer, struct ros_header header, struct image_shape shape,
                   const void *pixels);
void ros_put_jpeg(struct byte_buffer *buffer, struct ros_header header, struct image_file jpeg);
void ros_put_camera_info(struct byte_buffer *buffer, struct ros_header header, const struct camera *camera);

/* What an accelerometer at rest would read. */
void ros_put_imu(struct byte_buffer *buffer, struct ros_header header, struct vec3 up);

/* The header names the parent frame. */
void ros_put_transform(struct byte_buffer *buffer, struct ros_header header, const char *child_frame_id,
                       const struct kinectd_pose *pose);
void ros_put_string(struct byte_buffer *buffer, const char *text);
void ros_put_detections(struct byte_buffer *buffer, const struct kinectd_message *message);

/* A box and a label for each detection, in place of the earlier ones. */
void ros_put_markers(struct byte_buffer *buffer, const struct kinectd_message *message);
