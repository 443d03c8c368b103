/* How a detection's numbers are rounded. */
#pragma once

enum {
    METRE_DECIMALS = 5,
    UNIT_DECIMALS = 6, /* quaternions and normals */
    SCORE_DECIMALS = 4,
    TIME_DECIMALS = 3,
    RESIDUAL_DECIMALS = 2,
    VISIBLE_DECIMALS = 3,
    COVARIANCE_DECIMALS = 10, /* keeps a deviation of 0.1 mm to two digits */
};
