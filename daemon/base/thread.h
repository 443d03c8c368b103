/* Named threads, and waits on the steady clock. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#define NO_DEADLINE INT64_MAX

/* Aborts if the system refuses, as for lack of memory. The name has at most 15 characters. */
pthread_t thread_start(const char *name, void *(*run)(void *), void *context);

/* For the calling thread, and for those that it starts later. */
void thread_lower_priority(void);

/* How many cores this process may use. */
int thread_core_count(void);

/* Waits on the condition, with the lock held. False once the deadline has passed. */
bool thread_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline_ns);
