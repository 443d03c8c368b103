/* A track has two witnesses in each frame: the search, which knows the model, and its own cloud, which
 * knows the last frame. The search gives the evidence; the cloud bridges the search's misses, overrules
 * its flukes, and tells when the thing has gone. Motion is predicted at constant velocity. The constants were
 * set in the simulator and on hand-held video of a kitchen. */
#include "vision/world/track.h"

#include "vision/models/symmetry.h"

#define CERTAIN_SCORE 0.9F
#define STRONG_SCORE 0.8F
#define FLICKER_S 0.12F
#define CONFIRMED_SCORE 0.5F
#define RELIABLE_SCORE 0.3F /* under it, a detection's box is worse than the track's own */

#define LONGEST_COAST_S 0.5F /* for which an unseen track keeps its velocity */
#define VELOCITY_TIME_S 0.05F
#define MOVING_M_PER_S 0.15F /* anything slower may be the noise of boxes and odometry */
#define TRAVEL_TIME_S 0.5F
#define MOVING_TRAVEL_M                                                                                      \
    0.07F /* more than a step in odometry, which one frame's velocity cannot tell from motion */
#define TURNING_RAD_PER_S 0.5F
#define SPIN_TRUST 0.7F        /* under 1, so that a spin which the shape cannot show dies away */
#define FASTEST_RAD_PER_S 5.0F /* anything faster is a change of view or of twin, not a turn */
#define FASTEST_M_PER_S 3.0F   /* the same: it was found elsewhere, and will not fly on */
#define SLACK_M 0.03F
#define RETURN_SLACK_M 0.06F /* for a thing that was out of sight, while odometry drifted */
#define SMOOTHER_LIFE_S 1.5F

#define EMPTY_S 0.4F  /* rides out a few bad frames, and is well within a second */
#define ADRIFT_S 3.0F /* a thing that went out of sight while moving stays in the world so long */
#define SAME_EYE_M 0.1F
#define STILL_EYE_M 0.002F
#define SHORT_MEAN_WEIGHT 5.0F
#define LONG_MEAN_WEIGHT 60.0F
#define FOLLOWED_WEIGHT 0.1F

#define AGREEING_SHARE 0.1F /* of the box's diagonal */
#define LEAP_SHARE 0.3F
#define SCORE_MARGIN 0.02F
#define MOST_DISAGREEMENTS 3
#define MOST_SHOWN_DISAGREEMENTS 45
#define AGREEING_RAD (20 * RAD_PER_DEG)

/* To be confirmed. Unrelated stills may show two like things in one place, but seldom three in a row. */
enum { OBJECT_DETECTIONS = 3, FURNITURE_DETECTIONS = 2 };

static struct smoothed_box describe_box(const struct kinectd_detection *detection)
{
    bool from_views = detection->has_fit && !detection->has_pose;
    struct smoothed_box box = {.size_m = vec3_from_array(detection->box3d.size), .is_arbitrary = from_views};
    for (int axis = 0; axis < 3; axis++)
        box.symmetry.order[axis] = detection->has_symmetry ? detection->symmetry[axis]
                                   : from_views            ? SYMMETRY_OF_BOX.order[axis]
                                                           : SYMMETRY_NONE;
    return box;
}

/* Once a shown object has been recognised beyond doubt, a miss says nothing against it: it may be turning an
 * untaught side to the camera. Furniture's scores already rest on several views. */
static struct evidence_weights weights_for(const struct track *track, enum kinectd_detector detector)
{
    if (detector == KINECTD_FURNITURE)
        return (struct evidence_weights){.neutral_score = 0.25F, .support = 0.2F, .doubt = 0.3F};
    bool is_certain = evidence_best(&track->evidence) >= CERTAIN_SCORE;
    float doubt = !is_certain ? 0.5F : track->shape.has_pose ? 0.15F : 0;
    return (struct evidence_weights){.neutral_score = 0.4F, .support = 0.35F, .doubt = doubt};
}

bool track_is_confirmed(const struct track *track, enum kinectd_detector detector)
{
    int least = detector == KINECTD_FURNITURE ? FURNITURE_DETECTIONS : OBJECT_DETECTIONS;
    return detector != KINECTD_UNKNOWN && track->detections >= least && track->score >= CONFIRMED_SCORE;
}

