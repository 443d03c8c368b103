/* A stand-in for libusb with Kinects behind it, preloaded under an unmodified libfreenect. Like the Kinect's
 * protocol it is little-endian. Each libusb context must be used by one thread at a time. */
#pragma once

#include <libusb.h>
#include <stdbool.h>
#include <stddef.h>

#include "board.h"

enum { TICKS_A_MICROFRAME = 7500, MICROFRAME_NS = 125000 };
enum { MAX_TRANSFERS = 64, MAX_REPLY_BYTES = 512, ISO_PACKET_BYTES = 1920 };

struct libusb_device {
    libusb_context *context;
    int unit_index;
    enum part part;
};

struct libusb_context {
    libusb_device devices[BOARD_UNITS][PART_COUNT];
    libusb_device_handle *handles;
};

struct stream {
    bool running;
    int pending_count;
    struct libusb_transfer *pending[MAX_TRANSFERS]; /* oldest first */
};

struct libusb_device_handle {
    libusb_device *device;
    libusb_device_handle *next;
    struct unit *unit;
    int plugging, audio_plugging, descriptor;

    uint8_t reply[MAX_REPLY_BYTES]; /* waiting to be read */
    int reply_bytes;

    /* The audio device. */
    bool owes_status, boots_after_status;
    uint32_t tag;
    int awaited_firmware_bytes;

    /* The camera. */
    struct stream streams[STREAM_COUNT];
    int64_t microframe, next_transfer_ns;
    uint8_t *film;
    size_t film_bytes;
};

bool handle_is_gone(const libusb_device_handle *handle);
bool handle_is_mute(const libusb_device_handle *handle);

/* Takes the audio device off the bus, which ends its handles and puts out the LED. */
void audio_leave(struct unit *unit, int away_ms);

/* These give a count of bytes or a libusb error. */
int handle_give_reply(libusb_device_handle *handle, uint8_t *reply);
int camera_take_command(libusb_device_handle *camera, const uint8_t *command, int bytes);
int camera_give_reply(libusb_device_handle *camera, uint8_t *reply);
int motor_control(libusb_device_handle *motor, uint8_t request, uint16_t value, uint8_t *reply);
int audio_take(libusb_device_handle *audio, const uint8_t *message, int bytes);
int audio_give(libusb_device_handle *audio, uint8_t *reply);

void stream_switch(libusb_device_handle *camera, enum stream_kind kind, bool running);

/* Fills the transfer with what the camera sends from its present microframe on. */
void stream_fill(libusb_device_handle *camera, enum stream_kind kind, struct libusb_transfer *transfer);
