#include "sources/kinect/diagnosis.h"

#include <libusb.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name, *remedy;
} states[] = {
    [KINECT_STARTING] = {"starting", NULL},
    [KINECT_STREAMING] = {"streaming", NULL},
    [KINECT_ABSENT] = {"absent", "plug in its USB cable and its 12 V supply, or try --source simulator"},
    [KINECT_UNSUPPORTED] = {"unsupported", "use a Kinect v1: model 1414, 1473 or 1517"},
    [KINECT_UNPOWERED] = {"unpowered", "plug in its 12 V supply, as USB alone cannot power the camera"},
    [KINECT_FORBIDDEN] = {"forbidden",
                          "install 61-kinectd.rules in /etc/udev/rules.d, join the group plugdev, "
                          "log in again and replug the Kinect"},
    [KINECT_BUSY] = {"busy", "stop the other program, which may be the service: systemctl stop kinectd"},
    [KINECT_UNCALIBRATED] = {"uncalibrated",
                             "if this lasts, unplug its USB cable and its supply for a moment"},
    [KINECT_SILENT] = {"silent",
                       "if this lasts, check its 12 V supply and give it a USB controller of its own"},
    [KINECT_LOSSY] = {"lossy",
                      "give it a USB controller of its own, with no hub or extension cable, and leave "
                      "some CPU free"},
    [KINECT_FAILED] = {"failed", "if this lasts, replug it and see what dmesg says about USB"},
};

void kinect_diagnose(struct kinect_diagnosis *diagnosis, enum kinect_state state, const char *format, ...)
{
    diagnosis->state = state;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(diagnosis->reason, sizeof diagnosis->reason, format, arguments);
    va_end(arguments);
    size_t length = strlen(diagnosis->reason);
    if (states[state].remedy)
        snprintf(diagnosis->reason + length, sizeof diagnosis->reason - length, "; %s", states[state].remedy);
}

void kinect_diagnose_loss(struct kinect_diagnosis *diagnosis)
{
    kinect_diagnose(diagnosis, KINECT_LOSSY, "packet loss on the USB is costing frames");
}

const char *kinect_state_name(enum kinect_state state)
{
    return states[state].name;
}

enum kinect_state kinect_state_of_usb_error(int usb_error)
{
    switch (usb_error) {
    case LIBUSB_ERROR_ACCESS:
        return KINECT_FORBIDDEN;
    case LIBUSB_ERROR_BUSY:
        return KINECT_BUSY;
    default:
        return KINECT_FAILED;
    }
}
