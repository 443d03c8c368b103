/* What the verifier is told of a hypothesis. None of it names the model, so one verifier serves every label.
 * A change here needs new weights: see scripts/train-verifier. */
#pragma once

#include "vision/models/appearance.h"

enum { ILLUMINANT_FEATURES = 6 };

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
    FEATURE_VIEW_SHARE, /* of the model's largest view */
    FEATURE_BORDER,
    FEATURE_FLATNESS,

    FEATURE_SEEN_THROUGH,
    FEATURE_ON_PLANE,
    FEATURE_ON_OTHER,
    FEATURE_BEHIND_SUPPORT,
    FEATURE_BEHIND_PLANE,

    FEATURE_IN_HOLE,
    FEATURE_OVER_HOLE,
    FEATURE_SEEN_HOLES,

    FEATURE_RESIDUAL,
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
    FEATURE_PROFILE_SHAPE,
    FEATURE_UPWARD_SHAPE,

    FEATURE_OUTSIDE_BOX,
    FEATURE_CROPPED,
    FEATURE_OVERSIZE,
    FEATURE_UNDERSIZE,
    FEATURE_SIDES, /* of the box round the support, against the model's, longest first */
    FEATURE_OVERLONG = FEATURE_SIDES + 3,
    FEATURE_NEAREST_SIZE,                                        /* among all views */
    FEATURE_VIEW_EXTENTS,                                        /* signed gaps from the most similar view */
    FEATURE_USUAL_EXTENTS = FEATURE_VIEW_EXTENTS + EXTENT_COUNT, /* gaps from the median view */

    FEATURE_SUNK = FEATURE_USUAL_EXTENTS + EXTENT_COUNT, /* how far it reaches under the plane */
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
    /* The next six are given for each illuminant in turn. */
    FEATURE_VIEW_HISTOGRAM,
    FEATURE_NEAREST_HISTOGRAM,
    FEATURE_POOLED_HISTOGRAM,
    FEATURE_NOVEL_COLOURS,
    FEATURE_MEAN_SHADE,
    FEATURE_MEAN_CHROMA,

    FEATURE_SHADE_CORRELATION = FEATURE_VIEW_HISTOGRAM + ILLUMINANT_COUNT * ILLUMINANT_FEATURES,
    FEATURE_CHROMA_CORRELATION,
    FEATURE_SEEN_SHADE_SPREAD,
    FEATURE_SEEN_CHROMA_SPREAD,
    FEATURE_SHADE_SPREAD_GAP,
    FEATURE_CHROMA_SPREAD_GAP,
    FEATURE_DETAIL_GAP,
    FEATURE_PRINT_GAP,
    FEATURE_USUAL_PRINT_GAP,
    FEATURE_PROFILE_COLOUR,
    FEATURE_UPWARD_COLOUR,
    FEATURE_NEAREST_APPEARANCE,
    FEATURE_SECOND_APPEARANCE, /* one view may be like it by chance, or wrongly masked */
    FEATURE_FOURTH_APPEARANCE,
    FEATURE_COUNT,
};
