/* Reads other people's ROS 2 bags, in which each topic keeps its own time and depth may have
 * its own camera. */
#include <errno.h>

#include "base/log.h"
#include "formats/bags/frame_decoder.h"
#include "formats/images/frame_parts.h"
#include "formats/images/reprojection.h"
#include "formats/ros/follower.h"
#include "formats/ros/topics.h"
#include "formats/ros/transforms.h"
#include "formats/timeline.h"

#define DEPTH_ALONE "--colour-topic " NO_COLOUR_TOPIC " plays depth alone"

enum { UNPAIRED_FRAMES_TO_WARN = 30 };

static const float MOST_DISTORTION = 0.02F; /* of the image's width */
static const float REST_TOLERANCE_G = 0.1F;
static const float SAME_GRID_PX = 0.01F;

struct bag_camera {
    struct camera_topic topic;
    struct ros_follower info;
    struct camera calibrated; /* fx is 0 if unknown */
};

struct ros_decoder {
    struct frame_decoder base;
    struct bag_camera depth, colour;
    struct camera intrinsics;
    struct ros_follower colour_images, accelerations;
    struct mat3 imu_to_camera;
    bool shares_centre; /* the two images are seen from one place */
    struct pose depth_to_colour;
    struct byte_buffer unregistered;
    struct timeline timeline;
    int64_t unpaired_frames;
};

static void take_calibration(struct bag_camera *camera, struct span message, bool warns)
{
    struct ros_calibration calibration;
    if (!ros_take_camera_info(message, &calibration) || calibration.raw.fx == 0)
        return;
    bool is_rectified = strstr(camera->topic.name, "rect") != NULL;
    camera->calibrated = is_rectified ? calibration.rectified : calibration.raw;
    if (warns && !is_rectified && calibration.distortion > MOST_DISTORTION)
        log_line(LOG_WARNING, "%s is not rectified, and its lens's distortion is ignored",
                 camera->topic.name);
}

/* The calibration may be that of the sensor's full size. */
static struct camera camera_of_size(const struct bag_camera *camera, int width, int height)
{
    struct camera full = camera->calibrated;
    float across = full.width > 0 ? (float)width / (float)full.width : 1;
    float down = full.height > 0 ? (float)height / (float)full.height : 1;
    return (struct camera){width,
                           height,
                           full.fx * across,
                           full.fy * down,
                           full.cx * across + (across - 1) / 2,
                           full.cy * down + (down - 1) / 2};
}

static bool is_same_grid(const struct camera *a, const struct camera *b)
{
    return a->width == b->width && a->height == b->height &&
           fabsf(a->fx - b->fx) + fabsf(a->fy - b->fy) + fabsf(a->cx - b->cx) + fabsf(a->cy - b->cy) <
               SAME_GRID_PX;
}

/* The camera that took the depth, and the one on whose grid frames lie. */
static int find_cameras(const struct ros_decoder *decoder, int width, int height, struct camera *seen,
                        struct camera *shown, struct error *error)
{
    const struct bag_camera *depth = &decoder->depth, *colour = &decoder->colour;
    *seen = *shown = camera_of_size(depth, width, height);
    if (colour->topic.name) {
        *shown = camera_of_size(colour->calibrated.fx != 0 ? colour : depth, colour->topic.width,
                                colour->topic.height);
        if (decoder->shares_centre && depth->calibrated.fx == 0)
            *seen = camera_of_size(colour, width, height);
    }
    bool is_registered = decoder->shares_centre && is_same_grid(seen, shown);
    *shown = camera_overridden(*shown, &decoder->intrinsics);
    if (is_registered)
        *seen = *shown;
    if (seen->fx == 0 && is_registered)
        return FAIL(error, EBADMSG,
                    "%s has no calibration on a CameraInfo topic; give --intrinsics FX,FY,CX,CY",
                    depth->topic.name);
    if (seen->fx == 0 ||
        (!decoder->shares_centre && colour->calibrated.fx == 0 && decoder->intrinsics.fx == 0))
        return FAIL(
            error, EBADMSG,
            "depth is not registered to colour, and %s has no CameraInfo to register it by; " DEPTH_ALONE,
            seen->fx == 0 ? depth->topic.name : colour->topic.name);
    return camera_check(seen, error) < 0 || camera_check(shown, error) < 0 ? -EBADMSG : 0;
}

