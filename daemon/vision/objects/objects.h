/* Finds taught objects in a frame. */
#pragma once

#include "base/frame.h"
#include "vision/findings.h"
#include "vision/models/models.h"

struct object_options {
    struct search_options range;
    unsigned modalities; /* those that templates are matched on */
    bool exhaustive;     /* tries every template at every seed, explained or not, without the index: slow */
    struct search_turn turn;
};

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

/* Sets the detections to the things that stand on a surface, and that the last search did not explain. `up`
 * has length 1, or 0 if it is not known. */
void object_find_unknown(struct object_detector *detector, struct vec3 up, struct findings *findings);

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
    PICTURE_REGIONS,
    PICTURE_PROPOSALS,
    OBJECT_PICTURE_COUNT
};

/* Paints a stage of the last search into an RGB image of the frame's size, and returns the stage's name. */
const char *object_detector_paint(const struct object_detector *detector, enum object_picture picture,
                                  const char *label, uint8_t *rgb);
