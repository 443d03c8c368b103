#include <math.h>
#include <stdio.h>

#include "protocol/decimals.h"
#include "protocol/message_codec.h"

enum {
    /* Intrinsics and gravity reach another daemon's detectors, as floats that must not change. */
    INTRINSIC_DECIMALS = 9,
    UP_DECIMALS = 15,
    NANOSECONDS = 1000000000,
};

const char *const message_sources[] = {"live", "replay", "simulator"};
const char *const message_detectors[] = {"objects", "parts", "furniture", "unknown", "world"};
const char *const message_qualities[] = {"ok", "no_depth", "dark", "no_up"};
const char *const message_odometries[] = {"source", "depth", "none", "lost"};
/* The world is not under "detections.", so that a subscriber to that prefix gets sightings alone. */
const char *const message_topics[] = {"detections.objects", "detections.parts", "detections.furniture",
                                      "detections.unknown", "world"};

char *message_wrap(const char *topic, const char *json)
{
    char *text;
    return json && asprintf(&text, "%s %s", topic, json) >= 0 ? text : NULL;
}

cJSON *message_begin(void)
{
    cJSON *root = cJSON_CreateObject();
    json_add_integer(root, "version", KINECTD_PROTOCOL_VERSION);
    return root;
}

void message_add_camera(cJSON *root, const struct kinectd_camera *camera)
{
    cJSON *object = cJSON_AddObjectToObject(root, "camera");
    json_add_integer(object, "width", camera->width);
    json_add_integer(object, "height", camera->height);
    json_add_number(object, "fx", camera->fx, INTRINSIC_DECIMALS);
    json_add_number(object, "fy", camera->fy, INTRINSIC_DECIMALS);
    json_add_number(object, "cx", camera->cx, INTRINSIC_DECIMALS);
    json_add_number(object, "cy", camera->cy, INTRINSIC_DECIMALS);
}

void message_add_time(cJSON *parent, const char *key, int64_t time_ns)
{
    cJSON *time = cJSON_AddObjectToObject(parent, key);
    int64_t borrow = time_ns % NANOSECONDS < 0;
    json_add_integer(time, "sec", time_ns / NANOSECONDS - borrow);
    json_add_integer(time, "nanosec", time_ns % NANOSECONDS + borrow * NANOSECONDS);
}

void message_add_capture(cJSON *root, const struct kinectd_capture *capture)
{
    json_add_text(root, "run", capture->run);
    json_add_text(root, "sensor", capture->sensor);
    json_add_text(root, "source", message_sources[capture->source]);
    json_add_integer(root, "frame", capture->frame);
    message_add_time(root, "stamp", capture->stamp_ns);
    json_add_integer(root, "stretch", capture->stretch);
    json_add_text(root, "frame_id", capture->frame_id);
    message_add_camera(root, &capture->camera);
    if (capture->has_up)
        json_add_numbers(root, "up", capture->up, 3, UP_DECIMALS);
}

bool message_pose_is_finite(const struct kinectd_pose *pose)
{
    const double *p = pose->position, *q = pose->orientation;
    return isfinite(p[0] + p[1] + p[2] + q[0] + q[1] + q[2] + q[3]);
}

void message_add_pose(cJSON *parent, const char *key, const struct kinectd_pose *pose)
{
    cJSON *object = cJSON_AddObjectToObject(parent, key);
    json_add_numbers(object, "position", pose->position, 3, METRE_DECIMALS);
    json_add_numbers(object, "orientation", pose->orientation, 4, UNIT_DECIMALS);
}

cJSON *message_add_exact_pose(cJSON *parent, const char *key, const struct kinectd_pose *pose)
{
    cJSON *object = cJSON_AddObjectToObject(parent, key);
    json_add_numbers(object, "position", pose->position, 3, INTRINSIC_DECIMALS);
    json_add_numbers(object, "orientation", pose->orientation, 4, UP_DECIMALS);
    return object;
}

void message_add_box2d(cJSON *object, const struct kinectd_box2d *box)
{
    cJSON *box2d = cJSON_AddObjectToObject(object, "box2d");
    json_add_integer(box2d, "x", box->x);
    json_add_integer(box2d, "y", box->y);
    json_add_integer(box2d, "width", box->width);
    json_add_integer(box2d, "height", box->height);
}

