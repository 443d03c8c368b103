#include "service/jobs.h"

#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/thread.h"
#include "protocol/message.h"

enum { MOST_RUNNING = 8, MOST_LISTED = 16 };

enum job_state { JOB_RUNNING, JOB_DONE, JOB_FAILED, JOB_CANCELLED };

struct job {
    struct jobs *jobs;
    int64_t id;
    const char *command;
    char name[KINECTD_NAME_BYTES];
    job_work *work;
    void *context;

    enum job_state state; /* this and the rest are guarded by the lock */
    double progress;
    char message[ERROR_TEXT_BYTES], warning[ERROR_TEXT_BYTES];
    cJSON *details;
    bool interruptible;
    enum job_interrupt interrupt;
};

struct jobs {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    int64_t last_id;
    int count;
    struct job *list[MOST_LISTED];
};

struct jobs *jobs_create(void)
{
    struct jobs *jobs = NEW(struct jobs, 1);
    pthread_mutex_init(&jobs->lock, NULL);
    pthread_cond_init(&jobs->ended, NULL);
    return jobs;
}

/* Waits for its end, after which its thread does not touch it. */
static void destroy(struct job *job)
{
    pthread_mutex_lock(&job->jobs->lock);
    while (job->state == JOB_RUNNING)
        pthread_cond_wait(&job->jobs->ended, &job->jobs->lock);
    pthread_mutex_unlock(&job->jobs->lock);
    cJSON_Delete(job->details);
    free(job);
}

void jobs_destroy(struct jobs *jobs)
{
    if (!jobs)
        return;
    for (int i = 0; i < jobs->count; i++)
        destroy(jobs->list[i]);
    pthread_cond_destroy(&jobs->ended);
    pthread_mutex_destroy(&jobs->lock);
    free(jobs);
}

static bool is_running(struct job *job)
{
    pthread_mutex_lock(&job->jobs->lock);
    bool running = job->state == JOB_RUNNING;
    pthread_mutex_unlock(&job->jobs->lock);
    return running;
}

int jobs_check_room(struct jobs *jobs, struct error *error)
{
    int running = 0;
    for (int i = 0; i < jobs->count; i++)
        running += is_running(jobs->list[i]);
    return running < MOST_RUNNING ? 0 : FAIL(error, EBUSY, "%d jobs are running; try again soon", running);
}

bool jobs_is_running(struct jobs *jobs, const char *command)
{
    for (int i = 0; i < jobs->count; i++)
        if (strcmp(jobs->list[i]->command, command) == 0 && is_running(jobs->list[i]))
            return true;
    return false;
}

/* Forgets the oldest of those that ended, if the list is full. */
static void tidy(struct jobs *jobs)
{
    int kept = 0, excess = jobs->count == MOST_LISTED;
    for (int i = 0; i < jobs->count; i++) {
        struct job *job = jobs->list[i];
        if (!is_running(job) && excess-- > 0)
            destroy(job);
        else
            jobs->list[kept++] = job;
    }
    jobs->count = kept;
}

static void end(struct job *job, int status, const char *reason)
{
    if (status < 0 && status != -ECANCELED)
        log_line(LOG_WARNING, "%s%s%s failed: %s", job->command, *job->name ? " " : "", job->name, reason);
    pthread_mutex_lock(&job->jobs->lock);
    job->state = status == -ECANCELED ? JOB_CANCELLED : status < 0 ? JOB_FAILED : JOB_DONE;
    if (status < 0)
        snprintf(job->message, sizeof job->message, "%s", reason);
    else
        job->progress = 1;
    pthread_cond_broadcast(&job->jobs->ended);
    pthread_mutex_unlock(&job->jobs->lock);
}

static void *run(void *context)
{
    struct job *job = context;
    thread_lower_priority();
    struct error error;
    int status = job->work(job, job->context, &error);
    malloc_trim(0); /* each thread's arena would keep the most that a job there ever held */
    end(job, status, error.text);
    return NULL;
}

static struct job *add(struct jobs *jobs, const struct job_order *order)
{
    tidy(jobs);
    struct job *job = jobs->list[jobs->count++] = NEW(struct job, 1);
    *job = (struct job){.jobs = jobs,
                        .id = ++jobs->last_id,
                        .command = order->command,
                        .work = order->work,
                        .context = order->context,
                        .details = order->details ? order->details : cJSON_CreateObject(),
                        .interruptible = order->interruptible};
    snprintf(job->name, sizeof job->name, "%s", order->name);
    return job;
}

