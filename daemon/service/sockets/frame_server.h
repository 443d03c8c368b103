/* Serves the frames socket. Frames are encoded on its own thread,
 * and only in the forms that someone wants. */
#pragma once

#include "pipeline/pipeline.h"
#include "service/sockets/sockets.h"

struct frame_server;

/* The pipeline and the sockets must outlive it. */
struct frame_server *frame_server_create(const struct settings *settings, const struct pipeline *pipeline,
                                         const struct sockets *sockets);

/* Sends the frame that is waiting. Accepts NULL. */
void frame_server_destroy(struct frame_server *server);

/* From any thread. */
void frame_server_offer(struct frame_server *server, struct frame *frame, bool patient);
void frame_server_set_reach(struct frame_server *server, int inpaint_reach_px);
