/* Follows a topic beside the depth images, and gives its message that was captured nearest to each. */
#pragma once

#include "formats/mcap/bag.h"

struct ros_moment {
    int64_t stamp_ns, log_ns;
};

/* A message without a stamp counts as captured when it was logged. */
struct ros_moment ros_moment_of(const struct mcap_message *message);

/* Without a stream it gives nothing. */
struct ros_follower {
    struct mcap_stream *stream;
    struct byte_buffer held;
    struct ros_moment moment; /* of the held message */
};

/* `topic` may be NULL. */
struct ros_follower ros_follower_open(struct mcap_bag *bag, const char *topic);
void ros_follower_close(struct ros_follower *follower);

/* For a depth image that was logged at this time. */
void ros_follower_seek(struct ros_follower *follower, int64_t log_ns);

/* Valid until the next call. It is empty if no message was captured within `tolerance_ns`. */
struct span ros_follower_nearest(struct ros_follower *follower, struct ros_moment depth,
                                 int64_t tolerance_ns);
