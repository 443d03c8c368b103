/* The control socket: one JSON request, one JSON reply, from one table of commands. For the main thread.
 *
 * A request that cannot be met yet, as while the models first load, waits a few seconds for its turn and
 * holds up no other. */
#pragma once

#include "service/service.h"

/* Tries the requests that wait, then takes one more from the ROUTER socket, if it has one. */
void control_answer(struct service *service);

/* Drops those that still wait. */
void control_close(struct service *service);

/* The reply to a request's bytes, for the caller to delete. It never waits. */
cJSON *control_obey(struct service *service, const void *bytes, size_t size);
