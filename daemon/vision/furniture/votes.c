#include "vision/furniture/votes.h"

#include "base/memory.h"

enum { SETTLING_ROUNDS = 3 };

#define LEAST_BELIEF 0.03F
#define LEAST_SUPPORT 0.3F
#define LEAST_QUALITY 0.02F
#define LEAST_SIDE_M 0.1F
#define MOST_LOG_SIZE 1.5F
#define MOST_OVERLAP 0.2F
#define REACH 0.6F /* of a box's sides, from its centre to the last vote that counts */
#define SPENDING_MARGIN_M 0.03F

struct ballot {
    const struct vote *vote;
    float x, y, belief, weight;
    bool gathered;
};

struct election {
    int count;
    struct ballot ballots[CELLS_MOST];
    int candidate_count;
    struct candidate candidates[ELECTION_MOST_SEEDS];
};

/* An ellipse about a box's centre. */
struct catchment {
    float x, y, along_x, along_y, across_x, across_y;
};

static void put_angle(float *terms, float angle_rad, float length)
{
    terms[0] = length * cosf(angle_rad);
    terms[1] = length * sinf(angle_rad);
}

static float along_angle(const float *terms, float angle_rad)
{
    return terms[0] * cosf(angle_rad) + terms[1] * sinf(angle_rad);
}

void box_to_terms(const struct upright_box *box, float terms[BOX_TERMS])
{
    terms[TERM_X] = box->x;
    terms[TERM_Y] = box->y;
    terms[TERM_BOTTOM] = box->bottom;
    terms[TERM_TOP] = box->top;
    terms[TERM_SIZE] = logf(box->depth_m * box->width_m) / 2;
    put_angle(terms + TERM_ASPECT, 2 * box->yaw_rad, logf(box->depth_m / box->width_m) / 2);
    put_angle(terms + TERM_AXES, 4 * box->yaw_rad, 1);
    put_angle(terms + TERM_FRONT, box->yaw_rad, 1);
}

struct upright_box box_from_terms(const float terms[BOX_TERMS])
{
    const float quarter_rad = PI_F / 2;
    float axis_rad = arc_tangent(terms[TERM_AXES + 1], terms[TERM_AXES]) / 4;
    float front_rad = arc_tangent(terms[TERM_FRONT + 1], terms[TERM_FRONT]);
    float yaw_rad = axis_rad + quarter_rad * rintf((front_rad - axis_rad) / quarter_rad);
    float aspect = along_angle(terms + TERM_ASPECT, 2 * yaw_rad), least = logf(LEAST_SIDE_M);
    return (struct upright_box){.x = terms[TERM_X],
                                .y = terms[TERM_Y],
                                .bottom = terms[TERM_BOTTOM],
                                .top = max_float(terms[TERM_TOP], terms[TERM_BOTTOM] + LEAST_SIDE_M),
                                .depth_m = expf(clamp_float(terms[TERM_SIZE] + aspect, least, MOST_LOG_SIZE)),
                                .width_m = expf(clamp_float(terms[TERM_SIZE] - aspect, least, MOST_LOG_SIZE)),
                                .yaw_rad = yaw_rad};
}

struct voter *voter_create(enum cpu_level level)
{
    struct voter *voter = NEW(struct voter, 1);
    voter->kernels = products_kernels_for(level);
    voter->lattice = lattice_create();
    return voter;
}

void voter_destroy(struct voter *voter)
{
    if (!voter)
        return;
    lattice_destroy(voter->lattice);
    activations_clear(&voter->activations);
    free(voter);
}

void voter_run(struct voter *voter, const float *weights, struct cells *cells)
{
    lattice_build(voter->lattice, cells->places, cells->count);
    const float *outputs = network_run(voter->kernels, weights, cells, voter->lattice, &voter->activations);
    const float most = 30; /* also what keeps the outputs of absurd weights finite */
    for (int cell = 0; cell < cells->count; cell++, outputs += NETWORK_OUTPUTS) {
        struct vote *vote = &voter->votes[cell];
        float sum = 0;
        for (int i = 0; i < OUTPUT_CLASSES; i++) {
            vote->beliefs[i] = expf(clamp_float(outputs[i] - outputs[NO_CLASS], -most, 2 * most));
            sum += vote->beliefs[i];
        }
        for (int i = 0; i < OUTPUT_CLASSES; i++)
            vote->beliefs[i] /= sum;
        for (int i = 0; i < BOX_TERMS; i++)
            vote->terms[i] = clamp_float(outputs[OUTPUT_BOX + i], -most, most);
        vote->point = cells->means[cell];
        vote->terms[TERM_X] += vote->point.x;
        vote->terms[TERM_Y] += vote->point.y;
        vote->quality = clamp_float(outputs[OUTPUT_QUALITY], LEAST_QUALITY, 1);
    }
}

struct election *election_create(void)
{
    return NEW(struct election, 1);
}

