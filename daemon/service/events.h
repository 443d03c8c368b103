/* What wakes the main thread, besides requests: signals, and the end of the source. One for the process. */
#pragma once

enum event { EVENT_NONE, EVENT_STOP, EVENT_RELOAD, EVENT_END, EVENT_FAILURE };

/* Call it before any thread starts. The descriptor is readable while an event waits.
 *
 * After SIGTERM or SIGINT the process ends within 3 s, with success, even if work such as the building of
 * templates is not done. Whatever is stored survives that. */
int events_open(void);

/* From any thread. */
void events_post(enum event event);

enum event events_take(void);
