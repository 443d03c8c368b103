/* Microsoft's audios.bin, which a later model needs for its motor and loses with its power.
 *
 * libfreenect's own upload can go to another Kinect, sleeps for up to 10 s, and leaks the image and a
 * descriptor each time. */
#pragma once

#include "sources/kinect/bus.h"

/* Uploads the file, if the unit needs it and it lies where libfreenect would look. The audio device then
 * leaves the bus for a moment. The error gives the cause and the remedy. */
int kinect_firmware_provide(const struct kinect_unit *unit, struct error *error);
