/* The settings and the models that are in force, and the one place from which changes reach those who use
 * them. Safe from any thread. */
#pragma once

#include "service/recorder/recorder.h"
#include "service/sockets/frame_server.h"

struct configuration;

/* Copies the settings. The rest must outlive it. It has no models until they are first loaded. */
struct configuration *configuration_create(const struct settings *settings, struct pipeline *pipeline,
                                           struct frame_server *frames, struct recorder *recorder);

/* Accepts NULL. */
void configuration_destroy(struct configuration *configuration);

/* A copy, for the caller to free. */
struct settings *configuration_settings(struct configuration *configuration);

/* For the caller to release. */
struct model_set *configuration_models(struct configuration *configuration);

/* Takes effect at once, but for the choice of models, which waits for the next load. */
void configuration_apply(struct configuration *configuration, const struct settings *settings);

/* Reads the model folders, swaps the set, and logs what is newly amiss.
 * It may take as long as templates do. `on_progress` may be NULL. */
int configuration_load_models(struct configuration *configuration, model_progress *on_progress,
                              void *listener, struct error *error);

/* Tells the recorder if the sensor has become another, or has become known. */
void configuration_note_sensor(struct configuration *configuration);
