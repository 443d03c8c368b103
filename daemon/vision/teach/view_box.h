/* The box of an object that was seen from one side. */
#pragma once

#include "vision/sensor/box_fit.h"

/* `on_object` is by cell, and `cells` lists those with measured depth. `support` may be NULL. */
struct box view_box_fit(const struct surface *surface, const uint8_t *on_object, const int *cells, int count,
                        const struct plane *support);
