/* A teapot whose spout is missed is read as turned, and the mean of two readings is neither. So each reading
 * has a filter of its own, a measurement feeds only the one that it agrees with, and the one with the most
 * recent votes is reported. Of the orientations that a symmetry makes alike,
 * each filter takes the nearest. */
#include "vision/world/smoother.h"

#include "vision/models/symmetry.h"

#define SAME_READING_RAD (20 * RAD_PER_DEG)
#define SAME_VIEW_RAD (12 * RAD_PER_DEG)
#define TURN_RAD_PER_S 1.0F /* that an object may add, unforeseen, between two frames */
#define VOTE_LIFE_S 0.5F
#define CLEAR_MAJORITY 1.5F
#define RECURRENCE_S 0.5F      /* an arbitrary box that is seen this often is never outvoted */
#define LEFT_BEHIND_SHARE 0.2F /* of the box's diagonal */

enum { NO_READING = -1 };

struct mat3 smoother_nearest_twin(struct mat3 seen, struct mat3 expected, const struct symmetry *symmetry)
{
    return mat3_multiply(expected,
                         symmetry_canonical(symmetry, mat3_multiply(mat3_transpose(expected), seen)));
}

/* The best-voted reading that agrees with `seen`, which becomes its nearest twin. */
static int find_reading(const struct smoother *smoother, struct mat3 *seen, const struct smoothed_box *box,
                        float elapsed_s)
{
    int best = NO_READING;
    float best_votes = 0;
    float gate_rad = (box->is_arbitrary ? SAME_VIEW_RAD : SAME_READING_RAD) + TURN_RAD_PER_S * elapsed_s;
    for (int i = 0; i < SMOOTHER_READINGS; i++) {
        const struct reading *reading = &smoother->readings[i];
        if (reading->votes <= best_votes)
            continue;
        struct mat3 expected = pose_filter_predict(&reading->filter, reading->unseen_s).rotation;
        struct mat3 twin = smoother_nearest_twin(*seen, expected, &box->symmetry);
        if (mat3_angle_between_rad(expected, twin) < gate_rad) {
            best = i;
            best_votes = reading->votes;
            *seen = twin;
        }
    }
    return best;
}

static int weakest_rival(const struct smoother *smoother)
{
    int weakest = (smoother->leader + 1) % SMOOTHER_READINGS;
    for (int i = 0; i < SMOOTHER_READINGS; i++)
        if (i != smoother->leader && smoother->readings[i].votes < smoother->readings[weakest].votes)
            weakest = i;
    return weakest;
}

struct pose smoother_update(struct smoother *smoother, struct pose seen, const struct smoothed_box *box,
                            float elapsed_s)
{
    for (int i = 0; i < SMOOTHER_READINGS; i++) {
        smoother->readings[i].votes *= expf(-elapsed_s / VOTE_LIFE_S);
        smoother->readings[i].unseen_s += elapsed_s;
    }
    int index = find_reading(smoother, &seen.rotation, box, elapsed_s);
    if (index == NO_READING) {
        index = weakest_rival(smoother);
        smoother->readings[index] = (struct reading){.filter = pose_filter_start(seen)};
    }
    struct reading *fed = &smoother->readings[index], *leader = &smoother->readings[smoother->leader];
    pose_filter_update(&fed->filter, seen, fed->unseen_s);
    fed->unseen_s = 0;
    fed->votes++;
    bool serves = box->is_arbitrary && leader->votes > 0 && leader->unseen_s < RECURRENCE_S;
    if (fed == leader || (!serves && fed->votes > CLEAR_MAJORITY * leader->votes)) {
        smoother->leader = index;
        return fed->filter.pose;
    }
    /* A reading that is outvoted may still show that the object has moved on. */
    struct pose held = pose_filter_predict(&leader->filter, leader->unseen_s);
    bool left_behind =
        vec3_length(vec3_sub(held.position, seen.position)) > LEFT_BEHIND_SHARE * vec3_length(box->size_m);
    return left_behind && fed->votes > 1 ? fed->filter.pose : held;
}