void message_add_box3d(cJSON *object, const struct kinectd_box3d *box)
{
    cJSON *box3d = cJSON_AddObjectToObject(object, "box3d");
    json_add_numbers(box3d, "center", box->center, 3, METRE_DECIMALS);
    json_add_numbers(box3d, "size", box->size, 3, METRE_DECIMALS);
    json_add_numbers(box3d, "orientation", box->orientation, 4, UNIT_DECIMALS);
}

static void add_plane(cJSON *parent, const char *key, const struct kinectd_plane *plane)
{
    cJSON *object = cJSON_AddObjectToObject(parent, key);
    json_add_numbers(object, "normal", plane->normal, 3, UNIT_DECIMALS);
    json_add_number(object, "offset", plane->offset_m, METRE_DECIMALS);
}

/* Where a detection is, in one frame of reference. */
static void add_place(cJSON *object, const struct kinectd_detection *detection,
                      const struct kinectd_box3d *box, const struct kinectd_pose *pose,
                      const struct kinectd_pose *smoothed)
{
    message_add_box3d(object, box);
    if (detection->has_pose)
        message_add_pose(object, "pose", pose);
    if (detection->track != 0)
        message_add_pose(object, "smoothed", smoothed);
}

static void add_detection(cJSON *array, const struct kinectd_detection *detection,
                          const struct kinectd_message *message)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    json_add_text(object, "label", detection->label);
    json_add_number(object, "score", detection->score, SCORE_DECIMALS);
    if (detection->track != 0) {
        json_add_integer(object, "track", (int64_t)detection->track);
        json_add_number(object, "age_s", detection->age_s, TIME_DECIMALS);
    }
    message_add_box2d(object, &detection->box2d);
    add_place(object, detection, &detection->box3d, &detection->pose, &detection->smoothed);
    if (detection->has_fit) {
        json_add_number(object, "residual_mm", detection->residual_mm, RESIDUAL_DECIMALS);
        json_add_number(object, "visible", detection->visible, VISIBLE_DECIMALS);
    }
    if (detection->has_symmetry)
        cJSON_AddItemToObject(object, "symmetry", cJSON_CreateIntArray(detection->symmetry, 3));
    if (detection->has_covariance)
        json_add_numbers(object, "covariance", detection->covariance, 36, COVARIANCE_DECIMALS);
    if (detection->position_from_plane)
        cJSON_AddTrueToObject(object, "position_from_plane");
    if (detection->has_support)
        add_plane(object, "support", &detection->support);
    if (message->detector == KINECTD_WORLD) {
        message_add_time(object, "last_seen", detection->last_seen_ns);
        json_add_text(object, "seen_by", message_detectors[detection->seen_by]);
    }
    if (message->has_base)
        add_place(cJSON_AddObjectToObject(object, "base"), detection, &detection->base.box3d,
                  &detection->base.pose, &detection->base.smoothed);
}

char *message_encode(const struct kinectd_message *message)
{
    cJSON *root = message_begin();
    json_add_text(root, "detector", message_detectors[message->detector]);
    json_add_integer(root, "seq", (int64_t)message->seq);
    message_add_capture(root, &message->capture);
    if (message->has_floor)
        add_plane(root, "floor", &message->floor);
    if (message->has_base) {
        cJSON *base = cJSON_AddObjectToObject(root, "base");
        json_add_text(base, "frame_id", message->base.frame_id);
        message_add_pose(base, "camera", &message->base.camera);
    }
    if (message->has_world) {
        cJSON *world = cJSON_AddObjectToObject(root, "world");
        json_add_text(world, "frame_id", message->world.frame_id);
        message_add_pose(world, "camera", &message->world.camera);
        json_add_text(world, "odometry", message_odometries[message->world.odometry]);
        json_add_integer(world, "epoch", message->world.epoch);
    }
    json_add_text(root, "quality", message_qualities[message->quality]);
    cJSON *timing = cJSON_AddObjectToObject(root, "timing_ms");
    for (int i = 0; i < message->stage_count; i++)
        json_add_number(timing, message->stages[i].name, message->stages[i].ms, TIME_DECIMALS);
    json_add_number(timing, "total", message->total_ms, TIME_DECIMALS);
    json_add_number(root, "latency_ms", message->latency_ms, TIME_DECIMALS);
    if (message->sent_ns != 0)
        message_add_time(root, "sent", message->sent_ns);
    cJSON *detections = cJSON_AddArrayToObject(root, "detections");
    for (int i = 0; detections && i < message->count; i++)
        add_detection(detections, &message->detections[i], message);
    return json_finish(root);
}
