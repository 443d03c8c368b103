#include "formats/pose_history.h"

#include "base/clock.h"

/* Motion capture loses its markers for seconds at a time, and a straight line is then no guide. A slow link
 * that hardly changes, such as a map's correction to odometry, may have any gap. */
#define LONGEST_GAP_NS (NS_PER_S / 2)
static const float SLIGHT_SHIFT_M = 0.05F, SLIGHT_TURN_RAD = 0.05F;

static const double MOST_OFFSET_M = 1e7, ROTATION_TOLERANCE = 0.1;

struct sample {
    int64_t stamp_ns;
    struct kinectd_pose pose;
};

bool pose_is_rigid(const struct kinectd_pose *pose)
{
    const double *q = pose->orientation, *p = pose->position;
    return fabs(hypot(hypot(q[0], q[1]), hypot(q[2], q[3])) - 1) < ROTATION_TOLERANCE &&
           hypot(hypot(p[0], p[1]), p[2]) < MOST_OFFSET_M;
}

bool pose_matrix_is_rigid(const struct pose *pose)
{
    const struct vec3 *row = pose->rotation.row;
    float flaw = fabsf(vec3_length(row[0]) - 1) + fabsf(vec3_length(row[1]) - 1) +
                 fabsf(vec3_dot(row[0], row[1])) + vec3_length(vec3_sub(vec3_cross(row[0], row[1]), row[2]));
    return flaw < ROTATION_TOLERANCE && vec3_length(pose->position) < MOST_OFFSET_M;
}

static bool is_same_pose(const struct kinectd_pose *a, const struct kinectd_pose *b)
{
    bool same = a->orientation[3] == b->orientation[3];
    for (int i = 0; i < 3; i++)
        same &= a->position[i] == b->position[i] && a->orientation[i] == b->orientation[i];
    return same;
}

void pose_history_add(struct pose_history *history, int64_t stamp_ns, const struct kinectd_pose *pose)
{
    const struct sample *samples = BUFFER_ITEMS(&history->samples, struct sample);
    size_t count = BUFFER_COUNT(&history->samples, struct sample);
    history->has_moved |= count > 0 && !is_same_pose(pose, &samples[count - 1].pose);
    while (count > 0 && samples[count - 1].stamp_ns >= stamp_ns)
        count--;
    history->samples.size = count * sizeof *samples;
    *BUFFER_APPEND(&history->samples, struct sample) = (struct sample){stamp_ns, *pose};
}

void pose_history_limit(struct pose_history *history, size_t most_samples)
{
    size_t count = BUFFER_COUNT(&history->samples, struct sample),
           dropped = count / 2 * sizeof(struct sample);
    if (count <= most_samples)
        return;
    history->samples.size -= dropped;
    memmove(history->samples.bytes, history->samples.bytes + dropped, history->samples.size);
}

/* Spherical linear interpolation (Shoemake, 1985), by the shorter way round. */
static struct pose interpolate(const struct kinectd_pose *from, const struct kinectd_pose *to, double share)
{
    double dot = 0;
    for (int i = 0; i < 4; i++)
        dot += from->orientation[i] * to->orientation[i];
    double angle = acos(fmin(fabs(dot), 1));
    double from_weight = angle > 0 ? sin((1 - share) * angle) / sin(angle) : 1 - share;
    double to_weight = copysign(angle > 0 ? sin(share * angle) / sin(angle) : share, dot);
    struct kinectd_pose between;
    for (int i = 0; i < 4; i++)
        between.orientation[i] = from_weight * from->orientation[i] + to_weight * to->orientation[i];
    for (int i = 0; i < 3; i++)
        between.position[i] = from->position[i] + share * (to->position[i] - from->position[i]);
    return pose_from_message(&between);
}

/* The place of the first sample after the stamp, or the count. */
static size_t find_later(const struct sample *samples, size_t count, int64_t stamp_ns)
{
    size_t later = 0;
    while (later < count) {
        size_t middle = later + (count - later) / 2;
        if (samples[middle].stamp_ns <= stamp_ns)
            later = middle + 1;
        else
            count = middle;
    }
    return later;
}

enum pose_lookup pose_history_at(const struct pose_history *history, int64_t stamp_ns, int64_t reach_ns,
                                 struct pose *pose)
{
    const struct sample *samples = BUFFER_ITEMS(&history->samples, struct sample);
    size_t count = BUFFER_COUNT(&history->samples, struct sample);
    if (count == 0)
        return POSE_NOT_YET;
    size_t later = stamp_ns == 0 ? count : find_later(samples, count, stamp_ns);
    const struct sample *before = &samples[later - (later > 0)], *after = &samples[later - (later == count)];
    *pose = pose_from_message(&before->pose);
    if (stamp_ns == 0 || stamp_ns == before->stamp_ns || !history->has_moved)
        return POSE_FOUND;
    if (before == after)
        return llabs(stamp_ns - before->stamp_ns) <= reach_ns ? POSE_FOUND
               : later > 0                                    ? POSE_NOT_YET
                                                              : POSE_UNKNOWN;
    int64_t gap_ns = after->stamp_ns - before->stamp_ns;
    if (gap_ns > LONGEST_GAP_NS &&
        !poses_are_near(*pose, pose_from_message(&after->pose), SLIGHT_SHIFT_M, SLIGHT_TURN_RAD))
        return POSE_UNKNOWN;
    *pose = interpolate(&before->pose, &after->pose, (double)(stamp_ns - before->stamp_ns) / (double)gap_ns);
    return POSE_FOUND;
}
