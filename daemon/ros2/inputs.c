/* What the daemon is given: a ROS camera's frames with their poses, or for its own camera the poses alone. */
#include <errno.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/log.h"
#include "formats/ros/decode.h"
#include "protocol/json.h"
#include "ros2/camera.h"

#define RETRY_NS (NS_PER_S / 2)
#define LOG_INTERVAL_NS (30 * NS_PER_S)
/* Topics are discovered one by one, so at first something is always missing. */
#define SETTLING_NS (2 * NS_PER_S)
#define POSE_INTERVAL_NS (10 * NS_PER_MS)

enum { DAEMON_TIMEOUT_MS = 2000, PENDING_WAKE_MS = 10 };

struct inputs {
    struct bridge *bridge;
    struct ros2_subscription *moving_links, *static_links; /* NULL if TF is not needed */
    struct transform_buffer *transforms;
    struct live_camera *camera; /* NULL if the daemon has its own */

    struct kinectd_feeder *feeder;
    int64_t sought_ns, reported_ns, log_due_ns;
    struct error fault; /* empty once reported */

    char optical_frame[KINECTD_NAME_BYTES]; /* of the daemon's own camera; empty until known */
    int64_t pose_stamp_ns, posed_ns;
};

static void *create(struct bridge *bridge)
{
    struct inputs *inputs = NEW(struct inputs, 1);
    inputs->bridge = bridge;
    inputs->transforms = transform_buffer_create();
    if (bridge->colour_topic || bridge->world_frame) {
        inputs->moving_links = ros2_subscribe(bridge->node, "/tf", &ROS2_TRANSFORMS, ROS2_QOS_TF);
        inputs->static_links =
            ros2_subscribe(bridge->node, "/tf_static", &ROS2_TRANSFORMS, ROS2_QOS_TF_STATIC);
    }
    if (bridge->depth_topic)
        inputs->camera = live_camera_create(bridge);
    return inputs;
}

static void destroy(void *job)
{
    struct inputs *inputs = job;
    kinectd_feeder_close(inputs->feeder);
    live_camera_destroy(inputs->camera);
    transform_buffer_destroy(inputs->transforms);
    free(inputs);
}

/* Whether half a second has passed since the mark, which then moves. */
static bool is_due(int64_t *mark_ns)
{
    bool due = clock_steady_ns() - *mark_ns > RETRY_NS;
    if (due)
        *mark_ns = clock_steady_ns();
    return due;
}

/* Returns whether the call succeeded. The absence of a daemon is for the results' job to tell of. */
static bool check_call(struct inputs *inputs, int result)
{
    if (result < 0 && result != -ECONNREFUSED)
        error_write(&inputs->fault, "%s", kinectd_error());
    return result == 0;
}

static void feed_frame(struct inputs *inputs, const struct frame *frame)
{
    const struct camera *camera = &frame->camera;
    struct kinectd_frame fed = {.capture = {.stamp_ns = frame->stamp_ns,
                                            .camera = {camera->width, camera->height, camera->fx, camera->fy,
                                                       camera->cx, camera->cy}},
                                .depth_mm = frame->depth_mm,
                                .rgb = frame->has_colour ? frame->rgb : NULL,
                                .is_grey = frame->is_grey,
                                .has_pose = frame->has_pose,
                                .camera_to_world = pose_to_message(frame->camera_to_world)};
    memcpy(fed.capture.frame_id, frame->frame_id, sizeof frame->frame_id);
    memcpy(fed.world_frame_id, frame->world_frame_id, sizeof frame->world_frame_id);
    int result = kinectd_feed(inputs->feeder, &fed, DAEMON_TIMEOUT_MS);
    if (!check_call(inputs, result) && result == -ETIMEDOUT) {
        kinectd_feeder_close(inputs->feeder);
        inputs->feeder = NULL;
    }
}

static void feed_camera(struct inputs *inputs)
{
    struct frame *frame = live_camera_next(inputs->camera, inputs->transforms, &inputs->fault);
    if (!inputs->feeder && is_due(&inputs->sought_ns)) {
        char sensor[KINECTD_NAME_BYTES];
        snprintf(sensor, sizeof sensor, "%s", inputs->bridge->depth_topic);
        check_call(inputs, kinectd_feeder_open(&inputs->bridge->daemon, sensor, &inputs->feeder));
    }
    if (frame && inputs->feeder)
        feed_frame(inputs, frame);
    frame_release(&frame);
}

