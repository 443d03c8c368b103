/* Judges detections against a scene's labels. */
#pragma once

#include "lab/eval/sightings.h"

#define SCORES_FALSE_PER_FRAME 0.1 /* at which recall is quoted */
#define SCORES_RIGHT_POSE 0.1      /* of the object's diameter */

enum { SCORES_MAX_LABELS = 2000 };

struct box_verdict {
    double score;
    bool is_hit;
};

struct pose_error {
    double metres, diameters;
};

/* For one label, or for all. */
struct score_sheet {
    char label[KINECTD_LABEL_BYTES];
    bool in_3d;                  /* boxes match at an overlap of 0.25 in 3D, rather than of 0.5 in 2D */
    size_t box_count;            /* labelled */
    struct byte_buffer verdicts; /* of struct box_verdict, best first */
    size_t pose_count;           /* labelled */
    struct byte_buffer poses;    /* of struct pose_error, for those that were detected, least first */
};

struct scores {
    size_t frame_count, label_count;
    struct score_sheet *labels; /* by name */
    struct score_sheet all;
};

/* Scores the frames that both cover. Poses need SCENE/meshes. `wanted` says which labels count. */
int scores_compute(const char *scene, const struct sightings *truth, const struct sightings *found,
                   bool (*wanted)(const void *context, const char *label), const void *context,
                   struct scores *scores, struct error *error);
void scores_clear(struct scores *scores);

/* Each is NAN where the sheet has nothing to measure it on. */
struct score_figures {
    double average_precision; /* the area under the precision envelope; for all labels, the mean of theirs */
    double recall;            /* at SCORES_FALSE_PER_FRAME */
    double threshold_recall, threshold_false_per_frame;
    size_t right_poses;
    double median_error_m; /* of the right poses */
};

struct score_figures scores_figures(const struct scores *scores, const struct score_sheet *sheet,
                                    double threshold);

/* Sorts the values. NAN if there are none. */
double median_of(double *values, size_t count);