static int decode_depth(struct ros_decoder *decoder, const struct ros_image *image, const struct camera *seen,
                        struct frame *frame, struct error *error)
{
    if (decoder->shares_centre && is_same_grid(seen, &frame->camera))
        return ros_image_depth(image, frame->depth_mm, error);
    decoder->unregistered.size = 0;
    uint16_t *depth_mm =
        (uint16_t *)buffer_extend(&decoder->unregistered, camera_pixels(seen) * sizeof *depth_mm);
    int status = ros_image_depth(image, depth_mm, error);
    if (status == 0)
        reproject_depth(depth_mm, seen, &decoder->depth_to_colour, frame);
    return status;
}

static int decode_colour(struct ros_decoder *decoder, struct ros_moment moment, struct frame *frame,
                         struct error *error)
{
    const struct camera_topic *topic = &decoder->colour.topic;
    struct span message = ros_follower_nearest(&decoder->colour_images, moment, PAIRING_NS);
    if (message.size == 0) {
        if (topic->name && ++decoder->unpaired_frames == UNPAIRED_FRAMES_TO_WARN)
            log_line(LOG_WARNING,
                     "many frames have no colour: %s has no image stamped within %d ms of their depth",
                     topic->name, (int)(PAIRING_NS / NS_PER_MS));
        return 0;
    }
    struct ros_image image;
    if (ros_take_image(message, topic->type, &image, error) < 0)
        return -EBADMSG;
    if (image.width != frame->camera.width || image.height != frame->camera.height)
        return FAIL(error, EBADMSG, "%s changed its size to %dx%d", topic->name, image.width, image.height);
    frame->has_colour = true;
    return ros_image_rgb(&image, frame->rgb, error);
}

static int decode_frame(struct frame_decoder *base, const struct mcap_message *depth, int64_t index,
                        struct frame_pool *pool, struct frame **frame, struct error *error)
{
    struct ros_decoder *decoder = (struct ros_decoder *)base;
    struct ros_moment moment = ros_moment_of(depth);
    take_calibration(&decoder->depth, ros_follower_nearest(&decoder->depth.info, moment, INT64_MAX), false);
    take_calibration(&decoder->colour, ros_follower_nearest(&decoder->colour.info, moment, INT64_MAX), false);
    struct ros_image image;
    struct camera seen, shown;
    if (ros_take_image(depth->data, decoder->depth.topic.type, &image, error) < 0 ||
        find_cameras(decoder, image.width, image.height, &seen, &shown, error) < 0)
        return -EBADMSG;

    *frame = frame_pool_take(pool, &shown);
    timeline_advance(&decoder->timeline, moment.stamp_ns, 0);
    (*frame)->number = index;
    (*frame)->stamp_ns = moment.stamp_ns;
    (*frame)->stretch = decoder->timeline.breaks;
    struct vec3 acceleration_g;
    if (ros_take_acceleration(ros_follower_nearest(&decoder->accelerations, moment, PAIRING_NS),
                              &acceleration_g) &&
        fabsf(vec3_length(acceleration_g) - 1) < REST_TOLERANCE_G)
        frame_set_up(*frame, mat3_apply(&decoder->imu_to_camera, acceleration_g));
    int status = decode_depth(decoder, &image, &seen, *frame, error);
    if (status == 0)
        status = decode_colour(decoder, moment, *frame, error);
    if (status < 0)
        frame_release(frame);
    return status;
}

static void seek_followers(struct frame_decoder *base, int64_t log_ns)
{
    struct ros_decoder *decoder = (struct ros_decoder *)base;
    ros_follower_seek(&decoder->depth.info, log_ns);
    ros_follower_seek(&decoder->colour.info, log_ns);
    ros_follower_seek(&decoder->colour_images, log_ns);
    ros_follower_seek(&decoder->accelerations, log_ns);
}

