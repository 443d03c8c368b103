/* Fills the holes in a depth image. An inpainter holds scratch memory: one thread uses it at a time. */
#pragma once

#include <stdint.h>

#include "base/camera.h"
#include "base/cpu.h"
#include "base/sensor.h"

enum { INPAINT_NO_LIMIT = 0 };

struct inpainter;

struct inpainter *inpainter_create(enum cpu_level level);
void inpainter_destroy(struct inpainter *inpainter);

/* Copies depth_mm to filled_mm, which must not overlap it, and fills each hole pixel that is within reach_px
 * of measured depth. An image with no depth at all stays empty. The camera may change from call to call. */
void inpainter_fill(struct inpainter *inpainter, const struct camera *camera, const struct sensor *sensor,
                    const uint16_t *depth_mm, int reach_px, uint16_t *filled_mm);
