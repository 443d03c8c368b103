#include "sources/kinect/motor_keeper.h"

#include <errno.h>

#include "base/clock.h"
#include "sources/kinect/firmware.h"

/* Looking for an absent device costs nothing, while each try of a mute one holds frames up. */
#define AWAY_RETRY_NS (100 * NS_PER_MS)
#define RETRY_NS NS_PER_S
#define MUTE_RETRY_NS (10 * NS_PER_S)

/* One before the camera is opened, one after the reset, and one to spare. */
enum { MOST_UPLOADS = 3 };

#define GRAVITY_TOLERANCE_G 0.2F
#define GRAVITY_SMOOTHING 0.3F

void kinect_motor_keeper_detach(struct kinect_motor_keeper *keeper)
{
    kinect_motor_detach(&keeper->motor);
    keeper->led = NULL;
    keeper->up = vec3(0, 0, 0);
    keeper->next_try_ns = 0;
}

static void put_off(struct kinect_motor_keeper *keeper, int failure)
{
    keeper->is_away = failure == -ENODEV;
    keeper->next_try_ns = clock_steady_ns() + (keeper->is_away         ? AWAY_RETRY_NS
                                               : failure == -ETIMEDOUT ? MUTE_RETRY_NS
                                                                       : RETRY_NS);
}

/* Always a failure, since the motor does not work yet. */
static int leave_bootloader(struct kinect_motor_keeper *keeper)
{
    if (keeper->uploads == MOST_UPLOADS)
        return FAIL(&keeper->problem, EIO,
                    "its audio device has not started the firmware after %d uploads; check that audios.bin "
                    "is the one for a %s, and replug it",
                    MOST_UPLOADS, kinect_model_name(keeper->unit->model));
    int result = kinect_firmware_upload(&keeper->motor, &keeper->problem);
    keeper->uploads += result == 0 || result == -EIO;
    if (result < 0)
        return result;
    kinect_motor_keeper_detach(keeper);
    return FAIL(&keeper->problem, ENODEV, "its audio device is starting its firmware");
}

void kinect_motor_keeper_attach(struct kinect_motor_keeper *keeper)
{
    struct kinect_motor *motor = &keeper->motor;
    if (motor->handle && motor->in_bootloader && kinect_motor_has_left(motor))
        kinect_motor_keeper_detach(keeper);
    if ((motor->handle && !motor->in_bootloader) || clock_steady_ns() < keeper->next_try_ns)
        return;
    keeper->problem.text[0] = '\0';
    int result = motor->handle ? 0 : kinect_motor_attach(motor, keeper->unit, &keeper->problem);
    if (result == 0 && motor->in_bootloader)
        result = leave_bootloader(keeper);
    put_off(keeper, result);
}

/* A reading far from 1 g is a jolt, or no accelerometer at all. */
static bool follow_gravity(struct kinect_motor_keeper *keeper)
{
    struct vec3 acceleration_g;
    if (!kinect_motor_read_acceleration(&keeper->motor, &acceleration_g))
        return false;
    if (fabsf(vec3_length(acceleration_g) - 1) < GRAVITY_TOLERANCE_G)
        keeper->up = vec3_add(vec3_scale(keeper->up, 1 - GRAVITY_SMOOTHING),
                              vec3_scale(acceleration_g, GRAVITY_SMOOTHING));
    return true;
}

/* Newer 1473s re-enumerate unless their LED is set. libfreenect sets it as it opens the camera, but not if
 * its reset has just taken the audio device off the bus. */
static bool keep_lit(struct kinect_motor_keeper *keeper, const struct kinect_led *led)
{
    if (!led && keeper->unit->model != KINECT_1414)
        led = kinect_led_find("green", keeper->unit->model, &(struct error){0});
    if (!led || led == keeper->led)
        return true;
    keeper->led = led;
    return kinect_motor_light(&keeper->motor, led);
}

void kinect_motor_keeper_serve(struct kinect_motor_keeper *keeper, float tilt_deg,
                               const struct kinect_led *led)
{
    struct kinect_motor *motor = &keeper->motor;
    kinect_motor_keeper_attach(keeper);
    if (!motor->handle)
        return;
    bool answers = keep_lit(keeper, led);
    if (answers && !motor->in_bootloader)
        answers = (isnan(tilt_deg) || kinect_motor_tilt(motor, tilt_deg)) && follow_gravity(keeper);
    if (answers)
        return;
    bool has_left = kinect_motor_has_left(motor);
    kinect_motor_keeper_detach(keeper);
    if (has_left)
        kinect_motor_keeper_attach(keeper);
    else
        put_off(keeper, FAIL(&keeper->problem, motor->in_bootloader ? ETIMEDOUT : EIO, KINECT_MOTOR_MUTE));
}
