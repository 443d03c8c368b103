/* Says how far a label got in the last search, and what stopped it. */
#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"
#include "vision/objects/detector.h"

__attribute__((format(printf, 3, 4))) static void say(struct explanation *explanation, const char *stage,
                                                      const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(explanation->reason, sizeof explanation->reason, format, arguments);
    va_end(arguments);
    explanation->stage = stage;
}

static void explain_instance(const struct object_detector *detector, const struct instance *instance,
                             double min_score, struct explanation *explanation)
{
    const struct query *query = &detector->query;
    float alone = logistic(instance->verified->odds);
    explanation->has_candidate = true;
    explanation->candidate = instance_detection(query, instance);
    if (instance->rival != NO_RIVAL && alone >= min_score) {
        const struct instance *rival = &detector->instances.list[instance->rival];
        say(explanation, "rivals",
            "alone it would score %.2f, but '%s' fits the same surface better, at %.2f", alone,
            hypothesis_model(query, &rival->verified->hypothesis)->label, rival->score);
    } else if (alone >= min_score && logistic(instance->verified->odds + instance->prior_odds) < min_score) {
        say(explanation, "rivals",
            "alone it would score %.2f, but it would be the second of its label in view", alone);
    } else if (alone >= min_score) {
        say(explanation, "rivals",
            "alone it would score %.2f, but another label fits the same surface nearly as well", alone);
    } else {
        say(explanation, "verify", "it scores %.2f, under %.2f, above all because %s", instance->score,
            min_score,
            network_complaint(model_verifier(query, hypothesis_model(query, &instance->verified->hypothesis)),
                              instance->verified->features));
    }
}

/* False if no hypothesis of the model was verified. */
static bool explain_verified(const struct object_detector *detector, int model, double min_score,
                             struct explanation *explanation)
{
    bool accepted = false;
    for (const struct instance *instance = detector->instances.list;
         instance < detector->instances.list + detector->instances.count; instance++) {
        if (instance->verified->hypothesis.model != model)
            continue;
        if (instance->score < min_score) {
            explain_instance(detector, instance, min_score, explanation);
            return true;
        }
        accepted = true;
    }
    const struct verified *best = NULL;
    for (const struct verified *verified = detector->verified.list;
         verified < detector->verified.list + detector->verified.count; verified++)
        if (verified->hypothesis.model == model && verified->odds > (best ? best->odds : -INFINITY))
            best = verified;
    if (accepted)
        say(explanation, "none", "no other place in the frame looks like it");
    else if (best)
        explain_instance(detector, &(struct instance){best, NO_RIVAL, logistic(best->odds), 0}, min_score,
                         explanation);
    return accepted || best;
}

static void explain_early_stages(const struct object_detector *detector, int model,
                                 struct explanation *explanation)
{
    const struct query *query = &detector->query;
    enum family family = model_family(query->set->models[model]);
    int matches = 0, seeds = 0;
    for (const struct matched_seeds *round = detector->matched;
         round < detector->matched + COUNT_OF(detector->matched); round++)
        for (const struct matched_seed *seed = round->list; seed < round->list + round->count;
             seed++, seeds++)
            for (int i = 0; i < seed->matches[family].count; i++)
                matches += seed->matches[family].list[i].model == model;
    if (matches > 0)
        say(explanation, "align",
            "parts of it matched, but ICP could not fit the whole of it to the depth there");
    else if (seeds > 0 || detector->regions.count > 0)
        say(explanation, "root", "nothing in view has its size and colours, or matches a part of it");
    else
        say(explanation, "seeds", "from %g to %g m nothing of an object's size is in view",
            query->options.range.near_m, query->options.range.far_m);
}

void object_detector_explain(const struct object_detector *detector, const char *label, double min_score,
                             struct explanation *explanation)
{
    int model = object_set_find(detector->query.set, label);
    *explanation = (struct explanation){0};
    if (!explain_verified(detector, model, min_score, explanation))
        explain_early_stages(detector, model, explanation);
}
