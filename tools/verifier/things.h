/* Invented meshes: boxes, cans, bottles, cups, tools and sheets, plain or printed. */
#pragma once

#include "base/random.h"
#include "vision/render/mesh.h"

/* Centred on its origin. */
struct mesh thing_invent(struct random *random);

/* Gives the mesh patches of random colours. */
void thing_paint(struct mesh *mesh, struct random *random);

struct mat3 random_rotation(struct random *random);

static inline bool random_chance(struct random *random, float share)
{
    return random_between(random, 0, 1) < share;
}
