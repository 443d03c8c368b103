/* Naive Bayes over viewpoints, tempered because a look-alike looks alike from every side:
 *
 *     logit(p) = logit(best) - 1 / frames(best) + sum over the others of weight * (logit(s) - logit(neutral))
 *
 * Frames from one viewpoint show the same picture, so they are averaged, never added. The term in `frames`
 * discounts a best score that may be one lucky frame. */
#include "vision/world/evidence.h"

#include <stddef.h>

#define DISTINCT_SHARE 0.12F /* of the distance: 7 degrees round the object */
#define LEAST_SCORE 0.05F
#define MOST_SCORE 0.99F
#define RISE_GAIN 0.25F

/* After so many frames a viewpoint's score can only rise: a later fall means that the object has turned or
 * the light has changed, not that it was mistaken. */
enum { AVERAGED_FRAMES = 8 };

static float log_odds(float score)
{
    score = clamp_float(score, LEAST_SCORE, MOST_SCORE);
    return logf(score / (1 - score));
}

/* With no room for a new one, the weakest gives way. */
static struct evidence_viewpoint *find_viewpoint(struct evidence *evidence, struct vec3 eye)
{
    struct evidence_viewpoint *nearest = NULL, *weakest = evidence->viewpoints;
    float nearest_m = DISTINCT_SHARE * vec3_length(eye);
    for (struct evidence_viewpoint *each = evidence->viewpoints;
         each < evidence->viewpoints + evidence->count; each++) {
        float apart_m = vec3_length(vec3_sub(each->eye, eye));
        if (apart_m < nearest_m) {
            nearest = each;
            nearest_m = apart_m;
        }
        weakest = each->score < weakest->score ? each : weakest;
    }
    if (nearest)
        return nearest;
    struct evidence_viewpoint *made =
        evidence->count < EVIDENCE_VIEWPOINTS ? &evidence->viewpoints[evidence->count++] : weakest;
    *made = (struct evidence_viewpoint){.eye = eye};
    return made;
}

void evidence_add(struct evidence *evidence, struct vec3 eye, float score)
{
    struct evidence_viewpoint *viewpoint = find_viewpoint(evidence, eye);
    if (viewpoint->frames < AVERAGED_FRAMES)
        viewpoint->score += (score - viewpoint->score) / (float)++viewpoint->frames;
    else if (score > viewpoint->score)
        viewpoint->score += RISE_GAIN * (score - viewpoint->score);
}

float evidence_best(const struct evidence *evidence)
{
    float best = 0;
    for (int i = 0; i < evidence->count; i++)
        best = max_float(best, evidence->viewpoints[i].score);
    return best;
}

float evidence_score(const struct evidence *evidence, struct evidence_weights weights)
{
    float best = -INFINITY, best_term = 0, sum = 0;
    for (int i = 0; i < evidence->count; i++) {
        const struct evidence_viewpoint *viewpoint = &evidence->viewpoints[i];
        float own = log_odds(viewpoint->score), excess = own - log_odds(weights.neutral_score);
        float term = excess * (excess > 0 ? weights.support : weights.doubt);
        sum += term;
        own -= 1 / (float)viewpoint->frames;
        if (own > best) {
            best = own;
            best_term = term;
        }
    }
    return min_float(logistic(best + sum - best_term), MOST_SCORE);
}
