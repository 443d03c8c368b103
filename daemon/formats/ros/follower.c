#include "formats/ros/follower.h"

#include "formats/ros/decode.h"
#include "formats/timeline.h"

/* Images of one instant reach a recorder at different times. */
#define MOST_LAG_NS NS_PER_S
#define USUAL_LAG_NS (NS_PER_S / 5)
#define TOGETHER_NS NS_PER_MS

enum { CLOCK_SAMPLES = 5, MOST_MESSAGES_SEARCHED = 200 };

struct ros_moment ros_moment_of(const struct mcap_message *message)
{
    int64_t stamp_ns = ros_take_origin(message->data).stamp_ns;
    return (struct ros_moment){stamp_ns ? stamp_ns : message->log_ns % (LATEST_STAMP_S * NS_PER_S),
                               message->log_ns};
}

int64_t ros_skew_ns(struct ros_moment a, struct ros_moment b)
{
    return llabs((a.log_ns - b.log_ns) - (a.stamp_ns - b.stamp_ns)); /* each difference is under 2^62 */
}

/* Of the next few messages, the one that was logged soonest after its stamp. False if there is none. */
static bool find_promptest(struct bag_stream *stream, int64_t from_ns, struct ros_moment *promptest)
{
    bag_stream_seek(stream, from_ns);
    int count = 0;
    for (const struct mcap_message *message;
         count < CLOCK_SAMPLES && (message = bag_stream_take(stream, INT64_MAX)); count++) {
        struct ros_moment moment = ros_moment_of(message);
        if (count == 0 || moment.log_ns - moment.stamp_ns < promptest->log_ns - promptest->stamp_ns)
            *promptest = moment;
    }
    return count > 0;
}

/* What a topic has round a message of another. */
struct company {
    bool shares_stamp; /* which clocks that differ never do, to the nanosecond */
    bool arrives_together;
};

static struct company find_company(struct bag_stream *stream, struct ros_moment moment)
{
    struct company found = {0};
    bag_stream_seek(stream, moment.log_ns - MOST_LAG_NS);
    const struct mcap_message *message;
    for (int count = 0; !found.shares_stamp && count < MOST_MESSAGES_SEARCHED &&
                        (message = bag_stream_take(stream, moment.log_ns + MOST_LAG_NS));
         count++) {
        found.shares_stamp = ros_moment_of(message).stamp_ns == moment.stamp_ns;
        found.arrives_together |= llabs(message->log_ns - moment.log_ns) <= TOGETHER_NS;
    }
    return found;
}

/* A stream may be late by the usual lag and still have true stamps, unless it arrives in step with the other.
 */
static bool clocks_differ(struct bag_stream *depths, struct ros_moment depth, struct bag_stream *others,
                          struct ros_moment other)
{
    int64_t skew_ns = ros_skew_ns(depth, other);
    if (skew_ns <= PAIRING_NS)
        return false;
    struct company of_depth = find_company(others, depth), of_other = find_company(depths, other);
    return !of_depth.shares_stamp && !of_other.shares_stamp &&
           (skew_ns > USUAL_LAG_NS || (of_depth.arrives_together && of_other.arrives_together));
}

enum ros_clock ros_choose_clock(struct bag *bag, const char *depth_topic, const char *topic, int64_t *skew_ns)
{
    struct bag_stream *depths = bag_stream_open(bag, depth_topic), *others = bag_stream_open(bag, topic);
    const int64_t places_ns[] = {0, bag_end_ns(bag) - USUAL_LAG_NS};
    enum ros_clock clock = BY_STAMP;
    for (size_t i = 0; i < COUNT_OF(places_ns) && clock == BY_STAMP; i++) {
        struct ros_moment depth, other;
        if (!find_promptest(depths, places_ns[i], &depth) || !find_promptest(others, places_ns[i], &other))
            continue;
        *skew_ns = ros_skew_ns(depth, other);
        if (clocks_differ(depths, depth, others, other))
            clock = BY_ARRIVAL;
    }
    bag_stream_close(others);
    bag_stream_close(depths);
    return clock;
}

struct ros_follower ros_follower_open(struct bag *bag, const char *topic, enum ros_clock clock)
{
    return (struct ros_follower){.stream = topic ? bag_stream_open(bag, topic) : NULL, .clock = clock};
}

void ros_follower_close(struct ros_follower *follower)
{
    bag_stream_close(follower->stream);
    free(follower->held.bytes);
}

void ros_follower_seek(struct ros_follower *follower, int64_t log_ns)
{
    bag_stream_seek(follower->stream, log_ns - USUAL_LAG_NS);
    follower->held.size = 0;
}

/* Below 0 if the first is nearer. Where stamps repeat, log times decide. */
static int64_t compare_nearness(struct ros_moment first, struct ros_moment second, struct ros_moment to)
{
    int64_t by_stamp = llabs(first.stamp_ns - to.stamp_ns) - llabs(second.stamp_ns - to.stamp_ns);
    return by_stamp ? by_stamp : llabs(first.log_ns - to.log_ns) - llabs(second.log_ns - to.log_ns);
}

static struct ros_moment by_clock(const struct ros_follower *follower, struct ros_moment moment)
{
    return follower->clock == BY_ARRIVAL ? (struct ros_moment){moment.log_ns, moment.log_ns} : moment;
}

struct span ros_follower_nearest(struct ros_follower *follower, struct ros_moment depth, int64_t tolerance_ns)
{
    depth = by_clock(follower, depth);
    const struct mcap_message *next;
    for (bool moved = false;
         follower->stream && (next = bag_stream_peek(follower->stream, depth.log_ns + MOST_LAG_NS));
         moved = true) {
        struct ros_moment moment = by_clock(follower, ros_moment_of(next));
        int64_t order = compare_nearness(moment, follower->moment, depth);
        /* A stray stamp must not hold up the messages behind it. */
        bool is_stale =
            llabs(follower->moment.stamp_ns - depth.stamp_ns) > tolerance_ns && moment.log_ns <= depth.log_ns;
        if (follower->held.size > 0 && !is_stale && (order > 0 || (order == 0 && moved)))
            break;
        follower->held.size = 0;
        buffer_put(&follower->held, next->data.bytes, next->data.size);
        follower->moment = moment;
        bag_stream_take(follower->stream, INT64_MAX);
    }
    return llabs(follower->moment.stamp_ns - depth.stamp_ns) <= tolerance_ns ? buffer_span(&follower->held)
                                                                             : (struct span){0};
}
