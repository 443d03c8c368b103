#include "pipeline/player.h"

#include <errno.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"

/* Stands in where stamps say nothing: across a loop, and where they repeat or run backwards. */
#define USUAL_INTERVAL_NS (NS_PER_S / 30)
/* A longer gap in a recording is cut to this. */
#define LONGEST_INTERVAL_NS (2 * NS_PER_S)
/* A replay that falls further behind goes on from where it is, and does not race to catch up. */
#define MOST_LATENESS_NS (100 * NS_PER_MS)
/* Lets subscribers that started together all connect before a held replay begins. */
#define RELEASE_GRACE_NS (250 * NS_PER_MS)
#define PULSE_NS (SOURCE_WAIT_MS * NS_PER_MS)

/* What has been read and awaits its time: a frame, or the end. */
struct pending {
    struct frame *frame;
    double position_s;
    int64_t read_ns;     /* when the reading ended */
    int64_t interval_ns; /* after the frame before, at the recorded pace */
};

struct player {
    struct source *source;
    struct player_outputs outputs;
    pthread_t thread;
    bool started;
    double end_s;
    _Atomic uint64_t pulse;

    /* The thread's own, of the frame read last. */
    int64_t stamp_ns, rest_ns;
    uint32_t stretch;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    bool stopping, paused, ended, loop, seeking;
    double rate, seek_s;
    int steps;           /* frames still to give while paused */
    int64_t release_ns;  /* NO_DEADLINE while held */
    int64_t last_due_ns; /* of the frame given last */
    double position_s;
    struct camera camera;
    struct meter meter;
};

enum action { GIVE, GIVE_PATIENTLY, SEEK, LOOP, END, STOP };

static struct source_status describe_source(struct player *player)
{
    struct source_status status = {0};
    player->source->functions->describe(player->source, &status);
    return status;
}

static int read_ahead(struct player *player, struct pending *next, struct error *error)
{
    *next = (struct pending){0};
    player->outputs.on_reading(player->outputs.context);
    int status = player->source->functions->next(player->source, &next->frame, error);
    player->pulse++;
    if (status < 0) {
        next->frame = NULL;
        return status == -ENODATA ? 0 : status;
    }
    double interval_ns = (double)next->frame->stamp_ns - (double)player->stamp_ns;
    bool follows = next->frame->stretch == player->stretch && interval_ns > 0;
    next->interval_ns = follows ? (int64_t)fmin(interval_ns, LONGEST_INTERVAL_NS) : USUAL_INTERVAL_NS;
    next->read_ns = clock_steady_ns();
    next->position_s = describe_source(player).position_s;
    player->stamp_ns = next->frame->stamp_ns;
    player->stretch = next->frame->stretch;
    return 0;
}

static int64_t due_ns(const struct player *player, const struct pending *next)
{
    const double slowest_rate = 1e-6;
    /* A step past the last frame does not end the daemon. */
    if (player->paused && (player->steps == 0 || (!next->frame && !player->loop)))
        return NO_DEADLINE;
    if (player->paused || player->rate == 0 || player->source->paces_itself || player->last_due_ns == 0)
        return player->release_ns;
    return player->last_due_ns + (int64_t)((double)next->interval_ns / fmax(player->rate, slowest_rate));
}

static void note_frame(struct player *player, const struct pending *next, int64_t now_ns)
{
    int64_t frame_due_ns = due_ns(player, next);
    player->last_due_ns = now_ns - frame_due_ns < MOST_LATENESS_NS ? frame_due_ns : now_ns;
    player->steps -= player->paused;
    player->ended = false;
    player->position_s = next->position_s;
    player->camera = next->frame->camera;
    meter_note(&player->meter, now_ns, 0);
}

static enum action await_action(struct player *player, const struct pending *next, double *seek_s)
{
    pthread_mutex_lock(&player->lock);
    int64_t now_ns = clock_steady_ns();
    for (; !player->stopping && !player->seeking && now_ns < due_ns(player, next);
         now_ns = clock_steady_ns()) {
        int64_t left_ns = due_ns(player, next) - now_ns;
        thread_wait_until(&player->changed, &player->lock,
                          now_ns + (left_ns < PULSE_NS ? left_ns : PULSE_NS));
        player->pulse++;
    }
    enum action action = player->paused || player->rate == 0 ? GIVE_PATIENTLY : GIVE;
    if (player->stopping)
        action = STOP;
    else if (player->seeking)
        action = SEEK;
    else if (!next->frame)
        action = player->loop ? LOOP : END;
    else
        note_frame(player, next, now_ns);
    if (action == END)
        player->ended = player->paused = true;
    *seek_s = action == SEEK ? player->seek_s : 0;
    player->seeking = false;
    pthread_mutex_unlock(&player->lock);
    return action;
}

static bool is_stopping(struct player *player)
{
    pthread_mutex_lock(&player->lock);
    bool stopping = player->stopping;
    pthread_mutex_unlock(&player->lock);
    return stopping;
}

/* A frame that was read ahead arrives when it is given. Half of the spare time then passes before the next
 * read, so that decoding does not compete with the detectors for the frame in hand. */
static void give(struct player *player, const struct pending *next, bool patient)
{
    bool paced = !player->source->paces_itself;
    int64_t now_ns = clock_steady_ns(), spare_ns = player->rest_ns + now_ns - next->read_ns;
    if (paced)
        next->frame->arrival_ns = now_ns;
    player->outputs.on_frame(player->outputs.context, next->frame, patient);
    player->rest_ns =
        paced && !patient ? (spare_ns < USUAL_INTERVAL_NS ? spare_ns : USUAL_INTERVAL_NS) / 2 : 0;
    struct timespec rest = clock_timespec(player->rest_ns);
    if (player->rest_ns > 0)
        nanosleep(&rest, NULL);
}

