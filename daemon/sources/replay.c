#include "sources/replay.h"

#include <errno.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/memory.h"
#include "formats/frame_reader.h"
#include "protocol/text.h"

/* A time that is typed in decimals names the frame that it rounds to. */
#define TIME_SLACK_NS (NS_PER_MS / 2)

enum { NO_SEEK = -1 };

struct replay {
    struct source base;
    struct frame_reader *reader;
    struct frame_pool *pool;
    int64_t start_ns, end_ns, frame_count;
    bool has_end;
    _Atomic int64_t position_ns, seek_ns;
    uint32_t stretch, stored_stretch;
};

static int64_t clamp_seconds(double seconds, int64_t least_ns, int64_t most_ns)
{
    double ns = seconds * NS_PER_S;
    return ns >= (double)most_ns ? most_ns : ns > (double)least_ns ? llround(ns) : least_ns;
}

static double to_seconds(int64_t ns)
{
    return (double)ns / NS_PER_S;
}

static int next_frame(struct source *source, struct frame **frame, struct error *error)
{
    struct replay *replay = (struct replay *)source;
    struct frame_reader *reader = replay->reader;
    int64_t seek_ns = atomic_exchange(&replay->seek_ns, NO_SEEK), position_ns;
    if (seek_ns != NO_SEEK) {
        reader->functions->seek(reader, seek_ns - TIME_SLACK_NS);
        replay->stretch++;
    }
    int status = frame_reader_next(reader, replay->pool, replay->has_end ? replay->end_ns : INT64_MAX, frame,
                                   &position_ns, error);
    if (status < 0)
        return status;
    replay->stretch += (*frame)->stretch != replay->stored_stretch;
    replay->stored_stretch = (*frame)->stretch;
    (*frame)->stretch = replay->stretch;
    (*frame)->arrival_ns = clock_steady_ns();
    replay->position_ns = position_ns;
    return 0;
}

static void describe_replay(struct source *source, struct source_status *status)
{
    struct replay *replay = (struct replay *)source;
    *status = (struct source_status){.kind = SOURCE_REPLAY,
                                     .state = "streaming",
                                     .frame_count = replay->frame_count,
                                     .position_s = to_seconds(replay->position_ns),
                                     .duration_s = to_seconds(replay->reader->duration_ns)};
    snprintf(status->sensor, sizeof status->sensor, "%s", replay->reader->sensor);
    text_make_printable(status->sensor);
}

static int command_replay(struct source *source, const struct source_command *command, struct error *error)
{
    struct replay *replay = (struct replay *)source;
    if (command->verb != SOURCE_SEEK)
        return FAIL(error, ENOTSUP, "a replay has no motor and no LED");
    replay->seek_ns = clamp_seconds(command->amount, replay->start_ns, replay->end_ns);
    return 0;
}

static void close_replay(struct source *source)
{
    struct replay *replay = (struct replay *)source;
    frame_reader_close(replay->reader);
    frame_pool_destroy(replay->pool);
    free(replay);
}

static const struct source_functions REPLAY_FUNCTIONS = {next_frame, describe_replay, command_replay,
                                                         close_replay};

/* The part includes its start and excludes its end. Its frames are counted as if they were evenly spaced. */
static int choose_part(struct replay *replay, const struct source_options *options, struct error *error)
{
    int64_t duration_ns = replay->reader->duration_ns;
    if (options->start_s > to_seconds(duration_ns + TIME_SLACK_NS))
        return FAIL(error, EINVAL, "the start, %g s, is past the last frame, at %.3f s", options->start_s,
                    to_seconds(duration_ns));
    if (options->end_s > 0 && options->end_s <= options->start_s)
        return FAIL(error, EINVAL, "the end, %g s, is not after the start, %g s", options->end_s,
                    options->start_s);
    replay->start_ns = clamp_seconds(options->start_s, 0, duration_ns);
    replay->end_ns = duration_ns;
    replay->has_end = options->end_s > 0;
    if (replay->has_end)
        replay->end_ns =
            clamp_seconds(options->end_s - to_seconds(TIME_SLACK_NS), replay->start_ns, duration_ns);
    replay->frame_count = replay->reader->frame_count;
    if (replay->end_ns - replay->start_ns < duration_ns)
        replay->frame_count =
            1 + (int64_t)((double)(replay->frame_count - 1) * (double)(replay->end_ns - replay->start_ns) /
                          (double)duration_ns);
    replay->position_ns = replay->seek_ns = replay->start_ns;
    return 0;
}

int replay_open(const char *path, const struct source_options *options, struct source **source,
                struct error *error)
{
    struct replay *replay = NEW(struct replay, 1);
    replay->base.functions = &REPLAY_FUNCTIONS;
    replay->pool = frame_pool_create();
    struct reader_options choices = {options->intrinsics, options->depth_topic, options->colour_topic,
                                     options->depth_scale_mm};
    int status = frame_reader_open(path, &choices, &replay->reader, error);
    if (status == 0)
        status = choose_part(replay, options, error);
    if (status < 0) {
        close_replay(&replay->base);
        return status;
    }
    *source = &replay->base;
    return 0;
}

int replay_deliver_messages(struct source *source, replay_message_handler *handler, void *context,
                            struct error *error)
{
    struct replay *replay = (struct replay *)source;
    if (source->functions != &REPLAY_FUNCTIONS || !replay->reader->stores_messages)
        return FAIL(error, ENOTSUP, "this source stores no detections; only a recording by kinectd does");
    replay->reader->on_message = handler;
    replay->reader->message_context = context;
    return 0;
}