/* Whether it is reported on the strength of its evidence, whatever the search makes of this frame. An object
 * that may be a look-alike is so only for a moment after the search last passed it. */
static bool is_vouched_for(const struct track *track, const struct moment *moment)
{
    return moment->is_continuous && track_is_confirmed(track, moment->detector) &&
           (moment->detector == KINECTD_FURNITURE || track->score >= STRONG_SCORE ||
            clock_seconds_between(track->passed_ns, moment->stamp_ns) < FLICKER_S);
}

float track_unseen_s(const struct track *track, const struct moment *moment)
{
    return (float)clock_seconds_between(track->last_ns, moment->stamp_ns);
}

bool track_is_moving(const struct track *track)
{
    return vec3_length(track->travel_m) > MOVING_TRAVEL_M;
}

bool track_is_pinned(const struct track *track)
{
    return track->match.sight == SIGHT_PRESENT && track->cloud.kind == CLOUD_RAISED && !track->has_returned;
}

bool track_is_missing(const struct track *track, const struct moment *moment)
{
    return track->empty_s >= EMPTY_S || (track_is_moving(track) && track_unseen_s(track, moment) > ADRIFT_S);
}

bool track_needs_search(const struct track *track, const struct moment *moment)
{
    float score = max_float(track->listed_score, (float)track->shape.score);
    if (track_unseen_s(track, moment) > moment->elapsed_s || max_float(score, track->score) < RELIABLE_SCORE)
        return false;
    return track->match.sight != SIGHT_PRESENT || track->match.has_moved || track->match.has_changed ||
           track_is_moving(track) || vec3_length(track->velocity) > MOVING_M_PER_S ||
           (score >= CONFIRMED_SCORE ? track->detections < OBJECT_DETECTIONS
                                     : track->score >= CONFIRMED_SCORE);
}

void track_look(struct track *track, const struct moment *moment)
{
    float unseen_s = track_unseen_s(track, moment);
    struct pose pose = track->pose;
    bool is_fresh = unseen_s <= moment->elapsed_s;
    if (track_is_moving(track) || (is_fresh && vec3_length(track->velocity) > MOVING_M_PER_S))
        pose.position =
            vec3_add(pose.position, vec3_scale(track->velocity, min_float(unseen_s, LONGEST_COAST_S)));
    if (vec3_length(track->spin) > TURNING_RAD_PER_S && is_fresh)
        pose.rotation = mat3_turned(pose.rotation, vec3_scale(track->spin, SPIN_TRUST * unseen_s));
    track->expected = pose_compose(moment->to_camera, pose);
    track->match = cloud_find(&track->cloud, moment->frame,
                              (struct solid){track->expected, vec3_from_array(track->shape.box3d.size)},
                              unseen_s > LONGEST_COAST_S ? RETURN_SLACK_M : SLACK_M);
    track->has_returned |= unseen_s > LONGEST_COAST_S && unseen_s > moment->elapsed_s;
    if (track->match.sight == SIGHT_PRESENT)
        track->expected = track->match.pose;
}

static void weigh(struct track *track, const struct moment *moment, float score)
{
    bool is_fair = score >= RELIABLE_SCORE || track->evidence.count == 0 ||
                   (track->match.is_plain && track->match.sight != SIGHT_EMPTY);
    if (!is_fair || (moment->elapsed_s == 0 && track->evidence.count > 0))
        return;
    struct vec3 eye = track->shape.has_pose ? pose_invert(track->expected).position
                                            : vec3_sub(moment->to_world.position, track->pose.position);
    evidence_add(&track->evidence, eye, score);
    track->score = evidence_score(&track->evidence, weights_for(track, moment->detector));
}

/* In the world. The box of a shown object changes with the view that matched, so its motion is taken from its
 * cloud while that is in sight. A flat cloud slides too freely to show any. */
static struct pose pose_for_velocity(const struct track *track, const struct moment *moment,
                                     const struct kinectd_detection *seen)
{
    if (seen->has_pose || track->cloud.kind == CLOUD_NONE || track->match.sight == SIGHT_EMPTY)
        return pose_compose(moment->to_world, detection_solid(seen).pose);
    if (track->cloud.kind == CLOUD_RAISED && track->match.sight == SIGHT_PRESENT)
        return pose_compose(moment->to_world, track->match.pose);
    return track->pose;
}

