/* Tracking by detection in the world's frame, on stamps alone.
 *
 * Pairs of a track and a detection with the same label, within a gate that grows with the object's size, are
 * matched greedily, nearest first; a weaker track or detection counts as farther, so that a stray candidate
 * does not take the place of the real one. A sure detection that is left over takes the id of the nearest
 * missing track of its label: that is how a thing that was moved keeps its id. Of two tracks in one place,
 * non-maximum suppression keeps one. */
#include "vision/world/tracker.h"

#include <string.h>

#include "base/memory.h"
#include "base/ranking.h"
#include "vision/world/track.h"

#define LEAST_TRACKED_SCORE 0.1F
#define SURE_SCORE 0.5F
#define MOVED_SCORE                                                                                          \
    0.8F /* a detection far from a track takes its id and its evidence, so it must be strong */
#define ECHO_SCORE 0.95F /* above it, a box in another may be a bowl in a stack */
#define UNLISTED (-1.0)  /* as a score */
#define UNCONFIRMED_LIFE_S 1.5F
#define MISSING_LIFE_S 60.0F
#define PRIOR_LIFE_S 0.3F /* of a track that is not confirmed */

#define PLACE_MARGIN_M 0.015F
#define MOST_NUDGE_M 0.15F
#define NEARLY_ONE 0.99F
#define GATE_M 0.04F
#define GATE_SHARE_OF_SIZE 0.4F
#define GATE_M_PER_S 0.3F /* while it is unseen */
#define MOST_GATE_GROWTH_M 0.12F
#define LOST_GATE_SHARE_OF_DISTANCE 0.1F /* a jerk of a camera whose motion is unknown */
#define SCORE_COST 2.0F                  /* a score lower by 0.5 counts as a whole gate's distance */

enum {
    MOST_OF_A_KIND = 128, /* of confirmed tracks, and of the others */
    MOST_TRACKS = 2 * MOST_OF_A_KIND + KINECTD_MAX_DETECTIONS,
    UNMATCHED = -1
};

struct tracker {
    uint64_t next_id;
    uint32_t epoch;
    int64_t stamp_ns;
    bool has_frame;
    struct moment moment;
    int count;
    struct track *tracks[MOST_TRACKS]; /* oldest first */

    /* For the frame in hand. */
    int detection_of[MOST_TRACKS], track_of[KINECTD_MAX_DETECTIONS];
    struct solid sure_boxes[KINECTD_MAX_DETECTIONS];
    struct ranked pairs[MOST_TRACKS * KINECTD_MAX_DETECTIONS];
    int listing_count;
    struct listing {
        struct kinectd_detection detection;
        struct track *track; /* or NULL */
        bool is_found;       /* by the search */
    } listings[MOST_TRACKS + KINECTD_MAX_DETECTIONS];
};

struct tracker *tracker_create(enum kinectd_detector detector)
{
    struct tracker *tracker = NEW(struct tracker, 1);
    tracker->moment.detector = detector;
    tracker->next_id = detector + 1;
    return tracker;
}

static void end_track(struct tracker *tracker, int index)
{
    free(tracker->tracks[index]);
    tracker->count--;
    memmove(&tracker->tracks[index], &tracker->tracks[index + 1],
            (tracker->count - index) * sizeof(struct track *));
}

void tracker_prune(struct tracker *tracker, bool (*keeps)(const void *context, const char *label),
                   const void *context)
{
    for (int i = tracker->count - 1; i >= 0; i--)
        if (!keeps || !keeps(context, tracker->tracks[i]->shape.label))
            end_track(tracker, i);
}

void tracker_destroy(struct tracker *tracker)
{
    if (tracker)
        tracker_prune(tracker, NULL, NULL);
    free(tracker);
}

static bool is_confirmed(const struct tracker *tracker, const struct track *track)
{
    return track_is_confirmed(track, tracker->moment.detector);
}

/* A slow detector's own frame interval is no occlusion, so a track ends only once it has been missed. */
static bool has_expired(const struct tracker *tracker, const struct track *track)
{
    float unseen_s = track_unseen_s(track, &tracker->moment) - tracker->moment.elapsed_s;
    if (!is_confirmed(tracker, track) || !track->has_entry)
        return unseen_s > UNCONFIRMED_LIFE_S;
    return track_is_missing(track, &tracker->moment) && unseen_s > MISSING_LIFE_S;
}

/* While the camera was lost, tracks were placed as if it stood still. Now that it is found, those that are in
 * view stay where they are in the picture, and the others go back to where they were remembered. */
