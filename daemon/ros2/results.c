/* The daemon's detections and status, as boxes, markers, TF and diagnostics. */
#include <ctype.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/log.h"
#include "protocol/message_codec.h"
#include "ros2/bridge.h"
#include "ros2/diagnostics.h"

/* A status comes each second. */
#define SILENT_AFTER_NS (3 * NS_PER_S)

enum { RESULT_DEPTH = 10, FRAME_NAME_BYTES = ROS2_NAME_BYTES + 2 * KINECTD_LABEL_BYTES };

struct results {
    struct bridge *bridge;
    struct {
        struct ros2_publisher *boxes, *boxes_2d, *markers, *json;
    } of_detector[KINECTD_DETECTOR_COUNT];
    struct ros2_publisher *transforms, *static_transforms, *diagnostics;
    char prefix[ROS2_NAME_BYTES], own_world[FRAME_NAME_BYTES]; /* of the frames that we add to TF */

    struct kinectd_subscriber *subscriber;
    int64_t heard_ns, subscribed_ns, complained_ns;
    struct error absence; /* why there is no daemon */
    bool is_absent, has_results;
    enum kinectd_quality qualities[KINECTD_DETECTOR_COUNT];
    struct byte_buffer camera_links; /* as last published */
    int64_t world_stamp_ns;
    char object_frames[KINECTD_MAX_DETECTIONS][FRAME_NAME_BYTES];
};

/* A label may hold anything, and tools expect a frame's name to be one word. */
static void make_word(char *text)
{
    for (; *text; text++)
        if (isascii(*text) && !isalnum(*text))
            *text = '_';
}

static struct ros2_publisher *advertise(struct bridge *bridge, const char *kind, int detector,
                                        const struct ros2_type *type)
{
    char topic[ROS2_NAME_BYTES];
    snprintf(topic, sizeof topic, "~/%s/%s", kind, message_detectors[detector]);
    return ros2_advertise(bridge->node, topic, type, (struct ros2_qos){RESULT_DEPTH, false});
}

static void *create(struct bridge *bridge)
{
    struct results *results = NEW(struct results, 1);
    results->bridge = bridge;
    for (int detector = 0; detector < KINECTD_DETECTOR_COUNT; detector++) {
        if (detector == KINECTD_PARTS)
            continue;
        results->of_detector[detector].boxes = advertise(bridge, "boxes", detector, &ROS2_BOXES_3D);
        results->of_detector[detector].markers = advertise(bridge, "markers", detector, &ROS2_MARKERS);
        results->of_detector[detector].json = advertise(bridge, "detections", detector, &ROS2_STRING);
        if (detector != KINECTD_WORLD)
            results->of_detector[detector].boxes_2d = advertise(bridge, "boxes2d", detector, &ROS2_BOXES_2D);
    }
    results->transforms = ros2_advertise(bridge->node, "/tf", &ROS2_TRANSFORMS, ROS2_QOS_TF);
    results->static_transforms =
        ros2_advertise(bridge->node, "/tf_static", &ROS2_TRANSFORMS, (struct ros2_qos){1, true});
    results->diagnostics = ros2_advertise(bridge->node, "/diagnostics", &ROS2_DIAGNOSTICS,
                                          (struct ros2_qos){RESULT_DEPTH, false});
    snprintf(results->prefix, sizeof results->prefix, "%s", ros2_node_name(bridge->node) + 1);
    make_word(results->prefix);
    snprintf(results->own_world, sizeof results->own_world, "%s_world", results->prefix);
    return results;
}

static void destroy(void *job)
{
    struct results *results = job;
    kinectd_unsubscribe(results->subscriber);
    free(results->camera_links.bytes);
    free(results);
}

/* A camera that feeds the daemon through ROS has its frames from its own driver. */
static void publish_camera_links(struct results *results, const char *optical_frame, const char *base_frame,
                                 const struct kinectd_pose *mount)
{
    if (results->bridge->depth_topic)
        return;
    struct ros_link links[ROS_CAMERA_LINKS];
    int count = ros_camera_links(base_frame, results->bridge->link_frame, optical_frame, mount, links);
    struct byte_buffer *buffer = ros2_begin(results->static_transforms), *last = &results->camera_links;
    ros_put_transforms(buffer, 0, links, count);
    if (buffer->size == last->size && memcmp(buffer->bytes, last->bytes, last->size) == 0)
        return;
    last->size = 0;
    buffer_put(last, buffer->bytes, buffer->size);
    ros2_publish(results->static_transforms);
}

static bool is_world_in_tf(const struct results *results, const struct kinectd_message *message)
{
    const char *frame = results->bridge->world_frame;
    return frame && message->has_world && strcmp(message->world.frame_id, frame) == 0;
}

static void publish_transforms(struct results *results, const struct kinectd_message *message)
{
    const struct kinectd_capture *capture = &message->capture;
    struct ros_link links[KINECTD_MAX_DETECTIONS + 1];
    int count = 0;
    for (int i = 0; message->detector != KINECTD_WORLD && i < message->count; i++) {
        const struct kinectd_detection *found = &message->detections[i];
        if (!found->track)
            continue;
        snprintf(results->object_frames[i], FRAME_NAME_BYTES, "%s_%s_%" PRIu64, results->prefix, found->label,
                 found->track);
        make_word(results->object_frames[i]);
        links[count++] = (struct ros_link){capture->frame_id, results->object_frames[i], found->smoothed};
    }
    /* tf2 warns of a link that comes twice with one stamp. */
    if (!is_world_in_tf(results, message) && capture->stamp_ns != results->world_stamp_ns &&
        ros_world_link(message, results->own_world, &links[count])) {
        results->world_stamp_ns = capture->stamp_ns;
        count++;
    }
    if (count == 0)
        return;
    ros_put_transforms(ros2_begin(results->transforms), capture->stamp_ns, links, count);
    ros2_publish(results->transforms);
}

