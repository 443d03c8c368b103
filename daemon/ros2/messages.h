/* The types of the bridge's topics, and the CDR of those that recordings do not hold. */
#pragma once

#include "formats/ros/encode.h"
#include "ros2/dds/node.h"

extern const struct ros2_type ROS2_BOXES_2D, ROS2_BOXES_3D, ROS2_CAMERA_INFO, ROS2_COMPRESSED_IMAGE,
    ROS2_DIAGNOSTICS, ROS2_IMAGE, ROS2_MARKERS, ROS2_POINTS, ROS2_STRING, ROS2_TRANSFORMS;

/* As tf2_ros has them. */
#define ROS2_QOS_TF ((struct ros2_qos){100, false})
#define ROS2_QOS_TF_STATIC ((struct ros2_qos){100, true})

void ros_put_detections_2d(struct byte_buffer *buffer, const struct kinectd_message *message);

/* One point for each pixel, NaN where nothing was measured; with colour if the frame has it. */
void ros_put_points(struct byte_buffer *buffer, const struct kinectd_frame *frame);

enum diagnostic_level { DIAGNOSTIC_OK, DIAGNOSTIC_WARN, DIAGNOSTIC_ERROR };
enum { DIAGNOSTIC_MAX_VALUES = 24, DIAGNOSTIC_TEXT_BYTES = 72 };

struct diagnostic {
    enum diagnostic_level level;
    const char *name, *message, *hardware_id;
    int value_count;
    struct {
        char key[DIAGNOSTIC_TEXT_BYTES], value[DIAGNOSTIC_TEXT_BYTES];
    } values[DIAGNOSTIC_MAX_VALUES];
};

void ros_put_diagnostic(struct byte_buffer *buffer, int64_t stamp_ns, const struct diagnostic *diagnostic);

static inline struct camera ros_camera_from_message(const struct kinectd_camera *camera)
{
    return (struct camera){camera->width,     camera->height,    (float)camera->fx,
                           (float)camera->fy, (float)camera->cx, (float)camera->cy};
}
