#include <errno.h>
#include <float.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "protocol/message_codec.h"

enum { NANOSECONDS = 1000000000, MAX_SIDE_PX = 4096 };

const char *message_unwrap(const char *topic, const void *bytes, size_t length)
{
    size_t topic_length = strlen(topic);
    const char *text = bytes;
    bool same = length > topic_length && memcmp(text, topic, topic_length) == 0 && text[topic_length] == ' ';
    return same ? text + topic_length + 1 : NULL;
}

int message_check_version(const cJSON *root, struct error *error)
{
    int version;
    if (json_get_int(root, "version", 1, INT_MAX, &version, error) < 0)
        return -EINVAL;
    if (version != KINECTD_PROTOCOL_VERSION)
        return FAIL(error, EPROTONOSUPPORT, "protocol version %d is newer than this program's, which is %d",
                    version, KINECTD_PROTOCOL_VERSION);
    return 0;
}

int message_get_time(const cJSON *parent, const char *key, int64_t *time_ns, struct error *error)
{
    const int64_t most_s = INT64_MAX / NANOSECONDS - 1;
    const cJSON *time;
    int64_t sec, nanosec;
    if (json_get_object(parent, key, &time, error) ||
        json_get_int64(time, "sec", -most_s, most_s, &sec, error) ||
        json_get_int64(time, "nanosec", 0, NANOSECONDS - 1, &nanosec, error))
        return -EINVAL;
    *time_ns = sec * NANOSECONDS + nanosec;
    return 0;
}

int message_get_pose(const cJSON *parent, const char *key, struct kinectd_pose *pose, struct error *error)
{
    const cJSON *object;
    if (json_get_object(parent, key, &object, error) ||
        json_get_numbers(object, "position", pose->position, 3, error) ||
        json_get_numbers(object, "orientation", pose->orientation, 4, error))
        return -EINVAL;
    return 0;
}

/* The functions below return true on failure, so that they chain with ||. */

static bool get_real(const cJSON *object, const char *key, double *value, struct error *error)
{
    return json_get_number(object, key, -DBL_MAX, DBL_MAX, value, error);
}

static bool get_count(const cJSON *object, const char *key, uint64_t *value, struct error *error)
{
    return json_get_int64(object, key, 0, INT64_MAX, (int64_t *)value, error);
}

static bool get_camera(const cJSON *root, struct kinectd_camera *camera, struct error *error)
{
    const cJSON *object;
    return json_get_object(root, "camera", &object, error) ||
           json_get_int(object, "width", 1, MAX_SIDE_PX, &camera->width, error) ||
           json_get_int(object, "height", 1, MAX_SIDE_PX, &camera->height, error) ||
           get_real(object, "fx", &camera->fx, error) || get_real(object, "fy", &camera->fy, error) ||
           get_real(object, "cx", &camera->cx, error) || get_real(object, "cy", &camera->cy, error);
}

int message_get_capture(const cJSON *root, struct kinectd_capture *capture, struct error *error)
{
    int source;
    int64_t stretch;
    *capture = (struct kinectd_capture){.has_up = json_member(root, "up")};
    if (json_get_text(root, "run", capture->run, sizeof capture->run, error) ||
        json_get_text(root, "sensor", capture->sensor, sizeof capture->sensor, error) ||
        json_get_word(root, "source", message_sources, KINECTD_SOURCE_COUNT, &source, error) ||
        json_get_int64(root, "frame", INT64_MIN, INT64_MAX, &capture->frame, error) ||
        message_get_time(root, "stamp", &capture->stamp_ns, error) ||
        json_get_int64(root, "stretch", 0, UINT32_MAX, &stretch, error) ||
        json_get_text(root, "frame_id", capture->frame_id, sizeof capture->frame_id, error) ||
        get_camera(root, &capture->camera, error) ||
        (capture->has_up && json_get_numbers(root, "up", capture->up, 3, error)))
        return -EINVAL;
    capture->source = source;
    capture->stretch = (uint32_t)stretch;
    return 0;
}

