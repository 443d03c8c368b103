/* Hough voting with mean shift, in place of VoteNet's learned grouping. From the strongest vote that no mode
 * has reached, a box moves to the weighted mean of the votes whose centres fall near its own:
 *
 *     weight = probability * predicted_iou^2 * (1 - r^2),
 *
 * where r is the distance in an ellipse of the box's proportions (an Epanechnikov kernel). Modes are then
 * taken best supported first, with non-maximum suppression, and each vote counts for one proposal only. */
#include "vision/furniture/boxes/mean_shift.h"

#include "base/memory.h"
#include "base/ranking.h"

enum { ITERATIONS = 3, MOST_MODES = 96 };

/* Chosen on held-out rooms. */
#define LEAST_PROBABILITY 0.03F
#define LEAST_SUPPORT 0.3F
#define MOST_OVERLAP 0.2F
#define REACH 0.6F /* of a box's sides, from its centre to the last vote that counts */
#define REMOVAL_MARGIN_M 0.03F

struct class_vote {
    const struct vote *vote;
    float x, y, probability, weight;
    bool gathered;
};

struct mean_shift {
    int count;
    struct class_vote entries[CELLS_MOST];
};

/* An ellipse about a box's centre. */
struct kernel {
    float x, y, along_x, along_y, across_x, across_y;
};

struct mean_shift *mean_shift_create(void)
{
    return NEW(struct mean_shift, 1);
}

void mean_shift_destroy(struct mean_shift *mean_shift)
{
    free(mean_shift);
}

static struct kernel kernel_of(const struct upright_box *box)
{
    float cosine = cosf(box->yaw_rad) / REACH, sine = sinf(box->yaw_rad) / REACH;
    return (struct kernel){box->x,
                           box->y,
                           cosine / box->depth_m,
                           sine / box->depth_m,
                           -sine / box->width_m,
                           cosine / box->width_m};
}

/* 1 at the centre, 0 on the rim and negative outside. */
static inline float nearness(const struct kernel *kernel, const struct class_vote *entry)
{
    float x = entry->x - kernel->x, y = entry->y - kernel->y;
    return 1 - square(x * kernel->along_x + y * kernel->along_y) -
           square(x * kernel->across_x + y * kernel->across_y);
}

/* One step of mean shift. */
static struct proposal gather(struct mean_shift *mean_shift, const struct upright_box *box)
{
    struct kernel kernel = kernel_of(box);
    struct proposal proposal = {.box = *box};
    float terms[BOX_TERMS] = {0}, total = 0;
    for (int i = 0; i < mean_shift->count; i++) {
        struct class_vote *entry = &mean_shift->entries[i];
        float near = nearness(&kernel, entry), weight = near * entry->weight;
        if (near <= 0)
            continue;
        entry->gathered = true;
        for (int term = 0; term < BOX_TERMS; term++)
            terms[term] += weight * entry->vote->terms[term];
        total += weight;
        proposal.support += near * entry->probability;
        proposal.probability += weight * entry->probability;
        proposal.predicted_iou += weight * entry->vote->predicted_iou;
    }
    if (total <= 0)
        return proposal;
    for (int term = 0; term < BOX_TERMS; term++)
        terms[term] /= total;
    return (struct proposal){box_from_terms(terms), proposal.support, proposal.probability / total,
                             proposal.predicted_iou / total, 0};
}

static struct proposal find_mode(struct mean_shift *mean_shift, struct upright_box seed)
{
    struct proposal proposal = gather(mean_shift, &seed);
    for (int iteration = 1; iteration < ITERATIONS && proposal.support > 0; iteration++)
        proposal = gather(mean_shift, &proposal.box);
    return proposal;
}

static struct class_vote *strongest_ungathered(struct mean_shift *mean_shift)
{
    struct class_vote *best = NULL;
    for (int i = 0; i < mean_shift->count; i++)
        if (!mean_shift->entries[i].gathered && (!best || mean_shift->entries[i].weight > best->weight))
            best = &mean_shift->entries[i];
    return best;
}

/* Removes the votes for the proposal and those cast from within it. */
static void remove_votes_of(struct mean_shift *mean_shift, struct proposal *proposal)
{
    struct kernel kernel = kernel_of(&proposal->box);
    struct upright_bounds bounds = upright_bounds(&proposal->box, REMOVAL_MARGIN_M);
    float removed = 0;
    int kept = 0;
    for (int i = 0; i < mean_shift->count; i++) {
        struct class_vote entry = mean_shift->entries[i];
        if (nearness(&kernel, &entry) > 0 || upright_holds(&bounds, entry.vote->point))
            removed += entry.probability;
        else
            mean_shift->entries[kept++] = entry;
    }
    mean_shift->count = kept;
    proposal->agreement = proposal->support / max_float(removed, proposal->support);
}

static bool overlaps_any(const struct proposal *proposals, int count, const struct upright_box *box)
{
    for (int i = 0; i < count; i++)
        if (upright_iou(&proposals[i].box, box) > MOST_OVERLAP)
            return true;
    return false;
}

int mean_shift_cluster(struct mean_shift *mean_shift, const struct vote *votes, int vote_count, int class_id,

                       struct proposal proposals[MOST_PROPOSALS])
{
    mean_shift->count = 0;
    for (const struct vote *vote = votes; vote < votes + vote_count; vote++) {
        float probability = vote->probabilities[class_id];
        if (probability >= LEAST_PROBABILITY)
            mean_shift->entries[mean_shift->count++] =
                (struct class_vote){vote,
                                    vote->terms[TERM_X],
                                    vote->terms[TERM_Y],
                                    probability,
                                    probability * square(vote->predicted_iou),
                                    false};
    }
    struct proposal modes[MOST_MODES];
    struct ranked order[MOST_MODES];
    int mode_count = 0, count = 0;
    struct class_vote *seed;
    while (mode_count < MOST_MODES && (seed = strongest_ungathered(mean_shift))) {
        seed->gathered = true;
        modes[mode_count] = find_mode(mean_shift, box_from_terms(seed->vote->terms));
        mode_count = ranking_insert(order, mode_count, MOST_MODES,
                                    (struct ranked){-modes[mode_count].support, mode_count});
    }
    for (int i = 0; i < mode_count && count < MOST_PROPOSALS; i++) {
        struct proposal proposal = gather(mean_shift, &modes[order[i].item].box);
        if (proposal.support < LEAST_SUPPORT || overlaps_any(proposals, count, &proposal.box))
            continue;
        remove_votes_of(mean_shift, &proposal);
        proposals[count++] = proposal;
    }
    return count;
}
