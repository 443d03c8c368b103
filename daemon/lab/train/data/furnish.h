/* Renders furniture into rooms, where it fits and as people arrange it. */
#pragma once

#include "lab/train/data/catalogue.h"
#include "lab/train/data/room.h"

/* Scratch memory, for one thread at a time. */
struct furnisher;

struct furnisher *furnisher_create(const struct catalogue *catalogue);
void furnisher_destroy(struct furnisher *furnisher);

/* Makes up a floor and walls, seen from any height and tilt, and furnishes them. */
void furnish_new_room(struct furnisher *furnisher, struct random *random, struct room *room);

/* Adds to a real room what it has space for, which may be nothing. */
void furnish_room(struct furnisher *furnisher, struct random *random, struct room *room);
