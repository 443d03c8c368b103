/* Stands meshes in real frames, with the flaws that real objects and sensors have. */
#pragma once

#include "tools/verifier/shot.h"
#include "vision/render/mesh.h"

enum { MOST_PROPS = 20 };

/* A mesh as the real object is: never of just the scan's colours, and perhaps too dark or shiny for depth. */
struct prop {
    const struct mesh *mesh;
    int identity;
    int usual_face; /* of its bounds, on which it mostly rests */
    float hole_share, vividness, haze, gamma, gains[3];
};

struct prop prop_create(const struct mesh *mesh, int identity, struct random *random);

/* Puts a table with a plain, grained or patterned top before a shot. */
void stage_table(struct shot *shot, struct random *random);

/* On the shot's widest plane, and at times on each other. `crowding` is 0 for things that stand apart, and 1
 * for a heap. Copies of the first prop, and nothing else, are packed in rows. */
void stage_props(struct shot *shot, const struct prop *props, int count, float crowding,
                 struct random *random);