static void estimate_velocity(struct track *track, const struct moment *moment, struct pose pose)
{
    float unseen_s = track_unseen_s(track, moment);
    if (unseen_s <= 0)
        return;
    if (unseen_s > LONGEST_COAST_S || moment->detector == KINECTD_FURNITURE) {
        track->velocity = track->spin = track->travel_m = vec3(0, 0, 0);
        return;
    }
    track->travel_m = vec3_add(vec3_scale(track->travel_m, TRAVEL_TIME_S / (TRAVEL_TIME_S + unseen_s)),
                               vec3_sub(pose.position, track->pose.position));
    float gain = unseen_s / (unseen_s + VELOCITY_TIME_S);
    struct vec3 velocity = vec3_scale(vec3_sub(pose.position, track->pose.position), 1 / unseen_s),
                spin = vec3_scale(mat3_turn_between_rad(track->pose.rotation, pose.rotation), 1 / unseen_s);
    if (vec3_length(velocity) < FASTEST_M_PER_S)
        track->velocity = vec3_add(track->velocity, vec3_scale(vec3_sub(velocity, track->velocity), gain));
    if (vec3_length(spin) < FASTEST_RAD_PER_S)
        track->spin = vec3_add(track->spin, vec3_scale(vec3_sub(spin, track->spin), gain));
}

static void remember(struct track *track, const struct moment *moment, const struct kinectd_detection *seen,
                     float weight)
{
    struct kinectd_detection *entry = &track->entry;
    *entry = detection_moved(*seen, moment->to_world);
    /* A box of furniture is already fused, and grows as more of it is seen. */
    if (track_is_moving(track) || (seen->has_pose && vec3_length(track->spin) > TURNING_RAD_PER_S) ||
        moment->detector == KINECTD_FURNITURE)
        track->fused.weight = 0;
    /* From a new viewpoint a box differs by its error, which a long mean removes; from the same, by motion.
     */
    bool is_new_view = vec3_length(vec3_sub(track->eye, moment->to_world.position)) > STILL_EYE_M;
    if (weight > 0 || track->fused.weight == 0)
        fused_box_add(&track->fused, detection_solid(entry), max_float(weight, 0.01F),
                      is_new_view ? LONG_MEAN_WEIGHT : SHORT_MEAN_WEIGHT);
    detection_place(entry, track->fused.box);
    entry->smoothed = entry->has_pose ? entry->pose : pose_to_message(track->fused.box.pose);
    entry->last_seen_ns = moment->stamp_ns;
    entry->seen_by = moment->detector;
    track->has_entry = true;
    track->located_pose = track->pose;
}

/* The box's centre is smoothed, not the pose's origin: that may lie far outside the object, where a small
 * error of angle is a large one of position. Between searches an object's box repeats its last measurement,
 * and the filter would take that for a lack of noise. */
static void smooth(struct track *track, const struct moment *moment, struct kinectd_detection *seen)
{
    struct pose box = detection_solid(seen).pose, to_box = pose_invert(box);
    if (moment->is_searched || moment->detector != KINECTD_OBJECTS) {
        float elapsed_s = (float)clock_seconds_between(track->smoothed_ns, moment->stamp_ns);
        if (elapsed_s > SMOOTHER_LIFE_S)
            track->smoother = (struct smoother){0};
        struct smoothed_box described = describe_box(seen);
        track->smoothed = pose_compose(to_box, smoother_update(&track->smoother, box, &described, elapsed_s));
        track->smoothed_ns = moment->stamp_ns;
    }
    struct pose pose = pose_compose(box, track->smoothed);
    if (seen->has_pose)
        pose = pose_compose(pose, pose_compose(to_box, pose_from_message(&seen->pose)));
    seen->smoothed = pose_to_message(pose);
}

/* What every sighting does. `weight` is how much its box counts in the world. */
static void record(struct track *track, const struct moment *moment, struct kinectd_detection *seen,
                   float weight)
{
    track->pose = pose_compose(moment->to_world, detection_solid(seen).pose);
    track->last_ns = moment->stamp_ns;
    track->empty_s = 0;
    if (moment->is_located)
        remember(track, moment, seen, moment->elapsed_s > 0 ? weight : 0);
    track->eye = moment->to_world.position;
    smooth(track, moment, seen);
}

