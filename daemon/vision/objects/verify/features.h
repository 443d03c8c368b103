/* What the verifier is told of a hypothesis. None of it names the model, so one verifier serves every label.
 * A change here needs new weights: see scripts/train-verifier. */
#pragma once

#include "vision/models/appearance_match.h"
#include "vision/models/traits.h"

enum { ILLUMINANT_FEATURES = 5 };

/* Each gap is given for the view that is nearest overall, and then over all views: one alone may be like it
 * by chance, or be wrongly masked. */
enum { GAP_OF_NEAREST, GAP_LEAST, GAP_SECOND, GAP_MEAN, GAP_FEATURES };

enum feature {
    /* What there is to go by. */
    FEATURE_FROM_MESH,
    FEATURE_BY_COLOUR, /* both the frame and the model have colour */
    FEATURE_FRAME_HAS_COLOUR,
    FEATURE_ON_REGION,
    FEATURE_VIEW_HAS_DEPTH,
    FEATURE_HAS_PLANE,
    FEATURE_VIEW_HAS_PLANE,
    FEATURE_DIAMETER,
    FEATURE_THICKNESS, /* the model's shortest and middle sides, over its longest */
    FEATURE_BREADTH,
    FEATURE_VIEW_COUNT,
    FEATURE_TAUGHT_HOLES,
    FEATURE_TAUGHT_RELIEF,
    FEATURE_TAUGHT_SHADE_SPREAD,
    FEATURE_TAUGHT_CHROMA_SPREAD,
    FEATURE_TAUGHT_SATURATION,

    /* For the screen alone. */
    FEATURE_BY_VOTES,
    FEATURE_ROOT_COST,
    FEATURE_GROUP_COST,
    FEATURE_SEGMENT_AREA,
    FEATURE_SEGMENT_RADIUS,

    FEATURE_CELLS,
    FEATURE_NOISE,

    /* Shares of the view's points. */
    FEATURE_ON_SUPPORT,
    FEATURE_HIDDEN,
    FEATURE_OUT_OF_IMAGE,
    FEATURE_FACING,
    FEATURE_IN_SUPPORT,
    FEATURE_PARTS_PRESENT,
    FEATURE_VIEW_SHARE, /* of the model's largest view */
    FEATURE_BORDER,
    FEATURE_FLATNESS,

    FEATURE_SEEN_THROUGH,
    FEATURE_WORST_PART_THROUGH,
    FEATURE_WORST_PART_FLOATING,
    FEATURE_ON_PLANE,
    FEATURE_ON_OTHER,
    FEATURE_BEHIND_SUPPORT,
    FEATURE_BEHIND_PLANE,

    FEATURE_IN_HOLE,
    FEATURE_OVER_HOLE,
    FEATURE_SEEN_HOLES,

    FEATURE_RESIDUAL,
    FEATURE_PART_RESIDUAL,
    FEATURE_WORST_PART_RESIDUAL,
    FEATURE_CLOSE,
    FEATURE_NORMALS,
    FEATURE_SEEN_RELIEF,
    FEATURE_COVERED, /* the share of the support that is near the view */
    FEATURE_AREA_COVERED,
    FEATURE_SEGMENTS,

    /* Shares of the silhouette, by what lies just past it. */
    FEATURE_EDGE_STEP,
    FEATURE_EDGE_OF_SUPPORT,
    FEATURE_EDGE_CREASE,
    FEATURE_EDGE_OVERRUN,
    FEATURE_EDGE_OCCLUDED,
    FEATURE_EDGE_MISSING, /* the surface ends before it */
    FEATURE_EDGE_COLOUR,
    FEATURE_EDGE_CONTRAST,
    FEATURE_EDGE_NONE, /* neither in depth nor in colour */
    FEATURE_WORST_SIDE_OVERRUN,
    FEATURE_WORST_SIDE_MISSING,
    FEATURE_WORST_SIDE_NONE,
    FEATURE_OPEN_SIDES, /* the share of directions in which nothing shows where it ends */

    FEATURE_OUTSIDE_BOX,
    FEATURE_CROPPED,
    FEATURE_OVERSIZE,
    FEATURE_UNDERSIZE,
    FEATURE_SIDES, /* of the box round the support, against the model's, longest first */
    FEATURE_OVERLONG = FEATURE_SIDES + 3,
    FEATURE_SHAPE_GAPS,
    FEATURE_SHAPE_TRAITS = FEATURE_SHAPE_GAPS + GAP_FEATURES * GAP_LENGTHWISE_COLOUR,

    FEATURE_SUNK = FEATURE_SHAPE_TRAITS + TRAIT_COLOUR, /* how far it reaches under the plane */
    FEATURE_AFLOAT,
    FEATURE_TILT,

    FEATURE_SHADE_GAP,
    FEATURE_CHROMA_GAP,
    FEATURE_GAIN,    /* the exposure that would explain the shades */
    FEATURE_BALANCE, /* the white balance that would explain the chroma */
    FEATURE_SATURATION_GAIN,
    FEATURE_HUE_AGREEMENT,
    FEATURE_PLANE_SHADE_GAP, /* between the table in the frame and that in the lesson */
    FEATURE_PLANE_CHROMA_GAP,
    /* The next five are given for each illuminant in turn. */
    FEATURE_VIEW_HISTOGRAM,
    FEATURE_POOLED_HISTOGRAM,
    FEATURE_NOVEL_COLOURS,
    FEATURE_MEAN_SHADE,
    FEATURE_MEAN_CHROMA,

    FEATURE_SHADE_CORRELATION = FEATURE_VIEW_HISTOGRAM + ILLUMINANT_COUNT * ILLUMINANT_FEATURES,
    FEATURE_CHROMA_CORRELATION,
    FEATURE_PART_SHADE_CORRELATION,
    FEATURE_PART_CHROMA_CORRELATION,
    FEATURE_PART_SHADE_GAP,
    FEATURE_PART_CHROMA_GAP,
    FEATURE_WORST_PART_CHROMA,
    FEATURE_SEEN_SHADE_SPREAD,
    FEATURE_SEEN_CHROMA_SPREAD,
    FEATURE_SHADE_SPREAD_GAP,
    FEATURE_CHROMA_SPREAD_GAP,
    FEATURE_DETAIL_GAP,
    FEATURE_PRINT_GAP,
    FEATURE_USUAL_PRINT_GAP,
    FEATURE_COLOUR_GAPS,
    FEATURE_COLOUR_TRAITS = FEATURE_COLOUR_GAPS + GAP_FEATURES * (GAP_COUNT - GAP_LENGTHWISE_COLOUR),
    FEATURE_COUNT = FEATURE_COLOUR_TRAITS + TRAIT_COUNT - TRAIT_COLOUR,
};
