#include "vision/objects/propose/propose.h"

void propose_from_priors(const struct query *query, const struct object_prior *priors, int count,
                         struct hypotheses *hypotheses)
{
    hypotheses->count = 0;
    for (const struct object_prior *prior = priors; prior < priors + count; prior++) {
        int model = object_set_find(query->set, prior->label);
        if (model != NO_MODEL && prior->view < query->set->models[model]->view_count &&
            prior->pose.position.z > 0)
            hypotheses_add(hypotheses, (struct hypothesis){.origin = FROM_PRIOR,
                                                           .model = model,
                                                           .view = prior->view,
                                                           .pose = prior->pose});
    }
}
