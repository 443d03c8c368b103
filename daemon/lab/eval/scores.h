/* Matches detections with a scene's labels. */
#pragma once

#include "lab/eval/ranking.h"
#include "lab/eval/sightings.h"

#define SCORES_FALSE_PER_FRAME 0.1 /* at which recall is quoted */
#define SCORES_RIGHT_POSE 0.1      /* of the object's diameter */

enum { SCORES_MAX_LABELS = 2000 };

struct pose_error {
    double metres, diameters;
};

/* A right detection of a thing whose label has an `instance`. */
struct identity {
    double score;
    int64_t instance, track;
};

/* For one label, or for all. */
struct label_scores {
    char label[KINECTD_LABEL_BYTES];
    bool in_3d;                    /* boxes match at an overlap of 0.25 in 3D, rather than of 0.5 in 2D */
    size_t true_count, pose_count; /* labelled, and those of them with a pose */
    struct byte_buffer outcomes;   /* of struct outcome, best first */
    struct byte_buffer poses;      /* of struct pose_error, for those that were detected, least first */
    struct byte_buffer identities; /* of struct identity, by instance and then by track */
};

struct scores {
    size_t frame_count, label_count;
    struct label_scores *labels; /* by name, with those that were only detected */
    struct label_scores all;     /* of the labels that the scene shows */
};

/* Scores the frames that both cover. Poses need SCENE/meshes. `wanted` says which labels count. */
int scores_compute(const char *scene, const struct sightings *truth, const struct sightings *found,
                   bool (*wanted)(const void *context, const char *label), const void *context,
                   struct scores *scores, struct error *error);
void scores_clear(struct scores *scores);

/* A share is NAN where there is nothing to measure it on. */
struct score_figures {
    struct operating_point published; /* at the threshold. For all labels, any that was detected counts */
    size_t most_ids;                  /* the most tracks that one instance was published under */

    /* At any score. */
    double average_precision; /* for all labels, the mean of theirs */
    double recall;            /* at SCORES_FALSE_PER_FRAME */
    size_t right_poses;
    double median_error_m; /* of the right poses */
};

struct score_figures scores_figures(const struct scores *scores, const struct label_scores *label,
                                    double threshold);

/* Over every detection, of any label and score. */
double scores_calibration_gap(const struct scores *scores);

/* Sorts the values. NAN if there are none. */
double median_of(double *values, size_t count);
