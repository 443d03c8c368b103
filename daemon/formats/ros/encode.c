#include "formats/ros/encode.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"

enum { PLUMB_BOB_TERMS = 5 };
enum marker_type { MARKER_CUBE = 1, MARKER_TEXT = 9 };
enum marker_action { MARKER_ADD = 0, MARKER_DELETE_ALL = 3 };

static const double LABEL_HEIGHT_M = 0.05;
static const float BOX_RGBA[] = {0.1F, 0.8F, 0.3F, 0.35F}, LABEL_RGBA[] = {1, 1, 1, 1};

static void put_header(struct cdr_writer *cdr, struct ros_header header)
{
    cdr_put_u32(cdr, header.stamp_ns / NS_PER_S);
    cdr_put_u32(cdr, header.stamp_ns % NS_PER_S);
    cdr_put_text(cdr, header.frame_id);
}

struct cdr_writer ros_begin(struct byte_buffer *buffer, struct ros_header header)
{
    struct cdr_writer cdr = cdr_begin(buffer);
    put_header(&cdr, header);
    return cdr;
}

static void put_pose(struct cdr_writer *cdr, const double position[3], const double orientation[4])
{
    cdr_put_doubles(cdr, position, 3);
    cdr_put_doubles(cdr, orientation, 4);
}

/* A zero is also a sequence with nothing in it. */
static void put_zeros(struct cdr_writer *cdr, int count)
{
    while (count-- > 0)
        cdr_put_u32(cdr, 0);
}

void ros_put_image(struct byte_buffer *buffer, struct ros_header header, struct image_shape shape,
                   const void *pixels)
{
    struct cdr_writer cdr = ros_begin(buffer, header);
    cdr_put_u32(&cdr, shape.height);
    cdr_put_u32(&cdr, shape.width);
    cdr_put_text(&cdr, shape.format == IMAGE_RGB8 ? "rgb8" : "16UC1");
    cdr_put_u8(&cdr, false); /* is_bigendian */
    cdr_put_u32(&cdr, shape.width * shape.format);
    cdr_put_bytes(&cdr, (struct span){pixels, image_bytes(shape)});
}

void ros_put_jpeg(struct byte_buffer *buffer, struct ros_header header, struct image_file jpeg)
{
    struct cdr_writer cdr = ros_begin(buffer, header);
    cdr_put_text(&cdr, "jpeg");
    cdr_put_bytes(&cdr, (struct span){jpeg.bytes, jpeg.size});
}

void ros_put_camera_info(struct byte_buffer *buffer, struct ros_header header, const struct camera *camera)
{
    const double k[] = {camera->fx, 0, camera->cx, 0, camera->fy, camera->cy, 0, 0, 1};
    const double r[] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    const double p[] = {camera->fx, 0, camera->cx, 0, 0, camera->fy, camera->cy, 0, 0, 0, 1, 0};
    struct cdr_writer cdr = ros_begin(buffer, header);
    cdr_put_u32(&cdr, camera->height);
    cdr_put_u32(&cdr, camera->width);
    cdr_put_text(&cdr, "plumb_bob");
    cdr_put_u32(&cdr, PLUMB_BOB_TERMS);
    cdr_put_doubles(&cdr, NULL, PLUMB_BOB_TERMS);
    cdr_put_doubles(&cdr, k, COUNT_OF(k));
    cdr_put_doubles(&cdr, r, COUNT_OF(r));
    cdr_put_doubles(&cdr, p, COUNT_OF(p));
    put_zeros(&cdr, 2); /* binning */
    put_zeros(&cdr, 4); /* the region of interest is the whole image */
    cdr_put_u8(&cdr, false);
}

void ros_put_imu(struct byte_buffer *buffer, struct ros_header header, struct vec3 up)
{
    const double not_measured[9] = {-1};
    const double acceleration[] = {up.x * STANDARD_GRAVITY_M_S2, up.y * STANDARD_GRAVITY_M_S2,
                                   up.z * STANDARD_GRAVITY_M_S2};
    struct cdr_writer cdr = ros_begin(buffer, header);
    cdr_put_doubles(&cdr, (double[]){0, 0, 0, 1}, 4);
    cdr_put_doubles(&cdr, not_measured, COUNT_OF(not_measured));
    cdr_put_doubles(&cdr, NULL, 3);
    cdr_put_doubles(&cdr, not_measured, COUNT_OF(not_measured));
    cdr_put_doubles(&cdr, acceleration, COUNT_OF(acceleration));
    cdr_put_doubles(&cdr, NULL, COUNT_OF(not_measured));
}

void ros_put_transform(struct byte_buffer *buffer, struct ros_header header, const char *child_frame_id,
                       const struct kinectd_pose *pose)
{
    ros_put_transforms(buffer, header.stamp_ns, &(struct ros_link){header.frame_id, child_frame_id, *pose},
                       1);
}

void ros_put_transforms(struct byte_buffer *buffer, int64_t stamp_ns, const struct ros_link *links, int count)
{
    struct cdr_writer cdr = cdr_begin(buffer);
    cdr_put_u32(&cdr, count);
    for (const struct ros_link *link = links; link < links + count; link++) {
        put_header(&cdr, (struct ros_header){stamp_ns, link->parent});
        cdr_put_text(&cdr, link->child);
        put_pose(&cdr, link->pose.position, link->pose.orientation);
    }
}

