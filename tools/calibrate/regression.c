#include "tools/calibrate/regression.h"

#include <string.h>

#include "base/memory.h"

static const double RIDGE = 0.004;       /* for each true example, on costs in deviations of their evidence */
static const double LEAST_SPREAD = 0.03; /* so that evidence that hardly varies is held back too */
static const double MOST_STEP = 1;
enum { ROUNDS = 400, BIAS = EVIDENCE_COUNT };

void examples_add(struct examples *examples, const float evidence[EVIDENCE_COUNT], bool is_true, float weight)
{
    RESIZE(examples->list, examples->count + 1);
    struct example *example = &examples->list[examples->count++];
    *example = (struct example){.is_true = is_true, .weight = weight};
    memcpy(example->evidence, evidence, sizeof example->evidence);
}

/* Sets the usual evidence, and each cost's penalty. */
static void study_true_examples(const struct examples *examples, float *usual, double *penalties)
{
    for (int k = 0; k < EVIDENCE_COUNT; k++) {
        double weight = 0, sum = 0, squares = 0;
        for (const struct example *example = examples->list; example < examples->list + examples->count;
             example++) {
            double counted = example->is_true ? example->weight : 0;
            weight += counted;
            sum += counted * example->evidence[k];
            squares += counted * square(example->evidence[k]);
        }
        usual[k] = (float)(sum / weight);
        penalties[k] =
            RIDGE * weight * pow(sqrt(fmax(squares / weight - square(usual[k]), 0)) + LEAST_SPREAD, 2);
    }
}

/* Newton's method on one weight at a time. Evidence is taken about its usual value, which parts it from the
 * bias. */
struct score_weights regression_fit(const struct examples *examples)
{
    struct score_weights weights = {0};
    double penalties[BIAS + 1] = {0}, values[BIAS + 1] = {0};
    float *odds = NEW(float, examples->count), *inputs = NEW(float, examples->count);
    study_true_examples(examples, weights.usual, penalties);
    for (int step = 0; step < ROUNDS * (BIAS + 1); step++) {
        int k = BIAS - step % (BIAS + 1);
        double slope = penalties[k] * values[k], curve = penalties[k];
        for (int i = 0; i < examples->count; i++) {
            const struct example *example = &examples->list[i];
            float chance = logistic(odds[i]);
            inputs[i] = k == BIAS ? 1 : weights.usual[k] - example->evidence[k];
            slope += example->weight * (chance - (float)example->is_true) * inputs[i];
            curve += example->weight * chance * (1 - chance) * square(inputs[i]);
        }
        double change = fmax(fmin(-slope / curve, MOST_STEP), -MOST_STEP);
        change = k == BIAS ? change : fmax(change, -values[k]);
        values[k] += change;
        for (int i = 0; i < examples->count; i++)
            odds[i] += (float)change * inputs[i];
    }
    weights.perfect_odds = (float)values[BIAS];
    for (int k = 0; k < EVIDENCE_COUNT; k++) {
        weights.costs[k] = (float)values[k];
        weights.perfect_odds += weights.costs[k] * weights.usual[k];
    }
    free(odds);
    free(inputs);
    return weights;
}
