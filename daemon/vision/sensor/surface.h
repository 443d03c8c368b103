/* A frame at the root filter's resolution: cells of about 0.44 degrees, whatever the camera. */
#pragma once

#include "base/cpu.h"
#include "base/frame.h"
#include "vision/findings.h"

enum {
    MOST_GRID_SIDE = 408, /* for very wide lenses */
    SURFACE_BORDER = 2,   /* empty cells round the maps, so that no stencil needs an edge case */
    OUTSIDE_CELL = 0,     /* a corner of the border */
};

#define ANY_DEPTH ((struct search_options){0.05F, 60})

/* Borrowed images on one pixel grid. */
struct rgbd_image {
    struct camera camera;
    const uint16_t *measured_mm, *filled_mm;
    const uint8_t *rgb; /* NULL without colour */
    struct sensor sensor;
};

/* A grey picture counts as none: it would match no hue that was taught. */
static inline struct rgbd_image rgbd_image_of(const struct frame *frame, const uint16_t *filled_mm)
{
    return (struct rgbd_image){frame->camera, frame->depth_mm, filled_mm,
                               frame->has_colour && !frame->is_grey ? frame->rgb : NULL, frame->sensor};
}

/* The error at this depth, over a Kinect's at a metre, for which the tolerances of matching are given. */
static inline float noise_factor(const struct sensor *sensor, float depth_m)
{
    return sensor_noise_m(sensor, depth_m) * (1 / sensor_noise_m(&SENSOR_KINECT, 1));
}

/* The mean of four pixels, and how far apart their greens are. */
struct cell_colour {
    uint8_t red, green, blue, contrast;
};

/* Chroma is divided by brightness, so exposure hardly moves it. */
struct tint {
    uint8_t shade, red_green, yellow_blue;
    uint8_t unused;
};

enum { TINT_GREY = 128 };

static const float CHROMA_GAIN = 230;
static const float DARK_SUM = 40;     /* added to r + g + b, so that the noise of dark pixels reads as grey */
static const float SHADE_GAIN = 9.2F; /* on the root of r + g + b */

/* Red is in the lowest byte. */
static inline struct vec3 unpack_rgb(int32_t bits)
{
    return vec3((float)(bits & UINT8_MAX), (float)(bits >> 8 & UINT8_MAX), (float)(bits >> 16 & UINT8_MAX));
}

/* Shade, red-green and yellow-blue, with grey at 0. */
static inline struct vec3 opponent_colour(struct vec3 rgb)
{
    float sum = rgb.x + rgb.y + rgb.z, gain = CHROMA_GAIN / (sum + DARK_SUM);
    return vec3(sqrtf(sum) * SHADE_GAIN, clamp_float((rgb.x - rgb.y) * gain, -INT8_MAX, INT8_MAX),
                clamp_float(((rgb.x + rgb.y) / 2 - rgb.z) * gain, -INT8_MAX, INT8_MAX));
}

static inline int tint_gap(struct tint a, struct tint b)
{
    return __builtin_abs(a.shade - b.shade) + __builtin_abs(a.red_green - b.red_green) +
           __builtin_abs(a.yellow_blue - b.yellow_blue);
}

/* Shade in the lowest byte. Loops that take a tint whole become vectors. */
static inline uint32_t tint_bits(const struct tint *tint)
{
    uint32_t bits;
    __builtin_memcpy(&bits, tint, sizeof bits);
    return bits;
}

static inline void tint_set_bits(struct tint *tint, uint32_t bits)
{
    __builtin_memcpy(tint, &bits, sizeof bits);
}

/* Each map has an entry for every cell of `grid`. Start from zero. */
struct surface {
    struct rgbd_image image;
    struct camera grid;
    int step_px;
    enum cpu_level level; /* for all that is computed from it */
    float *ray_x, *ray_y; /* x / z by column and y / z by row */

    float *depth_m; /* 0 where there is none in range */
    float *smooth_m;
    float *normal_x, *normal_y, *normal_z; /* facing the camera */
    uint8_t *open;                         /* 1 where there is depth and no concave crease or step */
    uint8_t *holes;                        /* 1 where most of the cell has no measured depth */

    struct cell_colour *colours;
    struct tint *tints;
    uint8_t *gradients, *hues;               /* one bit of eight, or 0 where too weak to tell */
    uint8_t *spread_gradients, *spread_hues; /* the union over each cell's neighbourhood */
};

void surface_compute(struct surface *surface, const struct rgbd_image *image, struct search_options range,
                     enum cpu_level level);
void surface_clear(struct surface *surface);

static inline struct vec3 surface_ray(const struct surface *surface, int cell)
{
    return vec3(surface->ray_x[cell % surface->grid.width], surface->ray_y[cell / surface->grid.width], 1);
}

static inline struct vec3 surface_point(const struct surface *surface, int cell)
{
    return vec3_scale(surface_ray(surface, cell), surface->depth_m[cell]);
}

static inline struct vec3 surface_normal(const struct surface *surface, int cell)
{
    return vec3(surface->normal_x[cell], surface->normal_y[cell], surface->normal_z[cell]);
}

/* The cell that sees a point, or OUTSIDE_CELL. */
static inline int grid_cell_at(const struct camera *grid, struct vec3 point)
{
    struct vec3 at = camera_project(grid, point);
    int x = (int)clamp_float(at.x + 0.5F, 0, (float)grid->width),
        y = (int)clamp_float(at.y + 0.5F, 0, (float)grid->height);
    int inside = (point.z > 0) & (min_int(x, y) >= SURFACE_BORDER) &
                 (min_int(grid->width - x, grid->height - y) > SURFACE_BORDER);
    return (y * grid->width + x) & -inside;
}

static inline int surface_cell_at(const struct surface *surface, struct vec3 point)
{
    return grid_cell_at(&surface->grid, point);
}

/* The pixel at the middle of a cell. */
static inline size_t surface_pixel(const struct surface *surface, int cell)
{
    int step = surface->step_px, width = surface->grid.width;
    int x = (cell % width - SURFACE_BORDER) * step + step / 2,
        y = (cell / width - SURFACE_BORDER) * step + step / 2;
    return (size_t)y * surface->image.camera.width + x;
}

/* How much of the world's surface a cell covers. */
static inline float surface_area_m2(const struct surface *surface, int cell)
{
    const float least_facing = 0.3F;
    float facing = max_float(-surface->normal_z[cell], least_facing);
    return square(surface->depth_m[cell]) / (surface->grid.fx * surface->grid.fy * facing);
}
