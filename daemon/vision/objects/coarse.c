/* Aligns every candidate on a few of its points, and keeps the best of each group for verification. */
#include <stdlib.h>

#include "vision/objects/align.h"
#include "vision/objects/tally.h"

static const float COARSE_STEPS = 4;
static const float COARSE_RIM_STRIDE = 4;
static const float COARSE_FIRST_M = 0.022F;
static const float COARSE_LAST_M = 0.012F;
static const float VERDICT_BUDGET = 40;
static const float VERDICTS_A_GROUP = 2;
static const float FIT_FLOATING = 1.5F;
static const float FIT_COVERED = 0.6F;
static const float FIT_TEXTURE = 0.7F;
static const float FIT_TINT = 0.02F;
static const float FIT_ROOT = 0.02F;
static const float FIT_SECOND = 0.3F;
enum { COARSE_POINTS = 64 };

static void align_candidate(void *context, int index, int worker)
{
    (void)worker;
    struct search *search = context;
    struct candidate *candidate = &search->candidates[index];
    const struct object_model *model = search->set->models[candidate->model];
    const struct view *view = &model->views[candidate->view];
    struct tally tally;
    align_view(search, view,
               &(struct align_plan){COARSE_POINTS, (int)COARSE_STEPS, (int)COARSE_RIM_STRIDE, COARSE_FIRST_M,
                                    COARSE_LAST_M},
               &candidate->pose);
    tally_view(search, view, &candidate->pose, COARSE_POINTS, &tally);

    float facing = (float)max_int(tally.facing, COARSE_POINTS / 2), own = 0, on = 0,
          wrong = (float)tally.floating;
    for (const struct segment_tally *met = tally.segments; met < tally.segments + tally.segment_count;
         met++) {
        bool is_own = met->id == candidate->segment;
        bool fits = is_own || search->segments.list[met->id].area_m2 < model->most_area_m2;
        own += is_own ? (float)met->on : 0;
        on += fits ? (float)met->on : 0;
        wrong += is_own ? (float)met->beneath : fits ? 0 : (float)met->on / 2;
    }
    float covered = own / COARSE_POINTS * view->area_m2 / search->segments.list[candidate->segment].area_m2;
    candidate->fit = (on - FIT_FLOATING * wrong) / facing + FIT_COVERED * min_float(covered, 1) -
                     FIT_ROOT * candidate->group_cost;
    if (search_modalities(search, model) & MODALITY_HUE)
        candidate->fit += FIT_TEXTURE * tally.texture - FIT_TINT * (tally.tint - 15);
}

static int compare_fits(const void *a, const void *b)
{
    const struct candidate *first = a, *second = b;
    if (first->fit != second->fit)
        return first->fit > second->fit ? -1 : 1;
    return first->group != second->group ? first->group - second->group : first->view - second->view;
}

void candidates_align(struct search *search)
{
    int taken[MOST_SEEDS * MATCHES_A_SEED] = {0};
    workers_run(search->workers, search->candidate_count, align_candidate, search);
    qsort(search->candidates, search->candidate_count, sizeof search->candidates[0], compare_fits);
    for (int i = 0; i < search->candidate_count; i++) {
        int before = taken[search->candidates[i].group]++;
        search->candidates[i].fit -= before >= (int)VERDICTS_A_GROUP ? 100 : FIT_SECOND * (float)before;
    }
    qsort(search->candidates, search->candidate_count, sizeof search->candidates[0], compare_fits);
    search->verdict_count = 0;
    for (int i = 0; i < search->candidate_count && i < (int)VERDICT_BUDGET && search->candidates[i].fit > -50;
         i++)
        search->verdicts[search->verdict_count++] =
            (struct verdict){.candidate = search->candidates[i], .rival = -1};
}
