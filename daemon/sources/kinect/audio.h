/* The bulk messages of a Kinect's audio device. Its bootloader takes the firmware through them, and on later
 * models that firmware takes the commands for the motor. Each call is false unless it is done in time. */
#pragma once

#include <libusb.h>
#include <stdbool.h>

enum { KINECT_ANSWER_MS = 250, AUDIO_PACKET_BYTES = 512, AUDIO_PACKET_WORDS = AUDIO_PACKET_BYTES / 4 };

/* How many of a request's words are sent. */
enum audio_form { AUDIO_WITHOUT_ARGUMENT = 4, AUDIO_WITH_ARGUMENT, AUDIO_FOR_BOOTLOADER };

struct audio_request {
    enum audio_form form;
    uint32_t tag, command, argument;
    uint32_t data_bytes; /* that follow the request, in either direction */
};

bool audio_send_request(libusb_device_handle *audio, struct audio_request request);
bool audio_send_data(libusb_device_handle *audio, const void *data, size_t bytes);
bool audio_receive_data(libusb_device_handle *audio, uint32_t words[AUDIO_PACKET_WORDS], int bytes);

/* Every exchange ends with this. */
bool audio_receive_success(libusb_device_handle *audio);

bool audio_runs_firmware(libusb_device_handle *audio);
