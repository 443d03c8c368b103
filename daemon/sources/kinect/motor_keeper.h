/* Keeps a Kinect's motor attached, its firmware loaded and its LED set, for the length of one connection. On
 * later models all three rest on the audio device, which comes and goes: libfreenect resets it at each open,
 * and it restarts after an upload. */
#pragma once

#include "sources/kinect/motor.h"

/* Start from zero, with `unit` set. */
struct kinect_motor_keeper {
    const struct kinect_unit *unit;
    struct kinect_motor motor;
    int64_t next_try_ns;
    int uploads;
    const struct kinect_led *led; /* as last set; NULL after each attachment */

    struct error problem; /* why there is no tilt or gravity; empty if there is */
    bool is_away;         /* that problem is one that passes by itself */
    struct vec3 up;       /* in g, smoothed; zero if unknown */
};

/* Attaches the motor if it is time to try again, and uploads the firmware where it is needed. */
void kinect_motor_keeper_attach(struct kinect_motor_keeper *keeper);

/* For each turn of the streams: attaches, obeys and reads gravity. `tilt_deg` may be NAN, and `led` NULL. */
void kinect_motor_keeper_serve(struct kinect_motor_keeper *keeper, float tilt_deg,
                               const struct kinect_led *led);

/* The next call to attach it will try at once. */
void kinect_motor_keeper_detach(struct kinect_motor_keeper *keeper);
