/* The state of one search, which its stages fill in turn:
 *
 *     seeds -> root filter -> candidates -> coarse alignment -> verification -> rivals -> review
 *
 * Every list has a fixed greatest length, so that a frame's time is bounded whatever it shows. */
#pragma once

#include "vision/objects/search/evidence.h"
#include "vision/objects/set.h"

enum {
    MOST_SEEDS = 512,
    MATCHES_A_SEED = 4,
    MOST_MATCHES = MOST_SEEDS * MATCHES_A_SEED, /* of one family */
    MOST_A_FAMILY = 400,
    MOST_CANDIDATES = FAMILY_COUNT * MOST_A_FAMILY,
    MOST_VERDICTS = KINECTD_MAX_DETECTIONS,
    SUPPORT_SEGMENTS = 8,
};

struct root_match {
    int entry, model;
    float cost; /* for each sample */
    float roll;
};

struct root_matches {
    int count;
    struct root_match list[MATCHES_A_SEED]; /* best first */
};

struct seed {
    int cell, segment;
    struct pose frame;
    struct root_matches matches[FAMILY_COUNT];
};

/* A guess that a view of a model lies on a segment. */
struct candidate {
    int model, view, segment;
    int group;        /* below MOST_MATCHES; in a family, candidates with one model and segment share it */
    struct pose pose; /* of the view */
    float root_cost;  /* of the template that proposed it */
    float group_cost; /* the mean over the segment's seeds, of the model's best template at each */
    float fit;        /* after coarse alignment; greater is better */
};

/* The part of the frame that a candidate accounts for. */
struct support {
    int segment_count;
    int segments[SUPPORT_SEGMENTS];
    bool cropped; /* to the object's box, as the segments hold more than the object */
    struct kinectd_box2d box2d;
};

struct verdict {
    struct candidate candidate;
    struct support support;
    struct box box;
    float evidence[EVIDENCE_COUNT];
    float residual_mm, visible;
    float odds;  /* their logarithm, on this evidence alone */
    int rival;   /* the verdict that outbid this one, or -1 */
    bool repeat; /* of a better verdict for the same label */
    float score;
};

struct search {
    const struct match_kernels *kernels;
    struct workers *workers;
    struct object_options options;
    enum key_kind key_kind;
    struct surface surface;
    struct segments segments;
    const struct object_set *set;

    int seed_count, candidate_count, verdict_count;
    struct seed seeds[MOST_SEEDS]; /* segment after segment */
    struct candidate candidates[MOST_CANDIDATES];
    struct verdict verdicts[MOST_VERDICTS];
};

/* Those that can be compared between this frame and a family's models. */
static inline unsigned family_modalities(const struct search *search, enum family family)
{
    return search->surface.image.rgb && family == FAMILY_COLOURED ? search->options.modalities
                                                                  : MODALITY_DEPTH;
}

static inline unsigned search_modalities(const struct search *search, const struct object_model *model)
{
    return family_modalities(search, model_family(model));
}

static inline const struct view *candidate_view(const struct search *search,
                                                const struct candidate *candidate)
{
    return &search->set->models[candidate->model]->views[candidate->view];
}

static inline enum family candidate_family(const struct search *search, const struct candidate *candidate)
{
    return model_family(search->set->models[candidate->model]);
}

static inline struct pose candidate_box_pose(const struct search *search, const struct candidate *candidate)
{
    return pose_compose(candidate->pose, candidate_view(search, candidate)->box.pose);
}

static inline void search_tally(const struct search *search, const struct view *view, struct pose pose,
                                int point_count, struct tally *tally)
{
    search->kernels->tally_view(
        &(struct tally_task){&search->surface, search->segments.ids, &view->cloud, point_count, pose}, tally);
}

/* The pose that one match implies. */
struct candidate candidate_from_match(const struct search *search, const struct seed *seed,
                                      const struct root_match *match);

/* It grows with the number of models, up to MOST_A_FAMILY. */
int candidate_budget(const struct search *search, enum family family);

/* The stages after the seeds. Proposals are added to the candidates that are there. */
void root_filter(struct search *search, enum key_kind kind);
void candidates_propose(struct search *search, enum family family);
void candidates_align(struct search *search);
void verdicts_reach(struct search *search);
void verdicts_compete(struct search *search);
void verdicts_review(struct search *search);
