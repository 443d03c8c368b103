/* A Kinect's tilt motor, LED and accelerometer. A model 1414 has a USB device for them; later models reach
 * them through the audio device, which needs its firmware for all but the LED.
 *
 * This goes through libusb, because libfreenect can pair a camera with another Kinect's motor, waits for a
 * motor without a timeout, and reports success where there is none. */
#pragma once

#include "sources/kinect/bus.h"

enum { KINECT_MAX_TILT_DEG = 31 };

#define KINECT_MOTOR_MUTE "its motor does not answer; check its 12 V supply"

struct kinect_motor {
    libusb_device_handle *handle; /* NULL unless attached */
    enum kinect_model model;
    bool in_bootloader; /* it can set the LED and take firmware, and no more */
    uint32_t tag;
};

struct kinect_led;

/* -ETIMEDOUT if it does not answer, and -ENODEV if it is off the bus. The error gives the cause and the
 * remedy. */
int kinect_motor_attach(struct kinect_motor *motor, const struct kinect_unit *unit, struct error *error);
void kinect_motor_detach(struct kinect_motor *motor);

/* Whether it has left the bus since it was attached. Sends it nothing. */
bool kinect_motor_has_left(const struct kinect_motor *motor);

/* NULL, with the colours that this model has, for any other name. */
const struct kinect_led *kinect_led_find(const char *colour, enum kinect_model model, struct error *error);

/* These are false if the device does not answer in time. */
bool kinect_motor_tilt(struct kinect_motor *motor, float angle_deg);
bool kinect_motor_light(struct kinect_motor *motor, const struct kinect_led *led);

/* In g, in the optical frame. At rest it points up. */
bool kinect_motor_read_acceleration(struct kinect_motor *motor, struct vec3 *acceleration_g);
