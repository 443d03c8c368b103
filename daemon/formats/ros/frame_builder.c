#include "formats/ros/frame_builder.h"

#include <errno.h>

#include "formats/frame_reader.h"
#include "formats/images/frame_parts.h"
#include "formats/images/reprojection.h"

/* The camera that took the depth, and the one on whose grid frames lie. */
struct cameras {
    struct camera seen, shown;
    struct lens depth_lens, colour_lens;
};

/* By ROS's convention, the name has "rect" at the start of a word: image_rect, rectified, but not direct. */
static bool is_rectified(const char *topic)
{
    return strstr(topic, "_rect") || strstr(topic, "/rect") || strstr(topic, "undistorted");
}

void ros_camera_calibrate(struct ros_camera *camera, struct span message)
{
    struct ros_calibration calibration;
    if (!ros_take_camera_info(message, &calibration) || calibration.raw.fx == 0)
        return;
    bool rectified = is_rectified(camera->topic);
    camera->calibrated = rectified ? calibration.rectified : calibration.raw;
    camera->lens = rectified ? (struct lens){0} : calibration.lens;
    camera->is_cropped = calibration.is_cropped;
}

bool ros_depth_is_registered(const char *depth_topic, const char *depth_frame_id, const char *colour_frame_id)
{
    return strcmp(depth_frame_id, colour_frame_id) == 0 || strstr(depth_topic, "_registered") ||
           strstr(depth_topic, "/registered") || strstr(depth_topic, "depth_to_color") ||
           strstr(depth_topic, "depth_to_rgb");
}

void ros_frame_builder_clear(struct ros_frame_builder *builder)
{
    lens_map_clear(&builder->depth_map);
    lens_map_clear(&builder->colour_map);
    free(builder->distorted.bytes);
    free(builder->unregistered.bytes);
}

/* The calibration may be that of the sensor's full size. */
static struct camera camera_of_size(const struct ros_camera *camera, int width, int height)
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

static struct lens lens_for(const struct ros_camera *images, const struct ros_camera *calibrated)
{
    return is_rectified(images->topic) ? (struct lens){0} : calibrated->lens;
}

/* Where depth is registered, a camera without a calibration has the other's. */
static int find_cameras(const struct ros_frame_builder *builder, int width, int height, struct cameras *found,
                        struct error *error)
{
    const struct ros_camera *depth = &builder->depth, *colour = &builder->colour;
    bool shares_centre = !builder->needs_registering;
    const struct ros_camera *for_depth =
        colour->topic && shares_centre && depth->calibrated.fx == 0 ? colour : depth;
    const struct ros_camera *for_colour = colour->calibrated.fx != 0 ? colour : depth;
    found->seen = found->shown = camera_of_size(for_depth, width, height);
    found->depth_lens = lens_for(depth, for_depth);
    if (colour->topic) {
        found->shown = camera_of_size(for_colour, colour->width, colour->height);
        found->colour_lens = shares_centre ? lens_for(colour, for_colour) : colour->lens;
    }
    bool is_registered = shares_centre && cameras_share_grid(&found->seen, &found->shown);
    found->shown = camera_overridden(found->shown, &builder->intrinsics);
    if (is_registered)
        found->seen = found->shown;
    if (found->seen.fx == 0 && is_registered)
        return FAIL(error, EBADMSG,
                    "%s has no calibration on a CameraInfo topic; give --intrinsics FX,FY,CX,CY",
                    depth->topic);
    if (found->seen.fx == 0 || (!shares_centre && colour->calibrated.fx == 0 && builder->intrinsics.fx == 0))
        return FAIL(error, EBADMSG,
                    "depth is not registered to colour, and %s has no CameraInfo to register it "
                    "by; " DEPTH_ALONE_HINT,
                    found->seen.fx == 0 ? depth->topic : colour->topic);
    return camera_check(&found->seen, error) < 0 || camera_check(&found->shown, error) < 0 ? -EBADMSG : 0;
}

int ros_frame_builder_check(const struct ros_frame_builder *builder, int width, int height,
                            struct error *error)
{
    return find_cameras(builder, width, height, &(struct cameras){0}, error);
}

static void *scratch_image(struct byte_buffer *buffer, const struct camera *camera, enum image_format format)
{
    buffer->size = 0;
    return buffer_extend(buffer, camera_pixels(camera) * format);
}

static int build_depth(struct ros_frame_builder *builder, const struct ros_image *image,
                       const struct cameras *cameras, struct frame *frame, struct error *error)
{
    const struct camera *seen = &cameras->seen;
    bool moves = builder->needs_registering || !cameras_share_grid(seen, &frame->camera);
    bool bends = lens_map_update(&builder->depth_map, seen, &cameras->depth_lens);
    uint16_t *straight = moves ? scratch_image(&builder->unregistered, seen, IMAGE_GREY16) : frame->depth_mm;
    uint16_t *decoded = bends ? scratch_image(&builder->distorted, seen, IMAGE_GREY16) : straight;
    if (ros_image_depth(image, builder->depth_scale_mm, decoded, error) < 0)
        return -EBADMSG;
    if (bends)
        lens_undistort_depth(&builder->depth_map, decoded, straight);
    if (moves)
        reproject_depth(straight, seen,
                        builder->needs_registering ? &builder->depth_to_colour : &POSE_IDENTITY, frame);
    return 0;
}

static int build_colour(struct ros_frame_builder *builder, const struct ros_image *image,
                        const struct lens *lens, struct frame *frame, struct error *error)
{
    if (image->width != frame->camera.width || image->height != frame->camera.height)
        return FAIL(error, EBADMSG, "%s changed its size to %dx%d", builder->colour.topic, image->width,
                    image->height);
    bool bends = lens_map_update(&builder->colour_map, &frame->camera, lens);
    uint8_t *decoded = bends ? scratch_image(&builder->distorted, &frame->camera, IMAGE_RGB8) : frame->rgb;
    if (ros_image_rgb(image, decoded, error) < 0)
        return -EBADMSG;
    if (bends)
        lens_undistort_rgb(&builder->colour_map, decoded, frame->rgb);
    frame_note_colour(frame);
    return 0;
}

int ros_build_frame(struct ros_frame_builder *builder, const struct ros_image *depth,
                    const struct ros_image *colour, struct frame_pool *pool, struct frame **frame,
                    struct error *error)
{
    struct cameras cameras = {0};
    if (find_cameras(builder, depth->width, depth->height, &cameras, error) < 0)
        return -EBADMSG;
    *frame = frame_pool_take(pool, &cameras.shown);
    (*frame)->stamp_ns = depth->origin.stamp_ns;
    int status = build_depth(builder, depth, &cameras, *frame, error);
    if (status == 0 && colour)
        status = build_colour(builder, colour, &cameras.colour_lens, *frame, error);
    if (status < 0)
        frame_release(frame);
    return status;
}