/* Of the poses that a symmetry makes equal, the one nearest to the track's, so that a still object's is
 * still. */
static void take_nearest_twin(const struct track *track, const struct moment *moment,
                              struct kinectd_detection *seen)
{
    struct solid box = detection_solid(seen);
    struct smoothed_box described = describe_box(seen);
    struct mat3 last = mat3_multiply(moment->to_camera.rotation, track->pose.rotation);
    box.pose.rotation = smoother_nearest_twin(box.pose.rotation, last, &described.symmetry);
    detection_place(seen, box);
}

/* Reports it where its cloud was found. */
static void follow(struct track *track, const struct moment *moment, struct kinectd_detection *seen)
{
    const struct cloud_match *match = &track->match;
    *seen = detection_moved(track->shape, match->pose);
    seen->box2d = match->box2d;
    seen->visible = match->visible;
    seen->residual_mm = MM_PER_M * match->residual_m;
    bool is_furniture = moment->detector == KINECTD_FURNITURE;
    if (!is_furniture && !moment->is_searched)
        seen->score = track->listed_score;
    else if (track_is_confirmed(track, moment->detector))
        seen->score = track->listed_score = track->score;
    estimate_velocity(track, moment, pose_for_velocity(track, moment, seen));
    seen->has_support &= !track_is_moving(track);
    if (match->has_changed && !is_furniture)
        cloud_capture_object(&track->cloud, moment->frame, detection_solid(seen));
    record(track, moment, seen, FOLLOWED_WEIGHT);
}

static void adopt(struct track *track, const struct moment *moment, const struct object_prior *prior,
                  struct kinectd_detection *seen)
{
    struct solid box = detection_solid(seen);
    struct pose to_box = pose_invert(box.pose);
    bool is_followed = track->match.sight == SIGHT_PRESENT;
    if (track->detections > 0)
        estimate_velocity(track, moment, pose_for_velocity(track, moment, seen));
    if (moment->detector == KINECTD_FURNITURE)
        cloud_capture_furniture(&track->cloud, moment->frame, box,
                                track->detections > 0 && moment->is_located ? &track->expected : NULL,
                                moment->furniture, moment->furniture_count);
    else if (moment->detector == KINECTD_OBJECTS && (seen->score >= RELIABLE_SCORE || is_followed))
        cloud_capture_object(&track->cloud, moment->frame, box);
    else
        track->cloud.kind = CLOUD_NONE;
    track->shape = detection_moved(*seen, to_box);
    track->prior = *prior;
    track->prior.pose = pose_compose(to_box, prior->pose);
    track->expected = box.pose;
    track->has_returned = false;
    track->detections += moment->elapsed_s > 0 || track->detections == 0;
    record(track, moment, seen, (float)(seen->score * (seen->has_fit ? seen->visible : 1)));
}

/* Whether a detection's box is to be believed rather than the place where the track's cloud was found. A
 * mesh that is read as turned round must score higher than before, or be read so again and again; so must a
 * shown object, for much longer, since its model may well fit an untaught side in the wrong place. */
static bool is_better_placed(struct track *track, const struct moment *moment,
                             const struct kinectd_detection *seen)
{
    /* A weak look-alike nearby must not inherit the evidence of a thing that is only out of sight. */
    float leap_m = vec3_length(vec3_sub(vec3_from_array(seen->box3d.center), track->expected.position));
    if (moment->detector == KINECTD_OBJECTS && !track_is_moving(track) && seen->score < STRONG_SCORE &&
        leap_m > SLACK_M + LEAP_SHARE * vec3_length(vec3_from_array(seen->box3d.size)))
        return false;
    if (track->match.sight != SIGHT_PRESENT)
        return seen->score >= (track->match.sight == SIGHT_EMPTY ? CONFIRMED_SCORE : RELIABLE_SCORE);
    if (moment->detector == KINECTD_FURNITURE || (!track_is_pinned(track) && seen->score >= CONFIRMED_SCORE))
        return seen->score >= CONFIRMED_SCORE;
    struct solid box = detection_solid(seen);
    struct smoothed_box described = describe_box(seen);
    box.pose.rotation =
        smoother_nearest_twin(box.pose.rotation, track->match.pose.rotation, &described.symmetry);
    bool agrees = poses_are_near(box.pose, track->match.pose, AGREEING_SHARE * vec3_length(box.size_m),
                                 seen->has_pose ? AGREEING_RAD : 2 * PI_F);
    agrees &= vec3_length(vec3_sub(box.size_m, vec3_from_array(track->shape.box3d.size))) <
              2 * AGREEING_SHARE * vec3_length(box.size_m);
    track->disagreements = agrees ? 0 : track->disagreements + 1;
    if (!seen->has_pose && agrees)
        return seen->score >= RELIABLE_SCORE;
    if (!seen->has_pose)
        return seen->score >
               evidence_best(&track->evidence) +
                   (track->disagreements > MOST_SHOWN_DISAGREEMENTS ? -SCORE_MARGIN : SCORE_MARGIN);
    return agrees || seen->score > track->shape.score + SCORE_MARGIN ||
           (track->disagreements > MOST_DISAGREEMENTS && seen->score >= CONFIRMED_SCORE);
}

