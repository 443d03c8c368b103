#include "library/rounding.h"

#include <math.h>

#include "base/memory.h"
#include "protocol/decimals.h"

#define ROUND_EACH(array, decimals) round_each(array, COUNT_OF(array), decimals)

static void round_each(double *values, size_t count, int decimals)
{
    double steps = exp10(decimals);
    for (size_t i = 0; i < count; i++)
        values[i] = isfinite(values[i]) ? round(values[i] * steps) / steps : 0;
}

static void round_pose(struct kinectd_pose *pose)
{
    ROUND_EACH(pose->position, METRE_DECIMALS);
    ROUND_EACH(pose->orientation, UNIT_DECIMALS);
}

struct kinectd_detection detection_rounded(struct kinectd_detection found)
{
    round_each(&found.score, 1, SCORE_DECIMALS);
    ROUND_EACH(found.box3d.center, METRE_DECIMALS);
    ROUND_EACH(found.box3d.size, METRE_DECIMALS);
    ROUND_EACH(found.box3d.orientation, UNIT_DECIMALS);
    round_pose(&found.pose);
    round_each(&found.residual_mm, 1, RESIDUAL_DECIMALS);
    round_each(&found.visible, 1, VISIBLE_DECIMALS);
    round_each(&found.age_s, 1, TIME_DECIMALS);
    round_pose(&found.smoothed);
    ROUND_EACH(found.covariance, COVARIANCE_DECIMALS);
    ROUND_EACH(found.support.normal, UNIT_DECIMALS);
    round_each(&found.support.offset_m, 1, METRE_DECIMALS);
    return found;
}
