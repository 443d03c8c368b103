/* Tracking by detection, on stamps alone.
 *
 * Each track predicts its centre at constant velocity. Pairs of a track and a detection with the same label,
 * within a gate that grows with the object's size and the time unseen, are matched nearest first; a weaker
 * detection counts as farther, so that a stray candidate does not take a track from the real one.
 * When the camera jerks, everything leaves its gate at once, by the same turn. The turn that brings the most
 * strays back is then taken for the camera's, and all tracks follow it. */
#include "vision/world/tracker.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "vision/models/symmetry.h"
#include "vision/world/smoother.h"

#define LONGEST_OCCLUSION_S 1.5F
#define LONGEST_FRAME_GAP_S 3.0F
#define LONGEST_COAST_S 0.5F /* how long an unseen track keeps its velocity */

#define GATE_M 0.04F
#define GATE_SHARE_OF_SIZE 0.5F
#define GATE_M_PER_S 0.3F
#define WIDEST_GATE_SHARE 2.5F /* of the gate for no time unseen */
#define SCORE_COST 2.0F        /* a score lower by 0.5 counts as a whole gate's distance */

#define CAMERA_TURN_RAD_PER_S 3.0F
#define WIDEST_CAMERA_TURN_RAD 0.5F

enum { MAX_TRACKS = 4 * KINECTD_MAX_DETECTIONS, MAX_TURNS_TRIED = 16, UNMATCHED = -1 };

struct track {
    uint64_t id;
    char label[KINECTD_LABEL_BYTES];
    int64_t first_ns, last_ns;
    float score;
    struct vec3 centre, velocity; /* of the box, as last seen */
    struct smoother smoother;

    /* For the frame in hand. */
    struct vec3 expected;
    int detection;
};

struct pairing {
    float cost, gate_m;
    int track, detection;
};

struct tracker {
    uint64_t next_id, id_step;
    int64_t stamp_ns;
    uint32_t stretch;
    int count;
    struct track tracks[MAX_TRACKS];

    /* For the frame in hand: every pair with one label, and those of them that are within their gate. */
    int pairing_count;
    struct pairing *pairings, *gated;
    struct vec3 centres[KINECTD_MAX_DETECTIONS];
    int track_of[KINECTD_MAX_DETECTIONS];
};

struct tracker *tracker_create(uint64_t first_id, uint64_t id_step)
{
    struct tracker *tracker = NEW(struct tracker, 1);
    tracker->next_id = first_id;
    tracker->id_step = id_step;
    tracker->pairings = NEW(struct pairing, MAX_TRACKS * KINECTD_MAX_DETECTIONS);
    tracker->gated = NEW(struct pairing, MAX_TRACKS * KINECTD_MAX_DETECTIONS);
    return tracker;
}

void tracker_destroy(struct tracker *tracker)
{
    if (!tracker)
        return;
    free(tracker->pairings);
    free(tracker->gated);
    free(tracker);
}

static double seconds_between(int64_t earlier_ns, int64_t later_ns)
{
    return (double)((uint64_t)later_ns - (uint64_t)earlier_ns) / NS_PER_S;
}

/* A slow detector's own frame interval is no occlusion, so a track ends only once it has been missed. */
static void predict_tracks(struct tracker *tracker, int64_t previous_ns)
{
    int kept = 0;
    for (int i = 0; i < tracker->count; i++) {
        struct track *track = &tracker->tracks[i];
        float unseen_s = seconds_between(track->last_ns, tracker->stamp_ns);
        if (unseen_s > LONGEST_OCCLUSION_S && track->last_ns != previous_ns)
            continue;
        track->expected =
            vec3_add(track->centre, vec3_scale(track->velocity, min_float(unseen_s, LONGEST_COAST_S)));
        track->detection = UNMATCHED;
        tracker->tracks[kept++] = *track;
    }
    tracker->count = kept;
}

