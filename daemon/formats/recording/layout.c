#include "formats/recording/layout.h"

#include "formats/ros/encode.h"

#define EACH_DETECTOR(first, kind, type)                                                                     \
    [(first) + KINECTD_OBJECTS] = {"/kinectd/" kind "/objects", type},                                       \
               [(first) + KINECTD_PARTS] = {"/kinectd/" kind "/parts", type},                                \
               [(first) + KINECTD_FURNITURE] = {"/kinectd/" kind "/furniture", type},                        \
               [(first) + KINECTD_UNKNOWN] = {"/kinectd/" kind "/unknown", type},                            \
               [(first) + KINECTD_WORLD] = {"/kinectd/" kind "/world", type}

static const struct {
    const char *topic;
    enum ros_type type;
} CHANNELS[RECORDED_CHANNEL_COUNT] = {
    [RECORDED_FACTS] = {"/kinectd/frame", ROS_STRING},
    [RECORDED_DEPTH] = {"/kinectd/depth/image_raw", ROS_IMAGE},
    [RECORDED_DEPTH_INFO] = {"/kinectd/depth/camera_info", ROS_CAMERA_INFO},
    [RECORDED_RGB] = {"/kinectd/rgb/image_raw", ROS_IMAGE},
    [RECORDED_JPEG] = {"/kinectd/rgb/image_raw/compressed", ROS_COMPRESSED_IMAGE},
    [RECORDED_COLOUR_INFO] = {"/kinectd/rgb/camera_info", ROS_CAMERA_INFO},
    [RECORDED_IMU] = {"/kinectd/imu", ROS_IMU},
    [RECORDED_TRANSFORM] = {"/tf", ROS_TRANSFORMS},
    EACH_DETECTOR(RECORDED_JSON, "detections", ROS_STRING),
    EACH_DETECTOR(RECORDED_BOXES, "boxes", ROS_DETECTIONS),
    EACH_DETECTOR(RECORDED_MARKERS, "markers", ROS_MARKERS),
};

const char *recording_topic(enum recording_channel channel)
{
    return CHANNELS[channel].topic;
}

struct mcap_channel recording_channel(enum recording_channel channel)
{
    /* The ros2 profile requires this key. An empty value stands for the default. */
    static const char no_qos[] = "\x14\0\0\0offered_qos_profiles\0\0\0\0";
    return (struct mcap_channel){CHANNELS[channel].topic,
                                 "cdr",
                                 {(const uint8_t *)no_qos, sizeof no_qos - 1},
                                 ros_schema(CHANNELS[channel].type)};
}
