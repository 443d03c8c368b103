#include "vision/furniture/votes.h"

#include "base/memory.h"

enum { ITERATIONS = 3 };

#define LEAST_PROBABILITY 0.03F
#define LEAST_SUPPORT 0.3F
#define LEAST_PREDICTED_IOU 0.02F
#define LEAST_SIDE_M 0.1F
#define MOST_LOG_SIZE 1.5F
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
    struct class_vote class_votes[CELLS_MOST];
    int mode_count;
    struct proposal modes[MOST_SEEDS];
};

/* An ellipse about a box's centre. */
struct kernel {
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

struct vote_network *vote_network_create(enum cpu_level level)
{
    struct vote_network *vote_network = NEW(struct vote_network, 1);
    vote_network->kernels = products_kernels_for(level);
    vote_network->kernel_map = kernel_map_create();
    return vote_network;
}

void vote_network_destroy(struct vote_network *vote_network)
{
    if (!vote_network)
        return;
    kernel_map_destroy(vote_network->kernel_map);
    activations_clear(&vote_network->activations);
    free(vote_network);
}

void vote_network_run(struct vote_network *vote_network, const float *weights, struct cells *cells)
{
    kernel_map_build(vote_network->kernel_map, cells->places, cells->count);
    const float *outputs = network_run(vote_network->kernels, weights, cells, vote_network->kernel_map,
                                       &vote_network->activations);
    const float most = 30; /* also what keeps the outputs of absurd weights finite */
    for (int cell = 0; cell < cells->count; cell++, outputs += NETWORK_OUTPUTS) {
        struct vote *vote = &vote_network->votes[cell];
        float sum = 0;
        for (int i = 0; i < OUTPUT_CLASSES; i++) {
            vote->probabilities[i] = expf(clamp_float(outputs[i] - outputs[NO_CLASS], -most, 2 * most));
            sum += vote->probabilities[i];
        }
        for (int i = 0; i < OUTPUT_CLASSES; i++)
            vote->probabilities[i] /= sum;
        for (int i = 0; i < BOX_TERMS; i++)
            vote->terms[i] = clamp_float(outputs[OUTPUT_BOX + i], -most, most);
        vote->point = cells->means[cell];
        vote->terms[TERM_X] += vote->point.x;
        vote->terms[TERM_Y] += vote->point.y;
        vote->predicted_iou = clamp_float(outputs[OUTPUT_IOU], LEAST_PREDICTED_IOU, 1);
    }
}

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
static inline float nearness(const struct kernel *kernel, const struct class_vote *class_vote)
{
    float x = class_vote->x - kernel->x, y = class_vote->y - kernel->y;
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
        struct class_vote *class_vote = &mean_shift->class_votes[i];
        float near = nearness(&kernel, class_vote), weight = near * class_vote->weight;
        if (near <= 0)
            continue;
        class_vote->gathered = true;
        for (int term = 0; term < BOX_TERMS; term++)
            terms[term] += weight * class_vote->vote->terms[term];
        total += weight;
        proposal.support += near * class_vote->probability;
        proposal.probability += weight * class_vote->probability;
        proposal.predicted_iou += weight * class_vote->vote->predicted_iou;
    }
    if (total <= 0)
        return proposal;
    for (int term = 0; term < BOX_TERMS; term++)
        terms[term] /= total;
    return (struct proposal){box_from_terms(terms), proposal.support, proposal.probability / total,
                             proposal.predicted_iou / total, 0};
}

static void add_mode(struct mean_shift *mean_shift, struct upright_box seed)
{
    struct proposal proposal = gather(mean_shift, &seed);
    for (int round = 1; round < ITERATIONS && proposal.support > 0; round++)
        proposal = gather(mean_shift, &proposal.box);
    int place = mean_shift->mode_count++;
    for (; place > 0 && mean_shift->modes[place - 1].support < proposal.support; place--)
        mean_shift->modes[place] = mean_shift->modes[place - 1];
    mean_shift->modes[place] = proposal;
}

static struct class_vote *strongest_ungathered(struct mean_shift *mean_shift)
{
    struct class_vote *best = NULL;
    for (int i = 0; i < mean_shift->count; i++)
        if (!mean_shift->class_votes[i].gathered &&
            (!best || mean_shift->class_votes[i].weight > best->weight))
            best = &mean_shift->class_votes[i];
    return best;
}

/* Removes the votes for the proposal and those cast from within it. */
static void remove_votes_of(struct mean_shift *mean_shift, struct proposal *proposal)
{
    struct kernel kernel = kernel_of(&proposal->box);
    struct upright_bounds bounds = upright_bounds(&proposal->box, REMOVAL_MARGIN_M);
    float spent = 0;
    int kept = 0;
    for (int i = 0; i < mean_shift->count; i++) {
        struct class_vote class_vote = mean_shift->class_votes[i];
        if (nearness(&kernel, &class_vote) > 0 || upright_holds(&bounds, class_vote.vote->point))
            spent += class_vote.probability;
        else
            mean_shift->class_votes[kept++] = class_vote;
    }
    mean_shift->count = kept;
    proposal->agreement = proposal->support / max_float(spent, proposal->support);
}

static bool overlaps_any(const struct proposal *proposals, int count, const struct upright_box *box)
{
    for (int i = 0; i < count; i++)
        if (upright_iou(&proposals[i].box, box) > MOST_OVERLAP)
            return true;
    return false;
}

int mean_shift_cluster(struct mean_shift *mean_shift, const struct vote *votes, int vote_count, int class_id,
                       const struct upright_box *seeds, int seed_count,
                       struct proposal proposals[MOST_PROPOSALS])
{
    mean_shift->count = mean_shift->mode_count = 0;
    for (const struct vote *vote = votes; vote < votes + vote_count; vote++) {
        float probability = vote->probabilities[class_id];
        if (probability >= LEAST_PROBABILITY)
            mean_shift->class_votes[mean_shift->count++] =
                (struct class_vote){vote,
                                    vote->terms[TERM_X],
                                    vote->terms[TERM_Y],
                                    probability,
                                    probability * square(vote->predicted_iou),
                                    false};
    }
    for (int i = 0; i < min_int(seed_count, MOST_SEEDS); i++)
        add_mode(mean_shift, seeds[i]);
    struct class_vote *class_vote;
    while (mean_shift->mode_count < MOST_SEEDS && (class_vote = strongest_ungathered(mean_shift))) {
        class_vote->gathered = true;
        add_mode(mean_shift, box_from_terms(class_vote->vote->terms));
    }
    int count = 0;
    for (int i = 0; i < mean_shift->mode_count && count < MOST_PROPOSALS; i++) {
        struct proposal proposal = gather(mean_shift, &mean_shift->modes[i].box);
        if (proposal.support < LEAST_SUPPORT || overlaps_any(proposals, count, &proposal.box))
            continue;
        remove_votes_of(mean_shift, &proposal);
        proposals[count++] = proposal;
    }
    return count;
}
