#include "pipeline/report.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/random.h"

enum { SAMPLE_STEP_PX = 8, DARK_LEVEL = 24 };

/* Under this share of pixels with depth, or of pixels brighter than DARK_LEVEL, the camera is blind. */
static const float LEAST_USEFUL_SHARE = 0.02F;

/* The camera's body has x forward, y left and z up. */
static const struct mat3 OPTICAL_TO_BODY = {{{0, 0, 1}, {-1, 0, 0}, {0, -1, 0}}};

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

struct kinectd_capture report_capture(const struct provenance *provenance, const struct frame *frame)
{
    struct source_status source = {0};
    provenance->source->functions->describe(provenance->source, &source);
    struct kinectd_capture capture = {.source = report_source(source.kind),
                                      .frame = frame->number,
                                      .stamp_ns = frame->stamp_ns,
                                      .stretch = frame->stretch,
                                      .camera = report_camera(&frame->camera),
                                      .has_up = frame->has_up};
    memcpy(capture.run, provenance->run, sizeof capture.run);
    memcpy(capture.frame_id, provenance->frame_id, sizeof capture.frame_id);
    memcpy(capture.sensor, source.sensor, sizeof source.sensor);
    vec3_to_array(frame->up, capture.up);
    return capture;
}

enum kinectd_quality report_quality(const struct frame *frame, bool uses_colour)
{
    uses_colour = uses_colour && frame->has_colour;
    int samples = 0, measured = 0, lit = 0;
    for (int y = 0; y < frame->camera.height; y += SAMPLE_STEP_PX)
        for (int x = 0; x < frame->camera.width; x += SAMPLE_STEP_PX, samples++) {
            size_t pixel = (size_t)y * frame->camera.width + x;
            const uint8_t *rgb = frame->rgb + 3 * pixel;
            measured += frame->depth_mm[pixel] != NO_DEPTH;
            lit += !uses_colour || max_int(rgb[0], max_int(rgb[1], rgb[2])) > DARK_LEVEL;
        }
    float least = LEAST_USEFUL_SHARE * (float)samples;
    return (float)measured < least ? KINECTD_NO_DEPTH : (float)lit < least ? KINECTD_DARK : KINECTD_OK;
}

struct pose report_mount(const struct tuning *tuning)
{
    const double *mount = tuning->mount.values;
    struct vec3 turn_rad = vec3_scale(vec3_from_array(mount + 3), RAD_PER_DEG);
    struct mat3 rotation = mat3_multiply(mat3_rotation(vec3(turn_rad.x, 0, 0)), OPTICAL_TO_BODY);
    rotation = mat3_multiply(mat3_rotation(vec3(0, turn_rad.y, 0)), rotation);
    rotation = mat3_multiply(mat3_rotation(vec3(0, 0, turn_rad.z)), rotation);
    return (struct pose){rotation, vec3_from_array(mount)};
}

static struct kinectd_pose move_pose(struct pose mount, const struct kinectd_pose *pose)
{
    return pose_to_message(pose_compose(mount, pose_from_message(pose)));
}

void report_in_base_frame(const struct tuning *tuning, struct kinectd_message *message)
{
    message->has_base = tuning->mount.count > 0;
    if (!message->has_base)
        return;
    struct pose mount = report_mount(tuning);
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