static void list_pairings(struct tracker *tracker, const struct kinectd_detection *detections, int count)
{
    tracker->pairing_count = 0;
    for (int d = 0; d < count; d++) {
        const struct kinectd_detection *detection = &detections[d];
        float gate_m = GATE_M + GATE_SHARE_OF_SIZE * vec3_length(vec3_from_array(detection->box3d.size));
        tracker->centres[d] = vec3_from_array(detection->box3d.center);
        tracker->track_of[d] = UNMATCHED;
        for (int t = 0; t < tracker->count; t++) {
            const struct track *track = &tracker->tracks[t];
            if (strcmp(track->label, detection->label) != 0)
                continue;
            float unseen_s = seconds_between(track->last_ns, tracker->stamp_ns);
            tracker->pairings[tracker->pairing_count++] = (struct pairing){
                .cost = SCORE_COST * (2 - track->score - detection->score),
                .gate_m = min_float(gate_m + GATE_M_PER_S * unseen_s, WIDEST_GATE_SHARE * gate_m),
                .track = t,
                .detection = d};
        }
    }
}

/* In gates: a pair may match below 1. */
static float separation(const struct tracker *tracker, const struct pairing *pairing, const struct mat3 *turn)
{
    struct vec3 expected = mat3_apply(turn, tracker->tracks[pairing->track].expected);
    return vec3_length(vec3_sub(tracker->centres[pairing->detection], expected)) / pairing->gate_m;
}

/* How well the tracks explain the detections, if the camera made this turn: 1 for each perfect match. */
static float agreement(const struct tracker *tracker, const struct mat3 *turn)
{
    float best[KINECTD_MAX_DETECTIONS] = {0}, sum = 0;
    for (int i = 0; i < tracker->pairing_count; i++) {
        const struct pairing *pairing = &tracker->pairings[i];
        float weight = tracker->tracks[pairing->track].score;
        float match = weight * (1 - square(separation(tracker, pairing, turn)));
        sum += max_float(match - best[pairing->detection], 0);
        best[pairing->detection] = max_float(match, best[pairing->detection]);
    }
    return sum;
}

/* Each turn tried would put one track just on one of the best detections. */
static struct mat3 find_camera_turn(const struct tracker *tracker, int64_t previous_ns)
{
    const float clearly_better = 1.5F;
    float widest_rad = min_float(CAMERA_TURN_RAD_PER_S * seconds_between(previous_ns, tracker->stamp_ns),
                                 WIDEST_CAMERA_TURN_RAD);
    float least_cosine = cosf(widest_rad);
    struct mat3 best_turn = MAT3_IDENTITY;
    float best = clearly_better * agreement(tracker, &best_turn);
    for (int i = 0, tried = 0; i < tracker->pairing_count && tried < MAX_TURNS_TRIED; i++) {
        const struct pairing *pairing = &tracker->pairings[i];
        const struct track *track = &tracker->tracks[pairing->track];
        struct vec3 from = vec3_unit(track->expected), to = vec3_unit(tracker->centres[pairing->detection]);
        if (track->last_ns != previous_ns || vec3_dot(from, to) < least_cosine)
            continue;
        struct mat3 turn = mat3_rotation_between(from, to);
        float found = agreement(tracker, &turn);
        tried++;
        if (found > best) {
            best = found;
            best_turn = turn;
        }
    }
    return best_turn;
}

static int compare_pairings(const void *first, const void *second)
{
    const struct pairing *a = first, *b = second;
    if (a->cost != b->cost)
        return a->cost < b->cost ? -1 : 1;
    return a->detection != b->detection ? a->detection - b->detection : a->track - b->track;
}

static void match(struct tracker *tracker, const struct mat3 *turn)
{
    int count = 0;
    for (int i = 0; i < tracker->pairing_count; i++) {
        float gates = separation(tracker, &tracker->pairings[i], turn);
        if (gates < 1) {
            tracker->gated[count] = tracker->pairings[i];
            tracker->gated[count++].cost += gates;
        }
    }
    qsort(tracker->gated, count, sizeof *tracker->gated, compare_pairings);
    for (int i = 0; i < count; i++) {
        struct pairing pairing = tracker->gated[i];
        if (tracker->tracks[pairing.track].detection == UNMATCHED &&
            tracker->track_of[pairing.detection] == UNMATCHED) {
            tracker->tracks[pairing.track].detection = pairing.detection;
            tracker->track_of[pairing.detection] = pairing.track;
        }
    }
}

