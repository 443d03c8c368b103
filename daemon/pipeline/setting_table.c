#include "pipeline/setting_table.h"

#include "base/workers.h"
#include "protocol/message_codec.h"
#include "protocol/places.h"

#define AT(field) offsetof(struct settings, field)
#define QUOTED(...) #__VA_ARGS__
#define TEXT_OF(...) QUOTED(__VA_ARGS__)
#define LIVE true
#define AT_START false

enum { MOST_HZ = 1000, MOST_MB = 1000000000, MOST_DEPTH_M = 65 };

/* In the order of enum modality's bits. */
static const char *const MODALITIES[] = {"gradient", "depth", "hue"};

/* In the order of enum odometry_choice. */
static const char *const ODOMETRY[] = {"auto", "source", "depth", "none"};

// clang-format off
const struct setting SETTING_TABLE[] = {
    {"source", "SOURCE", SETTING_SOURCE, AT(source), SETTINGS_DAEMON, AT_START, "kinect",
     .help = "kinect, kinect:SERIAL, simulator, feed, a recording, a folder or a frames endpoint"},
    {"config", "FILE", SETTING_PATH, AT(config), SETTINGS_MODELS, AT_START, "",
     .help = "the settings file, in place of the user's or the system's"},
    {"instance", "NAME", SETTING_NAME, AT(instance), SETTINGS_MODELS, AT_START, "",
     .help = "a daemon with its own settings file and folders"},
    {"state-dir", "DIR", SETTING_PATH, AT(state_dir), SETTINGS_MODELS, AT_START, "",
     .help = "where lessons, recordings and caches are kept"},
    {"models", "DIR", SETTING_FOLDERS, AT(models), SETTINGS_MODELS, AT_START, "",
     .help = "a further folder of models; may be repeated"},
    {"threads", "N", SETTING_INTEGER, AT(threads), SETTINGS_MODELS, AT_START, "0",
     .help = "threads for vision, in the daemon the object lane's; 0 suits the machine", .most = WORKERS_MAX},
    {"kernels", "LEVEL", SETTING_KERNELS, AT(kernels), SETTINGS_MODELS, AT_START, "auto",
     .help = "auto, or a vector level such as reference, sse2, avx2, avx512, neon or dotprod"},

    {"detectors", "LIST", SETTING_WORDS, AT(tuning.detectors), SETTINGS_SEARCH, LIVE, "objects,furniture",
     .help = "any of objects, furniture and unknown, or none",
     .most = KINECTD_DETECTOR_COUNT, .words = message_detectors},
    {"labels", "LIST", SETTING_LABELS, AT(labels), SETTINGS_SEARCH, LIVE, "",
     .help = "search for these labels alone"},
    {"min-score", "S", SETTING_NUMBER, AT(tuning.min_score), SETTINGS_SEARCH, LIVE, TEXT_OF(DEFAULT_MIN_SCORE),
     .help = "the least score that is reported, from 0 to 1", .most = 1},
    {"inpaint-reach", "PIXELS", SETTING_INTEGER, AT(tuning.inpaint_reach_px), SETTINGS_SEARCH, LIVE,
     TEXT_OF(DEFAULT_INPAINT_REACH_PX),
     .help = "how far from measured depth holes are filled; 0 is no limit", .most = CAMERA_MAX_SIDE_PX},
    {"objects-range", "NEAR,FAR", SETTING_RANGE, AT(tuning.objects_range_m), SETTINGS_SEARCH, LIVE,
     TEXT_OF(DEFAULT_OBJECTS_RANGE_M),
     .help = "metres of depth in which objects are sought", .most = MOST_DEPTH_M},
    {"furniture-range", "NEAR,FAR", SETTING_RANGE, AT(tuning.furniture_range_m), SETTINGS_SEARCH, LIVE,
     TEXT_OF(DEFAULT_FURNITURE_RANGE_M),
     .help = "metres of depth in which furniture is sought", .most = MOST_DEPTH_M},
    {"modalities", "LIST", SETTING_WORDS, AT(tuning.modalities), SETTINGS_SEARCH, LIVE, "gradient,depth,hue",
     .help = "what objects are matched on: any of gradient, depth and hue", .least = 1, .most = 3, .words = MODALITIES},
    {"exhaustive", NULL, SETTING_SWITCH, AT(tuning.exhaustive), SETTINGS_SEARCH, LIVE, "no",
     .help = "try every template at every seed, which is slow"},
    {"stills", NULL, SETTING_SWITCH, AT(tuning.stills), SETTINGS_SEARCH, LIVE, "no",
     .help = "take every frame alone, with no memory of earlier ones"},
    {"odometry", "FROM", SETTING_WORD, AT(tuning.odometry), SETTINGS_SEARCH, LIVE, "auto",
     .help = "where the camera's motion comes from: source, depth or none; auto prefers the source",
     .most = 4, .words = ODOMETRY},
    {"frame-id", "NAME", SETTING_NAME, AT(frame_id), SETTINGS_SEARCH, AT_START, DEFAULT_FRAME_ID,
     .help = "the name of the camera's optical frame", .least = 1},
    {"mount", "X,Y,Z,ROLL,PITCH,YAW", SETTING_POSE, AT(tuning.mount), SETTINGS_SEARCH, LIVE, "",
     .help = "the camera's pose on the robot, in metres and degrees, or as X,Y,Z,QX,QY,QZ,QW"},
    {"base-frame", "NAME", SETTING_NAME, AT(tuning.base_frame), SETTINGS_SEARCH, LIVE, "base_link",
     .help = "the name of the robot's frame, in which the mount is given", .least = 1},

    {"start", "S", SETTING_NUMBER, AT(start_s), SETTINGS_SOURCE, AT_START, "0",
     .help = "begin a replay this many seconds in", .most = SETTING_MOST_SECONDS},
    {"end", "S", SETTING_NUMBER, AT(end_s), SETTINGS_SOURCE, AT_START, "0",
     .help = "end a replay at this time; 0 is its own end", .most = SETTING_MOST_SECONDS},
    {"intrinsics", "FX,FY,CX,CY", SETTING_NUMBERS, AT(intrinsics), SETTINGS_SOURCE, AT_START, "",
     .help = "the camera's calibration in pixels, in place of the source's own", .most = 4},
    {"depth-scale", "MM", SETTING_NUMBER, AT(depth_scale_mm), SETTINGS_SOURCE, AT_START, "0",
     .help = "millimetres in one step of a depth image; 0 is the source's own", .most = 1000},
    {"depth-topic", "TOPIC", SETTING_TEXT, AT(depth_topic), SETTINGS_SOURCE, AT_START, "",
     .help = "the depth images of a bag that has several"},
    {"colour-topic", "TOPIC", SETTING_TEXT, AT(colour_topic), SETTINGS_SOURCE, AT_START, "",
     .help = "the colour images of a bag that has several, or none"},
    {"key", "FILE", SETTING_PATH, AT(key), SETTINGS_SOURCE, AT_START, "",
     .help = "this program's own .key_secret, from kinectctl keygen"},
    {"server-key", "KEY", SETTING_KEY, AT(server_key), SETTINGS_SOURCE, AT_START, "",
     .help = "the public key, or its file, of the daemon that is the source"},

    {"rate", "X", SETTING_NUMBER, AT(rate), SETTINGS_DAEMON, LIVE, "1",
     .help = "the speed of a replay; 0 gives every frame to every detector", .most = 1000},
    {"loop", NULL, SETTING_SWITCH, AT(loop), SETTINGS_DAEMON, LIVE, "no",
     .help = "begin a replay again at its end"},
    {"wait-for-subscriber", NULL, SETTING_SWITCH, AT(wait_for_subscriber), SETTINGS_DAEMON, AT_START, "no",
     .help = "hold a replay until someone subscribes to detections or frames"},
    {"as-recorded", NULL, SETTING_SWITCH, AT(as_recorded), SETTINGS_DAEMON, AT_START, "no",
     .help = "publish a recording's stored detections, and run no detector"},
    {"objects-rate", "HZ", SETTING_NUMBER, AT(tuning.top_hz[KINECTD_OBJECTS]), SETTINGS_DAEMON, LIVE, "0",
     .help = "the top rate of objects; 0 is no limit", .most = MOST_HZ},
    {"furniture-rate", "HZ", SETTING_NUMBER, AT(tuning.top_hz[KINECTD_FURNITURE]), SETTINGS_DAEMON, LIVE, "20",
     .help = "the top rate of furniture; 0 is no limit", .most = MOST_HZ},
    {"learn-time", "S", SETTING_NUMBER, AT(learn_s), SETTINGS_DAEMON, LIVE, "30",
     .help = "the longest time for which a lesson gathers views", .least = 0.1, .most = 600},

    {"runtime-dir", "DIR", SETTING_PATH, AT(runtime_dir), SETTINGS_DAEMON, AT_START, "",
     .help = "where the lock and the local sockets are"},
    {"publish", "ENDPOINT", SETTING_ENDPOINT, AT(publish), SETTINGS_DAEMON, AT_START, DEFAULT_PUBLISH_ENDPOINT,
     .help = "where detections and status are published", .least = 1},
    {"frames", "ENDPOINT", SETTING_ENDPOINT, AT(frames), SETTINGS_DAEMON, AT_START, "",
     .help = "where images are offered, besides the runtime folder"},
    {"control", "ENDPOINT", SETTING_ENDPOINT, AT(control), SETTINGS_DAEMON, AT_START, "",
     .help = "where requests are taken, besides the runtime folder"},
    {"client-keys", "FILE", SETTING_PATH, AT(client_keys), SETTINGS_DAEMON, AT_START, "",
     .help = "the public keys that may use frames and control over TCP"},
    {"secure-publish", NULL, SETTING_SWITCH, AT(secure_publish), SETTINGS_DAEMON, AT_START, "no",
     .help = "require a listed key for detections too"},

    {"record", "FILE", SETTING_PATH, AT(record), SETTINGS_DAEMON, AT_START, "",
     .help = "record to this MCAP file from the start"},
    {"overwrite", NULL, SETTING_SWITCH, AT(overwrite), SETTINGS_DAEMON, AT_START, "no",
     .help = "let --record replace a file"},
    {"record-jpeg", "QUALITY", SETTING_INTEGER, AT(record_jpeg), SETTINGS_DAEMON, AT_START, "0",
     .help = "record colour as JPEG of this quality; 0 is lossless", .most = 100},
    {"record-reserve", "MB", SETTING_NUMBER, AT(record_reserve_mb), SETTINGS_DAEMON, AT_START, "500",
     .help = "end a recording rather than leave less free space", .most = MOST_MB},
    {"record-split", "MB", SETTING_NUMBER, AT(record_split_mb), SETTINGS_DAEMON, AT_START, "0",
     .help = "continue in a new file at this size; 0 never does", .most = MOST_MB},
    {"record-ring", "S", SETTING_NUMBER, AT(record_ring_s), SETTINGS_DAEMON, AT_START, "0",
     .help = "seconds that 'kinectctl record save' can reach back", .most = 600},
    {"record-ring-memory", "MB", SETTING_NUMBER, AT(record_ring_mb), SETTINGS_DAEMON, AT_START, "1000",
     .help = "the most memory that those seconds may take", .least = 1, .most = MOST_MB},
    {0},
};
// clang-format on
