/* Reads other people's ROS bags, in which each topic keeps its own time and depth may have its own camera. */
#include <errno.h>

#include "base/log.h"
#include "formats/bags/frame_decoder.h"
#include "formats/images/frame_parts.h"
#include "formats/ros/camera_poses.h"
#include "formats/ros/frame_builder.h"
#include "formats/ros/topics.h"
#include "formats/timeline.h"

enum { UNPAIRED_FRAMES_TO_WARN = 30 };

static const float REST_TOLERANCE_G = 0.1F;

struct ros_decoder {
    struct frame_decoder base;
    struct camera_topic depth, colour;
    struct ros_frame_builder builder;
    struct ros_follower depth_info, colour_info, colour_images, accelerations;
    struct mat3 imu_to_camera;
    struct camera_poses *poses;
    struct timeline timeline;
    int64_t unpaired_frames;
};

/* That of the camera on whose pixels frames lie. */
static const char *optical_frame_id(const struct ros_decoder *decoder)
{
    return decoder->colour.name ? decoder->colour.frame_id : decoder->depth.frame_id;
}

/* Empty if the depth image has no partner. */
static struct span find_colour(struct ros_decoder *decoder, struct ros_moment moment)
{
    struct span message = ros_follower_nearest(&decoder->colour_images, moment, PAIRING_NS);
    if (message.size == 0 && decoder->colour.name && ++decoder->unpaired_frames == UNPAIRED_FRAMES_TO_WARN)
        log_line(LOG_WARNING, "many frames have no colour: %s has no image within %d ms of their depth",
                 decoder->colour.name, (int)(PAIRING_NS / NS_PER_MS));
    return message;
}

static void add_facts(struct ros_decoder *decoder, struct ros_moment moment, struct frame *frame)
{
    timeline_advance(&decoder->timeline, moment.stamp_ns, 0);
    frame->stamp_ns = moment.stamp_ns;
    frame->stretch = decoder->timeline.breaks;
    frame_copy_id(frame->frame_id, span_of_text(optical_frame_id(decoder)));
    struct vec3 acceleration_g;
    if (ros_take_acceleration(ros_follower_nearest(&decoder->accelerations, moment, PAIRING_NS),
                              &acceleration_g) &&
        fabsf(vec3_length(acceleration_g) - 1) < REST_TOLERANCE_G)
        frame_set_up(frame, mat3_apply(&decoder->imu_to_camera, acceleration_g));
    camera_poses_apply(decoder->poses, moment, frame);
}

static int decode_frame(struct frame_decoder *base, const struct mcap_message *message, int64_t index,
                        struct frame_pool *pool, struct frame **frame, struct error *error)
{
    struct ros_decoder *decoder = (struct ros_decoder *)base;
    struct ros_frame_builder *builder = &decoder->builder;
    struct ros_moment moment = ros_moment_of(message);
    ros_camera_calibrate(&builder->depth, ros_follower_nearest(&decoder->depth_info, moment, INT64_MAX));
    ros_camera_calibrate(&builder->colour, ros_follower_nearest(&decoder->colour_info, moment, INT64_MAX));
    struct span partner = find_colour(decoder, moment);
    struct ros_image depth, colour;
    if (ros_take_image(message->data, decoder->depth.type, &depth, error) < 0 ||
        (partner.size > 0 && ros_take_image(partner, decoder->colour.type, &colour, error) < 0) ||
        ros_build_frame(builder, &depth, partner.size > 0 ? &colour : NULL, pool, frame, error) < 0)
        return -EBADMSG;
    (*frame)->number = index;
    add_facts(decoder, moment, *frame);
    return 0;
}

static void seek_followers(struct frame_decoder *base, int64_t log_ns)
{
    struct ros_decoder *decoder = (struct ros_decoder *)base;
    ros_follower_seek(&decoder->depth_info, log_ns);
    ros_follower_seek(&decoder->colour_info, log_ns);
    ros_follower_seek(&decoder->colour_images, log_ns);
    ros_follower_seek(&decoder->accelerations, log_ns);
    camera_poses_seek(decoder->poses, log_ns);
    decoder->timeline = (struct timeline){0};
}

static void close_decoder(struct frame_decoder *base)
{
    struct ros_decoder *decoder = (struct ros_decoder *)base;
    ros_follower_close(&decoder->depth_info);
    ros_follower_close(&decoder->colour_info);
    ros_follower_close(&decoder->colour_images);
    ros_follower_close(&decoder->accelerations);
    camera_poses_close(decoder->poses);
    ros_frame_builder_clear(&decoder->builder);
    free(decoder);
}

