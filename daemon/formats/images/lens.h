/* Undoes a lens's distortion, giving the image of a pinhole camera with the same intrinsics. */
#pragma once

#include <stdint.h>

#include "base/camera.h"

enum { LENS_TERMS = 12 };

/* All zero is a perfect lens. */
struct lens {
    bool is_fisheye;
    float terms[LENS_TERMS]; /* k1 k2 p1 p2 k3 k4 k5 k6 s1 s2 s3 s4 or, of a fisheye, k1 to k4 */
};

/* Where each pixel of the pinhole image lies in the distorted one. Start from zero. */
struct lens_map {
    struct camera camera;
    struct lens lens;
    struct lens_source *sources; /* NULL where the lens moves no pixel by as much as half its width */
};

/* Works only when the camera or the lens has changed. False if there is nothing to undo. */
bool lens_map_update(struct lens_map *map, const struct camera *camera, const struct lens *lens);
void lens_map_clear(struct lens_map *map);

/* Takes the nearest pixel, since a blend of two surfaces is neither. What the camera did not see is 0. */
void lens_undistort_depth(const struct lens_map *map, const uint16_t *distorted, uint16_t *depth);
void lens_undistort_rgb(const struct lens_map *map, const uint8_t *distorted, uint8_t *rgb);
