#include "pipeline/pose_feed.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"

enum { MOST_POSES = 1024 }; /* a second of the fastest usual odometry */

#define LONGEST_GAP_S 0.5           /* between two poses that are interpolated */
#define LONGEST_EXTRAPOLATION_S 0.2 /* covers odometry at 10 Hz that is one period late */

struct stamped_pose {
    int64_t stamp_ns;
    struct pose pose;
};

struct pose_feed {
    pthread_mutex_t lock;
    char world_frame_id[FRAME_ID_BYTES];
    int first, count;
    struct stamped_pose poses[MOST_POSES]; /* a ring, oldest first */
};

struct pose_feed *pose_feed_create(void)
{
    struct pose_feed *feed = NEW(struct pose_feed, 1);
    pthread_mutex_init(&feed->lock, NULL);
    return feed;
}

void pose_feed_destroy(struct pose_feed *feed)
{
    pthread_mutex_destroy(&feed->lock);
    free(feed);
}

static struct stamped_pose *pose_at(struct pose_feed *feed, int index)
{
    return &feed->poses[(feed->first + index) % MOST_POSES];
}

void pose_feed_add(struct pose_feed *feed, int64_t stamp_ns, struct pose camera_to_world,
                   const char *world_frame_id)
{
    pthread_mutex_lock(&feed->lock);
    if (strcmp(world_frame_id, feed->world_frame_id) != 0)
        feed->count = 0;
    snprintf(feed->world_frame_id, sizeof feed->world_frame_id, "%s", world_frame_id);
    while (feed->count > 0 && pose_at(feed, feed->count - 1)->stamp_ns >= stamp_ns)
        feed->count--;
    if (feed->count == MOST_POSES) {
        feed->first = (feed->first + 1) % MOST_POSES;
        feed->count--;
    }
    *pose_at(feed, feed->count++) = (struct stamped_pose){stamp_ns, camera_to_world};
    pthread_mutex_unlock(&feed->lock);
}

/* From the two poses round the stamp or, past the last pose, from the last two. */
static bool look_up(struct pose_feed *feed, int64_t stamp_ns, struct pose *pose)
{
    int after = feed->count - 1;
    while (after > 0 && pose_at(feed, after - 1)->stamp_ns >= stamp_ns)
        after--;
    const struct stamped_pose *later = pose_at(feed, after), *earlier = pose_at(feed, max_int(after - 1, 0));
    double gap_s = clock_seconds_between(earlier->stamp_ns, later->stamp_ns),
           past_s = clock_seconds_between(later->stamp_ns, stamp_ns);
    if (gap_s == 0 || gap_s > LONGEST_GAP_S) {
        *pose = later->pose;
        return fabs(past_s) <= LONGEST_EXTRAPOLATION_S;
    }
    /* Two poses that are close in time say little of the speed, so it is followed for two gaps at most. */
    *pose = pose_interpolate(earlier->pose, later->pose, (float)(1 + fmin(past_s / gap_s, 2)));
    return past_s <= LONGEST_EXTRAPOLATION_S;
}

void pose_feed_apply(struct pose_feed *feed, struct frame *frame)
{
    pthread_mutex_lock(&feed->lock);
    struct pose pose;
    if (feed->count > 0 && look_up(feed, frame->stamp_ns, &pose)) {
        frame->has_pose = true;
        frame->camera_to_world = pose;
        memcpy(frame->world_frame_id, feed->world_frame_id, sizeof frame->world_frame_id);
    }
    pthread_mutex_unlock(&feed->lock);
}
