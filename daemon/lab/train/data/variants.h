/* Endless furniture from a few meshes, and the clutter that goes with it. */
#pragma once

#include "lab/train/data/catalogue.h"
#include "lab/train/data/room.h"

/* How a kind of furniture varies, and where people put it. Shares are of all pieces. */
struct class_prior {
    const char *label;
    float least_scale, most_scale; /* of the footprint */
    float proportions;             /* depth and width each vary by this share besides */
    float least_height, most_height;
    float against_wall, along_walls;
    float seated;    /* has chairs round it */
    float cluttered; /* has things on it */
    bool is_soft;    /* and those things are cushions */
    float frequency; /* against the other classes */
    float in_rows;   /* stands side by side with its like */
    float child_sized;
};

/* Any label has some. */
const struct class_prior *class_prior_of(const char *label);

/* Each of these makes a new mesh that stands as the catalogue's do. */

/* One of the class's meshes, or the bottom of one with the top of another, stretched. */
struct mesh variant_of(const struct catalogue_class *class, struct random *random);

/* A cupboard, shelves or a bin of this size. */
struct mesh clutter_piece(struct vec3 size_m, struct random *random);
struct mesh clutter_cushion(struct vec3 size_m);

/* The height of a mesh's top at a point, or 0 if it has none there. */
float surface_height_m(const struct mesh *mesh, float x_m, float y_m);
