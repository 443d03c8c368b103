/* One thing that was found, as detectors, the tracker, the codec and clients all see it.
 * Metres, in the optical frame: x right, y down, z forward. Quaternions are x, y, z, w.
 *
 * Compiled clients depend on the sizes, offsets and enum values in this file and in message.h. A new field
 * takes its room from the front of `reserved`, and a new value goes at the end of its enum. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    KINECTD_LABEL_BYTES = 65, /* UTF-8, with its NUL */
    KINECTD_MAX_DETECTIONS = 100,
};

/* What a list of detections comes from. Each has a topic of its own. */
enum kinectd_detector {
    KINECTD_OBJECTS,
    KINECTD_PARTS, /* only in the stored messages of recordings from 0.1.0 */
    KINECTD_FURNITURE,
    KINECTD_UNKNOWN, /* things on a surface that no model explains */
    KINECTD_WORLD,   /* what is remembered, whether in view or not, in the world's frame */
    KINECTD_DETECTOR_COUNT
};

struct kinectd_box2d {
    int x, y, width, height;
};

struct kinectd_box3d {
    double center[3], size[3], orientation[4];
};

struct kinectd_pose {
    double position[3], orientation[4];
};

/* The points p with dot(normal, p) + offset_m = 0. The normal points up. */
struct kinectd_plane {
    double normal[3], offset_m;
};

struct kinectd_detection {
    char label[KINECTD_LABEL_BYTES];
    double score;               /* 0 to 1, with the same meaning for every label */
    struct kinectd_box2d box2d; /* the visible part, in pixels */
    struct kinectd_box3d box3d; /* the whole object */

    bool has_pose; /* false where the model has no frame of its own */
    struct kinectd_pose pose;

    bool has_fit;       /* objects: how the model lies on measured depth */
    double residual_mm; /* root mean square */
    double visible;     /* the share of the model's near side that is in plain view */

    bool has_symmetry;
    /* Turns about each axis of box3d that leave the object as it was: 1 none, N every Nth of a
     * turn, 0 any. */
    int symmetry[3];

    uint64_t track;               /* 0 when untracked, and then the next two are unset */
    double age_s;                 /* since the track began */
    struct kinectd_pose smoothed; /* of `pose` or, without one, of box3d's centre and orientation */

    struct { /* the same in the robot's frame; set if the message has_base */
        struct kinectd_box3d box3d;
        struct kinectd_pose pose, smoothed;
    } base;

    bool has_covariance;
    /* Of `pose` or, without one, of box3d's centre and orientation. Row by row over x, y, z in metres, then
     * small turns about the frame's own x, y and z in radians, as in ROS. */
    double covariance[36];

    bool position_from_plane; /* the distance rests on the supporting plane, and not on measured depth */
    bool has_support;
    struct kinectd_plane support; /* what it stands on */

    /* Only in the world, where box2d too is as it was last seen. */
    int64_t last_seen_ns; /* that frame's stamp */
    enum kinectd_detector seen_by;

    uint64_t reserved[16];
};
