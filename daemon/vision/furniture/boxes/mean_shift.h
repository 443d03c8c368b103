/* Clusters the cells' votes into proposals. */
#pragma once

#include "vision/furniture/network/votes.h"

struct proposal {
    struct upright_box box;
    float support;                    /* the summed probability of its votes, in cells */
    float probability, predicted_iou; /* their means */
    float agreement; /* the support, as a share of all that the class's cells in the box have */
};

enum { MOST_PROPOSALS = 32 };

/* Scratch memory, for one thread at a time. */
struct mean_shift;

struct mean_shift *mean_shift_create(void);
void mean_shift_destroy(struct mean_shift *mean_shift);

/* Finds the instances of one class, best supported first, and returns how many. */
int mean_shift_cluster(struct mean_shift *mean_shift, const struct vote *votes, int vote_count, int class_id,
                       struct proposal proposals[MOST_PROPOSALS]);
