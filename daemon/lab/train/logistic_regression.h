/* Ridge logistic regression. */
#pragma once

#include <stdbool.h>

struct regression_data {
    int count, width;
    const float *inputs;  /* `count` rows of `width`; a column of ones gives a bias */
    const float *targets; /* from 0 to 1 */
};

struct regression_term {
    double ridge; /* positive */
    bool is_non_negative;
};

/* Writes one weight for each of the data's columns, which `terms` describes. */
void logistic_regression_fit(const struct regression_data *data, const struct regression_term *terms,
                             float *weights);
