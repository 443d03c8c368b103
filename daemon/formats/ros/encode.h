/* The ROS 2 messages that recordings hold and the bridge publishes: their schemas, and their CDR, which is
 * appended to a buffer. */
#pragma once

#include "base/frame.h"
#include "formats/mcap/records.h"
#include "formats/ros/cdr.h"
#include "protocol/image_codec.h"
#include "protocol/message.h"

#define STANDARD_GRAVITY_M_S2 9.80665
#define ROS_BODY_FRAME "kinect_link"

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

/* For a message that begins with a header. */
struct cdr_writer ros_begin(struct byte_buffer *buffer, struct ros_header header);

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

struct ros_link {
    const char *parent, *child;
    struct kinectd_pose pose; /* takes the child's points to the parent's frame */
};

void ros_put_transforms(struct byte_buffer *buffer, int64_t stamp_ns, const struct ros_link *links,
                        int count);

/* ROS's usual chain, from the top: the robot's base unless that is NULL, the camera's body with x forward and
 * z up, and its optical frame. `mount` takes the optical frame to the base. Returns the number of links. */
enum { ROS_CAMERA_LINKS = 2 };
int ros_camera_links(const char *base, const char *body, const char *optical,
                     const struct kinectd_pose *mount, struct ros_link links[ROS_CAMERA_LINKS]);

/* Hangs the world's frame under the optical one, since a frame has one parent and the camera's may be a
 * robot's. False if the message does not know where the camera is. */
bool ros_world_link(const struct kinectd_message *message, const char *world, struct ros_link *link);

void ros_put_string(struct byte_buffer *buffer, const char *text);

/* `frame_id` names the frame that the detections are in. */
void ros_put_detections(struct byte_buffer *buffer, const struct kinectd_message *message,
                        const char *frame_id);

/* A box and a label for each detection, in place of the earlier ones. */
void ros_put_markers(struct byte_buffer *buffer, const struct kinectd_message *message, const char *frame_id);

/* What comes before the box in a Detection2D or a Detection3D, and what comes after it. */
void ros_put_hypothesis(struct cdr_writer *cdr, struct ros_header header,
                        const struct kinectd_detection *found);
void ros_put_track(struct cdr_writer *cdr, const struct kinectd_detection *found);
