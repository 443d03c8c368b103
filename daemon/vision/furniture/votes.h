/* The second stage's boxes. Each cell votes for the box of the instance that it is part of, and a box settles
 * where the votes near it agree. */
#pragma once

#include "vision/furniture/network.h"

/* A box as numbers that can be averaged. A rectangle looks the same after half a turn and its axes after a
 * quarter, so each has an angle of its own, and an unknown front spoils neither. */
enum box_term {
    TERM_X,
    TERM_Y,
    TERM_BOTTOM,
    TERM_TOP,
    TERM_SIZE,                   /* the logarithm of the footprint's mean side */
    TERM_ASPECT,                 /* half the logarithm of depth over width, at twice the yaw */
    TERM_AXES = TERM_ASPECT + 2, /* cosine and sine of four times the yaw */
    TERM_FRONT = TERM_AXES + 2,  /* and of the yaw */
    BOX_TERMS = TERM_FRONT + 2,
};

/* The network's outputs for a cell. */
enum {
    OUTPUT_CLASSES = 16,         /* log odds: the first is that of no class, then come the model's own */
    OUTPUT_BOX = OUTPUT_CLASSES, /* x and y are measured from the cell's points */
    OUTPUT_IOU = OUTPUT_BOX + BOX_TERMS, /* how well it expects that box to overlap the true one */
    NO_CLASS = 0,
};

void box_to_terms(const struct upright_box *box, float terms[BOX_TERMS]);
struct upright_box box_from_terms(const float terms[BOX_TERMS]);

struct vote {
    struct vec3 point;
    float probabilities[OUTPUT_CLASSES]; /* they sum to 1 */
    float terms[BOX_TERMS];
    float predicted_iou;
};

/* Runs the network, for one thread at a time. */
struct vote_network {
    const struct products_kernels *kernels;
    struct kernel_map *kernel_map;
    struct activations activations;
    struct vote votes[CELLS_MOST]; /* one for each cell */
};

struct vote_network *vote_network_create(enum cpu_level level);
void vote_network_destroy(struct vote_network *vote_network);
void vote_network_run(struct vote_network *vote_network, const float *weights, struct cells *cells);

struct proposal {
    struct upright_box box;
    float support;                    /* the belief of the votes for it, in cells */
    float probability, predicted_iou; /* their means */
    float agreement; /* the support, as a share of itself and the dissent from within the box */
};

enum { MOST_SEEDS = 96, MOST_PROPOSALS = 32 };

/* Scratch memory, for one thread at a time. */
struct mean_shift;

struct mean_shift *mean_shift_create(void);
void mean_shift_destroy(struct mean_shift *mean_shift);

/* Finds the instances of one class, best supported first, and returns how many. Boxes start from the seeds,
 * and then from the strongest votes that no seed gathered. A vote counts for one proposal only. */
int mean_shift_cluster(struct mean_shift *mean_shift, const struct vote *votes, int vote_count, int class_id,
                       const struct upright_box *seeds, int seed_count,
                       struct proposal proposals[MOST_PROPOSALS]);
