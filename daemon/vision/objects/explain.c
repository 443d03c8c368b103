/* Says how far a label got in the last search, and what stopped it. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "vision/objects/detector.h"
#include "vision/objects/search/score.h"

__attribute__((format(printf, 3, 4))) static void say(struct explanation *explanation, const char *stage,
                                                      const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(explanation->reason, sizeof explanation->reason, format, arguments);
    va_end(arguments);
    explanation->stage = stage;
}

static void explain_verdict(const struct search *search, const struct verdict *verdict, double min_score,
                            struct explanation *explanation)
{
    const struct object_model *model = search->set->models[verdict->candidate.model];
    explanation->has_candidate = true;
    explanation->candidate = verdict_detection(search, verdict);
    if (verdict->rival >= 0 && logistic(verdict->odds) >= min_score) {
        const struct verdict *rival = &search->verdicts[verdict->rival];
        say(explanation, "rivals",
            "alone it would score %.2f, but '%s' fits the same surface better, at %.2f",
            logistic(verdict->odds), search->set->models[rival->candidate.model]->label, rival->score);
        return;
    }
    say(explanation, "verify", "it scores %.2f, under %.2f, above all because %s", verdict->score, min_score,
        score_complaint(verdict->evidence, score_kind(model, search_modalities(search, model))));
}

/* False if the label reached no verdict. */
static bool explain_verdicts(const struct search *search, int model, double min_score,
                             struct explanation *explanation)
{
    const struct verdict *best = NULL;
    bool reached = false;
    for (const struct verdict *verdict = search->verdicts; verdict < search->verdicts + search->verdict_count;
         verdict++) {
        reached |= verdict->candidate.model == model;
        if (!best && verdict->candidate.model == model && !verdict->repeat && verdict->score < min_score)
            best = verdict;
    }
    if (best)
        explain_verdict(search, best, min_score, explanation);
    else if (reached)
        say(explanation, "none", "every candidate that was verified was accepted");
    return reached;
}

static void explain_early_stages(const struct search *search, int model, struct explanation *explanation)
{
    int candidates = 0, matches = 0;
    for (int i = 0; i < search->candidate_count; i++)
        candidates += search->candidates[i].model == model;
    enum family family = model_family(search->set->models[model]);
    for (const struct seed *seed = search->seeds; seed < search->seeds + search->seed_count; seed++)
        for (int i = 0; i < seed->matches[family].count; i++)
            matches += seed->matches[family].list[i].model == model;
    if (candidates > 0)
        say(explanation, "align",
            "its %d poses lay on the depth worse than the %d that went on to be verified", candidates,
            search->verdict_count);
    else if (search->seed_count > 0)
        say(explanation, "root",
            "its templates matched %d times at %d seeds, and other labels' matched better", matches,
            search->seed_count);
    else
        say(explanation, "seeds", "from %g to %g m there is no surface of an object's size",
            search->options.range.near_m, search->options.range.far_m);
}

void object_detector_explain(const struct object_detector *detector, const char *label, double min_score,
                             struct explanation *explanation)
{
    const struct search *search = &detector->search;
    int model = 0;
    *explanation = (struct explanation){0};
    while (model < search->set->model_count && strcmp(search->set->models[model]->label, label) != 0)
        model++;
    if (!explain_verdicts(search, model, min_score, explanation))
        explain_early_stages(search, model, explanation);
}
