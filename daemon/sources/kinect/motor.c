#include "sources/kinect/motor.h"

#include <endian.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "sources/kinect/audio.h"

enum { COUNTS_PER_G = 819 };

/* Control requests of the 1414's motor device. */
enum { REQUEST_LED = 0x06, REQUEST_TILT = 0x31, REQUEST_STATE = 0x32 };

/* Commands of the audio firmware. */
enum { AUDIO_LED = 0x10, AUDIO_STATE = 0x8032, AUDIO_TILT = 0x803b, AUDIO_STATE_BYTES = 104 };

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

static int explain_usb_error(int usb_error, const char *part, struct error *error)
{
    if (usb_error == LIBUSB_ERROR_NOT_FOUND || usb_error == LIBUSB_ERROR_NO_DEVICE)
        return FAIL(error, ENODEV,
                    "its %s device is off the bus; if this lasts for over 10 s, replug the Kinect", part);
    const char *cause = usb_error == LIBUSB_ERROR_ACCESS ? "may not be opened"
                        : usb_error == LIBUSB_ERROR_BUSY ? "is in use"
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
    if (result >= 0) {
        motor->in_bootloader = through_audio && !audio_runs_firmware(motor->handle);
        result = libusb_claim_interface(motor->handle, 0);
    }
    struct vec3 acceleration_g;
    if (result >= 0 && (motor->in_bootloader || kinect_motor_read_acceleration(motor, &acceleration_g)))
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

bool kinect_motor_has_left(const struct kinect_motor *motor)
{
    return libusb_kernel_driver_active(motor->handle, 0) == LIBUSB_ERROR_NO_DEVICE;
}

static bool control(struct kinect_motor *motor, uint8_t request, uint16_t value, void *reply, uint16_t bytes)
{
    uint8_t type = LIBUSB_REQUEST_TYPE_VENDOR | (bytes ? LIBUSB_ENDPOINT_IN : LIBUSB_ENDPOINT_OUT);
    return libusb_control_transfer(motor->handle, type, request, value, 0, reply, bytes, KINECT_ANSWER_MS) ==
           bytes;
}

static bool tell_audio(struct kinect_motor *motor, uint32_t command, uint32_t argument)
{
    struct audio_request request = {AUDIO_WITH_ARGUMENT, motor->tag++, command, argument, 0};
    return audio_send_request(motor->handle, request) && audio_receive_success(motor->handle);
}

static bool read_audio_state(struct kinect_motor *motor, uint32_t state[AUDIO_PACKET_WORDS])
{
    struct audio_request request = {AUDIO_WITHOUT_ARGUMENT, motor->tag++, AUDIO_STATE, 0, AUDIO_STATE_BYTES};
    return audio_send_request(motor->handle, request) &&
           audio_receive_data(motor->handle, state, AUDIO_STATE_BYTES) &&
           audio_receive_success(motor->handle);
}

bool kinect_motor_tilt(struct kinect_motor *motor, float angle_deg)
{
    if (motor->model == KINECT_1414)
        return control(motor, REQUEST_TILT, (uint16_t)round_int(2 * angle_deg), NULL, 0);
    return tell_audio(motor, AUDIO_TILT, (uint32_t)round_int(angle_deg));
}

bool kinect_motor_light(struct kinect_motor *motor, const struct kinect_led *led)
{
    if (motor->model == KINECT_1414)
        return control(motor, REQUEST_LED, led->motor_code, NULL, 0);
    return tell_audio(motor, AUDIO_LED, led->audio_code);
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
        if (!read_audio_state(motor, state))
            return false;
        for (int axis = 0; axis < 3; axis++)
            counts[axis] = (int16_t)le32toh(state[4 + axis]);
    }
    /* The accelerometer's axes point left, up and forward. */
    *acceleration_g = vec3_scale(vec3(-counts[0], -counts[1], counts[2]), 1.0F / COUNTS_PER_G);
    return true;
}
