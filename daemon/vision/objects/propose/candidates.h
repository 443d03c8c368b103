/* Chooses the models whose templates are worth reading for some seeds. */
#pragma once

#include "vision/objects/hypothesis.h"

enum { MOST_PROBES = 4, MOST_CANDIDATES = 12 };

/* A seed, as read from the frame. */
struct probe {
    _Alignas(PATCH_SAMPLES) struct patch patch;
    struct patch_site site;
    struct key_query keys[INDEX_KIND_COUNT];
};

/* A few seeds that lie on one thing. */
struct probes {
    const struct probe *list;
    int count;
    float area_m2; /* of the thing, as far as it shows; 0 if it is not known */
};

struct candidates {
    int count;
    struct ranked list[MOST_CANDIDATES]; /* members of the family, at costs in the units of keys */
};

void candidates_choose(const struct query *query, struct probes probes, enum family family,
                       enum index_kind kind, struct candidates *candidates);