/* What is hidden turns with what is in view. */
static void carry_unseen(struct tracker *tracker, const struct mat3 *turn)
{
    for (int i = 0; i < tracker->count; i++) {
        struct track *track = &tracker->tracks[i];
        if (track->detection == UNMATCHED)
            track->centre = mat3_apply(turn, track->centre);
    }
}

/* With the table full, the weakest track that is out of sight gives way. */
static struct track *begin_track(struct tracker *tracker, const struct kinectd_detection *detection)
{
    struct track *track = NULL;
    if (tracker->count < MAX_TRACKS)
        track = &tracker->tracks[tracker->count++];
    else
        for (struct track *other = tracker->tracks; other < tracker->tracks + MAX_TRACKS; other++)
            if (!track || track->detection != UNMATCHED ||
                (other->detection == UNMATCHED && other->score < track->score))
                track = other;
    *track = (struct track){.id = tracker->next_id,
                            .first_ns = tracker->stamp_ns,
                            .last_ns = tracker->stamp_ns,
                            .score = detection->score,
                            .centre = vec3_from_array(detection->box3d.center)};
    memcpy(track->label, detection->label, sizeof track->label);
    tracker->next_id += tracker->id_step;
    return track;
}

static struct smoothed_box box_of(const struct kinectd_detection *detection)
{
    bool from_views = detection->has_fit && !detection->has_pose;
    struct smoothed_box box = {.size_m = vec3_from_array(detection->box3d.size), .is_arbitrary = from_views};
    for (int axis = 0; axis < 3; axis++)
        box.symmetry.order[axis] = detection->has_symmetry ? detection->symmetry[axis]
                                   : from_views            ? SYMMETRY_OF_BOX.order[axis]
                                                           : SYMMETRY_NONE;
    return box;
}

static void follow(struct track *track, int64_t stamp_ns, struct kinectd_detection *detection)
{
    const float velocity_time_s = 0.15F, score_gain = 0.3F;
    float elapsed_s = seconds_between(track->last_ns, stamp_ns);
    struct vec3 centre = vec3_from_array(detection->box3d.center);
    struct vec3 surprise = vec3_sub(vec3_sub(centre, track->centre), vec3_scale(track->velocity, elapsed_s));
    track->velocity = vec3_add(track->velocity, vec3_scale(surprise, 1 / (elapsed_s + velocity_time_s)));
    track->centre = centre;
    track->score += score_gain * (detection->score - track->score);
    track->last_ns = stamp_ns;

    /* The box's centre is smoothed, not the pose's origin: that may lie far outside the object, where a small
     * error of angle is a large one of position. */
    struct pose seen = {mat3_from_quaternion(detection->box3d.orientation), centre};
    struct smoothed_box box = box_of(detection);
    struct pose smooth = smoother_update(&track->smoother, seen, &box, elapsed_s);
    if (detection->has_pose)
        smooth = pose_compose(smooth, pose_compose(pose_invert(seen), pose_from_message(&detection->pose)));
    detection->track = track->id;
    detection->age_s = seconds_between(track->first_ns, stamp_ns);
    detection->smoothed = pose_to_message(smooth);
}

void tracker_update(struct tracker *tracker, int64_t stamp_ns, uint32_t stretch,
                    struct kinectd_detection *detections, int count)
{
    int64_t previous_ns = tracker->stamp_ns;
    if (stretch != tracker->stretch || stamp_ns < previous_ns ||
        seconds_between(previous_ns, stamp_ns) > LONGEST_FRAME_GAP_S)
        tracker->count = 0;
    tracker->stamp_ns = stamp_ns;
    tracker->stretch = stretch;

    predict_tracks(tracker, previous_ns);
    list_pairings(tracker, detections, count);
    struct mat3 turn = find_camera_turn(tracker, previous_ns);
    match(tracker, &turn);
    carry_unseen(tracker, &turn);
    for (int d = 0; d < count; d++) {
        int t = tracker->track_of[d];
        struct track *track = t == UNMATCHED ? begin_track(tracker, &detections[d]) : &tracker->tracks[t];
        track->detection = d;
        follow(track, stamp_ns, &detections[d]);
    }
}
