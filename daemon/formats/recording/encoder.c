#include "formats/recording/encoder.h"

#include "formats/mcap/packer.h"
#include "formats/recording/layout.h"
#include "formats/ros/encode.h"
#include "formats/timeline.h"
#include "protocol/message_codec.h"

#define OPTICAL_FRAME_ID "kinect_rgb_optical_frame"
#define WORLD_FRAME_ID "kinectd_world"
#define SOURCE_WORLD_FRAME_ID "odom" /* where the source has no name for its own */

struct recording_encoder {
    struct mcap_packer *packer;
    struct timeline timeline;
    int jpeg_quality;
    struct recording_mount mount;
    struct kinectd_message decoded;
};

struct recording_encoder *recording_encoder_create(int jpeg_quality)
{
    struct recording_encoder *encoder = NEW(struct recording_encoder, 1);
    encoder->packer = mcap_packer_create();
    encoder->jpeg_quality = jpeg_quality;
    return encoder;
}

void recording_encoder_destroy(struct recording_encoder *encoder)
{
    if (encoder)
        mcap_packer_destroy(encoder->packer);
    free(encoder);
}

void recording_encoder_set_mount(struct recording_encoder *encoder, const struct recording_mount *mount)
{
    encoder->mount = *mount;
}

static struct byte_buffer *begin_message(struct recording_encoder *encoder, int channel, int64_t frame_number)
{
    int64_t now_ns = encoder->timeline.now_ns;
    return mcap_packer_add(encoder->packer, &(struct mcap_message){.channel = channel,
                                                                   .sequence = (uint32_t)frame_number,
                                                                   .log_ns = now_ns,
                                                                   .publish_ns = now_ns});
}

void recording_encode_json(struct recording_encoder *encoder, const char *json)
{
    struct kinectd_message *decoded = &encoder->decoded;
    struct error ignored;
    if (!encoder->timeline.started || message_decode(json, strlen(json), decoded, &ignored) < 0)
        return;
    int detector = decoded->detector;
    /* Whatever name was published, viewers need the one that the images and /tf have. */
    memcpy(decoded->capture.frame_id, OPTICAL_FRAME_ID, sizeof OPTICAL_FRAME_ID);
    int64_t number = decoded->capture.frame;
    const char *frame_id = detector == KINECTD_WORLD ? WORLD_FRAME_ID : OPTICAL_FRAME_ID;
    ros_put_string(begin_message(encoder, RECORDED_JSON + detector, number), json);
    ros_put_detections(begin_message(encoder, RECORDED_BOXES + detector, number), decoded, frame_id);
    ros_put_markers(begin_message(encoder, RECORDED_MARKERS + detector, number), decoded, frame_id);
    struct ros_link world;
    if (detector == KINECTD_WORLD && ros_world_link(decoded, WORLD_FRAME_ID, &world))
        ros_put_transforms(begin_message(encoder, RECORDED_TRANSFORM, number), decoded->capture.stamp_ns,
                           &world, 1);
}

/* From the optical frame up: the camera's body, the robot's base and the source's world. */
static void encode_transforms(struct recording_encoder *encoder, const struct frame *frame)
{
    const struct recording_mount *mount = &encoder->mount;
    struct ros_link links[ROS_CAMERA_LINKS + 1];
    int count = ros_camera_links(mount->base_frame[0] ? mount->base_frame : NULL, ROS_BODY_FRAME,
                                 OPTICAL_FRAME_ID, &mount->camera_to_base, links);
    const char *world = frame->world_frame_id[0] ? frame->world_frame_id : SOURCE_WORLD_FRAME_ID;
    if (frame->has_pose && strcmp(world, links[0].parent) != 0) {
        struct pose top_to_world = frame->camera_to_world;
        for (int i = count - 1; i >= 0; i--)
            top_to_world = pose_compose(top_to_world, pose_invert(pose_from_message(&links[i].pose)));
        links[count++] = (struct ros_link){world, links[0].parent, pose_to_message(top_to_world)};
    }
    ros_put_transforms(begin_message(encoder, RECORDED_TRANSFORM, frame->number), frame->stamp_ns, links,
                       count);
}

