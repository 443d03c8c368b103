#include "formats/ros/follower.h"

#include "formats/ros/decode.h"
#include "formats/timeline.h"

/* Images of one instant reach a recorder at different times. */
#define MOST_LAG_NS NS_PER_S
#define USUAL_LAG_NS (NS_PER_S / 5)

struct ros_moment ros_moment_of(const struct mcap_message *message)
{
    int64_t stamp_ns = ros_take_origin(message->data).stamp_ns;
    return (struct ros_moment){stamp_ns ? stamp_ns : message->log_ns % (LATEST_STAMP_S * NS_PER_S),
                               message->log_ns};
}

struct ros_follower ros_follower_open(struct mcap_bag *bag, const char *topic)
{
    return (struct ros_follower){.stream = topic ? mcap_stream_open(bag, topic) : NULL};
}

void ros_follower_close(struct ros_follower *follower)
{
    mcap_stream_close(follower->stream);
    free(follower->held.bytes);
}

void ros_follower_seek(struct ros_follower *follower, int64_t log_ns)
{
    mcap_stream_seek(follower->stream, log_ns - USUAL_LAG_NS);
    follower->held.size = 0;
}

/* Below 0 if the first is nearer. Where stamps repeat, log times decide. */
static int64_t compare_nearness(struct ros_moment first, struct ros_moment second, struct ros_moment to)
{
    int64_t by_stamp = llabs(first.stamp_ns - to.stamp_ns) - llabs(second.stamp_ns - to.stamp_ns);
    return by_stamp ? by_stamp : llabs(first.log_ns - to.log_ns) - llabs(second.log_ns - to.log_ns);
}

struct span ros_follower_nearest(struct ros_follower *follower, struct ros_moment depth, int64_t tolerance_ns)
{
    const struct mcap_message *next;
    for (bool moved = false;
         follower->stream && (next = mcap_stream_peek(follower->stream, depth.log_ns + MOST_LAG_NS));
         moved = true) {
        struct ros_moment moment = ros_moment_of(next);
        int64_t order = compare_nearness(moment, follower->moment, depth);
        /* A stray stamp must not hold up the messages behind it. */
        bool is_stale =
            llabs(follower->moment.stamp_ns - depth.stamp_ns) > tolerance_ns && moment.log_ns <= depth.log_ns;
        if (follower->held.size > 0 && !is_stale && (order > 0 || (order == 0 && moved)))
            break;
        follower->held.size = 0;
        buffer_put(&follower->held, next->data.bytes, next->data.size);
        follower->moment = moment;
        mcap_stream_take(follower->stream, INT64_MAX);
    }
    return llabs(follower->moment.stamp_ns - depth.stamp_ns) <= tolerance_ns ? buffer_span(&follower->held)
                                                                             : (struct span){0};
}