/* Some drivers send the calibration only once, so the first holds wherever a replay begins. */
static struct ros_follower open_camera(struct bag *bag, const struct camera_topic *topic,
                                       enum ros_clock clock, struct ros_camera *camera)
{
    *camera = (struct ros_camera){.topic = topic->name, .width = topic->width, .height = topic->height};
    struct ros_follower info = ros_follower_open(bag, topic->info_name, clock);
    const struct mcap_message *first = info.stream ? bag_stream_peek(info.stream, INT64_MAX) : NULL;
    if (first)
        ros_camera_calibrate(camera, first->data);
    return info;
}

static int link_cameras(struct ros_decoder *decoder, struct bag *bag, struct error *error)
{
    const struct camera_topic *depth = &decoder->depth, *colour = &decoder->colour;
    struct ros_frame_builder *builder = &decoder->builder;
    builder->needs_registering =
        colour->name && !ros_depth_is_registered(depth->name, depth->frame_id, colour->frame_id);
    if (builder->needs_registering && !ros_find_transform(bag, ANY_TRANSFORMS, depth->frame_id,
                                                          colour->frame_id, &builder->depth_to_colour))
        return FAIL(error, EINVAL,
                    "depth is not registered to colour, and neither /tf_static nor /tf links '%s' to "
                    "'%s'; " DEPTH_ALONE_HINT,
                    depth->frame_id, colour->frame_id);
    return ros_frame_builder_check(builder, depth->width, depth->height, error) < 0 ? -EINVAL : 0;
}

/* Only an accelerometer that is fixed to the camera tells which way is up. */
static void find_accelerometer(struct ros_decoder *decoder, struct bag *bag)
{
    for (const struct bag_topic *topic = bag->topics; topic < bag->topics + bag->topic_count; topic++) {
        const char *name = topic->about->topic;
        char frame_id[ROS_NAME_BYTES];
        struct pose pose;
        if (topic->type == ROS_IMU && !strstr(name, "gyro") && ros_topic_frame_id(bag, name, frame_id) &&
            ros_find_transform(bag, STATIC_TRANSFORMS, frame_id, optical_frame_id(decoder), &pose)) {
            decoder->accelerations =
                ros_follower_open(bag, name, ros_choose_clock(bag, decoder->depth.name, name, &(int64_t){0}));
            decoder->imu_to_camera = pose.rotation;
            return;
        }
    }
}

static enum ros_clock choose_colour_clock(const struct ros_decoder *decoder, struct bag *bag)
{
    int64_t skew_ns;
    if (!decoder->colour.name ||
        ros_choose_clock(bag, decoder->depth.name, decoder->colour.name, &skew_ns) == BY_STAMP)
        return BY_STAMP;
    log_line(LOG_WARNING, "the stamps of %s and %s are %.3f s apart, so their images are paired by arrival",
             decoder->depth.name, decoder->colour.name, (double)skew_ns / NS_PER_S);
    return BY_ARRIVAL;
}

static int open_streams(struct ros_decoder *decoder, struct bag *bag, struct error *error)
{
    enum ros_clock clock = choose_colour_clock(decoder, bag);
    decoder->depth_info = open_camera(bag, &decoder->depth, clock, &decoder->builder.depth);
    decoder->colour_info = open_camera(bag, &decoder->colour, clock, &decoder->builder.colour);
    int status = link_cameras(decoder, bag, error);
    if (status < 0)
        return status;
    decoder->colour_images = ros_follower_open(bag, decoder->colour.name, clock);
    find_accelerometer(decoder, bag);
    decoder->poses = camera_poses_open(bag, optical_frame_id(decoder), decoder->depth.first, clock);
    return 0;
}

int ros_decoder_open(struct bag *bag, const struct reader_options *options, struct frame_reader *reader,
                     struct frame_decoder **decoder, struct error *error)
{
    struct ros_decoder *opened = NEW(struct ros_decoder, 1);
    int status = ros_choose_topics(bag, options, &opened->depth, &opened->colour, error);
    if (status == 0) {
        opened->builder.intrinsics = options->intrinsics;
        opened->builder.depth_scale_mm = options->depth_scale_mm;
        status = open_streams(opened, bag, error);
    }
    if (status < 0) {
        close_decoder(&opened->base);
        return status;
    }
    if (options->depth_scale_mm == 0 && opened->depth.has_float_millimetres) {
        opened->builder.depth_scale_mm = 1;
        log_line(
            LOG_WARNING,
            "%s holds millimetres, though its encoding stands for metres; it is read as with --depth-scale 1",
            opened->depth.name);
    }
    opened->base = (struct frame_decoder){opened->depth.name, decode_frame, seek_followers, close_decoder};
    reader->kind = bag->files[0]->container->kind;
    reader->needs_checks = true;
    reader->world_z_is_up = opened->poses != NULL;
    reader->is_cropped = opened->builder.depth.is_cropped || opened->builder.colour.is_cropped;
    *decoder = &opened->base;
    return 0;
}
