/* Reads our own recordings, in which everything about a frame has exactly its log time. */
#include <errno.h>
#include <stdio.h>

#include "formats/bags/frame_decoder.h"
#include "formats/images/frame_parts.h"
#include "formats/mcap/container.h"
#include "formats/pose_history.h"
#include "formats/recording/layout.h"
#include "formats/ros/image.h"
#include "protocol/json.h"

struct recording_decoder {
    struct frame_decoder base;
    struct frame_reader *reader;
    struct camera intrinsics;
    double depth_scale_mm;
    bool wants_colour;
    struct bag_stream *streams[RECORDED_CHANNEL_COUNT];
};

/* Empty if the channel has no further message of this time. */
static struct span take_at(struct recording_decoder *decoder, enum recording_channel channel, int64_t log_ns)
{
    for (const struct mcap_message *message; (message = bag_stream_take(decoder->streams[channel], log_ns));)
        if (message->log_ns == log_ns)
            return message->data;
    return (struct span){0};
}

static void take_id(const cJSON *facts, const char *key, char id[FRAME_ID_BYTES])
{
    const char *name = cJSON_GetStringValue(json_member(facts, key));
    frame_copy_id(id, span_of_text(name ? name : ""));
}

static void take_place(const cJSON *facts, struct frame *frame)
{
    double m[12];
    if (json_member(facts, "camera_to_world") &&
        json_get_numbers(facts, "camera_to_world", m, COUNT_OF(m), &(struct error){""}) == 0) {
        frame->camera_to_world =
            (struct pose){{{vec3_from_array(m), vec3_from_array(m + 4), vec3_from_array(m + 8)}},
                          vec3_from_array((double[]){m[3], m[7], m[11]})};
        frame->has_pose = pose_matrix_is_rigid(&frame->camera_to_world);
    }
    take_id(facts, "frame_id", frame->frame_id);
    take_id(facts, "world_frame_id", frame->world_frame_id);
}

static int decode_facts(struct recording_decoder *decoder, struct span message, struct frame *frame,
                        struct error *error)
{
    char *json = ros_take_string(message);
    cJSON *facts = NULL;
    int64_t stretch = 0, dropped = 0;
    bool sound = json && json_parse(json, strlen(json), &facts, error) == 0 &&
                 json_get_int64(facts, "frame", 0, JSON_MAX_INTEGER, &frame->number, error) == 0 &&
                 json_get_int64(facts, "stretch", 0, UINT32_MAX, &stretch, error) == 0 &&
                 json_get_int64(facts, "dropped", 0, UINT32_MAX, &dropped, error) == 0;
    frame->stretch = stretch;
    take_place(facts, frame);
    decoder->reader->dropped_frames += dropped;
    cJSON_Delete(facts);
    free(json);
    return sound ? 0 : FAIL(error, EBADMSG, "a frame has lost its number");
}

static int decode_colour(struct recording_decoder *decoder, int64_t log_ns, struct frame *frame,
                         struct error *error)
{
    struct span raw = take_at(decoder, RECORDED_RGB, log_ns), jpeg = take_at(decoder, RECORDED_JPEG, log_ns);
    if (raw.size == 0 && jpeg.size == 0)
        return 0;
    struct ros_image image;
    if (ros_take_image(raw.size ? raw : jpeg, raw.size ? ROS_IMAGE : ROS_COMPRESSED_IMAGE, &image, error) < 0)
        return -EBADMSG;
    if (image.width != frame->camera.width || image.height != frame->camera.height)
        return FAIL(error, EBADMSG, "a frame's colour and depth differ in size");
    int status = ros_image_rgb(&image, frame->rgb, error);
    if (status == 0)
        frame_note_colour(frame);
    return status;
}

static void deliver_messages(struct recording_decoder *decoder, int64_t log_ns)
{
    for (int detector = 0; detector < KINECTD_DETECTOR_COUNT; detector++)
        for (struct span message; (message = take_at(decoder, RECORDED_JSON + detector, log_ns)).size > 0;) {
            char *json = ros_take_string(message);
            if (json)
                decoder->reader->on_message(decoder->reader->message_context, json);
            free(json);
        }
}

