/* Fixed-radius neighbour search in a uniform voxel grid, with a linked list of points in each voxel. */
#include "vision/teach/point_grid.h"

#include "base/memory.h"

enum {
    VOXELS_A_SIDE = 40,
    SHARE_SAMPLES = 1500,
    MOST_CHROMA_GAP = 24,
    MOST_SHADE_GAP = 70 /* more than a scan's baked shading */
};
static const float LEAST_TOLERANCE_M = 0.004F; /* the sensor tells no more */
static const float TOLERANCE_RADII = 0.045F;

static int voxel_along(const struct point_grid *grid, float place_m)
{
    return (int)clamp_float((place_m + grid->radius_m) / grid->voxel_m, 0, VOXELS_A_SIDE - 1);
}

static int voxel_at(int x, int y, int z)
{
    return (z * VOXELS_A_SIDE + y) * VOXELS_A_SIDE + x;
}

struct point_grid point_grid_of_model(const struct object_model *model)
{
    int count = model->view_count * VIEW_POINTS;
    struct point_grid grid = {.count = count,
                              .points = NEW(struct surface_sample, count),
                              .radius_m = model->diameter_m / 2,
                              .voxel_m = model->diameter_m / VOXELS_A_SIDE,
                              .tolerance_m =
                                  max_float(LEAST_TOLERANCE_M, TOLERANCE_RADII * model->diameter_m / 2),
                              .first_in_voxel = NEW(int32_t, voxel_at(0, 0, VOXELS_A_SIDE)),
                              .next_in_voxel = NEW(int32_t, count)};
    for (int i = 0; i < count; i++) {
        const struct view *view = &model->views[i % model->view_count];
        struct pose to_box = pose_invert(view->box.pose);
        int k = VIEW_POINTS - 1 - i / model->view_count; /* a cloud starts with its extremes */
        struct vec3 point = pose_apply(&to_box, cloud_point(&view->cloud, k));
        grid.points[i] = (struct surface_sample){
            point, mat3_apply(&to_box.rotation, cloud_normal(&view->cloud, k)), view->cloud.tints[k]};
        int voxel =
            voxel_at(voxel_along(&grid, point.x), voxel_along(&grid, point.y), voxel_along(&grid, point.z));
        grid.next_in_voxel[i] = grid.first_in_voxel[voxel];
        grid.first_in_voxel[voxel] = i + 1;
    }
    return grid;
}

void point_grid_clear(struct point_grid *grid)
{
    free(grid->points);
    free(grid->first_in_voxel);
    free(grid->next_in_voxel);
    *grid = (struct point_grid){0};
}

static bool look_alike(struct tint a, struct tint b)
{
    return abs(a.red_green - b.red_green) + abs(a.yellow_blue - b.yellow_blue) < MOST_CHROMA_GAP &&
           abs(a.shade - b.shade) < MOST_SHADE_GAP;
}

static bool voxel_has(const struct point_grid *grid, int voxel, struct vec3 point, const struct tint *tint)
{
    for (int i = grid->first_in_voxel[voxel]; i > 0; i = grid->next_in_voxel[i - 1]) {
        struct vec3 gap = vec3_sub(grid->points[i - 1].point, point);
        if (vec3_dot(gap, gap) < square(grid->tolerance_m) &&
            (!tint || look_alike(*tint, grid->points[i - 1].tint)))
            return true;
    }
    return false;
}

bool point_grid_keeps(const struct point_grid *grid, int index, const struct pose *motion, bool by_colour)
{
    struct vec3 point = pose_apply(motion, grid->points[index].point);
    float reach_m = grid->tolerance_m;
    for (int z = voxel_along(grid, point.z - reach_m); z <= voxel_along(grid, point.z + reach_m); z++)
        for (int y = voxel_along(grid, point.y - reach_m); y <= voxel_along(grid, point.y + reach_m); y++)
            for (int x = voxel_along(grid, point.x - reach_m); x <= voxel_along(grid, point.x + reach_m); x++)
                if (voxel_has(grid, voxel_at(x, y, z), point, by_colour ? &grid->points[index].tint : NULL))
                    return true;
    return false;
}

float point_grid_overlap(const struct point_grid *grid, struct pose motion, bool by_colour, float least)
{
    int samples = min_int(grid->count, SHARE_SAMPLES), most_lost = (int)((1 - least) * (float)samples),
        lost = 0;
    for (int i = 0; i < samples && lost <= most_lost; i++)
        lost += !point_grid_keeps(grid, i, &motion, by_colour);
    return lost > most_lost ? 0 : 1 - (float)lost / (float)samples;
}
