/* The things that the simulator's scenes are made of. Each stands on z = 0 about its origin and faces +x. */
#pragma once

#include "vision/render/mesh.h"

/* In the order of their ids, which stored scenes rely on: add new labelled props after PROP_TABLE. */
enum prop { PROP_MUG, PROP_CARTON, PROP_BOTTLE, PROP_TEAPOT, PROP_CHAIR, PROP_TABLE, PROP_ROOM, PROP_COUNT };

enum { PROP_OBJECT_COUNT = PROP_CHAIR };

#define TABLE_HEIGHT_M 0.72F
#define BACK_WALL_Y_M 4.3F

/* NULL for the room, which is only background. */
const char *prop_label(enum prop prop);

bool prop_is_symmetric(enum prop prop);

struct mesh prop_build(enum prop prop);
