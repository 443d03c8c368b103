/* Long commands, each on a thread of low priority, with their progress. For the main thread,
 * but job_report. */
#pragma once

#include "protocol/json.h"

struct jobs;
struct job;

/* It owns its context. A failure's reason becomes the job's message. */
typedef int job_work(struct job *job, void *context, struct error *error);

struct jobs *jobs_create(void);

/* Waits for the running ones. Accepts NULL. */
void jobs_destroy(struct jobs *jobs);

/* -EBUSY if too many are running. Ask before changing anything. */
int jobs_check_room(struct jobs *jobs, struct error *error);

/* There must be room. `command` is static. Returns the job's id. */
int64_t jobs_start(struct jobs *jobs, const char *command, const char *name, job_work *work, void *context);

/* Returns when the job has ended, or after that long. */
void jobs_wait(struct jobs *jobs, int64_t id, int most_ms);

bool jobs_is_running(struct jobs *jobs, const char *command);

/* The "jobs" member of the status, oldest first. */
cJSON *jobs_describe(struct jobs *jobs);

/* From the job's own thread. Progress runs from 0 to 1. */
void job_report(struct job *job, double progress, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