/* A sure detection stands, and so does any after a cut. Otherwise the earlier frames have their say: they
 * raise a confirmed track, and lower a marginal object that they did not show. */
static double revised_score(const struct track *track, const struct moment *moment, double score)
{
    if (!moment->is_continuous)
        return score;
    if (is_vouched_for(track, moment))
        return track->match.sight == SIGHT_PRESENT || score >= RELIABLE_SCORE ? fmax(score, track->score)
                                                                              : score;
    return moment->detector == KINECTD_OBJECTS && score < CERTAIN_SCORE ? fmin(score, track->score) : score;
}

/* The search reports furniture by a mere sliver too, which would be gone again until the next search. */
static bool is_sliver(const struct track *track, const struct moment *moment,
                      const struct kinectd_detection *seen)
{
    return moment->detector == KINECTD_FURNITURE && track->match.sight != SIGHT_PRESENT &&
           !track->match.is_plain &&
           cloud_find(&track->cloud, moment->frame, detection_solid(seen), SLACK_M).sight != SIGHT_PRESENT;
}

/* Where its cloud cannot tell, a place is empty if the search misses it from where it found it before.
 */
static bool is_place_empty(const struct track *track, const struct moment *moment)
{
    if (track->match.sight != SIGHT_UNKNOWN)
        return track->match.sight == SIGHT_EMPTY;
    return track->match.is_plain && vec3_length(vec3_sub(track->eye, moment->to_world.position)) < SAME_EYE_M;
}

/* With no detection to go by. Returns whether it is seen. */
static bool carry_on(struct track *track, const struct moment *moment, struct kinectd_detection *seen)
{
    /* Between two searches, the weak detections of the first stay listed too. */
    bool is_carried = !moment->is_searched && track_unseen_s(track, moment) <= moment->elapsed_s;
    if (track->match.sight == SIGHT_PRESENT && moment->is_continuous &&
        (is_carried || is_vouched_for(track, moment))) {
        follow(track, moment, seen);
        return true;
    }
    if (moment->is_located && is_place_empty(track, moment))
        track->empty_s += min_float(moment->elapsed_s, EMPTY_S / 2);
    return false;
}

bool track_hit(struct track *track, const struct moment *moment, const struct object_prior *prior,
               struct kinectd_detection *seen)
{
    float score = (float)seen->score;
    if (score >= CONFIRMED_SCORE)
        track->passed_ns = moment->stamp_ns;
    if (track->detections > 0)
        take_nearest_twin(track, moment, seen);
    bool has_say = moment->is_continuous && track_is_confirmed(track, moment->detector);
    if (has_say && !is_better_placed(track, moment, seen)) {
        weigh(track, moment, score);
        if (!carry_on(track, moment, seen))
            seen->smoothed = seen->has_pose ? seen->pose : pose_to_message(detection_solid(seen).pose);
        return true;
    }
    adopt(track, moment, prior, seen);
    weigh(track, moment, score);
    seen->score = revised_score(track, moment, seen->score);
    track->listed_score = (float)seen->score;
    return !has_say || !is_sliver(track, moment, seen);
}

bool track_miss(struct track *track, const struct moment *moment, struct kinectd_detection *seen)
{
    if (moment->is_searched)
        weigh(track, moment, 0);
    return carry_on(track, moment, seen);
}
