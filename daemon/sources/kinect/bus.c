#include "sources/kinect/bus.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "protocol/text.h"

enum { MICROSOFT = 0x045e, WINDOWS_CAMERA = 0x02bf, RELEASE_OF_1414 = 0x010b };

static enum kinect_part part_of(libusb_device *device)
{
    struct libusb_device_descriptor descriptor;
    if (libusb_get_device_descriptor(device, &descriptor) || descriptor.idVendor != MICROSOFT)
        return KINECT_NO_PART;
    switch (descriptor.idProduct) {
    case 0x02ae:
    case WINDOWS_CAMERA:
        return KINECT_CAMERA;
    case 0x02ad:
    case 0x02bb:
    case 0x02be:
    case 0x02c3:
        return KINECT_AUDIO;
    case 0x02b0:
        return KINECT_MOTOR;
    case 0x02c2:
        return KINECT_HUB;
    case 0x02c4:
    case 0x02d8:
        return KINECT_V2;
    default:
        return KINECT_NO_PART;
    }
}

static enum kinect_model model_of(libusb_device *camera)
{
    struct libusb_device_descriptor descriptor;
    libusb_get_device_descriptor(camera, &descriptor);
    if (descriptor.idProduct == WINDOWS_CAMERA)
        return KINECT_FOR_WINDOWS;
    return descriptor.bcdDevice == RELEASE_OF_1414 ? KINECT_1414 : KINECT_1473;
}

const char *kinect_model_name(enum kinect_model model)
{
    static const char *const names[] = {[KINECT_MODEL_UNKNOWN] = "Kinect",
                                        [KINECT_1414] = "Kinect 1414",
                                        [KINECT_1473] = "Kinect 1473",
                                        [KINECT_FOR_WINDOWS] = "Kinect for Windows"};
    return names[model];
}

int kinect_unit_find_part(const struct kinect_unit *unit, enum kinect_part part,
                          libusb_device_handle **handle)
{
    libusb_device **devices;
    ssize_t count = libusb_get_device_list(unit->usb, &devices);
    if (count < 0)
        return (int)count;
    int result = LIBUSB_ERROR_NOT_FOUND;
    for (int i = 0, index = 0; i < count && result == LIBUSB_ERROR_NOT_FOUND; i++) {
        if (part_of(devices[i]) != part)
            continue;
        if (part == KINECT_CAMERA ? devices[i] == unit->camera : libusb_get_parent(devices[i]) == unit->hub) {
            int opened = handle ? libusb_open(devices[i], handle) : 0;
            result = opened ? opened : index;
        }
        index++;
    }
    libusb_free_device_list(devices, true);
    return result;
}

/* Closes the handle. */
static void read_serial(libusb_device_handle *handle, char serial[SOURCE_NAME_BYTES])
{
    struct libusb_device_descriptor descriptor;
    libusb_get_device_descriptor(libusb_get_device(handle), &descriptor);
    if (!descriptor.iSerialNumber ||
        libusb_get_string_descriptor_ascii(handle, descriptor.iSerialNumber, (uint8_t *)serial,
                                           SOURCE_NAME_BYTES) < 0)
        serial[0] = '\0';
    /* The cameras of later models all give zeros. */
    if (serial[strspn(serial, "0")] == '\0')
        serial[0] = '\0';
    text_make_printable(serial);
    libusb_close(handle);
}

static void diagnose_usb_error(struct kinect_unit *unit, int usb_error)
{
    enum kinect_state state = kinect_state_of_usb_error(usb_error);
    if (state == KINECT_FORBIDDEN)
        kinect_diagnose(&unit->diagnosis, state, "no permission to open the Kinect at %s", unit->place);
    else if (state == KINECT_BUSY)
        kinect_diagnose(&unit->diagnosis, state, "the Kinect at %s is in use by another program",
                        unit->place);
    else
        kinect_diagnose(&unit->diagnosis, state, "the Kinect at %s does not open: %s", unit->place,
                        libusb_error_name(usb_error));
}

static void identify(struct kinect_unit *unit)
{
    unit->model = model_of(unit->camera);
    libusb_device_handle *handle;
    int result = libusb_open(unit->camera, &handle);
    if (result) {
        diagnose_usb_error(unit, result);
        return;
    }
    read_serial(handle, unit->serial);
    if (unit->serial[0])
        return;
    result = kinect_unit_find_part(unit, KINECT_AUDIO, &handle);
    if (result >= 0)
        read_serial(handle, unit->serial);
    unit->serial_error = result < 0 ? result : 0;
}

static struct kinect_unit *add_unit(struct kinect_bus *bus, libusb_device *part, libusb_device *hub)
{
    struct kinect_unit *unit = &bus->units[bus->unit_count++];
    *unit = (struct kinect_unit){.usb = bus->usb, .hub = hub};
    snprintf(unit->place, sizeof unit->place, "bus %03d device %03d", libusb_get_bus_number(part),
             libusb_get_device_address(part));
    return unit;
}

static void find_cameras(struct kinect_bus *bus)
{
    for (libusb_device **device = bus->devices; *device && bus->unit_count < KINECT_MAX_UNITS; device++) {
        if (part_of(*device) != KINECT_CAMERA)
            continue;
        struct kinect_unit *unit = add_unit(bus, *device, libusb_get_parent(*device));
        unit->camera = *device;
        unit->index = bus->unit_count - 1;
        identify(unit);
    }
}

