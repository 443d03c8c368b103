/* Finds taught objects, by root-filtered template matching or by the votes of their parts. */
#pragma once

#include "base/cpu.h"
#include "base/frame.h"
#include "base/workers.h"
#include "vision/findings.h"
#include "vision/objects/lesson.h"

enum { OBJECTS_MAX_MODELS = 2000 };

enum modality {
    MODALITY_GRADIENT = 1,
    MODALITY_DEPTH = 2,
    MODALITY_HUE = 4,
    MODALITY_ALL = MODALITY_GRADIENT | MODALITY_DEPTH | MODALITY_HUE,
};

struct object_options {
    struct search_options range;
    unsigned modalities; /* those that templates are matched on */
    bool exhaustive;     /* tries every template at every seed, without the root filter's index: slow */
    /* What the priors leave unexplained is dealt into `shares`, and only share number `turn % shares` is
     * searched. 0 searches all, as 1 does. */
    int shares, turn;
};

/* The templates of one label. Immutable. */
struct object_model;

int object_model_build(const struct lesson *lesson, struct workers *workers, struct object_model **model,
                       struct error *error);
void object_model_destroy(struct object_model *model);

struct object_summary {
    const char *label; /* the model's */
    bool from_mesh, has_colour;
    int view_count, template_count;
    struct vec3 size_m;
    struct symmetry symmetry;
};

struct object_summary object_model_summary(const struct object_model *model);

/* The models to search for, under one index. Immutable; the models must outlive it.
 * Their order breaks ties. */
struct object_set;

enum { TEMPLATE_DETECTORS = 1 << KINECTD_OBJECTS | 1 << KINECTD_PARTS };

/* Each detector has indexes of its own, which take time to build: the set serves only the `detectors` named.
 */
struct object_set *object_set_create(const struct object_model *const *models, int count, unsigned detectors,
                                     struct workers *workers);
void object_set_destroy(struct object_set *set);

/* Scratch for one thread's searches, and the pool that shares its work. */
struct object_detector;

struct object_detector *object_detector_create(enum cpu_level level, struct workers *workers);
void object_detector_destroy(struct object_detector *detector);

/* Sets the detections and their priors, and adds its stages. The priors that are given are refined and
 * verified first; those whose label or view is no longer in the set are passed over. `set` may be NULL. The
 * frame must have its filled depth, and stay held while the search is explained or unknown things are sought.
 */
void object_detect(struct object_detector *detector, const struct object_set *set, const struct frame *frame,
                   const struct object_options *options, const struct object_prior *priors, int prior_count,
                   struct findings *findings);

/* Sets the detections to the things that stand on a surface, and that the last search did not explain. */
void object_find_unknown(struct object_detector *detector, struct findings *findings);

/* Computes the features that both searches use, and adds their stage to the findings. The frame must have its
 * filled depth, and stay held until the last search or explanation of it. */
void object_detector_look(struct object_detector *detector, const struct frame *frame,
                          const struct object_options *options, struct findings *findings);

/* The `objects` and `parts` detectors. Each adds its stages and sets the detections. */
void object_detector_match(struct object_detector *detector, const struct object_set *set,
                           struct findings *findings);
void object_detector_vote(struct object_detector *detector, const struct object_set *set,
                          struct findings *findings);

/* How far the best rejected candidate for a label got in the last search. */
struct explanation {
    const char
        *stage; /* static: "seeds", "root", "align", "verify", "rivals", or "none" if none was rejected */
    char reason[ERROR_TEXT_BYTES];
    bool has_candidate;
    struct kinectd_detection candidate;
};

void object_detector_explain(const struct object_detector *detector, const char *label, double min_score,
                             struct explanation *explanation);

enum object_picture {
    PICTURE_GRADIENT,
    PICTURE_DEPTH_ORIENTATION,
    PICTURE_HUE,
    PICTURE_SEGMENTS,
    PICTURE_PROPOSALS,
    OBJECT_PICTURE_COUNT
};

/* Paints a stage of the last search into an RGB image of the frame's size, and returns the stage's name. */
const char *object_detector_paint(const struct object_detector *detector, enum object_picture picture,
                                  const char *label, uint8_t *rgb);
