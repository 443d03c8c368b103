/* The models to search for, and what it takes to choose among them without reading one. Each has its own
 * index, so a set costs little to make. */
#pragma once

#include "vision/models/model.h"

/* A match of shape alone costs less than one of shape and colour, and would win wherever the two met. So
 * each family has its own share of every list, until verification gives odds that can be compared. */
enum family { FAMILY_COLOURED, FAMILY_PLAIN, FAMILY_COUNT };

static inline enum family model_family(const struct object_model *model)
{
    return model->has_colour ? FAMILY_COLOURED : FAMILY_PLAIN;
}

/* A model that has templates. */
struct member {
    int model;
    float log_area; /* of its largest view, in square metres */
    const struct anchored_template *templates;
    struct key_index indexes[INDEX_KIND_COUNT];
};

struct members {
    int count;
    struct member *list;
};

struct object_set {
    int model_count, family_counts[FAMILY_COUNT];
    const struct object_model **models;
    struct members members[FAMILY_COUNT];
    /* For each bin of a histogram, a byte for each coloured member: the root of that colour's share of it. */
    uint8_t *colour_roots;
    struct key_row *centres; /* of every index, side by side, as a search may read them all */
    bool has_outlines;       /* some model has */
    bool has_meshes;
    float most_diameter_m, least_area_m2;
};

enum { NO_MODEL = -1 };

int object_set_find(const struct object_set *set, const char *label);
