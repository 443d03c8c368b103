/* What all parts of one training run share. Every random choice follows from the seed and its use, so the
 * result is the same for any number of threads, and however often the run is stopped. */
#pragma once

#include "base/workers.h"
#include "lab/train/view.h"

#define COURSE_STOPPED "training was stopped; run the same command to resume"

enum random_use { USE_WEIGHTS, USE_LESSONS, USE_CODEBOOKS, USE_EXEMPLARS, USE_CLUSTERS, USE_EXAM };

struct course {
    const struct catalogue *catalogue;
    struct background *background; /* its rooms gain boxes as the network learns */
    int seed, views;
    bool is_refining; /* the network starts out trained on other classes */
    enum cpu_level level;
    struct workers *workers;
    const char *checkpoint_path;
};

/* Trains the network, from the checkpoint if that is of this course. After SIGINT or SIGTERM it saves the
 * checkpoint and fails with -EINTR. */
int course_train_network(const struct course *course, float *weights, struct error *error);

/* Gives the labelled pixels of real rooms their boxes, with the help of a network. */
void course_fit_boxes(const struct course *course, const float *weights);

/* Learns the codebooks and the projection for the features that have their bits set. */
void course_learn_basis(const struct course *course, unsigned features, struct basis *basis);

/* Replaces the exemplars of all the model's classes. */
void course_train_exemplars(const struct course *course, struct furniture_model *model);

struct class_marks {
    int thing_count;
    float average_precision;
    float precision, recall; /* at a score of a half */
};

/* Runs the model on held-out rooms, calibrates its scores there, and marks each class. */
void course_examine(const struct course *course, struct furniture_model *model, struct class_marks *marks);
