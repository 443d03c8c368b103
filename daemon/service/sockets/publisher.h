/* Serves the publish socket: detections and status. */
#pragma once

#include "pipeline/player.h"
#include "service/recorder/recorder.h"
#include "service/sockets/sockets.h"

struct publisher;

/* What it is given must outlive it. */
struct publisher *publisher_create(const struct sockets *sockets, struct player *player,
                                   struct recorder *recorder);

/* Accepts NULL. */
void publisher_destroy(struct publisher *publisher);

/* Stamps the message as sent, and gives the recorder the same bytes.
 * One thread at a time for each detector. */
void publisher_send_detections(struct publisher *publisher, struct kinectd_message *message);

/* Deletes `status`. One thread at a time. */
void publisher_send_status(struct publisher *publisher, cJSON *status);

/* The last message of the topic `world`, for the caller to delete; NULL before the first. */
cJSON *publisher_last_world(struct publisher *publisher);
