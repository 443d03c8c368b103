#include "base/workers.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/clock.h"
#include "base/memory.h"

/* A frame's batches follow each other more closely than a sleeping thread wakes, so threads first spin. */
enum { SPIN_NS = 120000 };

struct workers {
    pthread_t threads[WORKERS_MAX];
    int count;
    atomic_int named; /* hands each thread its worker number */

    pthread_mutex_t lock;
    pthread_cond_t posted, drained;
    bool stopping;
    atomic_int busy; /* threads inside the batch; the caller never waits for one that has not woken yet */

    worker_task *task;
    void *context;
    atomic_int task_count, next_task;
};

static bool has_tasks(const struct workers *workers)
{
    return workers->next_task < workers->task_count;
}

static bool is_drained(const struct workers *workers)
{
    return workers->busy == 0;
}

/* Takes the lock when the condition holds or the spin is over. */
static void spin_then_lock(struct workers *workers, bool (*condition)(const struct workers *))
{
    for (int64_t end_ns = clock_steady_ns() + SPIN_NS; clock_steady_ns() < end_ns;)
        if (condition(workers) && pthread_mutex_trylock(&workers->lock) == 0)
            return;
    pthread_mutex_lock(&workers->lock);
}

static void run_tasks(struct workers *workers, int worker)
{
    for (int task; (task = atomic_fetch_add(&workers->next_task, 1)) < workers->task_count;)
        workers->task(workers->context, task, worker);
}

static void *serve(void *argument)
{
    struct workers *workers = argument;
    int worker = atomic_fetch_add(&workers->named, 1) + 1;
    pthread_mutex_lock(&workers->lock);
    while (!workers->stopping) {
        if (!has_tasks(workers)) {
            pthread_cond_wait(&workers->posted, &workers->lock);
            continue;
        }
        workers->busy++;
        pthread_mutex_unlock(&workers->lock);
        run_tasks(workers, worker);
        pthread_mutex_lock(&workers->lock);
        if (--workers->busy == 0)
            pthread_cond_signal(&workers->drained);
        pthread_mutex_unlock(&workers->lock);
        spin_then_lock(workers, has_tasks);
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

struct workers *workers_create(int count)
{
    struct workers *workers = NEW(struct workers, 1);
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->posted, NULL);
    pthread_cond_init(&workers->drained, NULL);
    /* If the system grants fewer threads, those do the same work. */
    for (workers->count = 1; workers->count < count && workers->count < WORKERS_MAX; workers->count++)
        if (pthread_create(&workers->threads[workers->count], NULL, serve, workers) != 0)
            break;
    return workers;
}

void workers_destroy(struct workers *workers)
{
    if (!workers)
        return;
    pthread_mutex_lock(&workers->lock);
    workers->stopping = true;
    pthread_cond_broadcast(&workers->posted);
    pthread_mutex_unlock(&workers->lock);
    for (int i = 1; i < workers->count; i++)
        pthread_join(workers->threads[i], NULL);
    pthread_cond_destroy(&workers->drained);
    pthread_cond_destroy(&workers->posted);
    pthread_mutex_destroy(&workers->lock);
    free(workers);
}

int workers_count(const struct workers *workers)
{
    return workers ? workers->count : 1;
}

void workers_run(struct workers *workers, int task_count, worker_task *task, void *context)
{
    if (workers_count(workers) == 1) {
        for (int i = 0; i < task_count; i++)
            task(context, i, 0);
        return;
    }
    pthread_mutex_lock(&workers->lock);
    workers->task = task;
    workers->context = context;
    workers->task_count = task_count;
    workers->next_task = 0;
    pthread_cond_broadcast(&workers->posted);
    pthread_mutex_unlock(&workers->lock);

    run_tasks(workers, 0);

    spin_then_lock(workers, is_drained);
    while (!is_drained(workers))
        pthread_cond_wait(&workers->drained, &workers->lock);
    pthread_mutex_unlock(&workers->lock);
}
