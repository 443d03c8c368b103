/* What verification measures of a candidate. Each is about 0 to 1, and 0 for a perfect match. */
#pragma once

enum evidence {
    EVIDENCE_HIDDEN,    /* the share of the view's points that are not on the object's surface */
    EVIDENCE_FLOATING,  /* the share in free space, or in something else */
    EVIDENCE_RESIDUAL,  /* of those on the surface, in the sensor's noise */
    EVIDENCE_NORMALS,   /* how far theirs turn from the surface's */
    EVIDENCE_OUTLINE,   /* the share of the silhouette past which the surface goes on */
    EVIDENCE_EDGELESS,  /* the share of it that is not seen to be an edge */
    EVIDENCE_UNCOVERED, /* the share of the support that the view leaves bare */
    EVIDENCE_OUTSIDE,   /* the share of the support outside the object's box */
    EVIDENCE_OVERSIZE,  /* of the support's own box */
    EVIDENCE_UNDERSIZE,
    EVIDENCE_SMALL,   /* how far the support's area falls short of a full view's */
    EVIDENCE_FAR,     /* how few cells it has */
    EVIDENCE_CROPPED, /* the share of its segments that is something else */
    EVIDENCE_PLAIN,   /* how little the surface's shape pins the pose */
    SHAPE_EVIDENCE_COUNT,
    EVIDENCE_TINT = SHAPE_EVIDENCE_COUNT, /* point by point */
    EVIDENCE_SHADE,
    EVIDENCE_TEXTURE, /* one less the correlation of the colours */
    EVIDENCE_PALETTE, /* the distance to the nearest view's colours, wherever they lie */
    EVIDENCE_STRANGE, /* the share of its colours that no view has */
    EVIDENCE_DETAIL,  /* how much busier or plainer it is than the view */
    EVIDENCE_COUNT,
};
