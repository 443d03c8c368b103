#include "base/thread.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/clock.h"

enum { BACKGROUND_NICENESS = 10 };

pthread_t thread_start(const char *name, void *(*run)(void *), void *context)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, context) != 0)
        abort();
    pthread_setname_np(thread, name);
    return thread;
}

void thread_lower_priority(void)
{
    /* On Linux, niceness belongs to the thread. */
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + BACKGROUND_NICENESS);
}

int thread_core_count(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

bool thread_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline_ns)
{
    struct timespec deadline = clock_timespec(deadline_ns);
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &deadline) == 0;
}
