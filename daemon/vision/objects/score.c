#include "vision/objects/score.h"

float score_odds(const float e[EVIDENCE_COUNT], bool from_mesh, unsigned modalities)
{
    float odds = -3 + (from_mesh ? 6 : 2) * (e[EVIDENCE_VISIBLE] - e[EVIDENCE_FLOATING]) +
                 2 * e[EVIDENCE_COVERED] + 2 * e[EVIDENCE_CONTAINED] - 6 * e[EVIDENCE_OVERSIZE] -
                 3 * e[EVIDENCE_UNDERSIZE] - 2 * e[EVIDENCE_CROPPED] -
                 (from_mesh ? 8 * e[EVIDENCE_NORMALS] + e[EVIDENCE_RESIDUAL] - 2 : 0);
    if (modalities != MODALITY_DEPTH)
        odds += 4 * e[EVIDENCE_TEXTURE] - 12 * (e[EVIDENCE_PALETTE] - 0.35F) - 0.05F * e[EVIDENCE_TINT];
    return odds;
}
