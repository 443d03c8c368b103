/* Copy-paste augmentation: moves real furniture from one room to another, so that the network learns the
 * furniture and not its room. */
#pragma once

#include "lab/train/data/room.h"

/* Copies one of the donor's instances, with what stands on and round it,
 * if the room has space where it falls. */
void copy_paste(const struct room *donor, struct random *random, struct room *room);
