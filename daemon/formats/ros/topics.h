/* Finds the topics of a bag that make frames. */
#pragma once

#include "formats/bags/bag.h"
#include "formats/frame_reader.h"
#include "formats/ros/follower.h"
#include "formats/ros/image.h"

enum { ROS_NAME_BYTES = 256 };

/* As its first message shows it. */
struct camera_topic {
    const char *name; /* NULL if there is none; these two live as long as the bag */
    const char *info_name;
    enum ros_type type;
    enum ros_content content;
    int width, height;
    struct ros_moment first;
    bool has_float_millimetres; /* against ROS's convention */
    char frame_id[ROS_NAME_BYTES], encoding[ROS_NAME_BYTES];
};

/* Takes the best of one camera's topics. Fails, listing the candidates, if there are several cameras.
 * A bag need have no colour. */
int ros_choose_topics(struct bag *bag, const struct reader_options *options, struct camera_topic *depth,
                      struct camera_topic *colour, struct error *error);

/* The frame that a topic's first message names. False if it has no message. */
bool ros_topic_frame_id(struct bag *bag, const char *topic, char frame_id[ROS_NAME_BYTES]);
