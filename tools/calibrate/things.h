/* Random household shapes: boxes, cans, bottles, cups and tools. */
#pragma once

#include "base/random.h"
#include "vision/render/mesh.h"

/* Coloured, and centred on its origin. */
struct mesh thing_invent(struct random *random);

struct mat3 random_rotation(struct random *random);
