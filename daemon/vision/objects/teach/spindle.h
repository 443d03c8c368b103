/* A mug is round but for its handle. Its body fits at any turn about its axis, and outweighs the handle in
 * every score, so the turn is chosen apart: by the points that are not round, alone. */
#pragma once

#include "vision/objects/match/match_kernels.h"

enum { TELLING_POINTS = 128 };

/* In the frame of the object's box. */
struct spindle {
    bool exists;
    bool by_colour; /* its shape is round, and its pattern is not */
    struct vec3 centre, axis;
    struct view_cloud telling; /* the first TELLING_POINTS */
};

struct skin;

/* Tries the axes of these frames. */
void spindle_find(const struct skin *skin, const struct mat3 *frames, int frame_count, bool has_colour,
                  struct spindle *spindle);

/* Turns the box's pose to where the telling points fit best. False if that is where it was. */
bool spindle_turn(const struct spindle *spindle, const struct match_kernels *kernels,
                  const struct surface *surface, const int32_t *segment_ids, struct pose *box);
