/* The thread that makes every USB call for one source, and what it shares with that source's callers. */
#pragma once

#include <pthread.h>

#include "sources/kinect/motor.h"
#include "sources/kinect/streams.h"

enum { KINECT_QUEUE_FRAMES = 4, KINECT_STEP_PATIENCE_MS = 5000 };

struct kinect_motor_state {
    struct error problem; /* empty while the motor and the accelerometer work */
    bool is_awaited;      /* that problem should pass within seconds */
    bool has_led;
};

struct kinect_capture {
    /* Fixed before the thread starts. */
    char wanted_serial[SOURCE_NAME_BYTES]; /* empty for any */
    struct camera camera;
    bool quiet; /* logs nothing */

    /* How much longer the thread's present step may take. The thread renews it; the reader counts down
     * its own waits, so that time for which the whole process was stopped does not count. */
    atomic_int patience_ms;
    atomic_bool stopping;

    pthread_mutex_t lock; /* guards the rest; never held across a USB call */
    pthread_cond_t changed;
    struct frame *queue[KINECT_QUEUE_FRAMES]; /* oldest first */
    int queued;
    uint64_t unread_frames;      /* pushed out of the queue */
    struct source_status status; /* its lost frames are those of the USB alone */
    bool connected;
    enum kinect_model model;
    struct kinect_stream_facts facts; /* renewed each second */
    struct kinect_motor_state motor;
    float tilt_deg;               /* asked for and not yet sent, or NAN */
    const struct kinect_led *led; /* asked for, or NULL; it is set again after a reconnect */
};

/* Runs until `stopping`. */
void kinect_capture_run(struct kinect_capture *capture);

/* With the lock held and a frame in the queue. */
struct frame *kinect_capture_pop(struct kinect_capture *capture);
