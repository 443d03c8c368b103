/* A pool of threads that runs numbered tasks. Which thread runs which task varies, so a task writes only to
 * its own slot and its worker's scratch: results then do not depend on the number of threads. */
#pragma once

enum { WORKERS_MAX = 64 };

struct workers;

/* `worker` is below workers_count(), and no two tasks have the same one at once. */
typedef void worker_task(void *context, int task, int worker);

/* The count includes the caller of workers_run, so a pool of one starts no thread. */
struct workers *workers_create(int count);
void workers_destroy(struct workers *workers);

/* NULL stands for a pool of one, here and in workers_run. */
int workers_count(const struct workers *workers);

/* Returns when all tasks are done. One caller at a time. */
void workers_run(struct workers *workers, int task_count, worker_task *task, void *context);
