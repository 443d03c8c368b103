/* How much of a video frame must be searched, given what earlier frames have explained. Start each from zero.
 */
#pragma once

#include "vision/findings.h"
#include "vision/world/viewpoint.h"

/* The picture is searched for new objects in shares, which take turns while it is not changing. Any search
 * begins by preparing the whole frame, so while nothing at all is happening every second frame is left to the
 * tracks' clouds, and the next takes two shares. */
struct object_schedule {
    uint32_t epoch;
    double change;
    int64_t stamp_ns;
    uint32_t patches;
    struct vec3 position; /* of the camera */
    int calm_frames;      /* since much of the picture changed */
    int quiet_frames;     /* since any spot did */
    int moving_frames;    /* in a row, of the camera */
    int next_strip;
    int searched_strips; /* since any spot changed */
    bool is_resting;
};

struct object_needs {
    bool may_rest;   /* the tracks' clouds can account for this frame */
    bool has_meshes; /* one search misses more of them, so a changed picture is searched whole twice */
};

/* False if the frame needs no search. */
bool schedule_objects(struct object_schedule *schedule, const struct frame *frame,
                      const struct viewpoint *viewpoint, struct object_needs needs, struct search_turn *turn);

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
