#include "vision/parts/dictionary.h"

#include <string.h>

#include "base/random.h"
#include "vision/objects/objects.h"

enum {
    WORD_SAMPLES = 12,
    PART_SAMPLES = 3 * PATCH_ROLLS, /* the inner rings: a part is smaller than a root template */
    OUTLINE_WORDS = 8,              /* these also ask where the surface ends */
    VALUE_SPREAD = 40,
};

static const float RESPONSE_GAIN = 0.13F;

static void fill_word(struct root_template *word, bool asks_outline, struct random *random)
{
    int tone[PATCH_VALUE_COUNT];
    for (int value = 0; value < PATCH_VALUE_COUNT; value++)
        tone[value] = round_int(random_between(random, -VALUE_SPREAD, VALUE_SPREAD));
    for (int placed = 0; placed < WORD_SAMPLES;) {
        int i = (int)random_below(random, PART_SAMPLES);
        if (word->places[i] != PLACE_UNKNOWN)
            continue;
        word->places[i] = asks_outline && placed % 2 ? PLACE_OFF_OBJECT : PLACE_ON_OBJECT;
        for (int value = 0; value < PATCH_VALUE_COUNT; value++)
            word->values[value][i] =
                PATCH_MIDDLE + tone[value] + round_int(random_normal(random) * VALUE_SPREAD / 4);
        placed++;
    }
}

void dictionary_fill(struct dictionary *dictionary)
{
    struct random random = {0};
    *dictionary = (struct dictionary){0};
    for (int i = 0; i < KEY_BYTES; i++)
        fill_word(&dictionary->words[i], i < OUTLINE_WORDS, &random);
}

/* Samples that are not the site's own take the mean of those that are. */
static void isolate(const struct patch_site *site, const struct patch *patch, struct patch *part)
{
    *part = *patch;
    for (int value = 0; value < PATCH_VALUE_COUNT; value++) {
        int sum = PATCH_MIDDLE, count = 1;
        for (int i = 0; i < PART_SAMPLES; i++) {
            sum += site->own[i] * patch->values[value][i];
            count += site->own[i];
        }
        uint8_t mean = sum / count;
        for (int i = 0; i < PART_SAMPLES; i++)
            part->values[value][i] = site->own[i] ? patch->values[value][i] : mean;
    }
    memset(part->on_limit, UINT8_MAX - 1, sizeof part->on_limit);
    for (int i = 0; i < PART_SAMPLES; i++)
        part->off_cost[i] = site->own[i] ? 2 * VALUE_SPREAD : 0;
}

struct patch_key dictionary_key(const struct dictionary *dictionary, const struct match_kernels *kernels,
                                const struct patch_site *site, const struct patch *patch)
{
    const int unused_cost = (PATCH_SAMPLES - WORD_SAMPLES) * UNKNOWN_COST;
    _Alignas(PATCH_SAMPLES) struct rolled_patch rolled;
    struct patch part;
    struct patch_key key;
    isolate(site, patch, &part);
    kernels->roll_patch(&part, &rolled);
    for (int i = 0; i < KEY_BYTES; i++) {
        int32_t costs[PATCH_ROLLS], least = INT32_MAX;
        kernels->match_rolls(&rolled, &dictionary->words[i],
                             i < KEY_SHAPE_BYTES ? MODALITY_DEPTH : MODALITY_HUE, costs);
        for (int roll = 0; roll < PATCH_ROLLS; roll++)
            least = min_int(least, costs[roll]);
        key.bytes[i] = min_int((int)(RESPONSE_GAIN * (float)(least - unused_cost)), INT8_MAX);
    }
    return key;
}
