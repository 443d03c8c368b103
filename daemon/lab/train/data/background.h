/* The real rooms that training learns from. */
#pragma once

#include "lab/train/data/catalogue.h"
#include "lab/train/data/room.h"
#include "sources/source.h"

enum { BACKGROUND_MOST_ROOMS = 1000 };

struct background {
    int count;
    int training_count; /* the rest are held out, to calibrate and test on */
    bool is_labelled;   /* the rooms' pixels are labelled with at least one of the classes */
    struct room *rooms[BACKGROUND_MOST_ROOMS];
};

/* Takes frames from all over a replay, or a while of a live source. A scene folder may label its pixels, with
 * classes/NNNNNN.png and a classes.json that names the values. */
int background_read(const char *source_name, const struct source_options *options,
                    const struct catalogue *catalogue, struct background **background, struct error *error);

/* Accepts NULL. */
void background_destroy(struct background *background);
