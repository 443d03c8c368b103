/* What the stages of a search hand to each other:
 *
 *     propose -> refine -> verify -> suppress -> what is explained -> the next proposer
 *
 * Every list has a fixed greatest length, so that a frame's time is bounded whatever it shows. */
#pragma once

#include "vision/models/set.h"
#include "vision/objects/kernels/pose_kernels.h"
#include "vision/objects/objects.h"
#include "vision/objects/verify/network.h"

enum { MOST_HYPOTHESES = 1024, MOST_VERIFIED = 400, SUPPORT_SEGMENTS = 8, SUPPORT_SAMPLES = 48 };

/* How hard the root filter looks. */
struct effort {
    int seeds;             /* in a round */
    int templates_a_share; /* of a seed's clusters; up to KEY_LANES */
    int matches, votes;    /* the least that a family may propose in each way */
    bool matches_twice;    /* the second round proposes its best matches too, and not only its votes */
};

/* What every stage reads, and none changes. */
struct query {
    const struct match_kernels *kernels;
    const struct pose_kernels *pose_kernels;
    const struct network *screen, *verifiers; /* two: for views, and for meshes */
    struct workers *workers;
    struct object_options options;
    struct effort effort;
    const struct scene *scene;
    const struct object_set *set;
};

/* A blob or a piece of the foreground. */
struct region {
    const struct segments *layer;
    int id;
    struct appearance appearance;
};

enum origin { FROM_PRIOR, FROM_REGION, FROM_TEMPLATE, FROM_VOTES, FROM_REPEAT, FROM_FLIP, FROM_SLIDE };

/* A guess that a view of a model lies at a pose. */
struct hypothesis {
    enum origin origin;
    int model, view;
    struct pose pose;              /* of the view */
    int segment;                   /* that it was found on, or NO_SEGMENT */
    const struct region *region;   /* that it was found on, or NULL */
    int group;                     /* those of one proposer that are guesses at the same thing share it */
    const struct verified *parent; /* of FROM_REPEAT: the one whose pose it improves */
    float root_cost, group_cost;   /* of the match that proposed it, and of all that agree with it */
};

struct hypotheses {
    int count;
    struct hypothesis list[MOST_HYPOTHESES];
};

/* The part of the frame that a hypothesis accounts for: some segments of one layer. */
struct support {
    const struct segments *layer;
    int count, ids[SUPPORT_SEGMENTS];
    bool cropped; /* to `box`, as the segments hold more than the object */
    struct box box;
    struct pose to_box;
    float kept; /* the share of the segments that cropping left */
    float area_m2;
    int sample_count;
    int32_t samples[SUPPORT_SAMPLES]; /* cells, spread evenly */
};

struct verified {
    struct hypothesis hypothesis;
    struct support support;
    struct kinectd_box2d box2d;
    struct box box;
    const struct plane *plane; /* that it stands on, or NULL */
    bool position_from_plane;
    float residual_mm, visible;
    float features[FEATURE_COUNT];
    float odds; /* the logarithm of its odds alone; -INFINITY if it lies on nothing */
};

struct verified_list {
    int count;
    struct verified list[MOST_VERIFIED];
};

enum { NO_RIVAL = -1 };

/* A hypothesis that no better one of its label suppressed. */
struct instance {
    const struct verified *verified;
    int rival; /* the better instance that claims the same surface, or NO_RIVAL */
    float score;
    float prior_odds; /* for the better instances of its label */
};

struct instances {
    int count;
    struct instance list[MOST_VERIFIED]; /* by odds, best first */
};

/* Those that can be compared between this frame and a family's models. */
static inline unsigned family_modalities(const struct query *query, enum family family)
{
    return query->scene->surface.image.rgb && family == FAMILY_COLOURED ? query->options.modalities
                                                                        : MODALITY_DEPTH;
}

static inline bool compares_colour(const struct query *query, const struct object_model *model)
{
    return family_modalities(query, model_family(model)) != MODALITY_DEPTH;
}

static inline const struct object_model *hypothesis_model(const struct query *query,
                                                          const struct hypothesis *hypothesis)
{
    return query->set->models[hypothesis->model];
}

static inline const struct view *hypothesis_view(const struct query *query,
                                                 const struct hypothesis *hypothesis)
{
    return &hypothesis_model(query, hypothesis)->views[hypothesis->view];
}

static inline struct pose hypothesis_box_pose(const struct query *query, const struct hypothesis *hypothesis)
{
    return pose_compose(hypothesis->pose, hypothesis_view(query, hypothesis)->box.pose);
}

static inline const struct network *model_verifier(const struct query *query,
                                                   const struct object_model *model)
{
    return &query->verifiers[model->from_mesh];
}

static inline void hypotheses_add(struct hypotheses *hypotheses, struct hypothesis hypothesis)
{
    if (hypotheses->count < MOST_HYPOTHESES)
        hypotheses->list[hypotheses->count++] = hypothesis;
}

static inline float query_noise(const struct query *query, float depth_m)
{
    return noise_factor(&query->scene->surface.image.sensor, depth_m);
}

static inline void compare_cloud(const struct query *query, const struct view_cloud *cloud, int point_count,
                                 struct pose pose, struct comparison *comparison)
{
    query->pose_kernels->compare_view(&(struct comparison_task){&query->scene->surface,
                                                                query->scene->segments.ids, cloud,
                                                                point_count, pose},
                                      comparison);
}
