/* The camera's commands. A command and its reply are a header of four words (magic, length in words, command,
 * tag) and a payload. */
#include <string.h>

#include "base/clock.h"
#include "emulator.h"

enum { HEADER_WORDS = 4, HEADER_BYTES = 2 * HEADER_WORDS, COMMAND_WORDS = HEADER_WORDS + 5 };
enum { COMMAND_MAGIC = 'G' | 'M' << 8, REPLY_MAGIC = 'R' | 'B' << 8 };
enum {
    READ_REGISTER = 0x02,
    WRITE_REGISTER = 0x03,
    READ_CONSTANTS = 0x04,
    READ_BLOCK = 0x16,
    SENSOR_REGISTER = 0x95
};
enum { REGISTER_COLOUR = 0x05, REGISTER_DEPTH = 0x06 };
enum { BLOCK_SHIFT = 0x00, BLOCK_REGISTRATION = 0x40, BLOCK_PADDING = 0x41 };
enum { REGISTRATION_FIELDS = 29, DX_START = 5, DY_START = 10, DXDX_START = 17, DYDY_START = 20 };

/* Every reply begins with a status word, which is all that a failed one has. */
enum { STATUS_BYTES = 2 };

static int read_constants(const struct unit *unit, uint8_t *payload)
{
    if (unit->calibration == CALIBRATION_NO_CONSTANTS)
        return STATUS_BYTES;
    /* Distances to the emitter, the colour camera and the reference plane,
     * and a pixel's size on that plane. */
    const float constants[] = {7.5F, 2.3F, 120, 0.1042F};
    const int offset = 94;
    memcpy(payload + offset, constants, sizeof constants);
    return unit->model == MODEL_1414 ? 322 : 334;
}

static int read_block(const struct unit *unit, int block, uint8_t *contents)
{
    const uint16_t shift = 200, padding[3] = {(uint16_t)unit->start_lines};
    const int32_t registration[REGISTRATION_FIELDS] = {[DX_START] = unit->registration_start[0],
                                                       [DY_START] = unit->registration_start[1],
                                                       [DXDX_START] = unit->registration_slope,
                                                       [DYDY_START] = unit->registration_slope};
    if (block == BLOCK_SHIFT) {
        memcpy(contents, &shift, sizeof shift);
        return sizeof shift;
    }
    if (block == BLOCK_REGISTRATION && unit->calibration != CALIBRATION_NO_REGISTRATION) {
        memcpy(contents, registration, sizeof registration);
        return sizeof registration;
    }
    if (block == BLOCK_PADDING) {
        memcpy(contents, padding, sizeof padding);
        return sizeof padding;
    }
    return 0;
}

/* Returns the size of the reply's payload, which starts out as zeros. */
static int obey(libusb_device_handle *camera, int command, const uint16_t *arguments, uint8_t *payload)
{
    switch (command) {
    case WRITE_REGISTER:
        if (arguments[0] == REGISTER_DEPTH || arguments[0] == REGISTER_COLOUR)
            stream_switch(camera, arguments[0] == REGISTER_DEPTH ? STREAM_DEPTH : STREAM_COLOUR,
                          arguments[1]);
        return STATUS_BYTES;
    case READ_REGISTER:
        return STATUS_BYTES + 2;
    case SENSOR_REGISTER:
        return STATUS_BYTES + 4;
    case READ_CONSTANTS:
        camera->unit->opens_during_boot += clock_steady_ns() < camera->unit->boot_end_ns;
        return read_constants(camera->unit, payload);
    case READ_BLOCK:
        return STATUS_BYTES + read_block(camera->unit, arguments[0], payload + STATUS_BYTES);
    default:
        return STATUS_BYTES;
    }
}

int camera_take_command(libusb_device_handle *camera, const uint8_t *command, int bytes)
{
    uint16_t words[COMMAND_WORDS] = {0};
    if (bytes > (int)sizeof words)
        return LIBUSB_ERROR_PIPE;
    memcpy(words, command, (size_t)bytes);
    if (words[0] != COMMAND_MAGIC)
        return LIBUSB_ERROR_PIPE;
    if (handle_is_mute(camera))
        return bytes;
    memset(camera->reply, 0, sizeof camera->reply);
    int payload_bytes = obey(camera, words[2], words + HEADER_WORDS, camera->reply + HEADER_BYTES);
    const uint16_t header[HEADER_WORDS] = {REPLY_MAGIC, (uint16_t)(payload_bytes / 2), words[2], words[3]};
    memcpy(camera->reply, header, sizeof header);
    camera->reply_bytes = HEADER_BYTES + payload_bytes;
    return bytes;
}

/* No bytes means "not yet". */
int camera_give_reply(libusb_device_handle *camera, uint8_t *reply)
{
    camera->unit->unanswered_polls += camera->reply_bytes == 0;
    return handle_give_reply(camera, reply);
}
