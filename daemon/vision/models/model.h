/* What the search knows of one object. It has no pointers, so the cache stores it as it stands. */
#pragma once

#include "base/ranking.h"
#include "vision/models/appearance.h"
#include "vision/models/models.h"
#include "vision/models/revolution.h"
#include "vision/models/silhouette.h"
#include "vision/models/templates/key_index.h"
#include "vision/models/traits.h"
#include "vision/sensor/box_fit.h"

/* Raise this whenever the same lesson would give other bytes: it is part of the cache's key. */
enum { OBJECT_FEATURE_VERSION = 13 };

enum { MOST_NEAR_SYMMETRIES = 23 /* those of a cube */, HULL_POINTS = 64, VIEW_PARTS = 16 };

/* The object from one side: the full-resolution template. Its frame has the teaching camera's axes, with the
 * origin at the middle of what was seen. */
struct view {
    struct view_cloud cloud;
    uint8_t parts[VIEW_POINTS]; /* for each point, the nearest of the first VIEW_PARTS */
    struct silhouette silhouette;
    struct appearance appearance; /* in the frame of the camera that took it */
    bool has_depth;               /* otherwise its points only stand in for its outline */
    struct box box;               /* the whole object */
    struct vec3 eye;              /* where the camera was */
    float area_m2, radius_m;
};

struct anchored_template {
    struct root_template root;
    struct pose from_view; /* to the template's own frame */
    int view;
    int unused[3]; /* to a whole number of cache lines */
};

/* A model that has colour is indexed by shape too, for the searches that do without colour. */
enum index_kind { INDEX_SHAPE, INDEX_COLOURED, INDEX_KIND_COUNT };

static inline int index_key_bytes(enum index_kind kind)
{
    return kind == INDEX_COLOURED ? KEY_BYTES : KEY_SHAPE_BYTES;
}

struct object_model {
    char label[KINECTD_LABEL_BYTES];
    bool from_mesh, has_colour;
    struct symmetry symmetry;
    struct pose from_mesh_frame; /* to the frame of its box */
    struct revolution revolution;
    int near_symmetry_count;
    /* Turns of the box that leave most of its shape as it was, but not all that shows. */
    struct pose near_symmetries[MOST_NEAR_SYMMETRIES];
    struct vec3 hull[HULL_POINTS]; /* of a mesh: its extremes, in the frame of its box */
    float ranked_size_m[3];        /* longest first */
    float diameter_m;

    /* Over its views. */
    bool has_outlines; /* some can be compared with a region */
    float least_area_m2, most_area_m2, least_log_length, most_log_length;
    float usual_log_extents[EXTENT_COUNT], hole_share;
    struct histogram colours[ILLUMINANT_COUNT];
    struct trait_model traits; /* over those that have outlines */

    int view_count, template_count;
    struct view views[]; /* and after them, from a new cache line, the templates and their indexes */
};

/* A region can be compared with any shown view, but only with those of a mesh in which it lies flat. */
static inline bool view_has_outline(const struct object_model *model, int view)
{
    return !model->from_mesh || model->views[view].appearance.has_plane;
}

/* Has the templates and their indexes. The views and the rest are zero, for the caller to fill. */
struct object_model *object_model_create(int view_count, bool has_colour,
                                         const struct anchored_template *templates,
                                         const struct patch_key *keys, int template_count);

/* Reads only the counts and `has_colour`. */
size_t object_model_bytes(const struct object_model *model);

const struct anchored_template *object_model_templates(const struct object_model *model);

/* It names templates by their numbers. */
struct key_index object_model_index(const struct object_model *model, enum index_kind kind);
