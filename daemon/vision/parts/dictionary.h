/* A part is known by its responses to a fixed dictionary of small random templates (Karpathy, section 3.4).
 * Each response is the best over all rolls, so a part is the same part at any angle. */
#pragma once

#include "vision/objects/match/match_kernels.h"

/* A template for each byte of a key: of shape, and then of colour. */
struct dictionary {
    struct root_template words[KEY_BYTES];
};

/* The same on every machine. */
void dictionary_fill(struct dictionary *dictionary);

/* Only the site's own samples count, so neither an occluder nor the background changes the key. */
struct patch_key dictionary_key(const struct dictionary *dictionary, const struct match_kernels *kernels,
                                const struct patch_site *site, const struct patch *patch);