static bool get_plane(const cJSON *parent, const char *key, struct kinectd_plane *plane, struct error *error)
{
    const cJSON *object;
    return json_get_object(parent, key, &object, error) ||
           json_get_numbers(object, "normal", plane->normal, 3, error) ||
           get_real(object, "offset", &plane->offset_m, error);
}

static bool get_place(const cJSON *object, const struct kinectd_detection *detection,
                      struct kinectd_box3d *box, struct kinectd_pose *pose, struct kinectd_pose *smoothed,
                      struct error *error)
{
    const cJSON *box3d;
    return json_get_object(object, "box3d", &box3d, error) ||
           json_get_numbers(box3d, "center", box->center, 3, error) ||
           json_get_numbers(box3d, "size", box->size, 3, error) ||
           json_get_numbers(box3d, "orientation", box->orientation, 4, error) ||
           (detection->has_pose && message_get_pose(object, "pose", pose, error)) ||
           (detection->track != 0 && message_get_pose(object, "smoothed", smoothed, error));
}

static bool get_box2d(const cJSON *parent, struct kinectd_box2d *box, struct error *error)
{
    const cJSON *object;
    return json_get_object(parent, "box2d", &object, error) ||
           json_get_int(object, "x", INT_MIN, INT_MAX, &box->x, error) ||
           json_get_int(object, "y", INT_MIN, INT_MAX, &box->y, error) ||
           json_get_int(object, "width", 0, INT_MAX, &box->width, error) ||
           json_get_int(object, "height", 0, INT_MAX, &box->height, error);
}

static bool get_symmetry(const cJSON *object, int symmetry[3], struct error *error)
{
    double orders[3];
    if (json_get_numbers(object, "symmetry", orders, 3, error))
        return true;
    for (int axis = 0; axis < 3; axis++) {
        if (orders[axis] < 0 || orders[axis] > INT_MAX)
            return FAIL(error, EINVAL, "\"symmetry\" is out of range");
        symmetry[axis] = (int)orders[axis];
    }
    return false;
}

/* A detector that a later release added reads as KINECTD_UNKNOWN, which every client can index by. */
static bool get_last_seen(const cJSON *object, struct kinectd_detection *found, struct error *error)
{
    int seen_by = KINECTD_UNKNOWN;
    json_get_word(object, "seen_by", message_detectors, KINECTD_WORLD, &seen_by, &(struct error){0});
    found->seen_by = seen_by;
    return message_get_time(object, "last_seen", &found->last_seen_ns, error);
}

static bool get_detection(const cJSON *object, bool has_base, struct kinectd_detection *found,
                          struct error *error)
{
    *found = (struct kinectd_detection){.has_pose = json_member(object, "pose"),
                                        .has_fit = json_member(object, "residual_mm"),
                                        .has_symmetry = json_member(object, "symmetry"),
                                        .has_covariance = json_member(object, "covariance"),
                                        .position_from_plane =
                                            cJSON_IsTrue(json_member(object, "position_from_plane")),
                                        .has_support = json_member(object, "support")};
    return json_get_text(object, "label", found->label, sizeof found->label, error) ||
           get_real(object, "score", &found->score, error) || get_box2d(object, &found->box2d, error) ||
           (json_member(object, "track") && (get_count(object, "track", &found->track, error) ||
                                             get_real(object, "age_s", &found->age_s, error))) ||
           (found->has_fit && (get_real(object, "residual_mm", &found->residual_mm, error) ||
                               get_real(object, "visible", &found->visible, error))) ||
           (found->has_symmetry && get_symmetry(object, found->symmetry, error)) ||
           (found->has_covariance && json_get_numbers(object, "covariance", found->covariance, 36, error)) ||
           (found->has_support && get_plane(object, "support", &found->support, error)) ||
           (json_member(object, "last_seen") && get_last_seen(object, found, error)) ||
           get_place(object, found, &found->box3d, &found->pose, &found->smoothed, error) ||
           (has_base && get_place(json_member(object, "base"), found, &found->base.box3d, &found->base.pose,
                                  &found->base.smoothed, error));
}

