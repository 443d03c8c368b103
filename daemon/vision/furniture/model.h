/* What a furniture model holds. */
#pragma once

#include "vision/furniture/furniture.h"
#include "vision/furniture/votes.h"
#include "vision/furniture/windows.h"

enum { FURNITURE_MOST_CLASSES = OUTPUT_CLASSES - 1, FURNITURE_MOST_EXEMPLARS = 256 /* of a class */ };

/* What is known of a candidate. Its log odds are a weighted sum of these. */
enum evidence {
    EVIDENCE_WINDOW,    /* the best score of a window on it */
    EVIDENCE_BELIEF,    /* the cells' own odds, against the other classes and against none */
    EVIDENCE_SUPPORT,   /* how many cells vote for it */
    EVIDENCE_QUALITY,   /* how sure they are of the box */
    EVIDENCE_AGREEMENT, /* how few vote otherwise */
    EVIDENCE_RANGE,
    EVIDENCE_OFF_FLOOR,
    EVIDENCE_COUNT,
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
    float *network;
    float evidence_weights[EVIDENCE_COUNT];
};

/* With no classes, and all weights zero. */
struct furniture_model *furniture_model_create(void);

void furniture_class_clear_exemplars(struct furniture_class *class);
