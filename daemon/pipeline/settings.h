/* One table of settings behind the file, the flags, --help, `get` and `set`. */
#pragma once

#include <limits.h>

#include "base/geometry.h"
#include "protocol/message.h"
#include "protocol/options.h"
#include "sources/source.h"
#include "vision/detector.h"

#define DEFAULT_FRAME_ID "kinect_rgb_optical_frame"

enum { SETTING_TEXT_BYTES = PATH_MAX, SETTING_MAX_FOLDERS = 16, SETTING_MOST_SECONDS = 1000000000 };

/* Which settings a command takes as flags. */
enum setting_group {
    SETTINGS_MODELS = 1, /* --config, --instance, --state-dir, --models, --threads, --kernels */
    SETTINGS_SEARCH = 2, /* --detectors, --labels, --min-score, --inpaint-reach, ranges */
    SETTINGS_SOURCE = 4, /* --start, --end, --intrinsics, a bag's topics, another daemon's keys */
    SETTINGS_DAEMON = 8,
    SETTINGS_DETECTION = SETTINGS_MODELS | SETTINGS_SEARCH,
};

struct setting_numbers {
    int count; /* 0 while unset */
    double values[7];
};

struct setting_folders {
    int count;
    char paths[SETTING_MAX_FOLDERS][SETTING_TEXT_BYTES];
};

/* What the lanes need for each frame. */
struct tuning {
    unsigned detectors; /* a bit for each enum kinectd_detector */
    double min_score;
    int inpaint_reach_px;
    struct setting_numbers objects_range_m, furniture_range_m;
    unsigned modalities;
    bool exhaustive, stills;
    int odometry;                          /* an enum odometry_choice */
    double top_hz[KINECTD_DETECTOR_COUNT]; /* 0 for no limit */
    struct setting_numbers mount;
    char base_frame[KINECTD_NAME_BYTES];
};

/* Text is empty where a setting is unset. A copy is independent of its original. */
struct settings {
    char config[SETTING_TEXT_BYTES], instance[KINECTD_NAME_BYTES], state_dir[SETTING_TEXT_BYTES];
    struct setting_folders models;
    int threads;
    int kernels; /* an enum cpu_level */

    struct tuning tuning;
    char labels[SETTING_TEXT_BYTES]; /* with commas between */
    char frame_id[KINECTD_NAME_BYTES];

    char source[SETTING_TEXT_BYTES];
    double start_s, end_s;
    struct setting_numbers intrinsics;
    double depth_scale_mm; /* 0 for the source's own */
    char depth_topic[SETTING_TEXT_BYTES], colour_topic[SETTING_TEXT_BYTES];
    double rate;
    bool loop, wait_for_subscriber, as_recorded;

    char runtime_dir[SETTING_TEXT_BYTES];
    char publish[SETTING_TEXT_BYTES], frames[SETTING_TEXT_BYTES], control[SETTING_TEXT_BYTES];
    char key[SETTING_TEXT_BYTES], client_keys[SETTING_TEXT_BYTES], server_key[SETTING_TEXT_BYTES];
    bool secure_publish;

    char record[SETTING_TEXT_BYTES];
    bool overwrite;
    int record_jpeg;
    double record_reserve_mb, record_split_mb, record_ring_s, record_ring_mb;
    double learn_s;
};

/* Parses a command line that has the command's own options and the settings of `groups`, on top of the
 * configuration file and the defaults. `source`, if not NULL, is the place of the operand or option that
 * names the SOURCE. The result is for the caller to free. One thread at a time. */
int settings_from_command_line(const struct command_line *line, unsigned groups, const char **source,
                               int argc, char **argv, struct settings **settings, struct error *error);

/* Refuses a recording that would take the place of a file that the daemon reads. */
int settings_check_record(const struct settings *settings, struct error *error);

/* Its strings point into the settings. */
struct source_options settings_source_options(const struct settings *settings);

/* From the optical frame to the robot's. The mount must be set. */
struct pose settings_mount(const struct tuning *tuning);

/* Where a new model goes: the last --models folder, or else the folder of taught models. Free it. */
char *settings_lesson_folder(const struct settings *settings);

/* Within the state folder. Free each. */
char *settings_taught_folder(const struct settings *settings);
char *settings_cache_folder(const struct settings *settings);
char *settings_recording_folder(const struct settings *settings);

/* False for a daemon that only captures, or publishes a recording's own detections. */
bool settings_run_detectors(const struct settings *settings);

/* Copies the next name of a list with commas between, and moves *list past it. False at the end. */
bool settings_next_label(const char **list, char label[KINECTD_LABEL_BYTES]);

/* True if --labels names it, or names none. */
bool settings_want_label(const struct settings *settings, const char *label);
