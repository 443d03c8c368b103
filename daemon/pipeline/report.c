#include "pipeline/report.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/random.h"

struct provenance provenance_create(struct source *source, const struct settings *settings)
{
    struct provenance provenance = {.source = source};
    struct random random = {(uint64_t)clock_wall_ns() ^ (uint64_t)clock_steady_ns() << 16 ^
                            (uint64_t)getpid()};
    snprintf(provenance.run, sizeof provenance.run, "%08x", (uint32_t)random_bits(&random));
    memcpy(provenance.frame_id, settings->frame_id, sizeof provenance.frame_id);
    return provenance;
}

enum kinectd_source report_source(enum source_kind kind)
{
    static const enum kinectd_source sources[] = {[SOURCE_LIVE] = KINECTD_LIVE,
                                                  [SOURCE_REPLAY] = KINECTD_REPLAY,
                                                  [SOURCE_SIMULATOR] = KINECTD_SIMULATOR};
    return sources[kind];
}

struct kinectd_camera report_camera(const struct camera *camera)
{
    return (struct kinectd_camera){camera->width, camera->height, camera->fx,
                                   camera->fy,    camera->cx,     camera->cy};
}

static void name_speaker(const struct provenance *provenance, const struct frame *frame,
                         struct kinectd_capture *capture)
{
    struct source_status source = {0};
    provenance->source->functions->describe(provenance->source, &source);
    bool named_by_source = *frame->frame_id && strcmp(provenance->frame_id, DEFAULT_FRAME_ID) == 0;
    capture->source = report_source(source.kind);
    memcpy(capture->run, provenance->run, sizeof capture->run);
    memcpy(capture->frame_id, named_by_source ? frame->frame_id : provenance->frame_id,
           sizeof capture->frame_id);
    memcpy(capture->sensor, source.sensor, sizeof source.sensor);
}

struct kinectd_capture report_capture(const struct provenance *provenance, const struct frame *frame)
{
    struct kinectd_capture capture = frame_capture(frame);
    name_speaker(provenance, frame, &capture);
    return capture;
}

static struct kinectd_pose move_pose(struct pose mount, const struct kinectd_pose *pose)
{
    return pose_to_message(pose_compose(mount, pose_from_message(pose)));
}

static void repeat_in_base_frame(const struct tuning *tuning, struct kinectd_message *message)
{
    struct pose mount = settings_mount(tuning);
    message->has_base = true;
    memcpy(message->base.frame_id, tuning->base_frame, sizeof message->base.frame_id);
    message->base.camera = pose_to_message(mount);
    for (int i = 0; i < message->count; i++) {
        struct kinectd_detection *found = &message->detections[i];
        struct pose box = {mat3_from_quaternion(found->box3d.orientation),
                           vec3_from_array(found->box3d.center)};
        found->base.box3d = box3d_at(pose_compose(mount, box), vec3_from_array(found->box3d.size));
        if (found->has_pose)
            found->base.pose = move_pose(mount, &found->pose);
        if (found->track)
            found->base.smoothed = move_pose(mount, &found->smoothed);
    }
}

void report_complete(const struct provenance *provenance, const struct tuning *tuning,
                     const struct frame *frame, struct kinectd_message *message)
{
    name_speaker(provenance, frame, &message->capture);
    if (tuning->mount.count > 0 && message->detector != KINECTD_WORLD)
        repeat_in_base_frame(tuning, message);
}
