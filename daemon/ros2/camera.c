#include "ros2/camera.h"

#include <errno.h>
#include <stdio.h>

#include "formats/ros/frame_builder.h"
#include "formats/timeline.h"

/* How long depth waits for its colour and for its pose, which travel apart from it. */
#define PATIENCE_NS (200 * NS_PER_MS)
#define STALLED_AFTER_NS (2 * NS_PER_S)

enum { QUEUE_LENGTH = 8, SENSOR_DATA_DEPTH = 5 };

struct held_image {
    struct ros2_message message;
    struct ros_image image;
    int64_t arrival_ns;
};

struct stream {
    struct ros2_subscription *images, *infos; /* NULL without such a stream */
    enum ros_type type;
    struct ros_camera *optics;
    struct held_image queue[QUEUE_LENGTH]; /* oldest first */
    int count;
    int64_t heard_ns, stamp_ns, period_ns; /* of the last image */
    char frame_id[FRAME_ID_BYTES];
};

struct live_camera {
    const char *world_frame;
    struct stream depth, colour;
    bool colour_is_late; /* none has come since depth last waited for it in vain */
    struct ros_frame_builder builder;
    struct frame_pool *pool;
};

static void open_stream(struct ros2_node *node, const char *topic, const char *info_topic,
                        struct ros_camera *optics, struct stream *stream)
{
    /* As image_transport names them: CAMERA/IMAGE[/compressed or /compressedDepth], and CAMERA/camera_info.
     */
    const char *last = strrchr(topic, '/');
    bool is_compressed = last && (strcmp(last, "/compressed") == 0 || strcmp(last, "/compressedDepth") == 0);
    const char *parent = is_compressed ? memrchr(topic, '/', (size_t)(last - topic)) : last;
    char *sibling = memory_format("%.*scamera_info", parent ? (int)(parent + 1 - topic) : 0, topic);
    struct ros2_qos qos = {SENSOR_DATA_DEPTH, false};
    *stream = (struct stream){.type = is_compressed ? ROS_COMPRESSED_IMAGE : ROS_IMAGE,
                              .optics = optics,
                              .heard_ns = clock_steady_ns()};
    stream->images = ros2_subscribe(node, topic, is_compressed ? &ROS2_COMPRESSED_IMAGE : &ROS2_IMAGE, qos);
    stream->infos = ros2_subscribe(node, info_topic ? info_topic : sibling, &ROS2_CAMERA_INFO, qos);
    free(sibling);
}

struct live_camera *live_camera_create(struct bridge *bridge)
{
    struct live_camera *camera = NEW(struct live_camera, 1);
    camera->world_frame = bridge->world_frame;
    camera->pool = frame_pool_create();
    camera->builder.intrinsics = bridge->intrinsics;
    open_stream(bridge->node, bridge->depth_topic, bridge->depth_info_topic, &camera->builder.depth,
                &camera->depth);
    if (bridge->colour_topic)
        open_stream(bridge->node, bridge->colour_topic, bridge->colour_info_topic, &camera->builder.colour,
                    &camera->colour);
    return camera;
}

static void drop_oldest(struct stream *stream, int count)
{
    for (int i = 0; i < count; i++)
        ros2_release(&stream->queue[i].message);
    stream->count -= count;
    memmove(stream->queue, stream->queue + count, stream->count * sizeof stream->queue[0]);
}

void live_camera_destroy(struct live_camera *camera)
{
    if (!camera)
        return;
    drop_oldest(&camera->depth, camera->depth.count);
    drop_oldest(&camera->colour, camera->colour.count);
    ros_frame_builder_clear(&camera->builder);
    frame_pool_destroy(camera->pool);
    free(camera);
}

static int read_image(const struct stream *stream, bool is_depth, struct held_image *held,
                      struct error *error)
{
    struct ros_image *image = &held->image;
    if (ros_take_image(held->message.cdr, stream->type, image, error) < 0)
        return -EBADMSG;
    if (image->content == ROS_UNREADABLE || (image->content == ROS_DEPTH) != is_depth)
        return FAIL(error, EBADMSG, "an image encoded as '%.*s' is no %s",
                    min_int((int)image->encoding.size, FRAME_ID_BYTES), image->encoding.bytes,
                    is_depth ? "depth" : "colour");
    if (image->origin.frame_id.size >= FRAME_ID_BYTES)
        return FAIL(error, EBADMSG, "its frame_id is longer than %d bytes", FRAME_ID_BYTES - 1);
    if (image->origin.stamp_ns == 0)
        image->origin.stamp_ns = clock_wall_ns();
    return 0;
}

static void hold(struct stream *stream, const struct held_image *held)
{
    const struct ros_image *image = &held->image;
    drop_oldest(stream, stream->count == QUEUE_LENGTH);
    stream->queue[stream->count++] = *held;
    int64_t step_ns = image->origin.stamp_ns - stream->stamp_ns;
    stream->period_ns = step_ns > 0 && step_ns < 2 * PAIRING_NS ? step_ns : 0;
    stream->stamp_ns = image->origin.stamp_ns;
    stream->optics->width = image->width;
    stream->optics->height = image->height;
    snprintf(stream->frame_id, sizeof stream->frame_id, "%.*s", (int)image->origin.frame_id.size,
             image->origin.frame_id.bytes);
}

