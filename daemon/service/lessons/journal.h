/* A file for each lesson in progress, so that the next daemon can tell of one that a crash cut short. The
 * file is locked while its lesson lives, as daemons may share a state folder. */
#pragma once

#include "service/jobs.h"

struct journal_entry {
    char *path;
    int lock;
};

/* A disk that cannot take it costs only that report. */
struct journal_entry journal_begin(const char *state_dir, const char *label);

/* An entry that is not `settled` stays, to be reported. */
void journal_end(struct journal_entry *entry, bool settled);

/* Lists each abandoned lesson as a failed job, once. */
void journal_report(const char *state_dir, struct jobs *jobs);
