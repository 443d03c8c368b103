/* The Kinects on the USB, found through libusb alone and without disturbing one that is in use.
 *
 * A Kinect is a hub with a camera, an audio device and, on a model 1414, a motor behind it. libfreenect
 * counts each kind of part separately and skips cameras that it cannot read, so with two Kinects its
 * open-by-serial can take the wrong camera or motor. Here, parts belong together if they share a hub. */
#pragma once

#include <libusb.h>
#include <stdbool.h>

#include "sources/kinect/diagnosis.h"
#include "sources/source.h"

enum { KINECT_MAX_UNITS = 16, KINECT_PLACE_BYTES = 32 };

enum kinect_model { KINECT_MODEL_UNKNOWN, KINECT_1414, KINECT_1473, KINECT_FOR_WINDOWS };
enum kinect_part { KINECT_NO_PART, KINECT_CAMERA, KINECT_AUDIO, KINECT_MOTOR, KINECT_HUB, KINECT_V2 };

struct kinect_unit {
    enum kinect_model model;
    char serial[SOURCE_NAME_BYTES];    /* empty if it cannot be read */
    char place[KINECT_PLACE_BYTES];    /* as lsusb gives it */
    struct kinect_diagnosis diagnosis; /* KINECT_STARTING if the camera is worth opening */
    int serial_error;                  /* libusb's, from the audio device, where later models keep it; or 0 */
    libusb_context *usb;
    libusb_device *hub, *camera;
    int index; /* libfreenect's number for the camera */
};

struct kinect_bus {
    libusb_context *usb;
    libusb_device **devices;
    int unit_count;
    struct kinect_unit units[KINECT_MAX_UNITS];
};

/* Looks afresh, so that it also works where no udev events arrive. NULL, with the diagnosis, if no part of
 * any Kinect is there. */
struct kinect_bus *kinect_bus_survey(struct kinect_diagnosis *diagnosis);
void kinect_bus_close(struct kinect_bus *bus);

/* A later model has no serial while its audio device is away. If the camera at `place` is such a one, it gets
 * the serial that it had there before. */
void kinect_bus_recall_serial(struct kinect_bus *bus, const char *place,
                              const char serial[SOURCE_NAME_BYTES]);

/* A free unit with the serial `wanted`; if that is empty, any free unit, but `preferred` first. NULL, with
 * the diagnosis, if there is none. */
const struct kinect_unit *kinect_bus_choose(struct kinect_bus *bus, const char *wanted, const char *preferred,
                                            struct kinect_diagnosis *diagnosis);

/* Claims the camera for a moment. If another program has it, the unit's diagnosis says so. */
bool kinect_unit_is_free(struct kinect_unit *unit);

/* Where the unit's part now stands among all parts of that kind, or a libusb error. `handle`, unless it is
 * NULL, is opened on the part. */
int kinect_unit_find_part(const struct kinect_unit *unit, enum kinect_part part,
                          libusb_device_handle **handle);

const char *kinect_model_name(enum kinect_model model);
