/* Says how far a label got in the last search, and what stopped it. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "vision/objects/detector.h"
#include "vision/objects/verify/score.h"

__attribute__((format(printf, 3, 4))) static void say(struct explanation *explanation, const char *stage,
                                                      const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(explanation->reason, sizeof explanation->reason, format, arguments);
    va_end(arguments);
    explanation->stage = stage;
}

static void explain_checked(const struct object_detector *detector, const struct verified *checked,
                            double min_score, struct explanation *explanation)
{
    const struct query *query = &detector->query;
    const struct object_model *model = query->set->models[checked->hypothesis.model];
    explanation->has_candidate = true;
    explanation->candidate = checked_detection(query, checked);
    if (checked->rival >= 0 && logistic(checked->odds) >= min_score) {
        const struct verified *rival = &detector->ranked.list[checked->rival];
        say(explanation, "rivals",
            "alone it would score %.2f, but '%s' fits the same surface better, at %.2f",
            logistic(checked->odds), query->set->models[rival->hypothesis.model]->label, rival->score);
        return;
    }
    say(explanation, "verify", "it scores %.2f, under %.2f, above all because %s", checked->score, min_score,
        score_complaint(checked->features, score_kind(model, model_modalities(query, model))));
}

/* False if the label reached no checked. */
static bool explain_verified(const struct object_detector *detector, int model, double min_score,
                             struct explanation *explanation)
{
    const struct verified *best = NULL;
    bool reached = false;
    for (const struct verified *checked = detector->ranked.list;
         checked < detector->ranked.list + detector->ranked.count; checked++) {
        reached |= checked->hypothesis.model == model;
        if (!best && checked->hypothesis.model == model && !checked->repeat && checked->score < min_score)
            best = checked;
    }
    if (best)
        explain_checked(detector, best, min_score, explanation);
    else if (reached)
        say(explanation, "none", "every hypothesis that was verified was accepted");
    return reached;
}

static void explain_early_stages(const struct object_detector *detector, int model,
                                 struct explanation *explanation)
{
    const struct query *query = &detector->query;
    int hypotheses = 0, matches = 0;
    for (int i = 0; i < detector->proposed.count; i++)
        hypotheses += detector->proposed.list[i].model == model;
    enum family family = model_family(query->set->models[model]);
    for (const struct seed *seed = detector->seeds.list; seed < detector->seeds.list + detector->seeds.count;
         seed++)
        for (int i = 0; i < seed->matches[family].count; i++)
            matches += seed->matches[family].list[i].model == model;
    if (hypotheses > 0)
        say(explanation, "align",
            "its %d poses lay on the depth worse than the %d that went on to be verified", hypotheses,
            detector->ranked.count);
    else if (detector->seeds.count > 0)
        say(explanation, "root",
            "its templates matched %d times at %d seeds, and other labels' matched better", matches,
            detector->seeds.count);
    else
        say(explanation, "seeds", "from %g to %g m there is no surface of an object's size",
            query->options.range.near_m, query->options.range.far_m);
}

void object_detector_explain(const struct object_detector *detector, const char *label, double min_score,
                             struct explanation *explanation)
{
    const struct query *query = &detector->query;
    int model = 0;
    *explanation = (struct explanation){0};
    while (model < query->set->model_count && strcmp(query->set->models[model]->label, label) != 0)
        model++;
    if (!explain_verified(detector, model, min_score, explanation))
        explain_early_stages(detector, model, explanation);
}