static void ask_for_optical_frame(struct inputs *inputs)
{
    char *reply;
    cJSON *status = NULL;
    if (check_call(inputs, kinectd_request(&inputs->bridge->daemon, "{\"command\": \"status\"}",
                                           DAEMON_TIMEOUT_MS, &reply)) &&
        json_parse(reply, strlen(reply), &status, &inputs->fault) == 0)
        json_get_text(status, "frame_id", inputs->optical_frame, sizeof inputs->optical_frame,
                      &inputs->fault);
    cJSON_Delete(status);
    free(reply);
}

/* Each link has its own publisher and pace. A stamp is complete when the last of them has passed it. */
static enum pose_lookup send_pose(struct inputs *inputs, int64_t stamp_ns)
{
    const struct bridge *bridge = inputs->bridge;
    struct pose pose;
    enum pose_lookup lookup = transform_buffer_find(inputs->transforms, inputs->optical_frame,
                                                    bridge->world_frame, stamp_ns, 0, &pose);
    if (lookup != POSE_FOUND)
        return lookup;
    struct kinectd_pose sent = pose_to_message(pose);
    inputs->pose_stamp_ns = stamp_ns;
    inputs->posed_ns = clock_steady_ns();
    if (!check_call(inputs, kinectd_send_pose(&bridge->daemon, stamp_ns, &sent, bridge->world_frame,
                                              DAEMON_TIMEOUT_MS)))
        inputs->optical_frame[0] = '\0';
    return lookup;
}

static void note_stamp(void *stamp_ns, const struct ros_transform *transform)
{
    *(int64_t *)stamp_ns = transform->stamp_ns;
}

static bool sends_poses(const struct inputs *inputs)
{
    return inputs->bridge->world_frame && !inputs->camera;
}

static void take_links(struct inputs *inputs)
{
    for (struct ros2_message links; ros2_take(inputs->static_links, &links); ros2_release(&links))
        transform_buffer_add(inputs->transforms, links.cdr, true, 0);
    for (struct ros2_message links; ros2_take(inputs->moving_links, &links); ros2_release(&links)) {
        transform_buffer_add(inputs->transforms, links.cdr, false, 0);
        if (!sends_poses(inputs) || !inputs->optical_frame[0])
            continue;
        int64_t stamp_ns = 0;
        ros_take_transforms(links.cdr, note_stamp, &stamp_ns);
        int64_t step_ns = stamp_ns - inputs->pose_stamp_ns;
        /* A long step back is a clock that was reset, and a short one a slower publisher. */
        if (stamp_ns != 0 && (step_ns >= POSE_INTERVAL_NS || step_ns < -NS_PER_S))
            send_pose(inputs, stamp_ns);
    }
}

/* A camera whose links are all static gives no message on /tf to go by. */
static void keep_posing(struct inputs *inputs)
{
    if (!inputs->optical_frame[0] && is_due(&inputs->sought_ns))
        ask_for_optical_frame(inputs);
    if (inputs->optical_frame[0] && clock_steady_ns() - inputs->posed_ns > BRIDGE_WAKE_MS * NS_PER_MS &&
        send_pose(inputs, clock_wall_ns()) != POSE_FOUND &&
        clock_steady_ns() - inputs->posed_ns > SETTLING_NS)
        error_write(&inputs->fault, "TF does not link '%s' to '%s'", inputs->optical_frame,
                    inputs->bridge->world_frame);
}

static void report_fault(struct inputs *inputs)
{
    if (!inputs->fault.text[0] || !is_due(&inputs->reported_ns))
        return;
    if (clock_steady_ns() > inputs->log_due_ns) {
        log_line(LOG_WARNING, "%s", inputs->fault.text);
        inputs->log_due_ns = clock_steady_ns() + LOG_INTERVAL_NS;
    }
    if (inputs->feeder && kinectd_feed_fault(inputs->feeder, inputs->fault.text, DAEMON_TIMEOUT_MS) < 0) {
        kinectd_feeder_close(inputs->feeder);
        inputs->feeder = NULL;
    }
    inputs->fault.text[0] = '\0';
}

static void *run(void *job)
{
    struct inputs *inputs = job;
    inputs->log_due_ns = clock_steady_ns() + SETTLING_NS;
    while (!inputs->bridge->stopping) {
        ros2_wait(inputs->bridge->node, inputs->camera && live_camera_is_waiting(inputs->camera)
                                            ? PENDING_WAKE_MS
                                            : BRIDGE_WAKE_MS);
        if (inputs->moving_links)
            take_links(inputs);
        if (inputs->camera)
            feed_camera(inputs);
        if (sends_poses(inputs))
            keep_posing(inputs);
        report_fault(inputs);
    }
    return NULL;
}

const struct bridge_job INPUTS_JOB = {"inputs", create, run, destroy};
