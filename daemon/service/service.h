/* The daemon: the pipeline, with its sockets, recorder and jobs. For the main thread. */
#pragma once

#include "base/frame_slot.h"
#include "service/configuration.h"
#include "service/jobs.h"
#include "service/lessons/thumbnail.h"
#include "service/sockets/publisher.h"

/* Reads the settings again, as at the start. The result is for the caller to free. */
struct settings_reader {
    int (*read)(void *context, struct settings **settings, struct error *error);
    void *context;
};

/* In the order of starting. */
struct service {
    struct settings_reader reader;
    int64_t start_ns;
    struct sockets *sockets;
    struct pipeline *pipeline;
    struct recorder *recorder;
    struct publisher *publisher;
    struct frame_server *frames;
    struct frame_slot *lesson_frames;
    struct configuration *configuration;
    struct jobs *jobs;
    struct thumbnailer *thumbnailer;

    struct { /* the first load of the models */
        bool active;
        atomic_int done, total;
    } loading;
    struct request *waiting_requests;
    int64_t hold_until_ns; /* a replay that has ended stays open until then */
    bool ended;            /* the source played to its end, and so the daemon stops */
    struct error failure;  /* the source's, written before EVENT_FAILURE */
};

/* Answers requests while the models load. Call service_stop afterwards, even after a failure. */
int service_start(struct service *service, const struct settings *settings, struct error *error);

/* Answers requests and publishes the status, until a signal or the end of the source. */
int service_run(struct service *service, int events, struct error *error);

void service_stop(struct service *service);
