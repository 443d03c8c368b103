/* Moves real furniture from one room to another, so that the network learns the furniture and
 * not its room. */
#pragma once

#include "lab/train/room.h"

/* Copies one of the donor's things, with what stands on and round it,
 * if the room has space where it falls. */
void transplant(const struct room *donor, struct random *random, struct room *room);
