/* What a shown object is usually like, and how much that varies from view to view. The nearest view may be
 * like a region by chance, or be wrongly labelled; a median over all views is neither. */
#pragma once

#include "vision/models/appearance.h"

/* Each is three numbers. */
enum trait {
    TRAIT_PLAN, /* these four are the extents, in their order */
    TRAIT_FRONT,
    TRAIT_UPRIGHT,
    TRAIT_SOLID,
    TRAIT_FILL,    /* how much of its bounds the outline fills, and how long it is */
    TRAIT_TAPER,   /* how its width changes along it */
    TRAIT_SURFACE, /* what the sensor makes of it */
    TRAIT_RELIEF,
    TRAIT_COLOUR, /* these need colour */
    TRAIT_COLOUR_ON_PLANE,
    TRAIT_DARK_COLOUR, /* a thin thing's other pixels are mixed with the table's */
    TRAIT_SPREAD,
    TRAIT_SHADING,
    TRAIT_TEXTURE,
    TRAIT_ENDS,
    TRAIT_TOP,
    TRAIT_COUNT,
};

struct traits {
    struct vec3 of[TRAIT_COUNT];
};

struct traits traits_of(const struct appearance *appearance);

struct trait_model {
    struct traits usual, per_scale;
    float log_scales[TRAIT_COUNT]; /* summed, over those of a usual object */
};

void trait_model_fit(struct trait_model *model, const struct traits *views, int count);

/* Half the mean cost of each trait: about 0 for another view of the object, and up to 4. */
void trait_model_judge(const struct trait_model *model, const struct traits *seen, float costs[TRAIT_COUNT]);
