/* The loss of a cell is  2 * cross_entropy(class shares) + sum over the box's terms of weight *
 * smooth_L1(error)
 * + (predicted IoU - IoU)^2, of which the last two apply only to a cell that is part of an instance. */
#include "lab/train/network/loss.h"

#include <string.h>

#define USUAL_INSTANCE_CELLS 100.0F
#define SYNTHETIC_CLASS_WEIGHT 0.5F /* synthetic rooms are there for their boxes */
#define NO_CLASS_WEIGHT 0.6F
#define IOU_WEIGHT 2.0F
#define PSEUDO_LABEL_WEIGHT 0.4F
#define TRUNCATED_WEIGHT 0.35F

/* The error counts squared up to `smooth_within`, and in proportion past it. */
static const struct {
    float weight, smooth_within;
} TERM_LOSSES[BOX_TERMS] = {
    [TERM_X] = {0.7F, 0.05F},         [TERM_Y] = {0.7F, 0.05F},         [TERM_BOTTOM] = {0.4F, 0.05F},
    [TERM_TOP] = {0.5F, 0.05F},       [TERM_SIZE] = {0.9F, 0.05F},      [TERM_ASPECT] = {0.5F, 0.1F},
    [TERM_ASPECT + 1] = {0.5F, 0.1F}, [TERM_AXES] = {0.4F, 0.8F},       [TERM_AXES + 1] = {0.4F, 0.8F},
    [TERM_FRONT] = {0.35F, 0.8F},     [TERM_FRONT + 1] = {0.35F, 0.8F},
};

/* A chair counts as much as a bed when they are scored, so its few cells weigh more. */
static float cell_weight(const struct sample *sample, const struct cell_truth *truth)
{
    const float least = 0.5F, most = 2.5F;
    if (truth->instance == NO_INSTANCE)
        return truth->class_id == NO_CLASS ? NO_CLASS_WEIGHT : 1;
    return clamp_float(sqrtf(USUAL_INSTANCE_CELLS / (float)sample->instance_cells[truth->instance]), least,
                       most);
}

static void box_gradient(const struct instance *instance, const struct vote *vote, float weight,
                         float *gradient)
{
    const struct upright_box *box = &instance->box;
    weight *= instance->is_pseudo_label ? PSEUDO_LABEL_WEIGHT : 1;
    float terms[BOX_TERMS], per_side = 1 / sqrtf(sqrtf(box->depth_m * box->width_m));
    box_to_terms(box, terms);
    for (int term = 0; term < (instance->is_pseudo_label ? TERM_FRONT : BOX_TERMS); term++)
        gradient[OUTPUT_BOX + term] =
            weight * TERM_LOSSES[term].weight * (term <= TERM_Y ? per_side : 1) *
            clamp_float((vote->terms[term] - terms[term]) / TERM_LOSSES[term].smooth_within, -1, 1);
    /* A truncated pseudo-label knows nothing of the part that is out of view, so a larger box costs less. */
    if (instance->is_truncated) {
        float *box_part = gradient + OUTPUT_BOX;
        box_part[TERM_SIZE] = min_float(box_part[TERM_SIZE], TRUNCATED_WEIGHT * box_part[TERM_SIZE]);
        box_part[TERM_X] *= TRUNCATED_WEIGHT;
        box_part[TERM_Y] *= TRUNCATED_WEIGHT;
        box_part[TERM_ASPECT] *= TRUNCATED_WEIGHT;
        box_part[TERM_ASPECT + 1] *= TRUNCATED_WEIGHT;
    }
    struct upright_box voted = box_from_terms(vote->terms);
    gradient[OUTPUT_IOU] = weight * IOU_WEIGHT * (vote->predicted_iou - upright_iou(&voted, box));
}

void loss_gradient(const struct sample *sample, const float *outputs, float *gradients)
{
    const float negligible = 1e-7F; /* denormal numbers would slow every product that follows */
    float class_weight = sample->is_synthetic ? SYNTHETIC_CLASS_WEIGHT : 1;

    memset(gradients, 0, sizeof(float) * sample->cells->count * NETWORK_OUTPUTS);
    for (int cell = 0; cell < sample->cells->count; cell++, gradients += NETWORK_OUTPUTS) {
        const struct cell_truth *truth = &sample->truths[cell];
        float weight = cell_weight(sample, truth);
        struct vote vote;
        vote_decode(outputs + cell * NETWORK_OUTPUTS, sample->cells->means[cell], &vote);
        for (int id = 0; id < OUTPUT_CLASSES; id++) {
            float excess = vote.probabilities[id] - truth->shares[id];
            gradients[id] = fabsf(excess) > negligible ? 2 * class_weight * weight * excess : 0;
        }
        if (truth->instance != NO_INSTANCE)
            box_gradient(&sample->room.instances.items[truth->instance], &vote, weight, gradients);
    }
}
