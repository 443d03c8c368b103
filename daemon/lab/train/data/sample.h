/* One view to learn from: a room, real or synthetic, as the detector would see it, with the truth of each
 * cell. */
#pragma once

#include "lab/train/data/background.h"
#include "lab/train/data/furnish.h"

enum { NO_INSTANCE = -1 };

struct cell_truth {
    float shares[OUTPUT_CLASSES]; /* of its points */
    int class_id;                 /* of most of them */
    int instance;                 /* the index of the one that it is part of */
};

/* For one thread at a time. */
struct sample {
    struct room room;
    struct thin_depth depth;
    struct cells *cells;
    struct cell_truth truths[CELLS_MOST];
    int instance_cells[ROOM_MOST_INSTANCES]; /* how many each has */
    bool is_synthetic;
    struct furnisher *furnisher;
};

struct sample *sample_create(const struct catalogue *catalogue);
void sample_destroy(struct sample *sample);

/* The room as it is. */
void sample_from_room(struct sample *sample, const struct room *room);

/* A training room or a synthetic one, perhaps with more furniture, and with holes, stretched and mirrored. */
void sample_for_training(struct sample *sample, const struct background *background, struct random *random);

/* A held-out room, perhaps mirrored. It gets furniture unless the background has its own labelled. */
void sample_for_validation(struct sample *sample, const struct background *background, int number,
                           struct random *random);
