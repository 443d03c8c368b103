/* libusb's contexts, descriptors and handles. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "emulator.h"

enum { MICROSOFT = 0x045e, NEC = 0x0409, SERIAL_INDEX = 3 };

static struct unit *unit_of(const libusb_device *device)
{
    return &board->units[device->unit_index];
}

/* 0 if the model lacks the part. */
static uint16_t product_of(const libusb_device *device)
{
    static const uint16_t model_1414[PART_COUNT] = {0x005a, 0x02ae, 0x02ad, 0x02b0};
    static const uint16_t model_1473[PART_COUNT] = {0x02c2, 0x02ae, 0x02ad};
    const struct unit *unit = unit_of(device);
    const uint16_t windows[PART_COUNT] = {0x02c2, 0x02bf, unit->firmware ? 0x02c3 : 0x02be};
    switch ((enum model)unit->model) {
    case MODEL_1414:
        return model_1414[device->part];
    case MODEL_1473:
        return model_1473[device->part];
    case MODEL_WINDOWS:
        return windows[device->part];
    case MODEL_V2:
        return device->part == PART_CAMERA ? 0x02c4 : 0;
    default:
        return 0;
    }
}

static bool is_present(const libusb_device *device)
{
    const struct unit *unit = unit_of(device);
    return product_of(device) && !(unit->missing & 1 << device->part) &&
           (device->part != PART_AUDIO || clock_steady_ns() >= unit->audio_back_ns);
}

void audio_leave(struct unit *unit, int away_ms)
{
    unit->audio_back_ns = clock_steady_ns() + away_ms * NS_PER_MS;
    unit->audio_plugging++;
    unit->led = 0;
}

bool handle_is_gone(const libusb_device_handle *handle)
{
    return !is_present(handle->device) || handle->plugging != handle->unit->plugging ||
           (handle->device->part == PART_AUDIO && handle->audio_plugging != handle->unit->audio_plugging);
}

bool handle_is_mute(const libusb_device_handle *handle)
{
    return handle->unit->mute & 1 << handle->device->part;
}

int handle_give_reply(libusb_device_handle *handle, uint8_t *reply)
{
    int bytes = handle->reply_bytes;
    memcpy(reply, handle->reply, (size_t)bytes);
    handle->reply_bytes = 0;
    return bytes;
}

int libusb_init(libusb_context **ctx)
{
    *ctx = calloc(1, sizeof **ctx);
    if (!*ctx)
        return LIBUSB_ERROR_NO_MEM;
    for (int unit = 0; unit < BOARD_UNITS; unit++)
        for (int part = 0; part < PART_COUNT; part++)
            (*ctx)->devices[unit][part] = (libusb_device){*ctx, unit, part};
    return 0;
}

void libusb_exit(libusb_context *ctx)
{
    free(ctx);
}

/* Motors come in the opposite order to cameras, to catch code that pairs them by position. */
ssize_t libusb_get_device_list(libusb_context *ctx, libusb_device ***list)
{
    *list = calloc(BOARD_UNITS * PART_COUNT + 1, sizeof(libusb_device *));
    if (!*list)
        return LIBUSB_ERROR_NO_MEM;
    ssize_t count = 0;
    for (int part = 0; part < PART_COUNT; part++) {
        for (int i = 0; i < BOARD_UNITS; i++) {
            libusb_device *device = &ctx->devices[part == PART_MOTOR ? BOARD_UNITS - 1 - i : i][part];
            if (is_present(device))
                (*list)[count++] = device;
        }
    }
    return count;
}

void libusb_free_device_list(libusb_device **list, int unref_devices)
{
    (void)unref_devices;
    free(list);
}

int libusb_get_device_descriptor(libusb_device *dev, struct libusb_device_descriptor *desc)
{
    bool is_1414 = unit_of(dev)->model == MODEL_1414;
    *desc = (struct libusb_device_descriptor){.idVendor = is_1414 && dev->part == PART_HUB ? NEC : MICROSOFT,
                                              .idProduct = product_of(dev),
                                              .bcdDevice = is_1414 ? 0x010b : 0x0205,
                                              .iSerialNumber = SERIAL_INDEX};
    return 0;
}

int libusb_get_active_config_descriptor(libusb_device *dev, struct libusb_config_descriptor **config)
{
    *config = calloc(1, sizeof **config);
    if (!*config)
        return LIBUSB_ERROR_NO_MEM;
    (*config)->bNumInterfaces = dev->part == PART_AUDIO && unit_of(dev)->firmware ? 2 : 1;
    return 0;
}

void libusb_free_config_descriptor(struct libusb_config_descriptor *config)
{
    free(config);
}

uint8_t libusb_get_bus_number(libusb_device *dev)
{
    (void)dev;
    return 1;
}

uint8_t libusb_get_device_address(libusb_device *dev)
{
    return (uint8_t)(2 + dev->unit_index * PART_COUNT + dev->part);
}

libusb_device *libusb_get_parent(libusb_device *dev)
{
    return dev->part == PART_HUB ? NULL : &dev->context->devices[dev->unit_index][PART_HUB];
}

