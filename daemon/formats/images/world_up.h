/* Tests a claim that a world's z is up against the surfaces that its frames show. */
#pragma once

#include "base/frame.h"

#define WORLD_IS_NOT_UPRIGHT                                                                                 \
    "the depth does not agree that its world's z is up, so its frames have no gravity"

enum { WORLD_AXES = 6, WORLD_UP_SAMPLES = 8 /* frames that suffice, spread over a source */ };

/* Start from zero. */
struct up_evidence {
    int frames, patches, flat_patches, upright_patches;
    int facing[WORLD_AXES];         /* flat patches that face +x, +y, +z, -x, -y and -z */
    float image_up_sum[WORLD_AXES]; /* of the cosine between each of those and the top of the image */
    float looking_down_sum;         /* of the cosine between -z and the optical axis */
};

void up_evidence_add(struct up_evidence *evidence, const struct frame *frame,
                     const struct mat3 *camera_to_world);

enum up_finding {
    UP_CONTRADICTED,
    UP_UNTESTED, /* the frames show nothing flat */
    UP_AGREED,
    UP_PLAIN, /* so well agreed that more frames are not needed */
};

enum up_finding up_evidence_finding(const struct up_evidence *evidence);
