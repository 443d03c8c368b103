#include "formats/ros/camera_poses.h"

#include "formats/images/frame_parts.h"
#include "formats/ros/decode.h"
#include "formats/ros/transform_buffer.h"
#include "formats/timeline.h"

#define EARLY_NS (2 * NS_PER_S)
#define SAMPLE_NS (NS_PER_S / 2)    /* of /tf, at each place where motion is looked for */
#define HISTORY_NS (NS_PER_S / 2)   /* of /tf that is read before the place of a seek */
#define MOST_WAIT_NS NS_PER_S       /* for a transform that was logged after its image */
#define MOST_SKEW_NS (2 * NS_PER_S) /* localisers date their transforms up to a second ahead */

enum { MOTION_SAMPLES = 4 };

struct camera_poses {
    struct transform_buffer *buffer;
    struct bag_stream *stream;
    enum ros_clock clock;
    char *frame_id, *world_frame_id;
};

/* `name` with or without a namespace; the shortest wins. NULL if there is none. */
static const char *find_topic(const struct bag *bag, const char *name)
{
    const char *found = NULL;
    for (const struct bag_topic *topic = bag->topics; topic < bag->topics + bag->topic_count; topic++) {
        const char *path = topic->about->topic;
        if (topic->type == ROS_TRANSFORMS && strcmp(basename(path), name) == 0 &&
            (!found || strlen(path) < strlen(found)))
            found = path;
    }
    return found;
}

/* Adds the topic's links as fixed ones, from its first message on and for so long. */
static void add_start(struct transform_buffer *buffer, struct bag *bag, const char *name, int64_t for_ns)
{
    const char *topic = find_topic(bag, name);
    if (!topic)
        return;
    struct bag_stream *stream = bag_stream_open(bag, topic);
    const struct mcap_message *message = bag_stream_take(stream, INT64_MAX);
    for (int64_t until_ns = message ? message->log_ns + for_ns : 0; message;
         message = bag_stream_take(stream, until_ns))
        transform_buffer_add(buffer, message->data, true, 0);
    bag_stream_close(stream);
}

bool ros_find_transform(struct bag *bag, enum transform_reach reach, const char *from, const char *to,
                        struct pose *pose)
{
    struct transform_buffer *buffer = transform_buffer_create();
    bool found = transform_buffer_find(buffer, from, to, 0, 0, pose) == POSE_FOUND;
    /* A static link holds whenever it was sent. Looking through the whole of a bag is the last resort. */
    const struct {
        const char *topic;
        int64_t for_ns;
    } steps[] = {{"tf_static", EARLY_NS}, {"tf", EARLY_NS}, {"tf_static", MCAP_LATEST_NS}};
    for (size_t i = 0; !found && i < (reach == STATIC_TRANSFORMS ? 1 : COUNT_OF(steps)); i++) {
        add_start(buffer, bag, steps[i].topic, steps[i].for_ns);
        found = transform_buffer_find(buffer, from, to, 0, 0, pose) == POSE_FOUND;
    }
    transform_buffer_destroy(buffer);
    return found;
}

static bool add_next(struct camera_poses *poses, int64_t until_ns)
{
    const struct mcap_message *message = bag_stream_take(poses->stream, until_ns);
    if (message)
        transform_buffer_add(poses->buffer, message->data, false,
                             poses->clock == BY_ARRIVAL ? message->log_ns : 0);
    return message != NULL;
}

static void keep_stamp(void *stamp_ns, const struct ros_transform *transform)
{
    *(int64_t *)stamp_ns = transform->stamp_ns;
}

static bool shares_clock(const struct mcap_message *transforms, struct ros_moment depth)
{
    int64_t stamp_ns = 0;
    ros_take_transforms(transforms->data, keep_stamp, &stamp_ns);
    return ros_skew_ns((struct ros_moment){stamp_ns, transforms->log_ns}, depth) <= MOST_SKEW_NS;
}

/* All of the first sample is read, so that the tree has its slower links, and so its root. */
static bool tracks_camera(struct camera_poses *poses, int64_t start_ns, int64_t end_ns)
{
    for (int sample = 0; sample < MOTION_SAMPLES; sample++) {
        int64_t from_ns = start_ns + (end_ns - start_ns - SAMPLE_NS) / (MOTION_SAMPLES - 1) * sample;
        bag_stream_seek(poses->stream, from_ns);
        while (add_next(poses, from_ns + SAMPLE_NS))
            continue;
        if (transform_buffer_has_moved(poses->buffer, poses->frame_id))
            return true;
    }
    return strstr(transform_buffer_root(poses->buffer, poses->frame_id), "odom") != NULL;
}

struct camera_poses *camera_poses_open(struct bag *bag, const char *frame_id, struct ros_moment first,
                                       enum ros_clock clock)
{
    const char *topic = find_topic(bag, "tf");
    if (!topic)
        return NULL;
    struct camera_poses *poses = NEW(struct camera_poses, 1);
    *poses = (struct camera_poses){transform_buffer_create(), bag_stream_open(bag, topic), clock,
                                   .frame_id = memory_format("%s", frame_id)};
    add_start(poses->buffer, bag, "tf_static", MCAP_LATEST_NS);
    const struct mcap_message *message = bag_stream_peek(poses->stream, INT64_MAX);
    if (message && !shares_clock(message, first))
        poses->clock = BY_ARRIVAL;
    if (!message || !tracks_camera(poses, message->log_ns, bag_end_ns(bag))) {
        camera_poses_close(poses);
        return NULL;
    }
    poses->world_frame_id = memory_format("%s", transform_buffer_root(poses->buffer, frame_id));
    bag_stream_seek(poses->stream, 0);
    return poses;
}

void camera_poses_close(struct camera_poses *poses)
{
    if (!poses)
        return;
    transform_buffer_destroy(poses->buffer);
    bag_stream_close(poses->stream);
    free(poses->frame_id);
    free(poses->world_frame_id);
    free(poses);
}

void camera_poses_seek(struct camera_poses *poses, int64_t log_ns)
{
    if (poses)
        bag_stream_seek(poses->stream, log_ns - HISTORY_NS);
}

static bool find_pose(const struct camera_poses *poses, int64_t at_ns, int64_t reach_ns, struct frame *frame)
{
    return frame->has_pose = transform_buffer_find(poses->buffer, poses->frame_id, poses->world_frame_id,
                                                   at_ns, reach_ns, &frame->camera_to_world) == POSE_FOUND;
}

void camera_poses_apply(struct camera_poses *poses, struct ros_moment depth, struct frame *frame)
{
    if (!poses)
        return;
    int64_t at_ns = poses->clock == BY_ARRIVAL ? depth.log_ns : depth.stamp_ns;
    while (add_next(poses, depth.log_ns))
        continue;
    /* A pose between two samples is better than the nearest, so the reach stays 0 while more may come. */
    while (!find_pose(poses, at_ns, 0, frame))
        if (!add_next(poses, depth.log_ns + MOST_WAIT_NS)) {
            find_pose(poses, at_ns, PAIRING_NS, frame);
            break;
        }
    if (frame->has_pose)
        frame_copy_id(frame->world_frame_id, span_of_text(poses->world_frame_id));
}
