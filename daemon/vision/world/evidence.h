/* A track's scores, added up over distinct viewpoints. */
#pragma once

#include "base/geometry.h"

enum { EVIDENCE_VIEWPOINTS = 12 };

/* Start from zero. */
struct evidence {
    int count;
    struct evidence_viewpoint {
        struct vec3 eye;
        float score;
        int frames;
    } viewpoints[EVIDENCE_VIEWPOINTS];
};

/* How much a further viewpoint counts, from 0 to 1, when it speaks for the track and when against. */
struct evidence_weights {
    float neutral_score; /* speaks for neither */
    float support, doubt;
};

/* `eye` is the camera's place, from the object's centre. A miss has a score of 0. */
void evidence_add(struct evidence *evidence, struct vec3 eye, float score);

/* The score of the best viewpoint. */
float evidence_best(const struct evidence *evidence);

/* On the scale of a detection's score. */
float evidence_score(const struct evidence *evidence, struct evidence_weights weights);
