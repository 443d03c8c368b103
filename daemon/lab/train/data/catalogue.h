/* The meshes to train on, by class: checked, simplified, and standing on z = 0 about the
 * origin, facing +x. */
#pragma once

#include "formats/bytes.h"
#include "protocol/error.h"
#include "vision/furniture/model.h"
#include "vision/render/mesh.h"

enum { CATALOGUE_MOST_MESHES = 500 /* of a class */ };

struct catalogue_class {
    char label[KINECTD_LABEL_BYTES];
    int mesh_count;
    struct mesh meshes[CATALOGUE_MOST_MESHES];
};

/* A class's id is 1 + its index. */
struct catalogue {
    int class_count;
    int reported_count; /* the rest, if any, is the rival: learned, but never reported */
    struct catalogue_class classes[FURNITURE_MOST_CLASSES];
};

struct catalogue_options {
    const char *label, *folder;
    const char *units; /* m, cm, mm or in */
    const char *up;    /* y or z; NULL for y, unless the meshes say otherwise */
    const char *rival; /* may be NULL */
};

/* A folder of mesh files is the class `label`. A folder of such folders holds a class for each. Not while
 * other threads work. */
int catalogue_read(const struct catalogue_options *options, struct catalogue **catalogue,
                   struct error *error);

/* Accepts NULL. */
void catalogue_destroy(struct catalogue *catalogue);

/* NO_CLASS if there is none of that label, in any case. */
int catalogue_class_id(const struct catalogue *catalogue, const char *label);

/* A PLY file, in millimetres and with y up. */
struct byte_buffer catalogue_export(const struct mesh *mesh);
