/* The models to search for, with every template under one number. */
#pragma once

#include "vision/models/model.h"
#include "vision/models/templates/key_index.h"

/* A match of shape alone costs less than one of shape and colour, and would win wherever the two met. So
 * each family has its own share of every list, until verification gives odds that can be compared. */
enum family { FAMILY_COLOURED, FAMILY_PLAIN, FAMILY_COUNT };

static inline enum family model_family(const struct object_model *model)
{
    return model->has_colour ? FAMILY_COLOURED : FAMILY_PLAIN;
}

enum index_kind {
    INDEX_COLOURED,       /* the models that have colour, by shape and colour */
    INDEX_COLOURED_SHAPE, /* the same by shape alone, for frames that have none */
    INDEX_PLAIN,          /* the other models */
    INDEX_KIND_COUNT,
};

struct set_entry {
    const struct anchored_template *template;
    int model;
};

struct object_set {
    enum cpu_level level;
    int model_count, family_counts[FAMILY_COUNT], entry_count;
    const struct object_model **models;
    struct set_entry *entries;
    struct key_index *indexes[INDEX_KIND_COUNT]; /* name entries */
    bool has_outlines;                           /* some model has */
    float most_diameter_m, least_area_m2;
};

enum { NO_MODEL = -1 };

int object_set_find(const struct object_set *set, const char *label);
