/* Microsoft's audios.bin, which a later model needs for its motor and loses with its power.
 *
 * libfreenect's own upload can go to another Kinect, sleeps for up to 10 s, and leaks the image and a
 * descriptor each time. */
#pragma once

#include "sources/kinect/motor.h"

/* Sends the file, from where libfreenect would look for it, to a motor that is in its bootloader. The audio
 * device then leaves the bus for a while. -EIO if it was the device that failed. The error gives the cause
 * and the remedy. */
int kinect_firmware_upload(const struct kinect_motor *motor, struct error *error);
