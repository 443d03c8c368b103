/* What the viewer answers under /TOKEN/: the page's files, GET scenes, GET depth for one pixel of a scene,
 * and POST request for the daemon. */
#pragma once

#include <microhttpd.h>

#include "clients/kinectctl/invocation.h"
#include "clients/kinectctl/viewer/feed.h"
#include "clients/kinectctl/viewer/guard.h"
#include "clients/kinectctl/viewer/picture.h"

/* Enough to send a usual scene in one piece. */
enum { ROUTES_CONNECTION_BYTES = 512 << 10 };

struct viewer {
    const struct invocation *invocation;
    struct guard guard;
    struct feed *feed;
    struct painter painter;
};

/* libmicrohttpd's callbacks, each connection on its own thread. The context is the viewer. */
enum MHD_Result routes_answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_length, void **state);
void routes_finish(void *context, struct MHD_Connection *connection, void **state,
                   enum MHD_RequestTerminationCode reason);
