/* Makes frames of a ROS camera's images: decodes them, undoes the lenses' distortion, and moves depth onto
 * the colour camera's pixels. It serves bags and live topics alike. One thread at a time may use it. */
#pragma once

#include "formats/ros/image.h"

/* One of the two cameras. */
struct ros_camera {
    const char *topic; /* of its images; NULL if there is no such camera */
    int width, height; /* of the colour camera's images, whose size frames take even when one is missing */
    struct camera calibrated; /* these two are set by ros_camera_calibrate; fx is 0 if unknown */
    struct lens lens;
    bool is_cropped;
};

/* Takes in a CameraInfo message, unless it is empty, damaged or uncalibrated. The topic must be set. */
void ros_camera_calibrate(struct ros_camera *camera, struct span message);

/* Whether the names say that the two images are seen from one place. */
bool ros_depth_is_registered(const char *depth_topic, const char *depth_frame_id,
                             const char *colour_frame_id);

/* Start from zero, set the first group of members, and change them between frames at will. */
struct ros_frame_builder {
    struct ros_camera depth, colour;
    bool needs_registering; /* then `depth_to_colour` holds */
    struct pose depth_to_colour;
    struct camera intrinsics; /* overrides the frames' own where fx is not 0 */
    double depth_scale_mm;    /* 0 for the encoding's own */

    struct lens_map depth_map, colour_map;
    struct byte_buffer distorted, unregistered;
};

void ros_frame_builder_clear(struct ros_frame_builder *builder);

/* Fails, naming what is missing, if the calibrations do not suffice for depth images of this size. */
int ros_frame_builder_check(const struct ros_frame_builder *builder, int width, int height,
                            struct error *error);

/* Gives a frame with its pixels, camera and stamp, for the caller to release. `colour` may be NULL. Every
 * failure is -EBADMSG, and costs this frame alone. */
int ros_build_frame(struct ros_frame_builder *builder, const struct ros_image *depth,
                    const struct ros_image *colour, struct frame_pool *pool, struct frame **frame,
                    struct error *error);
