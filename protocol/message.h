/* What a daemon publishes, as plain structs. docs/protocol.md explains each field. */
#pragma once

#include "detection.h"

enum {
    KINECTD_PROTOCOL_VERSION = 1,
    KINECTD_NAME_BYTES = 65, /* UTF-8, with its NUL */
    KINECTD_MAX_STAGES = 16,
    KINECTD_STAGE_NAME_BYTES = 24,
};

enum kinectd_source { KINECTD_LIVE, KINECTD_REPLAY, KINECTD_SIMULATOR, KINECTD_SOURCE_COUNT };
enum kinectd_quality { KINECTD_OK, KINECTD_NO_DEPTH, KINECTD_DARK, KINECTD_NO_UP, KINECTD_QUALITY_COUNT };

/* Where the camera's pose in the world comes from. */
enum kinectd_odometry {
    KINECTD_ODOMETRY_SOURCE, /* given by the source or by a client */
    KINECTD_ODOMETRY_DEPTH,  /* estimated from the frames */
    KINECTD_ODOMETRY_NONE,   /* the camera is taken to stand still */
    KINECTD_ODOMETRY_LOST,   /* unknown: the pose is the last good one */
    KINECTD_ODOMETRY_COUNT
};

/* A pinhole camera, in pixels. Whole coordinates name pixel centres. */
struct kinectd_camera {
    int width, height;
    double fx, fy, cx, cy;
};

/* Which frame a message speaks of. */
struct kinectd_capture {
    char run[KINECTD_NAME_BYTES]; /* new each time a daemon starts */
    char sensor[KINECTD_NAME_BYTES];
    enum kinectd_source source;
    int64_t frame;    /* the source's own number */
    int64_t stamp_ns; /* since the Unix epoch */
    uint32_t stretch; /* changes at each seek, loop and reconnect */
    char frame_id[KINECTD_NAME_BYTES];
    struct kinectd_camera camera;
    bool has_up;
    double up[3]; /* length 1 */
    uint64_t reserved[8];
};

struct kinectd_stage {
    char name[KINECTD_STAGE_NAME_BYTES];
    double ms;
};

/* What one detector found in one frame or, from KINECTD_WORLD, what is remembered after it. */
struct kinectd_message {
    struct kinectd_capture capture;
    enum kinectd_detector detector;
    uint64_t seq; /* counts this detector's messages in this run */
    enum kinectd_quality quality;

    bool has_floor;
    struct kinectd_plane floor; /* its offset is the camera's height */

    bool has_base;
    struct {
        char frame_id[KINECTD_NAME_BYTES];
        struct kinectd_pose camera; /* takes the optical frame to the robot's */
    } base;

    bool has_world;
    struct {
        char frame_id[KINECTD_NAME_BYTES];
        struct kinectd_pose camera; /* takes the optical frame to the world's */
        enum kinectd_odometry odometry;
        uint32_t epoch; /* changes when the world is forgotten and begins again */
    } world;

    int stage_count;
    struct kinectd_stage stages[KINECTD_MAX_STAGES];
    double total_ms, latency_ms;
    int64_t sent_ns; /* since the Unix epoch; 0 in a message that no daemon sent */

    uint64_t reserved[32];

    int count;
    struct kinectd_detection detections[KINECTD_MAX_DETECTIONS]; /* best first */
};

/* Images are row after row with no gaps, on the camera's pixel grid. */
struct kinectd_frame {
    struct kinectd_capture capture;
    uint64_t seq;
    const uint16_t *depth_mm;  /* as measured; 0 is no data */
    const uint16_t *filled_mm; /* inpainted, or NULL */
    const uint8_t *rgb;        /* three bytes a pixel, or NULL */
    bool has_pose;             /* the source knows where the camera is */
    struct kinectd_pose camera_to_world;
    char world_frame_id[KINECTD_NAME_BYTES]; /* the source's name for its world, or empty */
    bool is_grey;                            /* rgb holds brightness alone */
    uint64_t reserved[8];
};
