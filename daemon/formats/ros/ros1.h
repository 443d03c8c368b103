/* Rewrites ROS 1 messages as the CDR of their ROS 2 equals, so that one set of decoders serves both. */
#pragma once

#include "formats/ros/encode.h"

/* ROS_TYPE_COUNT unless the channel carries a type that kinectd reads, as CDR or in ROS 1's encoding. */
enum ros_type ros_channel_type(const struct mcap_channel *channel);

/* Replaces the contents of `cdr`. A damaged message gives one that is cut short. */
void ros1_to_cdr(enum ros_type type, struct span message, struct byte_buffer *cdr);
