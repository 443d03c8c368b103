/* Position and orientation each pass through an alpha-beta filter with a memory of n measurements:
 *
 *     alpha = 2 (2n - 1) / (n (n + 1)),    beta = 6 / (n (n + 1))
 *
 * which is the least-squares line through them, so
 * steady motion has no lag. The memory grows while the line fits, and shrinks when it does not. That is the
 * idea of Casiez et al., "1 Euro filter" (2012), but they go by speed, which noise also has. We go by the
 * recent mean of the prediction's error, out of which noise cancels, measured against the track's own noise:
 * one filter then serves a mug that is known to a millimetre and a chair that is known to five centimetres.
 */
#include "vision/track/smoother.h"

#define LONGEST_MEMORY_S 3.0F
#define DRIFT_GAIN 0.3F
#define NOISE_GAIN 0.05F
#define DRIFT_FROM_NOISE 0.8F /* drift beyond this many noises is motion */

/* A turn this large from one frame to the next is a symmetric object seen another way, or a wrong pose. */
#define LEAP_RAD (30 * RAD_PER_DEG)
#define LEAP_RAD_PER_S 3.0F
enum { MOST_OUTLIERS = 2 };

/* The noise that is assumed until it has been measured. */
#define FIRST_NOISE_M 0.002F
#define FIRST_NOISE_RAD 0.02F

static struct vec3 blend(struct vec3 from, struct vec3 to, float gain)
{
    return vec3_add(from, vec3_scale(vec3_sub(to, from), gain));
}

/* Returns the correction to make to the prediction, given its error. */
static struct vec3 correct(struct smoother_channel *channel, struct vec3 error, float elapsed_s,
                           float noise_gain)
{
    /* Motion changes the error slowly, so the change in the error is mostly noise. Capping it keeps one jump
     * from passing for noise. */
    const float least_noise = 1e-5F, most_change = 3;
    float change = vec3_length(vec3_sub(error, channel->last_error)) * (float)M_SQRT1_2;
    channel->drift = blend(channel->drift, error, DRIFT_GAIN);
    float motion = vec3_length(channel->drift) / (DRIFT_FROM_NOISE * channel->noise);
    channel->noise +=
        noise_gain * (clamp_float(change, least_noise, most_change * channel->noise) - channel->noise);

    channel->memory_s = min_float(channel->memory_s + elapsed_s, LONGEST_MEMORY_S);
    if (motion > 1)
        channel->memory_s = max_float(channel->memory_s / square(motion), elapsed_s);
    float n = 1 + max_float(channel->memory_s / elapsed_s, 1);
    float alpha = 2 * (2 * n - 1) / (n * (n + 1)), beta = 6 / (n * (n + 1));
    channel->velocity = vec3_add(channel->velocity, vec3_scale(error, beta / elapsed_s));
    channel->last_error = vec3_scale(error, 1 - alpha);
    channel->drift = vec3_scale(channel->drift, 1 - alpha);
    return vec3_scale(error, alpha);
}

/* The axis of the turn from one orientation to another, times its angle. */
static struct vec3 turn_between(struct mat3 from, struct mat3 to)
{
    double quaternion[4];
    mat3_to_quaternion(mat3_multiply(to, mat3_transpose(from)), quaternion);
    struct vec3 axis = vec3_from_array(quaternion);
    float angle_rad = 2 * atan2f(vec3_length(axis), fabs(quaternion[3]));
    return vec3_scale(vec3_unit(axis), quaternion[3] < 0 ? -angle_rad : angle_rad);
}

/* Passes through a quaternion, so that rounding cannot build up into a skew. */
static struct mat3 turned(struct mat3 rotation, struct vec3 axis_rad)
{
    double quaternion[4];
    mat3_to_quaternion(mat3_multiply(mat3_rotation(axis_rad), rotation), quaternion);
    return mat3_from_quaternion(quaternion);
}

static void restart_turn(struct smoother *smoother, struct mat3 seen)
{
    smoother->pose.rotation = seen;
    smoother->turn = (struct smoother_channel){.noise = FIRST_NOISE_RAD};
    smoother->outliers = 0;
}

static void update_turn(struct smoother *smoother, struct mat3 seen, float elapsed_s, float noise_gain)
{
    struct mat3 predicted = turned(smoother->pose.rotation, vec3_scale(smoother->turn.velocity, elapsed_s));
    struct vec3 error = turn_between(predicted, seen);
    if (vec3_length(error) < LEAP_RAD) {
        smoother->pose.rotation = turned(predicted, correct(&smoother->turn, error, elapsed_s, noise_gain));
        smoother->outliers = 0;
    } else if (++smoother->outliers > MOST_OUTLIERS || LEAP_RAD_PER_S * elapsed_s > LEAP_RAD) {
        restart_turn(smoother, seen);
    }
}

struct pose smoother_update(struct smoother *smoother, struct pose seen, float elapsed_s)
{
    if (smoother->count == 0) {
        *smoother = (struct smoother){.count = 1, .pose = seen, .shift.noise = FIRST_NOISE_M};
        restart_turn(smoother, seen.rotation);
    } else if (elapsed_s > 0) {
        smoother->count += smoother->count * NOISE_GAIN < 1;
        float noise_gain = 1.0F / smoother->count;
        struct vec3 predicted =
            vec3_add(smoother->pose.position, vec3_scale(smoother->shift.velocity, elapsed_s));
        struct vec3 error = vec3_sub(seen.position, predicted);
        smoother->pose.position =
            vec3_add(predicted, correct(&smoother->shift, error, elapsed_s, noise_gain));
        update_turn(smoother, seen.rotation, elapsed_s, noise_gain);
    }
    return smoother->pose;
}
