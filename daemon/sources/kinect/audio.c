#include "sources/kinect/audio.h"

#include <endian.h>

#include "base/numbers.h"

enum { ENDPOINT_OUT = 0x01, ENDPOINT_IN = 0x81, REQUEST_MAGIC = 0x06022009, STATUS_MAGIC = 0x0a6fe000 };
enum { STATUS_BYTES = 12 }; /* magic, tag, and 0 for success */

bool audio_send_request(libusb_device_handle *audio, struct audio_request request)
{
    uint32_t words[AUDIO_FOR_BOOTLOADER] = {htole32(REQUEST_MAGIC), htole32(request.tag),
                                            htole32(request.data_bytes), htole32(request.command),
                                            htole32(request.argument)};
    return audio_send_data(audio, words, request.form * sizeof *words);
}

bool audio_send_data(libusb_device_handle *audio, const void *data, size_t bytes)
{
    for (size_t sent = 0; sent < bytes; sent += AUDIO_PACKET_BYTES) {
        int taken, packet_bytes = min_int((int)(bytes - sent), AUDIO_PACKET_BYTES);
        if (libusb_bulk_transfer(audio, ENDPOINT_OUT, (uint8_t *)data + sent, packet_bytes, &taken,
                                 KINECT_ANSWER_MS))
            return false;
    }
    return true;
}

bool audio_receive_data(libusb_device_handle *audio, uint32_t words[AUDIO_PACKET_WORDS], int bytes)
{
    int given;
    return libusb_bulk_transfer(audio, ENDPOINT_IN, (uint8_t *)words, AUDIO_PACKET_BYTES, &given,
                                KINECT_ANSWER_MS) == 0 &&
           given == bytes;
}

bool audio_receive_success(libusb_device_handle *audio)
{
    uint32_t status[AUDIO_PACKET_WORDS];
    return audio_receive_data(audio, status, STATUS_BYTES) && le32toh(status[0]) == STATUS_MAGIC &&
           status[2] == 0;
}

/* The bootloader has one interface. */
bool audio_runs_firmware(libusb_device_handle *audio)
{
    struct libusb_config_descriptor *configuration;
    if (libusb_get_active_config_descriptor(libusb_get_device(audio), &configuration))
        return false;
    bool runs = configuration->bNumInterfaces > 1;
    libusb_free_config_descriptor(configuration);
    return runs;
}
