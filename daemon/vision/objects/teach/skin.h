/* The outside of a mesh, as the points of all its views, with a quick test for being near it. */
#pragma once

#include "vision/objects/model.h"

struct skin_point {
    struct vec3 point, normal; /* in the frame of the views' box */
    struct tint tint;
};

struct skin {
    int count;
    struct skin_point *points; /* any beginning covers the whole */
    float radius_m, voxel_m, tolerance_m;
    int32_t *first_in_voxel, *next_in_voxel;
};

struct skin skin_gather(const struct object_model *model);
void skin_clear(struct skin *skin);

/* Whether a point lands on the skin when moved. With `by_colour`, on a part of the same colour. */
bool skin_keeps(const struct skin *skin, int index, const struct pose *motion, bool by_colour);

/* The share of points that do. */
float skin_kept_share(const struct skin *skin, struct pose motion, bool by_colour);