static void regain(struct tracker *tracker, struct pose to_world)
{
    struct pose correction = pose_compose(to_world, tracker->moment.to_camera);
    for (int i = 0; i < tracker->count; i++) {
        struct track *track = tracker->tracks[i];
        bool was_seen_lost = !track->has_entry || track->last_ns != track->entry.last_seen_ns;
        if (!was_seen_lost)
            continue;
        bool in_view = track->last_ns == tracker->stamp_ns;
        track->pose =
            in_view || !track->has_entry ? pose_compose(correction, track->pose) : track->located_pose;
        track->velocity = track->spin = track->travel_m = vec3(0, 0, 0);
    }
}

void tracker_begin(struct tracker *tracker, const struct frame *frame, const struct viewpoint *viewpoint)
{
    struct moment *moment = &tracker->moment;
    bool continues = tracker->has_frame && viewpoint->epoch == tracker->epoch;
    bool is_located = viewpoint->odometry != KINECTD_ODOMETRY_LOST;
    if (!continues)
        tracker_prune(tracker, NULL, NULL);
    else if (is_located && !moment->is_located)
        regain(tracker, viewpoint->camera_to_world);
    *moment = (struct moment){
        .detector = moment->detector,
        .frame = frame,
        .stamp_ns = frame->stamp_ns,
        .to_world = viewpoint->camera_to_world,
        .to_camera = pose_invert(viewpoint->camera_to_world),
        .is_located = is_located,
        .is_continuous = viewpoint->is_continuous,
        .elapsed_s = continues ? (float)clock_seconds_between(tracker->stamp_ns, frame->stamp_ns) : 0,
        .furniture = tracker->sure_boxes};
    tracker->has_frame = true;
    tracker->epoch = viewpoint->epoch;
    tracker->stamp_ns = frame->stamp_ns;
    for (int i = tracker->count - 1; i >= 0; i--)
        if (has_expired(tracker, tracker->tracks[i]))
            end_track(tracker, i);
        else
            track_look(tracker->tracks[i], moment);
}

static bool is_in_view(const struct track *track, const struct camera *camera)
{
    struct vec3 centre = track->expected.position, pixel = camera_project(camera, centre);
    return centre.z > 0 && pixel.x >= 0 && pixel.x < (float)camera->width && pixel.y >= 0 &&
           pixel.y < (float)camera->height;
}

int tracker_priors(const struct tracker *tracker, struct object_prior priors[TRACKER_MOST_PRIORS])
{
    const struct moment *moment = &tracker->moment;
    struct ranked best[TRACKER_MOST_PRIORS];
    int count = 0;
    for (int i = 0; i < tracker->count && moment->is_continuous; i++) {
        const struct track *track = tracker->tracks[i];
        bool is_recent = track_unseen_s(track, moment) - moment->elapsed_s < PRIOR_LIFE_S;
        bool is_due = is_confirmed(tracker, track) && !track_is_missing(track, moment) &&
                      track->match.sight != SIGHT_HIDDEN;
        if ((is_recent || is_due) && is_in_view(track, &moment->frame->camera))
            count = ranking_insert(best, count, TRACKER_MOST_PRIORS, (struct ranked){-track->score, i});
    }
    for (int i = 0; i < count; i++) {
        const struct track *track = tracker->tracks[best[i].item];
        priors[i] = track->prior;
        priors[i].pose = pose_compose(track->expected, track->prior.pose);
    }
    return count;
}

bool tracker_can_follow(const struct tracker *tracker)
{
    for (int i = 0; i < tracker->count; i++)
        if (track_needs_search(tracker->tracks[i], &tracker->moment))
            return false;
    return tracker->moment.is_continuous && tracker->moment.is_located;
}

bool tracker_is_unsettled(const struct tracker *tracker)
{
    for (int i = 0; i < tracker->count; i++) {
        const struct track *track = tracker->tracks[i];
        bool was_seen = track_unseen_s(track, &tracker->moment) <= tracker->moment.elapsed_s;
        if (was_seen && track->shape.score >= SURE_SCORE &&
            (track->detections == 1 || (track->match.sight != SIGHT_PRESENT && track->match.is_plain)))
            return true;
    }
    return false;
}

