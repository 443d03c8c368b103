/* The daemon's frames as images and a point cloud. They are fetched only while someone subscribes. */
#include <errno.h>
#include <poll.h>

#include "base/log.h"
#include "ros2/bridge.h"

enum image_topic { DEPTH, DEPTH_INFO, COLOUR, COLOUR_INFO, POINTS, TOPIC_COUNT };
enum { IMAGE_DEPTH = 5 }; /* of the history, as in ROS's profile for sensor data */

static const struct {
    const char *name;
    const struct ros2_type *type;
} TOPICS[TOPIC_COUNT] = {
    [DEPTH] = {"~/depth/image_raw", &ROS2_IMAGE}, [DEPTH_INFO] = {"~/depth/camera_info", &ROS2_CAMERA_INFO},
    [COLOUR] = {"~/rgb/image_raw", &ROS2_IMAGE},  [COLOUR_INFO] = {"~/rgb/camera_info", &ROS2_CAMERA_INFO},
    [POINTS] = {"~/points", &ROS2_POINTS},
};

struct images {
    struct bridge *bridge;
    struct ros2_publisher *publishers[TOPIC_COUNT]; /* NULL for those that were not asked for */
    struct kinectd_frames *frames;
    bool has_warned;
};

static void *create(struct bridge *bridge)
{
    struct images *images = NEW(struct images, 1);
    images->bridge = bridge;
    for (enum image_topic topic = 0; topic < TOPIC_COUNT; topic++)
        if (topic == POINTS ? bridge->points : bridge->images)
            images->publishers[topic] = ros2_advertise(bridge->node, TOPICS[topic].name, TOPICS[topic].type,
                                                       (struct ros2_qos){IMAGE_DEPTH, false});
    return images;
}

static void destroy(void *job)
{
    kinectd_frames_close(((struct images *)job)->frames);
    free(job);
}

static void put_topic(struct byte_buffer *buffer, enum image_topic topic, const struct kinectd_frame *frame)
{
    struct ros_header header = {frame->capture.stamp_ns, frame->capture.frame_id};
    struct camera camera = ros_camera_from_message(&frame->capture.camera);
    if (topic == DEPTH)
        ros_put_image(buffer, header, (struct image_shape){camera.width, camera.height, IMAGE_GREY16},
                      frame->depth_mm);
    else if (topic == COLOUR)
        ros_put_image(buffer, header, (struct image_shape){camera.width, camera.height, IMAGE_RGB8},
                      frame->rgb);
    else if (topic == POINTS)
        ros_put_points(buffer, frame);
    else
        ros_put_camera_info(buffer, header, &camera);
}

/* As a set of 1 << topic. */
static unsigned wanted_topics(const struct images *images)
{
    unsigned wanted = 0;
    for (enum image_topic topic = 0; topic < TOPIC_COUNT; topic++)
        if (images->publishers[topic] && ros2_has_subscribers(images->publishers[topic]))
            wanted |= 1U << topic;
    return wanted;
}

static void follow_demand(struct images *images, bool is_wanted)
{
    if (!is_wanted) {
        kinectd_frames_close(images->frames);
        images->frames = NULL;
    } else if (!images->frames) {
        int result = kinectd_frames_open(&images->bridge->daemon, 0, &images->frames);
        if (result < 0 && result != -ECONNREFUSED && !images->has_warned)
            log_line(LOG_WARNING, "no images: %s", kinectd_error());
        images->has_warned = result < 0 && result != -ECONNREFUSED;
    }
}

static void *run(void *job)
{
    struct images *images = job;
    while (!images->bridge->stopping) {
        unsigned wanted = wanted_topics(images);
        follow_demand(images, wanted != 0);
        const struct kinectd_frame *frame;
        if (!images->frames)
            poll(NULL, 0, BRIDGE_WAKE_MS);
        if (!images->frames || kinectd_frames_receive(images->frames, BRIDGE_WAKE_MS, &frame) < 0)
            continue;
        if (!frame->rgb)
            wanted &= ~(1U << COLOUR | 1U << COLOUR_INFO);
        for (enum image_topic topic = 0; topic < TOPIC_COUNT; topic++)
            if (wanted >> topic & 1) {
                put_topic(ros2_begin(images->publishers[topic]), topic, frame);
                ros2_publish(images->publishers[topic]);
            }
    }
    return NULL;
}

const struct bridge_job IMAGES_JOB = {"images", create, run, destroy};
