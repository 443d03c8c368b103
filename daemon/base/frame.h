/* RGB-D frames: pooled, counted, and unchanged once shared. Any thread may hold and release one. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "base/camera.h"
#include "base/sensor.h"

enum { NO_DEPTH = 0, FRAME_ID_BYTES = 65 /* with its NUL */ };

struct frame_pool;

/* Images are row after row with no gaps, on one pixel grid. */
struct frame {
    struct camera camera;
    struct sensor sensor; /* a Kinect, unless the source knows better */
    uint16_t *depth_mm;   /* as measured */
    uint16_t *filled_mm;  /* inpainted: written once, by the stage that prepares the frame for detectors */
    uint8_t *rgb;         /* three bytes a pixel; meaningless unless has_colour */
    bool has_colour;
    bool is_grey;       /* the picture has brightness alone: r = g = b, and hue says nothing */
    bool has_up;        /* the source knows gravity */
    struct vec3 up;     /* length 1, in the optical frame */
    int64_t number;     /* the source's own */
    int64_t stamp_ns;   /* capture time, since the Unix epoch */
    int64_t arrival_ns; /* steady clock, when the decoded frame was at hand */
    uint32_t stretch;   /* changes at each seek, loop and reconnect: what came before says nothing of now */

    bool has_pose; /* the source knows where the camera is */
    /* From the optical frame, in metres. The world is the source's own: its z need not be up. */
    struct pose camera_to_world;
    char frame_id[FRAME_ID_BYTES];       /* the source's name for the optical frame, or empty */
    char world_frame_id[FRAME_ID_BYTES]; /* the same for its world */

    atomic_int holders;
    struct frame_pool *pool;
    struct frame *next_idle;
};

/* The pool grows to the number of frames that are held at once, which the queues bound. After a
 * backlog it shrinks again. */
struct frame_pool *frame_pool_create(void);

/* Frames that are still held stay valid until released. */
void frame_pool_destroy(struct frame_pool *pool);

/* A frame with one holder, stale pixels and zeroed facts. The camera must have passed camera_check. */
struct frame *frame_pool_take(struct frame_pool *pool, const struct camera *camera);

struct frame *frame_hold(struct frame *frame);

/* Sets *frame to NULL, which it also accepts. */
void frame_release(struct frame **frame);

/* A unit vector is kept bit for bit, so that a stored frame gives the detections of the live one. */
void frame_set_up(struct frame *frame, struct vec3 up);