static void publish_result(struct results *results, const struct kinectd_update *update)
{
    const struct kinectd_message *message = &update->message;
    const typeof(results->of_detector[0]) *topics = &results->of_detector[message->detector];
    bool is_world = message->detector == KINECTD_WORLD;
    const char *frame = !is_world                          ? message->capture.frame_id
                        : is_world_in_tf(results, message) ? message->world.frame_id
                                                           : results->own_world;
    /* vision_msgs cannot say "blind", and an empty array would say "nothing is there". */
    bool is_blind = !is_world && message->quality != KINECTD_OK && message->count == 0;
    results->qualities[message->detector] = message->quality;
    if (!is_blind && ros2_has_subscribers(topics->boxes)) {
        ros_put_detections(ros2_begin(topics->boxes), message, frame);
        ros2_publish(topics->boxes);
    }
    if (!is_blind && topics->boxes_2d && ros2_has_subscribers(topics->boxes_2d)) {
        ros_put_detections_2d(ros2_begin(topics->boxes_2d), message);
        ros2_publish(topics->boxes_2d);
    }
    publish_transforms(results, message);
    if (!is_world)
        publish_camera_links(results, frame, message->has_base ? message->base.frame_id : NULL,
                             &message->base.camera);
    if (ros2_has_subscribers(topics->json)) {
        ros_put_string(ros2_begin(topics->json), update->json);
        ros2_publish(topics->json);
    }
    if (ros2_has_subscribers(topics->markers)) {
        ros_put_markers(ros2_begin(topics->markers), message, frame);
        ros2_publish(topics->markers);
    }
}

static void publish_diagnostic(struct results *results, struct diagnostic *diagnostic)
{
    diagnostic->name = ros2_node_name(results->bridge->node);
    ros_put_diagnostic(ros2_begin(results->diagnostics), clock_wall_ns(), diagnostic);
    ros2_publish(results->diagnostics);
}

static void publish_status(struct results *results, const char *json)
{
    cJSON *status;
    struct error ignored;
    if (json_parse(json, strlen(json), &status, &ignored) < 0)
        return;
    struct diagnostic diagnostic = diagnose_status(status, results->qualities);
    publish_diagnostic(results, &diagnostic);
    /* Detections name the frame that a source gave, which the status does not. */
    const cJSON *base = json_member(status, "base");
    const char *optical_frame = cJSON_GetStringValue(json_member(status, "frame_id"));
    struct kinectd_pose mount = {0};
    if (optical_frame && !results->has_results &&
        (!base || message_get_pose(base, "camera", &mount, &ignored) == 0))
        publish_camera_links(results, optical_frame, cJSON_GetStringValue(json_member(base, "frame_id")),
                             &mount);
    cJSON_Delete(status);
}

/* A daemon that comes back may publish somewhere else, so it is sought anew. */
static void seek_daemon(struct results *results)
{
    int64_t now_ns = clock_steady_ns();
    if (now_ns - results->subscribed_ns > (results->subscriber ? SILENT_AFTER_NS : NS_PER_S / 2)) {
        struct kinectd_filter filter = {.detectors = RUNNABLE_DETECTORS | 1 << KINECTD_WORLD,
                                        .with_status = true};
        kinectd_unsubscribe(results->subscriber);
        bool failed = kinectd_subscribe(&results->bridge->daemon, &filter, &results->subscriber) < 0;
        error_write(&results->absence, "%s", failed ? kinectd_error() : "nothing comes from the daemon");
        results->subscribed_ns = now_ns;
        results->has_results = false;
    }
    bool is_absent = !results->subscriber || now_ns - results->subscribed_ns > SILENT_AFTER_NS / 2;
    if (is_absent && now_ns - results->complained_ns > NS_PER_S) {
        if (!results->is_absent)
            log_line(LOG_WARNING, "%s", results->absence.text);
        results->is_absent = true;
        results->complained_ns = now_ns;
        publish_diagnostic(results, &(struct diagnostic){.level = DIAGNOSTIC_ERROR,
                                                         .message = results->absence.text,
                                                         .hardware_id = ""});
    }
}

static void *run(void *job)
{
    struct results *results = job;
    results->heard_ns = results->subscribed_ns = clock_steady_ns() - 2 * SILENT_AFTER_NS;
    while (!results->bridge->stopping) {
        if (clock_steady_ns() - results->heard_ns > SILENT_AFTER_NS)
            seek_daemon(results);
        const struct kinectd_update *update;
        if (!results->subscriber) {
            poll(NULL, 0, BRIDGE_WAKE_MS);
        } else if (kinectd_receive(results->subscriber, BRIDGE_WAKE_MS, &update) == 0) {
            results->heard_ns = clock_steady_ns();
            results->is_absent = false;
            results->has_results = !update->is_status || results->has_results;
            if (update->is_status)
                publish_status(results, update->json);
            else
                publish_result(results, update);
        }
    }
    return NULL;
}

const struct bridge_job RESULTS_JOB = {"results", create, run, destroy};
