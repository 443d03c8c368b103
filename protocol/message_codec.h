/* Detection messages to and from JSON, and the envelope that all published messages share. */
#pragma once

#include <stddef.h>

#include "protocol/json.h"
#include "protocol/message.h"

#define STATUS_TOPIC "status"
#define DETECTIONS_PREFIX "detections."

/* As sets of 1 << detector: those that a daemon can run, and those whose lists mean "seen in this frame". */
enum {
    RUNNABLE_DETECTORS = 1 << KINECTD_OBJECTS | 1 << KINECTD_FURNITURE | 1 << KINECTD_UNKNOWN,
    SIGHTING_DETECTORS = RUNNABLE_DETECTORS | 1 << KINECTD_PARTS,
};

/* The words of the protocol, by enum value. */
extern const char *const message_sources[KINECTD_SOURCE_COUNT];
extern const char *const message_detectors[KINECTD_DETECTOR_COUNT];
extern const char *const message_qualities[KINECTD_QUALITY_COUNT];
extern const char *const message_odometries[KINECTD_ODOMETRY_COUNT];
extern const char *const message_topics[KINECTD_DETECTOR_COUNT];

/* One line of JSON, without the topic. Release with free(). */
char *message_encode(const struct kinectd_message *message);

/* From the JSON alone. Ignores fields that it does not know. */
int message_decode(const void *json, size_t length, struct kinectd_message *message, struct error *error);

/* "TOPIC JSON", as it is sent. Release with free(). */
char *message_wrap(const char *topic, const char *json);

/* Where the JSON begins, or NULL if the bytes have another topic. */
const char *message_unwrap(const char *topic, const void *bytes, size_t length);

/* A new object that holds "version". */
cJSON *message_begin(void);

/* -EPROTONOSUPPORT for a version other than ours. */
int message_check_version(const cJSON *root, struct error *error);

/* JSON has no NaN, and writes it as 0. */
bool message_pose_is_finite(const struct kinectd_pose *pose);

/* Parts that other messages share. */
void message_add_camera(cJSON *root, const struct kinectd_camera *camera);
void message_add_box2d(cJSON *object, const struct kinectd_box2d *box);
void message_add_box3d(cJSON *object, const struct kinectd_box3d *box);
void message_add_pose(cJSON *parent, const char *key, const struct kinectd_pose *pose);
/* With every digit, for a pose that another daemon will detect by. Returns the new member. */
cJSON *message_add_exact_pose(cJSON *parent, const char *key, const struct kinectd_pose *pose);
void message_add_time(cJSON *parent, const char *key, int64_t time_ns);
void message_add_capture(cJSON *root, const struct kinectd_capture *capture);
int message_get_capture(const cJSON *root, struct kinectd_capture *capture, struct error *error);
int message_get_pose(const cJSON *parent, const char *key, struct kinectd_pose *pose, struct error *error);
int message_get_time(const cJSON *parent, const char *key, int64_t *time_ns, struct error *error);