/* Three rows of four, as a quaternion would not give a replay the same bits. */
static void add_matrix(cJSON *parent, const char *key, const struct pose *pose)
{
    double rows[3][4], position[3];
    vec3_to_array(pose->position, position);
    for (int i = 0; i < 3; i++) {
        vec3_to_array(pose->rotation.row[i], rows[i]);
        rows[i][3] = position[i];
    }
    cJSON_AddItemToObject(parent, key,
                          cJSON_CreateDoubleArray((const double *)rows, sizeof rows / sizeof(double)));
}

static void encode_facts(struct recording_encoder *encoder, const struct frame *frame, uint64_t dropped)
{
    cJSON *facts = cJSON_CreateObject();
    json_add_integer(facts, "frame", frame->number);
    json_add_integer(facts, "stretch", encoder->timeline.breaks);
    json_add_integer(facts, "dropped", (int64_t)dropped);
    if (frame->frame_id[0])
        json_add_text(facts, "frame_id", frame->frame_id);
    if (frame->has_pose) {
        add_matrix(facts, "camera_to_world", &frame->camera_to_world);
        json_add_text(facts, "world_frame_id", frame->world_frame_id);
    }
    char *json = json_finish(facts);
    ros_put_string(begin_message(encoder, RECORDED_FACTS, frame->number), json);
    free(json);
}

static void encode_colour(struct recording_encoder *encoder, const struct frame *frame,
                          struct ros_header header)
{
    ros_put_camera_info(begin_message(encoder, RECORDED_COLOUR_INFO, frame->number), header, &frame->camera);
    struct image_shape shape = {frame->camera.width, frame->camera.height, IMAGE_RGB8};
    if (encoder->jpeg_quality == 0) {
        ros_put_image(begin_message(encoder, RECORDED_RGB, frame->number), header, shape, frame->rgb);
        return;
    }
    struct image_file jpeg;
    struct error ignored;
    if (image_encode_jpeg(shape, frame->rgb, encoder->jpeg_quality, &jpeg, &ignored) < 0)
        abort(); /* the arguments are sound, so memory ran out */
    ros_put_jpeg(begin_message(encoder, RECORDED_JPEG, frame->number), header, jpeg);
    free(jpeg.bytes);
}

struct recording_chunk recording_encode_frame(struct recording_encoder *encoder, const struct frame *frame,
                                              uint64_t dropped)
{
    timeline_advance(&encoder->timeline, frame->stamp_ns, frame->stretch);
    struct ros_header header = {frame->stamp_ns, OPTICAL_FRAME_ID};
    encode_facts(encoder, frame, dropped);
    encode_transforms(encoder, frame);
    if (frame->has_up)
        ros_put_imu(begin_message(encoder, RECORDED_IMU, frame->number), header, frame->up);
    if (frame->has_colour)
        encode_colour(encoder, frame, header);
    ros_put_camera_info(begin_message(encoder, RECORDED_DEPTH_INFO, frame->number), header, &frame->camera);
    ros_put_image(begin_message(encoder, RECORDED_DEPTH, frame->number), header,
                  (struct image_shape){frame->camera.width, frame->camera.height, IMAGE_GREY16},
                  frame->depth_mm);
    return (struct recording_chunk){mcap_packer_seal(encoder->packer), encoder->timeline.now_ns, true,
                                    dropped};
}

struct recording_chunk recording_encode_waiting(struct recording_encoder *encoder)
{
    struct recording_chunk chunk = {.log_ns = encoder->timeline.now_ns};
    if (mcap_packer_bytes(encoder->packer) > 0)
        chunk.bytes = mcap_packer_seal(encoder->packer);
    return chunk;
}
