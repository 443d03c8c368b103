/* Test-time augmentation: one network sees the cells as they are, and another their mirror image on a shifted
 * grid. The two sets of outputs are averaged, and a softmax gives each cell's probabilities. */
#include "vision/furniture/network/votes.h"

#include <string.h>

#include "base/memory.h"
#include "vision/furniture/cells/symmetry.h"

enum { MIRROR_SHIFT = 3 /* cells, so that every coarser level has other borders */ };

#define LEAST_PREDICTED_IOU 0.02F
#define LEAST_SIDE_M 0.1F
#define MOST_LOG_SIZE 1.5F
#define LARGEST_OUTPUT 30.0F /* keeps the votes of absurd weights finite */
#define NEGLIGIBLE_LOG_ODDS (-12.0F)

static void put_angle(float *terms, float angle_rad, float length)
{
    terms[0] = length * cosf(angle_rad);
    terms[1] = length * sinf(angle_rad);
}

static float along_angle(const float *terms, float angle_rad)
{
    return terms[0] * cosf(angle_rad) + terms[1] * sinf(angle_rad);
}

void box_to_terms(const struct upright_box *box, float terms[BOX_TERMS])
{
    terms[TERM_X] = box->x;
    terms[TERM_Y] = box->y;
    terms[TERM_BOTTOM] = box->bottom;
    terms[TERM_TOP] = box->top;
    terms[TERM_SIZE] = logf(box->depth_m * box->width_m) / 2;
    put_angle(terms + TERM_ASPECT, 2 * box->yaw_rad, logf(box->depth_m / box->width_m) / 2);
    put_angle(terms + TERM_AXES, 4 * box->yaw_rad, 1);
    put_angle(terms + TERM_FRONT, box->yaw_rad, 1);
}

struct upright_box box_from_terms(const float terms[BOX_TERMS])
{
    const float quarter_rad = PI_F / 2;
    float axis_rad = arc_tangent(terms[TERM_AXES + 1], terms[TERM_AXES]) / 4;
    float front_rad = arc_tangent(terms[TERM_FRONT + 1], terms[TERM_FRONT]);
    float yaw_rad = axis_rad + quarter_rad * rintf((front_rad - axis_rad) / quarter_rad);
    float aspect = along_angle(terms + TERM_ASPECT, 2 * yaw_rad), least = logf(LEAST_SIDE_M);
    return (struct upright_box){.x = terms[TERM_X],
                                .y = terms[TERM_Y],
                                .bottom = terms[TERM_BOTTOM],
                                .top = max_float(terms[TERM_TOP], terms[TERM_BOTTOM] + LEAST_SIDE_M),
                                .depth_m = expf(clamp_float(terms[TERM_SIZE] + aspect, least, MOST_LOG_SIZE)),
                                .width_m = expf(clamp_float(terms[TERM_SIZE] - aspect, least, MOST_LOG_SIZE)),
                                .yaw_rad = yaw_rad};
}

void vote_decode(const float *outputs, struct vec3 mean, struct vote *vote)
{
    float sum = vote->probabilities[NO_CLASS] = 1;
    for (int i = NO_CLASS + 1; i < OUTPUT_CLASSES; i++) {
        float log_odds = min_float(outputs[i] - outputs[NO_CLASS], 2 * LARGEST_OUTPUT);
        vote->probabilities[i] = log_odds > NEGLIGIBLE_LOG_ODDS ? expf(log_odds) : 0;
        sum += vote->probabilities[i];
    }
    for (int i = 0; i < OUTPUT_CLASSES; i++)
        vote->probabilities[i] /= sum;
    for (int i = 0; i < BOX_TERMS; i++)
        vote->terms[i] = clamp_float(outputs[OUTPUT_BOX + i], -LARGEST_OUTPUT, LARGEST_OUTPUT);
    vote->point = mean;
    vote->terms[TERM_X] += mean.x;
    vote->terms[TERM_Y] += mean.y;
    vote->predicted_iou = clamp_float(outputs[OUTPUT_IOU], LEAST_PREDICTED_IOU, 1);
}

struct voting *voting_create(enum cpu_level level)
{
    struct voting *voting = NEW(struct voting, 1);
    voting->kernel_map = kernel_map_create();
    voting->inference = inference_create(level);
    return voting;
}

void voting_destroy(struct voting *voting)
{
    if (!voting)
        return;
    kernel_map_destroy(voting->kernel_map);
    inference_destroy(voting->inference);
    free(voting);
}

static const float *run_mirrored(struct voting *voting, const struct network *network,
                                 const struct cells *cells)
{
    const struct symmetry mirror = symmetry_mirror();
    for (int cell = 0; cell < cells->count; cell++) {
        struct cell_place place = cells->places[cell];
        voting->mirrored_places[cell] =
            (struct cell_place){CELLS_ACROSS - 1 - place.x + MIRROR_SHIFT, place.y + MIRROR_SHIFT, place.z};
        symmetry_apply(&mirror, cells->descriptors[cell], voting->mirrored[cell]);
    }
    kernel_map_build(voting->kernel_map, voting->mirrored_places, cells->count);
    return inference_run(voting->inference, network, voting->kernel_map, voting->mirrored[0]);
}

void voting_run(struct voting *voting, const struct network *first, const struct network *second,
                const struct cells *cells)
{
    kernel_map_build(voting->kernel_map, cells->places, cells->count);
    memcpy(voting->outputs,
           inference_run(voting->inference, first, voting->kernel_map, cells->descriptors[0]),
           cells->count * sizeof *voting->outputs);
    const float *mirrored = run_mirrored(voting, second, cells);
    /* A mirror takes the yaw to pi minus the yaw. */
    float signs[NETWORK_OUTPUTS];
    for (int i = 0; i < NETWORK_OUTPUTS; i++) {
        int term = i - OUTPUT_BOX;
        signs[i] =
            term == TERM_X || term == TERM_ASPECT + 1 || term == TERM_AXES + 1 || term == TERM_FRONT ? -1 : 1;
    }
    for (int cell = 0; cell < cells->count; cell++, mirrored += NETWORK_OUTPUTS) {
        float mean[NETWORK_OUTPUTS];
        for (int i = 0; i < NETWORK_OUTPUTS; i++)
            mean[i] = (voting->outputs[cell][i] + signs[i] * mirrored[i]) / 2;
        vote_decode(mean, cells->means[cell], &voting->votes[cell]);
    }
}
