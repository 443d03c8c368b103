/* sensor_msgs/Image and CompressedImage, in the encodings that cameras' drivers and image_transport use. */
#pragma once

#include "formats/ros/decode.h"

enum ros_content { ROS_UNREADABLE, ROS_DEPTH, ROS_COLOUR, ROS_GREY };

/* Spans point into the message. */
struct ros_image {
    struct ros_origin origin;
    enum ros_content content;
    int width, height;
    struct span encoding, data;
    enum ros_codec { ROS_CODEC_NONE, ROS_CODEC_FILE, ROS_CODEC_RVL } codec; /* a file is a PNG or a JPEG */
    const struct ros_raw_encoding *raw; /* of a compressed image, only if it holds a Bayer mosaic */
    size_t row_bytes;
    bool big_endian;
    bool is_float;          /* depth in metres, where integers are millimetres */
    float inverse_terms[2]; /* compressed floats are inverse_terms[0] / (value - inverse_terms[1]) */
};

/* `type` is ROS_IMAGE or ROS_COMPRESSED_IMAGE. An unknown encoding is no error, but gives ROS_UNREADABLE. */
int ros_take_image(struct span message, enum ros_type type, struct ros_image *image, struct error *error);

/* Each fills the image's width times its height, and fails for an image of other content. `mm_per_unit` is 0
 * for the encoding's own. */
int ros_image_depth(const struct ros_image *image, double mm_per_unit, uint16_t *depth_mm,
                    struct error *error);
int ros_image_rgb(const struct ros_image *image, uint8_t *rgb, struct error *error);