int ros_camera_links(const char *base, const char *body, const char *optical,
                     const struct kinectd_pose *mount, struct ros_link links[ROS_CAMERA_LINKS])
{
    static const struct kinectd_pose optical_to_body = {.orientation = {-0.5, 0.5, -0.5, 0.5}};
    int count = 0;
    if (base && strcmp(base, body) != 0) {
        struct pose body_to_base =
            pose_compose(pose_from_message(mount), pose_invert(pose_from_message(&optical_to_body)));
        links[count++] = (struct ros_link){base, body, pose_to_message(body_to_base)};
    }
    links[count] = (struct ros_link){body, optical, base && count == 0 ? *mount : optical_to_body};
    return count + 1;
}

bool ros_world_link(const struct kinectd_message *message, const char *world, struct ros_link *link)
{
    if (!message->has_world || message->world.odometry == KINECTD_ODOMETRY_LOST)
        return false;
    *link = (struct ros_link){message->capture.frame_id, world,
                              pose_to_message(pose_invert(pose_from_message(&message->world.camera)))};
    return true;
}

void ros_put_string(struct byte_buffer *buffer, const char *text)
{
    struct cdr_writer cdr = cdr_begin(buffer);
    cdr_put_text(&cdr, text);
}

void ros_put_hypothesis(struct cdr_writer *cdr, struct ros_header header,
                        const struct kinectd_detection *found)
{
    put_header(cdr, header);
    cdr_put_u32(cdr, 1); /* hypotheses */
    cdr_put_text(cdr, found->label);
    cdr_put_doubles(cdr, &found->score, 1);
    put_pose(cdr, found->has_pose ? found->pose.position : found->box3d.center,
             found->has_pose ? found->pose.orientation : found->box3d.orientation);
    cdr_put_doubles(cdr, found->has_covariance ? found->covariance : NULL, COUNT_OF(found->covariance));
}

void ros_put_track(struct cdr_writer *cdr, const struct kinectd_detection *found)
{
    char track[sizeof "18446744073709551615"] = "";
    if (found->track)
        snprintf(track, sizeof track, "%" PRIu64, found->track);
    cdr_put_text(cdr, track);
}

void ros_put_detections(struct byte_buffer *buffer, const struct kinectd_message *message,
                        const char *frame_id)
{
    struct ros_header header = {message->capture.stamp_ns, frame_id};
    struct cdr_writer cdr = ros_begin(buffer, header);
    cdr_put_u32(&cdr, message->count);
    for (int i = 0; i < message->count; i++) {
        const struct kinectd_detection *found = &message->detections[i];
        const struct kinectd_box3d *box = &found->box3d;
        ros_put_hypothesis(&cdr, header, found);
        put_pose(&cdr, box->center, box->orientation);
        cdr_put_doubles(&cdr, box->size, COUNT_OF(box->size));
        ros_put_track(&cdr, found);
    }
}

/* Without a detection, the marker deletes all others. */
static void put_marker(struct cdr_writer *cdr, struct ros_header header, int id, enum marker_type type,
                       const struct kinectd_detection *found)
{
    const struct kinectd_box3d *box = found ? &found->box3d : &(struct kinectd_box3d){.orientation[3] = 1};
    bool is_label = type == MARKER_TEXT;
    put_header(cdr, header);
    cdr_put_text(cdr, !found ? "" : is_label ? "labels" : "boxes");
    cdr_put_u32(cdr, id);
    cdr_put_u32(cdr, type);
    cdr_put_u32(cdr, found ? MARKER_ADD : MARKER_DELETE_ALL);
    put_pose(cdr, box->center, box->orientation);
    cdr_put_doubles(cdr, is_label ? (double[]){0, 0, LABEL_HEIGHT_M} : box->size, 3);
    cdr_put_floats(cdr, is_label ? LABEL_RGBA : BOX_RGBA, 4);
    put_zeros(cdr, 2);      /* lifetime: for ever */
    cdr_put_u8(cdr, false); /* frame_locked */
    put_zeros(cdr, 2);      /* points, colors */
    cdr_put_text(cdr, "");  /* texture_resource, then the texture's header and format */
    put_header(cdr, (struct ros_header){0, ""});
    cdr_put_text(cdr, "");
    put_zeros(cdr, 2); /* its data, uv_coordinates */
    cdr_put_text(cdr, found && is_label ? found->label : "");
    cdr_put_text(cdr, ""); /* mesh_resource, then the mesh file's name and data */
    cdr_put_text(cdr, "");
    put_zeros(cdr, 1);
    cdr_put_u8(cdr, false); /* mesh_use_embedded_materials */
}

void ros_put_markers(struct byte_buffer *buffer, const struct kinectd_message *message, const char *frame_id)
{
    struct ros_header header = {message->capture.stamp_ns, frame_id};
    struct cdr_writer cdr = cdr_begin(buffer);
    cdr_put_u32(&cdr, 1 + 2 * message->count);
    put_marker(&cdr, header, 0, MARKER_CUBE, NULL);
    for (int i = 0; i < message->count; i++) {
        put_marker(&cdr, header, i, MARKER_CUBE, &message->detections[i]);
        put_marker(&cdr, header, i, MARKER_TEXT, &message->detections[i]);
    }
}