static int decode_frame(struct frame_decoder *base, const struct mcap_message *depth,
                        int64_t index __attribute__((unused)), struct frame_pool *pool, struct frame **frame,
                        struct error *error)
{
    struct recording_decoder *decoder = (struct recording_decoder *)base;
    struct ros_image image;
    struct ros_calibration calibration;
    if (ros_take_image(depth->data, ROS_IMAGE, &image, error) < 0)
        return -EBADMSG;
    if (!ros_take_camera_info(take_at(decoder, RECORDED_DEPTH_INFO, depth->log_ns), &calibration) ||
        calibration.raw.width != image.width || calibration.raw.height != image.height)
        return FAIL(error, EBADMSG, "a frame has lost its intrinsics");
    struct camera camera = camera_overridden(calibration.raw, &decoder->intrinsics);
    if (camera_check(&camera, error) < 0)
        return -EBADMSG;

    *frame = frame_pool_take(pool, &camera);
    (*frame)->stamp_ns = image.origin.stamp_ns;
    struct vec3 up;
    if (ros_take_acceleration(take_at(decoder, RECORDED_IMU, depth->log_ns), &up))
        frame_set_up(*frame, up);
    int status = ros_image_depth(&image, decoder->depth_scale_mm, (*frame)->depth_mm, error);
    if (status == 0)
        status = decode_facts(decoder, take_at(decoder, RECORDED_FACTS, depth->log_ns), *frame, error);
    if (status == 0 && decoder->wants_colour)
        status = decode_colour(decoder, depth->log_ns, *frame, error);
    if (status < 0)
        frame_release(frame);
    else if (decoder->reader->on_message)
        deliver_messages(decoder, depth->log_ns);
    return status;
}

static void seek_streams(struct frame_decoder *base, int64_t log_ns)
{
    for (int channel = 0; channel < RECORDED_CHANNEL_COUNT; channel++)
        bag_stream_seek(((struct recording_decoder *)base)->streams[channel], log_ns);
}

static void close_decoder(struct frame_decoder *base)
{
    for (int channel = 0; channel < RECORDED_CHANNEL_COUNT; channel++)
        bag_stream_close(((struct recording_decoder *)base)->streams[channel]);
    free(base);
}

static int64_t first_log_ns(struct bag *bag, enum recording_channel channel)
{
    struct bag_stream *stream = bag_stream_open(bag, recording_topic(channel));
    const struct mcap_message *message = bag_stream_take(stream, INT64_MAX);
    int64_t log_ns = message ? message->log_ns : -1;
    bag_stream_close(stream);
    return log_ns;
}

bool recording_is_ours(struct bag *bag)
{
    return bag_topic(bag, recording_topic(RECORDED_FACTS)) &&
           first_log_ns(bag, RECORDED_FACTS) == first_log_ns(bag, RECORDED_DEPTH);
}

int recording_check_version(struct bag *bag, struct error *error)
{
    for (int i = 0; i < bag->file_count; i++) {
        char *text = mcap_file_metadata(bag->files[i], RECORDING_METADATA, "format_version");
        long version = text ? strtol(text, NULL, 10) : 0;
        free(text);
        bag_input_rest(&bag->files[i]->input);
        if (version > RECORDING_VERSION)
            return FAIL(
                error, EPROTONOSUPPORT,
                "it was recorded by a newer kinectd, in format version %ld; this one reads up to version %d",
                version, RECORDING_VERSION);
    }
    return 0;
}

int recording_decoder_open(struct bag *bag, const struct reader_options *options, struct frame_reader *reader,
                           struct frame_decoder **decoder, struct error *error __attribute__((unused)))
{
    struct recording_decoder *opened = NEW(struct recording_decoder, 1);
    opened->base =
        (struct frame_decoder){recording_topic(RECORDED_DEPTH), decode_frame, seek_streams, close_decoder};
    opened->reader = reader;
    opened->intrinsics = options->intrinsics;
    opened->depth_scale_mm = options->depth_scale_mm;
    opened->wants_colour = reader_wants_colour(options);
    for (int channel = 0; channel < RECORDED_CHANNEL_COUNT; channel++)
        opened->streams[channel] = bag_stream_open(bag, recording_topic(channel));
    for (int detector = 0; detector < KINECTD_DETECTOR_COUNT; detector++)
        reader->stores_messages |= bag_topic(bag, recording_topic(RECORDED_JSON + detector)) != NULL;
    reader->kind = "kinectd recording";
    char *sensor = mcap_file_metadata(bag->files[0], RECORDING_METADATA, "sensor");
    snprintf(reader->sensor, sizeof reader->sensor, "%s", sensor ? sensor : "");
    free(sensor);
    *decoder = &opened->base;
    return 0;
}