/* Whether two boxes of one object are too near to be two objects. Ones that touch are a whole side apart. */
static bool interpenetrate(struct solid a, struct solid b)
{
    const float most_sides_apart = 0.8F;
    a.size_m = vec3_scale(a.size_m, 2 * most_sides_apart);
    return solid_holds(&a, b.pose.position, 0) ||
           vec3_length(vec3_sub(a.pose.position, b.pose.position)) < 2 * PLACE_MARGIN_M;
}

/* How far a detection is from a track, in gates: they may match below 1. A track that is seen to be in its
 * place takes only a detection in that place, which keeps neighbours apart, and furniture does not wander. */
static float separation(const struct tracker *tracker, const struct track *track,
                        const struct kinectd_detection *detection)
{
    struct solid seen = detection_solid(detection),
                 expected = {track->expected, vec3_from_array(track->shape.box3d.size)};
    float growth_m = min_float(GATE_M_PER_S * track_unseen_s(track, &tracker->moment), MOST_GATE_GROWTH_M);
    if (!tracker->moment.is_located)
        growth_m += LOST_GATE_SHARE_OF_DISTANCE * vec3_length(expected.pose.position);
    float gate_m = GATE_M +
                   GATE_SHARE_OF_SIZE * max_float(vec3_length(seen.size_m), vec3_length(expected.size_m)) +
                   growth_m;
    float gates = vec3_length(vec3_sub(seen.pose.position, expected.pose.position)) / gate_m;
    bool is_furniture = tracker->moment.detector == KINECTD_FURNITURE;
    if (!is_furniture && !track_is_pinned(track))
        return gates;
    if (!is_furniture)
        return interpenetrate(seen, expected) ? min_float(gates, NEARLY_ONE) : INFINITY;
    float margin_m = track->match.sight == SIGHT_PRESENT ? PLACE_MARGIN_M : growth_m;
    bool overlaps = solid_holds(&seen, expected.pose.position, margin_m) ||
                    solid_holds(&expected, seen.pose.position, margin_m);
    return overlaps ? min_float(gates, NEARLY_ONE) : INFINITY;
}

/* Whether a sure detection anywhere may be this track's object. */
static bool may_have_moved(const struct tracker *tracker, const struct track *track)
{
    return track->match.sight != SIGHT_PRESENT &&
           (track->match.sight == SIGHT_EMPTY || track_is_missing(track, &tracker->moment) ||
            track_is_moving(track)) &&
           is_confirmed(tracker, track);
}

static void associate(struct tracker *tracker, const struct findings *findings)
{
    const float moved_cost = 10; /* after every pair that is within its gate */
    int count = 0;
    for (int t = 0; t < tracker->count; t++)
        tracker->detection_of[t] = UNMATCHED;
    for (int d = 0; d < findings->count; d++) {
        const struct kinectd_detection *detection = &findings->detections[d];
        tracker->track_of[d] = UNMATCHED;
        for (int t = 0; t < tracker->count && detection->score >= LEAST_TRACKED_SCORE; t++) {
            const struct track *track = tracker->tracks[t];
            if (strcmp(track->shape.label, detection->label) != 0)
                continue;
            float apart_m =
                vec3_length(vec3_sub(vec3_from_array(detection->box3d.center), track->expected.position));
            float gates = separation(tracker, track, detection);
            float doubt = SCORE_COST * (2 - track->score - (float)detection->score);
            if (gates < 1)
                tracker->pairs[count++] = (struct ranked){gates + doubt, d * MOST_TRACKS + t};
            else if (detection->score >= MOVED_SCORE && may_have_moved(tracker, track))
                tracker->pairs[count++] = (struct ranked){moved_cost + apart_m, d * MOST_TRACKS + t};
        }
    }
    qsort(tracker->pairs, count, sizeof *tracker->pairs, ranked_compare);
    for (int i = 0; i < count; i++) {
        int d = tracker->pairs[i].item / MOST_TRACKS, t = tracker->pairs[i].item % MOST_TRACKS;
        if (tracker->detection_of[t] == UNMATCHED && tracker->track_of[d] == UNMATCHED) {
            tracker->detection_of[t] = d;
            tracker->track_of[d] = t;
        }
    }
}

/* The weakest of the unconfirmed give way; of the confirmed, the missing and then the longest unseen. */
static void bound_tracks(struct tracker *tracker, bool confirmed)
{
    for (int count = tracker->count; count > MOST_OF_A_KIND;) {
        int least = 0;
        float least_worth = INFINITY;
        count = 0;
        for (int i = 0; i < tracker->count; i++) {
            const struct track *track = tracker->tracks[i];
            if (is_confirmed(tracker, track) != confirmed)
                continue;
            float recency = 1 / (1 + track_unseen_s(track, &tracker->moment));
            float worth = confirmed ? recency + (float)!track_is_missing(track, &tracker->moment)
                                    : recency * track->score;
            least = worth < least_worth ? i : least;
            least_worth = min_float(worth, least_worth);
            count++;
        }
        if (count-- > MOST_OF_A_KIND)
            end_track(tracker, least);
    }
}

