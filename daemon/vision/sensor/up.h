/* Which way is up, from the normals of a room. All directions have length 1, in the optical frame. */
#pragma once

#include "vision/sensor/normal_samples.h"

/* Moves `start` by up to about 10 degrees. `start_weight` is its share against all samples together. */
struct vec3 up_refine(const struct normal_samples *samples, struct vec3 start, float start_weight);

/* The same, after a search of the directions within an angle of `expected`. */
struct vec3 up_search_near(const struct normal_samples *samples, struct vec3 expected, float within_rad);

/* At any roll. False if the samples leave it in doubt. */
bool up_search(const struct normal_samples *samples, struct vec3 *up);

/* Square to `up`, along the room's walls, and within 45 degrees of where the camera looks. */
struct vec3 up_wall_direction(const struct normal_samples *samples, struct vec3 up);
