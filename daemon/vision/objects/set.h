/* The models to search for, with every template under one number. */
#pragma once

#include "vision/objects/match/key_index.h"
#include "vision/objects/model.h"
#include "vision/parts/dictionary.h"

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
    int model_count, coloured_count, entry_count;
    const struct object_model **models;
    struct set_entry *entries;
    struct key_index *indexes[KEY_KIND_COUNT][INDEX_KIND_COUNT]; /* name entries */
    struct dictionary dictionary;
    float most_diameter_m, least_area_m2;
};