static void update_tracks(struct tracker *tracker, const struct findings *findings)
{
    const struct moment *moment = &tracker->moment;
    int earlier_count = tracker->count;
    tracker->listing_count = 0;
    for (int d = 0; d < findings->count; d++) {
        struct listing *listing = &tracker->listings[tracker->listing_count++];
        *listing = (struct listing){findings->detections[d], NULL, true};
        if (tracker->track_of[d] != UNMATCHED) {
            listing->track = tracker->tracks[tracker->track_of[d]];
        } else if (listing->detection.score >= LEAST_TRACKED_SCORE) {
            listing->track = tracker->tracks[tracker->count++] = NEW(struct track, 1);
            listing->track->born_ns = listing->track->last_ns = listing->track->smoothed_ns =
                tracker->stamp_ns;
        }
        if (listing->track && !track_hit(listing->track, moment, &findings->priors[d], &listing->detection))
            tracker->listing_count--;
    }
    for (int t = 0; t < earlier_count; t++) {
        struct listing *listing = &tracker->listings[tracker->listing_count];
        listing->track = tracker->tracks[t];
        listing->is_found = false;
        if (tracker->detection_of[t] == UNMATCHED)
            tracker->listing_count += track_miss(listing->track, moment, &listing->detection);
    }
}

/* Two boxes of one label are one thing if either holds the other's centre. Of different labels, both must,
 * and be alike in size: a chair may stand under a table, and a spoon in a cup. */
static bool share_a_place(const struct track *a, const struct track *b, enum kinectd_detector detector)
{
    const float most_size_ratio = 1.6F;
    struct solid first = {a->pose, vec3_from_array(a->shape.box3d.size)},
                 second = {b->pose, vec3_from_array(b->shape.box3d.size)};
    bool first_holds = solid_holds(&first, b->pose.position, 0),
         second_holds = solid_holds(&second, a->pose.position, 0);
    if (strcmp(a->shape.label, b->shape.label) == 0)
        return first_holds || second_holds || (detector == KINECTD_OBJECTS && interpenetrate(first, second));
    float ratio = vec3_length(first.size_m) / vec3_length(second.size_m);
    return first_holds && second_holds && ratio < most_size_ratio && ratio > 1 / most_size_ratio;
}

/* An object that appeared just beside one of its label, which has not been found since, is that one: it was
 * nudged, or the camera's pose was off. Two that are really there have been found together. */
static bool is_successor(const struct track *later, const struct track *earlier)
{
    float apart_m = vec3_length(vec3_sub(later->pose.position, earlier->pose.position));
    return earlier->passed_ns < later->born_ns && strcmp(later->shape.label, earlier->shape.label) == 0 &&
           apart_m < min_float(vec3_length(vec3_from_array(later->shape.box3d.size)), MOST_NUDGE_M);
}

static struct listing *listing_of(struct tracker *tracker, const struct track *track)
{
    for (int i = 0; i < tracker->listing_count; i++)
        if (tracker->listings[i].track == track)
            return &tracker->listings[i];
    return NULL;
}

/* What this frame's search was sure of stands above what is only remembered. */
static float standing(struct tracker *tracker, const struct track *track)
{
    const struct listing *listing = listing_of(tracker, track);
    bool is_found = listing && listing->is_found && track->shape.score >= SURE_SCORE;
    return track->score + (float)is_found;
}

/* The loser's own detection stays listed, as the search gave it. The older id lives on. */
static void merge(struct tracker *tracker, struct track *winner, int loser_index)
{
    struct track *loser = tracker->tracks[loser_index];
    if (strcmp(winner->shape.label, loser->shape.label) == 0 && loser->id &&
        (!winner->id || loser->id < winner->id)) {
        winner->id = loser->id;
        winner->first_ns = loser->first_ns;
    }
    struct listing *listing = listing_of(tracker, loser);
    if (listing) {
        listing->track = NULL;
        listing->detection.score =
            listing->is_found ? fmin(listing->detection.score, loser->shape.score) : UNLISTED;
    }
    end_track(tracker, loser_index);
}

