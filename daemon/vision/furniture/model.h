/* What a furniture model holds. */
#pragma once

#include "vision/furniture/exemplars/windows.h"
#include "vision/furniture/furniture.h"
#include "vision/furniture/network/votes.h"

enum { FURNITURE_MOST_CLASSES = OUTPUT_CLASSES - 1, FURNITURE_MOST_NETWORKS = 2 };

/* It must rise with any change to the descriptors, their codes or the network's layers, on which stored
 * weights depend. A fingerprint in test_furniture.c fails until it does. */
enum { FURNITURE_FEATURES_VERSION = 1 };

/* What is known of a proposal. Its log odds are a weighted sum of these. */
enum score_feature {
    SCORE_EXEMPLAR,      /* the best score of a window on it */
    SCORE_CLASS_ODDS,    /* the cells' own odds, against the other classes and against none */
    SCORE_SUPPORT,       /* how many cells vote for it */
    SCORE_PREDICTED_IOU, /* how well they expect their box to fit */
    SCORE_AGREEMENT,     /* how few vote otherwise */
    SCORE_RANGE,
    SCORE_OFF_FLOOR,
    SCORE_FEATURE_COUNT,
};

struct furniture_class {
    char label[KINECTD_LABEL_BYTES];
    float bias; /* of its log odds */
    int exemplar_count;
    struct exemplar exemplars[FURNITURE_MOST_EXEMPLARS];
};

/* A class's id in the network is 1 + its index. */
struct furniture_model {
    int class_count;
    struct furniture_class classes[FURNITURE_MOST_CLASSES];
    struct basis basis;
    int network_count;
    struct network *networks[FURNITURE_MOST_NETWORKS]; /* an ensemble, oldest first */
    float score_weights[SCORE_FEATURE_COUNT];
};

/* With no classes, one network, and all weights zero. */
struct furniture_model *furniture_model_create(void);

void furniture_class_clear_exemplars(struct furniture_class *class);