/* Returns whether an image came. */
static bool take_in(struct stream *stream, bool is_depth, struct error *fault)
{
    const char *topic = stream->optics->topic = ros2_topic_of(stream->images);
    for (struct ros2_message info; ros2_take(stream->infos, &info); ros2_release(&info))
        ros_camera_calibrate(stream->optics, info.cdr);
    bool came = false;
    for (struct held_image held; ros2_take(stream->images, &held.message);) {
        struct error error;
        stream->heard_ns = held.arrival_ns = clock_steady_ns();
        if (read_image(stream, is_depth, &held, &error) == 0) {
            hold(stream, &held);
            came = true;
        } else {
            error_write(fault, "%s: %s", topic, error.text);
            ros2_release(&held.message);
        }
    }
    if (clock_steady_ns() - stream->heard_ns > STALLED_AFTER_NS)
        error_write(fault, "no images on %s: %s", topic,
                    ros2_has_publishers(stream->images)
                        ? "its publisher has stalled"
                        : "nobody publishes it; check its name, and ROS_DOMAIN_ID");
    return came;
}

/* NULL if none was captured within PAIRING_NS. */
static const struct ros_image *nearest_colour(const struct stream *colour, int64_t stamp_ns)
{
    const struct ros_image *nearest = NULL;
    int64_t least_ns = PAIRING_NS;
    for (int i = 0; i < colour->count; i++) {
        int64_t apart_ns = llabs(colour->queue[i].image.origin.stamp_ns - stamp_ns);
        if (apart_ns <= least_ns) {
            least_ns = apart_ns;
            nearest = &colour->queue[i].image;
        }
    }
    return nearest;
}

/* Frames lie on the colour camera's pixels, once that has been heard from. */
static const char *optical_frame(const struct live_camera *camera)
{
    return camera->colour.count > 0 ? camera->colour.frame_id : camera->depth.frame_id;
}

/* Whether nothing that is still to come could serve this depth image better. */
static bool is_complete(struct live_camera *camera, const struct held_image *depth,
                        const struct transform_buffer *transforms)
{
    const struct stream *colour = &camera->colour;
    int64_t stamp_ns = depth->image.origin.stamp_ns;
    bool awaits_colour =
        colour->images && !camera->colour_is_late && colour->stamp_ns + colour->period_ns / 2 < stamp_ns;
    if (clock_steady_ns() - depth->arrival_ns > PATIENCE_NS) {
        camera->colour_is_late |= awaits_colour;
        return true;
    }
    return !awaits_colour && !(camera->world_frame &&
                               transform_buffer_find(transforms, optical_frame(camera), camera->world_frame,
                                                     stamp_ns, 0, &(struct pose){0}) == POSE_NOT_YET);
}

static int link_cameras(struct live_camera *camera, const struct transform_buffer *transforms,
                        struct error *error)
{
    struct ros_frame_builder *builder = &camera->builder;
    const char *depth = camera->depth.frame_id, *colour = camera->colour.frame_id;
    if (camera->colour.count == 0)
        builder->colour.topic = NULL;
    builder->needs_registering =
        builder->colour.topic && !ros_depth_is_registered(builder->depth.topic, depth, colour);
    if (builder->needs_registering &&
        transform_buffer_find(transforms, depth, colour, 0, 0, &builder->depth_to_colour) != POSE_FOUND)
        return FAIL(error, EBADMSG, "depth is not registered to colour, and TF does not link '%s' to '%s'",
                    depth, colour);
    return 0;
}

static struct frame *build(struct live_camera *camera, const struct ros_image *depth,
                           const struct transform_buffer *transforms, struct error *fault)
{
    int64_t stamp_ns = depth->origin.stamp_ns;
    const struct ros_image *colour = nearest_colour(&camera->colour, stamp_ns);
    if (!colour && camera->colour.count > 0 && clock_steady_ns() - camera->colour.heard_ns < STALLED_AFTER_NS)
        error_write(fault, "frames lack colour: %s has no image stamped within %d ms of their depth",
                    ros2_topic_of(camera->colour.images), (int)(PAIRING_NS / NS_PER_MS));
    struct frame *frame;
    if (link_cameras(camera, transforms, fault) < 0 ||
        ros_build_frame(&camera->builder, depth, colour, camera->pool, &frame, fault) < 0)
        return NULL;
    memcpy(frame->frame_id, optical_frame(camera), sizeof frame->frame_id);
    if (camera->world_frame) {
        frame->has_pose = transform_buffer_find(transforms, frame->frame_id, camera->world_frame, stamp_ns, 0,
                                                &frame->camera_to_world) == POSE_FOUND;
        snprintf(frame->world_frame_id, sizeof frame->world_frame_id, "%s", camera->world_frame);
        if (!frame->has_pose)
            error_write(fault, "TF does not link '%s' to '%s' at the images' stamps", frame->frame_id,
                        camera->world_frame);
    }
    return frame;
}

struct frame *live_camera_next(struct live_camera *camera, const struct transform_buffer *transforms,
                               struct error *fault)
{
    if (camera->colour.images && take_in(&camera->colour, false, fault))
        camera->colour_is_late = false;
    struct stream *depth = &camera->depth;
    take_in(depth, true, fault);
    int complete = 0;
    while (complete < depth->count && is_complete(camera, &depth->queue[complete], transforms))
        complete++;
    /* A full queue cannot wait any longer. */
    complete = max_int(complete, depth->count == QUEUE_LENGTH);
    struct frame *frame =
        complete > 0 ? build(camera, &depth->queue[complete - 1].image, transforms, fault) : NULL;
    drop_oldest(depth, complete);
    return frame;
}

bool live_camera_is_waiting(const struct live_camera *camera)
{
    return camera->depth.count > 0;
}
