/* What verification measures of a hypothesis. Each is about 0 to 1, and 0 for a perfect match. */
#pragma once

enum features {
    FEATURE_HIDDEN,    /* the share of the view's points that are not on the object's surface */
    FEATURE_FLOATING,  /* the share in free space, or in something else */
    FEATURE_RESIDUAL,  /* of those on the surface, in the sensor's noise */
    FEATURE_NORMALS,   /* how far theirs turn from the surface's */
    FEATURE_OUTLINE,   /* the share of the silhouette past which the surface goes on */
    FEATURE_EDGELESS,  /* the share of it that is not seen to be an edge */
    FEATURE_UNCOVERED, /* the share of the support that the view leaves bare */
    FEATURE_OUTSIDE,   /* the share of the support outside the object's box */
    FEATURE_OVERSIZE,  /* of the support's own box */
    FEATURE_UNDERSIZE,
    FEATURE_SMALL,   /* how far the support's area falls short of a full view's */
    FEATURE_FAR,     /* how few cells it has */
    FEATURE_CROPPED, /* the share of its segments that is something else */
    FEATURE_PLAIN,   /* how little the surface's shape pins the pose */
    SHAPE_FEATURE_COUNT,
    FEATURE_TINT = SHAPE_FEATURE_COUNT, /* point by point */
    FEATURE_SHADE,
    FEATURE_TEXTURE,   /* one less the correlation of the colours */
    FEATURE_HISTOGRAM, /* the distance to the nearest view's colours, wherever they lie */
    FEATURE_STRANGE,   /* the share of its colours that no view has */
    FEATURE_DETAIL,    /* how much busier or plainer it is than the view */
    FEATURE_COUNT,
};
