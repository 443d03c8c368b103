/* Follows a topic beside the depth images, and gives its message that was captured nearest to each. */
#pragma once

#include "formats/bags/bag.h"

struct ros_moment {
    int64_t stamp_ns, log_ns;
};

/* A message without a stamp counts as captured when it was logged. */
struct ros_moment ros_moment_of(const struct mcap_message *message);

/* How far apart two messages' clocks seem: the difference of the times that they took to be logged. */
int64_t ros_skew_ns(struct ros_moment a, struct ros_moment b);

enum ros_clock { BY_STAMP, BY_ARRIVAL };

/* Compares a topic's stamps with depth's, at the bag's start and at its end. Where they cannot be of one
 * clock it gives BY_ARRIVAL, and by how much they differ. */
enum ros_clock ros_choose_clock(struct bag *bag, const char *depth_topic, const char *topic,
                                int64_t *skew_ns);

/* Without a stream it gives nothing. */
struct ros_follower {
    struct bag_stream *stream;
    enum ros_clock clock;
    struct byte_buffer held;
    struct ros_moment moment; /* of the held message */
};

/* `topic` may be NULL. */
struct ros_follower ros_follower_open(struct bag *bag, const char *topic, enum ros_clock clock);
void ros_follower_close(struct ros_follower *follower);

/* For a depth image that was logged at this time. */
void ros_follower_seek(struct ros_follower *follower, int64_t log_ns);

/* Valid until the next call. It is empty if no message was captured within `tolerance_ns`. */
struct span ros_follower_nearest(struct ros_follower *follower, struct ros_moment depth,
                                 int64_t tolerance_ns);
