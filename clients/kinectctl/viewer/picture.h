/* A scene as the page takes it: its whole length in 32 bits, JSON, a NUL, a coarse grid of measured depth for
 * the plan, then a JPEG. Numbers are little-endian. */
#pragma once

#include <pthread.h>

#include "clients/kinectctl/viewer/scenes.h"
#include "clients/library/frame_buffer.h"

enum picture_view { PICTURE_COLOUR, PICTURE_DEPTH, PICTURE_FILLED };

enum { PICTURE_FARTHEST_MM = 8000 };

/* Memory that pictures reuse, one at a time. */
struct painter {
    pthread_mutex_t lock;
    struct frame_buffer buffer;
    uint8_t palette[PICTURE_FARTHEST_MM + 1][3];
};

void painter_init(struct painter *painter);
void painter_clear(struct painter *painter);

/* From any thread. Without colour, the colour view shows depth. Release *bytes with free(). */
int painter_paint(struct painter *painter, struct scene *scene, enum picture_view view, char **bytes,
                  size_t *length, struct error *error);

/* From any thread. One pixel's depth, as JSON with `measured_mm` and, if the frame has it, `filled_mm`.
 * Release *json with free(). */
int painter_probe(struct painter *painter, zmq_msg_t *frame, long x, long y, char **json,
                  struct error *error);