void election_destroy(struct election *election)
{
    free(election);
}

static struct catchment catchment_of(const struct upright_box *box)
{
    float cosine = cosf(box->yaw_rad) / REACH, sine = sinf(box->yaw_rad) / REACH;
    return (struct catchment){box->x,
                              box->y,
                              cosine / box->depth_m,
                              sine / box->depth_m,
                              -sine / box->width_m,
                              cosine / box->width_m};
}

/* 1 at the centre, 0 on the rim and negative outside. */
static inline float nearness(const struct catchment *catchment, const struct ballot *ballot)
{
    float x = ballot->x - catchment->x, y = ballot->y - catchment->y;
    return 1 - square(x * catchment->along_x + y * catchment->along_y) -
           square(x * catchment->across_x + y * catchment->across_y);
}

/* One step of mean shift. */
static struct candidate gather(struct election *election, const struct upright_box *box)
{
    struct catchment catchment = catchment_of(box);
    struct candidate candidate = {.box = *box};
    float terms[BOX_TERMS] = {0}, total = 0;
    for (int i = 0; i < election->count; i++) {
        struct ballot *ballot = &election->ballots[i];
        float near = nearness(&catchment, ballot), weight = near * ballot->weight;
        if (near <= 0)
            continue;
        ballot->gathered = true;
        for (int term = 0; term < BOX_TERMS; term++)
            terms[term] += weight * ballot->vote->terms[term];
        total += weight;
        candidate.support += near * ballot->belief;
        candidate.belief += weight * ballot->belief;
        candidate.quality += weight * ballot->vote->quality;
    }
    if (total <= 0)
        return candidate;
    for (int term = 0; term < BOX_TERMS; term++)
        terms[term] /= total;
    return (struct candidate){box_from_terms(terms), candidate.support, candidate.belief / total,
                              candidate.quality / total, 0};
}

static void nominate(struct election *election, struct upright_box seed)
{
    struct candidate candidate = gather(election, &seed);
    for (int round = 1; round < SETTLING_ROUNDS && candidate.support > 0; round++)
        candidate = gather(election, &candidate.box);
    int place = election->candidate_count++;
    for (; place > 0 && election->candidates[place - 1].support < candidate.support; place--)
        election->candidates[place] = election->candidates[place - 1];
    election->candidates[place] = candidate;
}

static struct ballot *strongest_ungathered(struct election *election)
{
    struct ballot *best = NULL;
    for (int i = 0; i < election->count; i++)
        if (!election->ballots[i].gathered && (!best || election->ballots[i].weight > best->weight))
            best = &election->ballots[i];
    return best;
}

/* Removes the ballots for the winner and those cast from within it. */
static void spend(struct election *election, struct candidate *winner)
{
    struct catchment catchment = catchment_of(&winner->box);
    struct upright_bounds bounds = upright_bounds(&winner->box, SPENDING_MARGIN_M);
    float spent = 0;
    int kept = 0;
    for (int i = 0; i < election->count; i++) {
        struct ballot ballot = election->ballots[i];
        if (nearness(&catchment, &ballot) > 0 || upright_holds(&bounds, ballot.vote->point))
            spent += ballot.belief;
        else
            election->ballots[kept++] = ballot;
    }
    election->count = kept;
    winner->agreement = winner->support / max_float(spent, winner->support);
}

static bool overlaps_any(const struct candidate *winners, int count, const struct upright_box *box)
{
    for (int i = 0; i < count; i++)
        if (upright_overlap(&winners[i].box, box) > MOST_OVERLAP)
            return true;
    return false;
}

int election_hold(struct election *election, const struct vote *votes, int vote_count, int class_id,
                  const struct upright_box *seeds, int seed_count,
                  struct candidate winners[ELECTION_MOST_WINNERS])
{
    election->count = election->candidate_count = 0;
    for (const struct vote *vote = votes; vote < votes + vote_count; vote++) {
        float belief = vote->beliefs[class_id];
        if (belief >= LEAST_BELIEF)
            election->ballots[election->count++] = (struct ballot){
                vote, vote->terms[TERM_X], vote->terms[TERM_Y], belief, belief * square(vote->quality),
                false};
    }
    for (int i = 0; i < min_int(seed_count, ELECTION_MOST_SEEDS); i++)
        nominate(election, seeds[i]);
    struct ballot *ballot;
    while (election->candidate_count < ELECTION_MOST_SEEDS && (ballot = strongest_ungathered(election))) {
        ballot->gathered = true;
        nominate(election, box_from_terms(ballot->vote->terms));
    }
    int count = 0;
    for (int i = 0; i < election->candidate_count && count < ELECTION_MOST_WINNERS; i++) {
        struct candidate candidate = gather(election, &election->candidates[i].box);
        if (candidate.support < LEAST_SUPPORT || overlaps_any(winners, count, &candidate.box))
            continue;
        spend(election, &candidate);
        winners[count++] = candidate;
    }
    return count;
}
