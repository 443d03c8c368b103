/* What the search knows of one object. It has no pointers, so the cache stores it as it stands. */
#pragma once

#include "vision/objects/match/match_kernels.h"
#include "vision/objects/match/rim.h"
#include "vision/objects/objects.h"
#include "vision/objects/surface/box_fit.h"
#include "vision/objects/surface/palette.h"
#include "vision/objects/teach/spindle.h"

/* Raise this whenever the same lesson would give other bytes: it is part of the cache's key. */
enum { OBJECT_FEATURE_VERSION = 6 };

enum { MOST_TWINS = 9 };

/* The object from one side: the full-resolution template. Its frame has the teaching camera's axes, with the
 * origin at the middle of what was seen. */
struct view {
    struct view_cloud cloud;

    struct rim rim;
    struct palette palette;
    struct box box;  /* the whole object */
    struct vec3 eye; /* where the camera was */
    float area_m2, radius_m;
};

/* The root filter finds templates by the statistics of their rings,
 * and the parts detector by a dictionary. */
enum key_kind { KEY_OF_RINGS, KEY_OF_PART, KEY_KIND_COUNT };

struct anchored_template {
    struct root_template root;
    struct patch_key keys[KEY_KIND_COUNT];
    struct pose from_view; /* to the template's own frame */
    int view;
};

struct object_model {
    char label[KINECTD_LABEL_BYTES];
    bool from_mesh, has_colour;
    struct symmetry symmetry;
    struct pose from_mesh_frame; /* to the frame of its box */
    struct spindle spindle;
    int twin_count;
    struct mat3 twins[MOST_TWINS]; /* turns of the box that leave most of its shape as it was, but not all
                                      that shows */
    float ranked_size_m[3];        /* longest first */
    float diameter_m;
    float least_area_m2, most_area_m2; /* of its views */
    struct palette colours;            /* the envelope of its views' */
    int view_count, template_count;
    struct view views[]; /* and after them, the templates */
};

/* Reads only the counts. */
static inline size_t object_model_bytes(const struct object_model *model)
{
    return sizeof *model + model->view_count * sizeof(struct view) +
           model->template_count * sizeof(struct anchored_template);
}

static inline const struct anchored_template *object_model_templates(const struct object_model *model)
{
    return (const struct anchored_template *)(model->views + model->view_count);
}
