/* The models of one handle: the places that were added, less the labels that were removed. */
#pragma once

#include "formats/bytes.h"
#include "formats/models/model_set.h"

struct selection {
    struct model_set *set;
    char *cache_folder; /* or NULL */
    unsigned detectors;
    struct workers *workers;
    struct byte_buffer places;  /* of struct model_place, which own their paths */
    struct byte_buffer removed; /* of labels, KINECTD_LABEL_BYTES each */
};

/* Starts with the shipped models. `cache_folder` is as the options have it. Clear it even after a failure. */
int selection_start(struct selection *selection, unsigned detectors, const char *cache_folder,
                    struct workers *workers, struct error *error);
void selection_clear(struct selection *selection);

/* After a failure the selection is as it was. */
int selection_add(struct selection *selection, const char *path, enum model_origin origin,
                  struct error *error);
int selection_remove(struct selection *selection, const char *label, struct error *error);
