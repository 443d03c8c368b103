/* Stamped poses in the order of time, and the pose at any time between them. */
#pragma once

#include "base/geometry.h"
#include "formats/bytes.h"

/* Start from zero, and release `samples.bytes` with free(). */
struct pose_history {
    struct byte_buffer samples;
    bool has_moved; /* ever, even among samples that are gone */
};

/* Whether its numbers can be those of a pose. */
bool pose_is_rigid(const struct kinectd_pose *pose);
bool pose_matrix_is_rigid(const struct pose *pose);

/* Samples with this stamp or a later one go, since their clock was set back. */
void pose_history_add(struct pose_history *history, int64_t stamp_ns, const struct kinectd_pose *pose);

/* Drops the older half once there are more samples than this. */
void pose_history_limit(struct pose_history *history, size_t most_samples);

enum pose_lookup {
    POSE_FOUND,
    POSE_NOT_YET, /* the newest sample is older than the stamp */
    POSE_UNKNOWN, /* the stamp lies before the history, or in a gap during which the pose changed much */
};

/* Interpolates. The first and the last sample hold for `reach_ns` beyond them, or always if nothing has
 * moved. A stamp of 0 stands for the newest. */
enum pose_lookup pose_history_at(const struct pose_history *history, int64_t stamp_ns, int64_t reach_ns,
                                 struct pose *pose);
