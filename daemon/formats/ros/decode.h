/* Reads the ROS 2 messages that frames are made of. Spans point into the message. */
#pragma once

#include "formats/ros/encode.h"

/* Of any message that begins with a header. */
struct ros_origin {
    int64_t stamp_ns;
    struct span frame_id; /* without the leading slash of older drivers */
};

struct ros_origin ros_take_origin(struct span message);

enum ros_content { ROS_UNREADABLE, ROS_DEPTH, ROS_COLOUR, ROS_GREY };

struct ros_image {
    struct ros_origin origin;
    enum ros_content content;
    int width, height;
    struct span encoding, data;
    const struct ros_raw_encoding *raw; /* NULL if compressed */
    size_t row_bytes;
    bool big_endian;
    bool inverse_depth; /* metres are inverse_terms[0] / (value - inverse_terms[1]) */
    float inverse_terms[2];
};

/* `type` is ROS_IMAGE or ROS_COMPRESSED_IMAGE. An unknown encoding is no error, but gives ROS_UNREADABLE. */
int ros_take_image(struct span message, enum ros_type type, struct ros_image *image, struct error *error);

/* Each fills the image's width times its height, and fails for an image of other content. */
int ros_image_depth(const struct ros_image *image, uint16_t *depth_mm, struct error *error);
int ros_image_rgb(const struct ros_image *image, uint8_t *rgb, struct error *error);

struct ros_calibration {
    struct ros_origin origin;
    struct camera raw, rectified; /* of the region of interest; fx is 0 if the camera is not calibrated */
    float distortion;             /* how far the lens moves the raw image's corner, in image widths */
};

bool ros_take_camera_info(struct span message, struct ros_calibration *calibration);

/* In units of standard gravity. */
bool ros_take_acceleration(struct span message, struct vec3 *acceleration_g);

/* Release with free(). NULL if the message is damaged. */
char *ros_take_string(struct span message);

/* `pose` takes points in the child's frame to the parent's. */
typedef void ros_transform_handler(void *context, struct span parent, struct span child, struct pose pose);
void ros_take_transforms(struct span message, ros_transform_handler *handler, void *context);

/* Whether a channel carries this type, as CDR. */
bool ros_channel_is(const struct mcap_channel *channel, enum ros_type type);
