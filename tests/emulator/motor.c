/* The motor, LED and accelerometer: a device of their own on a model 1414, and the audio device on later
 * ones. */
#include <endian.h>
#include <string.h>

#include "emulator.h"

enum { MOTOR_LED = 0x06, MOTOR_TILT = 0x31, MOTOR_STATE = 0x32 };
enum { AUDIO_REQUEST_MAGIC = 0x06022009, AUDIO_STATUS_MAGIC = 0x0a6fe000, AUDIO_STATE_WORDS = 26 };
enum { BOOT_WRITE = 0x03, BOOT_RUN = 0x04, AUDIO_LED = 0x10, AUDIO_STATE = 0x8032, AUDIO_TILT = 0x803b };

struct audio_request {
    uint32_t magic, tag, bytes, command;
    int32_t argument, unused;
};

static void tilt(struct unit *unit, int half_degrees)
{
    unit->tilt_half_deg = half_degrees;
    unit->tilt_commands++;
}

int motor_control(libusb_device_handle *motor, uint8_t request, uint16_t value, uint8_t *reply)
{
    struct unit *unit = motor->unit;
    const uint16_t state[] = {0, htobe16(unit->acceleration[0]), htobe16(unit->acceleration[1]),
                              htobe16(unit->acceleration[2]), (uint8_t)unit->tilt_half_deg};
    switch (request) {
    case MOTOR_LED:
        unit->led = value;
        return 0;
    case MOTOR_TILT:
        tilt(unit, (int16_t)value);
        return 0;
    case MOTOR_STATE:
        memcpy(reply, state, sizeof state);
        return sizeof state;
    default:
        return LIBUSB_ERROR_PIPE;
    }
}

static bool obey_as_bootloader(libusb_device_handle *audio, const struct audio_request *request)
{
    struct unit *unit = audio->unit;
    switch (request->command) {
    case AUDIO_LED:
        unit->led = request->argument;
        return true;
    case BOOT_WRITE:
        audio->awaited_firmware_bytes = (int)request->bytes;
        return true;
    case BOOT_RUN:
        audio->boots_after_status = true;
        return true;
    default:
        return false;
    }
}

static void boot(struct unit *unit)
{
    audio_leave(unit, unit->boot_away_ms);
    unit->boot_end_ns = unit->audio_back_ns;
    unit->firmware = !unit->rejects_firmware;
    unit->uploads++;
}

static bool obey_as_firmware(libusb_device_handle *audio, const struct audio_request *request)
{
    struct unit *unit = audio->unit;
    const int32_t state[AUDIO_STATE_WORDS] = {
        [4] = unit->acceleration[0], unit->acceleration[1], unit->acceleration[2], unit->tilt_half_deg / 2};
    switch (request->command) {
    case AUDIO_LED:
        unit->led = request->argument;
        return true;
    case AUDIO_TILT:
        tilt(unit, 2 * request->argument);
        return true;
    case AUDIO_STATE:
        memcpy(audio->reply, state, sizeof state);
        audio->reply_bytes = sizeof state;
        return true;
    default:
        return false;
    }
}

static void hash_upload(struct unit *unit, const uint8_t *message, int bytes)
{
    const uint32_t multiplier = 31;
    uint32_t hash = (uint32_t)unit->upload_hash * multiplier + bytes;
    for (int i = 0; i < bytes; i++)
        hash = hash * multiplier + message[i];
    unit->upload_hash = (int32_t)hash;
}

int audio_take(libusb_device_handle *audio, const uint8_t *message, int bytes)
{
    bool is_upload = audio->awaited_firmware_bytes > 0 || bytes == sizeof(struct audio_request);
    if (is_upload)
        hash_upload(audio->unit, message, bytes);
    if (audio->awaited_firmware_bytes > 0) {
        audio->awaited_firmware_bytes -= bytes;
        return bytes;
    }
    struct audio_request request = {0};
    if (bytes > (int)sizeof request)
        return LIBUSB_ERROR_PIPE;
    memcpy(&request, message, (size_t)bytes);
    audio->tag = request.tag;
    audio->owes_status = request.magic == AUDIO_REQUEST_MAGIC &&
                         (audio->unit->firmware ? obey_as_firmware : obey_as_bootloader)(audio, &request);
    return bytes;
}

int audio_give(libusb_device_handle *audio, uint8_t *reply)
{
    if (!audio->reply_bytes && audio->owes_status) {
        const uint32_t status[] = {AUDIO_STATUS_MAGIC, audio->tag, 0};
        memcpy(audio->reply, status, sizeof status);
        audio->reply_bytes = sizeof status;
        audio->owes_status = false;
        if (audio->boots_after_status)
            boot(audio->unit);
    }
    return audio->reply_bytes ? handle_give_reply(audio, reply) : LIBUSB_ERROR_TIMEOUT;
}
