/* What all parts of one training run share. Every random choice follows from the seed and its use, so the
 * result is the same for any number of threads, and however often the run is stopped. */
#pragma once

#include "base/workers.h"
#include "lab/train/data/sample.h"

#define TRAINING_STOPPED "training was stopped; run the same command to resume"

enum random_use { USE_WEIGHTS, USE_SAMPLES, USE_CODEBOOKS, USE_EXEMPLARS, USE_CLUSTERS, USE_VALIDATION };

enum starting_point {
    FROM_SCRATCH,
    FROM_OTHER_CLASSES, /* a trained network, which forgets its classes */
    FROM_SAME_CLASSES,
};

struct training_run {
    const struct catalogue *catalogue;
    struct background *background; /* its rooms gain boxes as the network learns */
    int seed, views;
    enum starting_point start;
    enum cpu_level level;
    struct workers *workers;
    const char *checkpoint_path;
};

/* Trains the network, from the checkpoint if that is of this run. After SIGINT or SIGTERM it saves the
 * checkpoint and fails with -EINTR. */
int train_network(const struct training_run *run, struct network *network, struct error *error);

/* Gives the labelled pixels of real rooms their boxes, with the help of a network. */
void make_pseudo_labels(const struct training_run *run, const struct network *network);

/* Learns the codebooks and the projection of the exemplars' features. */
void train_basis(const struct training_run *run, struct basis *basis);

/* Replaces the exemplars of all the model's classes. */
void train_exemplars(const struct training_run *run, struct furniture_model *model);

struct class_metrics {
    int instance_count;
    float average_precision;
    float precision, recall; /* at a score of a half */
};

/* Runs the model on held-out rooms, calibrates its scores there, and measures each class. */
void calibrate_and_validate(const struct training_run *run, struct furniture_model *model,
                            struct class_metrics *metrics);
