/* What a bag's /tf and /tf_static say of its cameras: their fixed links, and where they are in the world. */
#pragma once

#include "base/frame.h"
#include "formats/ros/follower.h"

enum transform_reach {
    STATIC_TRANSFORMS, /* the start of /tf_static */
    ANY_TRANSFORMS,    /* all of it, and the start of /tf, where older drivers repeat their fixed links */
};

/* Finds the motion that takes points in one frame to another. */
bool ros_find_transform(struct bag *bag, enum transform_reach reach, const char *from, const char *to,
                        struct pose *pose);

struct camera_poses;

/* The world is the root of the camera's tree. NULL where the links up to it never change and the root is no
 * odometry frame: a hand-held camera's driver publishes just that. `first` is the first depth image's. */
struct camera_poses *camera_poses_open(struct bag *bag, const char *frame_id, struct ros_moment first,
                                       enum ros_clock clock);

/* These accept NULL. */
void camera_poses_close(struct camera_poses *poses);
void camera_poses_seek(struct camera_poses *poses, int64_t log_ns);

/* Gives the frame the pose at its depth image's moment, if that is known. */
void camera_poses_apply(struct camera_poses *poses, struct ros_moment depth, struct frame *frame);
