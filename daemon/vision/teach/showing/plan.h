/* What rises above a plane, seen from above. */
#pragma once

#include "vision/render/mesh.h"
#include "vision/sensor/surface.h"

#define PLAN_FARTHEST_M 3.0F

struct plan;

/* For the caller to free. */
struct plan *plan_create(void);

/* Numbers the connected components from 1, gives each pixel its component or 0 in `ids`, and returns the next
 * number. `distance_m` is about how far away they are. If `allowed` is not NULL, only the pixels where it is
 * not 0 count. */
int plan_label(struct plan *plan, const struct surface *surface, const struct plane *plane, float distance_m,
               const uint8_t *allowed, int32_t *ids);

/* Takes the optical frame to the plan's, in which z is the height over the plane. */
const struct pose *plan_frame(const struct plan *plan);

/* Whether bounds in the plan's frame reach down to the plane, and have level surface round their foot. */
bool plan_supports(const struct plan *plan, struct bounds bounds, float depth_m);
