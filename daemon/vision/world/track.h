/* One thing that is followed from frame to frame, in the world's frame. */
#pragma once

#include "vision/findings.h"
#include "vision/world/cloud.h"
#include "vision/world/evidence.h"
#include "vision/world/fused_box.h"
#include "vision/world/smoother.h"

/* The frame in hand, as every track sees it. */
struct moment {
    enum kinectd_detector detector;
    const struct frame *frame;
    int64_t stamp_ns;
    struct pose to_world, to_camera;
    bool is_located;    /* otherwise the poses are the last good ones */
    float elapsed_s;    /* since the last frame; 0 if this is that frame again */
    bool is_continuous; /* otherwise the search alone says what is seen */
    bool is_searched;
    const struct solid *furniture; /* the boxes that the search was sure of, in the optical frame */
    int furniture_count;
};

struct track {
    uint64_t id;                        /* 0 until it is first reported */
    int64_t born_ns, first_ns, last_ns; /* when it was first found, first reported, and last seen */
    int64_t passed_ns;                  /* when the search alone last scored it high enough to report */
    int detections;                     /* how often the search has found it */
    int disagreements;                  /* detections in a row that were not where its cloud was */
    struct evidence evidence;
    float score;        /* of the evidence */
    float listed_score; /* as last seen */

    struct pose pose;               /* of its box, as last seen */
    struct vec3 velocity, spin;     /* metres and radians a second */
    struct vec3 travel_m;           /* its recent displacement, which fades */
    struct vec3 eye;                /* where it was last seen from */
    struct kinectd_detection shape; /* its last detection, in the frame of its box */
    struct object_prior prior;      /* the same */
    struct cloud cloud;
    bool has_returned; /* into sight since the search last placed it, so its cloud may have slipped */
    struct smoother smoother;
    struct pose smoothed; /* its last result, in the frame of the box */
    int64_t smoothed_ns;
    float empty_s; /* for which its place has been seen to be empty, since it was last seen */

    /* Written only while the camera is located. */
    bool has_entry;
    struct fused_box fused;
    struct kinectd_detection entry;
    struct pose located_pose;

    /* For the frame in hand, in the optical frame. */
    struct pose expected;
    struct cloud_match match;
};

/* Whether the evidence is enough to report it when the search misses it. */
bool track_is_confirmed(const struct track *track, enum kinectd_detector detector);

/* Whether it is known not to be where it was last seen: the place is empty, or it was on its way. */
bool track_is_missing(const struct track *track, const struct moment *moment);

float track_unseen_s(const struct track *track, const struct moment *moment);
bool track_is_moving(const struct track *track);

/* Whether its cloud gives its place in this frame better than a search would. */
bool track_is_pinned(const struct track *track);

/* Whether it was just listed, and is new, moving, in doubt or not where it was. */
bool track_needs_search(const struct track *track, const struct moment *moment);

/* Predicts it, and looks for its cloud. */
void track_look(struct track *track, const struct moment *moment);

/* Then one of these, with the detection that belongs to it or without. `seen` is left as it is to be
 * published, but for its id and age. Both return whether the thing is to be listed. */
bool track_hit(struct track *track, const struct moment *moment, const struct object_prior *prior,
               struct kinectd_detection *seen);
bool track_miss(struct track *track, const struct moment *moment, struct kinectd_detection *seen);
