/* A ROS 2 node on bare DDS: ROS's names, QoS and type hashes, and its entry in the graph. Messages are CDR.
 *
 * Create the publishers and subscriptions, then announce the node. After that any one thread may use each
 * publisher, and one thread calls ros2_wait and uses the subscriptions. */
#pragma once

#include "formats/bytes.h"
#include "protocol/error.h"

enum { ROS2_NAME_BYTES = 256 };

struct ros2_type {
    const char *package, *name;
    const char *hash; /* RIHS01, in hexadecimal, as of Jazzy */
};

struct ros2_qos {
    int depth;    /* how many messages are kept */
    bool latched; /* transient local: a late joiner gets the kept messages */
};

struct ros2_node;
struct ros2_publisher;
struct ros2_subscription;

/* Joins the domain that the environment names. -EINVAL for a wrong name or variable. */
int ros2_node_open(const char *name_space, const char *name, struct ros2_node **node, struct error *error);

/* Also closes its publishers and subscriptions. Accepts NULL. */
void ros2_node_close(struct ros2_node *node);

/* As in /robot/kinectd. */
const char *ros2_node_name(const struct ros2_node *node);

/* A topic is absolute, relative to the namespace, or with "~/" relative to the node. A failure gives NULL,
 * and is kept for ros2_node_announce. Publishers are reliable, which suits subscribers of either kind. */
struct ros2_publisher *ros2_advertise(struct ros2_node *node, const char *topic, const struct ros2_type *type,
                                      struct ros2_qos qos);

/* It is reliable while all of its publishers are, and likewise latched. It hears this node's own messages
 * only if `qos` is latched. */
struct ros2_subscription *ros2_subscribe(struct ros2_node *node, const char *topic,
                                         const struct ros2_type *type, struct ros2_qos qos);

int ros2_node_announce(struct ros2_node *node, struct error *error);

bool ros2_has_subscribers(const struct ros2_publisher *publisher);

/* The publisher's own buffer, emptied, for the message that ros2_publish sends. It never waits. */
struct byte_buffer *ros2_begin(struct ros2_publisher *publisher);
void ros2_publish(struct ros2_publisher *publisher);

/* Until a message comes. It also keeps the graph and the subscriptions' QoS up to date. */
void ros2_wait(struct ros2_node *node, int timeout_ms);

struct ros2_message {
    struct span cdr;
    struct ddsi_serdata *sample;
};

/* False if none waits. Release the message. */
bool ros2_take(struct ros2_subscription *subscription, struct ros2_message *message);
void ros2_release(struct ros2_message *message);

const char *ros2_topic_of(const struct ros2_subscription *subscription); /* absolute */
bool ros2_has_publishers(const struct ros2_subscription *subscription);
