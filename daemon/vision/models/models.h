/* Taught objects, as the rest of the program sees them. */
#pragma once

#include "base/cpu.h"
#include "base/workers.h"
#include "vision/models/symmetry.h"

enum { OBJECTS_MAX_MODELS = 2000 };

enum modality {
    MODALITY_GRADIENT = 1,
    MODALITY_DEPTH = 2,
    MODALITY_HUE = 4,
    MODALITY_ALL = MODALITY_GRADIENT | MODALITY_DEPTH | MODALITY_HUE,
};

/* The templates of one label. Immutable. */
struct object_model;

void object_model_destroy(struct object_model *model);

struct object_summary {
    const char *label; /* the model's */
    bool from_mesh, has_colour;
    int view_count, template_count;
    struct vec3 size_m;
    struct symmetry symmetry;
};

struct object_summary object_model_summary(const struct object_model *model);

/* The models to search for. Immutable; the models must outlive it.
 * Their order breaks ties. */
struct object_set;

struct object_set *object_set_create(const struct object_model *const *models, int count);
void object_set_destroy(struct object_set *set);

/* False for a set that is NULL. */
bool object_set_has(const struct object_set *set, const char *label);
bool object_set_has_meshes(const struct object_set *set);
