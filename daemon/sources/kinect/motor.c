#include "sources/kinect/motor.h"

#include <endian.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"

enum { TIMEOUT_MS = 250, COUNTS_PER_G = 819 };

/* Control requests of the 1414's motor device. */
enum { REQUEST_LED = 0x06, REQUEST_TILT = 0x31, REQUEST_STATE = 0x32 };

/* Bulk messages of the audio firmware. */
enum { AUDIO_OUT = 0x01, AUDIO_IN = 0x81, AUDIO_PACKET_WORDS = 128, AUDIO_STATE_BYTES = 104 };
enum { AUDIO_REQUEST_MAGIC = 0x06022009, AUDIO_REPLY_MAGIC = 0x0a6fe000 };
enum { AUDIO_LED = 0x10, AUDIO_STATE = 0x8032, AUDIO_TILT = 0x803b };

struct kinect_led {
    const char *colour;
    uint16_t motor_code;
    uint32_t audio_code; /* 0 if later models lack the colour */
};

static const struct kinect_led leds[] = {{"off", 0, 1},    {"green", 1, 3},       {"red", 2, 4},
                                         {"yellow", 3, 0}, {"blink-green", 4, 2}, {"blink-red-yellow", 6, 0}};

const struct kinect_led *kinect_led_find(const char *colour, enum kinect_model model, struct error *error)
{
    char colours[ERROR_TEXT_BYTES / 4] = "";
    for (const struct kinect_led *led = leds; led < leds + COUNT_OF(leds); led++) {
        if (model != KINECT_1414 && !led->audio_code)
            continue;
        if (strcasecmp(colour, led->colour) == 0)
            return led;
        size_t length = strlen(colours);
        snprintf(colours + length, sizeof colours - length, "%s%s", length ? ", " : "", led->colour);
    }
    error_write(error, "the LED of a %s can only be %s", kinect_model_name(model), colours);
    return NULL;
}

/* The bootloader has one interface. */
static bool runs_firmware(libusb_device_handle *audio)
{
    struct libusb_config_descriptor *configuration;
    if (libusb_get_active_config_descriptor(libusb_get_device(audio), &configuration))
        return false;
    bool runs = configuration->bNumInterfaces > 1;
    libusb_free_config_descriptor(configuration);
    return runs;
}

static int explain_usb_error(int usb_error, const char *part, struct error *error)
{
    const char *cause = usb_error == LIBUSB_ERROR_NOT_FOUND ? "is off the bus for now"
                        : usb_error == LIBUSB_ERROR_ACCESS  ? "may not be opened"
                        : usb_error == LIBUSB_ERROR_BUSY    ? "is in use"
                                                            : "does not open";
    struct kinect_diagnosis diagnosis;
    kinect_diagnose(&diagnosis, kinect_state_of_usb_error(usb_error), "its %s device %s", part, cause);
    return FAIL(error, EIO, "%s", diagnosis.reason);
}

int kinect_motor_attach(struct kinect_motor *motor, const struct kinect_unit *unit, struct error *error)
{
    *motor = (struct kinect_motor){.model = unit->model};
    bool through_audio = unit->model != KINECT_1414;
    int result = kinect_unit_find_part(unit, through_audio ? KINECT_AUDIO : KINECT_MOTOR, &motor->handle);
    if (result >= 0 && through_audio && !runs_firmware(motor->handle)) {
        kinect_motor_detach(motor);
        return FAIL(error, ENOTSUP,
                    "a %s needs firmware for them, which is missing; put Microsoft's audios.bin in "
                    "/usr/local/share/libfreenect and replug the Kinect",
                    kinect_model_name(unit->model));
    }
    if (result >= 0)
        result = libusb_claim_interface(motor->handle, 0);
    struct vec3 acceleration_g;
    if (result >= 0 && kinect_motor_read_acceleration(motor, &acceleration_g))
        return 0;
    kinect_motor_detach(motor);
    if (result >= 0)
        return FAIL(error, ETIMEDOUT, KINECT_MOTOR_MUTE);
    return explain_usb_error(result, through_audio ? "audio" : "motor", error);
}

void kinect_motor_detach(struct kinect_motor *motor)
{
    if (motor->handle) {
        libusb_release_interface(motor->handle, 0);
        libusb_close(motor->handle);
    }
    motor->handle = NULL;
}

