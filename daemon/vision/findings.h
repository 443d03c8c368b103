/* What a detector is asked, and what it answers, for one frame. */
#pragma once

#include "base/clock.h"
#include "base/geometry.h"
#include "protocol/detection.h"

#define DEFAULT_MIN_SCORE 0.5
#define DEFAULT_INPAINT_REACH_PX 16

enum { FINDINGS_MAX_STAGES = 8 };

struct search_options {
    float near_m, far_m; /* the depth range to search */
};

/* How much of a frame is searched for new objects. It is cut into upright strips, of which `count`
 * are searched, from `first` on and round the edge. Zeros stand for all of it. */
struct search_turn {
    int strips, first, count;
    int lap; /* how often the picture has been gone over since it changed */
};

struct stage_time {
    const char *name; /* static; its key in `timing_ms` */
    double ms;
};

/* Where a taught object was found, or is expected. */
struct object_prior {
    char label[KINECTD_LABEL_BYTES];
    int view;         /* of its model */
    struct pose pose; /* of that view, in the optical frame; its origin is the middle of the visible side */
};

/* Every candidate that the search found, best first. The score threshold is applied later. */
struct findings {
    int count;
    struct kinectd_detection detections[KINECTD_MAX_DETECTIONS];
    struct object_prior priors[KINECTD_MAX_DETECTIONS]; /* taught objects: one for each detection */
    int stage_count;
    struct stage_time stages[FINDINGS_MAX_STAGES];
};

/* Notes the time since *mark_ns, which moves to now. */
static inline void findings_end_stage(struct findings *findings, const char *name, int64_t *mark_ns)
{
    findings->stages[findings->stage_count++] = (struct stage_time){name, clock_lap_ms(mark_ns)};
}
