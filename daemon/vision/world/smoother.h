/* Smooths one track's poses, some of which may be wrong by a large turn. */
#pragma once

#include "vision/models/symmetry.h"
#include "vision/world/pose_filter.h"

enum { SMOOTHER_READINGS = 4 };

/* Start from zero. */
struct smoother {
    struct reading {
        struct pose_filter filter;
        float votes; /* recent measurements that agreed with it; 0 for an unused one */
        float unseen_s;
    } readings[SMOOTHER_READINGS];
    int leader;
};

struct smoothed_box {
    struct vec3 size_m;
    struct symmetry symmetry;
    bool is_arbitrary; /* each taught view has a box of its own, and none is more right than another */
};

/* Takes a measurement of the box, made elapsed_s after the last, and returns the smoothed pose. */
struct pose smoother_update(struct smoother *smoother, struct pose seen, const struct smoothed_box *box,
                            float elapsed_s);

/* Of the orientations that the symmetry makes equal to `seen`, the one nearest to `expected`. */
struct mat3 smoother_nearest_twin(struct mat3 seen, struct mat3 expected, const struct symmetry *symmetry);
