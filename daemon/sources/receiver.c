#include "sources/receiver.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "formats/images/frame_parts.h"
#include "formats/timeline.h"
#include "protocol/text.h"

static const double UNIT_TOLERANCE = 0.01, MOST_OFFSET_M = 1e6;

void receiver_init(struct receiver *receiver, const struct source_functions *functions,
                   const struct source_options *options)
{
    *receiver = (struct receiver){.source = {.functions = functions, .paces_itself = true},
                                  .intrinsics = options->intrinsics,
                                  .depth_scale_mm = options->depth_scale_mm,
                                  .pool = frame_pool_create()};
    pthread_mutex_init(&receiver->lock, NULL);
}

void receiver_release(struct receiver *receiver)
{
    frame_pool_destroy(receiver->pool);
    pthread_mutex_destroy(&receiver->lock);
}

void receiver_report(struct receiver *receiver, bool streaming, const char *reason)
{
    pthread_mutex_lock(&receiver->lock);
    receiver->streaming = streaming;
    snprintf(receiver->status.reason, sizeof receiver->status.reason, "%s", reason);
    pthread_mutex_unlock(&receiver->lock);
}

void receiver_describe(struct source *source, struct source_status *status)
{
    struct receiver *receiver = (struct receiver *)source;
    pthread_mutex_lock(&receiver->lock);
    *status = receiver->status;
    status->state = receiver->streaming ? "streaming" : "waiting";
    pthread_mutex_unlock(&receiver->lock);
}

static void note_frame(struct receiver *receiver, const struct frame_message *message)
{
    static const enum source_kind kinds[KINECTD_SOURCE_COUNT] = {[KINECTD_LIVE] = SOURCE_LIVE,
                                                                 [KINECTD_REPLAY] = SOURCE_REPLAY,
                                                                 [KINECTD_SIMULATOR] = SOURCE_SIMULATOR};
    const struct kinectd_capture *capture = &message->capture, *last = &receiver->last;
    bool same_run = receiver->has_last && strcmp(capture->run, last->run) == 0;
    bool same_size =
        capture->camera.width == last->camera.width && capture->camera.height == last->camera.height;
    receiver->stretch += receiver->has_last && (!same_run || !same_size || capture->stretch != last->stretch);

    pthread_mutex_lock(&receiver->lock);
    struct source_status *status = &receiver->status;
    status->reconnects += receiver->has_last && (!receiver->streaming || !same_run);
    if (same_run && message->seq > receiver->last_seq)
        status->lost_frames += message->seq - receiver->last_seq - 1;
    status->kind = kinds[capture->source];
    snprintf(status->sensor, sizeof status->sensor, "%.*s", SOURCE_NAME_BYTES - 1, capture->sensor);
    text_make_printable(status->sensor);
    if (!receiver->streaming)
        status->reason[0] = '\0';
    receiver->streaming = true;
    pthread_mutex_unlock(&receiver->lock);

    receiver->has_last = true;
    receiver->last = *capture;
    receiver->last_seq = message->seq;
}

static double length_of(const double vector[3])
{
    return hypot(hypot(vector[0], vector[1]), vector[2]);
}

static int check_message(const struct frame_message *message, struct error *error)
{
    const struct kinectd_capture *capture = &message->capture;
    const struct kinectd_pose *pose = &message->camera_to_world;
    if (capture->stamp_ns < 0 || capture->stamp_ns / NS_PER_S > LATEST_STAMP_S)
        return FAIL(error, EINVAL, "the stamp is not between the years 1970 and 2106");
    if (capture->has_up && fabs(length_of(capture->up) - 1) > UNIT_TOLERANCE)
        return FAIL(error, EINVAL, "\"up\" is not a unit vector");
    if (message->has_pose &&
        fabs(hypot(length_of(pose->orientation), pose->orientation[3]) - 1) > UNIT_TOLERANCE)
        return FAIL(error, EINVAL, "the orientation of \"camera_to_world\" is not a unit quaternion");
    if (message->has_pose && length_of(pose->position) > MOST_OFFSET_M)
        return FAIL(error, EINVAL, "\"camera_to_world\" is over %g m from its origin", MOST_OFFSET_M);
    return 0;
}

static void take_facts(const struct frame_message *message, struct frame *frame)
{
    const struct kinectd_capture *capture = &message->capture;
    frame->has_colour = message->colour.bytes != NULL;
    frame->is_grey = frame->has_colour && message->is_grey;
    if (capture->has_up)
        frame_set_up(frame, vec3_from_array(capture->up));
    frame->has_pose = message->has_pose;
    if (message->has_pose)
        frame->camera_to_world = pose_from_message(&message->camera_to_world);
    memcpy(frame->frame_id, capture->frame_id, sizeof frame->frame_id);
    memcpy(frame->world_frame_id, message->world_frame_id, sizeof frame->world_frame_id);
    frame->number = capture->frame;
    frame->stamp_ns = capture->stamp_ns;
}

int receiver_unpack(struct receiver *receiver, const struct frame_message *message, struct frame **frame,
                    struct error *error)
{
    const struct kinectd_camera *sent = &message->capture.camera;
    struct camera camera =
        camera_overridden((struct camera){sent->width, sent->height, sent->fx, sent->fy, sent->cx, sent->cy},
                          &receiver->intrinsics);
    if (check_message(message, error) < 0 || camera_check(&camera, error) < 0)
        return -EINVAL;
    struct frame *made = frame_pool_take(receiver->pool, &camera);
    if (frame_decode_images(message, made->depth_mm, NULL, made->rgb, error) < 0) {
        frame_release(&made);
        return -EINVAL;
    }
    for (size_t i = 0; receiver->depth_scale_mm != 0 && i < camera_pixels(&camera); i++)
        made->depth_mm[i] = depth_from_mm((float)(made->depth_mm[i] * receiver->depth_scale_mm));
    take_facts(message, made);
    note_frame(receiver, message);
    made->stretch = receiver->stretch;
    made->arrival_ns = clock_steady_ns();
    *frame = made;
    return 0;
}
