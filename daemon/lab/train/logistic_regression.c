/* Minimises  sum_i cross_entropy(target_i, logistic(w . x_i)) + sum_k ridge_k * w_k^2 / 2
 * by Newton's method (iteratively reweighted least squares). A weight that may not be negative is held at 0
 * for as long as its gradient points below 0: a projected Newton method. */
#include "lab/train/logistic_regression.h"

#include "base/algebra.h"
#include "base/memory.h"

enum { MOST_ITERATIONS = 100 };

#define LONGEST_STEP 1.0 /* of any weight; far from the minimum a whole step can overshoot */
#define CONVERGED_STEP 1e-5

/* Of the data's part of the loss. Only the Hessian's lower triangle is written. */
static void add_derivatives(const struct regression_data *data, const float *weights, double *gradient,
                            double *hessian)
{
    for (int row = 0; row < data->count; row++) {
        const float *inputs = data->inputs + (size_t)row * data->width;
        float log_odds = 0;
        for (int i = 0; i < data->width; i++)
            log_odds += weights[i] * inputs[i];
        double probability = logistic(log_odds), curvature = probability * (1 - probability);
        for (int i = 0; i < data->width; i++) {
            gradient[i] += (probability - data->targets[row]) * inputs[i];
            for (int j = 0; j <= i; j++)
                hessian[i * data->width + j] += curvature * inputs[i] * inputs[j];
        }
    }
}

/* Returns the length of the step, in its largest part. */
static double newton_step(const struct regression_data *data, const struct regression_term *terms,
                          float *weights)
{
    const int width = data->width;
    double *step = NEW(double, width), *hessian = NEW(double, width *width), longest = 0;
    add_derivatives(data, weights, step, hessian);
    for (int i = 0; i < width; i++) {
        step[i] += terms[i].ridge * weights[i];
        if (terms[i].is_non_negative && weights[i] <= 0 && step[i] > 0) {
            step[i] = 0;
            for (int j = 0; j < width; j++)
                hessian[i * width + j] = hessian[j * width + i] = 0;
        }
        hessian[i * width + i] += terms[i].ridge;
    }
    if (solve_symmetric(width, hessian, step)) {
        for (int i = 0; i < width; i++)
            longest = fmax(longest, fabs(step[i]));
        for (int i = 0; i < width; i++) {
            weights[i] -= (float)(step[i] * LONGEST_STEP / fmax(longest, LONGEST_STEP));
            weights[i] = terms[i].is_non_negative ? max_float(weights[i], 0) : weights[i];
        }
    }
    free(step);
    free(hessian);
    return longest;
}

void logistic_regression_fit(const struct regression_data *data, const struct regression_term *terms,
                             float *weights)
{
    for (int i = 0; i < data->width; i++)
        weights[i] = 0;
    for (int iteration = 0; iteration < MOST_ITERATIONS; iteration++)
        if (newton_step(data, terms, weights) < CONVERGED_STEP)
            return;
}