static void suppress(struct tracker *tracker)
{
    for (int i = tracker->count - 1; i >= 0; i--) {
        struct track *track = tracker->tracks[i];
        if (!is_confirmed(tracker, track) || standing(tracker, track) >= 1)
            continue;
        for (int k = 0; k < tracker->count; k++) {
            struct track *other = tracker->tracks[k];
            if (k != i && other->last_ns == tracker->stamp_ns && is_confirmed(tracker, other) &&
                (share_a_place(track, other, tracker->moment.detector) || is_successor(other, track)) &&
                standing(tracker, other) >= standing(tracker, track)) {
                merge(tracker, other, i);
                break;
            }
        }
    }
}

/* A second, doubtful box on a confirmed thing that is listed is that thing again. */
static void drop_echoes(struct tracker *tracker)
{
    for (int i = tracker->count - 1; i >= 0 && tracker->moment.is_continuous; i--) {
        const struct track *track = tracker->tracks[i];
        if (is_confirmed(tracker, track) || track->last_ns != tracker->stamp_ns ||
            track->shape.score >= ECHO_SCORE)
            continue;
        for (int k = 0; k < tracker->listing_count; k++) {
            const struct listing *other = &tracker->listings[k];
            if (other->track && other->detection.score >= SURE_SCORE && is_confirmed(tracker, other->track) &&
                strcmp(track->shape.label, other->detection.label) == 0 &&
                share_a_place(track, other->track, tracker->moment.detector)) {
                struct listing *listing = listing_of(tracker, track);
                if (listing)
                    *listing = (struct listing){.detection.score = UNLISTED};
                end_track(tracker, i);
                break;
            }
        }
    }
}

static void name_track(struct tracker *tracker, struct track *track)
{
    if (track->id)
        return;
    track->id = tracker->next_id;
    track->first_ns = tracker->stamp_ns;
    tracker->next_id += KINECTD_DETECTOR_COUNT;
}

static void list(struct tracker *tracker, struct findings *findings, double least_score)
{
    struct ranked best[KINECTD_MAX_DETECTIONS];
    findings->count = 0;
    for (int i = 0; i < tracker->listing_count; i++)
        if (tracker->listings[i].detection.score >= 0)
            findings->count =
                ranking_insert(best, findings->count, KINECTD_MAX_DETECTIONS,
                               (struct ranked){(float)-tracker->listings[i].detection.score, i});
    for (int i = 0; i < findings->count; i++) {
        const struct listing *listing = &tracker->listings[best[i].item];
        struct kinectd_detection *detection = &findings->detections[i];
        *detection = listing->detection;
        if (!listing->track || detection->score < least_score)
            continue;
        name_track(tracker, listing->track);
        detection->track = listing->track->id;
        detection->age_s = clock_seconds_between(listing->track->first_ns, tracker->stamp_ns);
    }
}

void tracker_end(struct tracker *tracker, struct findings *findings, bool is_searched, double least_score)
{
    struct moment *moment = &tracker->moment;
    moment->is_searched = is_searched;
    findings->count = is_searched ? findings->count : 0;
    for (int d = 0; d < findings->count && findings->detections[d].score >= SURE_SCORE; d++)
        tracker->sure_boxes[moment->furniture_count++] = detection_solid(&findings->detections[d]);
    associate(tracker, findings);
    update_tracks(tracker, findings);
    suppress(tracker);
    drop_echoes(tracker);
    list(tracker, findings, least_score);
    bound_tracks(tracker, false);
    bound_tracks(tracker, true);
}

int tracker_recall(const struct tracker *tracker, struct kinectd_detection entries[KINECTD_MAX_DETECTIONS])
{
    struct ranked newest[KINECTD_MAX_DETECTIONS];
    int count = 0;
    for (int i = 0; i < tracker->count; i++) {
        const struct track *track = tracker->tracks[i];
        if (track->id && track->has_entry && is_confirmed(tracker, track) &&
            !track_is_missing(track, &tracker->moment))
            count = ranking_insert(newest, count, KINECTD_MAX_DETECTIONS,
                                   (struct ranked){track_unseen_s(track, &tracker->moment), i});
    }
    for (int i = 0; i < count; i++) {
        const struct track *track = tracker->tracks[newest[i].item];
        entries[i] = track->entry;
        entries[i].score = track->score;
        entries[i].track = track->id;
        entries[i].age_s = clock_seconds_between(track->first_ns, tracker->stamp_ns);
    }
    return count;
}
