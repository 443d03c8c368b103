/* Long commands, each on a thread of low priority, with their progress. Functions that take `jobs` are for
 * the main thread, and those that take a `job` for its own threads. */
#pragma once

#include "protocol/json.h"

struct jobs;
struct job;

/* It owns its context. A failure's reason becomes the job's message, and -ECANCELED marks it as cancelled. */
typedef int job_work(struct job *job, void *context, struct error *error);

struct job_order {
    const char *command; /* static */
    const char *name;
    job_work *work;
    void *context;
    cJSON *details;     /* further members of its entry in the status, which the job takes; may be NULL */
    bool interruptible; /* until it calls job_refuse_interrupts */
};

enum job_interrupt { JOB_GO_ON, JOB_FINISH, JOB_CANCEL };

struct jobs *jobs_create(void);

/* Waits for the running ones. Accepts NULL. */
void jobs_destroy(struct jobs *jobs);

/* -EBUSY if too many are running. Ask before changing anything. */
int jobs_check_room(struct jobs *jobs, struct error *error);

/* There must be room. Returns the job's id. */
int64_t jobs_start(struct jobs *jobs, const struct job_order *order);

/* Lists work that failed before this daemon began. */
void jobs_add_failure(struct jobs *jobs, const char *command, const char *name, const char *reason);

/* Returns when the job has ended, or after that long. Fails if the job has failed by then. */
int jobs_wait(struct jobs *jobs, int64_t id, int most_ms, struct error *error);

/* Returns the id of the job that will heed it, or 0 if none will. */
int64_t jobs_interrupt(struct jobs *jobs, const char *command, enum job_interrupt interrupt);

bool jobs_is_running(struct jobs *jobs, const char *command);

/* The "jobs" member of the status, oldest first. */
cJSON *jobs_describe(struct jobs *jobs);

/* Progress runs from 0 to 1. */
void job_report(struct job *job, double progress, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Adds a sentence to what the user should know, although the job succeeds. */
void job_warn(struct job *job, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Takes the value. */
void job_set_detail(struct job *job, const char *key, cJSON *value);

bool job_is_interrupted(struct job *job);

/* Gives the last interrupt that came before. */
enum job_interrupt job_refuse_interrupts(struct job *job);
