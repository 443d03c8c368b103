/* The tree of frames that /tf and /tf_static describe, with a bounded history of each link. It serves bags
 * and live topics alike. One thread at a time may use it. */
#pragma once

#include "formats/pose_history.h"

struct transform_buffer;

struct transform_buffer *transform_buffer_create(void);

/* Accepts NULL. */
void transform_buffer_destroy(struct transform_buffer *buffer);

/* Takes in a tf2_msgs/TFMessage. An `arrival_ns` other than 0 replaces its stamps. */
void transform_buffer_add(struct transform_buffer *buffer, struct span message, bool is_static,
                          int64_t arrival_ns);

/* The frame at the top of this one's tree, which is itself if it has no parent. Valid until the next add. */
const char *transform_buffer_root(const struct transform_buffer *buffer, const char *frame);

/* Whether any link from this frame up to its root has ever changed. */
bool transform_buffer_has_moved(const struct transform_buffer *buffer, const char *frame);

/* The motion that takes points in one frame to another, with the times of pose_history_at. Frames that are
 * not connected give POSE_UNKNOWN. */
enum pose_lookup transform_buffer_find(const struct transform_buffer *buffer, const char *from,
                                       const char *to, int64_t stamp_ns, int64_t reach_ns, struct pose *pose);
