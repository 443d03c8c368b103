/* A thread that subscribes to the daemon only while some page asks for scenes. */
#pragma once

#include "clients/kinectctl/viewer/scenes.h"
#include "clients/library/kinectd.h"

struct feed;

/* The address must outlive the feed. */
int feed_start(const struct kinectd_address *address, bool compact, struct feed **started,
               struct error *error);

/* From any thread. Waits for up to a second; false if nothing new came. */
bool feed_next(struct feed *feed, const struct scene_wish *wish, struct scene *scene);

/* From any thread. As scenes_recall. */
bool feed_recall(struct feed *feed, uint64_t tag, zmq_msg_t *frame);

/* Accepts NULL. */
void feed_stop(struct feed *feed);
