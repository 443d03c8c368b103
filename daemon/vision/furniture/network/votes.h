/* Each cell's vote for a class, and for the box of the object that it is part of. */
#pragma once

#include "vision/furniture/network/inference.h"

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

/* From a row of NETWORK_OUTPUTS, for a cell whose points have this mean. */
void vote_decode(const float *outputs, struct vec3 mean, struct vote *vote);

/* For one thread at a time. */
struct voting {
    struct kernel_map *kernel_map;
    struct inference *inference;
    struct cell_place mirrored_places[CELLS_MOST];
    float mirrored[CELLS_MOST][DESCRIPTOR_SIZE];
    float outputs[CELLS_MOST][NETWORK_OUTPUTS];
    struct vote votes[CELLS_MOST]; /* one for each cell */
};

struct voting *voting_create(enum cpu_level level);
void voting_destroy(struct voting *voting);

/* The two networks may be the same. */
void voting_run(struct voting *voting, const struct network *first, const struct network *second,
                const struct cells *cells);
