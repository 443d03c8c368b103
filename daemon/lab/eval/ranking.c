/* Average precision is the area under the whole precision envelope, as PASCAL VOC has had it since 2010:
 *
 *     AP = (1 / positives) * sum over right detections i of (max over j >= i of precision at rank j)
 *
 * The calibration gap is the maximum calibration error: the greatest |mean score - share right| of a bin. */
#include "lab/eval/ranking.h"

#include <math.h>
#include <stdlib.h>

/* The share in a bin of 30 has a standard error of up to 0.09, so smaller bins would only add noise. */
enum { CALIBRATION_BINS = 5, LEAST_IN_BIN = 30 };

static int compare_outcomes(const void *first, const void *second)
{
    const struct outcome *a = first, *b = second;
    return a->score != b->score ? (a->score < b->score) - (a->score > b->score) : a->is_right - b->is_right;
}

void ranking_sort(struct outcome *outcomes, size_t count)
{
    if (count > 0)
        qsort(outcomes, count, sizeof *outcomes, compare_outcomes);
}

double ranking_average_precision(const struct outcome *ranked, size_t count, size_t positives)
{
    double right = (double)ranking_at_threshold(ranked, count, -INFINITY).right, envelope = 0, sum = 0;
    for (size_t i = count; i-- > 0; right -= ranked[i].is_right) {
        envelope = fmax(envelope, right / (double)(i + 1));
        sum += ranked[i].is_right ? envelope : 0;
    }
    return sum / (double)positives;
}

struct operating_point ranking_at_threshold(const struct outcome *ranked, size_t count, double threshold)
{
    struct operating_point point = {0};
    for (size_t i = 0; i < count && ranked[i].score >= threshold; i++)
        ++*(ranked[i].is_right ? &point.right : &point.wrong);
    return point;
}

struct operating_point ranking_at_wrong(const struct outcome *ranked, size_t count, double most_wrong)
{
    struct operating_point point = {0};
    for (size_t i = 0; i < count && (ranked[i].is_right || (double)(point.wrong + 1) <= most_wrong); i++)
        ++*(ranked[i].is_right ? &point.right : &point.wrong);
    return point;
}

double ranking_calibration_gap(const struct outcome *outcomes, size_t count)
{
    double members[CALIBRATION_BINS] = {0}, excess[CALIBRATION_BINS] = {0}, gap = 0;
    for (size_t i = 0; i < count; i++) {
        int bin = (int)fmin(fmax(CALIBRATION_BINS * outcomes[i].score, 0), CALIBRATION_BINS - 1);
        members[bin]++;
        excess[bin] += outcomes[i].score - outcomes[i].is_right;
    }
    for (int bin = 0; bin < CALIBRATION_BINS; bin++)
        if (members[bin] >= LEAST_IN_BIN)
            gap = fmax(gap, fabs(excess[bin]) / members[bin]);
    return gap;
}