static void close_decoder(struct frame_decoder *base)
{
    struct ros_decoder *decoder = (struct ros_decoder *)base;
    ros_follower_close(&decoder->depth.info);
    ros_follower_close(&decoder->colour.info);
    ros_follower_close(&decoder->colour_images);
    ros_follower_close(&decoder->accelerations);
    free(decoder->unregistered.bytes);
    free(decoder);
}

/* Some drivers send the calibration only once, so the first holds wherever a replay begins. */
static void open_camera(struct mcap_bag *bag, struct bag_camera *camera)
{
    camera->info = ros_follower_open(bag, camera->topic.info_name);
    const struct mcap_message *first =
        camera->info.stream ? mcap_stream_peek(camera->info.stream, INT64_MAX) : NULL;
    if (first)
        take_calibration(camera, first->data, true);
}

static int link_cameras(struct ros_decoder *decoder, struct mcap_bag *bag, struct error *error)
{
    const struct camera_topic *depth = &decoder->depth.topic, *colour = &decoder->colour.topic;
    decoder->depth_to_colour = POSE_IDENTITY;
    decoder->shares_centre = !colour->name || strcmp(depth->frame_id, colour->frame_id) == 0 ||
                             strstr(depth->name, "registered") ||
                             strstr(depth->name, "aligned_depth_to_color");
    if (!decoder->shares_centre && !ros_find_transform(bag, ANY_TRANSFORMS, depth->frame_id, colour->frame_id,
                                                       &decoder->depth_to_colour))
        return FAIL(error, EINVAL,
                    "depth is not registered to colour, and neither /tf_static nor /tf links '%s' to "
                    "'%s'; " DEPTH_ALONE,
                    depth->frame_id, colour->frame_id);
    struct camera seen, shown;
    return find_cameras(decoder, depth->width, depth->height, &seen, &shown, error) < 0 ? -EINVAL : 0;
}

/* Only an accelerometer that is fixed to the camera tells which way is up. */
static void find_accelerometer(struct ros_decoder *decoder, struct mcap_bag *bag)
{
    const char *camera_frame =
        (decoder->colour.topic.name ? &decoder->colour : &decoder->depth)->topic.frame_id;
    for (const struct mcap_topic *topic = bag->topics; topic < bag->topics + bag->topic_count; topic++) {
        const char *name = topic->about->topic;
        char frame_id[ROS_NAME_BYTES];
        struct pose pose;
        if (ros_channel_is(topic->about, ROS_IMU) && !strstr(name, "gyro") &&
            ros_topic_frame_id(bag, name, frame_id) &&
            ros_find_transform(bag, STATIC_TRANSFORMS, frame_id, camera_frame, &pose)) {
            decoder->accelerations = ros_follower_open(bag, name);
            decoder->imu_to_camera = pose.rotation;
            return;
        }
    }
}

int ros_decoder_open(struct mcap_bag *bag, const struct reader_options *options, struct frame_reader *reader,
                     struct frame_decoder **decoder, struct error *error)
{
    struct ros_decoder *opened = NEW(struct ros_decoder, 1);
    opened->intrinsics = options->intrinsics;
    int status = ros_choose_topics(bag, options, &opened->depth.topic, &opened->colour.topic, error);
    if (status == 0) {
        open_camera(bag, &opened->depth);
        open_camera(bag, &opened->colour);
        status = link_cameras(opened, bag, error);
    }
    if (status < 0) {
        close_decoder(&opened->base);
        return status;
    }
    opened->colour_images = ros_follower_open(bag, opened->colour.topic.name);
    find_accelerometer(opened, bag);
    opened->base =
        (struct frame_decoder){opened->depth.topic.name, decode_frame, seek_followers, close_decoder};
    reader->kind = "ROS 2 bag";
    *decoder = &opened->base;
    return 0;
}