int64_t jobs_start(struct jobs *jobs, const struct job_order *order)
{
    struct job *job = add(jobs, order);
    pthread_detach(thread_start(order->command, run, job));
    return job->id;
}

void jobs_add_failure(struct jobs *jobs, const char *command, const char *name, const char *reason)
{
    struct job *job = add(jobs, &(struct job_order){.command = command, .name = name});
    end(job, -EIO, reason);
}

int jobs_wait(struct jobs *jobs, int64_t id, int most_ms, struct error *error)
{
    int64_t deadline_ns = clock_steady_ns() + most_ms * NS_PER_MS;
    int status = 0;
    pthread_mutex_lock(&jobs->lock);
    for (int i = 0; i < jobs->count; i++) {
        const struct job *job = jobs->list[i];
        while (job->id == id && job->state == JOB_RUNNING &&
               thread_wait_until(&jobs->ended, &jobs->lock, deadline_ns))
            continue;
        if (job->id == id && job->state == JOB_FAILED)
            status = FAIL(error, EIO, "%s", job->message);
    }
    pthread_mutex_unlock(&jobs->lock);
    return status;
}

int64_t jobs_interrupt(struct jobs *jobs, const char *command, enum job_interrupt interrupt)
{
    int64_t id = 0;
    pthread_mutex_lock(&jobs->lock);
    for (int i = 0; i < jobs->count; i++) {
        struct job *job = jobs->list[i];
        if (job->interruptible && job->interrupt != JOB_CANCEL && strcmp(job->command, command) == 0) {
            job->interrupt = interrupt;
            id = job->id;
        }
    }
    pthread_mutex_unlock(&jobs->lock);
    return id;
}

cJSON *jobs_describe(struct jobs *jobs)
{
    static const char *const states[] = {[JOB_RUNNING] = "running",
                                         [JOB_DONE] = "done",
                                         [JOB_FAILED] = "failed",
                                         [JOB_CANCELLED] = "cancelled"};
    cJSON *list = cJSON_CreateArray();
    pthread_mutex_lock(&jobs->lock);
    for (int i = 0; i < jobs->count; i++) {
        const struct job *job = jobs->list[i];
        cJSON *entry = cJSON_Duplicate(job->details, true);
        json_add_integer(entry, "id", job->id);
        json_add_text(entry, "command", job->command);
        json_add_text(entry, "name", job->name);
        json_add_text(entry, "state", states[job->state]);
        json_add_number(entry, "progress", job->progress, 3);
        json_add_text(entry, "message", job->message);
        if (*job->warning)
            json_add_text(entry, "warning", job->warning);
        cJSON_AddItemToArray(list, entry);
    }
    pthread_mutex_unlock(&jobs->lock);
    return list;
}

void job_report(struct job *job, double progress, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&job->jobs->lock);
    job->progress = progress;
    vsnprintf(job->message, sizeof job->message, format, arguments);
    pthread_mutex_unlock(&job->jobs->lock);
    va_end(arguments);
}

void job_warn(struct job *job, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&job->jobs->lock);
    size_t length = strlen(job->warning);
    if (length > 0 && length + sizeof "; " < sizeof job->warning)
        length += sprintf(job->warning + length, "; ");
    vsnprintf(job->warning + length, sizeof job->warning - length, format, arguments);
    pthread_mutex_unlock(&job->jobs->lock);
    va_end(arguments);
}

void job_set_detail(struct job *job, const char *key, cJSON *value)
{
    pthread_mutex_lock(&job->jobs->lock);
    cJSON_DeleteItemFromObjectCaseSensitive(job->details, key);
    cJSON_AddItemToObject(job->details, key, value);
    pthread_mutex_unlock(&job->jobs->lock);
}

bool job_is_interrupted(struct job *job)
{
    pthread_mutex_lock(&job->jobs->lock);
    bool interrupted = job->interrupt != JOB_GO_ON;
    pthread_mutex_unlock(&job->jobs->lock);
    return interrupted;
}

enum job_interrupt job_refuse_interrupts(struct job *job)
{
    pthread_mutex_lock(&job->jobs->lock);
    job->interruptible = false;
    enum job_interrupt interrupt = job->interrupt;
    pthread_mutex_unlock(&job->jobs->lock);
    return interrupt;
}