static bool holds_firmware(const char *folder, const char *subfolder)
{
    if (!folder)
        return false;
    char *path = memory_format("%s%s/audios.bin", folder, subfolder);
    bool holds = file_exists(path);
    free(path);
    return holds;
}

bool kinect_motor_awaits_upload(const struct kinect_unit *unit)
{
    if (!holds_firmware(getenv("LIBFREENECT_FIRMWARE_PATH"), "") &&
        !holds_firmware(getenv("HOME"), "/.libfreenect") &&
        !holds_firmware("/usr/local/share/libfreenect", "") && !holds_firmware("/usr/share/libfreenect", ""))
        return false;
    libusb_device_handle *audio;
    if (unit->model == KINECT_1414 || kinect_unit_find_part(unit, KINECT_AUDIO, &audio) < 0)
        return false;
    bool awaits = !runs_firmware(audio);
    libusb_close(audio);
    return awaits;
}

static bool control(struct kinect_motor *motor, uint8_t request, uint16_t value, void *reply, uint16_t bytes)
{
    uint8_t type = LIBUSB_REQUEST_TYPE_VENDOR | (bytes ? LIBUSB_ENDPOINT_IN : LIBUSB_ENDPOINT_OUT);
    return libusb_control_transfer(motor->handle, type, request, value, 0, reply, bytes, TIMEOUT_MS) == bytes;
}

static int bulk(struct kinect_motor *motor, uint8_t endpoint, uint32_t *words, int count)
{
    int bytes = 0;
    int result = libusb_bulk_transfer(motor->handle, endpoint, (uint8_t *)words, count * (int)sizeof *words,
                                      &bytes, TIMEOUT_MS);
    return result ? result : bytes;
}

/* A request for `state` has no argument. Every request ends with a status: magic, tag and 0. */
static bool ask_audio(struct kinect_motor *motor, uint32_t command, uint32_t argument,
                      uint32_t state[AUDIO_PACKET_WORDS])
{
    uint32_t request[] = {htole32(AUDIO_REQUEST_MAGIC), htole32(motor->tag++),
                          htole32(state ? AUDIO_STATE_BYTES : 0), htole32(command), htole32(argument)};
    uint32_t status[AUDIO_PACKET_WORDS] = {0};
    return bulk(motor, AUDIO_OUT, request, state ? 4 : 5) > 0 &&
           (!state || bulk(motor, AUDIO_IN, state, AUDIO_PACKET_WORDS) == AUDIO_STATE_BYTES) &&
           bulk(motor, AUDIO_IN, status, AUDIO_PACKET_WORDS) > 0 && le32toh(status[0]) == AUDIO_REPLY_MAGIC &&
           status[2] == 0;
}

bool kinect_motor_tilt(struct kinect_motor *motor, float angle_deg)
{
    if (motor->model == KINECT_1414)
        return control(motor, REQUEST_TILT, (uint16_t)round_int(2 * angle_deg), NULL, 0);
    return ask_audio(motor, AUDIO_TILT, (uint32_t)round_int(angle_deg), NULL);
}

bool kinect_motor_light(struct kinect_motor *motor, const struct kinect_led *led)
{
    if (motor->model == KINECT_1414)
        return control(motor, REQUEST_LED, led->motor_code, NULL, 0);
    return ask_audio(motor, AUDIO_LED, led->audio_code, NULL);
}

bool kinect_motor_read_acceleration(struct kinect_motor *motor, struct vec3 *acceleration_g)
{
    int16_t counts[3];
    if (motor->model == KINECT_1414) {
        uint16_t state[5];
        if (!control(motor, REQUEST_STATE, 0, state, sizeof state))
            return false;
        for (int axis = 0; axis < 3; axis++)
            counts[axis] = (int16_t)be16toh(state[1 + axis]);
    } else {
        uint32_t state[AUDIO_PACKET_WORDS];
        if (!ask_audio(motor, AUDIO_STATE, 0, state))
            return false;
        for (int axis = 0; axis < 3; axis++)
            counts[axis] = (int16_t)le32toh(state[4 + axis]);
    }
    /* The accelerometer's axes point left, up and forward. */
    *acceleration_g = vec3_scale(vec3(-counts[0], -counts[1], counts[2]), 1.0F / COUNTS_PER_G);
    return true;
}
