#include "service/events.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"

/* A sanitizer slows a search down tenfold or more, and checks for leaks only after an orderly stop. */
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
#define STOP_PATIENCE_NS (45 * NS_PER_S)
#else
#define STOP_PATIENCE_NS (2500 * NS_PER_MS)
#endif

/* Signals belong to the process, and so these do. */
static int pipe_ends[2];
static sigset_t watched;

static void *watch_signals(void *unused)
{
    for (int number; sigwait(&watched, &number) == 0 && number == SIGHUP;)
        events_post(EVENT_RELOAD);
    events_post(EVENT_STOP);
    struct timespec patience = clock_timespec(STOP_PATIENCE_NS);
    nanosleep(&patience, NULL);
    log_line(LOG_WARNING, "stopping without waiting for unfinished work");
    _exit(EXIT_SUCCESS);
    return unused;
}

int events_open(void)
{
    if (pipe2(pipe_ends, O_CLOEXEC | O_NONBLOCK) < 0)
        abort();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a recording that meets a size limit ends as on a full disk */
    sigemptyset(&watched);
    sigaddset(&watched, SIGTERM);
    sigaddset(&watched, SIGINT);
    sigaddset(&watched, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &watched, NULL);
    pthread_detach(thread_start("signals", watch_signals, NULL));
    return pipe_ends[0];
}

void events_post(enum event event)
{
    char byte = (char)event;
    if (write(pipe_ends[1], &byte, 1) < 0)
        log_line(LOG_WARNING, "too many signals at once");
}

enum event events_take(void)
{
    unsigned char byte;
    return read(pipe_ends[0], &byte, 1) == 1 ? byte : EVENT_NONE;
}
