/* Surfels: small patches of surface that were measured in one frame, and are looked for in later ones. The
 * camera is located by those of a whole view, and a track is followed by those of its object. */
#pragma once

#include "vision/world/brightness.h"

enum { SURFELS_MOST = 600 }; /* in one call */

struct surfel {
    struct vec3 point, normal;
    struct vec3 gradient; /* of brightness, per metre; zero where there is too little to align by */
    float brightness;
};

/* The surfel at a pixel, in the optical frame, with no brightness. Its normal comes from the pixels
 * `reach_px` away. False where those are not on one surface. */
bool surfel_measure(const struct frame *frame, int x, int y, int reach_px, struct surfel *surfel);

struct surfel surfel_move(const struct pose *pose, struct surfel surfel);

struct icp_options {
    float first_gate_m, last_gate_m; /* residuals beyond the gate are ignored; it narrows as the steps do */
    float radius_m; /* of the surfels about their origin: makes turns and shifts comparable */
    float damping;  /* as a share of the surfels' total weight */
    const struct brightness *brightness; /* or NULL, to align by depth alone */
    const struct plane *backdrop;        /* depth on it is ignored; may be NULL */
};

/* Refines `pose`, which takes the surfels to the frame's optical frame. */
struct pose surfels_align(const struct surfel *surfels, int count, const struct frame *frame,
                          struct pose pose, const struct icp_options *options);

/* How many of the surfels' constraints the pose meets, each counted from 0 to 1. */
float surfels_fit(const struct surfel *surfels, int count, const struct frame *frame, struct pose pose,
                  const struct icp_options *options);

/* What a frame shows where a point is expected. */
enum sight {
    SIGHT_UNKNOWN, /* out of view, or no depth */
    SIGHT_PRESENT,
    SIGHT_HIDDEN, /* something is in front */
    SIGHT_EMPTY,  /* the camera sees past it */
    SIGHT_COUNT
};

struct sight_tolerance {
    float along_m;                /* the line of sight, besides the sensor's noise */
    float across_m;               /* the point is also looked for this far to each side */
    const struct plane *backdrop; /* depth on it counts as empty; may be NULL */
};

struct sighting {
    enum sight sight;
    int x, y;       /* the pixel that decided */
    float excess_m; /* its depth less the point's */
};

struct sighting sight_point(const struct frame *frame, struct vec3 point,
                            const struct sight_tolerance *tolerance);

/* Whether a measured point is on the plane or behind it, within the sensor's noise. */
bool backdrop_holds(const struct plane *backdrop, const struct frame *frame, struct vec3 point);