/* A seek may land after the last frame. It then goes back until it finds that frame, by steps that grow in
 * case the recording has a long gap. Returns a negative time once there is nowhere left to look. */
static double step_back(double target_s, double tried_s)
{
    const double least_step_s = 1.0 / 120, growth = 0.125;
    return tried_s == 0 ? -1 : fmax(tried_s - fmax(least_step_s, growth * (target_s - tried_s)), 0);
}

static int seek(struct player *player, double seconds, struct error *error)
{
    struct source_command command = {.verb = SOURCE_SEEK, .amount = seconds};
    return player->source->functions->command(player->source, &command, error);
}

/* 0 when told to stop. */
static int play(struct player *player, struct error *error)
{
    bool has_sought = true; /* and has read no frame since */
    double target_s = 0, tried_s = 0;
    int status = 0;
    while (status >= 0 && !is_stopping(player)) {
        struct pending next;
        if ((status = read_ahead(player, &next, error)) < 0) {
            status = status == -EAGAIN ? 0 : status;
            continue;
        }
        if (!next.frame && has_sought) {
            tried_s = step_back(target_s, tried_s);
            status = tried_s < 0 ? FAIL(error, ENODATA, "the source has no frame to play")
                                 : seek(player, tried_s, error);
            continue;
        }
        enum action action;
        while ((action = await_action(player, &next, &target_s)) == END)
            player->outputs.on_end(player->outputs.context, NULL);
        has_sought = action == SEEK || action == LOOP;
        tried_s = target_s;
        if (has_sought)
            status = seek(player, target_s, error);
        else if (next.frame && action != STOP)
            give(player, &next, action == GIVE_PATIENTLY);
        frame_release(&next.frame);
    }
    return status;
}

static void *run(void *context)
{
    struct player *player = context;
    struct error error;
    if (play(player, &error) < 0 && !is_stopping(player))
        player->outputs.on_end(player->outputs.context, &error);
    return NULL;
}

struct player *player_create(struct source *source, const struct player_outputs *outputs, bool held,
                             double end_s)
{
    struct player *player = NEW(struct player, 1);
    player->source = source;
    player->end_s = end_s;
    player->outputs = *outputs;
    player->release_ns = held && !source->paces_itself ? NO_DEADLINE : 0;
    player->position_s = describe_source(player).position_s;
    pthread_mutex_init(&player->lock, NULL);
    pthread_cond_init(&player->changed, NULL);
    return player;
}

void player_start(struct player *player)
{
    player->thread = thread_start("source", run, player);
    player->started = true;
}

static void unlock_and_wake(struct player *player)
{
    pthread_cond_signal(&player->changed);
    pthread_mutex_unlock(&player->lock);
}

void player_stop(struct player *player)
{
    pthread_mutex_lock(&player->lock);
    player->stopping = true;
    unlock_and_wake(player);
    if (player->started)
        pthread_join(player->thread, NULL);
}

void player_destroy(struct player *player)
{
    pthread_cond_destroy(&player->changed);
    pthread_mutex_destroy(&player->lock);
    free(player);
}

void player_set_pace(struct player *player, double rate, bool loop)
{
    pthread_mutex_lock(&player->lock);
    player->rate = rate;
    player->loop = loop;
    unlock_and_wake(player);
}

void player_release(struct player *player)
{
    pthread_mutex_lock(&player->lock);
    if (player->release_ns == NO_DEADLINE)
        player->release_ns = clock_steady_ns() + RELEASE_GRACE_NS;
    unlock_and_wake(player);
}

static int check_command(struct player *player, enum player_verb verb, double seconds, struct error *error)
{
    const double rounding_s = 0.001;
    if (player->source->paces_itself)
        return FAIL(error, ENOTSUP, "this source is not a replay, so it cannot pause, step or seek");
    double duration_s = describe_source(player).duration_s;
    if (verb == PLAYER_SEEK && duration_s > 0 && seconds > duration_s + rounding_s)
        return FAIL(error, ERANGE, "%g s is past the end of the replay, at %.3f s", seconds, duration_s);
    return 0;
}

int player_command(struct player *player, enum player_verb verb, double seconds, struct error *error)
{
    int status = check_command(player, verb, seconds, error);
    if (status < 0)
        return status;
    pthread_mutex_lock(&player->lock);
    bool begins_again = verb == PLAYER_RESUME && player->ended;
    if (begins_again)
        player->paused = false;
    if (verb == PLAYER_SEEK || begins_again) {
        player->seeking = true;
        player->ended = false;
        player->seek_s = player->end_s > 0 ? fmin(seconds, player->end_s) : seconds;
        player->steps = player->paused;
        player->last_due_ns = 0;
    } else {
        player->paused = verb != PLAYER_RESUME;
        player->steps = verb == PLAYER_STEP ? player->steps + 1 : 0;
    }
    unlock_and_wake(player);
    return 0;
}

struct player_status player_describe(struct player *player)
{
    pthread_mutex_lock(&player->lock);
    struct player_status status = {player->paused, player->release_ns == NO_DEADLINE,
                                   player->ended,  player->position_s,
                                   player->camera, .pulse = player->pulse};
    struct meter meter = player->meter;
    pthread_mutex_unlock(&player->lock);
    status.frames = meter_read(&meter, clock_steady_ns());
    return status;
}
