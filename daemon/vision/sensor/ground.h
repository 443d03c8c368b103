/* Which way is up, and where the floor is. */
#pragma once

#include "base/cpu.h"
#include "base/frame.h"

struct ground {
    bool has_up;    /* if false, nothing else is set */
    bool has_floor; /* the lowest level surface in view is the floor, and not a table or a bed */
    /* In the optical frame. The normal is up, and the offset is the camera's height above that surface. */
    struct plane floor;
    struct vec3 ahead; /* level, along the room's walls, within 45 degrees of where the camera looks */
    bool has_level;    /* there is such a surface; if not, the offset is a guess below all that is in view */
};

/* From measured depth, from the source's gravity, or from both. A function of this frame alone, so detectors
 * that rest on it give the same results on replay. Any thread. */
struct ground ground_find(const struct frame *frame, enum cpu_level level);

/* The same, where up is known to lie within an angle of `expected_up`: from the mount, or from the last
 * frame. The source's gravity, if it has any, is used instead. The result always has an up. */
struct ground ground_find_near(const struct frame *frame, struct vec3 expected_up, float within_rad,
                               enum cpu_level level);

/* A mount's pitch is often a guess, and the motor tilts. */
#define GROUND_MOUNT_ERROR_RAD (35 * RAD_PER_DEG)

/* Smooths the estimate over a stream, for publishing. Start from zero. */
struct ground_filter {
    struct ground steady;
    int64_t stamp_ns, trusted_until_ns;
    uint32_t stretch;
};

/* Runs on the frame's stamp, and starts afresh after a seek, a loop or a gap. */
struct ground ground_steady(struct ground_filter *filter, const struct frame *frame, struct ground found);
