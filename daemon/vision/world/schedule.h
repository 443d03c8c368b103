/* How much of a video frame must be searched, given what earlier frames have explained. Start each from zero.
 */
#pragma once

#include "vision/world/viewpoint.h"

/* Objects that are tracked are verified in every frame. The rest of a picture that is not changing is dealt
 * into shares, which take turns. */
struct object_schedule {
    uint32_t epoch;
    double change;
    int64_t stamp_ns;
    uint32_t patches;
    struct vec3 position; /* of the camera */
    int calm_frames;      /* since much of the picture changed */
    int quiet_frames;     /* since any spot did */
    int turn;
};

/* Returns the number of shares, and moves `turn` on. */
int schedule_objects(struct object_schedule *schedule, const struct frame *frame,
                     const struct viewpoint *viewpoint);

/* Furniture is searched for in keyframes, and carried by its tracks in between. */
struct furniture_schedule {
    uint32_t epoch;
    struct {
        double change;
        int64_t stamp_ns;
        struct pose camera_to_world;
    } keyframe;
    int64_t stamp_ns;
};

enum furniture_search {
    FURNITURE_CARRY,
    FURNITURE_FUSE,   /* search, together with earlier keyframes */
    FURNITURE_AFRESH, /* forget those, and search */
    FURNITURE_ALONE,  /* search, and leave them as they are */
};

enum furniture_search schedule_furniture(struct furniture_schedule *schedule, const struct frame *frame,
                                         const struct viewpoint *viewpoint, bool is_unsettled);
