/* Chooses the grid and owns its maps. surface_passes.h computes them. */
#include "vision/sensor/surface.h"

#include "base/memory.h"
#include "vision/sensor/surface_kernels.h"

static const float CELLS_PER_RADIAN = 131; /* four pixels of a Kinect: 7.6 mm at a metre */
enum { MOST_CELLS_A_SIDE = MOST_GRID_SIDE - 4 * SURFACE_BORDER };

static int choose_step_px(const struct camera *camera)
{
    int longer_px = max_int(camera->width, camera->height);
    return max_int(round_int(camera->fx / CELLS_PER_RADIAN),
                   round_up(longer_px, MOST_CELLS_A_SIDE) / MOST_CELLS_A_SIDE);
}

static struct camera choose_grid(const struct camera *camera, int step_px)
{
    float step = (float)step_px, middle_px = (step - 1) / 2;
    return (struct camera){.width = camera->width / step_px + 2 * SURFACE_BORDER,
                           .height = camera->height / step_px + 2 * SURFACE_BORDER,
                           .fx = camera->fx / step,
                           .fy = camera->fy / step,
                           .cx = (camera->cx - middle_px) / step + SURFACE_BORDER,
                           .cy = (camera->cy - middle_px) / step + SURFACE_BORDER};
}

static void allocate_maps(struct surface *surface, const struct camera *grid)
{
    size_t cells = camera_pixels(grid);
    surface_clear(surface);
    *surface = (struct surface){.ray_x = NEW(float, grid->width),
                                .ray_y = NEW(float, grid->height),
                                .depth_m = NEW(float, cells),
                                .smooth_m = NEW(float, cells),
                                .normal_x = NEW(float, cells),
                                .normal_y = NEW(float, cells),
                                .normal_z = NEW(float, cells),
                                .open = NEW(uint8_t, cells),
                                .holes = NEW(uint8_t, cells),
                                .colours = NEW(struct cell_colour, cells),
                                .tints = NEW(struct tint, cells),
                                .gradients = NEW(uint8_t, cells),
                                .hues = NEW(uint8_t, cells),
                                .spread_gradients = NEW(uint8_t, cells),
                                .spread_hues = NEW(uint8_t, cells)};
}

void surface_compute(struct surface *surface, const struct rgbd_image *image, struct search_options range,
                     enum cpu_level level)
{
    int step_px = choose_step_px(&image->camera);
    struct camera grid = choose_grid(&image->camera, step_px);
    bool lost_colour = surface->image.rgb && !image->rgb;
    if (grid.width != surface->grid.width || grid.height != surface->grid.height || lost_colour)
        allocate_maps(surface, &grid);
    surface->image = *image;
    surface->grid = grid;
    surface->step_px = step_px;
    surface->level = level;
    for (int x = 0; x < grid.width; x++)
        surface->ray_x[x] = ((float)x - grid.cx) / grid.fx;
    for (int y = 0; y < grid.height; y++)
        surface->ray_y[y] = ((float)y - grid.cy) / grid.fy;
    surface_kernels_for(level)->compute(surface, range);
}

void surface_clear(struct surface *surface)
{
    void *maps[] = {surface->ray_x,       surface->ray_y,     surface->depth_m,  surface->smooth_m,
                    surface->normal_x,    surface->normal_y,  surface->normal_z, surface->open,
                    surface->tints,       surface->gradients, surface->hues,     surface->spread_gradients,
                    surface->spread_hues, surface->holes,     surface->colours};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        free(maps[i]);
    *surface = (struct surface){0};
}
