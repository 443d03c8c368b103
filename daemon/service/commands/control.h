/* The control socket: one JSON request, one JSON reply, from one table of commands. For the main thread. */
#pragma once

#include "service/service.h"

/* Reads one request from the ROUTER socket, and replies. */
void control_answer(struct service *service, void *socket);

/* The reply to a request's bytes, for the caller to delete. */
cJSON *control_obey(struct service *service, const void *bytes, size_t size);
