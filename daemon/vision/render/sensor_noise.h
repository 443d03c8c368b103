/* What a depth sensor makes of exact depth and colour. Each result is a function of its arguments alone. */
#pragma once

#include "base/sensor.h"
#include "vision/render/renderer.h"

/* Writes camera_pixels() values, with NO_DEPTH for holes. */
void sensor_measure_depth(const struct sensor *sensor, const struct rendering *rendering, uint64_t seed,
                          uint16_t *depth_mm);

/* Writes three bytes a pixel. The rendering must have colour. */
void sensor_measure_colour(const struct rendering *rendering, uint64_t seed, uint8_t *rgb);
