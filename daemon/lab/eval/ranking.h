/* Figures from a list of scored detections, each known to be right or wrong. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct outcome {
    double score;
    bool is_right;
};

/* Best first. At equal scores the wrong ones come first, so that a tie earns nothing. */
void ranking_sort(struct outcome *outcomes, size_t count);

/* `positives` is the number of things that there were to find. */
double ranking_average_precision(const struct outcome *ranked, size_t count, size_t positives);

struct operating_point {
    size_t right, wrong;
};

struct operating_point ranking_at_threshold(const struct outcome *ranked, size_t count, double threshold);

/* At the lowest threshold that lets in no more wrong ones than this. */
struct operating_point ranking_at_wrong(const struct outcome *ranked, size_t count, double most_wrong);

/* How far a score is from the chance of being right, in the worst fifth of 0 to 1. */
double ranking_calibration_gap(const struct outcome *outcomes, size_t count);
