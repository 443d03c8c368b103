/* The inner loops of the search: nearest keys, a root template at every roll, and one step of alignment. */
#pragma once

#include "vision/objects/patch.h"

enum { KEY_LANES = 16, KEY_MOST_BLOCKS = 512 };

/* Sixteen keys across the vector lanes: 32-bit lane k of row q holds bytes 4q to 4q + 3 of key k. After the
 * rows of bytes comes a row that holds minus half of each key's squared length, so that the greatest sum of
 * products is the nearest key. */
struct key_row {
    int32_t lanes[KEY_LANES];
};

/* A patch at each roll, with its response maps. */
struct rolled_patch {
    struct patch rolls[PATCH_ROLLS];
    uint8_t near_bits[PATCH_ROLLS][PATCH_BITS_COUNT]
                     [PATCH_SAMPLES]; /* the spread bits and their neighbours */
};

/* A template's bit costs nothing if the spread holds it, this if it holds a neighbour, and twice this if not.
 */
enum { BIT_COST = 5 };

enum { VIEW_POINTS = 256 };

/* Points on a view's surface. Any multiple of 32 from the start covers it evenly. */
struct view_cloud {
    float x[VIEW_POINTS], y[VIEW_POINTS], z[VIEW_POINTS];
    float normal_x[VIEW_POINTS], normal_y[VIEW_POINTS], normal_z[VIEW_POINTS];
};

struct align_step {
    const struct view_cloud *cloud;
    int point_count;  /* a multiple of 32 */
    struct pose pose; /* the cloud's origin is its middle */
    float radius_m;   /* no point is farther from the origin */
    struct camera camera;
    const uint16_t *depth_mm;
    float gate_m; /* points farther than this from the measured surface are left out */
};

/* A point's row has the derivatives of its distance from the surface by a turn of 1 / radius_m radians about
 * each axis and by a shift along each, then that distance over gate_m; all times ALIGN_UNIT. */
enum { ALIGN_COLUMNS = 7, ALIGN_UNIT = 2000 };

struct align_sums {
    int32_t products[ALIGN_COLUMNS][ALIGN_COLUMNS]; /* the lower triangle; the rest is 0 */
    int32_t facing;                                 /* points that face the camera */
    int32_t near;                                   /* of those, within the gate */
    int32_t floating; /* of those, in front of it: the camera sees through them */
};

/* The cosine between a normal and the line of sight, below which a Kinect measures little. */
#define LEAST_FACING 0.15F

struct match_kernels {
    /* For each lane, the greatest of KEY_MOST_BLOCKS * sum + block, over blocks of quad_count + 1 rows. */
    void (*nearest_keys)(const uint8_t *key, int quad_count, const struct key_row *blocks, int block_count,
                         struct key_row *best);

    void (*roll_patch)(const struct patch *patch, struct rolled_patch *rolled);

    /* The sum over the samples of their costs, at each roll. `modalities` is a set of enum modality. */
    void (*match_rolls)(const struct rolled_patch *rolled, const struct root_template *root,
                        unsigned modalities, int32_t costs[PATCH_ROLLS]);

    void (*align_sums)(const struct align_step *step, struct align_sums *sums);
};

DECLARE_KERNELS(match)
