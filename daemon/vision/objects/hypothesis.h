/* What the stages of a search hand to each other:
 *
 *     seeds -> root filter -> hypotheses -> coarse alignment -> verification -> rivals -> review
 *
 * Every list has a fixed greatest length, so that a frame's time is bounded whatever it shows. */
#pragma once

#include "vision/models/set.h"
#include "vision/objects/kernels/pose_kernels.h"
#include "vision/objects/objects.h"
#include "vision/objects/verify/features.h"
#include "vision/sensor/scene.h"

enum {
    MOST_SEEDS = 512,
    MATCHES_A_SEED = 4,
    MOST_MATCHES = MOST_SEEDS * MATCHES_A_SEED, /* of one family */
    MOST_A_FAMILY = 400,
    MOST_HYPOTHESES = FAMILY_COUNT * MOST_A_FAMILY,
    MOST_VERIFIED = KINECTD_MAX_DETECTIONS,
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
struct hypothesis {
    int model, view, segment;
    int group;        /* below MOST_MATCHES; in a family, hypotheses with one model and segment share it */
    struct pose pose; /* of the view */
    float root_cost;  /* of the template that proposed it */
    float group_cost; /* the mean over the segment's seeds, of the model's best template at each */
    float fit;        /* after coarse alignment; greater is better */
};

/* The part of the frame that a hypothesis accounts for. */
struct support {
    int segment_count;
    int segments[SUPPORT_SEGMENTS];
    bool cropped; /* to the object's box, as the segments hold more than the object */
    struct kinectd_box2d box2d;
};

struct verified {
    struct hypothesis hypothesis;
    struct support support;
    struct box box;
    float features[FEATURE_COUNT];
    float residual_mm, visible;
    float odds;  /* their logarithm, on this features alone */
    int rival;   /* the checked that outbid this one, or -1 */
    bool repeat; /* of a better checked for the same label */
    float score;
};

struct seeds {
    int count;
    struct seed list[MOST_SEEDS]; /* segment after segment */
};

struct hypotheses {
    int count;
    struct hypothesis list[MOST_HYPOTHESES];
};

struct verified_list {
    int count;
    struct verified list[MOST_VERIFIED];
};

/* What every stage reads, and none changes. */
struct query {
    const struct match_kernels *kernels;
    const struct pose_kernels *pose_kernels;
    struct workers *workers;
    struct object_options options;
    const struct scene *scene;
    const struct object_set *set;
};

/* Those that can be compared between this frame and a family's models. */
static inline unsigned family_modalities(const struct query *query, enum family family)
{
    return query->scene->surface.image.rgb && family == FAMILY_COLOURED ? query->options.modalities
                                                                        : MODALITY_DEPTH;
}

static inline unsigned model_modalities(const struct query *query, const struct object_model *model)
{
    return family_modalities(query, model_family(model));
}

static inline const struct view *hypothesis_view(const struct query *query,
                                                 const struct hypothesis *hypothesis)
{
    return &query->set->models[hypothesis->model]->views[hypothesis->view];
}

static inline enum family hypothesis_family(const struct query *query, const struct hypothesis *hypothesis)
{
    return model_family(query->set->models[hypothesis->model]);
}

static inline struct pose hypothesis_box_pose(const struct query *query, const struct hypothesis *hypothesis)
{
    return pose_compose(hypothesis->pose, hypothesis_view(query, hypothesis)->box.pose);
}

static inline void compare_view(const struct query *query, const struct view *view, struct pose pose,
                                int point_count, struct comparison *comparison)
{
    query->pose_kernels->compare_view(&(struct comparison_task){&query->scene->surface,
                                                                query->scene->segments.ids, &view->cloud,
                                                                point_count, pose},
                                      comparison);
}

/* The stages. Each writes its last argument, and nothing else. */
void seeds_place(const struct query *query, struct seeds *seeds);
void root_filter(const struct query *query, const struct seeds *placed, struct seeds *seeds);
void propose_from_templates(const struct query *query, const struct seeds *seeds, enum family family,
                            struct hypotheses *hypotheses);
void refine_coarsely(const struct query *query, const struct hypotheses *proposed,
                     struct hypotheses *shortlist);
void verify_all(const struct query *query, const struct hypotheses *shortlist,
                struct verified_list *verified);
void suppress(const struct query *query, const struct verified_list *all, struct verified_list *verified);
void review_all(const struct query *query, const struct verified_list *ranked,
                struct verified_list *verified);