int libusb_get_max_iso_packet_size(libusb_device *dev, unsigned char endpoint)
{
    (void)dev, (void)endpoint;
    return ISO_PACKET_BYTES;
}

int libusb_open(libusb_device *dev, libusb_device_handle **dev_handle)
{
    struct unit *unit = unit_of(dev);
    if (!is_present(dev))
        return LIBUSB_ERROR_NO_DEVICE;
    if (unit->forbidden & 1 << dev->part)
        return LIBUSB_ERROR_ACCESS;
    libusb_device_handle *handle = malloc(sizeof *handle);
    if (!handle)
        return LIBUSB_ERROR_NO_MEM;
    *handle = (libusb_device_handle){.device = dev,
                                     .next = dev->context->handles,
                                     .unit = unit,
                                     .plugging = unit->plugging,
                                     .audio_plugging = unit->audio_plugging,
                                     .descriptor = board_open()};
    *dev_handle = dev->context->handles = handle;
    return 0;
}

void libusb_close(libusb_device_handle *dev_handle)
{
    libusb_device_handle **link = &dev_handle->device->context->handles;
    while (*link != dev_handle)
        link = &(*link)->next;
    *link = dev_handle->next;
    if (dev_handle->film)
        munmap(dev_handle->film, dev_handle->film_bytes);
    close(dev_handle->descriptor);
    free(dev_handle);
}

libusb_device *libusb_get_device(libusb_device_handle *dev_handle)
{
    return dev_handle->device;
}

int libusb_get_string_descriptor_ascii(libusb_device_handle *dev_handle, uint8_t desc_index,
                                       unsigned char *data, int length)
{
    if (handle_is_gone(dev_handle))
        return LIBUSB_ERROR_NO_DEVICE;
    if (desc_index != SERIAL_INDEX)
        return LIBUSB_ERROR_PIPE;
    bool blank = dev_handle->device->part == PART_CAMERA && dev_handle->unit->model != MODEL_1414;
    return snprintf((char *)data, (size_t)length, "%s",
                    blank ? "0000000000000000" : dev_handle->unit->serial);
}

static int presence(const libusb_device_handle *handle)
{
    return handle_is_gone(handle) ? LIBUSB_ERROR_NO_DEVICE : 0;
}

static int lock_device(libusb_device_handle *handle, short type)
{
    struct flock lock = {.l_type = type, .l_start = libusb_get_device_address(handle->device), .l_len = 1};
    return fcntl(handle->descriptor, F_OFD_SETLK, &lock) < 0 ? LIBUSB_ERROR_BUSY : presence(handle);
}

/* A program that claims the camera has had to detach the driver. */
static bool has_kernel_driver(const libusb_device_handle *handle)
{
    const struct unit *unit = handle->unit;
    return handle->device->part == PART_CAMERA && unit->webcam_driver && !(unit->busy & 1 << PART_CAMERA);
}

int libusb_claim_interface(libusb_device_handle *dev_handle, int interface_number)
{
    (void)interface_number;
    if (dev_handle->unit->busy & 1 << dev_handle->device->part || has_kernel_driver(dev_handle))
        return LIBUSB_ERROR_BUSY;
    return lock_device(dev_handle, F_WRLCK);
}

int libusb_release_interface(libusb_device_handle *dev_handle, int interface_number)
{
    (void)interface_number;
    return lock_device(dev_handle, F_UNLCK);
}

int libusb_set_interface_alt_setting(libusb_device_handle *dev_handle, int interface_number,
                                     int alternate_setting)
{
    (void)interface_number, (void)alternate_setting;
    return presence(dev_handle);
}

/* The kernel's wait takes no signals, and handles no events. */
int libusb_reset_device(libusb_device_handle *dev_handle)
{
    struct unit *unit = dev_handle->unit;
    if (dev_handle->device->part != PART_AUDIO)
        return presence(dev_handle);
    unit->resets++;
    struct timespec end = clock_timespec(clock_steady_ns() + unit->reset_ms * NS_PER_MS);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) != 0)
        continue;
    if (unit->reset_loses_firmware)
        unit->firmware = false;
    if (unit->reset_away_ms)
        audio_leave(unit, unit->reset_away_ms);
    return handle_is_gone(dev_handle) ? LIBUSB_ERROR_NOT_FOUND : 0;
}

int libusb_kernel_driver_active(libusb_device_handle *dev_handle, int interface_number)
{
    (void)interface_number;
    return handle_is_gone(dev_handle) ? LIBUSB_ERROR_NO_DEVICE : has_kernel_driver(dev_handle);
}

static int bind_kernel_driver(libusb_device_handle *handle, bool bound)
{
    if (handle->device->part != PART_CAMERA || has_kernel_driver(handle) == bound)
        return LIBUSB_ERROR_NOT_FOUND;
    handle->unit->webcam_driver = bound;
    return presence(handle);
}

int libusb_detach_kernel_driver(libusb_device_handle *dev_handle, int interface_number)
{
    (void)interface_number;
    return bind_kernel_driver(dev_handle, false);
}

int libusb_attach_kernel_driver(libusb_device_handle *dev_handle, int interface_number)
{
    (void)interface_number;
    return bind_kernel_driver(dev_handle, true);
}
