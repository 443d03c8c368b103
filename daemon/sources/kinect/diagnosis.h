/* What is wrong with a Kinect and what to do about it, in the words of the log, `status` and the doctor. */
#pragma once

#include "protocol/error.h"

enum kinect_state {
    KINECT_STARTING, /* nothing is known against it, but no frame has come */
    KINECT_STREAMING,
    KINECT_ABSENT,
    KINECT_UNSUPPORTED,
    KINECT_UNPOWERED,
    KINECT_FORBIDDEN,
    KINECT_BUSY,
    KINECT_UNCALIBRATED,
    KINECT_SILENT,
    KINECT_LOSSY,
    KINECT_FAILED,
};

struct kinect_diagnosis {
    enum kinect_state state;
    char reason[ERROR_TEXT_BYTES];
};

/* The format gives the cause; the state's remedy is put after it. */
void kinect_diagnose(struct kinect_diagnosis *diagnosis, enum kinect_state state, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void kinect_diagnose_loss(struct kinect_diagnosis *diagnosis);

const char *kinect_state_name(enum kinect_state state);

/* The state that a libusb error from opening or claiming a device stands for. */
enum kinect_state kinect_state_of_usb_error(int usb_error);
