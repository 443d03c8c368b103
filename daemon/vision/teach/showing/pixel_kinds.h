/* Finds the pixels of an object that its height does not show. */
#pragma once

#include "vision/sensor/scene.h"

enum pixel_kind {
    PIXEL_OTHER,
    PIXEL_FLAT, /* level with the plane, and of another colour */
    PIXEL_HOLE, /* without depth, and not for lying in the projector's shadow */
};

/* Writes a kind for each pixel; those at the image's edge are PIXEL_OTHER. The scene has one plane. */
void pixel_kinds_find(const struct scene *scene, uint8_t *kinds);
