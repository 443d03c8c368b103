/* Position and orientation each pass through an alpha-beta filter with a memory of n measurements:
 *
 *     alpha = 2 (2n - 1) / (n (n + 1)),    beta = 6 / (n (n + 1))
 *
 * which is the least-squares line through them, so steady motion has no lag. The memory grows while the line
 * fits, and shrinks when it does not. That is the idea of Casiez et al., "1 Euro filter" (2012), but they go
 * by speed, which noise also has. We go by the recent mean of the prediction's error, out of which noise
 * cancels, measured against the track's own noise: one filter then serves a mug that is known to a millimetre
 * and a chair that is known to five centimetres. */
#include "vision/world/pose_filter.h"

#define LONGEST_MEMORY_S 3.0F
#define LONGEST_COAST_S 0.3F
#define VELOCITY_TIME_S 0.3F /* two noisy measurements close in time are no proof of great speed */
#define DRIFT_GAIN 0.3F
#define NOISE_GAIN 0.05F
#define DRIFT_FROM_NOISE 0.8F    /* drift beyond this many noises is motion */
#define SURPRISE_FROM_NOISE 2.5F /* one error beyond this many is a fluke; two in a row are not */
#define QUICK_FRAME_S 0.1F       /* only so soon before the next measurement is one worth doubting */

/* The noise that is assumed until it has been measured. */
#define FIRST_NOISE_M 0.002F
#define FIRST_NOISE_RAD 0.02F

static struct vec3 blend(struct vec3 from, struct vec3 to, float gain)
{
    return vec3_add(from, vec3_scale(vec3_sub(to, from), gain));
}

static struct vec3 doubt_fluke(struct pose_channel *channel, struct vec3 error, float elapsed_s)
{
    float excess = vec3_length(error) / (SURPRISE_FROM_NOISE * channel->noise);
    bool doubted = excess > 1 && !channel->surprised && elapsed_s < QUICK_FRAME_S;
    channel->surprised = excess > 1;
    return doubted ? vec3_scale(error, 1 / excess) : error;
}

/* Returns the correction to make to the prediction, given its error. */
static struct vec3 correct(struct pose_channel *channel, struct vec3 error, float elapsed_s, float noise_gain)
{
    /* Motion changes the error slowly, so the change in the error is mostly noise. Capping it keeps one jump
     * from passing for noise. */
    const float least_noise = 1e-5F, most_change = 3;
    error = doubt_fluke(channel, error, elapsed_s);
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
    channel->velocity =
        vec3_add(channel->velocity, vec3_scale(error, min_float(beta / elapsed_s, 1 / VELOCITY_TIME_S)));
    channel->last_error = vec3_scale(error, 1 - alpha);
    channel->drift = vec3_scale(channel->drift, 1 - alpha);
    return vec3_scale(error, alpha);
}

struct pose_filter pose_filter_start(struct pose seen)
{
    return (struct pose_filter){
        .count = 1, .pose = seen, .shift.noise = FIRST_NOISE_M, .turn.noise = FIRST_NOISE_RAD};
}

struct pose pose_filter_predict(const struct pose_filter *filter, float elapsed_s)
{
    float coast_s = min_float(elapsed_s, LONGEST_COAST_S);
    return (struct pose){mat3_turned(filter->pose.rotation, vec3_scale(filter->turn.velocity, coast_s)),
                         vec3_add(filter->pose.position, vec3_scale(filter->shift.velocity, coast_s))};
}

void pose_filter_update(struct pose_filter *filter, struct pose seen, float elapsed_s)
{
    if (elapsed_s <= 0)
        return;
    filter->count += filter->count * NOISE_GAIN < 1;
    float noise_gain = 1.0F / filter->count;
    struct pose predicted = pose_filter_predict(filter, elapsed_s);
    struct vec3 shift = vec3_sub(seen.position, predicted.position),
                turn = mat3_turn_between_rad(predicted.rotation, seen.rotation);
    filter->pose.position =
        vec3_add(predicted.position, correct(&filter->shift, shift, elapsed_s, noise_gain));
    filter->pose.rotation =
        mat3_turned(predicted.rotation, correct(&filter->turn, turn, elapsed_s, noise_gain));
}
