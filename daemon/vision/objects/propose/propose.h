/* The proposers, cheapest first. `explained` has a byte for each cell, which is not 0 where there is nothing
 * left to find. Each function writes its last argument, and nothing else. */
#pragma once

#include "vision/objects/hypothesis.h"

/* Where objects were in the last frame. */
void propose_from_priors(const struct query *query, const struct object_prior *priors, int count,
                         struct hypotheses *hypotheses);

enum { MOST_REGIONS = 80 };

struct regions {
    int count;
    struct region list[MOST_REGIONS];
};

/* Describes the blobs and pieces that are of some model's size. */
void regions_describe(const struct query *query, const uint8_t *explained, struct regions *regions);

/* The views that look most like each region. */
void propose_from_regions(const struct query *query, const struct regions *regions,
                          struct hypotheses *hypotheses);

enum { MOST_SEEDS = 512, MATCHES_A_SEED = 4, MOST_MATCHES = MOST_SEEDS * MATCHES_A_SEED /* of one family */ };

struct seeds {
    int count;
    int cells[MOST_SEEDS]; /* segment after segment */
};

/* Each round, and each lap, has other seeds than the one before. */
void seeds_place(const struct query *query, const uint8_t *explained, int round, struct seeds *seeds);

struct root_match {
    int model, template;
    float cost; /* for each sample */
    float roll;
};

struct root_matches {
    int count;
    struct root_match list[MATCHES_A_SEED]; /* best first */
};

struct matched_seed {
    int cell, segment;
    struct pose frame;
    struct root_matches matches[FAMILY_COUNT];
};

struct matched_seeds {
    int count;
    struct matched_seed list[MOST_SEEDS];
};

/* `modalities` limits those of the query. */
void root_filter(const struct query *query, const struct seeds *seeds, unsigned modalities,
                 struct matched_seeds *matched);

/* The pose that one match implies. */
struct hypothesis hypothesis_from_match(const struct query *query, const struct matched_seed *seed,
                                        const struct root_match *match);

/* These two add to the list. The first gives the best matches on each segment. */
void propose_from_templates(const struct query *query, const struct matched_seeds *seeds,
                            struct hypotheses *hypotheses);

/* The places that most matches agree on, whatever their segments. */
void propose_from_votes(const struct query *query, const struct matched_seeds *seeds,
                        struct hypotheses *hypotheses);

static inline void propose_from_matches(const struct query *query, const struct matched_seeds *seeds,
                                        int round, struct hypotheses *hypotheses)
{
    hypotheses->count = 0;
    if (round > 0)
        propose_from_votes(query, seeds, hypotheses);
    if (round == 0 || query->effort.matches_twice)
        propose_from_templates(query, seeds, hypotheses);
}

/* For each mesh among `instances` from `first_new` on: the poses that look most like its own. */
void propose_alternatives(const struct query *query, const struct instances *instances,
                          const struct verified *first_new, struct hypotheses *hypotheses);

/* For each mesh that was found from `first_new` on in `verified`: the places beside it. */
void propose_neighbours(const struct query *query, const struct verified_list *verified,
                        const struct instances *instances, int first_new, struct hypotheses *hypotheses);

/* Whether a place belongs to the share of the frame that this search covers. */
static inline bool is_in_turn(const struct query *query, int cell)
{
    const struct search_turn *turn = &query->options.turn;
    int width = query->scene->surface.grid.width, strip = cell % width * turn->strips / width;
    return turn->count >= turn->strips || (strip + turn->strips - turn->first) % turn->strips < turn->count;
}
