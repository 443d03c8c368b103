/* The upright 0.1 m cells that hold points, each described by the four features of Sliding Shapes (section
 * 2.3) and by where it lies. */
#pragma once

#include "vision/findings.h"
#include "vision/furniture/upright.h"
#include "vision/sensor/thinning.h"

#define CELL_M 0.1F
#define CELLS_BOTTOM_M (-0.15F) /* so that the floor runs through the middle of a layer */

#define CELLS_FOCAL_PX 175.0F /* of the thinned depth: points 3 cm apart at 5 m */

enum {
    CELLS_ACROSS = 192, /* in x and in y, with the camera in the middle */
    CELLS_HIGH = 18,
    CELLS_MOST = 8192, /* past this, the cells with the fewest points are left out */
    CELLS_MOST_PIXELS = 256 * 192,
    NO_GRID_CELL = -1,
    NORMAL_DIRECTIONS = 13,
};

/* Where each part of a descriptor starts. */
enum {
    DESCRIPTOR_DENSITY = 0,     /* the surface in each of 3 x 3 x 3 voxels */
    DESCRIPTOR_TOTAL_AREA = 27, /* the square root of that in all, in cell faces */
    DESCRIPTOR_SHAPE = 28,      /* the points' mean */
    DESCRIPTOR_VARIANCES = 31,
    DESCRIPTOR_COVARIANCES = 34, /* yz, zx and xy; then scatter, linearity and flatness */
    DESCRIPTOR_NORMALS = 40,     /* a histogram over 13 directions; then the mean at twice its yaw */
    DESCRIPTOR_AXES = 55,        /* the mean normal at four times its yaw */
    DESCRIPTOR_MEAN_NORMAL = 57,
    DESCRIPTOR_TSDF = 60,    /* truncated signed distance at 2 x 2 x 2 voxels */
    DESCRIPTOR_BEYOND = 68,  /* and at two reaches past each face */
    DESCRIPTOR_UNKNOWN = 80, /* missing depth and the edge of the view: within, and past each face */
    DESCRIPTOR_PLACE = 87,   /* height */
    DESCRIPTOR_SIGHT = 90,   /* the line of sight, the range, and the camera's height */
    DESCRIPTOR_SIZE = 96,
};

struct cell_place {
    uint8_t x, y, z;
};

struct cells {
    const struct thin_depth *depth;
    struct room_frame room;
    int count;
    struct cell_place places[CELLS_MOST];
    int point_counts[CELLS_MOST]; /* not of the cells that a map adds */
    struct vec3 means[CELLS_MOST];
    float descriptors[CELLS_MOST][DESCRIPTOR_SIZE];
    /* For each pixel. */
    struct vec3 points[CELLS_MOST_PIXELS];
    int32_t pixel_cells[CELLS_MOST_PIXELS];
    struct cell_scratch *scratch;
};

struct cells *cells_create(void);
void cells_destroy(struct cells *cells);

/* `depth` has at most CELLS_MOST_PIXELS, and must outlive the use of `cells`. */
void cells_describe(struct cells *cells, const struct thin_depth *depth, const struct room_frame *room,
                    const struct search_options *range);

/* A point of the room, in cell sides from the corner of the grid. */
static inline struct vec3 in_cell_sides(struct vec3 point)
{
    const float middle = CELLS_ACROSS / 2.0F;
    return vec3(point.x * (1 / CELL_M) + middle, point.y * (1 / CELL_M) + middle,
                (point.z - CELLS_BOTTOM_M) * (1 / CELL_M));
}

static inline struct vec3 cell_centre(int x, int y, int z)
{
    const float middle = (CELLS_ACROSS - 1) / 2.0F;
    return vec3(((float)x - middle) * CELL_M, ((float)y - middle) * CELL_M,
                CELLS_BOTTOM_M + ((float)z + 0.5F) * CELL_M);
}

enum { SIGHT_OUT_OF_VIEW = -1 };

/* The pixel in which a point of the optical frame is seen. */
static inline int sight_pixel(const struct camera *camera, struct vec3 point)
{
    if (point.z < CELL_M)
        return SIGHT_OUT_OF_VIEW;
    struct vec3 seen = camera_project(camera, point);
    float x = seen.x + 0.5F, y = seen.y + 0.5F;
    if (x < 0 || y < 0 || x >= (float)camera->width || y >= (float)camera->height)
        return SIGHT_OUT_OF_VIEW;
    return (int)y * camera->width + (int)x;
}

/* How far the surface that is seen lies behind a point of the room: negative if it hides it,
 * NAN if unknown. */
static inline float sight_clearance_m(const struct thin_depth *depth, const struct room_frame *room,
                                      struct vec3 point)
{
    point = pose_apply(&room->to_camera, point);
    int pixel = sight_pixel(&depth->camera, point);
    if (pixel == SIGHT_OUT_OF_VIEW || depth->depth_mm[pixel] == NO_DEPTH)
        return NAN;
    return depth->depth_mm[pixel] / MM_PER_M - point.z;
}
