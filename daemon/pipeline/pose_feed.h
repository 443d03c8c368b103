/* Camera poses that a client sends, kept until the frames that they belong to arrive. Safe from any thread.
 */
#pragma once

#include "base/frame.h"

struct pose_feed;

struct pose_feed *pose_feed_create(void);
void pose_feed_destroy(struct pose_feed *feed);

/* The stamp is on the frames' clock. A stamp that goes back discards the poses after it, and a new name for
 * the world, which may be empty, discards all. */
void pose_feed_add(struct pose_feed *feed, int64_t stamp_ns, struct pose camera_to_world,
                   const char *world_frame_id);

/* Gives a frame that is not yet shared its pose, in place of the source's, if there is one near its stamp. */
void pose_feed_apply(struct pose_feed *feed, struct frame *frame);