static bool get_detections(const cJSON *root, struct kinectd_message *message, struct error *error)
{
    const cJSON *array;
    if (json_get_array(root, "detections", &array, error))
        return true;
    for (const cJSON *item = array->child; item; item = item->next) {
        if (message->count == KINECTD_MAX_DETECTIONS)
            return FAIL(error, EINVAL, "there are more than %d detections", KINECTD_MAX_DETECTIONS);
        if (get_detection(item, message->has_base, &message->detections[message->count++], error))
            return true;
    }
    return false;
}

static bool get_timing(const cJSON *root, struct kinectd_message *message, struct error *error)
{
    const cJSON *timing;
    if (json_get_object(root, "timing_ms", &timing, error))
        return true;
    for (const cJSON *item = timing->child; item && message->stage_count < KINECTD_MAX_STAGES;
         item = item->next)
        if (cJSON_IsNumber(item) && strcmp(item->string, "total") != 0 &&
            strlen(item->string) < KINECTD_STAGE_NAME_BYTES) {
            struct kinectd_stage *stage = &message->stages[message->stage_count++];
            snprintf(stage->name, sizeof stage->name, "%s", item->string);
            stage->ms = item->valuedouble;
        }
    return get_real(timing, "total", &message->total_ms, error) ||
           get_real(root, "latency_ms", &message->latency_ms, error) ||
           (json_member(root, "sent") && message_get_time(root, "sent", &message->sent_ns, error));
}

static bool get_world(const cJSON *world, struct kinectd_message *message, struct error *error)
{
    int odometry;
    int64_t epoch;
    if (json_get_text(world, "frame_id", message->world.frame_id, KINECTD_NAME_BYTES, error) ||
        message_get_pose(world, "camera", &message->world.camera, error) ||
        json_get_word(world, "odometry", message_odometries, KINECTD_ODOMETRY_COUNT, &odometry, error) ||
        json_get_int64(world, "epoch", 0, UINT32_MAX, &epoch, error))
        return true;
    message->world.odometry = odometry;
    message->world.epoch = (uint32_t)epoch;
    return false;
}

static bool get_surroundings(const cJSON *root, struct kinectd_message *message, struct error *error)
{
    const cJSON *base = json_member(root, "base"), *world = json_member(root, "world");
    message->has_floor = json_member(root, "floor");
    message->has_base = base;
    message->has_world = world;
    return (message->has_floor && get_plane(root, "floor", &message->floor, error)) ||
           (base && (json_get_text(base, "frame_id", message->base.frame_id, KINECTD_NAME_BYTES, error) ||
                     message_get_pose(base, "camera", &message->base.camera, error))) ||
           (world && get_world(world, message, error));
}

static int get_message(const cJSON *root, struct kinectd_message *message, struct error *error)
{
    int detector, quality;
    memset(message, 0, offsetof(struct kinectd_message, detections));
    if (message_get_capture(root, &message->capture, error) ||
        json_get_word(root, "detector", message_detectors, KINECTD_DETECTOR_COUNT, &detector, error) ||
        json_get_word(root, "quality", message_qualities, KINECTD_QUALITY_COUNT, &quality, error) ||
        get_count(root, "seq", &message->seq, error) || get_surroundings(root, message, error) ||
        get_timing(root, message, error) || get_detections(root, message, error))
        return -EINVAL;
    message->detector = detector;
    message->quality = quality;
    return 0;
}

int message_decode(const void *json, size_t length, struct kinectd_message *message, struct error *error)
{
    cJSON *root;
    int result = json_parse(json, length, &root, error);
    if (result == 0)
        result = message_check_version(root, error);
    if (result == 0)
        result = get_message(root, message, error);
    cJSON_Delete(root);
    return result;
}
