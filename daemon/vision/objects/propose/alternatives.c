/* A root template cannot tell a box from the same box upside down, or see a mug's handle. So each mesh that
 * may have been found is proposed again: as it is, for a longer ICP, and in the poses that look most like it.
 */
#include "vision/objects/propose/propose.h"
#include "vision/objects/propose/slide.h"

static const float LEAST_ODDS_TO_REPEAT = -6, LEAST_ODDS_TO_FLIP = -3.5F;
static const float MOST_RIVAL_LEAD = 5; /* in odds */
static const float LEAST_GAIN = 3;      /* in points, for a turn about the axis */
static const float DOUBTFUL_ODDS = 1.5F, RESTART_RAD = 0.45F;
static const float LEAST_TRACKED_ODDS = -1.5F, SURE_TRACKED_ODDS = 3;
enum { TURN_STEPS = 40 };

/* The pose of the box at which the points that are not round fit best. */
static struct pose turn_about_axis(const struct query *query, const struct revolution *revolution,
                                   struct pose start)
{
    struct pose box = start;
    float best = 0;

    for (int step = 0; step < TURN_STEPS; step++) {
        struct pose pose =
            pose_compose(start, revolution_motion(revolution, 2 * PI_F * (float)step / TURN_STEPS));
        struct comparison comparison;
        compare_cloud(query, &revolution->asymmetric, ASYMMETRIC_POINTS, pose, &comparison);
        float likeness =
            revolution->by_colour
                ? (comparison.colours.correlation - comparison.colours.chroma_gap / MOST_TINT_GAP) / 2 + 0.5F
                : comparison.normals;
        float fit = (float)comparison.counts[POINT_ON] * likeness - comparison_floating(&comparison);
        if (step == 0) {
            best = fit + LEAST_GAIN;
        } else if (fit > best) {
            best = fit;
            box = pose;
        }
    }
    return box;
}

static void propose_at(const struct query *query, struct hypothesis hypothesis, enum origin origin,
                       struct pose box, struct hypotheses *hypotheses)
{
    hypothesis.origin = origin;
    hypothesis.pose = pose_compose(box, pose_invert(hypothesis_view(query, &hypothesis)->box.pose));
    hypotheses_add(hypotheses, hypothesis);
}

/* ICP stops at the nearest minimum, so a doubtful pose is tried again from a little way round it. */
static void propose_restarts(const struct query *query, const struct verified *verified,
                             struct hypotheses *hypotheses)
{
    for (int i = 0; i < 2 * 3; i++) {
        struct pose turn =
            turn_about(verified->hypothesis.pose.position,
                       vec3_scale(MAT3_IDENTITY.row[i / 2], i % 2 ? RESTART_RAD : -RESTART_RAD));
        propose_at(query, verified->hypothesis, FROM_FLIP, pose_compose(turn, verified->box.pose),
                   hypotheses);
    }
}

static bool has_copies(const struct instances *instances, int model)
{
    int copies = 0;
    for (int i = 0; i < instances->count && instances->list[i].verified->odds > 0; i++)
        copies +=
            instances->list[i].verified->hypothesis.model == model && instances->list[i].rival == NO_RIVAL;
    return copies > 1;
}

/* A track's pose has been tried before, so it is tried again only if it is in doubt, and then in its turn. */
static bool is_worth_trying(const struct query *query, const struct instances *instances,
                            const struct instance *instance)
{
    const struct verified *verified = instance->verified;
    if (verified->hypothesis.origin == FROM_PRIOR)
        return instance->rival == NO_RIVAL && verified->odds > LEAST_TRACKED_ODDS &&
               verified->odds < SURE_TRACKED_ODDS && is_in_turn(query, verified->support.samples[0]);
    return verified->odds >= LEAST_ODDS_TO_REPEAT &&
           (instance->rival == NO_RIVAL ||
            instances->list[instance->rival].verified->odds <= verified->odds + MOST_RIVAL_LEAD);
}

/* Returns the pose of the box, which may have been turned about a round axis. */
static struct pose propose_repeat(const struct query *query, const struct verified *verified,
                                  struct hypotheses *hypotheses)
{
    const struct object_model *model = hypothesis_model(query, &verified->hypothesis);
    struct pose box = verified->box.pose;
    if (model->revolution.exists && (compares_colour(query, model) || !model->revolution.by_colour))
        box = turn_about_axis(query, &model->revolution, box);
    struct hypothesis repeat = verified->hypothesis;
    repeat.parent = verified;
    propose_at(query, repeat, FROM_REPEAT, box, hypotheses);
    return box;
}

void propose_alternatives(const struct query *query, const struct instances *instances,
                          const struct verified *first_new, struct hypotheses *hypotheses)
{
    hypotheses->count = 0;
    for (const struct instance *instance = instances->list; instance < instances->list + instances->count;
         instance++) {
        const struct verified *verified = instance->verified;
        const struct object_model *model = hypothesis_model(query, &verified->hypothesis);
        if (!model->from_mesh || verified < first_new || !is_worth_trying(query, instances, instance))
            continue;
        struct pose box = propose_repeat(query, verified, hypotheses), slide;
        if (slide_onto_support(query, verified, &slide))
            propose_at(query, verified->hypothesis, FROM_SLIDE, pose_compose(slide, verified->box.pose),
                       hypotheses);
        /* One of several copies is worth more tries than a stray match. */
        if (verified->odds < LEAST_ODDS_TO_FLIP && !has_copies(instances, verified->hypothesis.model))
            continue;
        /* A restart may win by chance about an axis that hardly shows, which a track's motion tells better.
         */
        bool keeps_turn = verified->hypothesis.origin == FROM_PRIOR && model->revolution.exists;
        if (instance->rival == NO_RIVAL && verified->odds < DOUBTFUL_ODDS && !keeps_turn)
            propose_restarts(query, verified, hypotheses);
        for (int i = 0; i < model->near_symmetry_count; i++)
            propose_at(query, verified->hypothesis, FROM_FLIP, pose_compose(box, model->near_symmetries[i]),
                       hypotheses);
    }
}
