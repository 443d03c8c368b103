/* The measurements behind the features. Each writes its own part of `features`. */
#pragma once

#include "vision/objects/verify/support.h"

/* A refined hypothesis, laid on the frame. */
struct evidence {
    const struct query *query;
    const struct object_model *model;
    const struct view *view;
    struct pose pose;
    const struct comparison *comparison;
    const struct support *support;
    const struct appearance *seen; /* of the support */
    const struct plane *plane;     /* under it, or NULL */
    bool by_colour;
    const struct box *seen_box; /* round its measured points, longest side first; or NULL */
};

/* These read neither `seen` nor the support's samples, and serve the screen too. */
void measure_points(const struct evidence *evidence, float *features);
void measure_outline(const struct evidence *evidence, float *features);
void measure_point_colours(const struct colour_comparison *colours, float *features);

void measure_support(const struct evidence *evidence, float *features);
void measure_parts(const struct evidence *evidence, float *features);
void measure_appearance(const struct evidence *evidence, float *features);

/* For a full description. Returns the appearance of the most similar view. */
const struct appearance *measure_views(const struct evidence *evidence, float *features);

/* Features are kept to about -3 to 3, so that no outlier decides alone. */
static inline float bounded(float value)
{
    const float most = 3;
    return clamp_float(value, -most, most);
}

/* A mesh takes a region only if it can lie flat, and then its outline is what tells. */
static inline enum description choose_description(const struct scene *scene, const struct object_model *model,
                                                  const struct support *support)
{
    return model->from_mesh && !support_is_region(scene, support) ? DESCRIBE_BRIEFLY : DESCRIBE_FULLY;
}
