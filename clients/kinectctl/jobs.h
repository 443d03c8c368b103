/* Following the job that a request began. */
#pragma once

#include "clients/kinectctl/commands.h"

/* From now on Ctrl-C is put off until job_follow can cancel the lesson. */
void job_defer_interrupts(void);

/* Shows its progress on a terminal, and fails if it fails. During a lesson, Enter ends the gathering and
 * Ctrl-C cancels it. `reply` gains the job's warning, and the recording as it is afterwards. */
int job_follow(const struct call *call, cJSON *reply, struct error *error);
