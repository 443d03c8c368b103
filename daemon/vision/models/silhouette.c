#include "vision/models/silhouette.h"

static const float OCCLUDER_GAP_M = 0.015F;
static const float LEAST_IMBALANCE = 6; /* of a cell's neighbourhood, for it to have an outward side */

static const float SIDE_COSINE = 0.8F;

bool silhouette_find_outwards(const struct surface *surface, const uint8_t *on_object, int cell,
                              struct vec3 *outwards)
{
    int width = surface->grid.width, column = cell % width, row = cell / width;
    if (on_object[cell - 1] && on_object[cell + 1] && on_object[cell - width] && on_object[cell + width])
        return false;
    if (min_int(column, row) <= SURFACE_BORDER ||
        min_int(width - column, surface->grid.height - row) <= SURFACE_BORDER + 1)
        return false;
    struct vec3 sum = {0}, sight = vec3_unit(surface_point(surface, cell));
    for (int y = -SURFACE_BORDER; y <= SURFACE_BORDER; y++) {
        for (int x = -SURFACE_BORDER; x <= SURFACE_BORDER; x++) {
            int other = cell + y * width + x;
            float depth_m = surface->depth_m[other];
            if (on_object[other])
                continue;
            if (depth_m > 0 &&
                depth_m < surface->depth_m[cell] - OCCLUDER_GAP_M * vec3_length(vec3((float)x, (float)y, 0)))
                return false;
            sum = vec3_add(sum, vec3((float)x, (float)y, 0));
        }
    }
    *outwards = vec3_unit(vec3_sub(sum, vec3_scale(sight, vec3_dot(sum, sight))));
    return vec3_length(sum) >= LEAST_IMBALANCE;
}

void silhouette_add(struct silhouette *silhouette, struct vec3 point, struct vec3 outwards)
{
    int i = silhouette->count++;
    for (int side = 0; side < SILHOUETTE_SIDES; side++) {
        float angle_rad = 2 * PI_F * (float)side / SILHOUETTE_SIDES;
        bool faces = outwards.x * cosf(angle_rad) + outwards.y * sinf(angle_rad) > SIDE_COSINE;
        silhouette->sides[side] |= (uint32_t)faces << i;
    }
    silhouette->x[i] = point.x;
    silhouette->y[i] = point.y;
    silhouette->z[i] = point.z;
    silhouette->out_x[i] = outwards.x;
    silhouette->out_y[i] = outwards.y;
    silhouette->out_z[i] = outwards.z;
}