static bool has_unit_at(const struct kinect_bus *bus, const libusb_device *hub)
{
    for (int i = 0; i < bus->unit_count; i++)
        if (bus->units[i].hub == hub)
            return true;
    return false;
}

/* The hub and the motor run on USB power; the camera needs 12 V. */
static void find_parts_without_camera(struct kinect_bus *bus)
{
    for (libusb_device **device = bus->devices; *device && bus->unit_count < KINECT_MAX_UNITS; device++) {
        enum kinect_part part = part_of(*device);
        libusb_device *hub = part == KINECT_HUB || part == KINECT_V2 ? *device : libusb_get_parent(*device);
        if (part == KINECT_NO_PART || has_unit_at(bus, hub))
            continue;
        struct kinect_unit *unit = add_unit(bus, *device, hub);
        if (part == KINECT_V2)
            kinect_diagnose(&unit->diagnosis, KINECT_UNSUPPORTED, "the device at %s is a Kinect v2",
                            unit->place);
        else
            kinect_diagnose(&unit->diagnosis, KINECT_UNPOWERED, "the Kinect at %s shows no camera",
                            unit->place);
    }
}

struct kinect_bus *kinect_bus_survey(struct kinect_diagnosis *diagnosis)
{
    struct kinect_bus *bus = NEW(struct kinect_bus, 1);
    int result = libusb_init(&bus->usb);
    if (result == 0)
        result = (int)libusb_get_device_list(bus->usb, &bus->devices);
    else
        bus->usb = NULL;
    if (result < 0) {
        kinect_diagnose(diagnosis, KINECT_FAILED, "libusb, which needs /sys and a netlink socket, gives %s",
                        libusb_error_name(result));
    } else {
        find_cameras(bus);
        find_parts_without_camera(bus);
        if (bus->unit_count)
            return bus;
        kinect_diagnose(diagnosis, KINECT_ABSENT, "no Kinect is plugged in");
    }
    kinect_bus_close(bus);
    return NULL;
}

void kinect_bus_close(struct kinect_bus *bus)
{
    if (!bus)
        return;
    if (bus->devices)
        libusb_free_device_list(bus->devices, true);
    if (bus->usb)
        libusb_exit(bus->usb);
    free(bus);
}

bool kinect_unit_is_free(struct kinect_unit *unit)
{
    if (unit->diagnosis.state != KINECT_STARTING)
        return false;
    libusb_device_handle *handle;
    int result = libusb_open(unit->camera, &handle);
    if (result == 0) {
        /* The kernel's webcam driver is no rival: libfreenect detaches it. */
        if (libusb_kernel_driver_active(handle, 0) != 1) {
            result = libusb_claim_interface(handle, 0);
            if (result == 0)
                libusb_release_interface(handle, 0);
        }
        libusb_close(handle);
    }
    if (result)
        diagnose_usb_error(unit, result);
    return result == 0;
}

void kinect_bus_recall_serial(struct kinect_bus *bus, const char *place, const char serial[SOURCE_NAME_BYTES])
{
    for (struct kinect_unit *unit = bus->units; unit < bus->units + bus->unit_count; unit++)
        if (unit->serial_error == LIBUSB_ERROR_NOT_FOUND && strcmp(unit->place, place) == 0)
            memcpy(unit->serial, serial, sizeof unit->serial);
}

/* A unit whose serial cannot be read may be the one that is wanted. */
static void diagnose_missing_serial(struct kinect_bus *bus, const char *wanted,
                                    struct kinect_diagnosis *diagnosis)
{
    char others[ERROR_TEXT_BYTES / 2] = "";
    for (int i = 0; i < bus->unit_count; i++) {
        struct kinect_unit *unit = &bus->units[i];
        if (unit->serial_error == LIBUSB_ERROR_ACCESS)
            diagnose_usb_error(unit, LIBUSB_ERROR_ACCESS);
        if (!unit->serial[0] && unit->diagnosis.state != KINECT_STARTING) {
            *diagnosis = unit->diagnosis;
            return;
        }
        size_t length = strlen(others);
        snprintf(
            others + length, sizeof others - length, "%s%s", i ? ", " : "",
            unit->serial[0] ? unit->serial
            : unit->serial_error
                ? "one that gives no serial while its audio device is off the bus, as for 10 s after an open"
                : "one that gives no serial");
    }
    kinect_diagnose(diagnosis, KINECT_ABSENT, "Kinect %s is not plugged in (found: %s)", wanted, others);
}

const struct kinect_unit *kinect_bus_choose(struct kinect_bus *bus, const char *wanted, const char *preferred,
                                            struct kinect_diagnosis *diagnosis)
{
    const char *first = wanted[0] ? wanted : preferred;
    for (int i = 0; first[0] && i < bus->unit_count; i++) {
        struct kinect_unit *unit = &bus->units[i];
        if (strcasecmp(unit->serial, first) != 0)
            continue;
        if (kinect_unit_is_free(unit))
            return unit;
        *diagnosis = unit->diagnosis;
        if (wanted[0])
            return NULL;
    }
    if (wanted[0]) {
        diagnose_missing_serial(bus, wanted, diagnosis);
        return NULL;
    }
    for (int i = 0; i < bus->unit_count; i++)
        if (kinect_unit_is_free(&bus->units[i]))
            return &bus->units[i];
    *diagnosis = bus->units[0].diagnosis;
    return NULL;
}
