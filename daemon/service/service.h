/* The daemon: the pipeline, with its sockets, recorder and jobs. For the main thread. */
#pragma once

#include "base/frame_slot.h"
#include "service/configuration.h"
#include "service/jobs.h"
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

    bool ended;           /* the source played to its end */
    struct error failure; /* the source's; empty if none. Both are written before EVENT_END. */
};

/* Call service_stop afterwards, even after a failure. */
int service_start(struct service *service, const struct settings *settings, struct error *error);

/* Answers requests and publishes the status, until a signal or the end of the source. */
int service_run(struct service *service, int events, struct error *error);

void service_stop(struct service *service);
